//! One Azure subscription, as a provider.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
use zoneplan_core::{Offered, QuotaRules, QuotaTable, Region, Subnet, SubnetId, Zones};
use zoneplan_provider::{Error, Listing, Provider, TypeFilter};

use crate::downloads::{Downloads, LATEST_BYTES};
use crate::manager::Manager;
use crate::{locations, quotas, subnets};

/// For each cloud, by the start of its regions' names: those with the most sizes.
const BEST_STOCKED: [(&str, [&str; 2]); 5] = [
    ("china", ["chinanorth3", "chinaeast2"]),
    ("usgov", ["usgovvirginia", "usgovarizona"]),
    ("usdod", ["usgovvirginia", "usgovarizona"]),
    ("ussec", ["usgovvirginia", "usgovarizona"]),
    ("", ["eastus", "westeurope"]),
];

pub(crate) struct Subscription {
    /// One for each cloud that it may be in. The first is for regions that no other claims.
    managers: Vec<Manager>,
    /// The one that last listed its sizes, and so the one to ask for its regions.
    home: AtomicUsize,
    downloads: Downloads,
}

impl Subscription {
    pub(crate) fn new(managers: Vec<Manager>) -> Self {
        Self { managers, home: AtomicUsize::new(0), downloads: Downloads::default() }
    }

    fn cloud_of(&self, region: &Region) -> usize {
        self.managers.iter().position(|manager| manager.cloud.claims(region)).unwrap_or(0)
    }

    fn manager(&self, region: &Region) -> &Manager {
        &self.managers[self.cloud_of(region)]
    }
}

#[async_trait]
impl Provider for Subscription {
    async fn regions(&self) -> Result<Vec<Region>, Error> {
        let locations = locations::list(&self.managers[self.home.load(Ordering::Relaxed)]).await?;
        locations.iter().map(|location| Ok(location.name.parse()?)).collect()
    }

    async fn zones(&self, region: &Region) -> Result<Zones, Error> {
        let mapped = match locations::list(self.manager(region)).await {
            Ok(locations) => (locations.iter())
                .find(|location| location.name.eq_ignore_ascii_case(region.as_str()))
                .ok_or_else(|| Error::unknown_region(region))?
                .mapped_zones()?,
            // The SKUs hold the zones too, and lack only their IDs.
            Err(error) if error.permission.is_some() => Zones::default(),
            Err(error) => return Err(error),
        };
        if mapped.is_empty() {
            self.downloads.zones(self.manager(region), region).await
        } else {
            Ok(mapped)
        }
    }

    async fn offerings(&self, region: &Region, wanted: TypeFilter<'_>) -> Result<Offered, Error> {
        Ok(self.listing(region, wanted).await?.availability.offered)
    }

    fn filters_by_type(&self) -> bool {
        false
    }

    fn throttles_whole_account(&self) -> bool {
        true
    }

    async fn listing(&self, region: &Region, wanted: TypeFilter<'_>) -> Result<Listing, Error> {
        let sizes = self.downloads.sizes(self.manager(region), region).await?;
        self.home.store(self.cloud_of(region), Ordering::Relaxed);
        let mut listing = Listing::default();
        listing.availability.offered = wanted.select(&sizes.listing.availability.offered);
        listing.availability.restricted = wanted.select(&sizes.listing.availability.restricted);
        listing.specifications = wanted.select(&sizes.listing.specifications);
        Ok(listing)
    }

    fn lists_specifications(&self) -> bool {
        true
    }

    fn reference_region(&self, region: &Region) -> Option<Region> {
        let region = region.as_str();
        let (_, stocked) = BEST_STOCKED.iter().find(|(start, _)| region.starts_with(start))?;
        stocked.iter().find(|other| **other != region)?.parse().ok()
    }

    fn quota_rules(&self) -> Option<Arc<dyn QuotaRules>> {
        Some(Arc::new(quotas::AzureQuotas))
    }

    async fn quotas(&self, region: &Region) -> Result<QuotaTable, Error> {
        quotas::list(self.manager(region), region).await
    }

    async fn subnets(&self, region: &Region, ids: &[SubnetId]) -> Result<Vec<Subnet>, Error> {
        subnets::list(self.manager(region), ids).await
    }

    fn bytes_per_region(&self) -> u32 {
        LATEST_BYTES
    }

    fn forget_region(&self, region: &Region) {
        self.downloads.forget(region);
    }
}
