//! The operator's exclusions and all shortages, read against the region's zones.

use std::collections::{BTreeMap, BTreeSet};

use super::region::RegionIndex;
use crate::names::{MachineType, ZoneName};
use crate::nodes::ValidNodes;
use crate::request::Cluster;
use crate::settings::{Machine, ProviderSettings};
use crate::zone_entry::ZoneEntry;
use crate::zone_set::ZoneSet;

/// What the lists say about some machine types.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Listed {
    pub(crate) excluded: ZoneSet,
    pub(crate) short: ZoneSet,
    /// The part of `short` that the operator lists.
    pub(crate) short_by_operator: ZoneSet,
}

impl Listed {
    pub(crate) fn map(self, change: impl Fn(ZoneSet) -> ZoneSet) -> Self {
        let [excluded, short, short_by_operator] =
            [self.excluded, self.short, self.short_by_operator].map(change);
        Self { excluded, short, short_by_operator }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            excluded: self.excluded | other.excluded,
            short: self.short | other.short,
            short_by_operator: self.short_by_operator | other.short_by_operator,
        }
    }
}

#[derive(Default)]
pub(crate) struct Avoided<'a> {
    every_type: Listed,
    /// By the start of a type's name, and whether more may follow.
    by_pattern: BTreeMap<(&'a str, bool), Listed>,
    /// The lengths of the starts that more may follow.
    open_lengths: BTreeSet<usize>,
    /// By the machine's position. Empty while no entry names a type.
    by_machine: Vec<Listed>,
    /// The zones of the request's shortages that the region lacks, each with its first place.
    pub(crate) unmatched: BTreeMap<&'a ZoneName, usize>,
    /// An exclusion gives a name, which means another zone in the cluster's own account.
    pub(crate) left_unchecked: bool,
}

impl<'a> Avoided<'a> {
    /// `shortages` are the request's own.
    pub(crate) fn new(
        settings: &'a ProviderSettings,
        shortages: &'a [ZoneEntry],
        index: &RegionIndex<'_>,
    ) -> Self {
        let (mut avoided, is_borrowed) = (Self::default(), index.is_borrowed());
        let holds = |entry: &&ZoneEntry| entry.holds(index.region, index.facts.now);
        let find =
            |entry: &ZoneEntry| entry.zones.iter().filter_map(|zone| index.find(zone)).collect();
        for entry in settings.excluded.iter().filter(holds) {
            avoided.left_unchecked |= is_borrowed && !index.set_of(&entry.zones).is_empty();
            avoided.add(entry, Listed { excluded: find(entry), ..Listed::default() });
        }
        for entry in settings.shortages.iter().filter(holds) {
            let short = find(entry);
            avoided.add(entry, Listed { short, short_by_operator: short, ..Listed::default() });
        }
        for (position, entry) in shortages.iter().enumerate().filter(|(_, entry)| holds(entry)) {
            let short: ZoneSet = find(entry);
            if short.is_empty() && !is_borrowed {
                avoided.unmatched.entry(&entry.zones[0]).or_insert(position);
            }
            avoided.add(entry, Listed { short, ..Listed::default() });
        }
        avoided
    }

    pub(crate) fn of(cluster: &'a Cluster, index: &RegionIndex<'_>) -> Self {
        let mut avoided = Self::new(&cluster.settings, &cluster.shortages, index);
        if !avoided.by_pattern.is_empty() {
            // The types that only run are never placed, can be many, and come last.
            let wanted = cluster.machines.iter().rposition(|machine| machine.wanted);
            let of_pools = cluster.pools.iter().flat_map(|pool| &pool.nodes.machine_types);
            let count = of_pools.copied().chain(wanted).max().map_or(0, |last| last + 1);
            let machines = cluster.machines[..count].iter();
            avoided.by_machine = machines.map(|machine| avoided.listed_for_type(machine)).collect();
        }
        avoided
    }

    /// A zone counts if it is listed for any one of the types.
    pub(crate) fn listed_for(&self, nodes: &ValidNodes) -> Listed {
        let typed = nodes.machine_types.iter().filter_map(|&at| self.by_machine.get(at));
        typed.fold(self.every_type, |all, one| all.and(*one))
    }

    pub(crate) fn has_shortages(&self) -> bool {
        self.by_machine.iter().chain([&self.every_type]).any(|listed| !listed.short.is_empty())
    }

    pub(crate) fn listed_for_type(&self, machine: &Machine) -> Listed {
        self.listed_for_names([&machine.requested, &machine.resolved])
    }

    /// What the lists say about a type of these names, in a time that hardly grows with their length.
    pub(crate) fn listed_for_names<const N: usize>(&self, names: [&MachineType; N]) -> Listed {
        let patterns = names.into_iter().flat_map(|name| {
            let name = name.folded();
            let starts =
                self.open_lengths.range(..=name.len()).map(|&length| (&name[..length], true));
            starts.chain([(name, false)])
        });
        let found = patterns.filter_map(|pattern| self.by_pattern.get(&pattern));
        found.fold(self.every_type, |all, one| all.and(*one))
    }

    fn add(&mut self, entry: &'a ZoneEntry, listed: Listed) {
        if entry.machine_types.is_empty() {
            self.every_type = self.every_type.and(listed);
        }
        for pattern in &entry.machine_types {
            let all = self.by_pattern.entry((&pattern.start, pattern.is_open)).or_default();
            *all = all.and(listed);
            self.open_lengths.extend(pattern.is_open.then_some(pattern.start.len()));
        }
    }
}
