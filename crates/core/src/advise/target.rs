//! The pool or node pool whose machine types a remedy would replace.

use std::collections::BTreeSet;

use crate::budget::Budget;
use crate::catalogue::Originals;
use crate::facts::Facts;
use crate::field_path::Entry;
use crate::findings::{Edit, Finding, List};
use crate::names::{MachineType, distinct};
use crate::nodes::ValidNodes;
use crate::request::{Cluster, ClusterRequest, Existing, Pool, Replacement};
use crate::resolve::RegionIndex;

pub(super) struct Target<'a> {
    cluster: &'a Cluster,
    entry: Entry,
    /// A node pool's pool, if that asks for the same types and would bring them back.
    twin: Option<Entry>,
    pub(super) nodes: &'a ValidNodes,
    pub(super) pool: Option<&'a Pool>,
}

impl<'a> Target<'a> {
    pub(super) fn of(cluster: &'a Cluster, finding: &Finding, budget: &Budget) -> Option<Self> {
        budget.spend(2 * (cluster.pools.len() + cluster.unclaimed.len()));
        let pool = cluster.pools.iter().find(|pool| finding.pool.as_ref() == Some(&pool.name));
        let pool = pool
            .filter(|pool| finding.problem().is_none() || finding.types_of == Some(pool.entry()));
        let Some(pool) = pool else {
            let (existing @ Existing { nodes, .. }, pool) = cluster
                .existing_with_pools()
                .find(|(one, _)| finding.types_of == Some(one.entry()))?;
            let twin = pool.filter(|pool| pool.nodes.machine_types == nodes.machine_types);
            let (entry, twin) = (existing.entry(), twin.map(Pool::entry));
            return Some(Self { cluster, entry, twin, nodes, pool: None });
        };
        // A check also reports a shortage of the types that a pool is about to give up.
        let is_about_pool = finding.problem().is_some()
            || cluster
                .machines_of(&pool.nodes)
                .all(|one| finding.machine_types.contains(&one.requested));
        is_about_pool.then_some(Self {
            cluster,
            entry: pool.entry(),
            twin: None,
            nodes: &pool.nodes,
            pool: Some(pool),
        })
    }

    /// Unset if any of the finding's types has no specification.
    pub(super) fn originals(&self, finding: &Finding, facts: &'a Facts) -> Option<Originals<'a>> {
        let settings = &self.cluster.settings;
        let resolved = finding.machine_types.iter().flat_map(|name| settings.resolve(name));
        Originals::new(resolved, self.cluster.asked(self.nodes), facts, settings)
    }

    pub(super) fn edit(&self, dropped: &[MachineType], added: Option<&MachineType>) -> Vec<Edit> {
        let names = self.cluster.machines_of(self.nodes).map(|machine| &machine.requested);
        let names = names.filter(|name| !dropped.contains(name)).chain(added);
        let entries = [self.entry].into_iter().chain(self.twin);
        entries.map(|entry| Edit::new(entry, List::MachineTypes, names.clone())).collect()
    }

    /// Whether it runs, on a platform that cannot give it another type.
    pub(super) fn must_be_replaced(&self, finding: &Finding) -> bool {
        let cluster = self.cluster;
        let runs = match (self.pool, cluster.before()) {
            (Some(pool), _) => !pool.members.is_empty(),
            (None, Some(before)) => {
                before.existing().any(|old| finding.node_pool.as_ref() == Some(&old.name))
            }
            (None, None) => true,
        };
        runs && !cluster.state.is_new()
            && cluster.platform.is_some_and(|one| !one.updates_in_place())
    }

    /// Has it created anew, in the zones that it has.
    pub(super) fn replace(&self, request: &mut ClusterRequest, index: &RegionIndex<'_>) {
        match (self.entry, self.pool) {
            (Entry::Pool(at), Some(pool)) => {
                let members = pool.members.iter().map(|member| &member.node_pool);
                let zones = members.clone().flat_map(|old| {
                    let subnets =
                        old.subnets.iter().filter(|_| old.is_zonal() && old.zones.is_empty());
                    old.zones.iter().chain(subnets.filter_map(|id| index.zone_of(id, self.cluster)))
                });
                request.pools[at].zones = distinct(zones.map(ToString::to_string).collect());
                let (gone, mut places) = (BTreeSet::from_iter(members.map(|old| old.index)), 0..);
                request.existing.retain(|_| !places.next().is_some_and(|at| gone.contains(&at)));
            }
            (Entry::NodePool(at), _) => {
                request.existing[at].traits.replacement = Some(Replacement::BeforeRemoval);
            }
            (Entry::Pool(_), None) => {}
        }
    }
}
