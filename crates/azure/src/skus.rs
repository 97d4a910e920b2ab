//! What the Resource SKUs say about one region.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use zoneplan_core::{
    Availability, MachineType, Region, Restriction, Specifications, Zone, ZoneName, Zones,
};
use zoneplan_provider::Error;
use zoneplan_provider::rest::Operation;

use crate::locations::LOCATIONS;
use crate::manager::Manager;
use crate::specification::{self, Capability};

const SKUS: Operation = Operation {
    name: "Azure's list of Resource SKUs",
    permission: "Microsoft.Compute/skus/read",
    // A region's listing is megabytes long, and takes around ten seconds.
    timeout: Duration::from_secs(45),
    ..LOCATIONS
};

/// Azure writes an absent list as `null`, as `[]` or not at all.
type List<T> = Option<Vec<T>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Sku {
    name: Option<String>,
    resource_type: Option<String>,
    family: Option<String>,
    locations: List<String>,
    location_info: List<LocationInfo>,
    capabilities: List<Capability>,
    restrictions: List<ListedRestriction>,
}

#[derive(Deserialize)]
struct LocationInfo {
    location: String,
    zones: List<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListedRestriction {
    #[serde(rename = "type")]
    kind: String,
    /// Locations, even in a restriction of zones.
    values: List<String>,
    restriction_info: Option<RestrictionInfo>,
}

#[derive(Deserialize)]
struct RestrictionInfo {
    locations: List<String>,
    zones: List<String>,
}

/// A region's machine sizes.
#[derive(Default)]
pub(crate) struct Sizes {
    pub(crate) availability: Availability,
    pub(crate) specifications: Specifications,
    /// Over a thousand sizes share a handful of sets of zones.
    zone_sets: BTreeSet<Arc<[ZoneName]>>,
}

pub(crate) async fn download(manager: &Manager, region: &Region) -> Result<Sizes, Error> {
    let mut url = manager.url(&["providers", "Microsoft.Compute", "skus"], "2021-07-01");
    // Written out, because form encoding would turn its spaces into plus signs.
    let query = format!("{}&$filter=location%20eq%20'{region}'", url.query().unwrap_or_default());
    url.set_query(Some(&query));

    let mut sizes = Sizes::default();
    manager.for_each(&SKUS, url, |sku| sizes.add(sku, region)).await?;
    // Even sizes that the subscription may not use are listed, with their restriction.
    if sizes.availability.offered.is_empty() && sizes.availability.restricted.is_empty() {
        return Err(SKUS.untrustworthy(format_args!("has no machine sizes for {region}")));
    }
    Ok(sizes)
}

impl Sizes {
    /// Those in which any size exists.
    pub(crate) fn zones(&self) -> Result<Zones, Error> {
        let names = self.zone_sets.iter().flat_map(|zones| zones.iter().cloned());
        Ok(Zones::new(names.map(Zone::new))?)
    }

    fn add(&mut self, sku: Sku, region: &Region) -> Result<(), Error> {
        // A size that no request could name must not cost the region all others.
        let name = sku.name.as_ref().and_then(|name| name.parse::<MachineType>().ok());
        let Some(name) = name.filter(|_| sku.is_size_in(region)) else { return Ok(()) };

        let capabilities = sku.capabilities.as_deref().unwrap_or_default();
        let specification = specification::read(&name, sku.family.as_deref(), capabilities);
        self.specifications.extend(specification.map(|it| (name.clone(), it)));

        let restrictions = Vec::from_iter(sku.restrictions_in(region));
        if restrictions.iter().any(|it| it.kind.eq_ignore_ascii_case("Location")) {
            self.availability.restricted.insert(name, Restriction::Region);
            return Ok(());
        }
        let is_restricted = |zone: &&str| {
            let infos = restrictions.iter().flat_map(|restriction| &restriction.restriction_info);
            infos.flat_map(|info| &info.zones).flatten().any(|closed| closed == zone)
        };
        let (closed, open): (Vec<&str>, Vec<&str>) = sku.zones_in(region).partition(is_restricted);
        if !closed.is_empty() {
            let closed = Restriction::Zones(self.shared(&closed)?);
            self.availability.restricted.insert(name.clone(), closed);
        }
        let open = self.shared(&open)?;
        self.availability.offered.insert(name, open);
        Ok(())
    }

    fn shared(&mut self, zones: &[&str]) -> Result<Arc<[ZoneName]>, Error> {
        let zones: BTreeSet<ZoneName> =
            zones.iter().map(|zone| zone.parse()).collect::<Result<_, _>>()?;
        let zones: Arc<[ZoneName]> = zones.into_iter().collect();
        self.zone_sets.insert(zones.clone());
        Ok(self.zone_sets.get(&zones).cloned().unwrap_or(zones))
    }
}

/// Locations come in mixed case.
fn is(region: &Region, location: &str) -> bool {
    location.eq_ignore_ascii_case(region.as_str())
}

impl Sku {
    fn is_size_in(&self, region: &Region) -> bool {
        self.resource_type.as_ref().is_some_and(|kind| kind.eq_ignore_ascii_case("virtualMachines"))
            && self.locations.iter().flatten().any(|location| is(region, location))
    }

    fn zones_in(&self, region: &Region) -> impl Iterator<Item = &str> {
        let here = self.location_info.iter().flatten().filter(|info| is(region, &info.location));
        here.flat_map(|info| info.zones.iter().flatten()).map(String::as_str)
    }

    /// A restriction that names no location holds everywhere.
    fn restrictions_in(&self, region: &Region) -> impl Iterator<Item = &ListedRestriction> {
        self.restrictions.iter().flatten().filter(|restriction| {
            let more = restriction.restriction_info.iter().flat_map(|info| &info.locations);
            let mut locations = restriction.values.iter().chain(more).flatten().peekable();
            locations.peek().is_none() || locations.any(|location| is(region, location))
        })
    }
}
