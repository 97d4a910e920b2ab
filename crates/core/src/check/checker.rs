//! Holds a located cluster to every rule.

use std::collections::{BTreeMap, BTreeSet};

use super::eksctl::Pick;
use super::node_pool::NodePoolCheck;
use super::zone_names::Mapping;
use super::{as_written, control_plane, layout, locate, planned};
use crate::constraints::Selection;
use crate::context::Context;
use crate::findings::{Problem, ProblemKind, Verdict};
use crate::names::{MachineType, Name};
use crate::outcome::PlanError;
use crate::planner::{self, Draft};
use crate::request::Cluster;
use crate::zone_set::ZoneSet;

/// What the rules share, for one cluster.
pub(super) struct Checker<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) lists: &'a Selection,
    pub(super) mapping: Mapping<'a>,
    /// Set if eksctl picks the cluster's zones.
    pub(super) pick: Option<Pick>,
    /// The zones that a node pool could then list.
    pub(super) pickable: ZoneSet,
}

impl<'a> Checker<'a> {
    pub(super) fn new(context: &'a Context<'a>, lists: &'a Selection) -> Self {
        let pick = Pick::new(context.cluster, &context.index);
        let pickable = pick.filter(|pick| pick.is_possible()).map_or(context.index.all, |pick| {
            let named = pick.named(context);
            let is_full = context.cluster.layout.is_new && named.len() >= pick.count;
            if is_full { named } else { pick.candidates }
        });
        Self { context, lists, mapping: Mapping::new(context), pick, pickable }
    }
}

/// The plan for the cluster's pools, once it is held to the check in all that it touches.
/// `requested` is the cluster before its zones were named.
pub(crate) fn checked_plan<'a>(
    context: &'a Context<'a>,
    requested: &Cluster,
) -> Result<Draft<'a>, PlanError> {
    let mut draft = planner::best_draft(context)?;
    let checker = Checker::new(context, &draft.cluster_lists);
    checker.mapping.qualify_planned(&mut draft.verdict);
    draft.awaited |= planned::check(&checker, requested, &draft.placed, &mut draft.verdict);
    draft.conclude()
}

/// The plan for the cluster's pools, with every finding, and how many node pools have no problem
/// only by the snapshot's names for their zones. `requested` is the cluster before it was located.
pub(super) fn checked_draft<'a>(
    context: &'a Context<'a>,
    requested: &Cluster,
    replaced: &BTreeMap<usize, Vec<MachineType>>,
) -> Result<(Draft<'a>, usize), PlanError> {
    let mut draft = planner::best_draft(context)?;
    let checker = Checker::new(context, &draft.cluster_lists);
    let mut verdict = Verdict::default();
    verdict.problems.extend(locate::misplaced_subnets(requested, context.facts));
    control_plane::check(&checker, &mut verdict);

    let mut node_pools: Vec<_> = as_written(context.cluster).collect();
    node_pools.sort_by_key(|(existing, ..)| existing.index);
    let mut by_name = BTreeSet::new();
    for (existing, pool, hardware) in node_pools {
        context.budget.spend(planner::cost::of_checked(context, existing, hardware));
        if context.budget.is_stopped() {
            return Err(PlanError::Stopped);
        }
        if draft.removals.binary_search_by(|gone| gone.name.cmp(&existing.name)).is_err() {
            let replaced = replaced.get(&existing.index).map_or(&[][..], Vec::as_slice);
            let doubts =
                NodePoolCheck::new(&checker, existing, pool, hardware).run(replaced, &mut verdict);
            draft.awaited |= doubts.silent;
            by_name.extend(doubts.depends_on_names.then_some(&existing.name));
        }
    }
    verdict.problems.extend(layout::unknown_keys(requested));
    verdict.problems.extend(layout::problems_of(context.cluster, context.facts));
    if let Some(pick) = checker.pick {
        pick.check(&checker, &mut verdict);
    }

    context.budget.spend(planner::cost::of_problems(context, &verdict.problems));

    // The plan's own findings, such as quotas, read best after those about single node pools.
    let mut planned = std::mem::take(&mut draft.verdict);
    checker.mapping.qualify_planned(&mut planned);
    verdict.problems.extend(planned.problems);
    verdict.notices.extend(planned.notices);
    draft.awaited |= planned::check(&checker, requested, &draft.placed, &mut verdict);
    for name in verdict.problems.iter().flat_map(|problem| &problem.node_pool) {
        by_name.remove(name);
    }
    draft.verdict = Verdict { quotas: planned.quotas, ..verdict };
    Ok((draft.conclude()?, by_name.len()))
}

/// For each node pool, its problems that other zones might solve.
pub(super) fn problems_in_zones(verdict: &Verdict) -> BTreeMap<&Name, Vec<&Problem>> {
    use ProblemKind::*;
    let mut problems = BTreeMap::<_, Vec<_>>::new();
    for problem in &verdict.problems {
        if let (Some(name), UnknownZone | ZoneUnavailable | NotOfferedInCurrentZone | BadSubnet) =
            (&problem.node_pool, problem.kind)
        {
            problems.entry(name).or_default().push(problem);
        }
    }
    problems
}
