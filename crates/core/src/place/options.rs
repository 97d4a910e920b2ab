//! Where one pool can go, and in which order it prefers those zones.

use std::collections::BTreeMap;

use super::arrange::wants_public_addresses;
use super::cover::Demand;
use crate::constraints::{Constraints, Reason, ZoneRequest};
use crate::names::{Name, ZoneName};
use crate::request::{Cluster, Pool};
use crate::resolve::{RegionIndex, Resolved};
use crate::zone_set::ZoneSet;

/// What steers a draft's choice of zones, beyond the request.
#[derive(Default)]
pub(super) struct Preferences {
    /// Zones that have a shortage, or too few addresses for a pool's maximum, come last.
    pub(super) avoids_weak_zones: bool,
    /// Zones that serve the whole cluster, and are fewer than per-zone pools would take by name.
    pub(super) favoured: ZoneSet,
    /// For each pool, the zones whose addresses ran out before its turn.
    pub(super) full: BTreeMap<Name, ZoneSet>,
}

pub(crate) struct Options<'a> {
    pub(crate) pool: &'a Pool,
    pub(crate) constraints: Constraints<'a>,
    /// The zones that it takes only if no others will do, the most avoided first: special zones
    /// that only the cluster's list names and those that lack public addresses for it, those with a
    /// shortage, and those whose subnets do not hold its maximum as it starts, or full of pods.
    avoided: [ZoneSet; 4],
    favoured: ZoneSet,
    /// The zones that `remove_pools` takes node pools out of.
    vacated: ZoneSet,
    /// The zones that it takes over from the pool that it replaces, before any others.
    pub(crate) inherited: &'a [ZoneName],
}

impl<'a> Options<'a> {
    pub(super) fn new(
        resolved: &'a Resolved<'a>,
        pool: &'a Pool,
        preferences: &Preferences,
        vacated: ZoneSet,
    ) -> Self {
        let pool_lists = resolved.lists(Some(pool));
        let zones = pool.wanted_zones.max(pool.inherited_zones.len());
        let parts = pool.per_zone.map_or(zones as u32, |layout| layout.pool_count);
        let addresses = pool.nodes.min_nodes.checked_div(parts).unwrap_or(0).max(1);
        let full = preferences.full.get(&pool.name).copied().unwrap_or_default();
        let most_nodes = pool.nodes.max_nodes.max(pool.nodes.min_nodes).div_ceil(parts.max(1));
        let request = ZoneRequest {
            pool_lists,
            addresses,
            most_nodes,
            full,
            ..ZoneRequest::new(&pool.nodes, resolved.lists(None))
        };
        let constraints = Constraints::new(resolved, request);
        let is_public = wants_public_addresses(resolved, &pool.nodes.config);
        let private = if is_public { resolved.network.private_zones() } else { ZoneSet::EMPTY };
        let [tiny, small] = constraints.too_small_for(pool.nodes.max_nodes.div_ceil(parts.max(1)));
        let [short, tiny, small] = [constraints.listed.short, tiny, small]
            .map(|zones| if preferences.avoids_weak_zones { zones } else { ZoneSet::EMPTY });
        Self {
            pool,
            avoided: [(resolved.index.special - pool_lists.named) | private, short, tiny, small],
            favoured: preferences.favoured,
            vacated,
            // A borrowed account has other names for the zones.
            inherited: if resolved.index.is_borrowed() { &[] } else { &pool.inherited_zones },
            constraints,
        }
    }

    pub(crate) fn cluster(&self) -> &'a Cluster {
        self.constraints.resolved.cluster
    }

    pub(crate) fn index(&self) -> &'a RegionIndex<'a> {
        self.constraints.resolved.index
    }

    /// Whether it is known where each of its members is. If not, they stay as they are.
    pub(crate) fn knows_its_zones(&self) -> bool {
        let mut members = self.pool.members.iter();
        members.all(|member| self.constraints.resolved.can_locate(&member.node_pool))
    }

    pub(crate) fn has_own_zones(&self) -> bool {
        self.constraints.request.pool_lists.listed.is_some()
    }

    /// Whether its zones may be chosen so that the cluster has fewer.
    pub(super) fn shares_zones(&self) -> bool {
        !self.has_own_zones()
            && (self.pool.per_zone.is_none() || !self.cluster().conventions.numbers_zones())
    }

    /// The usable zones besides `held`, in groups. Each is used up before the next is touched.
    fn tiers(&self, held: ZoneSet) -> impl Iterator<Item = ZoneSet> {
        let mut rest = self.constraints.usable() - held;
        std::iter::from_fn(move || {
            let best = self.avoided.iter().fold(rest, |best, &avoided| {
                if (best - avoided).is_empty() { best } else { best - avoided }
            });
            rest = rest - best;
            (!best.is_empty()).then_some(best)
        })
    }

    /// The zones that are down, or that the request or the operator keeps new node pools out of.
    pub(super) fn excluded_or_down(&self) -> ZoneSet {
        use Reason::*;
        let open = self.constraints.passing(|reason| {
            matches!(
                reason,
                Unavailable
                    | ExcludedByOperator
                    | ExcludedByPool
                    | ExcludedByCluster
                    | NotInAllowedZones
            )
        });
        self.index().all - open
    }

    /// The usable zones besides `held`, by tier, and then by the pool's list. Without one, zones
    /// that are shared or vacated come first, and the rest go by name.
    pub(super) fn best_first(&self, held: ZoneSet) -> Vec<usize> {
        let favoured = if self.shares_zones() { self.favoured } else { ZoneSet::EMPTY };
        let groups = self.tiers(held).flat_map(|tier| [tier & favoured, tier - favoured]);
        let vacated = if self.has_own_zones() { ZoneSet::EMPTY } else { self.vacated };
        let groups = groups.flat_map(|group| [group & vacated, group - vacated]);
        groups.flat_map(|group| self.in_listed_order(group)).collect()
    }

    pub(super) fn in_listed_order(&self, zones: ZoneSet) -> Vec<usize> {
        match &self.constraints.request.pool_lists.listed {
            Some(listed) => listed.iter().copied().filter(|&zone| zones.contains(zone)).collect(),
            None => zones.iter().collect(),
        }
    }

    /// For `count` zones besides `held`: those that it must take, and its choice for the rest.
    pub(super) fn demand(&self, held: ZoneSet, count: usize) -> (ZoneSet, Demand) {
        let mut forced = ZoneSet::EMPTY;
        for tier in self.tiers(held) {
            if forced.len() + tier.len() >= count {
                return (forced, Demand { zones: tier, count: count - forced.len() });
            }
            forced |= tier;
        }
        (forced, Demand { zones: ZoneSet::EMPTY, count: 0 })
    }
}
