//! The region of a resource, and the IDs of its account's zones.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::kinds::{SUBNET, ZONES};
use crate::formats::defaults::aws_region_of;
use crate::formats::terraform::context::Context;
use crate::formats::terraform::plan::Resource;

/// What a plan's subnets and lists of zones tell about each of its providers.
pub(super) struct Locations<'p> {
    context: Context<'p>,
    /// Each zone's name, with the IDs that it is seen with.
    zones: HashMap<&'p str, BTreeMap<String, BTreeSet<String>>>,
}

impl<'p> Locations<'p> {
    pub(super) fn new(context: Context<'p>) -> Self {
        let plan = context.plan;
        let mut zones: HashMap<_, BTreeMap<String, BTreeSet<String>>> = HashMap::new();
        let sources =
            [(ZONES, "names", "zone_ids"), (SUBNET, "availability_zone", "availability_zone_id")];
        for (kind, names, ids) in sources {
            for resource in plan.all(kind) {
                let (values, known) =
                    (resource.latest(), zones.entry(plan.provider_of(resource)).or_default());
                let mut ids = values.get(ids).texts().unwrap_or_default().into_iter();
                for name in values.get(names).texts().unwrap_or_default() {
                    known.entry(name).or_default().extend(ids.next());
                }
            }
        }
        Self { context, zones }
    }

    fn zones_of(
        &self,
        resource: &Resource<'p>,
    ) -> impl Iterator<Item = (&String, &BTreeSet<String>)> {
        self.zones.get(self.context.plan.provider_of(resource)).into_iter().flatten()
    }

    /// Only provider 6 gives each resource its region.
    pub(super) fn region(&self, resource: &Resource<'p>) -> Option<String> {
        let values = resource.latest();
        let in_arn = || values.get("arn").text()?.split(':').nth(3).map(str::to_owned);
        let of_zones = || {
            let regions: BTreeSet<&str> =
                self.zones_of(resource).filter_map(|(name, _)| aws_region_of(name)).collect();
            regions.first().filter(|_| regions.len() == 1).map(|region| (*region).to_owned())
        };
        (values.get("region").text())
            .or_else(in_arn)
            .or_else(|| self.context.provider_location(resource, "region"))
            .or_else(of_zones)
    }

    /// A state does not tell its accounts apart, so a name with two IDs is left out.
    pub(super) fn zone_ids(
        &self,
        resource: &Resource<'p>,
        region: &str,
    ) -> BTreeMap<String, String> {
        let zones = self
            .zones_of(resource)
            .filter(|(name, ids)| aws_region_of(name) == Some(region) && ids.len() == 1);
        zones.filter_map(|(name, ids)| Some((name.clone(), ids.first()?.clone()))).collect()
    }
}
