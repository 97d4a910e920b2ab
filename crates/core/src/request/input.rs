//! A request as its sender wrote it. Nothing here has been checked.

use std::collections::BTreeMap;
use std::time::SystemTime;

use super::layout::{
    ControlPlane, PlannedSubnet, Replacement, Stage, SubnetGroup, Tool, ZoneSource,
};
use super::nodes::Purchase;
use super::pod_network::PodNetwork;
use crate::naming::Naming;
use crate::node_config::NodeConfig;
use crate::platform::Platform;
use crate::specification::Accelerator;

/// The pools that a cluster should have, and what it has today.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClusterRequest {
    /// Any stable identifier. It breaks ties between zones.
    pub id: String,
    /// The cluster's region.
    pub region: String,
    /// What it should have.
    pub pools: Vec<PoolRequest>,
    /// What it has.
    pub existing: Vec<NodePoolRequest>,
    /// Zone names or IDs. New placements use only these; empty allows all.
    pub allowed_zones: Vec<String>,
    /// Zone names or IDs that new placements avoid.
    pub excluded_zones: Vec<String>,
    /// Removes the unclaimed node pools whose pool or name is listed.
    pub remove_pools: Vec<String>,
    /// What will create the node pools. Its rules then hold too.
    pub platform: Option<Platform>,
    /// Subnet IDs. New placements use only zones that have one.
    pub subnets: Vec<String>,
    /// Subnets that the request describes itself. They count as `subnets` do.
    pub planned_subnets: Vec<PlannedSubnet>,
    /// For a check: the subnets that the control plane is in.
    pub control_plane: ControlPlane,
    /// For a check: whether `existing` runs, is new or is a change.
    pub stage: Stage,
    /// For a check: what reads the cluster's file.
    pub tool: Option<Tool>,
    /// The IDs of zones by their names in the cluster's account, as far as known.
    pub zone_ids: BTreeMap<String, String>,
    /// For a check: Gardener's `infrastructureConfig.zoned`, on Azure.
    pub zoned: Option<bool>,
    /// Zones to avoid where others will do.
    pub shortages: Vec<ShortageRequest>,
    /// How many other machine types each problem may suggest.
    pub max_alternatives: u32,
    /// Leaves quotas unchecked, although pools give node counts.
    pub ignore_quotas: bool,
    /// Where pods get their addresses.
    pub pod_network: PodNetwork,
}

impl ClusterRequest {
    /// The machine types of its pools and node pools, as they are written.
    pub fn machine_types(&self) -> impl Iterator<Item = &str> {
        let existing = self.existing.iter().flat_map(|node_pool| &node_pool.machine_types);
        existing.chain(self.pools.iter().flat_map(|pool| &pool.machine_types)).map(String::as_str)
    }
}

/// Workers that the caller wants.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolRequest {
    /// Unique in the cluster.
    pub name: String,
    /// A zone must offer all of them.
    pub machine_types: Vec<String>,
    /// The cluster's main pool. Needs three zones.
    pub main: bool,
    /// Needs three zones instead of one.
    pub high_availability: bool,
    /// Overrides the number of zones. Zero asks for a non-zonal node pool.
    pub zone_count: Option<u32>,
    /// Accepts as few zones as this when no more are usable.
    pub min_zone_count: Option<u32>,
    /// Candidate zones, best first, by name or ID. An entry may be a list such as `1,2,3`.
    pub zones: Vec<String>,
    /// Zone names or IDs that this pool's new placements avoid.
    pub excluded_zones: Vec<String>,
    /// Set for one node pool in each zone instead of one that spans them.
    pub per_zone: Option<PerZoneSpec>,
    /// The running pool or node pool whose zones this one takes, so that volumes can follow.
    pub replaces: String,
    /// Nodes in the whole pool, over all its zones.
    pub min_nodes: u32,
    /// Zero: as `min_nodes`.
    pub max_nodes: u32,
    /// Nodes that an upgrade adds to each of its node pools for a while.
    pub max_surge: u32,
    /// Its nodes are spot machines.
    pub spot: bool,
    /// Cards to add to each node. Only their model and count are read.
    pub accelerator: Option<Accelerator>,
    /// What each node is set up with.
    pub node_config: NodeConfig,
}

/// How a pool is laid out as one node pool for each zone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PerZoneSpec {
    /// How many node pools.
    pub pool_count: u32,
    /// Asks for non-zonal node pools only.
    pub non_zonal: bool,
    /// How they are named.
    pub naming: Naming,
    /// Lets the plan replace running node pools.
    pub allow_replacement: bool,
}

/// A node pool that exists.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodePoolRequest {
    /// Its identity.
    pub name: String,
    /// The pool that it belongs to. Left blank, its name tells.
    pub pool: String,
    /// Left empty, they are its pool's.
    pub machine_types: Vec<String>,
    /// The types that really run, to which no alias applies.
    pub resolved_machine_types: Vec<String>,
    /// By name, ID or node label. Empty, and with no subnets: non-zonal.
    pub zones: Vec<String>,
    /// Its subnets, which may stand in for `zones`.
    pub subnets: Vec<String>,
    /// For a check: how it gets its zones.
    pub zone_source: ZoneSource,
    /// For a check: the `planned_subnets` that it may use. Each of its zones needs one.
    pub subnet_group: Option<SubnetGroup>,
    /// For a check: each of its zones must offer all its types, and not just one of them.
    pub needs_every_type: bool,
    /// For a check: the nodes seen running in each of `zones`. Empty if they were not seen.
    pub nodes_by_zone: Vec<u32>,
    /// For a check: it is created anew, and the running node pool of its name is removed.
    pub replacement: Option<Replacement>,
    /// For a check: `name` is only for reports, so the platform's rules on names do not hold.
    pub has_made_up_name: bool,
    /// For a check: Gardener's `systemComponents.allow` is false.
    pub no_system_components: bool,
    /// For a check: Gardener updates its nodes in place, instead of rolling them.
    pub updates_in_place: bool,
    /// Its own bounds. Left at zero, they are as its pool says.
    pub min_nodes: u32,
    /// Zero: as `min_nodes`.
    pub max_nodes: u32,
    /// The nodes that run now. Unset: `min_nodes`.
    pub nodes: Option<u32>,
    /// Nodes that an upgrade adds for a while. Left at zero, it is as its pool says.
    pub max_surge: u32,
    /// For a check: how its nodes are bought, where `spot` cannot say it.
    pub purchase: Option<Purchase>,
    /// For a check: the subnet that its pods take from instead of its own, by ID or planned name.
    pub pod_subnet: String,
    /// For a check: on EKS it is no managed node group, so it asks for public addresses itself.
    pub self_managed: bool,
    /// Its nodes are spot machines. Unset along with its types, it is as its pool says.
    pub spot: bool,
    /// The cards that each node has been given.
    pub accelerator: Option<Accelerator>,
    /// What each node is set up with.
    pub node_config: NodeConfig,
    /// Its pods have zonal volumes, so it is not removed from a zone in which it has no successor.
    pub has_volumes: bool,
}

/// A zone that has run out of machines.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShortageRequest {
    /// By name, ID or node label.
    pub zone: String,
    /// Empty: every type. An entry may end in `*`.
    pub machine_types: Vec<String>,
    /// Unset: until it is taken out.
    pub until: Option<SystemTime>,
}
