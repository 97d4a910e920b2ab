//! What a new pool replaces, and the zones that it takes over from that.

use std::collections::{BTreeMap, BTreeSet};

use super::existing::Existing;
use super::pool::{Pool, with_claimants};
use crate::limits;
use crate::names::{Name, ZoneName};

/// What `replaces` may call a node pool: its own name, or its pool's.
pub(super) fn names_of<'a>(
    old: &'a Existing,
    claimant: Option<&'a Pool>,
) -> impl Iterator<Item = &'a Name> {
    [&old.name].into_iter().chain(old.pool_name(claimant.map(|pool| &pool.name)))
}

/// Gives each pool the zones of what it replaces, as far as it wants them.
pub(super) fn inherit_zones(pools: &mut [Pool], unclaimed: &[Existing]) {
    let mut replaced: BTreeMap<&Name, Vec<&Existing>> =
        pools.iter().flat_map(|pool| &pool.replaces).map(|name| (name, Vec::new())).collect();
    if replaced.is_empty() {
        return;
    }
    for (node_pool, claimant) in with_claimants(pools, unclaimed) {
        for name in names_of(node_pool, claimant) {
            replaced.entry(name).and_modify(|node_pools| node_pools.push(node_pool));
        }
    }
    let found = replaced.into_iter().filter(|(_, old)| !old.is_empty());
    let zones: BTreeMap<Name, Vec<ZoneName>> =
        found.map(|(name, old)| (name.clone(), zones_in_order(old))).collect();
    let is_running = !unclaimed.is_empty() || pools.iter().any(|pool| !pool.members.is_empty());

    for pool in pools {
        let Some(name) = &pool.replaces else { continue };
        let Some(zones) = zones.get(name) else {
            pool.replaces_nothing = is_running && pool.members.is_empty();
            continue;
        };
        let count = match pool.per_zone {
            // It may have been created only in part.
            Some(layout) if !layout.non_zonal => pool.node_pool_count(),
            None if pool.members.is_empty() && pool.takes_all_old_zones() => zones.len(),
            None if pool.members.is_empty() => pool.wanted_zones,
            _ => 0,
        };
        pool.inherited_zones = zones.iter().take(count).cloned().collect();
    }
}

/// Node pools go by their numbers, so that the order of a request changes nothing.
fn zones_in_order(mut node_pools: Vec<&Existing>) -> Vec<ZoneName> {
    node_pools.sort_by_key(|node_pool| (node_pool.name.as_str().len(), &node_pool.name));
    let mut seen = BTreeSet::new();
    let zones = node_pools.into_iter().flat_map(|node_pool| &node_pool.zones);
    zones.filter(|zone| seen.insert(*zone)).take(limits::ZONES).cloned().collect()
}
