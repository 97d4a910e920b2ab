//! Whether subnets have room for new nodes and their pods.

use std::collections::BTreeMap;

use super::wording::{Outcome, Overflow};
use crate::capacity::{Load, Placed, Room, Site, Workload, turn};
use crate::constraints::{Footprint, SubnetUse};
use crate::findings::{Finding, Remedy, Rule, Verdict};
use crate::names::ZoneName;
use crate::resolve::Resolved;
use crate::words::zone_list;

/// A node pool with its sites.
type Located<'a> = (&'a Workload<'a>, Vec<Site>);

pub(super) fn check(
    resolved: &Resolved<'_>,
    placed: &[Placed<'_>],
    workloads: &[Workload<'_>],
    verdict: &mut Verdict,
) {
    let mut located: Vec<Located<'_>> = resolved
        .budget
        .until_stopped(workloads)
        .map(|workload| (workload, Site::all_of(resolved, workload)))
        .collect();
    located.sort_by_key(|(workload, _)| turn(workload.placed));
    verdict.extend(located.iter().filter_map(|one| note_unseen_growth(resolved, one)));
    verdict.extend(note_unknown_types(resolved, &located));

    let hand_out = |load| hand_out(resolved, placed, &located, load);
    let is_assumed = resolved.cluster.pods.is_assumed;
    let (at_start, full) = (hand_out(Load::Start), hand_out(Load::Full));
    // Whatever is too small, the advice gives a size that holds the maximum too.
    let sizes = &full.sizes();
    let bare = is_assumed.then(|| hand_out(Load::Bare));
    let certain = bare.as_ref().unwrap_or(&at_start);
    if !certain.overflows.is_empty() {
        // The ways out leave room for the pods too, even where only the nodes' own need is certain.
        let with_pods = BTreeMap::from_iter(at_start.shortfalls().map(|one| (one.subject(), one)));
        for one in certain.shortfalls() {
            verdict.add(one.problem(with_pods.get(&one.subject()).unwrap_or(&one), sizes));
        }
        return;
    }
    let (found, rule) = if at_start.overflows.is_empty() {
        let surging = Outcome { overflows: surges(&located, &at_start.room), ..at_start };
        verdict
            .extend(surging.shortfalls().map(|one| one.notice(Rule::AddressesBelowSurge, sizes)));
        (full, Rule::AddressesBelowMax)
    } else {
        (at_start, Rule::TooFewAddresses)
    };
    let doubt = "That holds unless the cluster's CNI or its settings have been changed";
    for shortfall in found.shortfalls() {
        verdict.add(
            shortfall.notice(rule, sizes).remedies(is_assumed.then(|| Remedy::condition(doubt))),
        );
    }
}

/// Gives each node pool its turn.
fn hand_out<'a>(
    resolved: &'a Resolved<'a>,
    placed: &[Placed<'_>],
    located: &'a [Located<'a>],
    load: Load,
) -> Outcome<'a> {
    let (mut room, mut overflows) = (Room::new(resolved, placed), Vec::new());
    // By the first subnet of each site.
    let mut unserved: BTreeMap<usize, u64> = BTreeMap::new();
    for (workload, sites) in resolved.budget.until_stopped(located) {
        for site in sites {
            let demand = site.demand(workload, load);
            if !room.serve(workload, site, demand) {
                let sum = unserved.entry(site.subnets[0]).or_default();
                *sum = sum.saturating_add(demand.addresses());
                overflows.push(Overflow { workload, site, demand, unserved: 0 });
            }
        }
    }
    overflows.iter_mut().for_each(|one| one.unserved = unserved[&one.site.subnets[0]]);
    Outcome { resolved, load, room, overflows }
}

/// Where an upgrade does not fit. Node pools are upgraded one at a time, so surges do not add up.
fn surges<'a>(located: &'a [Located<'a>], room: &Room) -> Vec<Overflow<'a>> {
    let mut overflows = Vec::new();
    for (workload, sites) in located {
        for site in sites {
            let demand = site.surge(workload);
            if !room.holds(site, demand) {
                overflows.push(Overflow { workload, site, demand, unserved: demand.addresses() });
            }
        }
    }
    overflows
}

/// Says so if a running node pool grows in a zone where none of its subnets is known to be.
fn note_unseen_growth(resolved: &Resolved<'_>, (workload, sites): &Located<'_>) -> Option<Finding> {
    let node_pool = workload.placed;
    workload.today.as_ref().filter(|today| today.nodes < workload.counts.min)?;
    let is_seen = |position: usize| {
        let mut for_nodes = sites.iter().filter(|site| site.used_for != SubnetUse::Pods);
        for_nodes.any(|site| site.position.is_none_or(|at| at == position))
    };
    let unseen = node_pool.zones.iter().enumerate().filter(|(position, _)| !is_seen(*position));
    let zones: Vec<ZoneName> = unseen.map(|(_, zone)| zone.clone()).collect();
    (!zones.is_empty()).then(|| {
        let (name, place) = (&node_pool.name, zone_list(&zones));
        let cause = format!(
            "Node pool {name} grows in {place}, and its addresses were not checked: none of its subnets is known to be there"
        );
        workload.in_zones(resolved, Rule::SubnetsUnchecked, cause, zones)
    })
}

/// One notice for each pool whose pods' addresses cannot be worked out.
fn note_unknown_types(resolved: &Resolved<'_>, located: &[Located<'_>]) -> Vec<Finding> {
    let mut notices = BTreeMap::new();
    for (workload, sites) in located.iter().filter(|(workload, _)| workload.is_judged()) {
        let is_limited = |site: &Site| {
            (site.is_planned || workload.is_sized)
                && site.subnets.iter().all(|&at| resolved.network.known[at].is_limited())
        };
        if let Some(unknown) = Footprint::unknown_type(resolved, &workload.kind)
            && sites.iter().any(is_limited)
        {
            let (noun, name) = workload.owner();
            notices.entry(name).or_insert_with(|| {
                let cause = format!(
                    "{noun} {name} was not checked for its pods' addresses: the network interfaces of {unknown} are unknown"
                );
                workload.finding(resolved, Rule::SubnetsUnchecked, cause)
            });
        }
    }
    notices.into_values().collect()
}
