//! What a cluster's file can tell and the API has no field for. Only a [`Check`](crate::Check)
//! reads it, and each default means what a request to the API means.

use super::input::ClusterRequest;

/// How far a cluster has come.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// `existing` runs as it is written.
    #[default]
    Running,
    /// `existing` is yet to be created, so all its nodes need quota and addresses.
    New,
    /// It may be new or running, as with a manifest. Quotas and a cloud's free addresses are not
    /// checked, and what would hold only for a new cluster is a notice.
    MaybeNew,
    /// This is what runs, and `existing` is wanted instead. Node pools are matched by name: each
    /// is new, changed, running or removed, unless it has a [`Replacement`].
    Changed(Box<ClusterRequest>),
}

impl Stage {
    /// Whether `existing` is known to be what is wanted, and not what runs.
    pub fn says_what_is_wanted(&self) -> bool {
        matches!(self, Self::New | Self::Changed(_))
    }
}

/// When a node pool is created, if it takes the place of the running one of its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Replacement {
    /// While the old one runs, so both need quota at once.
    BeforeRemoval,
    /// Once the old one is gone.
    AfterRemoval,
}

/// What reads a cluster's file, where that has rules beyond the platform's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tool {
    /// It picks the cluster's zones if the file gives no subnets outside Local Zones.
    Eksctl,
    /// It divides an AWS cluster's addresses among at most eight zones.
    Kyma,
    /// Its plan says itself what is replaced, so any other change is one that can be made.
    Terraform,
}

impl Tool {
    /// How many zones it picks for a cluster in `region`, if the file gives none.
    pub fn picked_zones(self, region: &str) -> usize {
        match self {
            Self::Eksctl if region.eq_ignore_ascii_case("us-east-1") => 2,
            Self::Eksctl => 3,
            _ => 0,
        }
    }
}

/// How a node pool gets its zones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ZoneSource {
    /// Its `zones`, or else those of all its `subnets`. With neither, it is non-zonal.
    #[default]
    Listed,
    /// Those of the cluster's that offer all its types: the zones of its `subnet_group`, or with
    /// none, those that the cluster's [`Tool`] picks.
    Cluster,
    /// Some of its `subnets`, and it is unknown which. Only what holds for every choice is a problem.
    SomeSubnets,
    /// Nothing tells, so it is checked only against its region.
    Unknown,
}

/// The subnets that a cluster's control plane is in.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ControlPlane {
    /// Whichever of the cluster's zones the platform accepts.
    #[default]
    AnySubnets,
    /// All of these: names of `planned_subnets`, or IDs. The path of one is `control_plane[i]`.
    Subnets(Vec<String>),
    /// Some of these, and it is unknown which. Only what holds for every choice is a problem.
    SomeSubnets(Vec<String>),
    /// Somewhere that the file does not tell, or on an Outpost.
    Unknown,
}

/// A subnet that a request describes itself, so that no cloud need be asked.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlannedSubnet {
    /// Unique in the request. A node pool's `subnets` may hold it.
    pub name: String,
    /// By name or ID. Blank if subnets span the region, or if only the cloud knows.
    pub zone: String,
    /// An IPv4 CIDR. Blank if it is unknown.
    pub range: String,
    /// The cloud's ID, if the subnet exists already. A live cloud is asked whether `zone` is true.
    pub id: String,
    /// Whether it gives each new machine a public address. Unset if that is unknown.
    pub public_addresses: Option<bool>,
    /// The subnets among which it is listed.
    pub group: Option<SubnetGroup>,
}

/// Subnets of which a node pool takes those in its zones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct SubnetGroup {
    /// Where the file lists them, as advice names it: `vpc.subnets.private`, `availabilityZones`.
    pub list: &'static str,
    /// What its subnets are called: `private subnet`, `network`.
    pub noun: &'static str,
}

impl SubnetGroup {
    /// Two groups are the same if both `list` and `noun` are.
    pub const fn new(list: &'static str, noun: &'static str) -> Self {
        Self { list, noun }
    }
}
