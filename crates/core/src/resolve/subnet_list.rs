//! The subnets of one node pool.

use super::network::Network;
use crate::names::{SubnetId, ZoneName};
use crate::request::Existing;

/// A large cluster's node pools have a million subnets between them. So those are held by their
/// positions in the [`Network`], and named only for an answer.
#[derive(Clone, Default)]
pub(crate) struct SubnetList<'a> {
    /// Those that the request lists for it.
    listed: &'a [SubnetId],
    /// As many of `listed` as are known, and then those that it gets from the cluster.
    known: Vec<usize>,
    /// How many of `listed` are not in `known`.
    unknown: usize,
}

impl<'a> SubnetList<'a> {
    pub(crate) fn listed(network: &Network<'_>, listed: &'a [SubnetId]) -> Self {
        let known: Vec<usize> = listed.iter().filter_map(|id| network.position(id)).collect();
        Self { listed, unknown: listed.len() - known.len(), known }
    }

    /// For a node pool in `zones`. One that runs keeps its own, since platforms replace it otherwise.
    pub(crate) fn for_zones(
        network: &Network<'_>,
        zones: &[ZoneName],
        existing: Option<&'a Existing>,
    ) -> Self {
        let keeping = existing.filter(|existing| !existing.subnets.is_empty());
        let mut list = Self::listed(network, keeping.map_or(&[], |existing| &existing.subnets));
        let served = keeping.map_or(0, |existing| existing.zones.len());
        let regional = keeping.is_none().then_some(None);
        let gained = zones.iter().skip(served).map(Some).chain(regional);
        let own = list.known.len();
        for position in gained.flat_map(|zone| network.usable_in(zone)) {
            if !list.known[..own].contains(position) {
                list.known.push(*position);
            }
        }
        list
    }

    /// These subnets of the cluster's, and no others.
    pub(crate) fn at(known: Vec<usize>) -> Self {
        Self { known, ..Self::default() }
    }

    /// The positions of those that are known.
    pub(crate) fn known(&self) -> &[usize] {
        &self.known
    }

    /// The positions of those that are known to span the region.
    pub(crate) fn regional(&self, network: &Network<'_>) -> impl Iterator<Item = usize> {
        self.known.iter().copied().filter(network.is_in(None))
    }

    pub(crate) fn is_all_known(&self) -> bool {
        self.unknown == 0
    }

    pub(crate) fn len(&self) -> usize {
        self.known.len() + self.unknown
    }

    pub(crate) fn ids(&self, network: &Network<'a>) -> impl Iterator<Item = &'a SubnetId> {
        self.listed.iter().chain(self.added(network))
    }

    /// Whether the node pool runs in one of several that span the region, and does not say which.
    pub(crate) fn is_ambiguous(&self, network: &Network<'_>, existing: Option<&Existing>) -> bool {
        existing.is_some_and(|existing| existing.subnets.is_empty())
            && self.regional(network).count() > 1
    }

    /// Those that an answer names. It never guesses, because a wrong one would have the node pool
    /// replaced.
    pub(crate) fn for_answer(
        &self,
        network: &Network<'a>,
        existing: Option<&Existing>,
    ) -> Vec<SubnetId> {
        if self.is_ambiguous(network, existing) {
            return Vec::new();
        }
        self.ids(network).cloned().collect()
    }

    /// Those that it gets from the cluster.
    pub(crate) fn added(&self, network: &Network<'a>) -> impl Iterator<Item = &'a SubnetId> {
        let added = &self.known[self.listed.len() - self.unknown..];
        added.iter().map(|&position| network.known[position].id)
    }
}
