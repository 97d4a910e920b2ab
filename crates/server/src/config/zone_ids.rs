//! `--zone-ids`: what `aws ec2 describe-availability-zones` or `az account list-locations` printed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use super::Files;

const EXPECTED: &str = "It must be the output of: aws ec2 describe-availability-zones --output json, or of: az account list-locations --output json";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listing {
    availability_zones: Vec<Zone>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Zone {
    zone_name: String,
    zone_id: String,
}

/// One of Azure's regions.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    name: String,
    availability_zone_mappings: Option<Vec<Mapping>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mapping {
    logical_zone: String,
    physical_zone: String,
}

/// Azure's zones get the names that their nodes have, such as `eastus-1`.
fn zones(text: &str) -> serde_json::Result<Vec<Zone>> {
    if !text.trim_start().starts_with('[') {
        return Ok(serde_json::from_str::<Listing>(text)?.availability_zones);
    }
    let zones = |Location { name, availability_zone_mappings: all }| {
        all.into_iter().flatten().map(move |Mapping { logical_zone, physical_zone }| Zone {
            zone_name: format!("{name}-{logical_zone}"),
            zone_id: physical_zone,
        })
    };
    Ok(serde_json::from_str::<Vec<Location>>(text)?.into_iter().flat_map(zones).collect())
}

/// The IDs of zones, by their names.
pub(crate) fn read(
    paths: &[PathBuf],
    files: &mut Files,
) -> Result<BTreeMap<String, String>, String> {
    let mut ids = BTreeMap::new();
    for path in paths {
        let name = path.display();
        let bytes = files.read_or_stdin(path).map_err(|error| format!("{name}: {error}"))?;
        // PowerShell's `>` writes UTF-16.
        let listing = zones(&encoding_rs::UTF_8.decode(&bytes).0);
        // Other errors quote the file, which may be a secret that was named by mistake.
        if let Some(error) = listing.as_ref().err().filter(|error| error.is_syntax()) {
            return Err(format!("{name} is not JSON: {error}. {EXPECTED}"));
        }
        let zones = listing.unwrap_or_default();
        if zones.is_empty() {
            return Err(format!("{name} lists no zones with their IDs. {EXPECTED}"));
        }
        for Zone { zone_name, zone_id } in zones {
            if let Some(other) = ids.insert(zone_name.clone(), zone_id.clone())
                && other != zone_id
            {
                return Err(format!(
                    "{name}: {zone_name} is both {other} and {zone_id}, so the lists are of two accounts"
                ));
            }
        }
    }
    Ok(ids)
}
