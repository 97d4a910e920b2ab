//! What the planner answers.

use crate::findings::{Notice, Problem, QuotaNeed};
use crate::names::{MachineType, Name, SubnetId, ZoneName};
use crate::node_config::NodeConfig;
use crate::offerings::{Discovered, Zone};
use crate::specification::Accelerator;
use crate::violation::Violations;

/// What a cluster should have.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The main pool's node pools, then the other pools' by name, then the unclaimed ones.
    pub node_pools: Vec<NodePool>,
    /// What to remove, once all of `node_pools` is ready.
    pub removals: Vec<NodePool>,
    /// Every zone that `node_pools` uses, and any that the control plane needs besides, by name.
    pub zones: Vec<Zone>,
    /// The offerings that the plan was made from.
    pub discovered: Vec<Discovered>,
    /// What the caller should know.
    pub notices: Vec<Notice>,
    /// The quotas that the pools draw on, if they give node counts.
    pub quotas: Vec<QuotaNeed>,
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
    /// The subnets of its zones.
    pub subnets: Vec<SubnetId>,
    /// Its share of its pool's nodes.
    pub min_nodes: u32,
    /// Its share of its pool's most nodes.
    pub max_nodes: u32,
    /// Nodes that an upgrade adds for a while.
    pub max_surge: u32,
    /// Its nodes are spot machines.
    pub spot: bool,
    /// The cards to add to each node.
    pub accelerator: Option<Accelerator>,
    /// What each node is set up with.
    pub node_config: NodeConfig,
    /// As `existing` says, so that a plan that is sent back still says it.
    pub has_volumes: bool,
}

/// What to do with a node pool.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// It is new.
    Create,
    /// It stays as it is.
    Keep,
    /// Its machines changed, or zones were appended.
    Update,
    /// The request asked for it to go.
    Remove,
}

/// Why a request has no answer.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// The request is at fault, in a way that only the facts could show.
    #[error(transparent)]
    Malformed(#[from] Violations),
    /// The pools cannot be placed.
    #[error("{}", .0.iter().map(|problem| problem.message.as_str()).collect::<Vec<_>>().join("\n"))]
    Problems(Vec<Problem>),
    /// The answer depends on something that the cloud did not tell, and may tell later.
    #[error("{0}")]
    Outage(String),
    /// Its [`Budget`](crate::Budget) was told to stop.
    #[error("the work was stopped before it had an answer")]
    Stopped,
}
