//! A request as its sender wrote it. Nothing here has been checked.

use crate::naming::Naming;

/// The pools that a cluster should have, and what it has today.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ClusterSpec {
    /// Any stable identifier. It settles ties between zones.
    pub id: String,
    /// The cluster's region.
    pub region: String,
    /// What it should have.
    pub pools: Vec<PoolSpec>,
    /// What it has.
    pub existing: Vec<NodePoolSpec>,
    /// Zone names or IDs. New placements use only these; empty allows all.
    pub allowed_zones: Vec<String>,
    /// Zone names or IDs that new placements avoid.
    pub excluded_zones: Vec<String>,
    /// Removes the unclaimed node pools whose pool or name is listed.
    pub remove_pools: Vec<String>,
}

/// Workers that the caller wants.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PoolSpec {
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
pub struct NodePoolSpec {
    /// Its identity.
    pub name: String,
    /// The pool that it belongs to. Left blank, its name tells.
    pub pool: String,
    /// Left empty, they are its pool's.
    pub machine_types: Vec<String>,
    /// Zone names. Empty: non-zonal.
    pub zones: Vec<String>,
}
