//! What is known about a region and an account, and what is not.

mod availability;
mod needs;
mod quota;
mod subnet;
mod zone_names;

use std::sync::Arc;
use std::time::SystemTime;

pub use availability::{Availability, Cards, Catalogue, Restriction};
use foldhash::HashMap;
pub use needs::Needs;
pub use quota::{Draw, Node, Quota, QuotaRules, QuotaTable, QuotaUnit, Quotas};
pub use subnet::{SelectedSubnets, Subnet, SubnetSelector, SubnetTags};
pub use zone_names::{AccountNames, ZoneIds};

use crate::names::{MachineType, SubnetId};
use crate::offerings::{Offered, Zones};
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
}

/// All that a plan or a check is made from. Each part may hold more than was asked for.
#[derive(Debug, Clone)]
pub struct Facts {
    pub(crate) source: FactSource,
    pub(crate) zones: Zones,
    pub(crate) availability: Arc<Availability>,
    pub(crate) unanswered: Option<(Vec<MachineType>, Unread)>,
    pub(crate) specifications: Reading<Arc<Specifications>>,
    pub(crate) cards: Reading<Arc<Cards>>,
    pub(crate) quotas: Reading<Quotas>,
    pub(crate) subnets: Reading<Vec<Subnet>>,
    subnet_positions: HashMap<SubnetId, usize>,
    pub(crate) selected_subnets: Reading<SelectedSubnets>,
    pub(crate) catalogue: Reading<Catalogue>,
    pub(crate) now: SystemTime,
    account_names: Option<Arc<AccountNames>>,
}

impl Facts {
    /// A region's zones and offerings, with nothing else looked up.
    pub fn new(
        source: FactSource,
        zones: Zones,
        availability: impl Into<Arc<Availability>>,
    ) -> Self {
        Self::lacking(source, zones, availability.into(), Unread::NotAsked)
    }

    /// A file's zones and offerings. There is no cloud to ask for the rest.
    pub fn without_a_cloud(source: FactSource, zones: Zones, offered: Offered) -> Self {
        Self::lacking(source, zones, Arc::new(offered.into()), Unread::NoLiveCloud)
    }

    fn lacking(
        source: FactSource,
        zones: Zones,
        availability: Arc<Availability>,
        cause: Unread,
    ) -> Self {
        Self {
            source,
            zones,
            availability,
            unanswered: None,
            specifications: Err(cause.clone()),
            cards: Err(cause.clone()),
            quotas: Err(cause.clone()),
            subnets: Err(cause.clone()),
            subnet_positions: HashMap::default(),
            selected_subnets: Err(cause.clone()),
            catalogue: Err(cause),
            now: SystemTime::UNIX_EPOCH,
            account_names: None,
        }
    }

    /// Says that the [optional offerings](Needs::optional_offerings) of these types are unknown.
    #[must_use]
    pub fn with_unanswered(self, machine_types: Vec<MachineType>, cause: Unread) -> Self {
        Self { unanswered: Some((machine_types, cause)), ..self }
    }

    /// Adds specifications, foreign ones included. A type that is known nowhere has no entry.
    #[must_use]
    pub fn with_specifications(self, specifications: Reading<Arc<Specifications>>) -> Self {
        Self { specifications, ..self }
    }

    /// Adds the cards that the region offers.
    #[must_use]
    pub fn with_cards(self, cards: Reading<Arc<Cards>>) -> Self {
        Self { cards, ..self }
    }

    /// Adds the account's quotas.
    #[must_use]
    pub fn with_quotas(self, quotas: Reading<Quotas>) -> Self {
        Self { quotas, ..self }
    }

    /// Adds subnets. One that does not exist has no entry.
    #[must_use]
    pub fn with_subnets(self, subnets: Reading<Vec<Subnet>>) -> Self {
        let ids = subnets.iter().flatten().map(|subnet| subnet.id.clone());
        Self { subnet_positions: ids.zip(0..).collect(), subnets, ..self }
    }

    /// Adds what each of [`Needs::subnet_selectors`] finds.
    #[must_use]
    pub fn with_selected_subnets(self, selected_subnets: Reading<SelectedSubnets>) -> Self {
        Self { selected_subnets, ..self }
    }

    /// Adds all the region's machine types.
    #[must_use]
    pub fn with_catalogue(self, catalogue: Reading<Catalogue>) -> Self {
        Self { catalogue, ..self }
    }

    /// Sets the time, by which shortages expire. Without it, none has expired.
    #[must_use]
    pub fn with_time(self, now: SystemTime) -> Self {
        Self { now, ..self }
    }

    /// Says how far a recording's zone names are the account's. Without it, they are.
    #[must_use]
    pub fn with_account_names(self, names: Arc<AccountNames>) -> Self {
        Self { account_names: Some(names), ..self }
    }

    /// Who gave them.
    pub fn source(&self) -> FactSource {
        self.source
    }

    /// The region's zones.
    pub fn zones(&self) -> &Zones {
        &self.zones
    }

    /// Where machine types are offered.
    pub fn availability(&self) -> &Availability {
        &self.availability
    }

    /// The types whose offerings could not be read, and why.
    pub fn unanswered(&self) -> Option<(&[MachineType], &Unread)> {
        self.unanswered.as_ref().map(|(machine_types, cause)| (&machine_types[..], cause))
    }

    /// What machine types are made of.
    pub fn specifications(&self) -> Result<&Specifications, &Unread> {
        self.specifications.as_deref()
    }

    /// What one type is made of, by the specifications or else by the catalogue.
    pub fn specification(&self, machine_type: &MachineType) -> Option<&Specification> {
        let listed = || self.catalogue().ok()?.specifications.get(machine_type);
        self.specifications().ok().and_then(|known| known.get(machine_type)).or_else(listed)
    }

    /// Where cards can be added.
    pub fn cards(&self) -> Result<&Cards, &Unread> {
        self.cards.as_deref()
    }

    /// The account's quotas.
    pub fn quotas(&self) -> Result<&Quotas, &Unread> {
        self.quotas.as_ref()
    }

    /// The subnets that exist.
    pub fn subnets(&self) -> Result<&[Subnet], &Unread> {
        self.subnets.as_deref()
    }

    pub(crate) fn subnet(&self, id: &SubnetId) -> Option<&Subnet> {
        self.subnets().ok()?.get(*self.subnet_positions.get(id)?)
    }

    /// The subnets that each selector finds.
    pub fn selected_subnets(&self) -> Result<&SelectedSubnets, &Unread> {
        self.selected_subnets.as_ref()
    }

    /// All the region's machine types.
    pub fn catalogue(&self) -> Result<&Catalogue, &Unread> {
        self.catalogue.as_ref()
    }

    /// The time by which shortages expire.
    pub fn time(&self) -> SystemTime {
        self.now
    }
}
