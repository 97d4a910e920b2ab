//! A plan in the making.

use std::collections::BTreeSet;
use std::ops::Range;

use super::cover::Demand;
use super::options::Options;
use crate::capacity::Placed;
use crate::names::Name;
use crate::outcome::Action;
use crate::request::Existing;
use crate::resolve::{Resolved, SubnetList};
use crate::violation::Violations;
use crate::zone_set::ZoneSet;

pub(crate) struct Draft<'a> {
    pub(crate) resolved: &'a Resolved<'a>,
    pub(crate) pools: Vec<PoolDraft<'a>>,
    /// The node pools of `pools`, and then the unclaimed ones that stay.
    pub(crate) placed: Vec<Placed<'a>>,
    /// By name.
    pub(crate) removed: Vec<Placed<'a>>,
    /// The zones that the cluster uses, once all pools are placed.
    pub(crate) used: ZoneSet,
    /// What the platform's control plane needs, and the zones that it could have.
    pub(crate) control_plane: Option<Demand>,
    /// The names of all existing node pools.
    pub(crate) taken: BTreeSet<&'a Name>,
    /// Spanning pools whose zones are still to be chosen.
    pub(super) unplaced: Vec<OpenChoice>,
    /// What per-zone pools that took their zones by name would take instead.
    pub(super) movable: Vec<Demand>,
    /// Surplus node pools that a pool claimed by their name alone, and that so count as unclaimed.
    pub(super) surplus: Vec<(&'a Existing, &'a Name)>,
    pub(super) violations: Violations,
}

/// How one pool has fared.
pub(crate) struct PoolDraft<'a> {
    pub(crate) options: Options<'a>,
    /// It gets a node pool, a zone or other machines.
    pub(crate) launches: bool,
    pub(crate) refusal: Option<Refusal<'a>>,
    /// The node pools that it keeps for want of `allow_replacement`, and those that would come instead.
    pub(crate) withheld: Option<[Vec<Name>; 2]>,
    /// The places of its node pools in the draft.
    pub(super) parts: Range<usize>,
    /// Those that it had when it was refused, which are no part of the draft.
    pub(super) unfinished: Vec<Placed<'a>>,
}

/// Why a pool has no place.
#[derive(Clone, Copy)]
pub(crate) enum Refusal<'a> {
    /// This member spans zones and the pool is per zone, or the other way round.
    OtherShape(&'a Existing),
    NotInRegion,
    /// Even with the zones that its members hold.
    TooFewZones {
        held: ZoneSet,
        needed: usize,
    },
    /// It would have enough zonal node pools if its non-zonal ones were replaced.
    TooFewZonal {
        zonal: usize,
        needed: usize,
    },
}

/// A spanning pool that has a choice.
pub(super) struct OpenChoice {
    /// Its place among the draft's node pools.
    pub(super) position: usize,
    /// The zones that it takes whatever the others do.
    pub(super) forced: ZoneSet,
    pub(super) demand: Demand,
}

impl<'a> Draft<'a> {
    /// A pool's node pools, as far as it got.
    pub(crate) fn parts_of<'d>(&'d self, pool: &'d PoolDraft<'a>) -> &'d [Placed<'a>] {
        if pool.refusal.is_some() { &pool.unfinished } else { &self.placed[pool.parts.clone()] }
    }

    pub(crate) fn removes(&self, name: &Name) -> bool {
        self.removed.binary_search_by(|gone| gone.name.cmp(name)).is_ok()
    }

    pub(super) fn remove(&mut self, existing: &'a Existing, pool: Option<&'a Name>) {
        let subnets = SubnetList::listed(&self.resolved.network, &existing.subnets);
        self.removed.push(Placed { subnets, ..Placed::as_it_is(existing, pool, Action::Remove) });
    }
}
