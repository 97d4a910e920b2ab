//! The zone planner of zoneplan: pure, synchronous and free of any cloud.
//!
//! A [`ClusterRequest`] is checked into a [`Cluster`], which says what it [`Needs`] to have looked
//! up. The caller gathers those [`Facts`], and [`Cluster::plan`] answers with zones or with every
//! reason why not.
//!
//! ```
//! use zoneplan_core::*;
//!
//! let mut pool = PoolRequest::default();
//! pool.name = "gpu".into();
//! pool.machine_types = vec!["g1.large".into()];
//! let mut request = ClusterRequest::default();
//! request.region = "north".into();
//! request.pools = vec![pool];
//!
//! let cluster = Cluster::from_request(&request, &Rules::default())?;
//! assert_eq!(cluster.needs_to_plan().offerings, ["g1.large".parse()?]);
//!
//! let zones = Zones::new([Zone::new("n1".parse()?), Zone::new("n2".parse()?)])?;
//! let offered = Offered::from([("g1.large".parse()?, ["n2".parse()?].into())]);
//! let facts = Facts::new(FactSource::OwnAccount, zones, Availability::from(offered));
//! assert_eq!(cluster.plan(&facts)?.node_pools[0].zones, ["n2".parse()?]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Each group is a layer, which imports only from itself and the groups before it.

// Names and facts.
mod alias;
mod budget;
mod conventions;
mod facts;
mod field_path;
pub mod limits;
mod names;
mod naming;
mod near;
mod node_config;
mod offerings;
mod platform;
mod price;
mod quantity;
mod rules;
mod series;
mod specification;
mod violation;
mod zone_entry;
mod zone_set;

// What is said about a request.
mod findings;
mod outcome;
mod requirements;

// The request.
mod request;

// Constraints.
mod constraints;
mod context;
mod region_index;

// Launch.
mod counts;
mod launch;
mod placed;

// Placement.
mod planner;

// The check, and the plan that has passed it.
mod check;
mod plan;

// The catalogue, and the other calls.
mod catalogue;
mod discovery;
mod karpenter;
mod spread;

// What only earlier releases' callers use.
mod released;

pub use alias::Alias;
pub use budget::Budget;
pub use catalogue::{Alternatives, FoundTypes, TypeSearch, TypeSearchRequest};
pub use check::{Check, CheckReport, Replacements};
pub use conventions::{Conventions, SubnetCni, TypeNames, ZoneNames};
pub use discovery::Discovery;
pub use facts::{
    AccountNames, Availability, Cards, Catalogue, Draw, FactSource, Facts, Needs, Node, Quota,
    QuotaRules, QuotaTable, QuotaUnit, Quotas, Reading, Restriction, SelectedSubnets, Subnet,
    SubnetSelector, SubnetTags, Unread, ZoneIds,
};
pub use field_path::{FieldPath, Step};
pub use findings::{
    Notice, NoticeKind, NoticeTopic, Problem, ProblemKind, ProblemReason, QuotaNeed, Remedy, Rule,
    RuleKind, UnknownRule, Verdict,
};
pub use karpenter::{
    Karpenter, KarpenterOffers, KarpenterPool, KarpenterRequest, RequirementRequest,
};
pub use names::{InvalidValue, MachineType, Name, Region, SubnetId, SubnetPath, ZoneName};
pub use naming::{Naming, Placement, zone_strategy};
pub use near::edit_distance;
pub use node_config::NodeConfig;
pub use offerings::{Discovered, MachineOffering, Offered, Offerings, Zone, Zones};
pub use outcome::{Action, NodePool, Plan, PlanError};
pub use platform::Platform;
pub use price::{Price, Prices};
pub use quantity::quantity;
pub use released::{ClusterSpec, NodePoolSpec, PoolSpec, Refusal, Vantage, plan, validate};
pub use request::{
    Cluster, ClusterRequest, NodePoolRequest, PerZoneSpec, PoolRequest, PoolSet, ShortageRequest,
};
pub use request::{ControlPlane, PlannedSubnet, Replacement, Stage, SubnetGroup, Tool, ZoneSource};
pub use request::{PodAddressing, PodNetwork, Purchase};
pub use rules::{RegionRule, Rules};
pub use specification::{
    Accelerator, Architecture, Attributes, DiskSupport, NetworkInterfaces, Specification,
    Specifications,
};
pub use spread::{
    ReplicaGroup, Spread, SpreadConstraint, SpreadSpec, Strategy, ZONE_ID_LABEL, ZONE_LABEL, spread,
};
pub use violation::{Violation, Violations};
pub use zone_entry::{TypePattern, ZoneEntry};
