//! `--zone-ids`: what `aws ec2 describe-availability-zones` printed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use super::Files;

const EXPECTED: &str =
    "It must be the output of: aws ec2 describe-availability-zones --output json";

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
        let listing = serde_json::from_str::<Listing>(&encoding_rs::UTF_8.decode(&bytes).0);
        // Other errors quote the file, which may be a secret that was named by mistake.
        if let Some(error) = listing.as_ref().err().filter(|error| error.is_syntax()) {
            return Err(format!("{name} is not JSON: {error}. {EXPECTED}"));
        }
        let zones = listing.map(|listing| listing.availability_zones).unwrap_or_default();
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
