//! FindMachineTypes.

use std::sync::Arc;

use zoneplan_core::{TypeSearch, Violations};
use zoneplan_provider::AccountSelector;

use super::validated::account_to_log;
use super::{Address, CpuCost, Deadline, Failure, Providers, requests, responses};
use crate::api;

impl Providers {
    pub(crate) async fn find_machine_types(
        &self,
        mut request: api::FindMachineTypesRequest,
        deadline: Deadline,
    ) -> Result<api::FindMachineTypesResponse, Failure> {
        let mut violations = Violations::default();
        let wanted = requests::type_search(&mut request, &mut violations);
        let cost = CpuCost::of_search(wanted.machine_types.len());
        let api::FindMachineTypesRequest { provider, region, account, .. } = &request;
        let address = Address { provider, region, account, unnamed: AccountSelector::Only };
        let validate = |settings: &Arc<_>| {
            TypeSearch::new(wanted, settings).map(|valid| (valid.needs(), valid))
        };
        let mut search = self.look_up(address, cost, violations, validate, deadline).await?;
        if let Some(needs) = search.valid.further_needs(search.facts()) {
            search.widen(&needs).await?;
        }
        if let Some(error) = &search.gathered.catalogue_error {
            return Err(error.clone().into());
        }

        let found =
            cost.run(|| search.valid.run(search.facts(), &search.provider.settings)).await?;
        tracing::info!(
            provider = search.provider.name,
            region = search.needs.region.as_str(),
            account = account_to_log(&search.account),
            found = found.total,
            "Searched machine types."
        );
        Ok(api::FindMachineTypesResponse {
            machine_types: found.machine_types.into_iter().map(responses::offering).collect(),
            total: responses::capped(found.total),
            source: Some(search.source()),
        })
    }
}
