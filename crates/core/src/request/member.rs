//! How a running node pool differs from what its pool asks for.

use super::existing::Existing;
use super::nodes::Hardware;
use super::pool::Pool;
use crate::names::MachineType;
use crate::rules::Machine;

/// An existing node pool that a pool claims.
#[derive(Debug, Clone)]
pub(crate) struct Member {
    pub(crate) node_pool: Existing,
    /// Its pool now asks for other machine types or another accelerator.
    pub(crate) retyped: bool,
    /// That, or for another `spot` or `node_config`.
    pub(crate) is_changed: bool,
    /// It stays with other types than its pool's, because an alias has changed or the pool has none.
    pub(crate) has_own_types: bool,
}

impl Member {
    pub(super) fn new(mut node_pool: Existing, pool: &Pool, machines: &[Machine]) -> Self {
        let wanted = &pool.hardware;
        // What was asked for by an alias's name was created as what that resolves to.
        for running in
            node_pool.hardware.machines.iter_mut().filter(|_| node_pool.asked_as.is_none())
        {
            let Machine { requested, resolved, .. } = &machines[*running];
            let is_its_alias = |&&at: &&usize| {
                machines[at].requested == *requested && machines[at].resolved != *resolved
            };
            *running = *wanted.machines.iter().find(is_its_alias).unwrap_or(running);
        }

        let running = &node_pool.hardware;
        let resolved = |&at: &usize| &machines[at].resolved;
        let has_other_types = !running.machines.is_empty()
            && !are_same_types(
                running.machines.iter().map(resolved),
                wanted.machines.iter().map(resolved),
            );
        let requested = wanted.machines.iter().map(|&at| &machines[at].requested);
        // A changed alias rolls no nodes.
        let keeps_its_types = wanted.machines.is_empty()
            || node_pool
                .asked_as
                .as_ref()
                .is_some_and(|names| are_same_types(names.iter(), requested));
        let retyped = (has_other_types && !keeps_its_types) || changes_accelerator(running, wanted);

        let is_changed = retyped
            || node_pool.stated_spot().zip(pool.stated_spot()).is_some_and(|(old, new)| old != new)
            || wanted.config.changes_from(&running.config).next().is_some();
        Self { node_pool, retyped, is_changed, has_own_types: has_other_types && keeps_its_types }
    }
}

/// In any order.
pub(crate) fn are_same_types<'a>(
    left: impl Iterator<Item = &'a MachineType> + Clone,
    right: impl Iterator<Item = &'a MachineType> + Clone,
) -> bool {
    left.clone().all(|name| right.clone().any(|other| other == name))
        && right.clone().all(|name| left.clone().any(|other| other == name))
}

/// One that is left out with the types is as the pool says.
fn changes_accelerator(running: &Hardware, wanted: &Hardware) -> bool {
    let both_have_types = !running.machines.is_empty() && !wanted.machines.is_empty();
    running.accelerator != wanted.accelerator && (both_have_types || running.accelerator.is_some())
}
