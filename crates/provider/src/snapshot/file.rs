//! A snapshot's file. Format 1 grows only by keys that earlier releases ignore.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::sync::Arc;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};
use zoneplan_core::{
    Accelerators, InvalidValue, Offered, Region, Specification, Zone, ZoneName, Zones,
};

use super::{Offerings, Snapshot};
use crate::provider::tidied;
use crate::text::without_bom;

const FORMAT: u32 = 1;
const UNPACKED_MIB: u64 = 32;

#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    format: u32,
    provider: String,
    recorded_at: String,
    #[serde(default)]
    credit: String,
    regions: BTreeMap<String, RegionRecord>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    specifications: BTreeMap<String, Specification>,
}

#[derive(Serialize, Deserialize)]
struct RegionRecord {
    zones: Vec<ZoneRecord>,
    offerings: Vec<Group>,
    #[serde(skip_serializing_if = "Option::is_none")]
    accelerators: Option<AcceleratorsRecord>,
}

/// For each model, the most accelerators that a machine can take in each zone.
type AcceleratorsRecord = BTreeMap<String, BTreeMap<String, u32>>;

#[derive(Serialize, Deserialize)]
struct ZoneRecord {
    name: String,
    id: Option<String>,
    #[serde(default)]
    special: bool,
    #[serde(default)]
    unavailable: bool,
}

/// Machine types that have the same zones.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Group {
    zones: Vec<String>,
    machine_types: Vec<String>,
}

impl Snapshot {
    /// Reads a file's bytes, or says why they are not a snapshot.
    pub fn read(packed: &[u8]) -> Result<Self, String> {
        let mut text = String::new();
        let mut unpacked = GzDecoder::new(packed).take((UNPACKED_MIB << 20) + 1);
        let size = unpacked.read_to_string(&mut text).map_err(|cause| {
            format!("not a gzipped file, as `zoneplan snapshot` writes it: {cause}")
        })?;
        if size as u64 > UNPACKED_MIB << 20 {
            return Err(format!("unpacks to more than the limit of {UNPACKED_MIB} MiB"));
        }
        let text = without_bom(&text);
        let misshapen = |cause| format!("not a snapshot: {cause}");
        let file = serde_json::from_str::<File>(text);
        // A later format may have another shape, and its number then tells more than the error.
        let format = match &file {
            Ok(file) => file.format,
            Err(_) => serde_json::from_str::<Versioned>(text).map_err(misshapen)?.format,
        };
        if format != FORMAT {
            return Err(format!("has format {format}, and this release reads format {FORMAT}"));
        }
        let file = file.map_err(misshapen)?;

        let mut snapshot = Self::new(&file.provider, &file.credit);
        snapshot.recorded_at =
            humantime::parse_rfc3339_weak(&file.recorded_at).map_err(|cause| {
                format!("recordedAt: {cause}: write it in UTC, as in 2026-01-02T03:04:05Z")
            })?;
        for (name, mut record) in file.regions {
            let bad = |cause| bad_value("regions", &name, cause);
            let region: Region = name.parse().map_err(bad)?;
            if let Some(accelerators) = record.accelerators.take() {
                let accelerators = parse_accelerators(accelerators).map_err(bad)?;
                snapshot.accelerators.insert(region.clone(), accelerators.into());
            }
            snapshot.regions.insert(region, record.parse().map_err(bad)?);
        }
        let specifications = file.specifications.into_iter().map(|(name, record)| {
            let parsed = name.parse().map_err(|cause| bad_value("specifications", &name, cause));
            parsed.map(|name| (name, record))
        });
        snapshot.specifications = tidied(specifications.collect::<Result<_, _>>()?);
        Ok(snapshot)
    }

    /// Writes a file's bytes.
    pub fn write(&self, destination: impl Write) -> io::Result<()> {
        let regions = self.regions.iter().map(|(name, offerings)| {
            let accelerators = self.accelerators.get(name).map(|it| accelerators_record(it));
            (name.to_string(), RegionRecord::of(offerings, accelerators))
        });
        let specifications =
            self.specifications.iter().map(|(name, it)| (name.to_string(), it.clone()));
        let file = File {
            format: FORMAT,
            provider: self.provider.clone(),
            recorded_at: humantime::format_rfc3339_seconds(self.recorded_at).to_string(),
            credit: self.credit.clone(),
            regions: regions.collect(),
            specifications: specifications.collect(),
        };
        let mut packer = GzEncoder::new(destination, Compression::best());
        packer.write_all(&serde_json::to_vec(&file)?)?;
        packer.finish()?.flush()
    }
}

fn bad_value(section: &str, key: &str, cause: InvalidValue) -> String {
    format!("{section}.{}: {cause}", key.escape_debug())
}

fn accelerators_record(accelerators: &Accelerators) -> AcceleratorsRecord {
    let models = accelerators.iter().map(|(model, zones)| {
        (model.clone(), zones.iter().map(|(zone, most)| (zone.to_string(), *most)).collect())
    });
    models.collect()
}

fn parse_accelerators(record: AcceleratorsRecord) -> Result<Accelerators, InvalidValue> {
    let mut accelerators = Accelerators::new();
    for (model, zones) in record {
        let places = accelerators.entry(model.to_ascii_lowercase()).or_default();
        for (zone, most) in zones {
            places.insert(zone.parse()?, most);
        }
    }
    Ok(accelerators)
}

impl RegionRecord {
    fn of(offerings: &Offerings, accelerators: Option<AcceleratorsRecord>) -> Self {
        let mut groups: BTreeMap<Vec<String>, Vec<String>> = BTreeMap::new();
        for (machine_type, zones) in &offerings.machine_types {
            let mut zones: Vec<String> = zones.iter().map(ZoneName::to_string).collect();
            zones.sort();
            groups.entry(zones).or_default().push(machine_type.to_string());
        }
        let zones = offerings.zones.iter().map(|zone| ZoneRecord {
            name: zone.name.to_string(),
            id: zone.id.as_ref().map(ZoneName::to_string),
            special: zone.special,
            unavailable: zone.unavailable,
        });
        let groups =
            groups.into_iter().map(|(zones, machine_types)| Group { zones, machine_types });
        Self { zones: zones.collect(), offerings: groups.collect(), accelerators }
    }

    fn parse(self) -> Result<Offerings, InvalidValue> {
        let mut zones = Vec::new();
        for ZoneRecord { name, id, special, unavailable } in self.zones {
            let (name, id) = (name.parse()?, id.as_deref().map(str::parse).transpose()?);
            zones.push(Zone { name, id, special, unavailable });
        }
        // Every command loads a snapshot, and a map is built much faster at once than key by key.
        let mut machine_types = Vec::new();
        for group in self.offerings {
            let zones: Arc<[ZoneName]> =
                group.zones.iter().map(|zone| zone.parse()).collect::<Result<_, _>>()?;
            for name in group.machine_types {
                machine_types.push((name.parse()?, zones.clone()));
            }
        }
        Ok(Offerings {
            zones: Zones::new(zones)?,
            machine_types: Offered::from_iter(machine_types),
        })
    }
}
