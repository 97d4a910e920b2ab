//! Static zones and snapshots.

use std::io::{Read, Write};
use std::sync::Arc;

use zoneplan_core::{
    Accelerator, Architecture, DiskSupport, MachineType, Needs, NetworkInterfaces, Offered,
    Specification, Zone, ZoneName, Zones,
};
use zoneplan_provider::{AccountSelector, Backend, Error, Gathered, Snapshot, StaticZones};

use crate::scripted::{needs, types};

/// Format 1, as released. Every later release must read it.
const FORMAT_1: &str = r#"{"format": 1, "provider": "aws", "recordedAt": "2026-01-02T03:04:05Z", "credit": "tests", "regions": {
  "north": {
    "zones": [{"name": "a", "id": "az1", "special": false, "unavailable": true}, {"name": "b", "id": null, "special": true, "unavailable": false}],
    "offerings": [{"zones": ["a", "b"], "machineTypes": ["Big"]}, {"zones": ["b"], "machineTypes": ["rare"]}]}}}"#;

/// The same format with its later keys, and with one that no release knows yet.
fn with_hardware() -> String {
    let specifications = r#""specifications": {
      "Big": {"vcpus": 8, "memoryMib": 32768, "architecture": "arm64", "localDisk": true, "quotaFamily": "big", "chargedVcpus": 16,
              "accelerator": {"model": "T4", "count": 2, "kind": "nvidia-gpu", "memoryMib": 16384, "slice": true},
              "cores": 4, "spot": true, "efa": false, "ebsOptimized": true, "premiumDisks": false, "confidential": true, "obsolete": false,
              "localDiskGb": 75, "networkMbps": 750, "networkInterfaces": {"count": 3, "addressesEach": 10},
              "bootDisks": {"Ephemeral": 86, "pd-ssd": false, "pd-balanced": true}, "attributes": {"hypervisor": "", "gpu-count": "\u0030"}},
      "hollow": {"vcpus": 0, "memoryMib": 512},
      "rare": {"vcpus": 1, "memoryMib": 512, "architecture": "riscv", "burstable": true, "bareMetal": true, "future": 1}}, "regions""#;
    FORMAT_1
        .replace(r#""regions""#, specifications)
        .replace(r#""offerings""#, r#""accelerators": {"T4": {"a": 4}}, "offerings""#)
}

async fn gather(text: &str, needs: &Needs) -> Result<Gathered, Error> {
    let backend = Backend::Snapshot(Arc::new(Snapshot::read(&packed(text.as_bytes())).unwrap()));
    backend.account(&AccountSelector::Only, None).await?.facts(needs).await
}

fn packed(text: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(text).unwrap();
    packer.finish().unwrap()
}

/// Checks a file whose one region, `north`, has the zones `a` and `b`. `Big` is in both.
/// Gives what it says of types that it does not name.
async fn check_answers(backend: Backend, zones_of_rare: &[&str]) -> Offered {
    let mut account = backend.account(&AccountSelector::Only, None).await.unwrap();
    assert_eq!(account.regions().await.unwrap(), ["north".parse().unwrap()]);
    assert!(account.facts(&needs("xx-nowhere-9", "")).await.is_err());
    let mut ask = async |names: &str| {
        let facts = account.facts(&needs("north", names)).await.unwrap().facts;
        assert!(facts.zones.iter().map(|zone| zone.name.as_str()).eq(["a", "b"]));
        facts.availability.offered.clone()
    };
    let many: String = (0..450).map(|number| format!("made.up{number} ")).collect();
    for names in ["Big rare", "BIG RARE", &format!("{many} Big rare")] {
        let offered = ask(names).await;
        for (name, zones) in types("Big rare").iter().zip([&["a", "b"], zones_of_rare]) {
            assert_eq!(Vec::from_iter(offered[name].iter().map(ZoneName::as_str)), zones);
        }
    }
    assert!(ask("Big rare").await.keys().map(MachineType::as_str).eq(["Big", "rare"]));
    assert_eq!([ask("Big").await.len(), ask("").await.len()], [1, 0]);
    ask("x Bi").await
}

#[tokio::test]
async fn static_zones_offer_every_type() {
    let zones = Zones::new(["b", "a"].map(|name| Zone::new(name.parse().unwrap()))).unwrap();
    let zones = StaticZones([("north".parse().unwrap(), zones)].into());
    let others = check_answers(Backend::Static(Arc::new(zones)), &["a", "b"]).await;
    assert_eq!(others.len(), 2);
}

#[tokio::test]
async fn a_snapshot_offers_what_it_lists_and_is_written_whole() {
    let snapshot = Snapshot::read(&packed(FORMAT_1.as_bytes())).unwrap();
    let others = check_answers(Backend::Snapshot(Arc::new(snapshot.clone())), &["b"]).await;
    assert!(others.is_empty());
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
        (packed(br#"{"format": 2, "regions": []}"#), "has format 2"),
        (changed("rare", "ra*"), "regions.north: \"ra*\""),
        (changed("2026-01", "2026-13"), "recordedAt"),
        (packed(&[b'['; 100_000]), "not a snapshot"),
        (packed(&vec![b' '; 33 << 20]), "limit of 32 MiB"),
    ] {
        let error = Snapshot::read(&file).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn a_snapshot_holds_specifications_and_accelerators() {
    let (mut big, mut gpu) = (Specification::new(8, 32_768), Accelerator::new("T4", 2));
    (gpu.kind, gpu.memory_mib, gpu.slice) = ("nvidia-gpu".into(), Some(16_384), true);
    (big.architecture, big.accelerator) = (Some(Architecture::Arm64), Some(gpu));
    (big.local_disk, big.quota_family, big.charged_vcpus) = (true, Some("big".into()), Some(16));
    (big.spot, big.efa, big.ebs_optimized) = (Some(true), Some(false), Some(true));
    (big.premium_disks, big.confidential, big.obsolete) = (Some(false), Some(true), Some(false));
    (big.cores, big.local_disk_gb, big.network_mbps) = (Some(4), Some(75), Some(750));
    big.network_interfaces = Some(NetworkInterfaces { count: 3, addresses_each: 10 });
    big.boot_disks = Arc::new(
        [
            ("ephemeral".into(), DiskSupport::UpToGib(86)),
            ("pd-ssd".into(), DiskSupport::No),
            ("pd-balanced".into(), DiskSupport::Yes),
        ]
        .into(),
    );
    big.attributes = [("gpu-count", "0"), ("hypervisor", "")].into_iter().collect();
    // What its record leaves out is unknown, and a type with no vCPUs is unknown altogether.
    let mut rare = Specification::new(1, 512);
    (rare.burstable, rare.bare_metal) = (true, true);

    let mut needs = needs("north", "big");
    (needs.catalogue, needs.accelerators) = (true, true);
    let facts = gather(&with_hardware(), &needs).await.unwrap().facts;
    assert!(facts.catalogue.as_ref().unwrap().specifications.values().eq([&big, &rare]));
    let offered = &facts.catalogue.as_ref().unwrap().availability.offered;
    assert_eq!(format!("{offered:?}"), r#"{"Big": ["a", "b"], "rare": ["b"]}"#);
    assert_eq!(facts.accelerators.as_ref().unwrap()["t4"], [("a".parse().unwrap(), 4)].into());

    let snapshot = Snapshot::read(&packed(with_hardware().as_bytes())).unwrap();
    let mut written = Vec::new();
    snapshot.write(&mut written).unwrap();
    assert_eq!(Snapshot::read(&written).unwrap(), snapshot);
}

#[test]
fn specifications_are_written_under_their_released_keys() {
    let (mut written, mut text) = (Vec::new(), String::new());
    Snapshot::read(&packed(with_hardware().as_bytes())).unwrap().write(&mut written).unwrap();
    flate2::read::GzDecoder::new(&written[..]).read_to_string(&mut text).unwrap();
    let expected = r#"{
      "Big": {"vcpus": 8, "memoryMib": 32768, "architecture": "arm64",
              "accelerator": {"model": "T4", "count": 2, "kind": "nvidia-gpu", "memoryMib": 16384, "slice": true},
              "localDisk": true, "quotaFamily": "big", "chargedVcpus": 16,
              "cores": 4, "spot": true, "efa": false, "ebsOptimized": true, "premiumDisks": false, "confidential": true, "obsolete": false,
              "localDiskGb": 75, "networkMbps": 750, "networkInterfaces": {"count": 3, "addressesEach": 10},
              "bootDisks": {"ephemeral": 86, "pd-balanced": true, "pd-ssd": false}, "attributes": {"gpu-count": "0", "hypervisor": ""}},
      "rare": {"vcpus": 1, "memoryMib": 512, "burstable": true, "bareMetal": true}}}"#;
    assert_eq!(
        text.split_once(r#""specifications":"#).unwrap().1,
        expected.replace([' ', '\n'], "")
    );
}

#[tokio::test]
async fn what_a_snapshot_lacks_is_not_blamed_on_the_cloud() {
    let error = gather(FORMAT_1, &needs("south", "")).await.unwrap_err();
    assert_eq!(error.message, "the snapshot has no region south");
    let mut needs = needs("north", "");
    needs.catalogue = true;
    let error = gather(FORMAT_1, &needs).await.unwrap().catalogue_error.unwrap();
    assert_eq!(error.message, "the snapshot has no specifications");
}
