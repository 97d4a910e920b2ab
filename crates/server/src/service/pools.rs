//! ValidatePools and PlanPools.

use std::mem::take;

use zoneplan_core::{
    Budget, Call, Cluster, Facts, Name, Needs, Plan, PlanError, Verdict, Violations,
};
use zoneplan_provider::AccountSelector;

use super::validated::{ValidatedRequest, log_cluster};
use super::{Address, CpuCost, Deadline, Failure, Providers, requests, responses, summaries};
use crate::api;

impl Providers {
    pub(crate) async fn validate_pools(
        &self,
        cluster: api::Cluster,
        deadline: Deadline,
    ) -> Result<api::ValidatePoolsResponse, Failure> {
        let request =
            self.look_up_cluster(cluster, Call::Validate, Cluster::needs, deadline).await?;
        let verdict = request.advise(&request.valid, request.run(validate).await?).await;
        let source = request.source();
        log_cluster!(
            id(&request.valid),
            request,
            borrowed = source.borrowed,
            offered_zones = summaries::offered(request.facts(), &request.needs),
            problems = verdict.problems.len(),
            "Validated pools."
        );
        Ok(request.work.cost.finish(|| responses::verdict(verdict, source)).await)
    }

    pub(crate) async fn plan_pools(
        &self,
        cluster: api::Cluster,
        deadline: Deadline,
    ) -> Result<api::PlanPoolsResponse, Failure> {
        let request = self.look_up_cluster(cluster, Call::Plan, Cluster::needs, deadline).await?;
        let Planned { plan, verdict, problems } = request.run(plan).await?;
        if plan.is_none() {
            let offered_zones = summaries::offered(request.facts(), &request.needs);
            log_cluster!(id(&request.valid), request, offered_zones, "Refused to plan pools.");
        }
        let verdict = request.advise(&request.valid, verdict).await;
        let answer = || match plan {
            Some(plan) => Ok(report(Plan { notices: verdict.notices, ..plan }, &request)),
            None => {
                let answer = Box::new(responses::verdict(verdict, request.source()));
                Err(Failure::Unplaceable { answer, total: problems })
            }
        };
        request.work.cost.finish(answer).await
    }

    /// All the zones of a cluster's region, as its plan calls them.
    pub(crate) async fn zones_of(&self, cluster: api::Cluster) -> Result<Vec<api::Zone>, Failure> {
        let needs = |cluster: &Cluster| Needs::new(cluster.region().clone(), Vec::new());
        let request = self.look_up_cluster(cluster, Call::Plan, needs, Deadline::default()).await?;
        Ok(request.valid.region_zones(request.facts()).iter().map(responses::zone).collect())
    }

    async fn look_up_cluster(
        &self,
        mut cluster: api::Cluster,
        call: Call,
        needs: fn(&Cluster) -> Needs,
        deadline: Deadline,
    ) -> Result<ValidatedRequest<'_, Cluster>, Failure> {
        let mut violations = Violations::default();
        if call == Call::Plan && cluster.id.trim().is_empty() {
            violations.add("id", "must not be empty: it breaks ties between zones");
        }
        let request = requests::cluster(&mut cluster, &mut violations);
        let api::Cluster { provider, region, account, .. } = &cluster;
        let unnamed = if call == Call::Plan { AccountSelector::Only } else { AccountSelector::Any };
        let address = Address { provider, region, account, unnamed };
        let cost = CpuCost::of_cluster(&request);
        let validate = |settings: &_| {
            Cluster::new(request, call, settings).map(|valid| (needs(&valid), valid))
        };
        self.look_up(address, cost, violations, validate, deadline).await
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

fn report(plan: Plan, request: &ValidatedRequest<'_, Cluster>) -> api::PlanPoolsResponse {
    log_cluster!(
        id(&request.valid),
        request,
        discovered_zones = summaries::discovered(&plan.discovered),
        node_pools = summaries::node_pools(&plan.node_pools),
        removals = (!plan.removals.is_empty()).then(|| summaries::node_pools(&plan.removals)),
        "Planned pools."
    );
    responses::plan(plan, request.source())
}
