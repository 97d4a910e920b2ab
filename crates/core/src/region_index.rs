//! A region's offerings, indexed for the machine types of one request.

use std::borrow::Cow;

use crate::facts::{Availability, Facts, Restriction};
use crate::limits;
use crate::names::{MachineType, Region, ZoneName};
use crate::offerings::{Discovered, Zone};
use crate::platform::Platform;
use crate::rules::Machine;
use crate::specification::Specification;
use crate::zone_set::ZoneSet;

pub(crate) struct RegionIndex<'a> {
    pub(crate) region: &'a Region,
    pub(crate) zones: Cow<'a, [Zone]>,
    pub(crate) all: ZoneSet,
    /// Without the zones that only a rule lists, which serve only that rule's machine types.
    pub(crate) general: ZoneSet,
    pub(crate) special: ZoneSet,
    pub(crate) unavailable: ZoneSet,
    /// The zones that did not answer, so that what they offer is unknown.
    pub(crate) unreachable: ZoneSet,
    /// One for each machine of the request, in the same order.
    pub(crate) offers: Vec<Offer<'a>>,
}

pub(crate) struct Offer<'a> {
    pub(crate) machine: &'a Machine,
    /// The cloud's spelling. Unset if the region lacks the type or a rule keeps it out.
    pub(crate) cloud_name: Option<&'a MachineType>,
    pub(crate) zones: ZoneSet,
    /// Where the type exists, but not for this account.
    pub(crate) restriction: Option<&'a Restriction>,
    pub(crate) specification: Option<&'a Specification>,
}

impl<'a> RegionIndex<'a> {
    pub(crate) fn new(region: &'a Region, machines: &'a [Machine], facts: &'a Facts) -> Self {
        let mut zones = Cow::Borrowed(&*facts.zones);
        for name in machines.iter().flat_map(|machine| machine.listed_zones(region)) {
            if let Err(place) = zones.binary_search_by(|zone| zone.name.cmp(name))
                && zones.len() < limits::ZONES
            {
                zones.to_mut().insert(place, Zone::new(name.clone()));
            }
        }
        let those =
            |test: fn(&Zone) -> bool| (0..zones.len()).filter(|&zone| test(&zones[zone])).collect();
        let all = those(|_| true);
        let mut index = Self {
            region,
            all,
            general: all,
            special: those(|zone| zone.special),
            unavailable: those(|zone| zone.unavailable),
            unreachable: ZoneSet::EMPTY,
            zones,
            offers: Vec::new(),
        };
        if let Cow::Owned(_) = index.zones {
            index.general = index.set_of(facts.zones.iter().map(|zone| &zone.name));
        }
        index.unreachable = index.set_of(&facts.availability.unreachable);
        index.offers = machines.iter().map(|machine| index.offer(machine, facts)).collect();
        index
    }

    pub(crate) fn offer<'m>(&self, machine: &'m Machine, facts: &'m Facts) -> Offer<'m> {
        let name = &machine.resolved;
        let catalogue = facts.catalogue().ok().map(|catalogue| &*catalogue.availability);
        let sources = || std::iter::once::<&Availability>(&facts.availability).chain(catalogue);
        let found = sources().find_map(|source| source.offered.get_key_value(name));
        let restriction = sources().find_map(|source| source.restricted.get(name));
        let found = found.filter(|_| machine.is_allowed_in(self.region));
        let zones = match (found, machine.listed_zones(self.region)) {
            (None, _) => ZoneSet::EMPTY,
            (Some((_, offered)), []) => self.set_of(offered.iter()),
            (Some(_), listed) => self.set_of(listed),
        };
        let (cloud_name, specification) = (found.map(|(name, _)| name), facts.specification(name));
        Offer { machine, cloud_name, zones, restriction, specification }
    }

    pub(crate) fn by_name(&self, name: &ZoneName) -> Option<usize> {
        self.zones.iter().position(|zone| zone.name == *name)
    }

    /// A zone by its ID, or by its name if this account's names are the ones meant.
    pub(crate) fn find(&self, given: &ZoneName, trusts_names: bool) -> Option<usize> {
        let by_id = || self.zones.iter().position(|zone| zone.id.as_ref() == Some(given));
        self.by_name(given).filter(|_| trusts_names).or_else(by_id)
    }

    /// The named zones, as far as the region has them.
    pub(crate) fn set_of<'n>(&self, names: impl IntoIterator<Item = &'n ZoneName>) -> ZoneSet {
        names.into_iter().filter_map(|name| self.by_name(name)).collect()
    }

    pub(crate) fn names(&self, zones: ZoneSet) -> Vec<ZoneName> {
        zones.iter().map(|zone| self.zones[zone].name.clone()).collect()
    }

    /// The zones as an answer gives them, in which one that did not answer is unavailable.
    pub(crate) fn zones_of(&self, zones: ZoneSet) -> Vec<Zone> {
        let closed = self.closed();
        let zone = |at: usize| Zone { unavailable: closed.contains(at), ..self.zones[at].clone() };
        zones.iter().map(zone).collect()
    }

    /// The zones in which the platform puts no control plane.
    pub(crate) fn refused_by(&self, platform: Option<Platform>) -> ZoneSet {
        self.all.filter(|zone| {
            platform
                .zip(self.zones[zone].id.as_ref())
                .is_some_and(|(platform, id)| platform.refuses_zone(id))
        })
    }

    /// The zones in which nothing new is placed, whatever it is.
    pub(crate) fn closed(&self) -> ZoneSet {
        self.unavailable | self.unreachable
    }

    /// Where a type can be had. Of the special zones, only `shown` are reported.
    pub(crate) fn open_to(&self, offer: &Offer<'_>, shown: ZoneSet) -> ZoneSet {
        offer.zones - self.closed() - (self.special - shown)
    }

    /// [Where](Self::open_to) each wanted type can be had.
    pub(crate) fn discovered(&self, shown: ZoneSet) -> Vec<Discovered> {
        let wanted = self.offers.iter().filter(|offer| offer.machine.wanted);
        let mut discovered: Vec<Discovered> = wanted
            .map(|offer| Discovered {
                machine_type: offer.machine.requested.clone(),
                zones: self.names(self.open_to(offer, shown)),
            })
            .collect();
        discovered
            .sort_by(|left, right| left.machine_type.as_str().cmp(right.machine_type.as_str()));
        // A name may be both a pool's alias and a type that runs, and the pool's comes first.
        discovered
            .dedup_by(|later, first| later.machine_type.as_str() == first.machine_type.as_str());
        discovered
    }
}
