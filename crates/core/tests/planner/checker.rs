//! Knows what a sound plan is, and nothing of how the planner finds one.
//!
//! It reads requests whose `existing` name their pools and whose lists hold zone names.

use std::collections::BTreeSet;

use zoneplan_core::{Action, ClusterSpec, NodePool, NodePoolSpec, Offerings, Plan, PoolSpec};

type Names = BTreeSet<String>;

fn names(of: &[impl ToString]) -> Names {
    of.iter().map(ToString::to_string).collect()
}

pub(crate) struct Checker<'a> {
    pub(crate) request: &'a ClusterSpec,
    pub(crate) offerings: &'a Offerings,
    pub(crate) has_non_zonal_pools: bool,
}

impl Checker<'_> {
    pub(crate) fn check(&self, plan: &Plan) {
        self.nothing_moves_or_goes_unasked(plan);
        for pool in &self.request.pools {
            let own = plan.node_pools.iter().filter(|node_pool| belongs(node_pool, pool));
            self.pool_is_served(pool, &own.collect::<Vec<_>>());
        }
        let used: Names =
            plan.node_pools.iter().flat_map(|node_pool| names(&node_pool.zones)).collect();
        assert_eq!(plan.zones.iter().map(|zone| zone.name.to_string()).collect::<Names>(), used);
        assert_eq!(used.len(), self.fewest_zones(plan), "more zones than needed");
    }

    /// Whether every pool of a new cluster can be served.
    pub(crate) fn new_cluster_fits(&self) -> bool {
        self.request.pools.iter().all(|pool| {
            self.is_in_region(pool) && self.usable(pool).len() >= self.least_zones(pool)
        })
    }

    fn existing(&self, node_pool: &NodePool) -> Option<&NodePoolSpec> {
        self.request.existing.iter().find(|old| old.name == node_pool.name.as_str())
    }

    fn is_in_region(&self, pool: &PoolSpec) -> bool {
        pool.machine_types
            .iter()
            .all(|name| self.offerings.machine_types.keys().any(|known| known.as_str() == name))
    }

    fn offers(&self, pool: &PoolSpec, zone: &str) -> bool {
        let offered =
            self.offerings.machine_types.iter().filter(|(_, zones)| names(zones).contains(zone));
        names(&pool.machine_types).is_subset(&offered.map(|(name, _)| name.to_string()).collect())
    }

    fn usable(&self, pool: &PoolSpec) -> Names {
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
            {
                usable.insert(name);
            }
        }
        usable
    }

    fn least_zones(&self, pool: &PoolSpec) -> usize {
        let least = match pool.per_zone {
            Some(layout) if !self.has_non_zonal_pools => Some(layout.pool_count),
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
            let same =
                zones == old.zones && names(&node_pool.machine_types) == names(&old.machine_types);
            assert_eq!(node_pool.action == Action::Update, !same);
            assert_ne!(node_pool.action, Action::Create);
            if node_pool.action == Action::Remove {
                assert!(self.removal_is_asked_for(old, plan), "{} is removed unasked", old.name);
            }
        }
    }

    fn removal_is_asked_for(&self, old: &NodePoolSpec, plan: &Plan) -> bool {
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

    fn pool_is_served(&self, pool: &PoolSpec, own: &[&NodePool]) {
        assert_eq!(own.len(), pool.per_zone.map_or(1, |layout| layout.pool_count as usize));
        let usable = self.usable(pool);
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
                wanted_zones(pool).min(usable.union(&old.unwrap_or_default()).count())
            }
        };
        assert_eq!(zones.len(), expected, "{} has the wrong number of zones", pool.name);
    }

    /// Tries every set of zones.
    fn fewest_zones(&self, plan: &Plan) -> usize {
        let (mut fixed, mut choices) = (Names::new(), Vec::new());
        for node_pool in &plan.node_pools {
            let is_free = |pool: &&PoolSpec| {
                belongs(node_pool, pool) && pool.per_zone.is_none() && pool.zones.is_empty()
            };
            let Some(pool) = self.request.pools.iter().find(is_free) else {
                fixed.extend(names(&node_pool.zones));
                continue;
            };
            let old = self.existing(node_pool).map_or_else(Names::new, |old| names(&old.zones));
            choices.push((&self.usable(pool) - &old, node_pool.zones.len() - old.len()));
            fixed.extend(old);
        }
        let zones: Vec<String> =
            self.offerings.zones.iter().map(|zone| zone.name.to_string()).collect();
        let sets = (0..1_u32 << zones.len()).map(|bits| {
            let chosen = zones.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
            chosen.map(|(_, zone)| zone).chain(&fixed).collect::<BTreeSet<_>>()
        });
        let serves = |set: &BTreeSet<&String>| {
            choices.iter().all(|(usable, count)| {
                usable.iter().filter(|zone| set.contains(zone)).count() >= *count
            })
        };
        sets.filter(serves).map(|set| set.len()).min().unwrap()
    }
}

fn belongs(node_pool: &NodePool, pool: &PoolSpec) -> bool {
    node_pool.pool.as_ref().is_some_and(|name| name.as_str() == pool.name)
}

fn wanted_zones(pool: &PoolSpec) -> usize {
    pool.zone_count.unwrap_or(if pool.main || pool.high_availability { 3 } else { 1 }) as usize
}
