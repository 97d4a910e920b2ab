//! CheckCluster, and the same way for any document in a file.

use zoneplan_core::{
    Availability, Budget, Call, CheckReport, Cluster, FactSource, Facts, FieldPath, PlanError,
    Replacements, Unread, Violations, Zones,
};
use zoneplan_files::AnyCheck;
use zoneplan_provider::{AccountSelector, Backend};

use super::cost::CpuCost;
use super::lookup::{Lookup, log_cluster};
use super::validated::ValidatedRequest;
use super::{Address, Deadline, Failure, Providers, requests, responses};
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
            Ok(AnyCheck::Cluster(Cluster::new(wanted, Call::Check, settings)?.into()))
        };
        let valid = self.admit_request(address, cost, violations, validate).await;
        let valid = valid.map_err(in_request)?;
        let run = |check: &AnyCheck, facts: &Facts, budget: &Budget| {
            let mut report = check.run(facts, budget)?;
            report.verdict.shorten();
            Ok(report)
        };
        let (report, heading) = judge(&valid, run, deadline).await.map_err(in_request)?;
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
        let valid = self.admit_request(address, cost, Violations::default(), |_| validated).await?;
        judge(&valid, AnyCheck::run, Deadline::default()).await
    }

    /// For a document that names no region. Any region of a snapshot describes the types of all.
    /// A cloud would have to be asked about each, which takes minutes, so then there are no facts.
    pub(crate) async fn check_anywhere(
        &self,
        provider: &str,
        check: &AnyCheck,
    ) -> Result<(CheckReport, Heading), Failure> {
        let (facts, source) = if let Some(provider) = self.get(provider)
            && let Backend::Snapshot(snapshot) = &provider.backend
            && let Some(needs) = snapshot.regions.keys().next().map(|any| check.needs(any))
        {
            let lookup =
                Lookup::new(provider, &AccountSelector::Any, &needs, Deadline::default()).await?;
            (lookup.facts().clone(), lookup.source())
        } else {
            let none = Facts::new(
                FactSource::Static,
                Zones::default(),
                Availability::default(),
                Unread::NotAsked,
            );
            (none, api::Source::default())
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

/// Gathers the facts, has the core judge, and looks for other machine types.
async fn judge(
    request: &ValidatedRequest<'_, AnyCheck>,
    run: fn(&AnyCheck, &Facts, &Budget) -> Result<CheckReport, PlanError>,
    deadline: Deadline,
) -> Result<(CheckReport, Heading), Failure> {
    let check = &*request.valid;
    let region = check.region().ok_or_else(|| Violations::of("region", "must be set"))?;
    let (mut lookup, _) = request.look_up(|check| check.needs(region), deadline).await?;
    // A cloud must list its types. Static zones cannot, which the findings then say.
    if let Some(error) = &lookup.gathered.catalogue_error
        && matches!(lookup.provider.backend, Backend::Live(_))
    {
        return Err(error.clone().into());
    }
    if let Some(needs) = check.further_needs(lookup.facts()) {
        lookup.widen(&needs).await?;
    }

    let mut report = request.run(run, &lookup).await?;
    if let AnyCheck::Cluster(cluster) = check {
        report.verdict = request.add_alternatives(cluster, report.verdict, &lookup).await;
    }
    let heading = Heading::new(check, lookup.facts(), lookup.source());
    log_cluster!(
        check.id(),
        region,
        lookup,
        borrowed = heading.source.borrowed,
        problems = report.verdict.problems.len(),
        "Checked a cluster."
    );
    Ok((report, heading))
}
