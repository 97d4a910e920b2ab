//! One GCP project, as a provider.

use std::sync::Arc;

use async_trait::async_trait;
use zoneplan_core::{Catalogue, Offered, QuotaTable, Region, Zones};
use zoneplan_provider::{AcceleratorListing, Capabilities, Error, Provider, TypeFilter};

use crate::compute::Compute;
use crate::machine_types::{self, MACHINE_TYPES};
use crate::{accelerators, quotas, zones};

#[async_trait]
impl Provider for Compute {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            lists_specifications: true,
            throttles_whole_account: true,
            quota_rules: Some(Arc::new(quotas::ComputeQuotas)),
            ..Capabilities::default()
        }
    }

    async fn regions(&self) -> Result<Vec<Region>, Error> {
        zones::regions(self).await
    }

    async fn zones(&self, region: &Region) -> Result<Zones, Error> {
        zones::list(self, region).await
    }

    async fn offerings(&self, region: &Region, wanted: TypeFilter<'_>) -> Result<Offered, Error> {
        let availability = self.listing(region, wanted).await?.availability;
        MACHINE_TYPES.require_down(self, region, &availability.unreachable).await?;
        Ok(availability.offered.clone())
    }

    async fn listing(&self, region: &Region, wanted: TypeFilter<'_>) -> Result<Catalogue, Error> {
        machine_types::list(self, region, wanted).await
    }

    /// A listing of named types holds their specifications, whichever regions have them.
    fn reference_region(&self, region: &Region) -> Option<Region> {
        Some(region.clone())
    }

    async fn accelerators(&self, region: &Region) -> Result<AcceleratorListing, Error> {
        accelerators::list(self, region).await
    }

    async fn quotas(&self, region: &Region) -> Result<QuotaTable, Error> {
        quotas::list(self, region).await
    }

    async fn global_quotas(&self) -> Result<QuotaTable, Error> {
        quotas::list_global(self).await
    }
}
