//! Zones from the providers file.

use std::collections::BTreeMap;
use std::sync::Arc;

use zoneplan_core::{
    Availability, FactSource, Facts, Needs, Offered, Region, Unread, ZoneName, Zones,
};

use crate::error::Error;

/// A provider that offers every machine type in every configured zone.
#[derive(Debug, Clone, Default)]
pub struct StaticZones(pub BTreeMap<Region, Zones>);

impl StaticZones {
    pub(crate) fn region(&self, region: &Region) -> Result<&Zones, Error> {
        self.0.get(region).ok_or_else(|| Error::unknown_region(region))
    }

    pub(crate) fn facts(&self, needs: &Needs) -> Result<Facts, Error> {
        let zones = self.region(&needs.region)?;
        let everywhere: Arc<[ZoneName]> = zones.iter().map(|zone| zone.name.clone()).collect();
        let names = needs.offerings.iter().chain(&needs.optional_offerings);
        let offered: Offered = names.map(|name| (name.clone(), everywhere.clone())).collect();
        let offered = Availability::from(offered);
        Ok(Facts::new(FactSource::Static, zones.clone(), offered, Unread::NoLiveCloud))
    }
}
