//! A provider's facts, recorded to a file.

mod file;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use zoneplan_core::{
    Accelerators, AccountNames, Availability, Catalogue, FactSource, Facts, Needs, Offered, Region,
    Specifications, Unread, Zones,
};

use crate::error::{Error, ErrorKind};
use crate::provider::TypeFilter;

/// Recorded offerings, and perhaps specifications and accelerators. As a file it is gzipped JSON.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Snapshot {
    /// The provider that was recorded.
    pub provider: String,
    /// When.
    pub recorded_at: SystemTime,
    /// Whose data this is.
    pub credit: String,
    /// Each region's zones and machine types.
    pub regions: BTreeMap<Region, Offerings>,
    /// What the types of all regions are made of. Empty if that was not recorded.
    pub specifications: Arc<Specifications>,
    /// The accelerators that can be added to machines, for the regions in which they were recorded.
    pub accelerators: BTreeMap<Region, Arc<Accelerators>>,
    /// How far its zone names are those of whoever asks. It is no part of the file.
    pub account_names: Arc<AccountNames>,
}

/// One region of a [`Snapshot`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Offerings {
    /// The region's zones. An offering in any other zone is not usable.
    pub zones: Zones,
    /// Where machine types are offered.
    pub machine_types: Offered,
}

impl Snapshot {
    /// A snapshot of now, with no regions yet.
    pub fn new(provider: &str, credit: &str) -> Self {
        Self {
            provider: provider.to_owned(),
            recorded_at: SystemTime::now(),
            credit: credit.to_owned(),
            regions: BTreeMap::new(),
            specifications: Arc::default(),
            accelerators: BTreeMap::new(),
            account_names: Arc::default(),
        }
    }

    pub(crate) fn region(&self, region: &Region) -> Result<&Offerings, Error> {
        // The cloud may well have it.
        self.regions.get(region).ok_or_else(|| {
            Error::new(
                ErrorKind::UnknownRegion,
                format_args!("the snapshot has no region {region}"),
            )
        })
    }

    pub(crate) fn facts(&self, needs: &Needs) -> Result<Facts, Error> {
        let Offerings { zones, machine_types } = self.region(&needs.region)?;
        let mut offered = TypeFilter::Only(&needs.offerings).select(machine_types);
        offered.extend(TypeFilter::Only(&needs.optional_offerings).select(machine_types));
        let (zones, offered) = (zones.clone(), Availability::from(offered));
        let mut facts = Facts::new(FactSource::Snapshot, zones, offered, Unread::NoLiveCloud);
        facts.recorded_at = Some(self.recorded_at);
        facts.account_names = Some(self.account_names.clone());
        facts.accelerators =
            self.accelerators.get(&needs.region).cloned().ok_or(Unread::NoLiveCloud);
        if !self.specifications.is_empty() {
            let catalogue = needs.catalogue.then(|| Catalogue {
                availability: Arc::new(machine_types.clone().into()),
                specifications: self.specifications.clone(),
            });
            facts.specifications = Ok(self.specifications.clone());
            facts.catalogue = catalogue.ok_or(Unread::NotAsked);
        }
        Ok(facts)
    }
}
