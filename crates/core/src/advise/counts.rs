//! The most nodes that would fit a quota or a subnet, found by halving.

use std::ops::Range;

use super::trials::Trials;
use crate::field_path::Entry;
use crate::findings::{Edit, Finding, Level, NoticeTopic, ProblemKind, Remedy, Rule};
use crate::request::{Cluster, Existing};
use crate::words::counted;

/// A count that a pool or a node pool can lower.
#[derive(Clone, Copy)]
pub(super) enum Count {
    Min,
    Max,
    Surge,
}

/// Those of which less may end a finding.
pub(super) fn of(finding: &Finding) -> &'static [Count] {
    // A finding that is uncertain keeps its rule, but not its level.
    match finding.rule.level() {
        _ if finding.rule == Rule::TooFewAddresses => &[Count::Min],
        Level::Problem(ProblemKind::QuotaExceeded) => &[Count::Min],
        Level::Problem(ProblemKind::PodRangeTooSmall) => &[Count::Max, Count::Min],
        Level::Notice(NoticeTopic::CannotReachMax) => &[Count::Max],
        Level::Notice(NoticeTopic::CannotSurge) => &[Count::Surge],
        _ => &[],
    }
}

pub(super) fn proposal(trials: &Trials<'_>, finding: &Finding) -> Option<Remedy> {
    let entry = finding.entry.filter(|_| trials.budget.has_room())?;
    of(finding).iter().find_map(|&count| lowered(trials, finding, entry, count))
}

fn lowered(trials: &Trials<'_>, finding: &Finding, entry: Entry, count: Count) -> Option<Remedy> {
    let (request, running) = (&trials.cluster.request, running_nodes(trials.cluster, entry));
    let (noun, name, size) = match entry {
        Entry::Pool(at) => ("pool", request.pools[at].name.trim(), None),
        Entry::NodePool(at) => {
            ("node pool", request.existing[at].name.trim(), request.existing[at].running_nodes)
        }
    };
    let (nodes, size) = (request.nodes_of(entry), size.unwrap_or(0));
    let start = nodes.min_nodes.max(size);
    // No advice takes away a node that runs.
    let (verb, key, least, asked) = match count {
        Count::Min => ("Ask for at most", "min_nodes", running, start),
        Count::Max => ("Set a maximum of", "max_nodes", running.max(start), nodes.max_nodes),
        Count::Surge => ("Surge by at most", "max_surge", 0, nodes.max_surge),
    };
    let edits = |most: u32| -> Vec<Edit> {
        let fields = match count {
            Count::Min => vec![(key, nodes.min_nodes), ("nodes", size)],
            Count::Max | Count::Surge => vec![(key, asked)],
        };
        let higher = fields.into_iter().filter(|&(_, old)| most < old);
        higher.map(|(key, _)| entry.set(key, most)).collect()
    };
    let ends = |most| trials.budget.has_room() && trials.ends(finding, &edits(most));
    let most = largest_that(ends, least.max(1)..asked)?;

    // A quota and the pods' range are shared, so their findings may name several pools or none.
    let is_named = finding.quota.is_none()
        && finding
            .node_pool
            .as_ref()
            .or(finding.pool.as_ref())
            .is_some_and(|own| own.as_str() == name);
    let whose = if is_named { String::new() } else { format!(" in {noun} {name}") };
    let message = format!("{verb} {}{whose}", counted(most.into(), "node"));
    trials.budget.has_room().then(|| Remedy::proposal(message, edits(most)))
}

/// `fits` must hold for all that is less than a count for which it holds.
fn largest_that(fits: impl Fn(u32) -> bool, mut range: Range<u32>) -> Option<u32> {
    if range.is_empty() || !fits(range.start) {
        return None;
    }
    while range.len() > 1 {
        match range.start.midpoint(range.end) {
            middle if fits(middle) => range.start = middle,
            middle => range.end = middle,
        }
    }
    Some(range.start)
}

fn running_nodes(cluster: &Cluster, entry: Entry) -> u32 {
    let runs = |one: &Existing| {
        let old = one.before().or(Some(one).filter(|_| !one.state.says_what_is_wanted()));
        let old = old.or_else(|| cluster.before()?.existing().find(|old| old.name == one.name));
        old.filter(|old| !old.is_new()).and_then(Existing::size)
    };
    let own = cluster.existing_with_pools().filter(|(one, pool)| {
        one.entry() == entry || pool.is_some_and(|pool| pool.entry() == entry)
    });
    own.filter_map(|(one, _)| runs(one)).fold(0, u32::saturating_add)
}
