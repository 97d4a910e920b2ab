//! Knows what a sound plan is, and nothing of how the planner finds one.
//!
//! It reads requests whose `existing` name their pools and whose lists hold zone names.

use std::collections::BTreeSet;

use zoneplan_core::{
    Action, ClusterRequest, NodePool, NodePoolRequest, Plan, Platform, PoolRequest, Zone,
};

use crate::harm_checker;
use crate::support::Offerings;

type Names = BTreeSet<String>;

fn names(of: &[impl ToString]) -> Names {
    of.iter().map(ToString::to_string).collect()
}

pub(crate) struct Checker<'a> {
    pub(crate) request: &'a ClusterRequest,
    pub(crate) offerings: &'a Offerings,
    /// Zones are numbered, and a node pool may be in none.
    pub(crate) has_non_zonal_pools: bool,
    pub(crate) excluded_by_operator: &'a [String],
}

impl Checker<'_> {
    pub(crate) fn check(&self, plan: &Plan) {
        self.nothing_moves_or_goes_unasked(plan);
        harm_checker::check(self.request, plan);
        for pool in &self.request.pools {
            self.replacement_keeps_the_zones(pool, plan);
            let own = plan.node_pools.iter().filter(|node_pool| belongs(node_pool, pool));
            self.pool_is_served(pool, &own.collect::<Vec<_>>());
            let (held, new) = self.zones_of(pool, plan);
            let first = self.first_zones(pool, &held, new.len());
            assert_eq!(
                self.drawbacks(pool, &new),
                self.drawbacks(pool, &first),
                "{} could do better",
                pool.name
            );
            assert!(self.may_share(pool) || new == first, "{} passed over a zone", pool.name);
        }
        let used: Names =
            plan.node_pools.iter().flat_map(|node_pool| names(&node_pool.zones)).collect();
        let listed: Names = plan.zones.iter().map(|zone| zone.name.to_string()).collect();
        assert!(listed == used || (self.is_on_eks() && listed.is_superset(&used)));
        assert!(self.serves_control_plane(&listed));
        let fewest = self.fewest_zones(plan, false);
        assert_eq!(listed.len(), fewest, "more zones than needed");
        if self.fewest_zones(plan, true) == fewest {
            for pool in self.request.pools.iter().filter(|pool| pool.per_zone.is_some()) {
                let (held, new) = self.zones_of(pool, plan);
                assert_eq!(
                    new,
                    self.first_zones(pool, &held, new.len()),
                    "{} is not by name",
                    pool.name
                );
            }
        }
    }

    /// Whether every pool of a new cluster can be served.
    pub(crate) fn new_cluster_fits(&self) -> bool {
        let fits = |pool: &PoolRequest| {
            self.is_in_region(pool)
                && self.usable(pool).len() >= self.least_zones(pool)
                && (pool.nodes.machine_types.len() == 1
                    || self.request.platform.is_none()
                    || self.is_on_eks())
        };
        let is_zonal = |pool: &PoolRequest| {
            pool.zone_count != Some(0) && !pool.per_zone.is_some_and(|layout| layout.non_zonal)
        };
        let kinds: BTreeSet<bool> = self.request.pools.iter().map(is_zonal).collect();
        self.request.pools.iter().all(fits)
            && (!self.is_on_eks() || self.for_control_plane().len() >= 2)
            && (self.fills() || kinds.len() == 1)
    }

    fn is_on_eks(&self) -> bool {
        self.request.platform == Some(Platform::Eks)
    }

    fn fills(&self) -> bool {
        self.has_non_zonal_pools && self.request.platform != Some(Platform::Gardener)
    }

    /// The zones that EKS could have for its control plane.
    fn for_control_plane(&self) -> Names {
        let mut zones = self.usable(&PoolRequest::default());
        zones.extend(self.request.existing.iter().flat_map(|old| old.zones.clone()));
        let suitable =
            self.offerings.zones.iter().filter(|zone| !zone.special && !is_refused_by_eks(zone));
        &zones & &suitable.map(|zone| zone.name.to_string()).collect()
    }

    fn serves_control_plane(&self, zones: &Names) -> bool {
        let suitable = self.for_control_plane();
        !self.is_on_eks() || suitable.len() < 2 || (&suitable & zones).len() >= 2
    }

    fn existing(&self, node_pool: &NodePool) -> Option<&NodePoolRequest> {
        self.request.existing.iter().find(|old| old.name == node_pool.name.as_str())
    }

    fn is_in_region(&self, pool: &PoolRequest) -> bool {
        pool.nodes
            .machine_types
            .iter()
            .all(|name| self.offerings.machine_types.keys().any(|known| known.as_str() == name))
    }

    fn offers(&self, pool: &PoolRequest, zone: &str) -> bool {
        let offered =
            self.offerings.machine_types.iter().filter(|(_, zones)| names(zones).contains(zone));
        names(&pool.nodes.machine_types)
            .is_subset(&offered.map(|(name, _)| name.to_string()).collect())
    }

    fn usable(&self, pool: &PoolRequest) -> Names {
        let (request, mut usable) = (self.request, Names::new());
        for zone in self.offerings.zones.iter() {
            let name = zone.name.to_string();
            let lists = [&pool.zones, &request.allowed_zones];
            if !zone.unavailable
                && self.offers(pool, &name)
                && lists.iter().all(|list| list.is_empty() || list.contains(&name))
                && (!zone.special || lists.iter().any(|list| list.contains(&name)))
                && !request.excluded_zones.contains(&name)
                && !pool.excluded_zones.contains(&name)
                && !self.excluded_by_operator.contains(&name)
                && !(self.is_on_eks() && is_refused_by_eks(zone) && !pool.zones.contains(&name))
            {
                usable.insert(name);
            }
        }
        usable
    }

    fn least_zones(&self, pool: &PoolRequest) -> usize {
        let least = match pool.per_zone {
            Some(layout) if layout.non_zonal => Some(0),
            Some(layout) if !self.fills() => Some(layout.pool_count),
            Some(_) if !pool.main && !pool.high_availability => pool.min_zone_count.or(Some(0)),
            _ => pool.min_zone_count,
        };
        least.map_or(wanted_zones(pool), |least| least as usize)
    }

    fn nothing_moves_or_goes_unasked(&self, plan: &Plan) {
        let all: Vec<&NodePool> = plan.node_pools.iter().chain(&plan.removals).collect();
        let distinct: Names = all.iter().map(|node_pool| node_pool.name.to_string()).collect();
        assert_eq!(distinct.len(), all.len(), "a name is used twice");
        assert!(
            self.request.existing.iter().all(|old| distinct.contains(&old.name)),
            "a node pool vanished"
        );

        for node_pool in all {
            let Some(old) = self.existing(node_pool) else {
                assert_eq!(node_pool.action, Action::Create);
                continue;
            };
            let zones: Vec<String> = node_pool.zones.iter().map(ToString::to_string).collect();
            assert!(zones.starts_with(&old.zones), "{} moved", old.name);
            let same = zones == old.zones
                && names(&node_pool.nodes.machine_types) == names(&old.nodes.machine_types);
            assert_eq!(node_pool.action == Action::Update, !same);
            assert_ne!(node_pool.action, Action::Create);
            if node_pool.action == Action::Remove {
                assert!(self.removal_is_asked_for(old, plan), "{} is removed unasked", old.name);
            }
        }
    }

    /// The zones that a pool must take over, in order, for the node pools that it creates.
    pub(crate) fn inherited(&self, pool: &PoolRequest) -> Vec<String> {
        let existing = self.request.existing.iter();
        let runs = existing.clone().any(|old| old.pool == pool.name);
        let count = match pool.per_zone {
            Some(layout) if !layout.non_zonal => layout.pool_count as usize,
            None if !runs && pool.zone_count.is_none() => usize::MAX,
            None if !runs => wanted_zones(pool),
            _ => 0,
        };
        let mut replaced = Vec::from_iter(existing.filter(|old| old.pool == pool.replaces));
        replaced.sort_by_key(|old| (old.name.len(), &old.name));
        let mut zones: Vec<String> = Vec::new();
        for zone in replaced.iter().flat_map(|old| &old.zones) {
            if !zones.contains(zone) && zones.len() < count {
                zones.push(zone.clone());
            }
        }
        let may_leave = pool.per_zone.is_some_and(|layout| layout.allow_replacement);
        zones.retain(|zone| !may_leave || pool.zones.is_empty() || pool.zones.contains(zone));
        zones
    }

    fn replacement_keeps_the_zones(&self, pool: &PoolRequest, plan: &Plan) {
        let node_pools = plan.node_pools.iter().filter(|node_pool| belongs(node_pool, pool));
        let (created, kept): (Vec<&NodePool>, Vec<_>) =
            node_pools.partition(|node_pool| node_pool.action == Action::Create);
        let zones_in = |node_pools: &[&NodePool]| -> Vec<String> {
            node_pools.iter().flat_map(|one| &one.zones).map(ToString::to_string).collect()
        };
        let (new, held) = (zones_in(&created), zones_in(&kept));
        let mut missing = self.inherited(pool);
        missing.retain(|zone| !held.contains(zone));
        if pool.per_zone.is_none() {
            assert!(new.starts_with(&missing), "{} is in {new:?}, not {missing:?}", pool.name);
        } else {
            missing.truncate(created.len());
            assert!(names(&missing).is_subset(&names(&new)), "{} left {missing:?}", pool.name);
        }
    }

    fn removal_is_asked_for(&self, old: &NodePoolRequest, plan: &Plan) -> bool {
        let Some(pool) = self.request.pools.iter().find(|pool| pool.name == old.pool) else {
            return self
                .request
                .remove_pools
                .iter()
                .any(|entry| *entry == old.pool || *entry == old.name);
        };
        pool.per_zone.is_some_and(|layout| {
            let is_unwanted =
                |zone| layout.non_zonal || !(pool.zones.is_empty() || pool.zones.contains(zone));
            let is_replaceable = layout.allow_replacement && old.zones.iter().all(is_unwanted);
            let creates = plan
                .node_pools
                .iter()
                .any(|new| belongs(new, pool) && new.action == Action::Create);
            is_replaceable || !creates
        })
    }

    fn pool_is_served(&self, pool: &PoolRequest, own: &[&NodePool]) {
        assert_eq!(own.len(), pool.per_zone.map_or(1, |layout| layout.pool_count as usize));
        let inherited = names(&self.inherited(pool));
        let usable = &self.usable(pool) | &inherited;
        for node_pool in own {
            let old = self.existing(node_pool).map_or(0, |old| old.zones.len());
            assert!(
                names(&node_pool.zones[old..]).is_subset(&usable),
                "{} is in an unusable zone",
                node_pool.name
            );
            if node_pool.action != Action::Keep {
                assert!(self.is_in_region(pool));
                assert!(node_pool.zones.iter().all(|zone| self.offers(pool, zone.as_str())));
            }
        }
        if self.request.platform.is_some_and(|platform| platform != Platform::Gardener) {
            assert!(own.iter().all(|node_pool| node_pool.action != Action::Update));
        }
        let zones: Vec<_> = own.iter().flat_map(|node_pool| &node_pool.zones).collect();
        assert_eq!(names(&zones).len(), zones.len(), "a pool has a zone twice");

        if let Some(layout) = pool.per_zone {
            assert!(zones.len() >= self.least_zones(pool));
            assert!(own.iter().all(|node_pool| node_pool.zones.len() <= 1));
            assert!(
                !self.has_non_zonal_pools
                    || own.iter().all(|node_pool| node_pool.name.as_str().len() <= 12)
            );
            let fills = |node_pool: &&NodePool| {
                node_pool.zones.is_empty()
                    && (layout.allow_replacement || node_pool.action == Action::Create)
            };
            assert!(
                layout.non_zonal || !own.iter().any(fills) || usable.is_subset(&names(&zones)),
                "a usable zone is left empty"
            );
            return;
        }
        let old = self.existing(own[0]).map(|old| names(&old.zones));
        let expected = match old {
            Some(old) if old.is_empty() || old.len() >= self.least_zones(pool) => old.len(),
            old => {
                assert!(zones.len() >= self.least_zones(pool));
                wanted_zones(pool)
                    .max(inherited.len())
                    .min(usable.union(&old.unwrap_or_default()).count())
            }
        };
        assert_eq!(zones.len(), expected, "{} has the wrong number of zones", pool.name);
    }

    /// The zones that a pool keeps or takes over, and those that it chooses.
    fn zones_of(&self, pool: &PoolRequest, plan: &Plan) -> (Names, Names) {
        let (mut held, mut new) = (Names::new(), Names::new());
        for node_pool in plan.node_pools.iter().filter(|node_pool| belongs(node_pool, pool)) {
            let old = self.existing(node_pool).map_or(0, |old| old.zones.len());
            held.extend(names(&node_pool.zones[..old]));
            new.extend(names(&node_pool.zones[old..]));
        }
        let inherited = &names(&self.inherited(pool)) & &new;
        (&held | &inherited, &new - &inherited)
    }

    /// Whether a zone is a special one that the pool did not ask for, and whether it has a shortage.
    fn drawback(&self, pool: &PoolRequest, name: &String) -> (bool, bool) {
        let is_special =
            self.offerings.zones.iter().any(|zone| zone.special && zone.name.as_str() == name);
        let is_short = self.request.shortages.iter().any(|shortage| {
            let types = &shortage.machine_types;
            shortage.zone == *name
                && (types.is_empty()
                    || pool.nodes.machine_types.iter().any(|own| types.contains(own)))
        });
        (is_special && !pool.zones.contains(name), is_short)
    }

    fn drawbacks(&self, pool: &PoolRequest, zones: &Names) -> Vec<(bool, bool)> {
        let mut drawbacks: Vec<_> = zones.iter().map(|zone| self.drawback(pool, zone)).collect();
        drawbacks.sort_unstable();
        drawbacks
    }

    /// What the pool would take if it were alone: by drawback, by its list, by whether a removal
    /// leaves the zone, and by name.
    fn first_zones(&self, pool: &PoolRequest, held: &Names, count: usize) -> Names {
        let mut open = Vec::from_iter(&self.usable(pool) - held);
        let removed = self.request.existing.iter();
        let removed = removed.filter(|old| self.request.remove_pools.contains(&old.pool));
        let vacated: Names = removed.flat_map(|old| old.zones.clone()).collect();
        open.sort_by_key(|zone| {
            let place = pool.zones.iter().position(|listed| listed == zone);
            (self.drawback(pool, zone), place, !vacated.contains(zone), zone.len())
        });
        open.into_iter().take(count).collect()
    }

    fn may_share(&self, pool: &PoolRequest) -> bool {
        pool.zones.is_empty() && (pool.per_zone.is_none() || !self.has_non_zonal_pools)
    }

    /// Tries every set of zones, with per-zone pools free to move or held to their `first_zones`.
    fn fewest_zones(&self, plan: &Plan, by_name: bool) -> usize {
        let is_old = |node_pool: &&NodePool| node_pool.action == Action::Keep;
        let mut fixed: Names = plan
            .node_pools
            .iter()
            .filter(is_old)
            .flat_map(|node_pool| names(&node_pool.zones))
            .collect();
        let mut choices = Vec::new();
        for pool in &self.request.pools {
            let (held, new) = self.zones_of(pool, plan);
            let first = self.first_zones(pool, &held, new.len());
            if self.may_share(pool) && !(by_name && pool.per_zone.is_some()) {
                let open = &self.usable(pool) - &held;
                let open: Vec<_> =
                    open.into_iter().map(|zone| (self.drawback(pool, &zone), zone)).collect();
                choices.push((open, self.drawbacks(pool, &first)));
            } else {
                fixed.extend(first);
            }
            fixed.extend(held);
        }
        let zones: Vec<String> =
            self.offerings.zones.iter().map(|zone| zone.name.to_string()).collect();
        let suitable = self.for_control_plane();
        let needs_two = self.is_on_eks() && suitable.len() >= 2;
        let sets = (0..1_u32 << zones.len()).map(|bits| {
            let chosen = zones.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
            chosen.map(|(_, zone)| zone).chain(&fixed).collect::<BTreeSet<_>>()
        });
        let serves = |set: &BTreeSet<&String>| {
            (!needs_two || suitable.iter().filter(|zone| set.contains(zone)).count() >= 2)
                && choices.iter().all(|(open, best)| {
                    let inside = open.iter().filter(|(_, zone)| set.contains(zone));
                    let mut drawbacks: Vec<_> = inside.map(|(drawback, _)| *drawback).collect();
                    drawbacks.sort_unstable();
                    drawbacks.starts_with(best)
                })
        };
        sets.filter(serves).map(|set| set.len()).min().unwrap()
    }
}

fn is_refused_by_eks(zone: &Zone) -> bool {
    zone.id.as_ref().is_some_and(|id| id.as_str() == "use1-az3")
}

fn belongs(node_pool: &NodePool, pool: &PoolRequest) -> bool {
    node_pool.pool.as_ref().is_some_and(|name| name.as_str() == pool.name)
}

fn wanted_zones(pool: &PoolRequest) -> usize {
    pool.zone_count.unwrap_or(if pool.main || pool.high_availability { 3 } else { 1 }) as usize
}
