//! What a draft and its verdict take from the request's budget.
//!
//! The figures are steps, measured against each other. They depend only on the request and its
//! placement, so that a plan and a validation run out at the same point.

use super::draft::Draft;
use crate::capacity::Placed;
use crate::nodes::ValidNodes;
use crate::request::Existing;
use crate::resolve::Resolved;

const DRAFT: usize = 600;
const LOOKUP: usize = 40;
/// A shortage or one of the operator's exclusions, and each type that it names.
const ENTRY: usize = 20;
const PATTERN: usize = 25;
const NODE_POOL: usize = 80;
const MACHINE_TYPE: usize = 12;
/// A type whose nodes are counted against quotas.
const COUNTED_TYPE: usize = 60;
const SUBNET: usize = 14;
/// A finding about addresses, quotas or shortages is worded with its figures and ways out.
const LAUNCH_FINDING: usize = 300;
/// A problem is worded, and so is the cause for each zone that it cannot use.
const PROBLEM: usize = 200;
const ZONE_IN_A_PROBLEM: usize = 30;

/// For indexing a request's types, subnets and shortages.
pub(crate) fn of_resolving(resolved: &Resolved<'_>) -> usize {
    let (cluster, zones) = (resolved.cluster, resolved.index.zones.len());
    let entries = [&cluster.settings.excluded, &cluster.settings.shortages, &cluster.shortages];
    let entries = entries.into_iter().flatten();
    let entries = entries
        .map(|entry| ENTRY + entry.zones.len() * zones + entry.machine_types.len() * PATTERN);
    cluster.machines.len() * (LOOKUP + zones * zones / 2)
        + resolved.network.known.len() * (zones + LOOKUP + cluster.subnets.len())
        + entries.sum::<usize>()
}

/// For holding one node pool to the rules as it is written, or for finding it other zones.
pub(crate) fn of_checked(
    resolved: &Resolved<'_>,
    node_pool: &Existing,
    nodes: &ValidNodes,
) -> usize {
    let subnets = resolved.cluster.subnets.len() + resolved.cluster.planned.all.len();
    2 * (NODE_POOL + nodes.machine_types.len() * MACHINE_TYPE)
        + node_pool.zones.len() * (resolved.index.zones.len() + subnets)
        + node_pool.subnets.len() * subnets
}

pub(crate) fn of_problems(resolved: &Resolved<'_>, problems: usize) -> usize {
    problems * (PROBLEM + resolved.index.zones.len() * ZONE_IN_A_PROBLEM)
}

impl Draft<'_> {
    /// For laying the pools out and placing them.
    pub(super) fn cost(&self) -> usize {
        let (cluster, zones) = (self.resolved.cluster, self.resolved.index.zones.len());
        let subnets = self.resolved.network.known.len();
        let pools = cluster.pools.iter().map(|pool| {
            let listed = pool.zones.len() + pool.excluded_zones.len();
            pool.nodes.machine_types.len() * MACHINE_TYPE
                + listed * zones
                + pool.node_pool_count().pow(2)
                + subnets
        });
        let node_pools = self.placed.iter().chain(&self.removed).map(|placed| {
            NODE_POOL
                + placed.nodes.machine_types.len() * MACHINE_TYPE
                + placed.zones.len() * (zones + subnets + placed.subnets.len())
                + placed.subnets.len() * SUBNET
        });
        DRAFT + pools.sum::<usize>() + node_pools.sum::<usize>()
    }

    /// For holding the placed node pools to their quotas and subnets, with so many findings.
    pub(crate) fn cost_of_counting(&self, findings: usize) -> usize {
        let cost = |Placed { nodes, zones, subnets, counts, existing, .. }: &Placed<'_>| {
            let is_counted = counts.is_some() || existing.is_some_and(|old| old.size().is_some());
            let addresses = (zones.len() + SUBNET) * subnets.len();
            usize::from(is_counted) * (nodes.machine_types.len() * COUNTED_TYPE + addresses)
        };
        self.placed.iter().map(cost).sum::<usize>() + findings * LAUNCH_FINDING
    }
}
