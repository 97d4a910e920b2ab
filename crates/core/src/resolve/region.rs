//! A region's zones and offerings, indexed for one request. Only this knows how a zone may be spelt.

use std::borrow::Cow;

use crate::conventions::Conventions;
use crate::facts::{Availability, FactSource, Facts, Restriction};
use crate::limits;
use crate::names::{MachineType, Region, ZoneName};
use crate::offerings::{Discovered, Zone};
use crate::platform::Platform;
use crate::settings::Machine;
use crate::specification::Specification;
use crate::zone_set::ZoneSet;

pub(crate) struct RegionIndex<'a> {
    pub(crate) region: &'a Region,
    pub(crate) facts: &'a Facts,
    conventions: &'a Conventions,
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
    pub(crate) fn new(
        region: &'a Region,
        conventions: &'a Conventions,
        machines: &'a [Machine],
        facts: &'a Facts,
    ) -> Self {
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
            facts,
            conventions,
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
        index.offers = machines.iter().map(|machine| index.offer(machine)).collect();
        index
    }

    pub(crate) fn offer<'m>(&self, machine: &'m Machine) -> Offer<'m>
    where
        'a: 'm,
    {
        let (name, facts) = (&machine.resolved, self.facts);
        let catalogue = facts.catalogue.as_ref().ok().map(|catalogue| &*catalogue.availability);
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

    pub(crate) fn by_id(&self, id: &ZoneName) -> Option<usize> {
        self.zones.iter().position(|zone| zone.id.as_ref() == Some(id))
    }

    /// Whether `given` is a zone's name, its ID, its nodes' label or its suffix.
    pub(crate) fn means(&self, given: &ZoneName, zone: &Zone) -> bool {
        let (name, Self { conventions, region, .. }) = (&zone.name, self);
        name == given
            || zone.id.as_ref() == Some(given)
            || conventions.read_label(region, given).as_ref() == Some(name)
            || (name.as_str().ends_with(given.as_str())
                && conventions.zone_name(region, given).as_ref() == Ok(name))
    }

    /// The zone that `given` [means](Self::means) in the account that answered.
    pub(crate) fn look_up(&self, given: &ZoneName) -> Option<usize> {
        self.by_name(given).or_else(|| self.zones.iter().position(|zone| self.means(given, zone)))
    }

    /// The zone that `given` means in the cluster's account. A borrowed one has other names for them.
    pub(crate) fn find(&self, given: &ZoneName) -> Option<usize> {
        if self.is_borrowed() { self.by_id(given) } else { self.look_up(given) }
    }

    /// The name that the cluster's account has for a zone, or else `given` itself.
    pub(crate) fn name_of<'z>(&'z self, given: &'z ZoneName) -> &'z ZoneName {
        let found = self.look_up(given).filter(|_| !self.is_borrowed());
        found.map_or(given, |zone| &self.zones[zone].name)
    }

    pub(crate) fn is_borrowed(&self) -> bool {
        self.facts.source == FactSource::BorrowedAccount
    }

    /// Whether a zone that the region lacks is spelt as another region's name, label or ID.
    pub(crate) fn is_foreign(&self, zone: &ZoneName) -> bool {
        fn region_code(id: &ZoneName) -> Option<&str> {
            id.as_str().split_once('-').map(|(code, _)| code)
        }
        let mut codes = self.zones.iter().map(|zone| zone.id.as_ref().and_then(region_code));
        let mut is_foreign_id = || {
            zone.is_spelt_as_id()
                && !self.zones.is_empty()
                && codes.all(|code| code.is_some_and(|code| Some(code) != region_code(zone)))
        };
        self.by_name(zone).is_none()
            && (is_foreign_id() || self.conventions.is_foreign(self.region, zone))
    }

    /// Whether what is no zone of the region is sure to be none, and is not an ID that went untold.
    pub(crate) fn can_rule_out(&self, given: &ZoneName) -> bool {
        self.conventions.is_zone_name(self.region, given)
            || self.conventions.is_foreign(self.region, given)
            || self.zones.iter().all(|zone| zone.id.is_some())
    }

    /// The subject of a sentence about what the region has. A snapshot never speaks as the cloud.
    pub(crate) fn subject(&self) -> String {
        match self.facts.source {
            FactSource::Snapshot => format!("the snapshot of region {}", self.region),
            FactSource::Request if self.facts.recorded_at.is_some() => "the snapshot".to_owned(),
            _ => format!("region {}", self.region),
        }
    }

    /// Those of `zones` that are not in `set`, those that have left the region included.
    pub(crate) fn outside(&self, set: ZoneSet, zones: &[ZoneName]) -> Vec<ZoneName> {
        zones.iter().filter(|zone| !self.is_in(set, zone)).cloned().collect()
    }

    pub(crate) fn is_in(&self, set: ZoneSet, name: &ZoneName) -> bool {
        self.by_name(name).is_some_and(|zone| set.contains(zone))
    }

    /// The named zones, as far as the region has them.
    pub(crate) fn set_of<'n>(&self, names: impl IntoIterator<Item = &'n ZoneName>) -> ZoneSet {
        // Names mostly come in the zones' own order, so the one after the last is tried first.
        let mut next = 0;
        let place = |name: &ZoneName| {
            let is_next = self.zones.get(next).is_some_and(|zone| zone.name == *name);
            let at = if is_next { next } else { self.by_name(name)? };
            next = at + 1;
            Some(at)
        };
        names.into_iter().filter_map(place).collect()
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

    /// The zones of which it is unknown what they offer, although they may be open.
    pub(crate) fn silent(&self) -> ZoneSet {
        self.unreachable - self.unavailable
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
