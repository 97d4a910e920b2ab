//! Hands out the addresses of a cluster's subnets.

use super::placed::Placed;
use super::workload::{Bound, Workload, outgoing};
use crate::constraints::{Footprint, SubnetUse};
use crate::names::{SubnetId, ZoneName};
use crate::nodes::{ValidNodes, share};
use crate::resolve::{Resolved, SubnetList, hold};

/// What is being fitted into the subnets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Load {
    /// `min_nodes`, with no address for any pod.
    Bare,
    /// `min_nodes`, as they start.
    Start,
    /// `max_nodes`, full of pods.
    Full,
}

/// The subnets among which some of a node pool's nodes find their addresses.
pub(crate) struct Site {
    /// The zone's place among the node pool's. Unset if the subnets serve all its nodes.
    pub(crate) position: Option<usize>,
    /// How many sites share the nodes.
    pub(crate) parts: usize,
    /// Positions among the network's.
    pub(crate) subnets: Vec<usize>,
    pub(crate) used_for: SubnetUse,
    footprint: Footprint,
    /// No cloud has counted its running nodes, so they need addresses too.
    pub(crate) is_planned: bool,
    /// The nodes whose addresses the cloud has counted.
    pub(crate) running: u32,
    /// The most that each of those holds.
    running_each: u64,
}

/// What a node pool asks of one site.
#[derive(Clone, Copy)]
pub(crate) struct Demand {
    pub(crate) nodes: u64,
    pub(crate) each: u64,
    /// What running nodes take beyond their present addresses, once they are replaced.
    pub(crate) extra: u64,
}

/// The addresses that are left in each of the network's subnets.
pub(crate) struct Room(Vec<u64>);

impl Load {
    pub(crate) fn each(self, footprint: Footprint) -> u64 {
        match self {
            Self::Bare => 1,
            Self::Start => footprint.start,
            Self::Full => footprint.full,
        }
    }
}

impl Demand {
    pub(crate) fn addresses(self) -> u64 {
        self.nodes.saturating_mul(self.each).saturating_add(self.extra)
    }
}

impl Site {
    /// A node pool's sites, as far as its subnets are known.
    pub(crate) fn all_of(resolved: &Resolved<'_>, workload: &Workload<'_>) -> Vec<Self> {
        let (network, placed @ Placed { subnets, existing, .. }) =
            (&resolved.network, workload.placed);
        let pod_subnet = existing.and_then(|existing| existing.pod_subnet.as_ref());
        let (zones, subnets) = match workload.placed.candidate_subnets() {
            [] => (&placed.zones[..], subnets),
            candidates => (&[][..], &SubnetList::listed(network, candidates)),
        };
        let mut sites = Self::find(resolved, &workload.kind, zones, subnets, pod_subnet);
        let Some(today) = &workload.today else { return sites };
        let old = today.existing;
        let has_moved =
            !old.subnets.is_empty() && !subnets.ids(network).any(|id| old.subnets.contains(id));
        for site in sites.iter_mut().filter(|site| !site.is_planned && !has_moved) {
            let place =
                |position: usize| old.zones.iter().position(|zone| *zone == placed.zones[position]);
            site.running = match site.position {
                // Only its subnets told where it was.
                Some(position) if old.zones.is_empty() => share(today.nodes, position, site.parts),
                Some(position) => {
                    place(position).map_or(0, |at| share(today.nodes, at, old.zones.len()))
                }
                None => today.nodes,
            };
            site.running_each = footprint(resolved, &today.kind, site.used_for).full;
        }
        sites
    }

    fn find(
        resolved: &Resolved<'_>,
        kind: &ValidNodes,
        zones: &[ZoneName],
        subnets: &SubnetList<'_>,
        pod_subnet: Option<&SubnetId>,
    ) -> Vec<Self> {
        let network = &resolved.network;
        let site = |position, parts, subnets: Vec<usize>, used_for, footprint| {
            let is_planned = subnets.iter().all(|&at| network.known[at].is_planned);
            let site = Self {
                position,
                parts,
                subnets,
                used_for,
                footprint,
                is_planned,
                running: 0,
                running_each: 0,
            };
            (!site.subnets.is_empty()).then_some(site)
        };
        let used_for = if pod_subnet.is_some() { SubnetUse::Node } else { SubnetUse::NodeAndPods };
        let of_nodes = footprint(resolved, kind, used_for);
        let known = subnets.known();

        let mut sites = Vec::new();
        if zones.is_empty() || known.iter().any(network.is_in(None)) {
            // A subnet that is not known may hold any number of its nodes.
            let whole = site(None, 1, known.to_vec(), used_for, of_nodes);
            sites.extend(whole.filter(|_| subnets.is_all_known()));
        } else {
            for (position, zone) in zones.iter().enumerate() {
                let mut here = Vec::with_capacity(known.len().div_ceil(zones.len()));
                here.extend(known.iter().copied().filter(network.is_in(Some(zone))));
                sites.extend(site(Some(position), zones.len(), here, used_for, of_nodes));
            }
        }
        if let Some(for_pods) = pod_subnet.and_then(|id| network.position(id)) {
            let of_pods = footprint(resolved, kind, SubnetUse::Pods);
            sites.extend(site(None, 1, vec![for_pods], SubnetUse::Pods, of_pods));
        }
        sites
    }

    /// Its part of a node pool's nodes.
    pub(crate) fn share(&self, nodes: u32) -> u32 {
        share(nodes, self.position.unwrap_or(0), self.parts)
    }

    pub(crate) fn demand(&self, workload: &Workload<'_>, load: Load) -> Demand {
        // What only runs is not the plan's to grow, or to fill with pods.
        let load = if load == Load::Full && !workload.is_judged() { Load::Start } else { load };
        let bound = if load == Load::Full { Bound::Max } else { Bound::Min };
        let nodes = match workload.is_sized {
            _ if load == Load::Bare && self.used_for == SubnetUse::Pods => 0,
            _ if self.is_planned => workload.nodes_held(bound),
            true => workload.nodes(bound),
            false => 0,
        };
        let each = load.each(self.footprint);
        let (wanted, running) = (u64::from(self.share(nodes)), u64::from(self.running));
        if workload.today.as_ref().is_some_and(|today| today.goes_first) {
            let freed = running.saturating_mul(self.running_each) / each;
            return Demand { nodes: wanted.saturating_sub(freed), each, extra: 0 };
        }
        let extra = wanted.min(running).saturating_mul(each.saturating_sub(self.running_each));
        Demand { nodes: wanted.saturating_sub(running), each, extra }
    }

    /// An upgrade adds its nodes in whichever zone it is at work.
    pub(crate) fn surge(&self, workload: &Workload<'_>) -> Demand {
        let has_nodes = self.share(workload.counts.min.max(1)) > 0 || self.running > 0;
        let nodes = u64::from(workload.max_surge).div_ceil(self.parts as u64);
        Demand { nodes: if has_nodes { nodes } else { 0 }, each: self.footprint.start, extra: 0 }
    }
}

fn footprint(resolved: &Resolved<'_>, kind: &ValidNodes, used_for: SubnetUse) -> Footprint {
    Footprint::of(resolved, kind, kind.config.max_pods, used_for)
}

impl Room {
    /// What there is before any of the placed node pools takes its part.
    pub(crate) fn new(resolved: &Resolved<'_>, placed: &[Placed<'_>]) -> Self {
        let network = &resolved.network;
        let mut room = Self(network.known.iter().map(|subnet| subnet.free).collect());
        if !network.known.iter().any(|subnet| subnet.is_planned) {
            return room;
        }
        for old in resolved.budget.until_stopped(outgoing(resolved.cluster, placed)) {
            let subnets = SubnetList::for_zones(network, &old.zones, Some(old));
            let sites =
                Site::find(resolved, &old.nodes, &old.zones, &subnets, old.pod_subnet.as_ref());
            for site in sites.iter().filter(|site| site.is_planned) {
                let nodes = site.share(old.size().unwrap_or(0)).into();
                room.take(site, Demand { nodes, each: site.footprint.start, extra: 0 });
            }
        }
        room
    }

    pub(crate) fn left(&self, subnet: usize) -> u64 {
        self.0[subnet]
    }

    /// How many nodes fit.
    pub(crate) fn nodes(&self, subnets: &[usize], each: u64) -> u64 {
        subnets.iter().map(|&at| self.0[at] / each).fold(0, u64::saturating_add)
    }

    pub(crate) fn holds(&self, site: &Site, demand: Demand) -> bool {
        let free = || site.subnets.iter().map(|&at| self.0[at]);
        hold(free(), demand.nodes, demand.each) && hold(free(), demand.addresses(), 1)
    }

    /// Takes what a node pool asks, or else nothing, so that others may still fit. One that only
    /// runs takes what there is.
    pub(crate) fn serve(&mut self, workload: &Workload<'_>, site: &Site, demand: Demand) -> bool {
        let is_served = self.holds(site, demand) || !workload.is_judged();
        if is_served {
            self.take(site, demand);
        }
        is_served
    }

    fn take(&mut self, site: &Site, demand: Demand) {
        for (mut rest, each) in [(demand.nodes, demand.each), (demand.extra, 1)] {
            for &at in &site.subnets {
                if rest == 0 {
                    break;
                }
                let taken = rest.min(self.0[at] / each);
                (rest, self.0[at]) = (rest - taken, self.0[at] - taken * each);
            }
        }
    }
}

/// Addresses go first to the node pools that run, and then to those with the least choice.
pub(crate) fn turn(placed: &Placed<'_>) -> (bool, usize, usize) {
    (placed.existing.is_none(), placed.candidate_subnets().len(), placed.spare_zones)
}
