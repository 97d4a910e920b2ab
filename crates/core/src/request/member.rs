//! How a running node pool differs from what its pool asks for.

use super::existing::Existing;
use crate::names::MachineType;
use crate::nodes::ValidNodes;
use crate::settings::Machine;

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
    pub(super) fn new(mut node_pool: Existing, wanted: &ValidNodes, machines: &[Machine]) -> Self {
        // What was asked for by an alias's name was created as what that resolves to.
        for running in
            node_pool.nodes.machine_types.iter_mut().filter(|_| node_pool.asked_as.is_none())
        {
            let Machine { requested, resolved, .. } = &machines[*running];
            let is_its_alias = |&&at: &&usize| {
                machines[at].requested == *requested && machines[at].resolved != *resolved
            };
            *running = *wanted.machine_types.iter().find(is_its_alias).unwrap_or(running);
        }

        let running = &node_pool.nodes;
        let resolved = |&at: &usize| &machines[at].resolved;
        let has_other_types = running.has_types()
            && !are_same_types(
                running.machine_types.iter().map(resolved),
                wanted.machine_types.iter().map(resolved),
            );
        let requested = wanted.machine_types.iter().map(|&at| &machines[at].requested);
        // A changed alias rolls no nodes.
        let keeps_its_types = !wanted.has_types()
            || node_pool
                .asked_as
                .as_ref()
                .is_some_and(|names| are_same_types(names.iter(), requested));
        let retyped = (has_other_types && !keeps_its_types) || changes_accelerator(running, wanted);

        let is_changed = retyped
            || running.stated_spot().zip(wanted.stated_spot()).is_some_and(|(old, new)| old != new)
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
fn changes_accelerator(running: &ValidNodes, wanted: &ValidNodes) -> bool {
    let both_have_types = running.has_types() && wanted.has_types();
    running.accelerator != wanted.accelerator && (both_have_types || running.accelerator.is_some())
}
