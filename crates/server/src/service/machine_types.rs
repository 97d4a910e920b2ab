//! FindMachineTypes.

use zoneplan_core::{TypeSearch, Violations};
use zoneplan_provider::AccountSelector;

use super::cost::CpuCost;
use super::lookup::Lookup;
use super::providers::Address;
use super::{Deadline, Failure, Providers, requests, responses};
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
        let (provider, selector, search) =
            self.admit(address, violations, |settings| TypeSearch::new(wanted, settings))?;
        let mut lookup = Lookup::new(provider, &selector, &search.needs(), deadline).await?;
        if let Some(needs) = search.further_needs(lookup.facts()) {
            lookup.widen(&needs).await?;
        }
        if let Some(error) = &lookup.gathered.catalogue_error {
            return Err(error.clone().into());
        }

        let found = cost.run(|| search.run(lookup.facts(), &provider.settings)).await?;
        tracing::info!(
            provider = provider.name,
            region = search.region().as_str(),
            account = lookup.account_to_log(),
            found = found.total,
            "Searched machine types."
        );
        Ok(api::FindMachineTypesResponse {
            machine_types: found.machine_types.into_iter().map(responses::offering).collect(),
            total: responses::capped(found.total),
            source: Some(lookup.source()),
        })
    }
}
