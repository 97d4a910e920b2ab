//! A cluster's subnets, read against the region's zones.

use foldhash::HashMap;

use super::region::RegionIndex;
use crate::conventions::Conventions;
use crate::facts::Subnet;
use crate::names::{SubnetId, ZoneName};
use crate::request::{Cluster, Planned};
use crate::zone_set::ZoneSet;

/// Stands for the addresses of a subnet that has only IPv6 ones, or whose range is not given.
const UNLIMITED: u64 = 1 << 56;
/// The smallest subnet that all clouds allow.
const LONGEST_PREFIX: u32 = 28;

#[derive(Default)]
pub(crate) struct Network<'a> {
    /// The request's subnets that exist or are planned, the node pools' own included.
    pub(crate) known: Vec<KnownSubnet<'a>>,
    positions: HashMap<&'a SubnetId, usize>,
    /// The subnets of `known` by zone. A large request asks a million times whether a subnet is in
    /// a zone, which is too often to compare names.
    groups: Vec<Group>,
    group_of: Vec<usize>,
    group_in: HashMap<Option<ZoneName>, usize>,
    /// The cluster's subnets decide where new nodes go.
    pub(crate) is_narrowing: bool,
    pub(crate) zones_without_subnet: ZoneSet,
}

/// The subnets that are in one zone, or in none.
struct Group {
    /// The zone's place in the region.
    in_region: Option<usize>,
    /// The positions of those that are the cluster's and can take nodes, in the request's order.
    usable: Vec<usize>,
}

/// A subnet that the cloud or the request describes.
pub(crate) struct KnownSubnet<'a> {
    pub(crate) id: &'a SubnetId,
    /// Unset if it spans the region, or if only the cloud knows.
    pub(crate) zone: Option<ZoneName>,
    /// A planned subnet's figure is its whole size, of which running nodes are yet to be taken.
    pub(crate) free: u64,
    pub(crate) is_planned: bool,
    pub(crate) public_addresses: Option<bool>,
    pub(crate) network: Option<&'a str>,
    unavailable: bool,
}

impl<'a> KnownSubnet<'a> {
    fn from_cloud(id: &'a SubnetId, subnet: &'a Subnet) -> Self {
        Self {
            id,
            zone: (!subnet.spans_region()).then(|| subnet.zone.clone()),
            free: subnet.free_addresses.map_or(UNLIMITED, u64::from),
            is_planned: false,
            public_addresses: subnet.public_addresses,
            network: Some(&subnet.network),
            unavailable: subnet.unavailable,
        }
    }

    fn from_request(subnet: &'a Planned, cluster: &Cluster) -> Self {
        let reserved = cluster.conventions.reserved_addresses.into();
        let size = subnet.range.map(|range| 1_u64 << (32 - range.prefix_len()));
        Self {
            id: &subnet.name,
            zone: subnet.zone.clone(),
            free: size.map_or(UNLIMITED, |size| size.saturating_sub(reserved)),
            is_planned: true,
            public_addresses: subnet.public_addresses,
            network: None,
            unavailable: false,
        }
    }

    pub(crate) fn is_limited(&self) -> bool {
        self.free < UNLIMITED
    }
}

impl<'a> Network<'a> {
    pub(crate) fn new(cluster: &'a Cluster, index: &RegionIndex<'a>) -> Self {
        let (facts, is_borrowed) = (index.facts, index.is_borrowed());
        let mut network = Self::default();
        for subnet in facts.subnets.iter().filter(|_| !is_borrowed).flat_map(|all| all.values()) {
            // An answer spells an ID as its request does.
            let id = cluster.subnets.iter().find(|id| **id == subnet.id).unwrap_or(&subnet.id);
            network.add(KnownSubnet::from_cloud(id, subnet), index);
        }
        // An unknown subnet is a problem of its own, and its zone is not also said to have none.
        let mut listed: Option<Vec<usize>> =
            cluster.subnets.iter().map(|id| network.position(id)).collect();
        for planned in &cluster.planned.all {
            if is_borrowed && planned.zone.is_some() {
                listed = None;
            } else if planned.id.as_ref().is_none_or(|id| network.position(id).is_none()) {
                listed.iter_mut().for_each(|listed| listed.push(network.known.len()));
                network.add(KnownSubnet::from_request(planned, cluster), index);
            }
        }

        let listed = listed.unwrap_or_default();
        network.is_narrowing =
            !listed.is_empty() && listed.iter().all(|&at| network.known[at].zone.is_some());
        for position in listed {
            let (subnet, group) =
                (&network.known[position], &mut network.groups[network.group_of[position]]);
            let spans_region = subnet.zone.is_none() && !cluster.conventions.zonal_subnets;
            if (spans_region || group.in_region.is_some()) && !subnet.unavailable {
                group.usable.push(position);
            }
        }
        if network.is_narrowing {
            network.zones_without_subnet = index.all - network.zones_with(|_| true);
        }
        network
    }

    fn add(&mut self, subnet: KnownSubnet<'a>, index: &RegionIndex<'_>) {
        let group = *self.group_in.entry(subnet.zone.clone()).or_insert_with(|| {
            let in_region = subnet.zone.as_ref().and_then(|zone| index.by_name(zone));
            self.groups.push(Group { in_region, usable: Vec::new() });
            self.groups.len() - 1
        });
        self.group_of.push(group);
        self.positions.insert(subnet.id, self.known.len());
        self.known.push(subnet);
    }

    fn group(&self, zone: Option<&ZoneName>) -> Option<usize> {
        self.group_in.get(&zone.cloned()).copied()
    }

    /// Tells whether the subnet at a position is in this zone, or without one, in none.
    pub(crate) fn is_in(&self, zone: Option<&ZoneName>) -> impl Fn(&usize) -> bool + use<'_, 'a> {
        let group = self.group(zone);
        move |&position| Some(self.group_of[position]) == group
    }

    /// The cluster's subnets that can take nodes in this zone, or without one, in any.
    pub(super) fn usable_in(&self, zone: Option<&ZoneName>) -> &[usize] {
        self.group(zone).map_or(&[], |group| &self.groups[group].usable)
    }

    /// A subnet's place in `known`.
    pub(crate) fn position(&self, id: &SubnetId) -> Option<usize> {
        self.positions.get(id).copied()
    }

    pub(crate) fn find(&self, id: &SubnetId) -> Option<&KnownSubnet<'a>> {
        self.position(id).map(|position| &self.known[position])
    }

    /// Each zone in which the cluster's subnets let new nodes go, with those subnets.
    fn zonal(&self) -> impl Iterator<Item = (usize, impl Iterator<Item = &KnownSubnet<'a>>)> {
        let groups =
            self.groups.iter().filter(|group| self.is_narrowing && !group.usable.is_empty());
        groups.filter_map(|Group { in_region, usable, .. }| {
            Some(((*in_region)?, usable.iter().map(|&position| &self.known[position])))
        })
    }

    fn zones_with(&self, test: impl Fn(&KnownSubnet<'_>) -> bool) -> ZoneSet {
        self.zonal().filter_map(|(zone, mut subnets)| subnets.any(&test).then_some(zone)).collect()
    }

    /// The free addresses of the cluster's subnets in a zone.
    pub(crate) fn free_in(&self, zone: usize) -> u64 {
        self.nodes_in(zone, 1)
    }

    /// How many nodes of so many addresses each they hold.
    fn nodes_in(&self, zone: usize, each: u64) -> u64 {
        let here = self.zonal().filter(|(at, _)| *at == zone).flat_map(|(_, subnets)| subnets);
        here.map(|subnet| subnet.free / each).fold(0, u64::saturating_add)
    }

    pub(crate) fn zones_too_small_for(&self, nodes: u32, each: u64) -> ZoneSet {
        let too_small = self.zonal().filter_map(|(zone, subnets)| {
            (!hold(subnets.map(|subnet| subnet.free), nodes.into(), each)).then_some(zone)
        });
        too_small.collect()
    }

    /// The zones whose subnets are all known to give no public addresses.
    pub(crate) fn private_zones(&self) -> ZoneSet {
        self.zones_with(|_| true) - self.zones_with(|subnet| subnet.public_addresses != Some(false))
    }
}

/// Whether subnets with so many `free` addresses hold the nodes. A node takes all its addresses
/// from one subnet.
pub(crate) fn hold(mut free: impl Iterator<Item = u64>, mut nodes: u64, each: u64) -> bool {
    nodes == 0
        || free.any(|free| {
            nodes = nodes.saturating_sub(free / each);
            nodes == 0
        })
}

/// The prefix length of the smallest subnet that has so many addresses for machines. Unset if no
/// private range is that large.
pub(crate) fn prefix_length_for(conventions: &Conventions, addresses: u64) -> Option<u32> {
    let size = addresses.checked_add(conventions.reserved_addresses.into())?;
    let length = 32_u32.checked_sub(size.checked_next_power_of_two()?.ilog2())?;
    // Where subnets are zonal, as on AWS, none is larger than a /16.
    let shortest = if conventions.zonal_subnets { 16 } else { 8 };
    (length >= shortest).then_some(length.min(LONGEST_PREFIX))
}
