//! The most nodes that would fit a quota or a subnet, found by halving.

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
    of(finding).iter().find_map(|&count| largest(trials, finding, entry, count))
}

fn largest(trials: &Trials<'_>, finding: &Finding, entry: Entry, count: Count) -> Option<Remedy> {
    let (request, running) = (&trials.cluster.request, running_nodes(trials.cluster, entry));
    let (noun, name, nodes, size) = match entry {
        Entry::Pool(at) => ("pool", &request.pools[at].name, &request.pools[at].nodes, 0),
        Entry::NodePool(at) => {
            let own = &request.existing[at];
            ("node pool", &own.name, &own.nodes, own.running_nodes.unwrap_or(0))
        }
    };
    let start = nodes.min_nodes.max(size);
    // No advice takes away a node that runs.
    let (verb, key, least, asked) = match count {
        Count::Min => ("Ask for at most", "min_nodes", running, start),
        Count::Max => ("Set a maximum of", "max_nodes", running.max(start), nodes.max_nodes),
        Count::Surge => ("Surge by at most", "max_surge", 0, nodes.max_surge),
    };
    let edits = |most: u32| -> Vec<Edit> {
        let lowered = match count {
            Count::Min => vec![(key, nodes.min_nodes), ("nodes", size)],
            Count::Max | Count::Surge => vec![(key, asked)],
        };
        let lowered = lowered.into_iter().filter(|&(_, old)| most < old);
        lowered.map(|(key, _)| entry.set(key, most)).collect()
    };
    let ends = |most| trials.budget.has_room() && trials.ends(finding, &edits(most));

    let (mut fits, mut fails) =
        (Some(least.max(1)).filter(|&least| least < asked && ends(least))?, asked);
    while fails - fits > 1 {
        let middle = fits.midpoint(fails);
        *if ends(middle) { &mut fits } else { &mut fails } = middle;
    }
    let is_named = finding
        .node_pool
        .as_ref()
        .or(finding.pool.as_ref())
        .is_some_and(|own| own.as_str() == name.trim());
    let whose = if is_named && finding.quota.is_none() {
        String::new()
    } else {
        format!(" in {noun} {}", name.trim())
    };
    let message = format!("{verb} {}{whose}", counted(fits.into(), "node"));
    trials.budget.has_room().then(|| Remedy::proposal(message, edits(fits)))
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
