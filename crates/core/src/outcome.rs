//! What the planner answers.

use std::collections::BTreeMap;

use crate::discovery::Discovered;
use crate::names::{MachineType, Name, ZoneName};
use crate::offerings::Zone;
use crate::violation::Violations;

/// What a cluster should have.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The main pool's node pools, then the other pools' by name, then the unclaimed ones.
    pub node_pools: Vec<NodePool>,
    /// What to remove, once all of `node_pools` is ready.
    pub removals: Vec<NodePool>,
    /// Every zone that `node_pools` uses, by name.
    pub zones: Vec<Zone>,
    /// The offerings that the plan was made from.
    pub discovered: Vec<Discovered>,
    /// What the caller should know.
    pub notices: Vec<Notice>,
}

/// A node pool in a plan.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodePool {
    /// Its identity.
    pub name: Name,
    /// The pool that it belongs to, if known.
    pub pool: Option<Name>,
    /// As requested.
    pub machine_types: Vec<MachineType>,
    /// In an order that never changes. Empty: non-zonal.
    pub zones: Vec<ZoneName>,
    /// What to do with it.
    pub action: Action,
    /// What to ask the cloud for. Set only when it is created or updated.
    pub resolved_machine_types: Vec<MachineType>,
}

/// What to do with a node pool.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// It is new.
    Create,
    /// It stays as it is.
    Keep,
    /// Its machine types changed, or zones were appended.
    Update,
    /// The request asked for it to go.
    Remove,
}

/// Whether a cluster can be placed: it can if there are no problems.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// Every problem.
    pub problems: Vec<Problem>,
    /// What else the caller should know.
    pub notices: Vec<Notice>,
}

/// Why there is no plan.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The request contradicts itself, in a way that only the region's zone IDs could show.
    #[error(transparent)]
    Malformed(#[from] Violations),
    /// The pools cannot be placed.
    #[error("{}", .0.iter().map(|problem| problem.message.as_str()).collect::<Vec<_>>().join("\n"))]
    Problems(Vec<Problem>),
}

/// Why a pool cannot be placed.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// The kind of problem.
    pub reason: ProblemReason,
    /// Unset if the problem is the whole cluster's.
    pub pool: Option<Name>,
    /// For the end user: what is wrong, and what would work.
    pub message: String,
    /// The machine types concerned, as requested.
    pub machine_types: Vec<MachineType>,
    /// How many zones the pool needs.
    pub required_zones: usize,
    /// The zones that it could have.
    pub usable_zones: Vec<ZoneName>,
    /// For each other zone of the region, why not.
    pub unusable_zones: BTreeMap<ZoneName, String>,
}

/// The kinds of [`Problem`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ProblemReason {
    /// Fewer zones are usable than the pool needs.
    TooFewZones,
    /// The region has no such machine type.
    NotOfferedInRegion,
    /// The operator's rules keep the machine type out of the region.
    NotAllowedInRegion,
    /// A node pool's new machine type is missing from a zone that it is in.
    NotOfferedInCurrentZone,
    /// A list of zones names one that the region does not have.
    UnknownZone,
    /// A new node pool's name is taken, or the cloud would reject it.
    BadNodePoolName,
    /// The change cannot be made to node pools that are running.
    RequiresReplacement,
}

/// Something that the caller should know about a plan that is sound.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Notice {
    /// The kind of notice.
    pub kind: NoticeKind,
    /// Unset if it concerns no one pool.
    pub pool: Option<Name>,
    /// For the end user.
    pub message: String,
}

/// The kinds of [`Notice`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoticeKind {
    /// An untouched node pool is in a zone that no longer offers its type.
    OfferingWithdrawn,
    /// Non-zonal node pools stand in for zonal ones.
    NonZonalFill,
    /// Checks that depend on zone names wait for the cluster's own account.
    ZoneNamesUnchecked,
    /// A node pool stays in zones that the request would not choose today.
    ZonesRetained,
    /// An existing node pool belongs to no pool of the request, and is kept.
    Unclaimed,
    /// A pool has fewer zones than it wants, as its minimum allows.
    FewerZones,
    /// An exclusion or a removal matched nothing.
    Unmatched,
}

impl Problem {
    pub(crate) fn new(reason: ProblemReason, pool: Option<&Name>, message: String) -> Self {
        Self {
            reason,
            pool: pool.cloned(),
            message,
            machine_types: Vec::new(),
            required_zones: 0,
            usable_zones: Vec::new(),
            unusable_zones: BTreeMap::new(),
        }
    }
}

impl Verdict {
    pub(crate) fn refuse(&mut self, reason: ProblemReason, pool: Option<&Name>, message: String) {
        self.problems.push(Problem::new(reason, pool, message));
    }

    pub(crate) fn note(&mut self, kind: NoticeKind, pool: Option<&Name>, message: String) {
        self.notices.push(Notice { kind, pool: pool.cloned(), message });
    }
}
