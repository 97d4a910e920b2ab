//! What is known about a region and an account, and what is not.

mod availability;
mod needs;
mod quota;
mod subnet;
mod zone_names;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

pub use availability::{Accelerators, Availability, Catalogue, Restriction};
pub use needs::Needs;
pub use quota::{Draw, Node, Quota, QuotaRules, QuotaTable, QuotaUnit, Quotas};
pub use subnet::{SelectedSubnets, Subnet, SubnetSelector, SubnetTags};
pub use zone_names::{AccountNames, ZoneIds};

use crate::names::{MachineType, SubnetId};
use crate::offerings::Zones;
use crate::specification::{Specification, Specifications};

/// A fact, or why it is not known.
pub type Reading<T> = Result<T, Unread>;

/// Why a fact is not known. It reads as the end of a sentence.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unread {
    /// Nothing needed it.
    #[error("it was not looked up")]
    NotAsked,
    /// The answers come from a file that does not hold it.
    #[error("no live cloud is asked")]
    NoLiveCloud,
    /// It belongs to an account, and the one at hand is not the cluster's.
    #[error("the account is borrowed, and the cluster's own may differ")]
    BorrowedAccount,
    /// The lookup failed, for this cause.
    #[error("{0}")]
    Failed(String),
}

/// Who gave the facts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FactSource {
    /// The cloud, to the cluster's own account.
    OwnAccount,
    /// The cloud, to another account, in which the same zone names may mean other zones.
    BorrowedAccount,
    /// A recording.
    Snapshot,
    /// The operator's list of zones.
    Static,
    /// Nobody knows the region, so it is taken to have the zones that the request names.
    Request,
}

/// All that a plan or a check is made from. Each part may hold more than was asked for.
#[derive(Debug, Clone)]
pub struct Facts {
    /// Who gave them.
    pub source: FactSource,
    /// The region's zones.
    pub zones: Zones,
    /// Where machine types are offered.
    pub availability: Arc<Availability>,
    /// The types whose [optional offerings](Needs::optional_offerings) could not be read, and why.
    pub unanswered: Option<(Vec<MachineType>, Unread)>,
    /// What machine types are made of, foreign ones included. An unknown type has no entry.
    pub specifications: Reading<Arc<Specifications>>,
    /// Where accelerators can be added.
    pub accelerators: Reading<Arc<Accelerators>>,
    /// The account's quotas.
    pub quotas: Reading<Quotas>,
    /// A subnet that does not exist has no entry.
    pub subnets: Reading<BTreeMap<SubnetId, Subnet>>,
    /// What each of [`Needs::subnet_selectors`] finds.
    pub selected_subnets: Reading<SelectedSubnets>,
    /// All the region's machine types.
    pub catalogue: Reading<Catalogue>,
    /// The time by which shortages expire.
    pub now: SystemTime,
    /// When they were recorded, if they are a snapshot's.
    pub recorded_at: Option<SystemTime>,
    /// How far a recording's zone names are the account's. Unset, they all are.
    pub account_names: Option<Arc<AccountNames>>,
}

impl Facts {
    /// A region's zones and offerings. The rest is `unread`, and no shortage has expired.
    pub fn new(
        source: FactSource,
        zones: Zones,
        availability: impl Into<Arc<Availability>>,
        unread: Unread,
    ) -> Self {
        Self {
            source,
            zones,
            availability: availability.into(),
            unanswered: None,
            specifications: Err(unread.clone()),
            accelerators: Err(unread.clone()),
            quotas: Err(unread.clone()),
            subnets: Err(unread.clone()),
            selected_subnets: Err(unread.clone()),
            catalogue: Err(unread),
            now: SystemTime::UNIX_EPOCH,
            recorded_at: None,
            account_names: None,
        }
    }

    /// What one type is made of, by the specifications or else by the catalogue.
    pub fn specification(&self, machine_type: &MachineType) -> Option<&Specification> {
        let listed = || self.catalogue.as_ref().ok()?.specifications.get(machine_type);
        self.specifications.as_ref().ok().and_then(|known| known.get(machine_type)).or_else(listed)
    }
}
