//! Whether subnets have room for new nodes and their pods.

use std::collections::BTreeMap;

use super::wording::{Overflow, Shortfall};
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

    let hand_out = |load| Outcome::new(resolved, placed, &located, load);
    let is_assumed = resolved.cluster.pods.is_assumed;
    let at_start = hand_out(Load::Start);
    let bare = is_assumed.then(|| hand_out(Load::Bare));
    let certain = bare.as_ref().unwrap_or(&at_start);
    if !certain.overflows.is_empty() {
        // The ways out leave room for the pods too, even where only the nodes' own need is certain.
        let with_pods: BTreeMap<_, _> =
            at_start.shortfalls(resolved).map(|one| (one.subject(), one)).collect();
        for shortfall in certain.shortfalls(resolved) {
            verdict
                .add(shortfall.problem(with_pods.get(&shortfall.subject()).unwrap_or(&shortfall)));
        }
        return;
    }
    let (found, rule) = if at_start.overflows.is_empty() {
        verdict.extend(located.iter().flat_map(|one| note_surge(resolved, one, &at_start.room)));
        (hand_out(Load::Full), Rule::AddressesBelowMax)
    } else {
        (at_start, Rule::TooFewAddresses)
    };
    let doubt = "That holds unless the cluster's CNI or its settings have been changed";
    for shortfall in found.shortfalls(resolved) {
        verdict.add(shortfall.notice(rule).remedies(is_assumed.then(|| Remedy::condition(doubt))));
    }
}

/// What is left once each node pool has had its turn, and where some did not fit.
struct Outcome<'a> {
    load: Load,
    room: Room,
    overflows: Vec<(&'a Workload<'a>, Overflow<'a>)>,
    /// What all that did not fit would take, under the first subnet of each site.
    unserved: BTreeMap<usize, u64>,
}

impl<'a> Outcome<'a> {
    fn new(
        resolved: &Resolved<'_>,
        placed: &[Placed<'_>],
        located: &'a [Located<'a>],
        load: Load,
    ) -> Self {
        let (mut room, mut overflows) = (Room::new(resolved, placed), Vec::new());
        let mut unserved: BTreeMap<usize, u64> = BTreeMap::new();
        for (workload, sites) in resolved.budget.until_stopped(located) {
            for site in sites {
                let demand = site.demand(workload, load);
                if !room.serve(workload, site, demand) {
                    let sum = unserved.entry(site.subnets[0]).or_default();
                    *sum = sum.saturating_add(demand.addresses());
                    overflows.push((*workload, Overflow { site, demand, unserved: 0 }));
                }
            }
        }
        Self { load, room, overflows, unserved }
    }

    /// One for each node pool's subnets, and one for its pods' own.
    fn shortfalls(&'a self, resolved: &'a Resolved<'a>) -> impl Iterator<Item = Shortfall<'a>> {
        let groups = self.overflows.chunk_by(|(one, left), (other, right)| {
            std::ptr::eq(*one, *other) && left.site.used_for == right.site.used_for
        });
        groups.map(move |group| {
            let with_others = |(_, overflow): &(_, Overflow<'a>)| Overflow {
                unserved: self.unserved[&overflow.site.subnets[0]],
                ..*overflow
            };
            let overflows = group.iter().map(with_others).collect();
            Shortfall {
                resolved,
                workload: group[0].0,
                load: self.load,
                room: &self.room,
                overflows,
            }
        })
    }
}

/// Node pools are upgraded one at a time, so their surges do not add up.
fn note_surge(
    resolved: &Resolved<'_>,
    (workload, sites): &Located<'_>,
    room: &Room,
) -> Vec<Finding> {
    let notice = |sites: &[Site]| {
        let demands = sites.iter().map(|site| (site, site.surge(workload)));
        let overflows = demands
            .filter(|(site, demand)| !room.holds(site, *demand))
            .map(|(site, demand)| Overflow { site, demand, unserved: demand.addresses() })
            .collect();
        let shortfall = Shortfall { resolved, workload, load: Load::Start, room, overflows };
        (!shortfall.overflows.is_empty()).then(|| shortfall.notice(Rule::AddressesBelowSurge))
    };
    sites.chunk_by(|one, other| one.used_for == other.used_for).filter_map(notice).collect()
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
            "Node pool {name} grows in {place}, where none of its subnets is known to be, so its addresses were not checked"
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
