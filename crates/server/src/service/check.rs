//! CheckCluster, and the same way for any document in a file.

use zoneplan_core::{
    Availability, Budget, Call, CheckReport, Cluster, FactSource, Facts, FieldPath, Needs,
    PlanError, Replacements, Unread, Violations, Zones,
};
use zoneplan_files::AnyCheck;
use zoneplan_provider::{AccountSelector, Backend};

use super::validated::{ValidatedRequest, log_cluster};
use super::{Address, CpuCost, Deadline, Failure, Providers, requests, responses};
use crate::api;

/// What a response has besides the report.
pub(crate) struct Heading {
    id: String,
    source: api::Source,
    pub(crate) facts: FactSource,
}

impl Heading {
    fn new(check: &AnyCheck, facts: &Facts, source: api::Source) -> Self {
        Self { id: check.id().unwrap_or_default().to_owned(), source, facts: facts.source }
    }

    pub(crate) fn response(self, report: CheckReport) -> api::CheckClusterResponse {
        responses::report(&self.id, report, self.source)
    }
}

impl Providers {
    pub(crate) async fn check_cluster(
        &self,
        mut request: api::CheckClusterRequest,
        deadline: Deadline,
    ) -> Result<api::CheckClusterResponse, Failure> {
        let replacements = Replacements::new(&request.replace_machine_types)?;
        request.cluster.as_ref().ok_or_else(|| Violations::of("cluster", "must be set"))?;
        let mut violations = Violations::default();
        let mut wanted = requests::checked_cluster(&mut request, &mut violations);
        let cluster = request.cluster.unwrap_or_default();
        let api::Cluster { provider, region, account, .. } = &cluster;
        let address = Address { provider, region, account, unnamed: AccountSelector::Any };
        let cost = CpuCost::of_cluster(&wanted);
        let validate = |settings: &_| {
            replacements.apply(&mut wanted);
            with_needs(AnyCheck::Cluster(Cluster::new(wanted, Call::Check, settings)?.into()))
        };
        let valid = self.look_up(address, cost, violations, validate, deadline).await;
        let valid = valid.map_err(in_request)?;
        let run = |check: &AnyCheck, facts: &Facts, budget: &Budget| {
            let mut report = check.run(facts, budget)?;
            report.verdict.shorten();
            Ok(report)
        };
        let (report, heading) = judge(valid, run).await.map_err(in_request)?;
        Ok(cost.finish(|| heading.response(report)).await)
    }

    /// The same for a document, which can tell more than the API has fields for. `validated` is
    /// under the settings of `address.provider`. All findings are kept, since a user may ignore any.
    pub(crate) async fn check_document(
        &self,
        address: Address<'_>,
        cost: CpuCost,
        validated: Result<AnyCheck, Violations>,
    ) -> Result<(CheckReport, Heading), Failure> {
        let (validate, deadline) = (|_: &_| with_needs(validated?), Deadline::default());
        let valid = self.look_up(address, cost, Violations::default(), validate, deadline).await?;
        judge(valid, AnyCheck::run).await
    }

    /// For a document that names no region. Any region of a snapshot describes the types of all.
    /// A cloud would have to be asked about each, which takes minutes, so then there are no facts.
    pub(crate) async fn check_anywhere(
        &self,
        provider: &str,
        check: &AnyCheck,
    ) -> Result<(CheckReport, Heading), Failure> {
        let (source, facts) = if let Some(provider) = self.get(provider)
            && let Backend::Snapshot(snapshot) = &provider.backend
            && let Some(needs) = snapshot.regions.keys().next().map(|any| check.needs(any))
        {
            let mut account = provider.backend.account(&AccountSelector::Any, None).await?;
            let gathered = account.facts(&needs).await?;
            (responses::source(account.origin(), &gathered), gathered.facts)
        } else {
            let (zones, availability) = (Zones::default(), Availability::default());
            let none = Facts::new(FactSource::Static, zones, availability, Unread::NotAsked);
            (api::Source::default(), none)
        };
        Ok((check.run(&facts, &Budget::default())?, Heading::new(check, &facts, source)))
    }
}

/// The core names fields from the cluster, but the request has `before` beside `cluster`.
fn in_request(failure: Failure) -> Failure {
    match failure.within("cluster") {
        Failure::Invalid(violations) => {
            let misplaced = FieldPath::new("cluster").key("before");
            violations.moved(&misplaced, &FieldPath::new("before")).into()
        }
        other => other,
    }
}

fn with_needs(check: AnyCheck) -> Result<(Needs, AnyCheck), Violations> {
    let region = check.region().ok_or_else(|| Violations::of("region", "must be set"))?;
    Ok((check.needs(region), check))
}

/// Completes the facts, has the core judge, and tries the remedies.
async fn judge(
    mut request: ValidatedRequest<'_, AnyCheck>,
    run: fn(&AnyCheck, &Facts, &Budget) -> Result<CheckReport, PlanError>,
) -> Result<(CheckReport, Heading), Failure> {
    let check = &*request.valid.clone();
    // A cloud must list its types. Static zones cannot, which the findings then say.
    if let Some(error) = &request.gathered.catalogue_error
        && matches!(request.provider.backend, Backend::Live(_))
    {
        return Err(error.clone().into());
    }
    if let Some(needs) = check.further_needs(request.facts()) {
        request.widen(&needs).await?;
    }

    let mut report = request.run(run).await?;
    if let AnyCheck::Cluster(cluster) = check {
        report.verdict = request.advise(cluster, report.verdict).await;
    }
    let heading = Heading::new(check, request.facts(), request.source());
    log_cluster!(
        check.id(),
        request,
        borrowed = heading.source.borrowed,
        problems = report.verdict.problems.len(),
        "Checked a cluster."
    );
    Ok((report, heading))
}
