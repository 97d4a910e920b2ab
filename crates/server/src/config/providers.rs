//! The providers file, in the format of Kyma Environment Broker.

use std::collections::BTreeMap;
use std::sync::Arc;

use zoneplan_core::{
    Alias, Conventions, MachineType, Name, Price, Prices, ProviderSettings, Region, RegionRule,
    Zone, ZoneName, ZoneNames, Zones, limits,
};
use zoneplan_files::yaml::{Field, fold};
use zoneplan_provider::{Plugin, Settings, StaticZones, clouds};

use super::report::Report;
use super::zone_lists::{self, ZoneListReader};
use crate::plugins::Plugins;

/// Each is compiled, and each request's machine types are tried against them.
const MOST_ALIASES: usize = 1_000;

pub(super) struct ProviderSpec {
    pub(super) name: String,
    pub(super) settings: ProviderSettings,
    pub(super) zones: ZoneSource,
}

pub(super) enum ZoneSource {
    Static(StaticZones),
    /// With the settings of all its accounts.
    Discovery(Arc<dyn Plugin>, Settings),
}

pub(super) fn read(root: Field<'_>, plugins: &Plugins, report: &Report) -> Vec<ProviderSpec> {
    // Beside `providersConfiguration` the keys are somebody else's, who may tell them apart by case.
    let top = root.entries_by(str::to_owned);
    let providers = match top.iter().find(|place| place.is_under("providersConfiguration")) {
        Some(nested) => nested.entries_by(clouds::key),
        None if top.is_empty() => top,
        None => root.entries_by(clouds::key),
    };
    let named = providers.into_iter().filter(|place| place.parse_key::<Name>().is_some());
    let specs: Vec<ProviderSpec> =
        named.map(|place| read_provider(place, plugins, report)).collect();
    let has_no_zones = |spec: &ProviderSpec| matches!(&spec.zones, ZoneSource::Static(zones) if zones.0.is_empty());
    if report.is_clean() && specs.iter().all(has_no_zones) {
        root.error("has no provider with regions or with zonesDiscovery");
    }
    specs
}

fn read_provider(provider: Field<'_>, plugins: &Plugins, report: &Report) -> ProviderSpec {
    let (fields, plugin) = (provider.fields(), plugins.get(provider.key));
    let find = |key| fields.iter().copied().find(|field| field.is_under(key));
    let discovery = find("zonesDiscovery").filter(|field| field.as_flag() == Some(true));
    let reader = Reader {
        name: provider.key.to_ascii_lowercase(),
        conventions: plugins.conventions(provider.key).unwrap_or_default(),
        discovers: discovery.is_some(),
        report,
    };
    let (mut regions, mut region_rules, mut aliases, mut settings) =
        (BTreeMap::new(), Vec::new(), Vec::new(), Settings::new());
    for &field in &fields {
        let shared =
            plugin.and_then(|plugin| plugin.shared_keys().iter().find(|key| field.is_under(key)));
        match (fold(field.key).as_str(), shared) {
            ("regions", _) => regions = reader.regions(field),
            ("regionssupportingmachine", _) => region_rules = reader.region_rules(field),
            ("machinesversions", _) => aliases = read_aliases(field),
            ("zonesdiscovery" | "excludedzones" | "shortages" | "prices" | "machines", _) => {}
            (_, Some(key)) => {
                let text = field.as_text().filter(|text| !text.is_empty());
                settings.extend(text.map(|text| (key.to_string(), text.to_owned())));
            }
            // Only Kyma Environment Broker reads these.
            ("displayname" | "dualstack" | "clientconfiguration", _) => {}
            _ => field.warn(UNKNOWN_KEY),
        }
    }

    let lists = ZoneListReader {
        conventions: reader.conventions,
        regions: discovery.is_none().then_some(&regions),
    };
    let [excluded, shortages] = ["excludedZones", "shortages"].map(|key| lists.read(find(key)));
    let prices = find("prices").map(read_prices);

    let zones = match (discovery, plugin) {
        (Some(_), Some(plugin)) => {
            provider.check(plugin.check(&settings, false));
            ZoneSource::Discovery(plugin.clone(), settings)
        }
        (Some(field), None) => {
            field.error(format_args!(
                "there is no plugin that could ask {}: give it static zones instead",
                reader.name
            ));
            ZoneSource::Static(StaticZones::default())
        }
        (None, _) => {
            if regions.is_empty() {
                provider
                    .warn("has neither regions nor zonesDiscovery, so nothing can be placed in it");
            }
            ZoneSource::Static(StaticZones(regions))
        }
    };
    let mut settings = ProviderSettings::new(reader.conventions, aliases, region_rules);
    (settings.excluded, settings.shortages, settings.prices) =
        (excluded, shortages, prices.unwrap_or_default());
    settings.offer_only(find("machines").map(read_machines).unwrap_or_default());
    ProviderSpec { settings, name: reader.name, zones }
}

const UNKNOWN_KEY: &str = "is not a key that zoneplan knows, and is ignored";

fn read_aliases(field: Field<'_>) -> Vec<Alias> {
    let entries = field.entries_by(str::to_ascii_lowercase);
    if entries.len() > MOST_ALIASES {
        field.error(format_args!("has more than the limit of {MOST_ALIASES} aliases"));
        return Vec::new();
    }
    entries
        .iter()
        .filter_map(|entry| entry.check(Alias::new(entry.key, entry.as_text()?)))
        .collect()
}

/// The broker's map from types to their display names, or a list of types. A fault is only a
/// warning, since the key may have been written for the broker alone.
fn read_machines(field: Field<'_>) -> Vec<MachineType> {
    let entries = field.names();
    if entries.contains(&None) {
        field.warn("has an entry that is not the name of a type");
    }
    let names = entries.into_iter().flatten().flat_map(zone_lists::split);
    let machines = Vec::from_iter(
        names.filter_map(|name| name.parse().map_err(|error| field.warn(error)).ok()),
    );
    if machines.is_empty() {
        field.warn("names no machine type, so any may be offered");
    }
    machines
}

fn read_prices(field: Field<'_>) -> Prices {
    let read = |entry: Field<'_>| {
        let price = entry.parse::<Price>();
        entry.parse_key().zip(price)
    };
    field.entries_by(str::to_ascii_lowercase).into_iter().filter_map(read).collect()
}

struct Reader<'a> {
    name: String,
    conventions: Conventions,
    discovers: bool,
    report: &'a Report,
}

impl Reader<'_> {
    fn regions(&self, field: Field<'_>) -> BTreeMap<Region, Zones> {
        let read = |entry: Field<'_>| {
            let region: Region = entry.parse_key()?;
            let zones = self
                .unless_ignored(self.region_zones(entry, &region), format_args!("region {region}"));
            Some((region, entry.check(Zones::new(zones.into_iter().map(Zone::new)))?))
        };
        field.entries_by(str::to_ascii_lowercase).into_iter().filter_map(read).collect()
    }

    fn region_zones(&self, entry: Field<'_>, region: &Region) -> Vec<ZoneName> {
        let (mut listed, mut counted) = (None, None);
        for field in entry.fields() {
            match fold(field.key).as_str() {
                "zones" => listed = Some(self.zones(field, region)),
                "availabilityzonecount" => counted = self.numbered_zones(field),
                "displayname" => {}
                _ => field.warn(UNKNOWN_KEY),
            }
        }
        match (listed, counted) {
            (Some(listed), Some(counted)) if listed.is_empty() && !counted.is_empty() => {
                entry.error("has an empty list of zones and an availabilityZoneCount, which disagree: keep one");
                listed
            }
            (Some(zones), _) | (None, Some(zones)) => zones,
            (None, None) => {
                if !self.discovers {
                    entry.warn("lists no zones; write `zones: []` if the region has none");
                }
                Vec::new()
            }
        }
    }

    fn numbered_zones(&self, field: Field<'_>) -> Option<Vec<ZoneName>> {
        let count = field.as_number()?;
        field.check(match self.conventions.zone_names {
            ZoneNames::Appended | ZoneNames::Dashed => {
                Err(format!("is for numbered zones: list those of {} in `zones`", self.name))
            }
            _ if count as usize > limits::ZONES => {
                Err(format!("is more than the limit of {}", limits::ZONES))
            }
            _ => Ok((1..=count).filter_map(|number| number.to_string().parse().ok()).collect()),
        })
    }

    fn region_rules(&self, field: Field<'_>) -> Vec<RegionRule> {
        let read = |rule: Field<'_>| {
            let prefix = rule.parse_key()?;
            let regions =
                rule.entries_by(str::to_ascii_lowercase).into_iter().filter_map(|entry| {
                    let region: Region = entry.parse_key()?;
                    let zones = self.unless_ignored(
                        self.zones(entry, &region),
                        format_args!("machine type {prefix} in region {region}"),
                    );
                    Some((region, zones))
                });
            Some(RegionRule { regions: regions.collect(), prefix })
        };
        field.entries_by(str::to_ascii_lowercase).into_iter().filter_map(read).collect()
    }

    /// A list, or text such as `1, 2,3`, as full names.
    fn zones(&self, field: Field<'_>, region: &Region) -> Vec<ZoneName> {
        let mut zones = Vec::new();
        for item in field.as_list() {
            for suffix in zone_lists::split(item.as_text().unwrap_or_default()) {
                let zone = item.check(
                    suffix.parse().and_then(|suffix| self.conventions.zone_name(region, &suffix)),
                );
                let Some(zone) = zone else { break };
                if !zones.contains(&zone) {
                    zones.push(zone);
                }
                if zones.len() > limits::ZONES {
                    field.error(format_args!("has more than the limit of {} zones", limits::ZONES));
                    return Vec::new();
                }
            }
        }
        zones
    }

    fn unless_ignored(
        &self,
        zones: Vec<ZoneName>,
        subject: std::fmt::Arguments<'_>,
    ) -> Vec<ZoneName> {
        if !self.discovers || zones.is_empty() {
            return zones;
        }
        // Operators alert on this text.
        self.report.warn(format_args!(
            "Provider {} has zones discovery enabled, but {subject} is configured with {} static zone(s), which will be ignored.",
            self.name,
            zones.len()
        ));
        Vec::new()
    }
}
