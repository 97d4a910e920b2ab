//! The table of facts: how each is asked for, waited for and handed to the core.
//!
//! A kind of fact is a [`Kind`] and a field of [`Lookups`], with a line in each of `start`, `list`
//! and `finish`. Facts that take several queries keep their kinds in a module of their own.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use zoneplan_core::{FactSource, Facts, Needs, Quotas, Reading, Unread, Zones};

use super::machine_types::TypeQueries;
use super::quotas::QuotaQueries;
use super::regions::ZONES;
use super::subnets::SubnetQueries;
use super::{RegionClient, Regional};
use crate::cache::{Answer, AnyQuery, ITEM_BYTES, Kind, Policy, Query};
use crate::error::Error;
use crate::gathered::Gathered;
use crate::provider::AcceleratorListing;

/// The facts whose count of [unread](crate::Observer::unread) lookups exists from the start.
pub const COUNTED_FACTS: [&str; 5] =
    ["offerings", "specifications", "catalogue", "quotas", "subnets"];

/// For an optional fact. A request is to be delayed by under five seconds.
const BRIEF: Duration = Duration::from_millis(4_500);
/// For a region's whole listing, which is slow and is what the caller came for.
const LONG: Duration = Duration::from_mins(1);

const ACCELERATORS: Regional<(), AcceleratorListing> = Kind {
    name: "accelerators",
    policy: Policy::STEADY,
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
    needs: &'a Needs,
    source: FactSource,
    pub(super) zones: Query<Zones>,
    pub(super) types: TypeQueries<'a>,
    accelerators: Query<AcceleratorListing>,
    subnets: SubnetQueries,
    quotas: QuotaQueries<'a>,
}

/// One entry of the list.
pub(super) struct Lookup<'a> {
    pub(super) query: &'a mut dyn AnyQuery,
    /// How long it is waited for. Unset if the request fails without it.
    pub(super) limit: Option<Duration>,
    /// It says what is offered where, so the answer reports its age.
    is_offering: bool,
    /// It is of no use if the entry before it has failed altogether.
    pub(super) needs_previous: bool,
}

impl<'a> Lookup<'a> {
    fn required(query: &'a mut dyn AnyQuery) -> Self {
        Self { query, limit: None, is_offering: false, needs_previous: false }
    }

    fn optional(query: &'a mut dyn AnyQuery, limit: Duration) -> Self {
        Self { limit: Some(limit), ..Self::required(query) }
    }

    fn offering(self) -> Self {
        Self { is_offering: true, ..self }
    }

    fn after_previous(self) -> Self {
        Self { needs_previous: true, ..self }
    }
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

    /// Every query. The patterns name each field, so one that is not listed does not compile.
    #[deny(unused_variables)]
    pub(super) fn list(&mut self) -> impl Iterator<Item = Lookup<'_>> {
        let Self { zones, types, accelerators, subnets, quotas, at: _, needs, source: _ } = self;
        let TypeQueries {
            offerings,
            optional_offerings,
            specifications,
            foreign_specifications,
            all_offerings,
            all_specifications,
            needs: _,
            foreign: _,
            known: _,
        } = types;
        let SubnetQueries { required: subnets, optional: optional_subnets, selected } = subnets;
        let QuotaQueries { usage, limits, global, rules: _, limit_names: _, global_names: _ } =
            quotas;
        let for_types = if needs.catalogue { LONG } else { BRIEF };
        [
            Lookup::required(zones).offering(),
            Lookup::required(offerings).offering(),
            Lookup::required(accelerators).offering(),
            Lookup::required(subnets),
            Lookup::optional(all_specifications, LONG),
            Lookup::optional(all_offerings, LONG).offering().after_previous(),
            Lookup::optional(specifications, for_types),
            Lookup::optional(foreign_specifications, for_types),
            Lookup::optional(optional_offerings, BRIEF).offering(),
            Lookup::optional(optional_subnets, BRIEF),
            Lookup::optional(selected, BRIEF),
            Lookup::optional(limits, BRIEF),
            Lookup::optional(usage, BRIEF).after_previous(),
            Lookup::optional(global, BRIEF).after_previous(),
        ]
        .into_iter()
    }

    /// Turns the answers into facts, or into why they are unread.
    pub(super) fn finish(&mut self) -> Result<Gathered, Error> {
        let (mut fetched_at, mut stale) = (None, false);
        for Lookup { query, .. } in self.list().filter(|lookup| lookup.is_offering) {
            fetched_at = query.fetched_at().into_iter().chain(fetched_at).min();
            stale |= query.is_stale();
        }

        let Self { needs, types, .. } = &*self;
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
        Ok(Gathered { catalogue_error, ..Gathered::new(facts, fetched_at, stale) })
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
