//! Which pool each existing node pool belongs to.

use std::collections::BTreeMap;

use super::existing::Existing;
use super::member::Member;
use super::pool::Pool;
use super::replaces;
use crate::conventions::Conventions;
use crate::names::{Name, Region};
use crate::naming;
use crate::settings::Machine;
use crate::violation::Violations;
use crate::words::list;

/// Hands each existing node pool to its pool, and returns those that no pool claims.
pub(super) fn distribute(
    existing: Vec<Existing>,
    region: Option<&Region>,
    pools: &mut [Pool],
    machines: &[Machine],
    conventions: &Conventions,
    violations: &mut Violations,
) -> Vec<Existing> {
    let mut unclaimed = Vec::new();
    if existing.is_empty() {
        return unclaimed;
    }
    let names: Vec<Name> = pools.iter().map(|pool| pool.name.clone()).collect();
    let positions: BTreeMap<&str, usize> = names.iter().map(Name::as_str).zip(0..).collect();

    for node_pool in existing {
        let index = node_pool.index;
        match claimants(&node_pool, region, pools, &positions)[..] {
            [] => unclaimed.push(node_pool),
            [owner] => {
                if !node_pool.is_zonal() && !conventions.non_zonal_pools {
                    violations.add(
                        format_args!("existing[{index}].zones"),
                        "must not be empty: this provider has no non-zonal node pools",
                    );
                }
                let member = Member::new(node_pool, &pools[owner].nodes, machines);
                pools[owner].members.push(member);
            }
            ref several => violations.add(
                format_args!("existing[{index}].pool"),
                format_args!(
                    "must be set, because the name {:?} fits the pools {}",
                    node_pool.name,
                    list(several.iter().map(|&owner| &names[owner]))
                ),
            ),
        }
    }
    replaces::inherit_zones(pools, &unclaimed);
    unclaimed
}

fn claimants(
    node_pool: &Existing,
    region: Option<&Region>,
    pools: &[Pool],
    positions: &BTreeMap<&str, usize>,
) -> Vec<usize> {
    let Existing { name, pool, zones, subnets, .. } = node_pool;
    match (positions.get(pool.as_ref().unwrap_or(name).as_str()), pool, region) {
        (Some(&owner), ..) => vec![owner],
        // Its name can be read only once its subnets have told its zones.
        _ if zones.is_empty() && !subnets.is_empty() => Vec::new(),
        (None, None, Some(region)) => naming::possible_pools(name, zones, region)
            .into_iter()
            .filter_map(|name| positions.get(name).copied())
            .filter(|&owner| pools[owner].per_zone.is_some())
            .collect(),
        _ => Vec::new(),
    }
}
