//! A plan in the making.

use std::collections::{BTreeMap, BTreeSet};

use super::cover::Demand;
use super::options::Options;
use super::placement::OpenChoice;
use super::{Preferences, per_zone, platform_rules, running, spanning};
use crate::constraints::{ListReader, Selection};
use crate::context::Context;
use crate::findings::{Notice, Problem, ProblemKind, Rule, Verdict};
use crate::names::{Name, zone_list};
use crate::outcome::{Action, NodePool, PlanError};
use crate::placed::Placed;
use crate::request::{Existing, Member, Pool};
use crate::violation::Violations;
use crate::zone_set::ZoneSet;
use crate::{counts, launch};

pub(crate) struct Draft<'a> {
    pub(super) context: &'a Context<'a>,
    pub(crate) placed: Vec<Placed<'a>>,
    pub(crate) removals: Vec<NodePool>,
    pub(crate) verdict: Verdict,
    pub(crate) cluster_lists: Selection,
    /// The zones that the cluster uses, once all pools are placed.
    pub(crate) used: ZoneSet,
    /// The zones that any list asks for outright.
    pub(crate) named: ZoneSet,
    /// Spanning pools whose zones are still to be chosen.
    pub(super) unplaced: Vec<OpenChoice>,
    /// What per-zone pools that took their zones by name would take instead.
    pub(super) movable: Vec<Demand>,
    /// What the platform's control plane needs.
    pub(super) control_plane: Option<Demand>,
    /// Surplus node pools that a pool claimed by their name alone, and that so count as unclaimed.
    pub(super) released: Vec<(&'a Existing, &'a Name)>,
    /// The names of all existing node pools.
    pub(super) taken: BTreeSet<&'a Name>,
    /// Zones that did not answer, and on which the answer depends.
    pub(crate) awaited: ZoneSet,
    pub(super) violations: Violations,
}

impl<'a> Draft<'a> {
    /// Decides all but the zones of the spanning pools that have a choice.
    pub(super) fn lay_out(context: &'a Context<'a>, preferences: &Preferences) -> Self {
        let cluster = context.cluster;
        context.zone_list_bytes.set(0);
        let (mut reader, mut verdict) = (ListReader::new(context), Verdict::default());
        let lists =
            reader.read(None, &cluster.allowed_zones, &cluster.excluded_zones, &mut verdict);
        let mut draft = Self {
            context,
            placed: Vec::with_capacity(cluster.pools.len()),
            removals: Vec::new(),
            verdict,
            cluster_lists: Selection::ANYWHERE,
            used: ZoneSet::EMPTY,
            named: lists.named,
            unplaced: Vec::with_capacity(cluster.pools.len()),
            movable: Vec::new(),
            control_plane: None,
            released: Vec::new(),
            taken: cluster.existing().map(|node_pool| &node_pool.name).collect(),
            awaited: ZoneSet::EMPTY,
            violations: Violations::default(),
        };
        context.network.check_subnets(context, &mut draft.verdict, &mut draft.violations);
        running::check_regions(context, &mut draft.verdict);

        let removed = cluster.unclaimed.iter().filter(|old| cluster.removals.cover(old));
        let vacated = context.zones_of(removed.map(|old| &old.zones));
        for pool in context.budget.until_stopped(&cluster.pools) {
            let pool_lists = reader.read(
                Some(&pool.name),
                &pool.zones,
                &pool.excluded_zones,
                &mut draft.verdict,
            );
            draft.named |= pool_lists.named;
            let options = Options::new(context, pool, &lists, &pool_lists, preferences, vacated);
            draft.lay_out_pool(pool, &options);
        }
        let has_zones = (!cluster.subnets.is_empty() && cluster.conventions.zonal_subnets)
            || cluster.planned_subnets.iter().any(|subnet| subnet.zone.is_some())
            || cluster.existing().any(Existing::is_zonal);
        if reader.left_unchecked
            || context.avoided.left_unchecked
            || (context.is_borrowed() && has_zones)
        {
            let cause = "Zone names and subnets differ between accounts, so the checks that depend on them wait for the cluster's own account";
            draft.verdict.note(Rule::ZoneNamesUnchecked, None, cause.to_owned());
        }
        draft.keep_or_remove_unclaimed();
        draft.control_plane = platform_rules::control_plane(context, &lists, &mut draft.verdict);
        Self { cluster_lists: lists, ..draft }
    }

    fn lay_out_pool(&mut self, pool: &'a Pool, options: &Options<'_>) {
        let (first, earlier_problems) = (self.placed.len(), self.verdict.problems.len());
        if !options.check_shape(&mut self.verdict) {
            return;
        }
        platform_rules::check_pool(self.context, pool, &mut self.verdict);
        running::note_unchecked_accelerator(
            self.context,
            Some(&pool.name),
            &pool.hardware,
            &mut self.verdict,
        );
        if !pool.members.iter().all(|member| self.context.can_locate(&member.node_pool)) {
            running::keep_unlocated(pool, options, self);
        } else if let Some(layout) = pool.per_zone {
            per_zone::lay_out(pool, options, layout, self);
        } else {
            spanning::lay_out(pool, options, self);
        }

        let node_pools = &mut self.placed[first..];
        let changes = node_pools.iter().any(|placed| placed.node_pool.action != Action::Keep);
        let choices = if options.inherited.is_empty() { options.usable.len() } else { 0 };
        for placed in node_pools.iter_mut() {
            placed.spare_zones = choices.saturating_sub(pool.wanted_zones);
        }
        if pool.counts.is_some() {
            counts::deal(self.context, pool, &mut Vec::from_iter(node_pools));
        }
        let lacks_zones = self.verdict.problems[earlier_problems..].iter().any(|problem| {
            matches!(problem.kind, ProblemKind::TooFewZones | ProblemKind::NotOfferedInRegion)
        });
        let silent = self.context.index.unreachable - self.context.index.unavailable;
        if lacks_zones {
            self.awaited |= silent & options.constraints.permitted();
        } else if changes {
            self.awaited |= silent & options.constraints.request.pool_lists.named;
        }
    }

    /// Adds one of a pool's node pools, which is new unless it is a `member`.
    pub(super) fn add(&mut self, node_pool: NodePool, pool: &'a Pool, member: Option<&'a Member>) {
        let stays = node_pool.action == Action::Keep || pool.hardware.machines.is_empty();
        let own = member.filter(|member| member.has_own_types && stays);
        let hardware = own.map_or(&pool.hardware, |member| &member.node_pool.hardware);
        self.placed.push(Placed {
            pool: Some(pool),
            is_changed: member.is_some_and(|member| member.is_changed),
            ..Placed::new(node_pool, hardware, member.map(|member| &member.node_pool))
        });
    }

    pub(super) fn remove(&mut self, existing: &Existing, pool: Option<&Name>) {
        let node_pool = running::as_it_is(self.context, existing, pool, Action::Remove);
        self.removals.push(NodePool { subnets: existing.subnets.clone(), ..node_pool });
    }

    fn keep_or_remove_unclaimed(&mut self) {
        let (context, cluster) = (self.context, self.context.cluster);
        let released = std::mem::take(&mut self.released).into_iter();
        let mut unclaimed = Vec::from_iter(released.map(|(existing, pool)| (existing, Some(pool))));
        unclaimed.extend(cluster.unclaimed.iter().map(|existing| (existing, None)));
        unclaimed.sort_by_key(|(existing, _)| &existing.name);
        for (existing, claimant) in unclaimed {
            let (name, pool) = (&existing.name, existing.pool.as_ref());
            if cluster.removals.cover(existing) {
                self.remove(existing, pool.or(claimant));
                continue;
            }
            // A check is about node pools as they stand, which need no pool.
            if !context.scope.is_as_written() {
                let cause = format!("Node pool {name} belongs to no requested pool, and is kept");
                let notice = Notice::new(Rule::Unclaimed, pool.or(Some(name)), cause)
                    .remedy("List it in remove_pools to remove it");
                self.verdict.notices.push(notice.at(name, existing.zones.clone()));
                running::note_withdrawn(
                    context,
                    existing,
                    pool,
                    &existing.hardware,
                    false,
                    &mut self.verdict,
                );
            }
            let node_pool = running::as_it_is(context, existing, pool, Action::Keep);
            self.placed.push(Placed::new(node_pool, &existing.hardware, Some(existing)));
        }
        self.removals.sort_by(|left, right| left.name.cmp(&right.name));
        for name in &cluster.removals.unmatched {
            let cause = format!("remove_pools lists {name}, which matches no existing node pool");
            self.verdict.note(Rule::Unmatched, None, cause);
        }
    }

    /// The checks that need every pool to be placed.
    pub(super) fn check(&mut self) {
        self.check_size();
        if self.context.budget.is_stopped() || self.violations.total() > 0 {
            return;
        }
        self.note_unmatched_replacements();
        self.check_vacated_zones();
        counts::note_shrinking(&self.placed, &mut self.verdict);
        self.check_new_names();
        self.note_shortages();
        platform_rules::check_node_pools(self.context, &self.placed, &mut self.verdict);
        launch::check(self.context, &self.placed, &mut self.verdict);
    }

    /// The draft, unless it is no answer at all.
    pub(crate) fn conclude(mut self) -> Result<Self, PlanError> {
        if self.context.budget.is_stopped() {
            return Err(PlanError::Stopped);
        }
        std::mem::take(&mut self.violations).finish(Some(()))?;
        if self.awaited.is_empty() {
            return Ok(self);
        }
        let zones = zone_list(&self.context.index.names(self.awaited));
        Err(PlanError::Outage(format!(
            "{zones} did not answer, and the request depends on what is offered there"
        )))
    }

    fn check_new_names(&mut self) {
        let cluster = self.context.cluster;
        let node_pools = self.placed.iter().map(|placed| &placed.node_pool);
        let created = node_pools.filter(|node_pool| node_pool.action == Action::Create);
        let is_generated = |node_pool: &NodePool| node_pool.pool.as_ref() != Some(&node_pool.name);
        let mut uses: BTreeMap<&Name, usize> = BTreeMap::new();
        if created.clone().any(is_generated) {
            for node_pool in created.clone() {
                *uses.entry(&node_pool.name).or_default() += 1;
            }
        }

        for node_pool in created {
            let name = &node_pool.name;
            let flaw = if self.taken.contains(name) {
                Some("belongs to an existing node pool".to_owned())
            } else if !is_generated(node_pool) {
                None
            } else if uses[name] > 1 {
                Some("another pool needs too".to_owned())
            } else {
                cluster.conventions.broken_name_rule(name, cluster.platform)
            };
            if let (Some(flaw), Some(pool)) = (flaw, &node_pool.pool) {
                let cause = format!("Pool {pool} needs the node pool name {name}, which {flaw}");
                let problem =
                    Problem::new(Rule::GeneratedName, Some(pool), cause).remedy("Rename the pool");
                self.verdict.problems.push(problem.at(name, node_pool.zones.clone()));
            }
        }
    }
}
