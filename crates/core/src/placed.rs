//! A node pool once it has its place, as placement hands it to the checks that follow.

use crate::constraints::{Network, SubnetList};
use crate::names::{SubnetId, ZoneName};
use crate::outcome::{Action, NodePool};
use crate::request::{Existing, Hardware, NodeCounts, Pool};

/// A node pool of a draft, with where it comes from.
#[derive(Clone)]
pub(crate) struct Placed<'a> {
    /// Without its subnets.
    pub(crate) node_pool: NodePool,
    pub(crate) subnets: SubnetList<'a>,
    pub(crate) pool: Option<&'a Pool>,
    pub(crate) existing: Option<&'a Existing>,
    /// What its new nodes are: its pool's, unless it stays with types of its own.
    pub(crate) hardware: &'a Hardware,
    /// It runs, and its pool asks for other machines.
    pub(crate) is_changed: bool,
    /// Its share of its pool's counts, if the pool gives any.
    pub(crate) counts: Option<NodeCounts>,
    /// How many more zones its pool could use than it wants.
    pub(crate) spare_zones: usize,
    /// Its zone was taken by name, and another would do.
    pub(crate) is_movable: bool,
}

impl<'a> Placed<'a> {
    /// One of no pool, with the counts that it has.
    pub(crate) fn new(
        node_pool: NodePool,
        hardware: &'a Hardware,
        existing: Option<&'a Existing>,
    ) -> Self {
        let NodeCounts { min, max } = existing.and_then(|old| old.counts).unwrap_or_default();
        Self {
            node_pool: NodePool { min_nodes: min, max_nodes: max, ..node_pool },
            subnets: SubnetList::default(),
            pool: None,
            existing,
            hardware,
            is_changed: false,
            counts: None,
            spare_zones: 0,
            is_movable: false,
        }
    }

    /// Each pool's node pools, which lie side by side, and then all the unclaimed ones.
    pub(crate) fn by_pool(placed: &[Self]) -> impl Iterator<Item = &[Self]> {
        let name = |placed: &Self| placed.pool.map(|pool| &pool.name);
        placed.chunk_by(move |left, right| name(left) == name(right))
    }

    /// Whether the plan creates, changes or grows it.
    pub(crate) fn is_touched(&self) -> bool {
        let running = self.pool.zip(self.existing).zip(self.counts);
        self.node_pool.action != Action::Keep
            || running.is_some_and(|((pool, existing), counts)| pool.grows(existing, counts))
    }

    /// The zones in which it does not yet run the machines that it is to have.
    pub(crate) fn zones_of_new_machines(&self) -> &[ZoneName] {
        &self.node_pool.zones[if self.is_changed { 0 } else { self.earlier_zones() }..]
    }

    /// The node pool as an answer gives it.
    pub(crate) fn into_node_pool(self, network: &Network<'a>) -> NodePool {
        NodePool { subnets: self.subnets.for_answer(network, self.existing), ..self.node_pool }
    }

    /// The subnets of which it has some, if it is not known which.
    pub(crate) fn candidate_subnets(&self) -> &'a [SubnetId] {
        self.existing.map_or(&[], |existing| &existing.layout.candidate_subnets)
    }

    /// How many of its zones, which come first, it has already.
    pub(crate) fn earlier_zones(&self) -> usize {
        self.existing.map_or(0, |existing| existing.zones.len())
    }

    /// How many of its zones, which come first, are not for the planner to choose.
    pub(crate) fn fixed_zones(&self) -> usize {
        let inherited = self.pool.map_or(&[][..], |pool| &pool.inherited_zones);
        let zones = self.node_pool.zones.iter().take_while(|zone| inherited.contains(zone));
        self.earlier_zones().max(zones.count())
    }
}
