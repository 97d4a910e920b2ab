//! The first release's kinds of problem and notice, which can gain no variant.

use super::{NoticeTopic, ProblemKind};

/// The first [`ProblemKind`]s. A later one is given as the nearest of these.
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

/// The first [`NoticeTopic`]s. A later one is given as the nearest of these.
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

impl From<ProblemKind> for ProblemReason {
    fn from(kind: ProblemKind) -> Self {
        match kind {
            ProblemKind::TooFewZones
            | ProblemKind::QuotaExceeded
            | ProblemKind::BadSubnet
            | ProblemKind::PodRangeTooSmall
            | ProblemKind::ZoneUnavailable => Self::TooFewZones,
            ProblemKind::NotOfferedInRegion | ProblemKind::UnsuitableMachineType => {
                Self::NotOfferedInRegion
            }
            ProblemKind::NotAllowedInRegion | ProblemKind::PlatformRule => Self::NotAllowedInRegion,
            ProblemKind::NotOfferedInCurrentZone => Self::NotOfferedInCurrentZone,
            ProblemKind::UnknownZone => Self::UnknownZone,
            ProblemKind::BadNodePoolName => Self::BadNodePoolName,
            ProblemKind::RequiresReplacement | ProblemKind::VolumesStranded => {
                Self::RequiresReplacement
            }
        }
    }
}

impl From<NoticeTopic> for NoticeKind {
    fn from(topic: NoticeTopic) -> Self {
        match topic {
            NoticeTopic::OfferingWithdrawn | NoticeTopic::Architecture => Self::OfferingWithdrawn,
            NoticeTopic::NonZonalFill => Self::NonZonalFill,
            NoticeTopic::ZoneNamesUnchecked | NoticeTopic::Unchecked => Self::ZoneNamesUnchecked,
            NoticeTopic::ZonesRetained | NoticeTopic::Shortage | NoticeTopic::ZoneVacated => {
                Self::ZonesRetained
            }
            NoticeTopic::Unclaimed => Self::Unclaimed,
            NoticeTopic::FewerZones
            | NoticeTopic::CannotReachMax
            | NoticeTopic::CannotSurge
            | NoticeTopic::Shrinks => Self::FewerZones,
            NoticeTopic::Unmatched => Self::Unmatched,
        }
    }
}
