//! DiscoverZones.

use std::sync::Arc;

use zoneplan_core::{Discovery, Violations};
use zoneplan_provider::AccountSelector;

use super::validated::account_to_log;
use super::{Address, CpuCost, Deadline, Failure, Providers, region_names, responses, summaries};
use crate::api;

impl Providers {
    pub(crate) async fn discover_zones(
        &self,
        request: api::DiscoverZonesRequest,
        deadline: Deadline,
    ) -> Result<api::DiscoverZonesResponse, Failure> {
        let api::DiscoverZonesRequest { provider, account, machine_types, .. } = &request;
        let region = &region_names::real(provider, request.region.clone());
        let address = Address { provider, region, account, unnamed: AccountSelector::Only };
        let validate = |settings: &Arc<_>| {
            Discovery::new(region, machine_types, settings).map(|valid| (valid.needs(), valid))
        };
        let discovery = self
            .look_up(address, CpuCost::default(), Violations::default(), validate, deadline)
            .await?;

        let (zones, discovered) =
            discovery.valid.discover(discovery.facts(), request.include_special_zones);
        tracing::info!(
            provider = discovery.provider.name,
            region = discovery.needs.region.as_str(),
            account = account_to_log(&discovery.account),
            discovered_zones = summaries::discovered(&discovered),
            "Discovered zones."
        );
        Ok(api::DiscoverZonesResponse {
            zones: zones.iter().map(responses::zone).collect(),
            discovered_zones: responses::discovered(&discovered),
            source: Some(discovery.source()),
        })
    }
}
