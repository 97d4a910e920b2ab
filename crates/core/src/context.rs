//! One request beside its facts, indexed once for all that reads them.

use std::cell::Cell;

use crate::budget::Budget;
use crate::constraints::{Avoided, Network};
use crate::facts::{FactSource, Facts};
use crate::limits;
use crate::names::ZoneName;
use crate::region_index::{Offer, RegionIndex};
use crate::request::{Cluster, Existing, Hardware};
use crate::zone_set::ZoneSet;

/// How much of a cluster is looked at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    /// What the request's pools may change.
    Changes,
    /// Every running node pool too, for notices.
    Everything,
    /// Every existing node pool too, for problems.
    AsWritten { not_created: bool },
}

impl Scope {
    pub(crate) const RUNNING: Self = Self::AsWritten { not_created: false };
    pub(crate) const NOT_CREATED: Self = Self::AsWritten { not_created: true };

    pub(crate) fn is_as_written(self) -> bool {
        matches!(self, Self::AsWritten { .. })
    }
}

pub(crate) struct Context<'a> {
    pub(crate) cluster: &'a Cluster,
    pub(crate) facts: &'a Facts,
    pub(crate) scope: Scope,
    pub(crate) budget: &'a Budget,
    pub(crate) index: RegionIndex<'a>,
    pub(crate) network: Network<'a>,
    pub(crate) avoided: Avoided<'a>,
    /// What the latest draft's problems have spent on listing zones.
    pub(crate) zone_list_bytes: Cell<usize>,
    /// The position of the first machine that is past the limit on lookups.
    looked_up_below: usize,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        cluster: &'a Cluster,
        facts: &'a Facts,
        scope: Scope,
        budget: &'a Budget,
    ) -> Self {
        let index = RegionIndex::new(&cluster.region, &cluster.machines, facts);
        let mut running =
            cluster.machines.iter().enumerate().filter(|(_, machine)| !machine.wanted);
        Self {
            cluster,
            facts,
            scope,
            budget,
            network: Network::new(cluster, facts, &index),
            avoided: Avoided::new(cluster, facts, &index),
            index,
            zone_list_bytes: Cell::new(0),
            looked_up_below: running.nth(limits::MACHINE_TYPES).map_or(usize::MAX, |(at, _)| at),
        }
    }

    pub(crate) fn is_borrowed(&self) -> bool {
        self.facts.source == FactSource::BorrowedAccount
    }

    /// Whether a node pool that is checked as it stands is, or may be, yet to be created.
    pub(crate) fn is_new(&self, node_pool: &Existing) -> bool {
        (self.scope == Scope::NOT_CREATED || self.cluster.layout.may_be_new)
            && (node_pool.before.is_none() || node_pool.replacement.is_some())
    }

    /// Whether the cluster is known to have been created.
    pub(crate) fn is_created(&self) -> bool {
        let layout = &self.cluster.layout;
        let may_be_new = self.scope == Scope::NOT_CREATED || layout.may_be_new;
        layout.before.is_some() || (!may_be_new && self.cluster.existing().next().is_some())
    }

    /// Whether this is a check of node pools that run, with no pool to plan beside them.
    pub(crate) fn launches_nothing(&self) -> bool {
        let cluster = self.cluster;
        let is_no_growth = || {
            cluster.layout.before.is_some() && cluster.existing().all(Existing::launches_nothing)
        };
        cluster.pools.is_empty() && (self.scope == Scope::RUNNING || is_no_growth())
    }

    /// Whether it is known which of the facts' zones a node pool is in.
    pub(crate) fn can_locate(&self, node_pool: &Existing) -> bool {
        !node_pool.is_zonal() || !(self.is_borrowed() || node_pool.zones.is_empty())
    }

    /// The zones of running node pools, as far as their names mean the facts' zones.
    pub(crate) fn zones_of<'z>(&self, lists: impl Iterator<Item = &'z Vec<ZoneName>>) -> ZoneSet {
        if self.is_borrowed() { ZoneSet::EMPTY } else { self.index.set_of(lists.flatten()) }
    }

    pub(crate) fn offers<'s>(
        &'s self,
        hardware: &'s Hardware,
    ) -> impl Iterator<Item = &'s Offer<'s>> + Clone {
        hardware.machines.iter().map(|&machine| &self.index.offers[machine])
    }

    /// Why the offerings of a running node pool's types are unknown, if they are.
    pub(crate) fn why_unknown(&self, hardware: &Hardware) -> Option<String> {
        let unwanted = hardware.machines.iter().filter(|&&at| !self.cluster.machines[at].wanted);
        unwanted.copied().find_map(|at| match self.facts.unanswered() {
            _ if at >= self.looked_up_below => Some(format!(
                "the cluster runs more than the limit of {} machine types",
                limits::MACHINE_TYPES
            )),
            Some((names, cause)) if names.contains(&self.cluster.machines[at].resolved) => {
                Some(cause.to_string())
            }
            _ => None,
        })
    }

    /// Whether a zone that the region lacks is spelt as another region's name, label or ID.
    pub(crate) fn is_foreign(&self, zone: &ZoneName) -> bool {
        fn region_code(id: &ZoneName) -> Option<&str> {
            id.as_str().split_once('-').map(|(code, _)| code)
        }
        let mut codes = self.index.zones.iter().map(|zone| zone.id.as_ref().and_then(region_code));
        let is_foreign_id = zone.is_spelt_as_id()
            && !self.index.zones.is_empty()
            && codes.all(|code| code.is_some_and(|code| Some(code) != region_code(zone)));
        self.index.by_name(zone).is_none()
            && (is_foreign_id || self.cluster.conventions.is_foreign(self.index.region, zone))
    }

    /// The subject of a sentence about what the region has. A snapshot never speaks as the cloud.
    pub(crate) fn region_subject(&self) -> String {
        match self.facts.source {
            FactSource::Snapshot => format!("the snapshot of region {}", self.index.region),
            _ => format!("region {}", self.index.region),
        }
    }
}
