//! The systems that create node pools, and what each of them refuses.

use std::fmt;

use crate::conventions::Conventions;
use crate::names::{Name, Region, ZoneName};

/// The zones in which EKS takes no subnet for a cluster, each with its region.
const REFUSED_BY_EKS: [(&str, &str); 3] =
    [("us-east-1", "use1-az3"), ("us-west-1", "usw1-az2"), ("ca-central-1", "cac1-az3")];

/// What will create a cluster's node pools.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    /// Gardener, on any cloud.
    Gardener,
    /// Amazon Elastic Kubernetes Service.
    Eks,
    /// Azure Kubernetes Service.
    Aks,
}

impl Platform {
    /// Whether it keeps a control plane out of the zone of this ID.
    pub fn refuses_zone(self, id: &ZoneName) -> bool {
        self == Self::Eks && REFUSED_BY_EKS.iter().any(|(_, refused)| *refused == id.as_str())
    }

    /// The ID of the zone of `region` that it refuses, if there is one.
    pub(crate) fn refused_zone_in(self, region: &Region) -> Option<&'static str> {
        let refused = REFUSED_BY_EKS.iter().find(|(name, _)| *name == region.as_str());
        refused.filter(|_| self == Self::Eks).map(|(_, id)| *id)
    }

    pub(crate) fn runs_on(self, conventions: &Conventions) -> bool {
        self == Self::Gardener || conventions.managed_platform == Some(self)
    }

    /// The zones that its control plane needs of the cluster's network.
    pub(crate) fn control_plane_zones(self) -> usize {
        if self == Self::Eks { 2 } else { 0 }
    }

    pub(crate) fn takes_several_types(self) -> bool {
        self == Self::Eks
    }

    /// Whether a running node pool can take another type, or one more zone.
    pub(crate) fn updates_in_place(self) -> bool {
        self == Self::Gardener
    }

    /// Whether a running node pool can take another value in this field of its `node_config`.
    pub(crate) fn reconfigures_in_place(self, field: &str) -> bool {
        self.updates_in_place() || (self == Self::Aks && field == "system")
    }

    /// Whether one cluster can have both zonal and non-zonal node pools.
    pub(crate) fn mixes_non_zonal(self) -> bool {
        self != Self::Gardener
    }

    /// The parts of a pool that must each have room for a node: how many, and what they are called.
    pub(crate) fn parts_that_need_a_node(
        self,
        node_pools: usize,
        zones: usize,
    ) -> Option<(usize, &'static str)> {
        match self {
            Self::Gardener => Some((zones, "zones")),
            Self::Eks => Some((node_pools, "node pools")),
            Self::Aks => None,
        }
    }

    /// The rule that a node pool's name breaks, if any.
    pub(crate) fn broken_name_rule(self, node_pool: &Name) -> Option<&'static str> {
        let name = node_pool.as_str();
        let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
        let (is_valid, rule) = match self {
            Self::Gardener => (
                name.len() <= 15
                    && name.chars().all(|letter| is_plain(letter) || letter == '-')
                    && name.starts_with(is_plain)
                    && name.ends_with(is_plain),
                "is not up to 15 lower-case letters, digits and inner dashes",
            ),
            Self::Eks => (name.chars().count() <= 63, "is longer than 63 characters"),
            Self::Aks => (
                name.len() <= 12
                    && name.chars().all(is_plain)
                    && name.starts_with(|first: char| first.is_ascii_lowercase()),
                "is not a lower-case letter and up to 11 more lower-case letters or digits",
            ),
        };
        (!is_valid).then_some(rule)
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Gardener => "Gardener",
            Self::Eks => "EKS",
            Self::Aks => "AKS",
        })
    }
}
