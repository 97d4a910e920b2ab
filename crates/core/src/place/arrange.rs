//! Gives placed node pools their subnets, and their nodes to the zones that can hold them.

use std::cmp::Reverse;
use std::ops::Range;

use crate::capacity::{Load, Placed, Room, Site, Workload, counts, turn};
use crate::names::Name;
use crate::node_config::NodeConfig;
use crate::outcome::Action;
use crate::platform::Platform;
use crate::resolve::{Resolved, SubnetList};
use crate::zone_set::ZoneSet;

/// Whether nodes get public addresses only if their subnet gives them.
pub(crate) fn wants_public_addresses(resolved: &Resolved<'_>, config: &NodeConfig) -> bool {
    config.public_address && resolved.cluster.platform == Some(Platform::Eks)
}

/// Returns the pools that have chosen zones with too few addresses, each with the zones to avoid.
pub(super) fn arrange(resolved: &Resolved<'_>, placed: &mut [Placed<'_>]) -> Vec<(Name, ZoneSet)> {
    for one in resolved.budget.until_stopped(placed.iter_mut()) {
        one.subnets = subnets_of(resolved, one);
    }
    if resolved.network.known.is_empty() {
        return Vec::new();
    }
    let mut in_turn: Vec<usize> = (0..placed.len()).collect();
    in_turn.sort_by_key(|&at| turn(&placed[at]));
    let (mut room, mut is_arranged) = (Room::new(resolved, placed), vec![false; placed.len()]);
    let mut overfull = Vec::new();
    for at in resolved.budget.until_stopped(in_turn) {
        if let Some(pool) = placed[at].pool.filter(|_| !is_arranged[at]) {
            let parts = parts_of(placed, at);
            is_arranged[parts.clone()].fill(true);
            match pool.per_zone {
                _ if !resolved.network.is_narrowing => {}
                Some(_) => deal_counts(resolved, &room, &mut placed[parts]),
                None => order_zones(resolved, &room, &mut placed[at]),
            }
        }
        choose_regional_subnet(resolved, &room, &mut placed[at]);

        let Some(workload) = Workload::of(&placed[at]) else { continue };
        for site in Site::all_of(resolved, &workload) {
            let demand = site.demand(&workload, Load::Start);
            if !room.serve(&workload, &site, demand) && resolved.network.is_narrowing {
                overfull.extend(zones_to_avoid(
                    resolved,
                    &placed[parts_of(placed, at)],
                    &workload,
                    &site,
                ));
            }
        }
    }
    overfull
}

/// The node pools of the same pool as the one `at` this place. They lie side by side.
fn parts_of(placed: &[Placed<'_>], at: usize) -> Range<usize> {
    let is_part = |other: &Placed<'_>| {
        other.pool.zip(placed[at].pool).is_some_and(|(one, other)| std::ptr::eq(one, other))
    };
    let before = placed[..at].iter().rev().take_while(|other| is_part(other)).count();
    let after = placed[at + 1..].iter().take_while(|other| is_part(other)).count();
    at - before..at + 1 + after
}

/// Where its nodes need public addresses, a new node pool skips the subnets that give none.
fn subnets_of<'a>(resolved: &Resolved<'_>, placed: &Placed<'a>) -> SubnetList<'a> {
    let network = &resolved.network;
    let subnets = SubnetList::for_zones(network, &placed.zones, placed.existing);
    if placed.existing.is_some() || !wants_public_addresses(resolved, &placed.nodes.config) {
        return subnets;
    }
    let private_zones = resolved.index.names(network.private_zones());
    let is_kept = |&position: &usize| {
        let subnet = &network.known[position];
        subnet.public_addresses != Some(false)
            || subnet.zone.as_ref().is_none_or(|zone| private_zones.contains(zone))
    };
    SubnetList::at(subnets.known().iter().copied().filter(is_kept).collect())
}

/// A node pool is in just one subnet that spans the region, so a new one gets the roomiest.
fn choose_regional_subnet(resolved: &Resolved<'_>, room: &Room, placed: &mut Placed<'_>) {
    if placed.action != Action::Create || resolved.cluster.conventions.zonal_subnets {
        return;
    }
    let regional = placed.subnets.regional(&resolved.network);
    if let Some(roomiest) = regional.min_by_key(|&at| Reverse(room.left(at))) {
        placed.subnets = SubnetList::at(vec![roomiest]);
    }
}

/// The nodes that a node pool is to have in each of its zones, and the most that each can hold.
fn fit_by_zone(resolved: &Resolved<'_>, room: &Room, placed: &Placed<'_>) -> Vec<(u64, u64)> {
    let mut fits = vec![(0, u64::MAX); placed.zones.len()];
    let Some(workload) = Workload::of(placed) else { return fits };
    for site in Site::all_of(resolved, &workload) {
        let Some(position) = site.position else { continue };
        let new = room.nodes(&site.subnets, site.demand(&workload, Load::Start).each);
        fits[position] =
            (site.share(workload.counts.min).into(), new.saturating_add(site.running.into()));
    }
    fits
}

/// The first zones get a node more than the others. If one cannot hold it, the roomiest go first.
fn order_zones(resolved: &Resolved<'_>, room: &Room, placed: &mut Placed<'_>) {
    let fixed = placed.fixed_zones();
    if placed.zones.len() < fixed + 2 {
        return;
    }
    let fits = fit_by_zone(resolved, room, placed).split_off(fixed);
    if fits.iter().all(|(nodes, most)| nodes <= most) {
        return;
    }
    let mut chosen: Vec<_> = placed.zones.drain(fixed..).zip(fits).collect();
    chosen.sort_by_key(|(_, (_, most))| Reverse(*most));
    placed.zones.extend(chosen.into_iter().map(|(zone, _)| zone));
    placed.subnets = subnets_of(resolved, placed);
}

/// As [`order_zones`]. A per-zone pool's names tie its node pools to zones, so the roomiest get
/// the nodes that are left over.
fn deal_counts(resolved: &Resolved<'_>, room: &Room, parts: &mut [Placed<'_>]) {
    let fit = |part| fit_by_zone(resolved, room, part).first().copied().unwrap_or((0, u64::MAX));
    let fits: Vec<(u64, u64)> = parts.iter().map(fit).collect();
    if fits.iter().all(|(nodes, most)| nodes <= most) {
        return;
    }
    let Some(pool) = parts[0].pool else { return };
    let mut roomiest_first: Vec<_> = parts.iter_mut().zip(fits).collect();
    roomiest_first.sort_by_key(|(_, (_, most))| Reverse(*most));
    counts::deal(
        resolved,
        pool,
        &mut Vec::from_iter(roomiest_first.into_iter().map(|(part, _)| part)),
    );
}

/// The zone that overflows, and those that the pool has not taken and that could do no better.
fn zones_to_avoid(
    resolved: &Resolved<'_>,
    parts: &[Placed<'_>],
    workload: &Workload<'_>,
    site: &Site,
) -> Option<(Name, ZoneSet)> {
    let (placed, index) = (workload.placed, &resolved.index);
    let position = site.position.filter(|position| *position >= placed.fixed_zones())?;
    let (pool, zone) = (placed.pool?, index.by_name(&placed.zones[position])?);
    let taken = index.set_of(parts.iter().flat_map(|part| &part.zones));
    let each = site.demand(workload, Load::Start).each;
    let too_small = resolved.network.zones_too_small_for(site.share(workload.counts.min), each);
    Some((pool.name.clone(), ZoneSet::only(zone) | (too_small - taken)))
}
