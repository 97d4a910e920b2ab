//! The entries of `remove_pools`, checked against what the pools claim.

use std::collections::{BTreeMap, BTreeSet};

use super::existing::Existing;
use super::pool::Pool;
use crate::limits;
use crate::names::Name;
use crate::violation::Violations;

#[derive(Debug, Clone, Default)]
pub(crate) struct Removals {
    /// Each entry, with its place in the request.
    entries: BTreeMap<Name, usize>,
    /// Those that name nothing that exists.
    pub(crate) unmatched: Vec<(Name, usize)>,
}

impl Removals {
    pub(super) fn read(listed: &[String], violations: &mut Violations) -> Self {
        let mut removals = Self::default();
        for (index, text) in
            violations.at_most("remove_pools", listed, limits::NODE_POOLS).iter().enumerate()
        {
            if let Some(name) = violations.parse(format_args!("remove_pools[{index}]"), text) {
                removals.entries.entry(name).or_insert(index);
            }
        }
        removals
    }

    pub(super) fn match_up(
        &mut self,
        pools: &[Pool],
        unclaimed: &[Existing],
        violations: &mut Violations,
    ) {
        if self.entries.is_empty() {
            return;
        }

        let mut matched = BTreeSet::new();
        for node_pool in unclaimed {
            matched.extend(std::iter::once(&node_pool.name).chain(&node_pool.pool));
        }
        for pool in pools {
            self.refuse(&pool.name, pool, violations);
            // A pool may let go of a surplus that it claims by name alone. Only planning tells which.
            let may_release = pool.members.len() > pool.node_pool_count()
                && pool.per_zone.is_some_and(|layout| !layout.allow_replacement);
            for node_pool in pool.members.iter().map(|member| &member.node_pool) {
                if may_release && node_pool.pool.is_none() {
                    matched.insert(&node_pool.name);
                } else if node_pool.name != pool.name {
                    self.refuse(&node_pool.name, pool, violations);
                }
            }
        }
        let unmatched = self.entries.iter().filter(|(name, _)| !matched.contains(name));
        self.unmatched = unmatched.map(|(name, &index)| (name.clone(), index)).collect();
    }

    /// Records a violation if `name`, which `pool` claims, is listed.
    pub(crate) fn refuse(&self, name: &Name, pool: &Pool, violations: &mut Violations) {
        if let Some(index) = self.entries.get(name) {
            violations.add(
                format_args!("remove_pools[{index}]"),
                format_args!(
                    "{name:?} cannot be removed while the requested pool {:?} claims it",
                    pool.name
                ),
            );
        }
    }

    pub(crate) fn cover(&self, unclaimed: &Existing) -> bool {
        self.entry_for(unclaimed).is_some()
    }

    /// The entry that removes a node pool, with its place in the request.
    pub(crate) fn entry_for(&self, unclaimed: &Existing) -> Option<(&Name, usize)> {
        let mut names = std::iter::once(&unclaimed.name).chain(&unclaimed.pool);
        names.find_map(|name| self.entries.get_key_value(name)).map(|(name, &at)| (name, at))
    }
}
