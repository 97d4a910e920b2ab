//! What alternatives cost: by the operator's prices, and with none, by AWS's published ones.

use std::collections::BTreeMap;
use std::fs;

use futures::{StreamExt, stream};
use serde_json::json;
use zoneplan_core::{MachineType, Specification};
use zoneplan_provider::Snapshot;
use zoneplan_testkit::ec2::Ec2;
use zoneplan_testkit::{Fake, shared_file};

use crate::alternatives::can_stand_in;
use crate::clusters::*;
use crate::harness::{Setup, repository};

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn the_cheapest_comes_first_and_the_message_gives_the_difference() {
    let ec2 = Fake::start(Ec2::default()).await;
    let providers =
        "aws: {zonesDiscovery: true, prices: {m7i.large: 0.1, M3.large: '0.08', m5.large: 1.1e-1}}";
    let server = Setup::aws(&ec2.url).file("providers", providers).serve().await;
    let request =
        "region: us-west-2, maxAlternatives: 3, pools: [{name: p, machineTypes: [m7i.large]}]";
    let problem = server.problem("NOT_OFFERED_IN_REGION", request).await;
    assert_says(&problem, "m3.large (costs 20% less), m5.large (costs 10% more) or m4.large.");
    assert_eq!(problem["alternatives"][0]["hourlyPrice"], json!(0.08));
}

#[test]
fn check_config_names_each_bad_price() {
    let providers = "aws:\n  regions: {us-east-1: {zones: [a]}}\n  prices:\n    \
                     m5.large: $0.10\n    m6i.large: -1\n    m7i.large: [1]\n    'm 8': 1\n    m4.large:\n    t3.large: 1\n";
    let refused = Setup::new().file("providers", providers).run("check-config", "");
    let errors = Vec::from_iter(refused.err.lines().filter(|line| line.starts_with("error")));
    assert_eq!((refused.code, errors.len()), (2, 5), "{}", refused.err);
    for (error, name) in
        errors.iter().zip(["m5.large", "m6i.large", "m7i.large", "m 8", "m4.large"])
    {
        assert!(error.contains(name), "{error}");
    }
}

/// The rule of the manual, written once more.
fn has_drawback(new: &Specification, old: &Specification) -> bool {
    let memory =
        |of: &Specification| of.accelerator.as_ref().and_then(|it| it.memory_mib).unwrap_or(0);
    4 * new.local_disk_gb.unwrap() < 3 * old.local_disk_gb.unwrap()
        || 2 * new.network_mbps.unwrap() < old.network_mbps.unwrap()
        || memory(new) > 2 * memory(old)
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ../shared/data: tests/run"]
async fn shared_data_with_no_prices_the_first_stand_in_has_no_drawback_and_is_seldom_dear() {
    let table = fs::read_to_string(shared_file("aws/prices-us-east-1.csv")).unwrap();
    let rows = table.lines().skip(1).map(|line| line.split_once(',').unwrap());
    let prices: BTreeMap<MachineType, f64> =
        rows.map(|(name, price)| (name.parse().unwrap(), price.parse().unwrap())).collect();
    let snapshot =
        Snapshot::read(include_bytes!("../../crates/server/data/aws.snapshot.json.gz")).unwrap();
    let (server, known) = (&Setup::new().serve().await, &snapshot.specifications);
    let manual = fs::read_to_string(repository("docs/machines.md")).unwrap().replace(',', "");

    let mut figures = Vec::new();
    for region in ["us-east-1", "eu-central-1"] {
        let offered = snapshot.regions[&region.parse().unwrap()].machine_types.keys();
        let types = Vec::from_iter(offered.filter_map(|name| known.get_key_value(name)));
        let firsts = stream::iter(&types).map(async |(name, _)| {
            let request = format!("provider: aws, region: {region}, like: {name}, limit: 1");
            server.call("FindMachineTypes", yaml(&request)).await.unwrap()["machineTypes"][0]
                .clone()
        });
        let firsts: Vec<_> = firsts.buffered(4).collect().await;

        let (mut sound, mut affordable, mut dear) = (0, 0, 0);
        for ((name, original), first) in types.iter().zip(firsts) {
            let is_sound = |(other, it): &&(&MachineType, &Specification)| {
                other != name && can_stand_in(it, original) && !has_drawback(it, original)
            };
            let sound_ones = Vec::from_iter(types.iter().filter(is_sound).map(|(other, _)| *other));
            if sound_ones.is_empty() {
                assert!(first.is_null() || first["drawbacks"] != json!([]), "{name}: {first}");
                continue;
            }
            let chosen: MachineType = text(&first["machineType"]).parse().unwrap();
            assert!(
                sound_ones.contains(&&chosen) && first["drawbacks"] == json!([]),
                "{name}: {first}"
            );
            sound += 1;

            let (Some(paid), Some(price)) = (prices.get(name), prices.get(&chosen)) else {
                continue;
            };
            let is_near = |price: &f64| *price <= 1.15 * paid;
            if sound_ones.iter().filter_map(|other| prices.get(other)).any(is_near) {
                affordable += 1;
                dear += usize::from(!is_near(price));
            }
        }
        println!("{region}: none of {sound} has a drawback, and {dear} of {affordable} are dear");
        assert!(affordable > 500 && 10 * dear < affordable, "{region}: {dear} of {affordable}");
        figures.push(format!("{} of {affordable}", affordable - dear));
    }
    let is_stated = figures.iter().all(|figure| manual.contains(figure));
    assert!(is_stated, "the manual does not say {figures:?}");
}
