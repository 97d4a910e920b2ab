//! What a Resource SKU says about one region.

use std::collections::BTreeSet;

use serde::Deserialize;
use zoneplan_core::Region;

/// Azure writes an absent list as `null`, as `[]` or not at all.
type List<T> = Option<Vec<T>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Sku {
    pub(crate) name: Option<String>,
    resource_type: Option<String>,
    locations: List<String>,
    location_info: List<LocationInfo>,
    restrictions: List<Restriction>,
}

#[derive(Deserialize)]
struct LocationInfo {
    location: String,
    zones: List<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Restriction {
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

impl Sku {
    pub(crate) fn is_size_in(&self, region: &Region) -> bool {
        self.resource_type.as_ref().is_some_and(|kind| kind.eq_ignore_ascii_case("virtualMachines"))
            && self
                .locations
                .iter()
                .flatten()
                .any(|location| location.eq_ignore_ascii_case(region.as_str()))
    }

    /// The zones that the subscription may use. Unset unless this is a size that it may use in `region`.
    pub(crate) fn zones_in(&self, region: &Region) -> Option<BTreeSet<&str>> {
        let is_here = |location: &String| location.eq_ignore_ascii_case(region.as_str());
        if !self.is_size_in(region) {
            return None;
        }
        let here = self.location_info.iter().flatten().filter(|info| is_here(&info.location));
        let mut zones: BTreeSet<&str> =
            here.flat_map(|info| info.zones.iter().flatten()).map(String::as_str).collect();

        for restriction in self.restrictions.iter().flatten() {
            let info = restriction.restriction_info.iter();
            let mut locations = restriction
                .values
                .iter()
                .chain(info.clone().flat_map(|info| &info.locations))
                .flatten()
                .peekable();
            if locations.peek().is_some() && !locations.any(is_here) {
                continue;
            }
            if restriction.kind.eq_ignore_ascii_case("Location") {
                return None;
            }
            for zone in info.flat_map(|info| &info.zones).flatten() {
                zones.remove(zone.as_str());
            }
        }
        Some(zones)
    }
}
