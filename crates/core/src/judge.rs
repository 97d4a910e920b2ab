//! A plan is a choice of zones, followed by the check.

use std::collections::BTreeSet;

use crate::budget::Budget;
use crate::facts::Facts;
use crate::findings::{Finding, ProblemKind, Remedy, Rule, Verdict};
use crate::outcome::PlanError;
use crate::place::{Draft, cost, place};
use crate::request::Cluster;
use crate::resolve::{Resolved, resolve};
use crate::verify::{Verified, verify};
use crate::words::zone_list;

/// The best draft, with what it was found to have.
pub(crate) fn judge<'a>(resolved: &'a Resolved<'a>) -> Result<(Draft<'a>, Verified), PlanError> {
    resolved.budget.spend(cost::of_resolving(resolved));
    let best = attempt(resolved, true, true).and_then(|first| best_of(resolved, first));
    if resolved.budget.is_stopped() {
        return Err(PlanError::Stopped);
    }
    let (draft, verified) = best?;
    if verified.unanswered_zones.is_empty() {
        return Ok((draft, verified));
    }
    let zones = zone_list(&resolved.index.names(verified.unanswered_zones));
    Err(PlanError::Outage(format!(
        "{zones} did not answer, and the request depends on what is offered there"
    )))
}

/// The findings alone. `facts` are in the cluster's own zone names.
pub(crate) fn verdict(
    cluster: &Cluster,
    facts: &Facts,
    budget: &Budget,
) -> Result<Verdict, PlanError> {
    resolve(cluster, facts, budget, |resolved| {
        let mut found = judge(resolved)?.1.verdict;
        excuse_old_problems(resolved, &mut found).map(|()| found)
    })
}

fn attempt<'a>(
    resolved: &'a Resolved<'a>,
    avoids_weak_zones: bool,
    shares_zones: bool,
) -> Result<(Draft<'a>, Verified), PlanError> {
    let draft = place(resolved, avoids_weak_zones, shares_zones)?;
    let verified = verify(&draft)?;
    Ok((draft, verified))
}

/// Avoiding weak zones and sharing zones are preferences. The zones that they lead to can give a
/// name that is taken or a subnet that is full, and then they yield, so that neither costs a yes.
fn best_of<'a>(
    resolved: &'a Resolved<'a>,
    (draft, mut first): (Draft<'a>, Verified),
) -> Result<(Draft<'a>, Verified), PlanError> {
    if !other_zones_may_solve(resolved, first.open_problems()) {
        return Ok((draft, first));
    }
    let has_weak_zones = resolved.avoided.has_shortages() || resolved.network.is_narrowing;
    let avoiding = [true, false].into_iter().take(1 + usize::from(has_weak_zones));
    let plainer = avoiding.flat_map(|avoids| [(avoids, true), (avoids, false)]).skip(1);
    let plainer = plainer.take_while(|_| resolved.budget.has_room());
    let mut others = plainer.flat_map(|(avoids, shares)| attempt(resolved, avoids, shares));
    if let Some(sound) = others.find(|(_, verified)| verified.open_problems().is_empty()) {
        return Ok(sound);
    }
    if !resolved.budget.has_room() {
        const UNFINISHED: &str = "Not every choice of zones was tried, because the request is too large: give the pool its zones, or plan fewer pools at once";
        let is_open = |one: &&mut Finding| {
            one.rule == Rule::TooFewAddresses || one.rule == Rule::GeneratedName
        };
        let open = first.verdict.problems.iter_mut().filter(is_open);
        open.for_each(|problem| problem.add_remedy(Remedy::remark(UNFINISHED)));
    }
    Ok((draft, first))
}

fn other_zones_may_solve(resolved: &Resolved<'_>, problems: &[Finding]) -> bool {
    use ProblemKind::*;
    let mut kinds = problems.iter().flat_map(Finding::problem);
    !resolved.cluster.pools.is_empty()
        && kinds.clone().any(|kind| kind == BadNodePoolName || resolved.network.is_narrowing)
        && !kinds.any(|kind| {
            matches!(kind, QuotaExceeded | NotOfferedInRegion | NotAllowedInRegion | UnknownZone)
        })
}

/// Turns the problems that the running cluster has too into notices, since the change does not
/// cause them. A node pool that is created anew or grows would fail, whatever the old one does.
pub(crate) fn excuse_old_problems(
    resolved: &Resolved<'_>,
    found: &mut Verdict,
) -> Result<(), PlanError> {
    let Some(running) = (!found.problems.is_empty()).then(|| resolved.before()).flatten() else {
        return Ok(());
    };
    let (cluster, mut old) = (resolved.cluster, judge(&running)?.1.verdict.problems);
    old.sort_by(|left, right| left.node_pool.cmp(&right.node_pool));
    let ranges = |cluster: &Cluster| {
        (Vec::from_iter(cluster.planned.all.iter().map(|subnet| subnet.range)), cluster.pods.source)
    };
    let is_no_tighter = cluster.launches_nothing() && ranges(running.cluster) == ranges(cluster);
    let worse = cluster.existing().filter(|one| one.traits.replacement.is_some() || one.grows());
    let worse = BTreeSet::from_iter(worse.map(|node_pool| &node_pool.name));
    found.excuse(|new: &Finding| {
        let is_about_room = new.rule == Rule::TooFewAddresses || new.rule == Rule::PodRangeTooSmall;
        let first = old.partition_point(|old| old.node_pool < new.node_pool);
        let mut own = old[first..].iter().take_while(|old| old.node_pool == new.node_pool);
        new.node_pool.as_ref().is_none_or(|name| !worse.contains(name))
            && own.any(|old| {
                new.is_within(old) || (is_about_room && is_no_tighter && new.rule == old.rule)
            })
    });
    Ok(())
}
