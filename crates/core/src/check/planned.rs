//! Holds the running node pools that a plan changes or grows to the check, as they would then be.
//!
//! New ones need no second look, since they are placed by the constraints that the check reads.

use std::collections::BTreeSet;

use super::node_pool::NodePoolCheck;
use super::{Checker, unvouched};
use crate::context::Context;
use crate::field_path::FieldPath;
use crate::findings::{Problem, Rule, Verdict};
use crate::outcome::Action;
use crate::placed::Placed;
use crate::planner;
use crate::request::{Cluster, Existing, Hardware, Pool};
use crate::zone_set::ZoneSet;

/// Adds the problems that `verdict` does not have yet. Gives the zones that did not answer, and on
/// which the answer depends.
pub(super) fn check(
    checker: &Checker<'_>,
    requested: &Cluster,
    placed: &[Placed<'_>],
    verdict: &mut Verdict,
) -> ZoneSet {
    let (context, mut found, mut silent) = (checker.context, Vec::new(), ZoneSet::EMPTY);
    for placed in context.budget.until_stopped(placed).filter(|placed| placed.is_touched()) {
        let running = placed.existing.filter(|existing| !context.is_new(existing));
        let Some((pool, running)) = placed.pool.zip(running) else { continue };
        let (planned, mut own) = (as_planned(context, placed, running), Verdict::default());
        context.budget.spend(planner::cost::of_checked(context, &planned, &planned.hardware));
        let check = NodePoolCheck::new(checker, &planned, Some(&pool.name), &planned.hardware);
        silent |= check.run(&[], &mut own).silent;
        own.problems.extend(context.network.unknown_subnets_of(context, running));
        context.budget.spend(planner::cost::of_problems(context, &own.problems));
        found.extend(
            own.problems
                .into_iter()
                .map(|problem| of_pool(problem, pool, running, placed.node_pool.action)),
        );
    }

    if !found.is_empty() {
        let known =
            verdict.problems.iter().map(|one| (one.kind, &one.pool, one.node_pool.as_ref()));
        let known: BTreeSet<_> = known.collect();
        found.retain(|Problem { kind, pool, node_pool, .. }| {
            [node_pool.as_ref(), None].iter().all(|whose| !known.contains(&(*kind, pool, *whose)))
        });
        // Such a node pool does not stay as it is.
        let refused: BTreeSet<_> = found.iter().map(|problem| &problem.node_pool).collect();
        verdict.notices.retain(|notice| {
            notice.rule != Rule::OfferingWithdrawn || !refused.contains(&notice.node_pool)
        });
        verdict.problems.extend(found);
    }
    unvouched::check(checker, requested, placed, verdict);
    silent
}

/// The node pool as `existing` will have it, with what runs now as its `before` if that differs.
fn as_planned(context: &Context<'_>, placed: &Placed<'_>, running: &Existing) -> Existing {
    let (node_pool, machines) = (&placed.node_pool, &context.cluster.machines);
    let mut hardware =
        Hardware { config: node_pool.node_config.clone(), ..placed.hardware.clone() };
    // What was not looked up is not said to be lacking.
    if hardware.machines.iter().any(|&at| !machines[at].wanted) {
        hardware.machines.clear();
    }
    let before = (node_pool.action == Action::Update).then(|| {
        let mut before = Box::new(running.clone());
        before.spot = running.stated_spot().unwrap_or(node_pool.spot);
        if before.hardware.machines.is_empty() {
            before.hardware.machines.clone_from(&hardware.machines);
        }
        before
    });
    Existing {
        hardware,
        zones: node_pool.zones.clone(),
        spot: node_pool.spot,
        counts: placed.counts.or(running.counts),
        before,
        ..running.clone()
    }
}

/// The same problem for a caller, who changes the pool and not the node pool.
fn of_pool(mut problem: Problem, pool: &Pool, running: &Existing, action: Action) -> Problem {
    if problem.rule == Rule::RequiresReplacement {
        let is_about_spot = problem.field == FieldPath::node_pool(running.index).key("spot");
        problem = problem.only_remedy(planner::advice_to_replace(&pool.name, running));
        if is_about_spot && pool.spot {
            problem.add_remedy("If it runs on spot machines already, set its `spot` in `existing`");
        }
    } else if problem.rule == Rule::ZoneUnavailable {
        problem = problem.only_remedy(
            "Leave the pool as it runs until the zone is back, and put further nodes in a new pool",
        );
    }
    if action == Action::Keep && running.counts.is_none() {
        problem.add_remedy("If it does not grow, give its min_nodes and max_nodes in `existing`");
    }
    let is_about_existing = problem.is_about_existing && pool.hardware.machines.is_empty();
    Problem { field: FieldPath::default(), is_about_existing, ..problem }
}
