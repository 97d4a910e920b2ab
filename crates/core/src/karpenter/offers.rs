//! The machine types and zones that a Karpenter can choose from, indexed by their labels.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::labels::{Machine, Value};
use super::request::Karpenter;
use super::requirement::Condition;
use crate::facts::{FactSource, Facts};
use crate::limits;
use crate::names::{MachineType, Region, ZoneName};
use crate::offerings::Zone;
use crate::resolve::{Avoided, Listed, RegionIndex};
use crate::settings::ProviderSettings;
use crate::specification::{Specification, Specifications};
use crate::zone_set::ZoneSet;

/// What a Karpenter can launch. Make it once, and check any number of NodePools against it.
#[derive(Debug)]
pub struct KarpenterOffers {
    pub(super) karpenter: Karpenter,
    /// Unset if the offers are those of all regions together.
    pub(super) region: Option<Region>,
    /// Unset if nothing is known of the types.
    pub(super) source: Option<FactSource>,
    /// With no region, one that stands for any.
    pub(super) zones: Vec<Zone>,
    pub(super) unavailable: ZoneSet,
    /// What the operator's lists say about each type. Empty if there are none.
    listed: Vec<Listed>,
    /// Each type with the zones that have it, which are none for another region's.
    types: Vec<(MachineType, Option<Specification>, ZoneSet)>,
    /// Each is worked out when a requirement first needs it.
    columns: BTreeMap<String, OnceLock<Column>>,
}

/// One label over all types. Most have few distinct values, so a condition is tested once for each.
#[derive(Debug, Default)]
pub(super) struct Column {
    pub(super) distinct: Vec<Value>,
    /// For each type, the place of its value in `distinct`.
    pub(super) of_type: Vec<usize>,
}

impl KarpenterOffers {
    /// The offers of a region, from facts that hold its catalogue.
    pub fn in_region(
        karpenter: Karpenter,
        region: &Region,
        facts: &Facts,
        settings: &ProviderSettings,
    ) -> Self {
        let Ok(catalogue) = facts.catalogue.as_ref() else { return Self::unknown(karpenter) };
        let mut zones: Vec<Zone> = facts.zones.iter().take(limits::ZONES - 1).cloned().collect();
        // AKS can also launch a node in no zone, which it labels `0`.
        let non_zonal = (karpenter == Karpenter::Aks).then_some(zones.len());
        zones.extend(non_zonal.map(|_| Zone::new(ZoneName::NONE)));

        let mut types: BTreeMap<&MachineType, ZoneSet> =
            catalogue.specifications.keys().map(|name| (name, ZoneSet::EMPTY)).collect();
        for (name, offered) in &catalogue.availability.offered {
            // What a zone that did not answer offers is unknown, so it may be anything.
            let names = offered.iter().chain(&catalogue.availability.unreachable);
            let places = names.filter_map(|name| zones.iter().position(|zone| zone.name == *name));
            types.insert(name, places.chain(non_zonal).collect());
        }
        let types = types.into_iter().map(|(name, zones)| (name.clone(), zones)).collect();
        let offers = Self::new(karpenter, types, &catalogue.specifications);
        let index = RegionIndex::new(region, &settings.conventions, &[], facts);
        let avoided = Avoided::new(settings, &[], &index);
        let has_lists = !settings.excluded.is_empty() || !settings.shortages.is_empty();
        let machines = offers.types.iter().take_while(|_| has_lists).map(|(name, ..)| name);
        let listed = machines.map(|name| avoided.listed_for_names([name])).collect();
        let (region, source) = (Some(region.clone()), Some(facts.source));
        Self { region, source, zones, unavailable: index.unavailable, listed, ..offers }
    }

    /// The offers of all regions together, from a snapshot's catalogue, which describes them all.
    pub fn anywhere(karpenter: Karpenter, facts: &Facts) -> Self {
        let catalogue =
            facts.catalogue.as_ref().ok().filter(|catalogue| !catalogue.specifications.is_empty());
        let Some(catalogue) = catalogue.filter(|_| facts.source == FactSource::Snapshot) else {
            return Self::unknown(karpenter);
        };
        let types =
            catalogue.specifications.keys().map(|name| (name.clone(), ZoneSet::only(0))).collect();
        Self {
            source: Some(facts.source),
            ..Self::new(karpenter, types, &catalogue.specifications)
        }
    }

    /// One type of which nothing is known, so that only what contradicts itself is found.
    pub fn unknown(karpenter: Karpenter) -> Self {
        let types = "any".parse().into_iter().map(|name| (name, ZoneSet::only(0))).collect();
        Self::new(karpenter, types, &Specifications::new())
    }

    fn new(
        karpenter: Karpenter,
        types: Vec<(MachineType, ZoneSet)>,
        specifications: &Specifications,
    ) -> Self {
        let described = |(name, zones): (MachineType, ZoneSet)| {
            let specification = specifications.get(&name);
            karpenter
                .considers(Machine { name: &name, specification })
                .then(|| (name, specification.cloned(), zones))
        };
        let types = types.into_iter().filter_map(described).collect();
        let columns = karpenter.type_keys().map(|key| (key, OnceLock::new())).collect();
        let zones = vec![Zone::new(ZoneName::NONE)];
        let (region, source, unavailable, listed) = Default::default();
        Self { karpenter, region, source, zones, unavailable, listed, types, columns }
    }

    pub(super) fn len(&self) -> usize {
        self.types.len()
    }

    pub(super) fn machine(&self, index: usize) -> Machine<'_> {
        let (name, specification, _) = &self.types[index];
        Machine { name, specification: specification.as_ref() }
    }

    pub(super) fn zones_of(&self, index: usize) -> ZoneSet {
        self.types[index].2
    }

    pub(super) fn listed_for(&self, index: usize) -> Listed {
        self.listed.get(index).copied().unwrap_or_default()
    }

    pub(super) fn zone_names(&self, zones: ZoneSet) -> Vec<ZoneName> {
        zones.iter().map(|place| self.zones[place].name.clone()).collect()
    }

    pub(super) fn all_zones(&self) -> ZoneSet {
        (0..self.zones.len()).collect()
    }

    /// Every label that is worked out.
    pub(super) fn keys(&self) -> impl Iterator<Item = &str> {
        self.columns.keys().map(String::as_str).chain(self.karpenter.place_keys().iter().copied())
    }

    /// Unset unless the label depends on a node's type.
    pub(super) fn column(&self, key: &str) -> Option<&Column> {
        Some(self.columns.get(key)?.get_or_init(|| {
            let (mut column, mut places) = (Column::default(), BTreeMap::new());
            for index in 0..self.len() {
                let mut value = self.karpenter.label(self.machine(index), key);
                // The made-up type's name says nothing, but a list of every possible value still holds.
                if self.source.is_none()
                    && matches!(&value, Value::AnyOf(values) if values.len() < 2)
                {
                    value = Value::Unknown;
                }
                let place = *places.entry(value).or_insert_with_key(|value| {
                    column.distinct.push(value.clone());
                    column.distinct.len() - 1
                });
                column.of_type.push(place);
            }
            column
        }))
    }

    /// Where the types come from, for a sentence.
    pub(super) fn describe(&self) -> String {
        match (&self.region, self.source) {
            (Some(region), Some(FactSource::Snapshot)) => {
                format!("the snapshot of region {region}")
            }
            (Some(region), _) => format!("region {region}"),
            (None, Some(_)) => "any region of the snapshot".to_owned(),
            (None, None) => "any region".to_owned(),
        }
    }
}

impl Value {
    /// A value that is not known filters nothing.
    pub(super) fn meets(&self, condition: &Condition) -> bool {
        match self {
            Self::AnyOf(values) if values.is_empty() => condition.allows(None),
            Self::AnyOf(values) => values.iter().any(|value| condition.allows(Some(value))),
            Self::Unknown => condition.can_be_met(),
        }
    }
}

impl Column {
    /// For each type, whether it meets a condition on this label.
    pub(super) fn meeting(&self, condition: &Condition) -> Vec<bool> {
        let distinct: Vec<bool> =
            self.distinct.iter().map(|value| value.meets(condition)).collect();
        self.of_type.iter().map(|&place| distinct[place]).collect()
    }

    pub(super) fn value(&self, index: usize) -> &Value {
        &self.distinct[self.of_type[index]]
    }

    /// Each value that any type is known to have.
    pub(super) fn known_values(&self) -> impl Iterator<Item = &str> + Clone {
        let values = self.distinct.iter().flat_map(|value| match value {
            Value::AnyOf(values) => &values[..],
            Value::Unknown => &[],
        });
        values.map(String::as_str)
    }
}
