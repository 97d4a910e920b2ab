//! Where machine types and added accelerators can be had.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::names::{MachineType, ZoneName};
use crate::offerings::Offered;
use crate::specification::Specifications;

/// Where machine types are offered to one account, and what the cloud said of the other places.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Availability {
    /// Where the account can have each type.
    pub offered: Offered,
    /// Where a type exists, but not for this account. `offered` leaves those places out.
    pub restricted: BTreeMap<MachineType, Restriction>,
    /// The zones that did not answer, so that what they offer is unknown.
    pub unreachable: Vec<ZoneName>,
}

impl From<Offered> for Availability {
    fn from(offered: Offered) -> Self {
        Self { offered, ..Self::default() }
    }
}

/// Where an account may not have a machine type.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Restriction {
    /// Anywhere in the region.
    Region,
    /// In these zones.
    Zones(Arc<[ZoneName]>),
}

/// A region's machine types: all of them, or those that a listing was asked about.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Catalogue {
    /// Where each is offered.
    pub availability: Arc<Availability>,
    /// What each is made of. It may hold other regions' types too.
    pub specifications: Arc<Specifications>,
}

/// The accelerators that can be added to a machine: for each model in lower case, the zones that have it,
/// with the most that one machine can take there.
pub type Accelerators = BTreeMap<String, BTreeMap<ZoneName, u32>>;
