//! From a valid request and its facts to a plan: a choice of zones, followed by the check.

use std::collections::BTreeSet;

use crate::budget::Budget;
use crate::check::checked_plan;
use crate::context::{Context, Scope};
use crate::facts::Facts;
use crate::findings::Verdict;
use crate::offerings::Zone;
use crate::outcome::{Action, Plan, PlanError};
use crate::request::Cluster;

impl Cluster {
    /// Assigns zones to the pools. The same input always gives the same plan.
    pub fn plan(&self, facts: &Facts) -> Result<Plan, PlanError> {
        self.plan_within(facts, &Budget::default())
    }

    /// As [`plan`](Self::plan), as one part of a request's work.
    pub fn plan_within(&self, facts: &Facts, budget: &Budget) -> Result<Plan, PlanError> {
        let facts = &*self.in_own_zone_names(facts);
        let cluster = self.with_zone_names(facts)?;
        let context = Context::new(&cluster, facts, Scope::Changes, budget);
        let (draft, index) = (checked_plan(&context, self)?, &context.index);
        if !draft.verdict.problems.is_empty() {
            return Err(PlanError::Problems(draft.verdict.problems));
        }
        let placed = draft.placed.into_iter();
        let node_pools: Vec<_> = placed.map(|one| one.into_node_pool(&context.network)).collect();

        let mut zones = index.zones_of(draft.used);
        if facts.has_unvouched_names(&self.region) {
            let known = facts.zone_ids(&self.zone_ids);
            zones.iter_mut().filter(|zone| !known.settles(zone)).for_each(|zone| zone.id = None);
        }
        let running = node_pools.iter().filter(|node_pool| node_pool.action != Action::Create);
        let gone: BTreeSet<_> = running
            .flat_map(|node_pool| &node_pool.zones)
            .filter(|zone| index.by_name(zone).is_none())
            .collect();
        if !gone.is_empty() {
            zones.extend(gone.into_iter().cloned().map(Zone::new));
            zones.sort_by(|left, right| left.name.cmp(&right.name));
        }
        Ok(Plan {
            zones,
            discovered: index.discovered(draft.named),
            node_pools,
            removals: draft.removals,
            notices: draft.verdict.notices,
            quotas: draft.verdict.quotas,
        })
    }

    /// Finds every problem, and looks at every running node pool. On the cluster's own account
    /// there is no problem exactly when [`plan`](Self::plan) succeeds.
    pub fn validate(&self, facts: &Facts) -> Result<Verdict, PlanError> {
        self.validate_within(facts, &Budget::default())
    }

    /// As [`validate`](Self::validate), as one part of a request's work.
    pub fn validate_within(&self, facts: &Facts, budget: &Budget) -> Result<Verdict, PlanError> {
        judge(self, &self.in_own_zone_names(facts), Scope::Everything, budget)
    }

    /// All the region's zones, as its plan calls them.
    pub fn region_zones(&self, facts: &Facts) -> Vec<Zone> {
        self.in_own_zone_names(facts).zones.to_vec()
    }
}

/// The findings alone. `facts` are in the cluster's own zone names.
pub(crate) fn judge(
    cluster: &Cluster,
    facts: &Facts,
    scope: Scope,
    budget: &Budget,
) -> Result<Verdict, PlanError> {
    let named = cluster.with_zone_names(facts)?;
    Ok(checked_plan(&Context::new(&named, facts, scope, budget), cluster)?.verdict)
}
