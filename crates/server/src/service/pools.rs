//! ValidatePools and PlanPools.

use std::mem::take;

use zoneplan_core::{
    Budget, Call, Cluster, Facts, Name, Needs, Plan, PlanError, Verdict, Violations,
};

use super::lookup::{Lookup, log_cluster};
use super::{Deadline, Failure, Providers, responses, summaries};
use crate::api;

impl Providers {
    pub(crate) async fn validate_pools(
        &self,
        cluster: api::Cluster,
        deadline: Deadline,
    ) -> Result<api::ValidatePoolsResponse, Failure> {
        let request = self.admit_cluster(cluster, Call::Validate, Violations::default()).await?;
        let (lookup, needs) = request.look_up(Cluster::needs, deadline).await?;

        let verdict = request.run(validate, &lookup).await?;
        let verdict = request.add_alternatives(&request.valid, verdict, &lookup).await;
        let source = lookup.source();
        log_cluster!(
            id(&request.valid),
            request.valid.region(),
            lookup,
            borrowed = source.borrowed,
            offered_zones = summaries::offered(lookup.facts(), &needs),
            problems = verdict.problems.len(),
            "Validated pools."
        );
        Ok(request.cost.finish(|| responses::verdict(verdict, source)).await)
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
        let request = self.admit_cluster(cluster, Call::Plan, violations).await?;
        let (cluster, cost) = (&*request.valid, request.cost);
        let (lookup, needs) = request.look_up(Cluster::needs, deadline).await?;

        let Planned { plan, verdict, problems } = request.run(plan, &lookup).await?;
        if plan.is_none() {
            let offered_zones = summaries::offered(lookup.facts(), &needs);
            log_cluster!(
                id(cluster),
                cluster.region(),
                lookup,
                offered_zones,
                "Refused to plan pools."
            );
        }
        let verdict = request.add_alternatives(&request.valid, verdict, &lookup).await;
        let answer = || match plan {
            Some(mut plan) => {
                plan.notices = verdict.notices;
                Ok(report(cluster, plan, &lookup))
            }
            None => Err(Failure::unplaceable(verdict, problems, lookup.source())),
        };
        cost.finish(answer).await
    }

    /// All the zones of a cluster's region, as its plan calls them.
    pub(crate) async fn zones_of(&self, cluster: api::Cluster) -> Result<Vec<api::Zone>, Failure> {
        let request = self.admit_cluster(cluster, Call::Plan, Violations::default()).await?;
        let needs = |cluster: &Cluster| Needs::new(cluster.region().clone(), Vec::new());
        let (lookup, _) = request.look_up(needs, Deadline::default()).await?;
        Ok(request.valid.region_zones(lookup.facts()).iter().map(responses::zone).collect())
    }
}

fn id(cluster: &Cluster) -> Option<&str> {
    cluster.id().map(Name::as_str)
}

/// The findings are shortened here, so that the result takes little memory while it waits in a queue.
fn validate(cluster: &Cluster, facts: &Facts, budget: &Budget) -> Result<Verdict, PlanError> {
    let mut verdict = cluster.validate(facts, budget)?;
    verdict.shorten();
    Ok(verdict)
}

struct Planned {
    /// Without its notices. Unset if there are problems.
    plan: Option<Plan>,
    verdict: Verdict,
    /// How many there are, with those that `verdict` leaves out.
    problems: usize,
}

fn plan(cluster: &Cluster, facts: &Facts, budget: &Budget) -> Result<Planned, PlanError> {
    let (mut plan, mut verdict) = (None, Verdict::default());
    match cluster.plan(facts, budget) {
        Ok(sound) => verdict.notices = take(&mut plan.insert(sound).notices),
        Err(PlanError::Problems(problems)) => verdict.problems = problems,
        Err(error) => return Err(error),
    }
    let problems = verdict.problems.len();
    verdict.shorten();
    Ok(Planned { plan, verdict, problems })
}

fn report(cluster: &Cluster, plan: Plan, lookup: &Lookup<'_>) -> api::PlanPoolsResponse {
    log_cluster!(
        id(cluster),
        cluster.region(),
        lookup,
        discovered_zones = summaries::discovered(&plan.discovered),
        node_pools = summaries::node_pools(&plan.node_pools),
        removals = (!plan.removals.is_empty()).then(|| summaries::node_pools(&plan.removals)),
        "Planned pools."
    );
    responses::plan(plan, lookup.source())
}
