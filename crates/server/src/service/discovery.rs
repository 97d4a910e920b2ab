//! DiscoverZones.

use std::sync::Arc;

use zoneplan_core::{Discovery, Violations};
use zoneplan_provider::AccountSelector;

use super::lookup::Lookup;
use super::providers::Address;
use super::{Deadline, Failure, Providers, region_names, responses, summaries};
use crate::api;

impl Providers {
    pub(crate) async fn discover_zones(
        &self,
        request: api::DiscoverZonesRequest,
        deadline: Deadline,
    ) -> Result<api::DiscoverZonesResponse, Failure> {
        let region = region_names::real(&request.provider, request.region.clone());
        let address = Address {
            provider: &request.provider,
            region: &region,
            account: &request.account,
            unnamed: AccountSelector::Only,
        };
        let check = |settings: &Arc<_>| Discovery::new(&region, &request.machine_types, settings);
        let (provider, selector, discovery) = self.admit(address, Violations::default(), check)?;
        let lookup = Lookup::new(provider, &selector, &discovery.needs(), deadline).await?;

        let (zones, discovered) = discovery.discover(lookup.facts(), request.include_special_zones);
        tracing::info!(
            provider = provider.name,
            region = discovery.region().as_str(),
            account = lookup.account_to_log(),
            discovered_zones = summaries::discovered(&discovered),
            "Discovered zones."
        );
        Ok(api::DiscoverZonesResponse {
            zones: zones.iter().map(responses::zone).collect(),
            discovered_zones: responses::discovered(&discovered),
            source: Some(lookup.source()),
        })
    }
}
