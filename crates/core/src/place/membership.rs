//! Which node pools a per-zone pool keeps, drops and adds.

use std::collections::BTreeSet;

use super::options::Options;
use crate::names::{Name, ZoneName};
use crate::naming::{self, Naming};
use crate::request::{Member, PerZoneSpec, Pool};

/// `kept` and `new` together are `pool_count` node pools.
pub(super) struct Membership<'a> {
    pub(super) kept: Vec<&'a Member>,
    pub(super) dropped: Vec<&'a Member>,
    pub(super) new: Vec<(Name, Option<ZoneName>)>,
}

/// How much a pool wants to keep a member, most first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    Zonal,
    /// Another member has the same zone.
    Twin,
    NonZonal,
    /// The request no longer wants its zone.
    Unwanted,
}

impl<'a> Membership<'a> {
    /// Every choice follows from names and zones alone, never from what an earlier plan did, so a
    /// plan that was half applied is finished by planning again.
    pub(super) fn new(
        pool: &'a Pool,
        options: &Options<'_>,
        layout: PerZoneSpec,
        replace: bool,
        taken: &BTreeSet<&Name>,
    ) -> Self {
        let count = pool.node_pool_count();
        let ranked = rank(pool, options, layout);
        let candidates = without_avoided_surplus(&ranked, options, replace);
        let with = |priorities: &'static [Priority]| {
            candidates
                .iter()
                .filter(|(priority, _)| priorities.contains(priority))
                .map(|&(_, member)| member)
        };
        let mut membership = Self {
            kept: with(&[Priority::Zonal, Priority::Twin]).take(count).collect(),
            dropped: Vec::new(),
            new: Vec::new(),
        };
        if !replace {
            let room =
                count.saturating_sub(membership.kept.len() + with(&[Priority::NonZonal]).count());
            membership.kept.extend(with(&[Priority::Unwanted]).take(room));
        }

        let mut non_zonal: Vec<&Member> = with(&[Priority::NonZonal]).collect();
        if !layout.non_zonal {
            let staying = if replace { 0 } else { non_zonal.len() };
            membership.add_zonal(
                options,
                layout,
                count.saturating_sub(membership.kept.len() + staying),
                taken,
            );
        }

        let pool = &pool.name;
        let zonal = membership
            .kept
            .iter()
            .map(|member| &member.node_pool.name)
            .chain(membership.new.iter().map(|(name, _)| name));
        let slots: BTreeSet<usize> = zonal
            .filter(|_| layout.naming == Naming::Slot)
            .filter_map(|name| naming::number(pool, name))
            .collect();
        non_zonal.sort_by_key(|member| {
            naming::number(pool, &member.node_pool.name)
                .is_some_and(|number| slots.contains(&number))
        });
        membership.kept.extend(non_zonal.into_iter().take(count - membership.len()));

        let members = member_names(options);
        let numbers = (1..).filter(|number| !slots.contains(number));
        let free = numbers
            .map(|number| naming::non_zonal(pool, number))
            .filter(|name| !members.contains(name));
        membership.new.extend(free.take(count - membership.len()).map(|name| (name, None)));

        let kept: BTreeSet<&Name> =
            membership.kept.iter().map(|member| &member.node_pool.name).collect();
        membership.dropped = ranked
            .iter()
            .map(|&(_, member)| member)
            .filter(|member| !kept.contains(&member.node_pool.name))
            .collect();
        membership
    }

    /// The zone of each zonal node pool.
    pub(super) fn zones(&self) -> impl Iterator<Item = &ZoneName> {
        let kept = self.kept.iter().flat_map(|member| &member.node_pool.zones);
        kept.chain(self.new.iter().flat_map(|(_, zone)| zone))
    }

    fn len(&self) -> usize {
        self.kept.len() + self.new.len()
    }

    fn add_zonal(
        &mut self,
        options: &Options<'_>,
        layout: PerZoneSpec,
        room: usize,
        taken: &BTreeSet<&Name>,
    ) {
        let (index, pool) = (options.index(), &options.pool.name);
        // The pool would at once replace a node pool in a zone that its list leaves out.
        let is_unwanted = |zone| {
            layout.allow_replacement
                && options.has_own_zones()
                && preference(options, zone).is_none()
        };
        let inherited = options.inherited.iter().filter(|zone| !is_unwanted(zone));
        let missing = inherited.filter(|zone| self.zones().all(|held| held != *zone));
        let open = options.best_first(index.set_of(self.zones().chain(options.inherited)));
        let open = open.into_iter().map(|zone| &index.zones[zone].name);
        let added: Vec<&ZoneName> = missing.chain(open).take(room).collect();
        let mut all: Vec<ZoneName> = self.zones().chain(added.iter().copied()).cloned().collect();
        all.sort_by_cached_key(|zone| {
            let places =
                [options.inherited.iter().position(|old| old == zone), preference(options, zone)];
            (places.map(|place| place.unwrap_or(usize::MAX)), zone.clone())
        });

        let members = member_names(options);
        let mut displaced = Vec::new();
        for (position, zone) in (1_usize..).zip(all).filter(|(_, zone)| added.contains(&zone)) {
            let name = match layout.naming {
                Naming::Position => pool.with_suffix(position),
                Naming::Slot | Naming::Zone => {
                    pool.with_suffix(naming::zone_suffix(index.region, &zone))
                }
            };
            if members.contains(&name) || self.is_new(&name) {
                displaced.push(zone);
            } else {
                self.new.push((name, Some(zone)));
            }
        }
        let mut numbered = (1_usize..).map(|number| pool.with_suffix(number));
        for zone in displaced {
            let name = numbered.find(|name| !taken.contains(name) && !self.is_new(name));
            self.new.extend(name.map(|name| (name, Some(zone))));
        }
    }

    fn is_new(&self, name: &Name) -> bool {
        self.new.iter().any(|(new, _)| new == name)
    }
}

/// A pool with too many node pools first gives up those in zones that are excluded or down.
fn without_avoided_surplus<'a>(
    ranked: &[(Priority, &'a Member)],
    options: &Options<'_>,
    replace: bool,
) -> Vec<(Priority, &'a Member)> {
    // Those that are being replaced are no surplus, or an outage would cost the pool a node pool.
    let competes = |priority| !replace || priority <= Priority::Twin;
    let competing = ranked.iter().filter(|(priority, _)| competes(*priority));
    let zonal = competing.clone().filter(|(_, member)| member.node_pool.is_zonal()).count();
    let mut surplus = (competing.count().saturating_sub(options.pool.node_pool_count()))
        .min(zonal.saturating_sub(options.pool.required_zones));

    let avoided = options.excluded_or_down();
    let stays = |(priority, member): &&(Priority, &Member)| {
        let goes = surplus > 0
            && competes(*priority)
            && !(options.index().set_of(&member.node_pool.zones) & avoided).is_empty();
        surplus -= usize::from(goes);
        !goes
    };
    let mut staying = Vec::from_iter(ranked.iter().rev().filter(stays).copied());
    staying.reverse();
    staying
}

fn member_names<'a>(options: &Options<'a>) -> BTreeSet<&'a Name> {
    options.pool.members.iter().map(|member| &member.node_pool.name).collect()
}

/// The zone's place in the pool's list, however that spells it.
fn preference(options: &Options<'_>, zone: &ZoneName) -> Option<usize> {
    let index = options.index();
    let known = index.by_name(zone).map(|zone| &index.zones[zone]);
    let is_meant = |entry| known.map_or(entry == zone, |known| index.means(entry, known));
    options.pool.zones.iter().position(is_meant)
}

/// The pool's members, by their place in its list of zones and then by their numbers.
fn rank<'a>(
    pool: &'a Pool,
    options: &Options<'_>,
    layout: PerZoneSpec,
) -> Vec<(Priority, &'a Member)> {
    let place =
        |member: &Member| member.node_pool.zones.first().and_then(|zone| preference(options, zone));
    let mut members: Vec<(Option<usize>, &Member)> =
        pool.members.iter().map(|member| (place(member), member)).collect();
    members.sort_by_key(|&(place, member)| {
        let name = &member.node_pool.name;
        (place.unwrap_or(usize::MAX), name.as_str().len(), name)
    });

    // A zone that is misspelt in `existing` may be one that the list does have.
    let is_left_out = |zone: &ZoneName| {
        let is_zone = options.index().by_name(zone).is_some()
            || options.cluster().conventions.is_zone_of(options.index().region, zone);
        is_zone && options.has_own_zones()
    };
    let mut seen = BTreeSet::new();
    let mut ranked: Vec<(Priority, &Member)> = Vec::with_capacity(members.len());
    for (place, member) in members {
        let priority = match member.node_pool.zones.first() {
            None => Priority::NonZonal,
            Some(zone) if layout.non_zonal || (place.is_none() && is_left_out(zone)) => {
                Priority::Unwanted
            }
            Some(zone) if seen.insert(zone) => Priority::Zonal,
            Some(_) => Priority::Twin,
        };
        ranked.push((priority, member));
    }
    ranked.sort_by_key(|&(priority, _)| priority);
    ranked
}
