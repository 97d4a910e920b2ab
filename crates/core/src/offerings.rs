//! What a cloud says about one region.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use crate::limits;
use crate::names::{InvalidValue, MachineType, ZoneName};
use crate::price::Price;
use crate::specification::Specification;

/// The zones of each machine type, under the cloud's own spelling of it.
///
/// A type that the region lacks has no entry. One with no zones is for non-zonal node pools only.
pub type Offered = BTreeMap<MachineType, Arc<[ZoneName]>>;

/// An availability zone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Zone {
    /// As the account calls it.
    pub name: ZoneName,
    /// The same in every account.
    pub id: Option<ZoneName>,
    /// An edge zone or the like: used only when a request names it.
    pub special: bool,
    /// Down or closed: nothing new is placed in it.
    pub unavailable: bool,
}

impl Zone {
    /// An ordinary, healthy zone with no ID.
    pub fn new(name: ZoneName) -> Self {
        Self { name, id: None, special: false, unavailable: false }
    }
}

/// A region's zones: each once, by name, and at most [`limits::ZONES`]. Cheap to clone.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Zones(Arc<[Zone]>);

impl Zones {
    /// Sorts the zones. Of two with one name, the first counts.
    pub fn new(zones: impl IntoIterator<Item = Zone>) -> Result<Self, InvalidValue> {
        let mut zones: Vec<Zone> = zones.into_iter().collect();
        zones.sort_by(|left, right| left.name.cmp(&right.name));
        zones.dedup_by(|later, earlier| later.name == earlier.name);
        if zones.len() > limits::ZONES {
            let (found, most) = (zones.len(), limits::ZONES);
            return Err(InvalidValue(format!("{found} zones are more than the limit of {most}")));
        }
        Ok(Self(zones.into()))
    }
}

impl Deref for Zones {
    type Target = [Zone];

    fn deref(&self) -> &[Zone] {
        &self.0
    }
}

/// A machine type, and where it can be had.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MachineOffering {
    /// As the cloud spells it.
    pub machine_type: MachineType,
    /// By name.
    pub zones: Vec<ZoneName>,
    /// What it is made of.
    pub specification: Specification,
    /// As a stand-in: where it falls short of the type that it replaces, or far exceeds it.
    pub drawbacks: Vec<String>,
    /// From the operator's prices.
    pub hourly_price: Option<Price>,
}

/// The available zones that offer one machine type.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Discovered {
    /// As requested.
    pub machine_type: MachineType,
    /// By name.
    pub zones: Vec<ZoneName>,
}
