//! CheckCluster.

use zoneplan_core::{
    Budget, Check, CheckReport, ClusterRequest, FactSource, Facts, FieldPath, Name, PlanError,
    Replacements, Rules, Stage, Violations,
};
use zoneplan_provider::AccountSelector;

use super::admitted::Admitted;
use super::lookup::log_cluster;
use super::providers::Address;
use super::{Deadline, Failure, Providers, region_names, requests, responses};
use crate::api;

/// What the core found of a cluster, and from whose facts.
pub(crate) struct Checked {
    pub(crate) report: CheckReport,
    pub(crate) facts: FactSource,
    pub(crate) heading: Heading,
}

/// What a response has besides the report.
pub(crate) struct Heading {
    pub(super) id: String,
    pub(super) source: api::Source,
}

impl Heading {
    pub(crate) fn response(self, report: CheckReport) -> api::CheckClusterResponse {
        responses::report(&self.id, report, self.source)
    }
}

impl Providers {
    pub(crate) async fn check_cluster(
        &self,
        request: api::CheckClusterRequest,
        deadline: Deadline,
    ) -> Result<api::CheckClusterResponse, Failure> {
        let replacements = Replacements::new(&request.replace_machine_types)?;
        let cluster = request.cluster.ok_or_else(|| Violations::of("cluster", "must be set"))?;
        let (before, not_created) = (request.before, request.not_created);
        let check = |request, rules: &_| Check::new(request, not_created, &replacements, rules);
        self.check(cluster, before, check, deadline).await.map_err(|failure| {
            match failure.within("cluster") {
                Failure::Invalid(violations) => {
                    let misplaced = FieldPath::new("cluster").key("before");
                    violations.moved(&misplaced, &FieldPath::new("before")).into()
                }
                other => other,
            }
        })
    }

    async fn check(
        &self,
        mut cluster: api::Cluster,
        before: Vec<api::NodePool>,
        check: impl FnOnce(ClusterRequest, &Rules) -> Result<Check, Violations>,
        deadline: Deadline,
    ) -> Result<api::CheckClusterResponse, Failure> {
        let mut violations = Violations::default();
        let mut request = requests::cluster(&mut cluster, &mut violations);
        if !before.is_empty() {
            request.stage = Stage::Changed(Box::new(requests::before(before, &request)?));
        }
        let api::Cluster { provider, region, account, .. } = &cluster;
        let address = Address { provider, region, account, unnamed: AccountSelector::Any };
        let admitted = self.admit_request(address, request, violations, check).await?;
        let run = |check: &Check, facts: &Facts, budget: &Budget| {
            let mut report = check.run_within(facts, budget)?;
            report.verdict.shorten();
            Ok(report)
        };
        let Checked { report, heading, .. } = judge(&admitted, run, deadline).await?;
        Ok(admitted.cost.finish(|| heading.response(report)).await)
    }

    /// The same for a cluster from a file, which can tell more than the API has fields for.
    pub(crate) async fn check_request(
        &self,
        provider: &str,
        account: &str,
        mut request: ClusterRequest,
        check: impl FnOnce(ClusterRequest, &Rules) -> Result<Check, Violations>,
    ) -> Result<Checked, Failure> {
        let region = region_names::real(provider, request.region);
        request.region = region.clone();
        let address = Address { provider, region: &region, account, unnamed: AccountSelector::Any };
        let admitted = self.admit_request(address, request, Violations::default(), check).await?;
        // Its findings are all kept, since its user may ignore any of them.
        judge(&admitted, Check::run_within, Deadline::default()).await
    }
}

async fn judge(
    admitted: &Admitted<'_, Check>,
    run: fn(&Check, &Facts, &Budget) -> Result<CheckReport, PlanError>,
    deadline: Deadline,
) -> Result<Checked, Failure> {
    let (lookup, _) = admitted.look_up(Check::needs, deadline).await?;

    let mut report = admitted.run(run, &lookup).await?;
    report.verdict =
        admitted.add_alternatives(Check::alternatives_for, report.verdict, &lookup).await;
    let (cluster, source) = (admitted.checked.cluster(), lookup.source());
    log_cluster!(
        cluster,
        lookup,
        borrowed = source.borrowed,
        problems = report.verdict.problems.len(),
        "Checked a cluster."
    );
    let id = cluster.id().map_or("", Name::as_str).to_owned();
    Ok(Checked { report, facts: lookup.facts().source(), heading: Heading { id, source } })
}
