//! Static zones and snapshots.

use std::io::Write;

use zoneplan_core::{Zone, Zones};
use zoneplan_provider::conformance::{self, Expected};
use zoneplan_provider::{Snapshot, StaticZones};

/// Format 1, as released. Every later release must read it.
const FORMAT_1: &str = r#"{"format": 1, "provider": "aws", "recordedAt": "2026-01-02T03:04:05Z", "credit": "tests", "regions": {
  "north": {
    "zones": [{"name": "a", "id": "az1", "special": false, "unavailable": true}, {"name": "b", "id": null, "special": true, "unavailable": false}],
    "offerings": [{"zones": ["a", "b"], "machineTypes": ["Big"]}, {"zones": ["b"], "machineTypes": ["rare"]}]}}}"#;

fn packed(text: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(text).unwrap();
    packer.finish().unwrap()
}

#[tokio::test]
async fn static_zones_conform() {
    let zones = Zones::new(["b", "a"].map(|name| Zone::new(name.parse().unwrap()))).unwrap();
    let both: &[&str] = &["a", "b"];
    let expected = Expected {
        region: "north",
        zones: both,
        offered: &[("Big", both), ("rare", both)],
        not_offered: None,
    };
    conformance::check(&StaticZones([("north".parse().unwrap(), zones)].into()), expected).await;
}

#[tokio::test]
async fn a_snapshot_conforms_and_is_written_whole() {
    let snapshot = Snapshot::read(&packed(FORMAT_1.as_bytes())).unwrap();
    let offered: &[(&str, &[&str])] = &[("Big", &["a", "b"]), ("rare", &["b"])];
    conformance::check(
        &snapshot,
        Expected { region: "north", zones: &["a", "b"], offered, not_offered: Some("x") },
    )
    .await;
    let zones = &snapshot.regions.values().next().unwrap().zones;
    assert_eq!((zones[0].unavailable, zones[1].special, zones[0].id.is_some()), (true, true, true));

    let mut written = Vec::new();
    snapshot.write(&mut written).unwrap();
    assert_eq!(Snapshot::read(&written).unwrap(), snapshot);
}

#[test]
fn a_bad_snapshot_is_refused_with_its_cause() {
    let changed = |from, to| packed(FORMAT_1.replace(from, to).as_bytes());
    let whole = packed(FORMAT_1.as_bytes());
    for (file, cause) in [
        (FORMAT_1.as_bytes().to_vec(), "not a gzipped file"),
        (whole[..whole.len() - 4].to_vec(), "not a gzipped file"),
        (changed("\"format\": 1", "\"format\": 2"), "has format 2"),
        (changed("rare", "ra*"), "regions.north: \"ra*\""),
        (changed("2026-01", "2026-13"), "recordedAt"),
        (packed(&[b'['; 100_000]), "not a snapshot"),
        (packed(&vec![b' '; 33 << 20]), "limit of 32 MiB"),
    ] {
        let error = Snapshot::read(&file).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
