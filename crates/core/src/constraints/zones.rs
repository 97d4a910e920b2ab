//! The reasons against zones, and the zones that each rules out for some nodes.
//!
//! A new rule on zones is a [`Reason`], its entry in [`Constraints::new`], and its words in `wording`.

use super::footprint::{Footprint, SubnetUse};
use crate::facts::Restriction;
use crate::nodes::{NO_NODES, ValidNodes};
use crate::request::{Existing, Location};
use crate::resolve::{Listed, Offer, Resolved, Selection};
use crate::zone_set::ZoneSet;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reason {
    Unavailable,
    Unreachable,
    Restricted,
    NotOffered,
    NoAccelerator,
    OnlyForOtherTypes,
    ExcludedByOperator,
    RefusedByPlatform,
    ExcludedByPool,
    ExcludedByCluster,
    NotInPoolZones,
    NotInAllowedZones,
    Special,
    NoSubnet,
    SubnetsFull,
}

/// Who stands in the way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// The zone, for now.
    Health,
    /// What the cloud has there.
    Offering,
    /// The operator or the platform.
    Policy,
    /// The request's own lists.
    Request,
    /// The cluster's subnets.
    Network,
}

impl Reason {
    pub(crate) fn cause(self) -> Cause {
        use Reason::*;
        match self {
            Unavailable | Unreachable => Cause::Health,
            Restricted | NotOffered | NoAccelerator | OnlyForOtherTypes => Cause::Offering,
            ExcludedByOperator | RefusedByPlatform => Cause::Policy,
            ExcludedByPool | ExcludedByCluster | NotInPoolZones | NotInAllowedZones | Special => {
                Cause::Request
            }
            NoSubnet | SubnetsFull => Cause::Network,
        }
    }
}

/// What some nodes ask of a zone.
#[derive(Clone, Copy)]
pub(crate) struct ZoneRequest<'a> {
    pub(crate) nodes: &'a ValidNodes,
    /// Any one of the types will do, where otherwise a zone must offer them all.
    pub(crate) takes_any_type: bool,
    pub(crate) cluster_lists: &'a Selection,
    pub(crate) pool_lists: &'a Selection,
    /// The fewest new nodes that a zone would get.
    pub(crate) addresses: u32,
    /// The most that it would come to have.
    pub(crate) most_nodes: u32,
    /// Zones whose addresses other nodes of the request have taken.
    pub(crate) full: ZoneSet,
    /// The zones in which the nodes can have a subnet, where those are not simply the cluster's.
    pub(crate) subnet_zones: Option<ZoneSet>,
}

impl<'a> ZoneRequest<'a> {
    /// For nodes that have no lists of their own.
    pub(crate) fn new(nodes: &'a ValidNodes, cluster_lists: &'a Selection) -> Self {
        Self {
            nodes,
            takes_any_type: false,
            cluster_lists,
            pool_lists: Selection::ANYWHERE,
            addresses: 1,
            most_nodes: 0,
            full: ZoneSet::EMPTY,
            subnet_zones: None,
        }
    }

    /// For a node pool whose zones are chosen already, and whose machines `nodes` gives.
    pub(crate) fn of_existing(
        resolved: &'a Resolved<'a>,
        existing: &Existing,
        nodes: &'a ValidNodes,
    ) -> Self {
        let (Resolved { cluster, index, .. }, group) = (resolved, existing.traits.subnet_group);
        let planned = cluster.planned.all.iter();
        let has_zones = || planned.clone().any(|subnet| subnet.zone.is_some());
        let own = planned.clone().filter(|subnet| group.is_none() || subnet.group == group);
        let own = || index.set_of(own.flat_map(|subnet| &subnet.zone));
        let subnet_zones = match (resolved.pick, &existing.location) {
            (Some(_), _) if existing.is_local(&cluster.region) => Some(own()),
            (Some(pick), _) => Some(pick.open_zones(cluster).unwrap_or(index.all)),
            (None, Location::SomeOf { zones, .. }) => Some(index.set_of(zones)),
            (None, _) => {
                (group.is_some() || (cluster.tool().describes_network && has_zones())).then(own)
            }
        };
        let parts = existing.zones.len().max(1) as u32;
        Self {
            takes_any_type: nodes.has_types() && existing.takes_any_type(),
            addresses: existing.size().unwrap_or(0).div_ceil(parts).max(1),
            most_nodes: existing.nodes.max_nodes.div_ceil(parts),
            subnet_zones,
            ..Self::new(nodes, resolved.lists(None))
        }
    }
}

pub(crate) struct Constraints<'a> {
    pub(crate) resolved: &'a Resolved<'a>,
    pub(crate) request: ZoneRequest<'a>,
    pub(crate) listed: Listed,
    /// What each new node takes of a zone's subnets.
    pub(super) footprint: Footprint,
    /// Each reason with the zones that it rules out. A zone is explained by its first.
    entries: [(Reason, ZoneSet); 15],
    usable: ZoneSet,
}

impl<'a> Constraints<'a> {
    pub(crate) fn new(resolved: &'a Resolved<'a>, request: ZoneRequest<'a>) -> Self {
        let (index, ZoneRequest { nodes, cluster_lists, pool_lists, .. }) =
            (resolved.index, request);
        let listed = resolved.avoided.listed_for(nodes);
        // What an unreachable zone offers is unknown, so it is not said to lack anything.
        let answered = index.all - index.unreachable;
        let offers = resolved.offers(nodes).map(|offer| offer.zones);
        let offered =
            offers.reduce(|all, one| if request.takes_any_type { all | one } else { all & one });
        let lacking = answered - offered.unwrap_or(index.all);
        let restricted = resolved.offers(nodes).map(|offer| restricted_zones(resolved, offer));
        let restricted = restricted.fold(ZoneSet::EMPTY, |all, one| all | one);
        let general = if offered.is_some() { index.all } else { index.general };
        let without_subnet = request.subnet_zones.map(|zones| index.all - zones);

        let footprint = match resolved.network.is_narrowing {
            true => Footprint::of(resolved, nodes, nodes.config.max_pods, SubnetUse::NodeAndPods),
            false => Footprint::NODE_ALONE,
        };

        let entries = [
            (Reason::Unavailable, index.unavailable),
            (Reason::Unreachable, index.unreachable),
            (Reason::Restricted, lacking & restricted),
            (Reason::NotOffered, lacking),
            (Reason::NoAccelerator, zones_without_accelerator(resolved, nodes) & answered),
            (Reason::OnlyForOtherTypes, index.all - general),
            (Reason::ExcludedByOperator, listed.excluded),
            (
                Reason::RefusedByPlatform,
                index.refused_by(resolved.cluster.platform) - pool_lists.named,
            ),
            (Reason::ExcludedByPool, pool_lists.excluded),
            (Reason::ExcludedByCluster, cluster_lists.excluded),
            (Reason::NotInPoolZones, pool_lists.left_out),
            (Reason::NotInAllowedZones, cluster_lists.left_out),
            (Reason::Special, index.special - cluster_lists.named - pool_lists.named),
            (Reason::NoSubnet, without_subnet.unwrap_or(resolved.network.zones_without_subnet)),
            (
                Reason::SubnetsFull,
                resolved.network.zones_too_small_for(request.addresses, footprint.start)
                    | request.full,
            ),
        ];
        let usable = entries.iter().fold(index.all, |open, (_, zones)| open - *zones);
        Self { resolved, request, listed, footprint, entries, usable }
    }

    /// For what needs zones and has no nodes, such as a control plane.
    pub(crate) fn without_nodes(resolved: &'a Resolved<'a>) -> Self {
        Self::new(resolved, ZoneRequest::new(&NO_NODES, resolved.lists(None)))
    }

    /// The zones that nothing rules out.
    pub(crate) fn usable(&self) -> ZoneSet {
        self.usable
    }

    /// The zones that nothing but the cluster's subnets rules out.
    pub(crate) fn usable_with_new_subnets(&self) -> ZoneSet {
        self.passing(|reason| reason.cause() != Cause::Network)
    }

    /// The zones that no reason of some sort rules out.
    pub(crate) fn passing(&self, counts: impl Fn(Reason) -> bool) -> ZoneSet {
        let counted = self.entries.iter().filter(|(reason, _)| counts(*reason));
        counted.fold(self.resolved.index.all, |open, (_, zones)| open - *zones)
    }

    /// The zones that are not known to lack the nodes.
    pub(crate) fn offered(&self) -> ZoneSet {
        self.passing(|reason| reason.cause() == Cause::Offering)
    }

    /// The zones that the request, the operator and the platform let the nodes have.
    pub(crate) fn permitted(&self) -> ZoneSet {
        self.passing(|reason| matches!(reason.cause(), Cause::Policy | Cause::Request))
    }

    pub(crate) fn ruled_out_by(&self, reason: Reason) -> ZoneSet {
        self.resolved.index.all - self.passing(|other| other == reason)
    }

    /// What stands against a node pool that is in `zones` already. What a zone is said to offer
    /// means nothing while it is down, so of those reasons each zone has only its first.
    pub(crate) fn against(&self, zones: ZoneSet) -> impl Iterator<Item = (Reason, ZoneSet)> {
        let is_of_cloud =
            |reason: Reason| matches!(reason.cause(), Cause::Health | Cause::Offering);
        let others = self.entries.iter().filter(move |(reason, _)| !is_of_cloud(*reason));
        let others = others.map(move |&(reason, ruled_out)| (reason, zones & ruled_out));
        let of_cloud = self.blame(zones).take_while(move |(reason, _)| is_of_cloud(*reason));
        of_cloud.chain(others.filter(|(_, zones)| !zones.is_empty()))
    }

    /// Those of `zones` that are ruled out, each under its first reason.
    pub(crate) fn blame(&self, mut zones: ZoneSet) -> impl Iterator<Item = (Reason, ZoneSet)> {
        self.entries.iter().filter_map(move |&(reason, ruled_out)| {
            let hit = zones & ruled_out;
            zones = zones - hit;
            (!hit.is_empty()).then_some((reason, hit))
        })
    }

    pub(crate) fn offers(&self) -> impl Iterator<Item = &'a Offer<'a>> + Clone + use<'a> {
        self.resolved.offers(self.request.nodes)
    }

    /// The zones whose subnets would not hold so many nodes as they start, and when full of pods.
    pub(crate) fn too_small_for(&self, nodes: u32) -> [ZoneSet; 2] {
        let Footprint { start, full } = self.footprint;
        [start, full].map(|each| self.resolved.network.zones_too_small_for(nodes, each))
    }

    /// Whether the region has the hardware, in whichever zones.
    pub(crate) fn is_in_region(&self) -> bool {
        let conventions = self.resolved.cluster.conventions;
        let fits = |offer: &Offer<'_>| {
            offer.cloud_name.is_some_and(|name| {
                self.request.nodes.accelerator.is_none() || conventions.takes_accelerators(name)
            })
        };
        let mut offers = self.offers();
        if self.request.takes_any_type { offers.any(fits) } else { offers.all(fits) }
    }
}

fn restricted_zones(resolved: &Resolved<'_>, offer: &Offer<'_>) -> ZoneSet {
    match offer.restriction {
        None => ZoneSet::EMPTY,
        Some(Restriction::Region) => resolved.index.all,
        Some(Restriction::Zones(zones)) => resolved.index.set_of(zones.iter()) - offer.zones,
    }
}

/// None where accelerators could not be looked up, which a notice says.
fn zones_without_accelerator(resolved: &Resolved<'_>, nodes: &ValidNodes) -> ZoneSet {
    let (Some(accelerator), Ok(known)) = (&nodes.accelerator, resolved.facts.accelerators.as_ref())
    else {
        return ZoneSet::EMPTY;
    };
    let zones = known.get(&accelerator.model).into_iter().flatten();
    let enough = zones.filter(|(_, most)| **most >= accelerator.count).map(|(zone, _)| zone);
    resolved.index.all - resolved.index.set_of(enough)
}
