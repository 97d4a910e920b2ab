//! The zones that a NodePool's requirements and its class's subnets leave it.

use super::filters::Filter;
use super::labels::{REGION, Value, ZONE, ZONE_ID};
use super::offers::KarpenterOffers;
use super::pool::KarpenterPool;
use super::request::Karpenter;
use super::requirement::Condition;
use super::spelling;
use crate::facts::{FactSource, Facts, Unread};
use crate::field_path::FieldPath;
use crate::findings::{Finding, Rule, Verdict};
use crate::names::ZoneName;
use crate::verify::unknown_zones;
use crate::words::list;
use crate::zone_set::ZoneSet;

/// A region's zones under the labels that one account's nodes get.
pub(super) struct ZoneLabels<'a> {
    pool: &'a KarpenterPool,
    offers: &'a KarpenterOffers,
    /// Each zone's name. Unset where the account has given the snapshot's name to another zone.
    names: Vec<Option<String>>,
    /// The zones that may have each other's names in the account.
    pub(super) uncertain: ZoneSet,
}

impl<'a> ZoneLabels<'a> {
    pub(super) fn new(pool: &'a KarpenterPool, offers: &'a KarpenterOffers) -> Self {
        let mut labels = Self { pool, offers, names: Vec::new(), uncertain: ZoneSet::EMPTY };
        let Some(region) = &offers.region else { return labels };
        let names_differ = match offers.source {
            Some(FactSource::Snapshot) => region.maps_zones_by_account(),
            source => source == Some(FactSource::BorrowedAccount),
        };
        for (place, zone) in offers.zones.iter().enumerate() {
            let has_id = |(_, id): &(&String, &String)| {
                zone.id.as_ref().is_some_and(|known| known.as_str() == *id)
            };
            labels.names.push(match pool.request.zone_ids.iter().find(has_id) {
                Some((name, _)) => Some(name.clone()),
                None if offers.karpenter == Karpenter::Aks && zone.name != ZoneName::NONE => {
                    Some(format!("{region}-{}", zone.name))
                }
                None => {
                    labels.uncertain |=
                        ZoneSet::only(place).filter(|_| names_differ && !zone.special);
                    Some(zone.name.to_string())
                        .filter(|name| !pool.request.zone_ids.contains_key(name))
                }
            });
        }
        labels
    }

    fn value(&self, key: &str, place: usize) -> Value {
        self.known(key, place).map_or(Value::Unknown, |known| Value::AnyOf(vec![known]))
    }

    fn known(&self, key: &str, place: usize) -> Option<String> {
        match (&self.offers.region, key) {
            (None, _) => None,
            (Some(region), REGION) => Some(region.to_string()),
            (Some(_), ZONE) => self.names[place].clone(),
            (Some(_), _) => self.offers.zones[place].id.as_ref().map(ZoneName::to_string),
        }
    }

    /// What some zones have under the label `key`, if it is known of them all.
    pub(super) fn values(&self, key: &str, zones: ZoneSet) -> Option<Vec<String>> {
        zones.iter().map(|place| self.known(key, place)).collect()
    }

    /// Some zones, as the account calls them or else as the facts do.
    pub(super) fn list(&self, zones: ZoneSet) -> String {
        let name = |place: usize| {
            self.names[place].as_deref().unwrap_or(self.offers.zones[place].name.as_str())
        };
        list(zones.iter().map(name))
    }

    /// The zone that has `value` under the label `key`.
    pub(super) fn find(&self, key: &str, value: &str) -> Option<usize> {
        let wanted = Value::AnyOf(vec![value.to_owned()]);
        self.offers.all_zones().iter().find(|&place| self.value(key, place) == wanted)
    }

    /// Unset if it names a zone that the region lacks, which is reported instead.
    pub(super) fn filter(
        &self,
        key: &str,
        condition: &Condition,
        verdict: &mut Verdict,
    ) -> Option<Filter> {
        let (first, all) = (condition.0.first()?, self.offers.all_zones());
        if all.iter().all(|place| self.value(key, place) == Value::Unknown) {
            let remedy = self.offers.region.is_none().then_some("Pass --region");
            verdict.add(spelling::unchecked(self.pool.name(), first).remedies(remedy));
        } else if key != REGION {
            let mut missing =
                condition.named().filter(|(zone, _)| self.find(key, zone).is_none()).peekable();
            if missing.peek().is_some() {
                missing
                    .take(3)
                    .for_each(|(zone, field)| self.report_missing(key, zone, field, verdict));
                return None;
            }
        }
        let zones = all.filter(|place| self.value(key, place).meets(condition));
        let by_name = if key == ZONE { zones & self.uncertain } else { ZoneSet::EMPTY };
        Some(Filter {
            by_name,
            ..Filter::of_zones(first.field.clone(), condition.to_string(), zones)
        })
    }

    fn report_missing(&self, key: &str, zone: &str, field: FieldPath, verdict: &mut Verdict) {
        let (name, place) = (self.pool.name(), self.offers.describe());
        let parsed = zone.parse::<ZoneName>().ok().zip(self.offers.region.as_ref());
        let source = self.offers.source.filter(|_| self.offers.karpenter != Karpenter::Aks);
        let may_exist = source.zip(parsed).is_some_and(|(source, (zone, region))| {
            let is_id_of_special = key == ZONE_ID && zone.as_str().matches('-').count() > 1;
            unknown_zones::may_be_unlisted(source, region, &zone)
                || (source != FactSource::OwnAccount && is_id_of_special)
                || (!self.uncertain.is_empty() && region.may_have_zone(&zone))
        });
        if may_exist {
            let cause =
                format!("NodePool {name} was not checked in {zone}, which only a live cloud knows");
            return verdict.add(Finding::new(Rule::ZonesUnchecked, field, cause));
        }
        let known = self.offers.all_zones().iter().filter_map(|place| self.known(key, place));
        let cause = format!("NodePool {name} names the zone {zone}, which {place} does not have");
        verdict
            .add(unknown_zones::problem(field, cause, &Vec::from_iter(known)).with_values([zone]));
    }

    /// The zones in which the NodePool's class has a subnet, if they are known.
    pub(super) fn subnets(&self, facts: Option<&Facts>, verdict: &mut Verdict) -> Option<Filter> {
        let (pool, field) = (self.pool, FieldPath::new("subnets"));
        self.offers.region.as_ref()?;
        let selected =
            facts.map_or(Err(&Unread::NotAsked), |facts| facts.selected_subnets.as_ref());
        let names: Vec<&str> = match selected {
            Ok(selected) if !pool.request.subnets.is_empty() => {
                let found = pool
                    .request
                    .subnets
                    .iter()
                    .map(|selector| selected.get(selector))
                    .collect::<Option<Vec<_>>>()?;
                found.into_iter().flatten().map(|subnet| subnet.zone.as_str()).collect()
            }
            Err(cause @ Unread::Failed(_)) if pool.request.subnet_zones.is_empty() => {
                let cause = format!(
                    "NodePool {} was not checked against its class's subnets: {cause}",
                    pool.name()
                );
                verdict.add(Finding::new(Rule::SubnetsUnchecked, field, cause));
                return None;
            }
            _ if pool.request.subnet_zones.is_empty() => return None,
            _ => pool.request.subnet_zones.iter().map(String::as_str).collect(),
        };
        // A subnet in a zone that the facts lack may be where the nodes go.
        let zones: ZoneSet =
            names.iter().map(|name| self.find(ZONE, name)).collect::<Option<_>>()?;
        let description = match list(zones.iter().filter_map(|place| self.names[place].as_ref())) {
            names if names.is_empty() => {
                "its class's subnetSelectorTerms, which select no subnet".to_owned()
            }
            names => format!("its class's subnets in {names}"),
        };
        Some(Filter {
            by_name: zones & self.uncertain,
            ..Filter::of_zones(field, description, zones)
        })
    }
}
