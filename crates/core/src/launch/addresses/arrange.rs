//! Gives placed node pools their subnets, and their nodes to the zones that can hold them.

use std::cmp::Reverse;
use std::ops::Range;

use super::public::wants_public_addresses;
use super::room::{Load, Room, Site, turn};
use crate::constraints::SubnetList;
use crate::context::Context;
use crate::counts;
use crate::launch::workload::Workload;
use crate::names::Name;
use crate::outcome::Action;
use crate::placed::Placed;
use crate::zone_set::ZoneSet;

/// Returns the pools that have chosen zones with too few addresses, each with the zones to avoid.
pub(crate) fn arrange(context: &Context<'_>, placed: &mut [Placed<'_>]) -> Vec<(Name, ZoneSet)> {
    for one in context.budget.until_stopped(placed.iter_mut()) {
        one.subnets = subnets_of(context, one);
    }
    if context.network.known.is_empty() {
        return Vec::new();
    }
    let mut in_turn: Vec<usize> = (0..placed.len()).collect();
    in_turn.sort_by_key(|&at| turn(&placed[at]));
    let (mut room, mut is_arranged) = (Room::new(context, placed), vec![false; placed.len()]);
    let mut overfull = Vec::new();
    for at in context.budget.until_stopped(in_turn) {
        if let Some(pool) = placed[at].pool.filter(|_| !is_arranged[at]) {
            let parts = parts_of(placed, at);
            is_arranged[parts.clone()].fill(true);
            match pool.per_zone {
                _ if !context.network.is_narrowing => {}
                Some(_) => deal_counts(context, &room, &mut placed[parts]),
                None => order_zones(context, &room, &mut placed[at]),
            }
        }
        choose_regional_subnet(context, &room, &mut placed[at]);

        let Some(workload) = Workload::of(context, &placed[at]) else { continue };
        for site in Site::all_of(context, &workload) {
            let demand = site.demand(context, &workload, Load::Start);
            if !room.serve(context, &workload, &site, demand) && context.network.is_narrowing {
                overfull.extend(zones_to_avoid(
                    context,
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
fn subnets_of<'a>(context: &Context<'_>, placed: &Placed<'a>) -> SubnetList<'a> {
    let network = &context.network;
    let subnets = SubnetList::for_zones(network, &placed.node_pool.zones, placed.existing);
    if placed.existing.is_some() || !wants_public_addresses(context, &placed.node_pool.node_config)
    {
        return subnets;
    }
    let private_zones = context.index.names(network.private_zones());
    let is_kept = |&position: &usize| {
        let subnet = &network.known[position];
        subnet.public_addresses != Some(false)
            || subnet.zone.as_ref().is_none_or(|zone| private_zones.contains(zone))
    };
    SubnetList::at(subnets.known().iter().copied().filter(is_kept).collect())
}

/// A node pool is in just one subnet that spans the region, so a new one gets the roomiest.
fn choose_regional_subnet(context: &Context<'_>, room: &Room, placed: &mut Placed<'_>) {
    if placed.node_pool.action != Action::Create || context.cluster.conventions.zonal_subnets {
        return;
    }
    let regional = placed.subnets.regional(&context.network);
    if let Some(roomiest) = regional.min_by_key(|&at| Reverse(room.left(at))) {
        placed.subnets = SubnetList::at(vec![roomiest]);
    }
}

/// The nodes that a node pool is to have in each of its zones, and the most that each can hold.
fn fit_by_zone(context: &Context<'_>, room: &Room, placed: &Placed<'_>) -> Vec<(u64, u64)> {
    let mut fits = vec![(0, u64::MAX); placed.node_pool.zones.len()];
    let Some(workload) = Workload::of(context, placed) else { return fits };
    for site in Site::all_of(context, &workload) {
        let Some(position) = site.position else { continue };
        let new = room.nodes(&site.subnets, site.demand(context, &workload, Load::Start).each);
        fits[position] =
            (site.share(workload.counts.min).into(), new.saturating_add(site.running.into()));
    }
    fits
}

/// The first zones get a node more than the others. If one cannot hold it, the roomiest go first.
fn order_zones(context: &Context<'_>, room: &Room, placed: &mut Placed<'_>) {
    let fixed = placed.fixed_zones();
    if placed.node_pool.zones.len() < fixed + 2 {
        return;
    }
    let fits = fit_by_zone(context, room, placed).split_off(fixed);
    if fits.iter().all(|(nodes, most)| nodes <= most) {
        return;
    }
    let mut chosen: Vec<_> = placed.node_pool.zones.drain(fixed..).zip(fits).collect();
    chosen.sort_by_key(|(_, (_, most))| Reverse(*most));
    placed.node_pool.zones.extend(chosen.into_iter().map(|(zone, _)| zone));
    placed.subnets = subnets_of(context, placed);
}

/// As [`order_zones`]. A per-zone pool's names tie its node pools to zones, so the roomiest get
/// the nodes that are left over.
fn deal_counts(context: &Context<'_>, room: &Room, parts: &mut [Placed<'_>]) {
    let fit = |part| fit_by_zone(context, room, part).first().copied().unwrap_or((0, u64::MAX));
    let fits: Vec<(u64, u64)> = parts.iter().map(fit).collect();
    if fits.iter().all(|(nodes, most)| nodes <= most) {
        return;
    }
    let Some(pool) = parts[0].pool else { return };
    let mut roomiest_first: Vec<_> = parts.iter_mut().zip(fits).collect();
    roomiest_first.sort_by_key(|(_, (_, most))| Reverse(*most));
    counts::deal(
        context,
        pool,
        &mut Vec::from_iter(roomiest_first.into_iter().map(|(part, _)| part)),
    );
}

/// The zone that overflows, and those that the pool has not taken and that could do no better.
fn zones_to_avoid(
    context: &Context<'_>,
    parts: &[Placed<'_>],
    workload: &Workload<'_>,
    site: &Site,
) -> Option<(Name, ZoneSet)> {
    let (placed, index) = (workload.placed, &context.index);
    let position = site.position.filter(|position| *position >= placed.fixed_zones())?;
    let (pool, zone) = (placed.pool?, index.by_name(&placed.node_pool.zones[position])?);
    let taken = index.set_of(parts.iter().flat_map(|part| &part.node_pool.zones));
    let each = site.demand(context, workload, Load::Start).each;
    let too_small = context.network.zones_too_small_for(site.share(workload.counts.min), each);
    Some((pool.name.clone(), ZoneSet::only(zone) | (too_small - taken)))
}
