//! One request beside its facts, indexed once for all that reads them.

use std::borrow::Cow;
use std::cell::{Cell, LazyCell};
use std::collections::{BTreeMap, BTreeSet};

use super::avoided::Avoided;
use super::lists::Selection;
use super::locate::locate;
use super::network::Network;
use super::pick::Pick;
use super::region::{Offer, RegionIndex};
use crate::budget::Budget;
use crate::facts::{FactSource, Facts};
use crate::limits;
use crate::names::ZoneName;
use crate::nodes::ValidNodes;
use crate::outcome::PlanError;
use crate::request::{Cluster, Existing, Pool};
use crate::zone_set::ZoneSet;

pub(crate) struct Resolved<'a> {
    /// With its zones and subnets as the request gives them.
    pub(crate) requested: &'a Cluster,
    /// With each zone by name, and each node pool located.
    pub(crate) cluster: &'a Cluster,
    pub(crate) facts: &'a Facts,
    pub(crate) budget: &'a Budget,
    pub(crate) index: &'a RegionIndex<'a>,
    pub(crate) network: Network<'a>,
    pub(crate) avoided: Avoided<'a>,
    /// Set if its tool picks the cluster's zones.
    pub(crate) pick: Option<Pick>,
    /// The zones that may have each other's names in the cluster's account.
    pub(crate) uncertain: ZoneSet,
    /// The lists of the pools that have any, by their places, and the cluster's.
    lists: BTreeMap<Option<usize>, Selection>,
    /// The position of the first machine that is past the limit on lookups.
    pub(crate) looked_up_below: usize,
    /// What the latest verdict has spent on listing zones.
    pub(crate) zone_list_bytes: Cell<usize>,
}

/// Resolves a cluster for the time of some `work`. `facts` are [in its own zone
/// names](Cluster::in_own_zone_names).
pub(crate) fn resolve<T>(
    cluster: &Cluster,
    facts: &Facts,
    budget: &Budget,
    work: impl FnOnce(&Resolved<'_>) -> Result<T, PlanError>,
) -> Result<T, PlanError> {
    let index = RegionIndex::new(&cluster.region, &cluster.conventions, &cluster.machines, facts);
    work(&Resolved::new(cluster, &*locate(cluster, &index)?, &index, budget))
}

impl<'a> Resolved<'a> {
    fn new(
        requested: &'a Cluster,
        cluster: &'a Cluster,
        index: &'a RegionIndex<'a>,
        budget: &'a Budget,
    ) -> Self {
        let occupied =
            LazyCell::new(|| BTreeSet::from_iter(cluster.existing().flat_map(|one| &one.zones)));
        let pools =
            cluster.pools.iter().map(|one| (Some(one.index), &one.zones, &one.excluded_zones));
        let lists = pools.chain([(None, &cluster.allowed_zones, &cluster.excluded_zones)]);
        let lists = lists.filter_map(|(whose, wanted, excluded)| {
            Some((whose, Selection::read(index, wanted, excluded, |zone| occupied.contains(zone))?))
        });
        let mut running = cluster.machines.iter().enumerate().filter(|(_, one)| !one.wanted);
        Self {
            requested,
            cluster,
            facts: index.facts,
            budget,
            index,
            network: Network::new(cluster, index),
            avoided: Avoided::of(cluster, index),
            pick: Pick::new(cluster, index),
            uncertain: uncertain_zones(cluster, index),
            lists: lists.collect(),
            looked_up_below: running.nth(limits::MACHINE_TYPES).map_or(usize::MAX, |(at, _)| at),
            zone_list_bytes: Cell::new(0),
        }
    }

    /// The cluster as it runs, if the request is a change to it.
    pub(crate) fn before(&self) -> Option<Self> {
        Some(Self::new(self.requested.before()?, self.cluster.before()?, self.index, self.budget))
    }

    /// One pool's lists, or with no pool the cluster's.
    pub(crate) fn lists(&self, pool: Option<&Pool>) -> &Selection {
        self.lists.get(&pool.map(|pool| pool.index)).unwrap_or(Selection::ANYWHERE)
    }

    pub(crate) fn all_lists(&self) -> impl Iterator<Item = &Selection> {
        self.lists.values()
    }

    /// Whether it is known which of the facts' zones a node pool is in.
    pub(crate) fn can_locate(&self, node_pool: &Existing) -> bool {
        !node_pool.is_zonal() || !(self.index.is_borrowed() || node_pool.zones.is_empty())
    }

    /// The zones of running node pools, as far as their names mean the facts' zones.
    pub(crate) fn zones_of<'z>(&self, lists: impl Iterator<Item = &'z Vec<ZoneName>>) -> ZoneSet {
        if self.index.is_borrowed() { ZoneSet::EMPTY } else { self.index.set_of(lists.flatten()) }
    }

    pub(crate) fn offers<'n>(
        &self,
        nodes: &'n ValidNodes,
    ) -> impl Iterator<Item = &'a Offer<'a>> + Clone + use<'a, 'n> {
        let offers = &self.index.offers;
        nodes.machine_types.iter().map(|&machine| &offers[machine])
    }
}

fn uncertain_zones(cluster: &Cluster, index: &RegionIndex<'_>) -> ZoneSet {
    let facts = index.facts;
    let is_recorded = facts.source == FactSource::Snapshot && cluster.conventions.zone_ids;
    // Choosing a snapshot vouches for its names in a plan. Zones that a check is given come from elsewhere.
    let is_open = || {
        facts.has_unvouched_names(index.region)
            || (!cluster.state.is_trusted()
                && cluster.conventions.maps_zones_by_account(index.region))
    };
    if !is_recorded || !is_open() {
        return ZoneSet::EMPTY;
    }
    let known = facts.zone_ids(&cluster.zone_ids);
    (index.all - index.special).filter(|at| !known.settles(&index.zones[at]))
}

impl Cluster {
    /// The facts with each zone under the name by which this cluster is answered.
    pub(crate) fn in_own_zone_names<'a>(&self, facts: &'a Facts) -> Cow<'a, Facts> {
        facts.named_for(&self.region, &self.zone_ids, |known| {
            // A list that serves every region has names that say nothing of this one.
            let is_local = |zone: &ZoneName| !self.conventions.is_foreign(&self.region, zone);
            let short = self.shortages.iter().flat_map(|shortage| &shortage.zones);
            let before = self.before().into_iter().flat_map(Self::own_zones);
            let mut given = self.own_zones().chain(self.listed_zones()).chain(short).chain(before);
            // A tool's file takes names, whether or not it has any yet.
            self.tool().describes_network || given.any(|zone| known.lacks(zone) && is_local(zone))
        })
    }
}
