//! A provider's `excludedZones` and `shortages`.

use std::collections::BTreeMap;
use std::time::SystemTime;

use zoneplan_core::{Conventions, Region, ZoneEntry, ZoneName, ZoneNames, Zones, limits};
use zoneplan_files::yaml::{Field, fold};

pub(super) struct ZoneListReader<'a> {
    pub(super) conventions: Conventions,
    /// The provider's static zones. Unset under discovery.
    pub(super) regions: Option<&'a BTreeMap<Region, Zones>>,
}

impl ZoneListReader<'_> {
    pub(super) fn read(&self, list: Option<Field<'_>>) -> Vec<ZoneEntry> {
        let Some(list) = list else { return Vec::new() };
        if list.as_list().count() > limits::SHORTAGES {
            list.error(format_args!("has more than the limit of {} entries", limits::SHORTAGES));
            return Vec::new();
        }
        list.as_list().filter_map(|item| self.entry(item)).collect()
    }

    /// An entry that is only a zone stands for that zone in every region.
    fn entry(&self, item: Field<'_>) -> Option<ZoneEntry> {
        if !item.node.is_map() {
            return Some(ZoneEntry::new(self.zones(item, None)?));
        }
        let (mut entry, mut zones) = (ZoneEntry::new(Vec::new()), None);
        for field in item.fields().into_iter().filter(|field| field.is_present()) {
            match fold(field.key).as_str() {
                "region" => entry.region = Some(field.parse()?),
                "zones" => zones = Some(field),
                "machinetypes" => {
                    entry.machine_types = field.as_list().filter_map(Field::parse).collect()
                }
                "until" => entry.until = Some(until(field)?),
                // Left out, a misspelt key would make the entry hold for more than was meant.
                _ => field.error("is none of region, zones, machineTypes and until"),
            }
        }
        entry.zones =
            self.zones(item.check(zones.ok_or("must list its zones"))?, entry.region.as_ref())?;
        Some(entry)
    }

    fn zones(&self, field: Field<'_>, region: Option<&Region>) -> Option<Vec<ZoneName>> {
        let mut zones = Vec::new();
        for item in field.as_list() {
            for text in split(item.as_text()?) {
                zones.push(self.zone(item, text, region)?);
            }
        }
        field.check(match zones.len() {
            0 => Err("must not be empty".to_owned()),
            1..=limits::ZONES => Ok(zones),
            _ => Err(format!("has more than the limit of {} zones", limits::ZONES)),
        })
    }

    fn zone(&self, item: Field<'_>, text: &str, region: Option<&Region>) -> Option<ZoneName> {
        let mut zone: ZoneName = item.check(text.parse())?;
        let is_lettered =
            matches!(self.conventions.zone_names, ZoneNames::Appended | ZoneNames::Dashed);
        match region {
            Some(region) => zone = item.check(self.conventions.zone_name(region, &zone))?,
            None if is_lettered && !zone.as_str().contains('-') => {
                item.error(format_args!(
                    "{zone:?} is only the end of a zone's name: give the entry a region"
                ));
            }
            None => {}
        }

        match self.regions {
            None if self.conventions.zone_ids && !zone.is_spelt_as_id() => item.warn(format_args!(
                "{zone} is a zone's name, which means another zone in each account: give its ID"
            )),
            Some(regions) if !is_listed(&zone, region, regions) => {
                item.warn(format_args!(
                    "{zone} is not among the provider's zones, so it changes nothing"
                ));
            }
            _ => {}
        }
        Some(zone)
    }
}

/// The names in text such as `1, 2,3`.
pub(super) fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').filter(|name| !name.trim().is_empty())
}

/// Whether a zone's name or node label is among the static zones of `region`, or of any.
fn is_listed(zone: &ZoneName, region: Option<&Region>, regions: &BTreeMap<Region, Zones>) -> bool {
    let mut meant = regions.iter().filter(|(name, _)| region.is_none_or(|region| region == *name));
    meant.any(|(region, zones)| {
        let number =
            zone.as_str().strip_prefix(region.as_str()).and_then(|rest| rest.strip_prefix('-'));
        zones.iter().any(|known| known.name == *zone || number == Some(known.name.as_str()))
    })
}

fn until(field: Field<'_>) -> Option<SystemTime> {
    let time = field.as_text()?.parse::<prost_types::Timestamp>().and_then(SystemTime::try_from);
    let time = field.check(time.map_err(|_| "must be a time such as 2027-01-05T12:00:00Z"))?;
    if time <= SystemTime::now() {
        field.warn("has passed, so the entry no longer holds and can be taken out");
    }
    Some(time)
}
