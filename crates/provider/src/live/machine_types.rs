//! Where machine types are offered, and what they are made of.

use std::sync::Arc;

use zoneplan_core::{Availability, Catalogue, MachineType, Needs, Specification, Specifications};

use super::{Client, RegionClient, Regional};
use crate::cache::{Answer, ITEM_BYTES, Item, Kind, Policy, Query};
use crate::error::Error;
use crate::provider::{TypeFilter, tidied};

const OFFERINGS: Regional<MachineType, Catalogue> = Kind {
    name: "offerings",
    policy: Policy::STEADY,
    item: Item::MachineType,
    fetch: |at, names| Box::pin(at.listing(TypeFilter::Only(names))),
};

const ALL_OFFERINGS: Regional<(), Catalogue> = Kind {
    name: OFFERINGS.name,
    policy: OFFERINGS.policy,
    item: Item::Whole,
    fetch: |at, _| Box::pin(at.listing(TypeFilter::All)),
};

const SPECIFICATIONS: Regional<MachineType, Catalogue> = Kind {
    name: "specifications",
    policy: Policy { shared: true, optional: true, ..Policy::STEADY },
    item: Item::MachineType,
    fetch: |at, names| Box::pin(at.specifications(TypeFilter::Only(names))),
};

const ALL_SPECIFICATIONS: Regional<(), Catalogue> = Kind {
    name: SPECIFICATIONS.name,
    policy: SPECIFICATIONS.policy,
    item: Item::Whole,
    fetch: |at, _| Box::pin(at.specifications(TypeFilter::All)),
};

/// Each query has a key for each type that it is about, or one key for all types.
pub(super) struct TypeQueries<'a> {
    needs: &'a Needs,
    pub(super) offerings: Query<Catalogue>,
    pub(super) optional_offerings: Query<Catalogue>,
    pub(super) specifications: Query<Catalogue>,
    pub(super) foreign_specifications: Query<Catalogue>,
    pub(super) all_offerings: Query<Catalogue>,
    pub(super) all_specifications: Query<Catalogue>,
    /// The foreign types that another region is asked about, and those that need no call.
    foreign: Vec<&'a MachineType>,
    known: Specifications,
}

impl<'a> TypeQueries<'a> {
    pub(super) fn start(at: &RegionClient, needs: &'a Needs) -> Self {
        let (cache, provider) = (&at.client.cache, at.provider());
        let lists_specifications = at.client.capabilities.lists_specifications;

        // One query, so that all that is missing goes into one call.
        let listed: &[MachineType] = if lists_specifications { &needs.specifications } else { &[] };
        let mut offerings =
            at.query_listing(needs.offerings.iter().chain(&needs.optional_offerings).chain(listed));
        let mut optional_offerings = offerings.split_off(needs.offerings.len());
        let mut specifications = optional_offerings.split_off(needs.optional_offerings.len());
        if !lists_specifications {
            specifications = cache.query(SPECIFICATIONS, at, &needs.specifications);
        }

        let known = at.client.known_among(&needs.foreign_specifications);
        let foreign: Vec<_> =
            needs.foreign_specifications.iter().filter(|name| !known.contains_key(name)).collect();
        let reference = foreign.first().and_then(|_| provider.reference_region(&at.region));
        let foreign_specifications = reference.map_or_else(Query::default, |region| {
            let there = RegionClient { client: at.client.clone(), region };
            if lists_specifications {
                there.query_listing(foreign.iter().copied())
            } else {
                cache.query(SPECIFICATIONS, &there, foreign.iter().copied())
            }
        });

        let all = needs.catalogue.then_some(&());
        let all_unlisted = all.filter(|_| !lists_specifications);
        Self {
            needs,
            offerings,
            optional_offerings,
            specifications,
            foreign_specifications,
            all_offerings: cache.query(ALL_OFFERINGS, at, all),
            all_specifications: cache.query(ALL_SPECIFICATIONS, at, all_unlisted),
            foreign,
            known,
        }
    }

    pub(super) fn availability(&self) -> Arc<Availability> {
        let answers = answered(&self.needs.offerings, &self.offerings)
            .chain(answered(&self.needs.optional_offerings, &self.optional_offerings));
        if let Some(listing) = only_one(answers.clone()) {
            return listing.availability.clone();
        }
        let mut merged = Availability::default();
        for (name, Catalogue { availability, .. }) in answers {
            merged.offered.extend(availability.offered.get_key_value(name).map(cloned));
            merged.restricted.extend(availability.restricted.get_key_value(name).map(cloned));
            merged.unreachable.extend_from_slice(&availability.unreachable);
        }
        merged.unreachable.sort();
        merged.unreachable.dedup();
        Arc::new(merged)
    }

    /// The types whose optional offerings are unknown, and why.
    pub(super) fn unanswered(&self) -> Option<(Vec<MachineType>, Error)> {
        let error = self.optional_offerings.no_error().err()?;
        let types = self.needs.optional_offerings.iter().zip(self.optional_offerings.answers());
        let types = types.filter(|(_, answer)| answer.is_none()).map(|(name, _)| name.clone());
        Some((types.collect(), error))
    }

    pub(super) fn specifications(&self) -> Result<Arc<Specifications>, Error> {
        self.specifications.no_error()?;
        // Another region's failure costs only the types that it was asked about.
        if self.needs.specifications.is_empty() && self.known.is_empty() {
            self.foreign_specifications.no_error()?;
        }
        let answers = answered(self.foreign.iter().copied(), &self.foreign_specifications)
            .chain(answered(&self.needs.specifications, &self.specifications));
        if let Some(listing) = only_one(answers.clone()).filter(|_| self.known.is_empty()) {
            return Ok(listing.specifications.clone());
        }
        let found =
            answers.filter_map(|(name, listing)| listing.specifications.get_key_value(name));
        let mut merged = self.known.clone();
        merged.extend(found.map(cloned));
        Ok(Arc::new(merged))
    }

    pub(super) fn catalogue(&self) -> Result<Catalogue, Error> {
        self.all_specifications.no_error()?;
        let listing = self.all_offerings.whole()?;
        let specified = self.all_specifications.whole().unwrap_or(listing);
        Ok(Catalogue { availability: listing.availability.clone(), ..specified.clone() })
    }
}

impl Client {
    fn known_among(&self, names: &[MachineType]) -> Specifications {
        let found = |name| (self.known_specifications?)().get_key_value(name).map(cloned);
        names.iter().filter_map(found).collect()
    }
}

impl RegionClient {
    async fn listing(&self, wanted: TypeFilter<'_>) -> Result<Catalogue, Error> {
        let listing = self.provider().listing(&self.region, wanted).await?;
        Ok(Catalogue {
            specifications: tidied(Arc::unwrap_or_clone(listing.specifications)),
            ..listing
        })
    }

    /// In the shape of a listing, which is where other providers' specifications come from.
    async fn specifications(&self, wanted: TypeFilter<'_>) -> Result<Catalogue, Error> {
        let specifications = self.provider().specifications(&self.region, wanted).await?;
        Ok(Catalogue { specifications: tidied(specifications), ..Catalogue::default() })
    }

    fn query_listing<'a>(
        &self,
        names: impl Iterator<Item = &'a MachineType> + Clone,
    ) -> Query<Catalogue> {
        if self.client.capabilities.lists_all_types {
            self.client.cache.query(ALL_OFFERINGS, self, names.map(|_| &()))
        } else {
            self.client.cache.query(OFFERINGS, self, names)
        }
    }
}

/// Each type that has an answer, with it.
fn answered<'a>(
    names: impl IntoIterator<Item = &'a MachineType, IntoIter: Clone>,
    query: &'a Query<Catalogue>,
) -> impl Iterator<Item = (&'a MachineType, &'a Catalogue)> + Clone {
    names.into_iter().zip(query.answers()).filter_map(|(name, answer)| Some((name, &answer?.value)))
}

/// The listing, if one call answered for all the types. It then needs no copy.
fn only_one<'a>(
    mut answers: impl Iterator<Item = (&'a MachineType, &'a Catalogue)>,
) -> Option<&'a Catalogue> {
    let (_, first) = answers.next()?;
    answers.all(|(_, other)| std::ptr::eq(first, other)).then_some(first)
}

fn cloned<K: Clone, V: Clone>((key, value): (&K, &V)) -> (K, V) {
    (key.clone(), value.clone())
}

impl Answer<MachineType> for Catalogue {
    fn bytes(&self) -> usize {
        let specifications = self.specifications.values().map(|it| {
            // A map's nodes may be half empty.
            2 * size_of::<(MachineType, Specification)>() + it.attributes.heap_bytes()
        });
        self.availability.offered.len() * ITEM_BYTES + specifications.sum::<usize>()
    }

    fn has(&self, name: &MachineType) -> bool {
        self.availability.offered.contains_key(name)
            || self.availability.restricted.contains_key(name)
            || self.specifications.contains_key(name)
    }

    fn is_partial(&self) -> bool {
        !self.availability.unreachable.is_empty()
    }

    fn lost_in(&self, newer: &Self, name: &MachineType) -> Vec<String> {
        // A type that is only for non-zonal node pools has an entry with no zones.
        let reach =
            |listing: &Self| listing.availability.offered.get(name).map(|zones| !zones.is_empty());
        Vec::from_iter((reach(newer) < reach(self)).then(|| name.to_string()))
    }
}

/// A whole listing is the answer for each of its types.
impl Answer<()> for Catalogue {
    fn bytes(&self) -> usize {
        Answer::<MachineType>::bytes(self)
    }

    fn is_partial(&self) -> bool {
        Answer::<MachineType>::is_partial(self)
    }

    fn lost_in(&self, newer: &Self, (): &()) -> Vec<String> {
        self.availability.offered.keys().flat_map(|name| self.lost_in(newer, name)).collect()
    }
}
