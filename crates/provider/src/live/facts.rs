//! How each fact is asked for, and handed to the core.
//!
//! A kind of fact is a [`Kind`] and a field of [`Lookups`], with a line in each of `start`, `wait`
//! and `finish`. Facts that take several queries keep their kinds in a module of their own.

use std::collections::BTreeMap;
use std::sync::Arc;

use zoneplan_core::{FactSource, Facts, Needs, Quotas, Reading, Unread, Zones};

use super::machine_types::TypeQueries;
use super::quotas::QuotaQueries;
use super::regions::ZONES;
use super::subnets::SubnetQueries;
use super::{RegionClient, Regional};
use crate::cache::{Answer, ITEM_BYTES, Item, Kind, Policy, Query};
use crate::error::Error;
use crate::gathered::Gathered;
use crate::provider::AcceleratorListing;

/// The facts whose count of [unread](crate::Observer::unread) lookups exists from the start.
pub const COUNTED_FACTS: [&str; 5] =
    ["offerings", "specifications", "catalogue", "quotas", "subnets"];

const ACCELERATORS: Regional<(), AcceleratorListing> = Kind {
    name: "accelerators",
    policy: Policy::STEADY,
    item: Item::Whole,
    fetch: |at, _| at.provider().accelerators(&at.region),
};

impl Answer<()> for AcceleratorListing {
    fn bytes(&self) -> usize {
        self.accelerators.values().map(BTreeMap::len).sum::<usize>() * ITEM_BYTES
    }

    fn is_partial(&self) -> bool {
        !self.unreachable.is_empty()
    }
}

/// All the queries of one request. What is not needed has a query with no keys.
pub(super) struct Lookups<'a> {
    pub(super) at: &'a RegionClient,
    pub(super) needs: &'a Needs,
    source: FactSource,
    pub(super) zones: Query<Zones>,
    pub(super) types: TypeQueries<'a>,
    pub(super) accelerators: Query<AcceleratorListing>,
    pub(super) subnets: SubnetQueries,
    pub(super) quotas: QuotaQueries,
}

impl<'a> Lookups<'a> {
    pub(super) fn start(at: &'a RegionClient, needs: &'a Needs, source: FactSource) -> Self {
        let cache = &at.client.cache;
        // Another account's subnets and quotas say nothing about the cluster's.
        let is_own = source == FactSource::OwnAccount;
        Self {
            at,
            needs,
            source,
            zones: cache.query(ZONES, at, [&()]),
            types: TypeQueries::start(at, needs),
            accelerators: cache.query(ACCELERATORS, at, needs.accelerators.then_some(&())),
            subnets: if is_own { SubnetQueries::start(at, needs) } else { Default::default() },
            quotas: if is_own { QuotaQueries::start(at, needs) } else { Default::default() },
        }
    }

    /// Turns the answers into facts, or into why they are unread.
    pub(super) fn finish(&self) -> Result<Gathered, Error> {
        let Self { needs, types, .. } = self;
        let mut availability = types.availability();
        let accelerators = needs.accelerators.then(|| self.accelerators.whole()).transpose()?;
        if let Some(listing) = accelerators.filter(|listing| !listing.unreachable.is_empty()) {
            Arc::make_mut(&mut availability).unreachable.extend_from_slice(&listing.unreachable);
        }
        let zones = self.zones.whole()?.clone();
        let mut facts = Facts::new(self.source, zones, availability, Unread::NotAsked);
        facts.unanswered = types.unanswered().map(|(all, it)| (all, self.unread("offerings", it)));
        if !needs.specifications.is_empty() || !needs.foreign_specifications.is_empty() {
            facts.specifications =
                types.specifications().map_err(|it| self.unread("specifications", it));
        }
        let mut catalogue_error = None;
        if needs.catalogue {
            let found = types.catalogue().inspect_err(|it| catalogue_error = Some(it.clone()));
            facts.catalogue = found.map_err(|it| self.unread("catalogue", it));
        }
        if let Some(listing) = accelerators {
            facts.accelerators = Ok(listing.accelerators.clone());
        }
        if !needs.quotas.is_empty() {
            facts.quotas = self.quotas();
        }
        if !needs.subnets.is_empty() {
            let found = || self.subnets.subnets(needs).map_err(|it| self.unread("subnets", it));
            facts.subnets = self.own_account().and_then(|()| found());
        }
        if !needs.subnet_selectors.is_empty() {
            let found = || self.subnets.selected(needs).map_err(|it| self.unread("subnets", it));
            facts.selected_subnets = self.own_account().and_then(|()| found());
        }

        // The answer reports the age of all that says what is offered where.
        let mut gathered = Gathered::new(facts, None, catalogue_error);
        gathered.add_age(&self.zones);
        gathered.add_age(&self.accelerators);
        for offerings in [&types.offerings, &types.optional_offerings, &types.all_offerings] {
            gathered.add_age(offerings);
        }
        Ok(gathered)
    }

    fn quotas(&self) -> Reading<Quotas> {
        self.own_account()?;
        let (mut quotas, error) = self.quotas.quotas().map_err(|it| self.unread("quotas", it))?;
        quotas.failure = error.map(|error| self.unread("quotas", error).to_string());
        Ok(quotas)
    }

    fn own_account(&self) -> Reading<()> {
        if self.source == FactSource::OwnAccount { Ok(()) } else { Err(Unread::BorrowedAccount) }
    }

    fn unread(&self, fact: &'static str, error: Error) -> Unread {
        let client = &self.at.client;
        client.cache.observer.unread(&client.provider_name, fact);
        Unread::Failed(error.message)
    }
}
