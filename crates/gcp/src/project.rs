//! One GCP project, as a provider.

use std::sync::Arc;

use async_trait::async_trait;
use zoneplan_core::{Needs, Offered, QuotaRules, QuotaTable, Region, Zones};
use zoneplan_provider::{AcceleratorListing, Error, Listing, Provider, TypeFilter};

use crate::compute::Compute;
use crate::machine_types::{self, MACHINE_TYPES};
use crate::{accelerators, quotas, zones};

pub(crate) struct Project(pub(crate) Compute);

#[async_trait]
impl Provider for Project {
    async fn regions(&self) -> Result<Vec<Region>, Error> {
        zones::regions(&self.0).await
    }

    async fn zones(&self, region: &Region) -> Result<Zones, Error> {
        zones::list(&self.0, region).await
    }

    async fn offerings(&self, region: &Region, wanted: TypeFilter<'_>) -> Result<Offered, Error> {
        let availability = self.listing(region, wanted).await?.availability;
        MACHINE_TYPES.require_down(&self.0, region, &availability.unreachable).await?;
        Ok(availability.offered)
    }

    fn throttles_whole_account(&self) -> bool {
        true
    }

    async fn listing(&self, region: &Region, wanted: TypeFilter<'_>) -> Result<Listing, Error> {
        machine_types::list(&self.0, region, wanted).await
    }

    fn lists_specifications(&self) -> bool {
        true
    }

    /// A listing of named types holds their specifications, whichever regions have them.
    fn reference_region(&self, region: &Region) -> Option<Region> {
        Some(region.clone())
    }

    async fn accelerators(&self, region: &Region) -> Result<AcceleratorListing, Error> {
        accelerators::list(&self.0, region).await
    }

    fn quota_rules(&self) -> Option<Arc<dyn QuotaRules>> {
        Some(Arc::new(quotas::ComputeQuotas))
    }

    async fn quotas(&self, region: &Region) -> Result<QuotaTable, Error> {
        quotas::list(&self.0, region).await
    }

    fn global_quotas_to_read(&self, needs: &Needs) -> &[&str] {
        quotas::global_to_read(needs)
    }

    async fn global_quotas(&self) -> Result<QuotaTable, Error> {
        quotas::list_global(&self.0).await
    }
}
