//! Where one pool can go, and the node pools that it makes there.

use std::fmt::Display;

use super::cover::Demand;
use super::{Draft, Preferences, running};
use crate::constraints::{Cause, Constraints, Reason, Selection, ZoneRequest};
use crate::context::Context;
use crate::findings::{Notice, Rule, Verdict};
use crate::launch;
use crate::names::{Name, ZoneName, zone_list};
use crate::outcome::{Action, NodePool};
use crate::region_index::RegionIndex;
use crate::request::{Cluster, Existing, Member, Pool};
use crate::zone_set::ZoneSet;

pub(super) struct Options<'a> {
    pub(super) pool: &'a Pool,
    pub(super) constraints: Constraints<'a>,
    pub(super) usable: ZoneSet,
    /// The zones that it takes only if no others will do, the most avoided first: special zones
    /// that only the cluster's list names and those that lack public addresses for it, those with a
    /// shortage, and those whose subnets do not hold its maximum as it starts, or full of pods.
    avoided: [ZoneSet; 4],
    favoured: ZoneSet,
    /// The zones that `remove_pools` takes node pools out of.
    vacated: ZoneSet,
    /// The zones that it takes over from the pool that it replaces, before any others.
    pub(super) inherited: &'a [ZoneName],
}

impl<'a> Options<'a> {
    pub(super) fn new(
        context: &'a Context<'a>,
        pool: &'a Pool,
        cluster_lists: &'a Selection,
        pool_lists: &'a Selection,
        preferences: &Preferences,
        vacated: ZoneSet,
    ) -> Self {
        let zones = pool.wanted_zones.max(pool.inherited_zones.len());
        let parts = pool.per_zone.map_or(zones as u32, |layout| layout.pool_count);
        let addresses =
            pool.counts.and_then(|counts| counts.min.checked_div(parts)).unwrap_or(0).max(1);
        let full = preferences.full.get(&pool.name).copied().unwrap_or_default();
        let request = ZoneRequest {
            pool_lists,
            addresses,
            full,
            ..ZoneRequest::new(&pool.hardware, cluster_lists)
        };
        let constraints = Constraints::new(context, request);
        let is_public = launch::wants_public_addresses(context, &pool.hardware.config);
        let private = if is_public { context.network.private_zones() } else { ZoneSet::EMPTY };
        let [tiny, small] = constraints.too_small_for(pool.max_nodes.div_ceil(parts.max(1)));
        let [short, tiny, small] = [constraints.listed.short, tiny, small]
            .map(|zones| if preferences.avoids_weak_zones { zones } else { ZoneSet::EMPTY });
        Self {
            pool,
            usable: constraints.usable(),
            avoided: [(context.index.special - pool_lists.named) | private, short, tiny, small],
            favoured: preferences.favoured,
            vacated,
            // A borrowed account has other names for the zones.
            inherited: if context.is_borrowed() { &[] } else { &pool.inherited_zones },
            constraints,
        }
    }

    pub(super) fn cluster(&self) -> &'a Cluster {
        self.constraints.context.cluster
    }

    pub(super) fn index(&self) -> &'a RegionIndex<'a> {
        &self.constraints.context.index
    }

    pub(super) fn has_own_zones(&self) -> bool {
        self.constraints.request.pool_lists.listed.is_some()
    }

    /// Whether its zones may be chosen so that the cluster has fewer.
    pub(super) fn shares_zones(&self) -> bool {
        !self.has_own_zones()
            && (self.pool.per_zone.is_none() || !self.cluster().conventions.numbers_zones())
    }

    /// The usable zones besides `held`, in groups. Each is used up before the next is touched.
    fn tiers(&self, held: ZoneSet) -> impl Iterator<Item = ZoneSet> {
        let mut rest = self.usable - held;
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

    pub(super) fn create(&self, name: Name, zones: Vec<ZoneName>) -> NodePool {
        self.node_pool(name, zones, Action::Create)
    }

    /// A member as it stays: updated if its machines change or it `grows`, and otherwise kept.
    pub(super) fn carry_over(
        &self,
        member: &Member,
        grows: bool,
        draft: &mut Draft<'_>,
    ) -> NodePool {
        let (context, existing, pool) = (self.constraints.context, &member.node_pool, self.pool);
        let action = if member.is_changed || grows { Action::Update } else { Action::Keep };
        let verdict = &mut draft.verdict;
        if action == Action::Keep {
            let hardware = if member.has_own_types { &existing.hardware } else { &pool.hardware };
            let mut machines = context.cluster.machines_of(hardware);
            let is_looked_up = !hardware.machines.is_empty()
                && !pool.is_unchanged_main()
                && machines.all(|machine| machine.wanted);
            running::note_withdrawn(
                context,
                existing,
                Some(&pool.name),
                hardware,
                is_looked_up,
                verdict,
            );
        } else if self.constraints.is_in_region() && context.can_locate(existing) {
            // A type that the whole region lacks is reported once, for the pool.
            let lacking = self.without_hardware(&existing.zones);
            if !lacking.is_empty() {
                verdict.problems.push(self.not_offered_in_current_zone(member, lacking));
            }
            draft.awaited |= context.index.unreachable & context.index.set_of(&existing.zones);
        }
        let mut node_pool = self.node_pool(existing.name.clone(), existing.zones.clone(), action);
        if node_pool.machine_types.is_empty() {
            node_pool.machine_types = context.cluster.types_as_given(existing);
        }
        // What only `existing` says must not be lost when the plan is applied, or sent back.
        node_pool.spot = pool.stated_spot().unwrap_or(existing.spot);
        node_pool.node_config = node_pool.node_config.or(&existing.hardware.config);
        if member.retyped {
            node_pool.node_config.architecture = pool.hardware.config.architecture;
        }
        node_pool.has_volumes = existing.has_volumes;
        node_pool
    }

    /// Says so if a member stays in zones that would not be chosen today.
    pub(super) fn note_ruled_out(&self, member: &Member, verdict: &mut Verdict) {
        let Existing { name, zones, .. } = &member.node_pool;
        let notice = self.retained_in(&format_args!("Node pool {name} stays in"), zones);
        verdict
            .notices
            .extend(notice.map(|notice| Notice { node_pool: Some(name.clone()), ..notice }));
    }

    /// The notice for those of a running node pool's `zones` that would not be chosen today.
    pub(super) fn retained_in(&self, opening: &dyn Display, zones: &[ZoneName]) -> Option<Notice> {
        let constraints = &self.constraints;
        let permitted = constraints.passing(|reason| {
            // It runs there, so the platform took it.
            reason != Reason::RefusedByPlatform
                && matches!(reason.cause(), Cause::Policy | Cause::Request)
        });
        let zones = running::outside(self.index(), permitted, zones);
        if zones.is_empty() {
            return None;
        }
        let is_operators =
            running::outside(self.index(), constraints.listed.excluded, &zones).is_empty();
        let why =
            if is_operators { "the operator excludes" } else { "this request would not choose" };
        let names = zone_list(&zones);
        let cause = format!("{opening} {names}, which {why}: volumes cannot leave a zone");
        Some(Notice { zones, ..self.notice(Rule::ZonesRetained, cause) })
    }

    pub(super) fn note_if_fewer_zones(&self, zones: usize, verdict: &mut Verdict) {
        let Pool { name, wanted_zones, .. } = self.pool;
        if zones < *wanted_zones {
            let cause = format!(
                "Pool {name} has {zones} of the {wanted_zones} zones that it wants, as min_zone_count allows"
            );
            verdict.notices.push(self.notice(Rule::FewerZones, cause));
        }
    }

    pub(super) fn notice(&self, rule: Rule, cause: String) -> Notice {
        Notice::new(rule, Some(&self.pool.name), cause).about(self.constraints.requested_types())
    }

    fn node_pool(&self, name: Name, zones: Vec<ZoneName>, action: Action) -> NodePool {
        let mut resolved_machine_types = Vec::new();
        if action != Action::Keep {
            resolved_machine_types.reserve_exact(self.pool.hardware.machines.len());
            let names = self.constraints.offers().filter_map(|offer| offer.cloud_name);
            for (position, name) in names.clone().enumerate() {
                // Aliases of one type lead to the same entry of the facts.
                if !names.clone().take(position).any(|earlier| std::ptr::eq(earlier, name)) {
                    resolved_machine_types.push(name.clone());
                }
            }
        }
        NodePool {
            name,
            pool: Some(self.pool.name.clone()),
            machine_types: self.constraints.requested_types(),
            zones,
            action,
            resolved_machine_types,
            subnets: Vec::new(),
            min_nodes: 0,
            max_nodes: 0,
            max_surge: self.pool.max_surge,
            spot: self.pool.spot,
            accelerator: self.pool.hardware.accelerator.clone(),
            node_config: self.pool.hardware.config.clone(),
            has_volumes: false,
        }
    }
}
