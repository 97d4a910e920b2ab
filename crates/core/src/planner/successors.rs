//! Whether each zone that loses a node pool has another, to which its volumes can follow.

use foldhash::{HashMap, HashSet};

use super::Draft;
use crate::context::Context;
use crate::findings::{Notice, Problem, Rule, Verdict};
use crate::names::{Name, ZoneName, zone_list};
use crate::request::{Existing, ZoneSource};

/// A node pool that goes.
struct Removed<'a> {
    name: &'a Name,
    pool: Option<&'a Name>,
    zones: &'a [ZoneName],
    has_volumes: bool,
    /// It is one of `before`, and not of `existing`.
    is_in_before: bool,
}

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
        let (context, mut successors) = (draft.context, Self::default());
        for placed in &draft.placed {
            // A borrowed account has other names for the zones that are chosen.
            let is_chosen = placed.earlier_zones() < placed.node_pool.zones.len();
            let is_known = !(is_chosen && context.is_borrowed())
                && placed.existing.is_none_or(|existing| has_known_zones(context, existing));
            let has_no_nodes = placed.counts.is_some_and(|counts| counts.max == 0);
            let own = is_known.then_some(&placed.node_pool.zones[..]);
            let zones = own.map(|zones| if has_no_nodes { &[] } else { zones });
            let replaced = placed.pool.and_then(|pool| pool.replaces.as_ref());
            successors.add(placed.node_pool.pool.as_ref(), replaced, zones);
            if placed.existing.is_none_or(|existing| context.is_new(existing)) {
                successors.created.add(zones);
            } else if context.cluster.layout.before.is_some() {
                successors.itself.entry(&placed.node_pool.name).or_default().add(own);
            }
        }
        // A pool that has a problem may have no zones yet.
        for pool in &context.cluster.pools {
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

    /// The zones in which it has no successor.
    fn vacated_by(&self, old: &Removed<'_>) -> Vec<ZoneName> {
        let of_its_pool = old
            .pool
            .into_iter()
            .flat_map(|pool| [self.of_pool.get(pool), self.replacing.get(pool)]);
        let all =
            of_its_pool.chain([self.replacing.get(old.name), self.itself.get(old.name)]).flatten();
        old.zones
            .iter()
            .filter(|zone| !all.clone().any(|one| one.may_have(zone)))
            .cloned()
            .collect()
    }
}

impl Draft<'_> {
    /// Reports each node pool that the plan, or the change that is checked, takes out of a zone for good.
    pub(super) fn check_vacated_zones(&mut self) {
        let (context, cluster) = (self.context, self.context.cluster);
        if self.removals.is_empty() && cluster.layout.before.is_none() {
            return;
        }
        let mut verdict = std::mem::take(&mut self.verdict);
        let successors = Successors::of(self);

        let never_ran = cluster.existing().filter(|node_pool| context.is_new(node_pool));
        let never_ran: HashSet<&Name> = never_ran.map(|node_pool| &node_pool.name).collect();
        for old in self.removals.iter().filter(|old| !never_ran.contains(&old.name)) {
            let (name, pool, has_volumes) = (&old.name, old.pool.as_ref(), old.has_volumes);
            let old = Removed { name, pool, zones: &old.zones, has_volumes, is_in_before: false };
            let is_replaced =
                [name].into_iter().chain(pool).any(|it| successors.replacing.contains_key(it));
            let advice = if is_replaced {
                "Its replacement has no nodes there: move their data first, or add another pool that `replaces` it in every zone"
            } else {
                "Move their data first, or add a pool that `replaces` it in every zone"
            };
            old.report(successors.vacated_by(&old), advice, &mut verdict);
        }
        let removed: HashSet<&Name> = self.removals.iter().map(|old| &old.name).collect();
        for old in at_stake(context).into_iter().filter(|old| !removed.contains(old.name)) {
            let mut vacated = successors.vacated_by(&old);
            vacated.retain(|zone| !successors.created.may_have(zone));
            let advice =
                "If they hold data, give a new node pool that zone, or move the data first";
            old.report(vacated, advice, &mut verdict);
        }
        self.verdict = verdict;
    }
}

/// The node pools of `before` that a change may take out of a zone, by name. One that stays is among
/// them unless its platform would refuse that anyway.
fn at_stake<'a>(context: &Context<'a>) -> Vec<Removed<'a>> {
    let Some(before) = &context.cluster.layout.before else { return Vec::new() };
    let staying = context.cluster.existing().filter(|node_pool| {
        node_pool.replacement.is_none() && context.cluster.platform_that_judges_changes().is_some()
    });
    let staying: HashSet<&Name> = staying.map(|node_pool| &node_pool.name).collect();
    let gone = before.cluster.existing().filter(|old| !staying.contains(&old.name));
    let removed = |Existing { name, pool, zones, has_volumes, .. }: &'a Existing| Removed {
        name,
        pool: pool.as_ref(),
        zones,
        has_volumes: *has_volumes,
        is_in_before: true,
    };
    let mut gone = Vec::from_iter(gone.filter(|old| has_known_zones(context, old)).map(removed));
    gone.sort_by_key(|old| old.name);
    gone
}

fn has_known_zones(context: &Context<'_>, node_pool: &Existing) -> bool {
    let Existing { zones, layout, .. } = node_pool;
    let is_picked =
        context.cluster.layout.tool_picks_zones && layout.zone_source == ZoneSource::Cluster;
    let is_in_none = !node_pool.is_zonal() && context.cluster.conventions.non_zonal_pools;
    (is_in_none || !zones.is_empty()) && layout.unlocated.is_empty() && !is_picked
}

impl Removed<'_> {
    fn report(&self, vacated: Vec<ZoneName>, advice: &str, verdict: &mut Verdict) {
        if vacated.is_empty() {
            return;
        }
        let (name, pool) = (self.name, self.pool.or(Some(self.name)));
        let cause = format!(
            "Node pool {name} is removed from {}, where nothing takes its place, so its volumes there cannot follow",
            zone_list(&vacated)
        );
        if self.has_volumes {
            let list = if self.is_in_before { " in `before`" } else { "" };
            let problem = Problem::new(Rule::VolumeStranded, pool, cause)
                .remedy(advice)
                .remedy(format!("To remove it all the same, clear its `has_volumes`{list}"));
            verdict.problems.push(problem.at(name, vacated));
        } else {
            let notice = Notice::new(Rule::ZoneVacated, pool, cause).remedy(advice);
            verdict.notices.push(notice.at(name, vacated));
        }
    }
}
