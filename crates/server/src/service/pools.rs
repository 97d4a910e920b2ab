//! ValidatePools and PlanPools.

use std::mem::take;

use zoneplan_core::{Cluster, ClusterRequest, Needs, Plan, PlanError, Rules, Verdict, Violations};
use zoneplan_provider::AccountSelector;

use super::lookup::{Lookup, log_cluster};
use super::{Deadline, Failure, Providers, responses, summaries};
use crate::api;

impl Providers {
    pub(crate) async fn validate_pools(
        &self,
        cluster: api::Cluster,
        deadline: Deadline,
    ) -> Result<api::ValidatePoolsResponse, Failure> {
        let admitted =
            self.admit_cluster(cluster, AccountSelector::Any, Violations::default(), parse).await?;
        let (lookup, needs) = admitted.look_up(Cluster::needs_to_validate, deadline).await?;

        let verdict = admitted.run(Cluster::validate_within, &lookup).await?;
        let verdict = admitted.add_alternatives(Cluster::alternatives_for, verdict, &lookup).await;
        let source = lookup.source();
        log_cluster!(
            admitted.checked,
            lookup,
            borrowed = source.borrowed,
            offered_zones = summaries::offered(lookup.facts(), &needs),
            problems = verdict.problems.len(),
            "Validated pools."
        );
        Ok(admitted.cost.finish(|| responses::verdict(verdict, source)).await)
    }

    pub(crate) async fn plan_pools(
        &self,
        cluster: api::Cluster,
        deadline: Deadline,
    ) -> Result<api::PlanPoolsResponse, Failure> {
        let mut violations = Violations::default();
        if cluster.id.trim().is_empty() {
            violations.add("id", "must not be empty: it breaks ties between zones");
        }
        let admitted =
            self.admit_cluster(cluster, AccountSelector::Only, violations, parse).await?;
        let (cluster, cost) = (&*admitted.checked, admitted.cost);
        let (lookup, needs) = admitted.look_up(Cluster::needs_to_plan, deadline).await?;

        let mut verdict = Verdict::default();
        let plan = match admitted.run(Cluster::plan_within, &lookup).await {
            Ok(mut plan) => {
                verdict.notices = take(&mut plan.notices);
                Some(plan)
            }
            Err(PlanError::Problems(problems)) => {
                let offered_zones = summaries::offered(lookup.facts(), &needs);
                log_cluster!(cluster, lookup, offered_zones, "Refused to plan pools.");
                verdict.problems = problems;
                None
            }
            Err(error) => return Err(error.into()),
        };
        let verdict = admitted.add_alternatives(Cluster::alternatives_for, verdict, &lookup).await;
        let answer = || match plan {
            Some(mut plan) => {
                plan.notices = verdict.notices;
                Ok(report(cluster, plan, &lookup))
            }
            None => Err(Failure::unplaceable(verdict.problems, lookup.source())),
        };
        cost.finish(answer).await
    }

    /// All the zones of a cluster's region, as its plan calls them.
    pub(crate) async fn zones_of(&self, cluster: api::Cluster) -> Result<Vec<api::Zone>, Failure> {
        let admitted = self
            .admit_cluster(cluster, AccountSelector::Only, Violations::default(), parse)
            .await?;
        let needs = |cluster: &Cluster| Needs::new(cluster.region().clone(), Vec::new());
        let (lookup, _) = admitted.look_up(needs, Deadline::default()).await?;
        Ok(admitted.checked.region_zones(lookup.facts()).iter().map(responses::zone).collect())
    }
}

fn parse(request: ClusterRequest, rules: &Rules) -> Result<Cluster, Violations> {
    Cluster::from_request(&request, rules)
}

fn report(cluster: &Cluster, plan: Plan, lookup: &Lookup<'_>) -> api::PlanPoolsResponse {
    log_cluster!(
        cluster,
        lookup,
        discovered_zones = summaries::discovered(&plan.discovered),
        node_pools = summaries::node_pools(&plan.node_pools),
        removals = (!plan.removals.is_empty()).then(|| summaries::node_pools(&plan.removals)),
        "Planned pools."
    );
    responses::plan(plan, lookup.source())
}
