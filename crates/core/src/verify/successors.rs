//! Whether each zone that loses a node pool has another, to which its volumes can follow.

use foldhash::{HashMap, HashSet};

use super::owner::Owner;
use crate::field_path::FieldPath;
use crate::findings::{Finding, Remedy, Rule, Value, Verdict};
use crate::names::{Name, ZoneName};
use crate::place::Draft;
use crate::request::{Existing, Location};
use crate::resolve::Resolved;
use crate::words::zone_list;

/// The zones of some node pools that stay or come.
#[derive(Default)]
struct Presence<'a> {
    zones: HashSet<&'a ZoneName>,
    /// Some of them have zones that are not known, and so may be anywhere.
    is_open: bool,
}

impl<'a> Presence<'a> {
    fn add(&mut self, zones: Option<&'a [ZoneName]>) {
        self.zones.extend(zones.unwrap_or_default());
        self.is_open |= zones.is_none();
    }

    fn may_have(&self, zone: &ZoneName) -> bool {
        self.is_open || self.zones.contains(zone)
    }
}

#[derive(Default)]
struct Successors<'a> {
    of_pool: HashMap<&'a Name, Presence<'a>>,
    /// By the pool or node pool that they replace.
    replacing: HashMap<&'a Name, Presence<'a>>,
    /// A change to `existing` may take a node pool out of only some of its zones.
    itself: HashMap<&'a Name, Presence<'a>>,
    /// A change to `existing` has no `replaces`, so whatever it creates counts for what it removes.
    created: Presence<'a>,
}

impl<'a> Successors<'a> {
    fn of(draft: &'a Draft<'_>) -> Self {
        let (resolved, mut successors) = (draft.resolved, Self::default());
        for placed in &draft.placed {
            // A borrowed account has other names for the zones that are chosen.
            let is_chosen = placed.earlier_zones() < placed.zones.len();
            let is_known = !(is_chosen && resolved.index.is_borrowed())
                && placed.existing.is_none_or(|existing| has_known_zones(resolved, existing));
            let has_no_nodes = placed.counts.is_some_and(|counts| counts.max == 0);
            let own = is_known.then_some(&placed.zones[..]);
            let zones = own.map(|zones| if has_no_nodes { &[] } else { zones });
            let replaced = placed.pool.and_then(|pool| pool.replaces.as_ref());
            successors.add(placed.pool_name, replaced, zones);
            if placed.existing.is_none_or(Existing::is_new) {
                successors.created.add(zones);
            } else if resolved.cluster.before().is_some() {
                successors.itself.entry(&placed.name).or_default().add(own);
            }
        }
        // A pool that has a problem may have no zones yet.
        for pool in &resolved.cluster.pools {
            if !successors.of_pool.contains_key(&pool.name) {
                successors.add(Some(&pool.name), pool.replaces.as_ref(), None);
            }
        }
        successors
    }

    fn add(
        &mut self,
        pool: Option<&'a Name>,
        replaced: Option<&'a Name>,
        zones: Option<&'a [ZoneName]>,
    ) {
        for (all, name) in [(&mut self.of_pool, pool), (&mut self.replacing, replaced)] {
            if let Some(name) = name {
                all.entry(name).or_default().add(zones);
            }
        }
    }

    /// The zones in which a node pool of `pool` has no successor.
    fn vacated_by(&self, old: &Existing, pool: Option<&Name>) -> Vec<ZoneName> {
        let of_its_pool =
            pool.into_iter().flat_map(|pool| [self.of_pool.get(pool), self.replacing.get(pool)]);
        let all = of_its_pool
            .chain([self.replacing.get(&old.name), self.itself.get(&old.name)])
            .flatten();
        old.zones
            .iter()
            .filter(|zone| !all.clone().any(|one| one.may_have(zone)))
            .cloned()
            .collect()
    }
}

/// Reports each node pool that the plan, or the change that is checked, takes out of a zone for good.
pub(super) fn check<'a>(draft: &'a Draft<'a>, verdict: &mut Verdict) {
    let (resolved, cluster) = (draft.resolved, draft.resolved.cluster);
    if draft.removed.is_empty() && cluster.before().is_none() {
        return;
    }
    let successors = Successors::of(draft);
    let before = || cluster.before().into_iter().flat_map(|before| before.existing());
    let is_mixed =
        !resolved.uncertain.is_empty() && resolved.are_mixed(cluster.existing().chain(before()));
    let by_name: HashMap<_, _> = cluster.existing().map(|now| (&now.name, now)).collect();
    let mut report = |old: &Existing,
                      pool: Option<&Name>,
                      zones: Vec<ZoneName>,
                      advice: &str,
                      list: &str| {
        let (name, index) = (&old.name, resolved.index);
        let cause = format!(
            "Node pool {name} is removed from {}, where nothing takes its place, so its volumes there cannot follow",
            zone_list(&zones)
        );
        let rule = if old.has_volumes { Rule::VolumeStranded } else { Rule::ZoneVacated };
        let keeping = cluster.removals.entry_for(old).map(|(listed, at)| {
            let edit = FieldPath::new("remove_pools").index(at).becomes(Value::Unset);
            Remedy::proposal(format!("Take {listed} out of remove_pools, to keep it"), [edit])
        });
        // It has no edit, since no program may take this guard off by itself.
        let clearing = old
            .has_volumes
            .then(|| format!("Clear its `has_volumes`{list}, to remove it all the same"));
        let finding = match by_name.get(name) {
            Some(now) => {
                Owner::of_existing(resolved, now, None).about_zones(rule, cause, zones, Vec::new())
            }
            None => {
                Finding::new(rule, FieldPath::new("before").index(old.index), cause).in_zones(zones)
            }
        };
        let finding = Finding {
            pool: pool.or(Some(name)).cloned(),
            node_pool: Some(name.clone()),
            ..finding
        };
        let (zones, finding) = (
            index.set_of(&finding.zones),
            finding.remedy(advice).remedies(keeping).remedies(clearing),
        );
        verdict.add(match (is_mixed, old.has_volumes) {
            (true, true) => resolved.qualify(finding, zones),
            (true, false) => resolved.qualify_notice(finding),
            (false, _) => finding,
        });
    };

    for removed in &draft.removed {
        let Some(old) = removed.existing.filter(|old| !old.is_new()) else { continue };
        let mut names = [&old.name].into_iter().chain(removed.pool_name);
        let advice = match names.any(|name| successors.replacing.contains_key(name)) {
            true => {
                "Its replacement has no nodes there: move their data first, or add another pool that `replaces` it in every zone"
            }
            false => "Move their data first, or add a pool that `replaces` it in every zone",
        };
        let vacated = successors.vacated_by(old, removed.pool_name);
        if !vacated.is_empty() {
            report(old, removed.pool_name, vacated, advice, "");
        }
    }
    // One that stays is at stake unless its platform would refuse to take a zone from it anyway.
    let is_kept = |now: &&Existing| {
        now.traits.replacement.is_none() && cluster.platform_that_judges_changes().is_some()
    };
    let at_stake = before().filter(|old| !by_name.get(&old.name).is_some_and(is_kept));
    let mut at_stake = Vec::from_iter(
        at_stake.filter(|old| has_known_zones(resolved, old) && !draft.removes(&old.name)),
    );
    at_stake.sort_by_key(|old| &old.name);
    for old in at_stake {
        let mut vacated = successors.vacated_by(old, old.pool.as_ref());
        vacated.retain(|zone| !successors.created.may_have(zone));
        if !vacated.is_empty() {
            let advice =
                "If they hold data, give a new node pool that zone, or move the data first";
            report(old, old.pool.as_ref(), vacated, advice, " in `before`");
        }
    }
}

fn has_known_zones(resolved: &Resolved<'_>, node_pool: &Existing) -> bool {
    let Existing { zones, location, .. } = node_pool;
    let is_in_none = !node_pool.is_zonal() && resolved.cluster.conventions.non_zonal_pools;
    (is_in_none || !zones.is_empty())
        && location.unlocated().is_empty()
        && *location != Location::Picked
}
