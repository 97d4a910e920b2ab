//! An account's subnets, by ID and by selector.

use std::collections::BTreeMap;
use std::time::Duration;

use zoneplan_core::{Needs, SelectedSubnets, Subnet, SubnetId, SubnetSelector};

use super::{RegionClient, Regional};
use crate::cache::{Answer, ITEM_BYTES, Item, Kind, Policy, Query};
use crate::error::Error;
use crate::paging;

const SUBNETS: Regional<SubnetId, Vec<Subnet>> = Kind {
    name: "subnets",
    policy: Policy::no_older_than(Duration::from_secs(30)),
    item: Item::Subnet,
    fetch: |at, ids| at.provider().subnets(&at.region, ids),
};

const OPTIONAL_SUBNETS: Regional<SubnetId, OptionalSubnets> = Kind {
    name: SUBNETS.name,
    policy: Policy { optional: true, ..SUBNETS.policy },
    item: Item::Subnet,
    fetch: |at, ids| Box::pin(at.optional_subnets(ids)),
};

const SELECTED_SUBNETS: Regional<SubnetSelector, SelectedSubnets> = Kind {
    name: SUBNETS.name,
    policy: OPTIONAL_SUBNETS.policy,
    item: Item::Subnets,
    fetch: |at, selectors| at.provider().select_subnets(&at.region, selectors),
};

#[derive(Default)]
pub(super) struct SubnetQueries {
    /// Either this or `optional` has a key for each subnet, and the other has none.
    pub(super) required: Query<Vec<Subnet>>,
    pub(super) optional: Query<OptionalSubnets>,
    pub(super) selected: Query<SelectedSubnets>,
}

impl SubnetQueries {
    pub(super) fn start(at: &RegionClient, needs: &Needs) -> Self {
        let (cache, ids) = (&at.client.cache, &needs.subnets);
        // Subnets with a resource ID span their region, so zones can be planned without them.
        let is_optional = needs.subnets_are_optional || ids.iter().all(|id| id.path().is_some());
        Self {
            required: cache.query(SUBNETS, at, ids.iter().filter(|_| !is_optional)),
            optional: cache.query(OPTIONAL_SUBNETS, at, ids.iter().filter(|_| is_optional)),
            selected: cache.query(SELECTED_SUBNETS, at, &needs.subnet_selectors),
        }
    }

    pub(super) fn selected(&self, needs: &Needs) -> Result<SelectedSubnets, Error> {
        self.selected.no_error()?;
        let answers = needs.subnet_selectors.iter().zip(self.selected.answers().flatten());
        let found = answers.flat_map(|(selector, answer)| answer.value.get_key_value(selector));
        Ok(found.map(|(selector, subnets)| (selector.clone(), subnets.clone())).collect())
    }

    /// Those of the request's subnets that exist.
    pub(super) fn subnets(&self, needs: &Needs) -> Result<BTreeMap<SubnetId, Subnet>, Error> {
        self.optional.no_error()?;
        let mut found = Vec::new();
        for (id, answer) in needs.subnets.iter().zip(self.required.answers().flatten()) {
            found.extend(answer.value.iter().find(|subnet| subnet.id == *id).cloned());
        }
        for (id, answer) in needs.subnets.iter().zip(self.optional.answers().flatten()) {
            found.extend(answer.value.get(id).cloned().transpose()?);
        }
        Ok(found.into_iter().map(|subnet| (subnet.id.clone(), subnet)).collect())
    }
}

/// Each subnet that exists, or that the account may not read.
///
/// A permission can hold for one network and not for the next. A refusal is therefore an answer,
/// since an error would fail the batch and hold back the calls for every other network.
type OptionalSubnets = BTreeMap<SubnetId, Result<Subnet, Error>>;

impl RegionClient {
    async fn optional_subnets(&self, ids: &[SubnetId]) -> Result<OptionalSubnets, Error> {
        let mut networks: BTreeMap<_, Vec<SubnetId>> = BTreeMap::new();
        for id in ids {
            let network = id.path().map(|it| (it.subscription, it.resource_group, it.network));
            networks.entry(network).or_default().push(id.clone());
        }
        let networks =
            Vec::from_iter(networks.values().map(|ids| self.subnets_of_one_network(ids)));
        Ok(paging::limited(networks).await?.into_iter().flatten().collect())
    }

    async fn subnets_of_one_network(&self, ids: &[SubnetId]) -> Result<OptionalSubnets, Error> {
        match self.provider().subnets(&self.region, ids).await {
            Ok(found) => Ok(found.into_iter().map(|it| (it.id.clone(), Ok(it))).collect()),
            Err(error) if error.is_about_the_call() => {
                Ok(ids.iter().map(|id| (id.clone(), Err(error.clone()))).collect())
            }
            Err(error) => Err(error),
        }
    }
}

impl Answer<SubnetId> for Vec<Subnet> {
    fn has(&self, id: &SubnetId) -> bool {
        self.iter().any(|subnet| subnet.id == *id)
    }
}

impl Answer<SubnetId> for OptionalSubnets {
    /// A resource ID is long, and is kept both as a key and in its subnet.
    fn bytes(&self) -> usize {
        self.keys().map(|id| ITEM_BYTES + 3 * id.as_str().len()).sum()
    }

    fn has(&self, id: &SubnetId) -> bool {
        self.get(id).is_some_and(Result::is_ok)
    }
}

impl Answer<SubnetSelector> for SelectedSubnets {
    fn bytes(&self) -> usize {
        let tags = |selector: &SubnetSelector| match selector {
            SubnetSelector::Tags(tags) => tags.keys().count(),
            _ => 0,
        };
        self.iter()
            .map(|(selector, found)| (1 + 2 * tags(selector) + found.len()) * ITEM_BYTES)
            .sum()
    }

    fn has(&self, selector: &SubnetSelector) -> bool {
        self.get(selector).is_some_and(|found| !found.is_empty())
    }
}
