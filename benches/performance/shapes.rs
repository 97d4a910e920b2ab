//! Costly requests, each made from a few figures that a search can vary.

use prost::Message;
use prost::bytes::Bytes;
use zoneplan::api::{
    CheckClusterRequest, Cluster, NodePool, PerZone, PlannedSubnet, PodAddressing, PodNetwork,
    Pool, Shortage,
};
use zoneplan_core::{Architecture, Zone, Zones, limits};
use zoneplan_provider::Offerings;
use zoneplan_testkit::ec2::{Ec2, STANDARD, STANDARD_SPOT};

use crate::requests::framed;

const REAL: &str = "us-east-1";
/// It has the real region's types, in the most zones that are searched exactly.
const WIDE: &str = "xx-wide-1";
const WIDE_ZONES: usize = 16;
/// As many as the largest cluster can be given.
const PLANNED_SUBNETS: usize = 192;
const ADDRESSES_IN_A_SUBNET: usize = 1_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Shape {
    pub(crate) call: &'static str,
    region: &'static str,
    /// The share of its pools and unclaimed node pools that it has, so as to be within the limits.
    percent: usize,
    pools: usize,
    /// The digits in each name of a pool or node pool, at least.
    digits: usize,
    /// For each pool.
    types: usize,
    zones: usize,
    per_zone: bool,
    /// Each pool runs already, with fewer nodes.
    running: bool,
    /// Node pools that belong to no pool.
    unclaimed: usize,
    /// They are removed, and have volumes.
    removed: bool,
    /// A check is given them as `before` too.
    before: bool,
    subnets: usize,
    /// How many of them each running node pool lists, in the place of zones.
    listed_subnets: usize,
    /// Each running node pool is in the most zones that it may list, and the region has none of them.
    unknown_zones: bool,
    /// The subnets are yet to be made, with about as many addresses.
    planned: bool,
    /// The share of their addresses that the nodes need. Zero: no counts.
    percent_full: usize,
    /// The spot quota has no room.
    spot: bool,
    shortages: usize,
    alternatives: u32,
    pod_network: bool,
    max_surge: u32,
}

impl Shape {
    pub(crate) fn scaled(self, percent: usize) -> Self {
        Self { percent, ..self }
    }
}

pub(crate) const PLAIN: Shape = Shape {
    call: "PlanPools",
    region: REAL,
    percent: 100,
    pools: limits::POOLS,
    digits: 0,
    types: 1,
    zones: 1,
    per_zone: false,
    running: false,
    unclaimed: 0,
    removed: false,
    before: false,
    subnets: 0,
    listed_subnets: 0,
    unknown_zones: false,
    planned: false,
    percent_full: 0,
    spot: false,
    shortages: 0,
    alternatives: 0,
    pod_network: false,
    max_surge: 0,
};

const TIGHT: Shape =
    Shape { zones: 2, subnets: 64, percent_full: 99, shortages: 3, alternatives: 20, ..PLAIN };

const LARGE_CHECK: Shape = Shape { call: "CheckCluster", unclaimed: limits::NODE_POOLS, ..TIGHT };

const MOST_OF_ALL: Shape = Shape {
    types: limits::MACHINE_TYPES_PER_POOL,
    zones: 5,
    per_zone: true,
    before: true,
    subnets: PLANNED_SUBNETS,
    planned: true,
    shortages: limits::SHORTAGES,
    pod_network: true,
    ..LARGE_CHECK
};

/// Where a search begins: a small request with much to try, a large one, a large check, three that
/// spend their entries on types, subnets and zones, and one with the most node pools.
pub(crate) const STARTS: [Shape; 7] = [
    Shape { pools: 19, spot: true, ..TIGHT },
    Shape { region: WIDE, types: 20, zones: 5, ..TIGHT },
    LARGE_CHECK,
    MOST_OF_ALL,
    Shape { types: 1, listed_subnets: 56, ..MOST_OF_ALL },
    Shape { types: 1, unknown_zones: true, before: false, ..MOST_OF_ALL },
    Shape {
        region: WIDE,
        zones: 5,
        per_zone: true,
        running: true,
        subnets: WIDE_ZONES,
        ..LARGE_CHECK
    },
];

/// The steps that a search can take.
pub(crate) const CHANGES: &[fn(&mut Shape)] = &[
    |shape| shape.types = if shape.types == 1 { limits::MACHINE_TYPES_PER_POOL } else { 1 },
    |shape| shape.pools = if shape.pools < 100 { 100 } else { limits::POOLS },
    |shape| shape.pools /= 2,
    |shape| shape.digits = 240 - shape.digits,
    |shape| shape.region = if shape.region == REAL { WIDE } else { REAL },
    |shape| shape.zones = if shape.zones < 5 { 5 } else { WIDE_ZONES - 1 },
    |shape| shape.per_zone ^= true,
    |shape| shape.running ^= true,
    |shape| shape.unclaimed = limits::NODE_POOLS - shape.unclaimed,
    |shape| shape.removed ^= true,
    |shape| shape.subnets = if shape.subnets == WIDE_ZONES { 64 } else { WIDE_ZONES },
    |shape| (shape.subnets, shape.planned) = (PLANNED_SUBNETS, true),
    |shape| shape.listed_subnets = if shape.listed_subnets == 0 { 12 } else { 0 },
    |shape| shape.percent_full = if shape.percent_full < 100 { 120 } else { 99 },
    |shape| shape.spot ^= true,
    |shape| shape.shortages = if shape.shortages < 10 { limits::SHORTAGES } else { 3 },
    |shape| shape.pod_network ^= true,
    |shape| shape.max_surge ^= 1,
    |shape| shape.call = "ValidatePools",
    |shape| shape.call = "CheckCluster",
    |shape| shape.before ^= shape.call == "CheckCluster",
];

/// What requests of any shape are made from.
pub(crate) struct Stock {
    /// Common types by size, so that neighbours have stand-ins in common.
    types: Vec<String>,
}

impl Stock {
    /// Also gives the cloud the wide region, and both regions their subnets and quotas.
    pub(crate) fn new(ec2: &mut Ec2) -> Self {
        let real = ec2.regions[&REAL.parse().expect("a region")].machine_types.clone();
        let common = real.iter().filter(|(name, zones)| {
            let is_amd64 = ec2.specifications.get(*name).and_then(|it| it.architecture)
                == Some(Architecture::Amd64);
            is_amd64 && zones.len() >= 5 && name.as_str().starts_with(['m', 'c', 'r'])
        });
        let mut common: Vec<_> = common.map(|(name, _)| name).collect();
        common.sort_by_key(|name| {
            (ec2.specifications[*name].vcpus, ec2.specifications[*name].memory_mib)
        });
        let types = common.iter().take(limits::MACHINE_TYPES).map(ToString::to_string).collect();

        let zones = Vec::from_iter((0..WIDE_ZONES).map(|number| {
            let mut zone = Zone::new(zone(WIDE, number).parse().expect("a zone"));
            zone.id = Some(format!("xx-az{number}").parse().expect("an ID"));
            zone
        }));
        // Every other type is missing from one zone.
        let offer = |(number, name): (usize, &_)| {
            let offered = (0..WIDE_ZONES).filter(|zone| *zone != number % (2 * WIDE_ZONES));
            (Clone::clone(name), offered.map(|zone| zones[zone].name.clone()).collect())
        };
        let machine_types = real.keys().enumerate().map(offer).collect();
        let wide = Offerings { zones: Zones::new(zones).expect("few zones"), machine_types };
        ec2.regions.insert(WIDE.parse().expect("a region"), wide);

        for region in [REAL, WIDE] {
            ec2.set_quota(region, STANDARD, 100_000_000);
            ec2.set_quota(region, STANDARD_SPOT, 0);
            for number in 0..limits::SUBNETS_IN_A_LIST {
                let free = ADDRESSES_IN_A_SUBNET as u32;
                ec2.add_subnet(&subnet(region, number), &zone(region, number), "vpc-1", free);
            }
        }
        Self { types }
    }

    /// As a gRPC body. Every call's request has the cluster as its first field.
    pub(crate) fn request(&self, shape: Shape) -> Bytes {
        let Shape { region, zones, digits, .. } = shape;
        let name = |kind: char, number: usize| format!("{kind}{number:0digits$}-");
        let [pools, unclaimed] =
            [shape.pools, shape.unclaimed].map(|all| all * shape.percent / 100);
        let types = |number: usize, count: usize| {
            self.types.iter().skip(number * 7 % (self.types.len() - count)).take(count)
        };
        let addresses = shape.subnets * ADDRESSES_IN_A_SUBNET * shape.percent_full / 100;
        let nodes = (addresses / pools.max(1) / if shape.pod_network { 20 } else { 1 }) as u32;
        let pool = |number: usize| {
            let pool = Pool::default()
                .with_name(name('p', number))
                .with_machine_types(types(if shape == PLAIN { 0 } else { number }, shape.types))
                .with_min_nodes(nodes)
                .with_max_nodes(2 * nodes)
                .with_spot(shape.spot)
                .with_max_surge(shape.max_surge);
            if shape.per_zone {
                pool.with_per_zone(PerZone::default().with_pool_count(zones as u32))
            } else {
                pool.with_zone_count(zones as u32)
            }
        };
        let subnet_name = |number: usize| {
            if shape.planned { format!("s{number}") } else { subnet(region, number) }
        };
        let node_pool = |name: String, number: usize, zones: usize| {
            let listed = number..number + shape.listed_subnets.min(shape.subnets);
            let zones: Vec<String> = match listed.is_empty() {
                false => Vec::new(),
                true if shape.unknown_zones => {
                    (0..limits::ZONES).map(|n| format!("{n:x}x")).collect()
                }
                true => (number..number + zones).map(|number| zone(region, number)).collect(),
            };
            NodePool::default()
                .with_name(name)
                .with_machine_types(types(number, shape.types))
                .with_zones(zones)
                .with_subnets(listed.map(|number| subnet_name(number % shape.subnets)))
                .with_nodes(1)
        };
        let running = (0..if shape.running { pools } else { 0 }).map(|number| {
            let zones = if shape.per_zone { 1 } else { zones };
            node_pool(name('r', number), number, zones).with_pool(name('p', number))
        });
        let removed =
            (0..if shape.removed { unclaimed } else { 0 }).map(|number| name('u', number));
        let unclaimed = (0..unclaimed)
            .map(|number| node_pool(name('u', number), number, 3).with_has_volumes(shape.removed));
        let shortage = |number: usize| {
            let short = types(number, limits::MACHINE_TYPES_PER_POOL);
            Shortage::default().with_zone(zone(region, number)).with_machine_types(short)
        };
        let mut cluster = Cluster::default()
            .with_id("shop")
            .with_provider("aws")
            .with_region(region)
            .with_pools((0..pools).map(pool))
            .with_existing(running.chain(unclaimed))
            .with_remove_pools(removed)
            .with_shortages((0..shape.shortages).map(shortage))
            .with_max_alternatives(shape.alternatives);
        for number in 0..shape.subnets {
            if shape.planned {
                let planned = PlannedSubnet::default().with_name(subnet_name(number));
                let planned = planned.with_zone(zone(region, number));
                cluster.planned_subnets.push(planned.with_range(format!("10.{number}.0.0/22")));
            } else {
                cluster.subnets.push(subnet_name(number));
            }
        }
        cluster.pod_network =
            shape.pod_network.then(|| PodNetwork::default().with_addressing(PodAddressing::Subnet));
        let is_new = shape.call == "CheckCluster" && !shape.running && !shape.before;
        let before = if shape.before { cluster.existing.clone() } else { Vec::new() };
        let request = CheckClusterRequest::default().with_not_created(is_new).with_before(before);
        let request = request.with_cluster(cluster);
        framed(&request.encode_to_vec()).into()
    }
}

fn zone(region: &str, number: usize) -> String {
    let zones = if region == WIDE { WIDE_ZONES } else { 6 };
    format!("{region}{}", char::from(b'a' + (number % zones) as u8))
}

fn subnet(region: &str, number: usize) -> String {
    format!("subnet-{:x}{number:07x}", usize::from(region == WIDE))
}
