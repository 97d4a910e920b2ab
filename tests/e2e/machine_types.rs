//! FindMachineTypes and `zoneplan types`, architectures, and accelerators on GCP.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};
use tonic::Code;
use zoneplan_core::Specification;
use zoneplan_testkit::Fake;
use zoneplan_testkit::ec2::Ec2;
use zoneplan_testkit::gcp::Gcp;

use crate::clusters::*;
use crate::harness::{Setup, repository};

#[tokio::test(flavor = "multi_thread")]
async fn each_field_of_a_search_narrows_it() {
    let server = Setup::builtin().serve().await;
    let search = async |fields: &str| {
        server
            .call("FindMachineTypes", yaml(&format!("provider: aws, region: us-east-1, {fields}")))
            .await
    };
    for (fields, expected) in [
        ("machineTypes: ['TRN1.*', m5.large]", "m5.large trn1.2xlarge trn1.32xlarge"),
        ("machineTypes: ['m6i.*'], minVcpus: 96, limit: 2", "m6i.24xlarge m6i.32xlarge"),
        ("machineTypes: ['t3.*'], minMemoryMib: 16384", "t3.xlarge t3.2xlarge"),
        ("machineTypes: ['g5.*'], minAccelerators: 8", "g5.48xlarge"),
        ("machineTypes: [m6g.large, m6i.large], architecture: ARCHITECTURE_ARM64", "m6g.large"),
        ("machineTypes: [m4.large, m6i.large], minZoneCount: 6", "m4.large"),
        ("like: m6i.large, zones: [use1-az3, us-east-1a], limit: 1", "i4i.large"),
    ] {
        assert_eq!(
            each(&search(fields).await.unwrap()["machineTypes"], "machineType").join(" "),
            expected,
            "{fields}"
        );
    }
    let found = search("machineTypes: ['trn1.*'], limit: 1").await.unwrap();
    let trainium = "machineType: trn1.2xlarge, zones: [us-east-1c, us-east-1f], vcpus: 8, memoryMib: 32768, architecture: ARCHITECTURE_AMD64,
                    accelerator: {type: Trainium, count: 1}, burstable: false, bareMetal: false, localDisk: true,
                    localDiskGb: 474, networkMbps: 3125, drawbacks: []";
    assert_eq!((&found["machineTypes"], &found["total"]), (&json!([yaml(trainium)]), &json!(2)));

    let like = search("like: m6i.large, zones: [us-east-1e], limit: 5").await.unwrap();
    let pinned =
        "maxAlternatives: 5, pools: [{name: p, machineTypes: [m6i.large], zones: [us-east-1e]}]";
    assert_eq!(server.problem("TOO_FEW_ZONES", pinned).await["alternatives"], like["machineTypes"]);
    assert_malformed(search("like: m6i.xlarg").await, "The nearest spelling is m6i.xlarge");
    assert_malformed(search("zones: [us-west-2a]").await, "is not among the zones of us-east-1");

    let listed = Setup::builtin()
        .file("providers", "aws: {regions: {us-east-1: {zones: [a]}}}")
        .serve()
        .await;
    let status = listed
        .call("FindMachineTypes", yaml("provider: aws, region: us-east-1"))
        .await
        .unwrap_err();
    assert_eq!(status.code(), Code::Unimplemented);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn the_command_prints_types_by_zones_and_asks_the_cloud_with_live() {
    let shown = Setup::builtin().run("types us-east-1 trn1* t3.nano --limit 2", "").success();
    let lines: Vec<String> =
        shown.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let expected = [
        "MACHINE TYPE VCPUS MEMORY ARCH us-east-1a us-east-1b us-east-1c us-east-1d us-east-1f EXTRAS",
        "t3.nano 2 0.5 GiB amd64 ● ● ● ● ● burstable",
        "trn1.2xlarge 8 32 GiB amd64 ● ● 1 x Trainium, local disk",
        "",
        "The first 2 of 4.",
    ];
    assert_eq!(lines, expected);
    assert_eq!(Setup::new().run("types us-east-1 t3.* --min-memory 32.5GiB", "").code, 1);
    let refused = Setup::new().run("types us-east-1 --like m6i.xlarg", "");
    assert!(refused.code == 2 && refused.err.contains("m6i.xlarge"), "{}", refused.err);

    let ec2 = Fake::start(Ec2::default()).await;
    let live = Setup::new()
        .env("AWS_ENDPOINT_URL", &ec2.url)
        .run("types us-east-1 --live --min-accelerators 1 -o json", "");
    let found: Value = serde_json::from_str(&live.success()).unwrap();
    assert_eq!(
        (each(&found["machineTypes"], "machineType"), text(&found["source"]["kind"])),
        (vec!["g1.large"], "SOURCE_KIND_LIVE")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pool_that_mixes_or_changes_its_architecture_gets_a_notice() {
    let server = Setup::builtin().serve().await;
    let request = |types: &str, running: &str| {
        format!("pools: [{{name: p, machineTypes: [{types}]}}], existing: [{running}]")
    };
    let running = "{name: p, machineTypes: [m5.large], zones: [us-east-1a]}";
    let mixed = server.plan(&request("m5.large, m6g.large", "")).await;
    assert_eq!(notices(&mixed), ["ARCHITECTURE"]);
    assert_says(&mixed["notices"][0], "mixes m5.large (amd64) and m6g.large (arm64)");
    let changed = server.plan(&request("m7g.large", running)).await;
    assert_says(&changed["notices"][0], "changes from m5.large (amd64) to m7g.large (arm64)");
    assert_eq!(server.plan(&request("m6i.large, m7i.large", running)).await["notices"], json!([]));
}

fn with_cards(machine_type: &str, count: u32, more: &str) -> String {
    format!(
        "pools: [{{name: p, machineTypes: [{machine_type}], accelerator: {{type: nvidia-tesla-t4, count: {count}}}, {more}}}]"
    )
}

#[tokio::test(flavor = "multi_thread")]
async fn added_cards_must_be_offered_in_that_count_on_a_series_that_takes_them() {
    let mut gcp = Gcp::default();
    gcp.add_type(
        "n1-standard-4",
        &["us-central1-a", "us-central1-b", "us-central1-c"],
        &Specification::new(4, 15_360),
    );
    gcp.add_accelerator("nvidia-tesla-t4", &["us-central1-b"], 2);
    gcp.add_accelerator("nvidia-tesla-t4", &["us-central1-c"], 4);
    let (_gcp, server) = on_gcp(gcp).await;
    let request =
        |machine_type, count, more| format!("{ON_GCP}, {}", with_cards(machine_type, count, more));

    let plan = server.plan(&request("n1-standard-4", 4, "")).await;
    assert_eq!(
        (layout(&plan).as_str(), &plan["nodePools"][0]["accelerator"]["count"]),
        ("+p@c", &json!(4))
    );
    let problem = server.problem("TOO_FEW_ZONES", &request("n1-standard-4", 1, "main: true")).await;
    assert_eq!(problem["unusableZones"]["us-central1-a"], "does not offer 1 x nvidia-tesla-t4");
    assert_says(
        &server.problem("NOT_OFFERED_IN_REGION", &request("n2-standard-2", 1, "")).await,
        "takes no added accelerators",
    );

    let too_many = request("n1-standard-4", 8, "");
    assert_says(&server.problem("TOO_FEW_ZONES", &too_many).await, "Ask for at most 4");
    let misspelt = too_many.replace("tesla-", "");
    assert_says(&server.problem("TOO_FEW_ZONES", &misspelt).await, "added here (nvidia-tesla-t4)");

    let added = |zone| {
        request("n1-standard-4", 1, "")
            + &format!(", existing: [{{name: p, machineTypes: [n1-standard-4], zones: [{zone}]}}]")
    };
    assert_eq!(layout(&server.plan(&added("us-central1-b")).await), "~p@b");
    server.problem("NOT_OFFERED_IN_CURRENT_ZONE", &added("us-central1-a")).await;

    let on_aws = Setup::new().serve().await.try_plan(&with_cards("m5.large", 1, "")).await;
    assert_malformed(on_aws, "choose a machine type that has its own");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ../shared/data: tests/run"]
async fn shared_data_a_t4_pool_goes_only_where_googles_own_list_has_one() {
    let zones_with = |file: &str, name: &str| -> BTreeSet<String> {
        let rows = fs::read_to_string(repository("../shared/data/gcp").join(file)).unwrap();
        let own = rows.lines().filter(|row| row.split(';').next() == Some(name));
        own.map(|row| row.rsplit(';').next().unwrap().to_owned()).collect()
    };
    let n1 = zones_with("machine-types-by-zone.csv", "n1-standard-4");
    let t4 = zones_with("accelerators-by-zone.csv", "nvidia-tesla-t4");
    let mut gcp =
        Gcp::new(n1.union(&t4).map(|name| json!({"name": name, "status": "UP"})).collect());
    gcp.add_type(
        "n1-standard-4",
        &Vec::from_iter(n1.iter().map(String::as_str)),
        &Specification::new(4, 15_360),
    );
    gcp.add_accelerator("nvidia-tesla-t4", &Vec::from_iter(t4.iter().map(String::as_str)), 4);
    let (_gcp, server) = on_gcp(gcp).await;

    let search = yaml(&format!("provider: gcp, {}", with_cards("n1-standard-4", 1, "main: true")));
    let found = server.call("FindRegions", search).await.unwrap();
    assert_eq!(each(&found["regions"], "fit").iter().filter(|fit| **fit == "FIT_YES").count(), 7);
    let regions: Vec<&str> = n1.intersection(&t4).map(|zone| &zone[..zone.len() - 2]).collect();
    for (id, region) in regions.iter().enumerate() {
        let plan = server
            .plan(&format!(
                "id: c{id}, provider: gcp, region: {region}, {}",
                with_cards("n1-standard-4", 1, "")
            ))
            .await;
        assert!(t4.contains(text(&plan["zones"][0]["name"])), "{plan:#}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_silent_zone_leaves_the_cards_of_the_others() {
    let (mut gcp, zones) = (Gcp::default(), ["us-central1-a", "us-central1-b"]);
    gcp.add_type("n1-standard-4", &zones, &Specification::new(4, 15_360));
    gcp.add_accelerator("nvidia-tesla-t4", &zones, 4);
    gcp.unreachables.push("zones/us-central1-a".into());
    let (_gcp, server) = on_gcp(gcp).await;
    let request = |more| format!("{ON_GCP}, {}", with_cards("n1-standard-4", 1, more));
    assert_eq!(layout(&server.plan(&request("")).await), "+p@b");
    let outage = server.try_plan(&request("zoneCount: 2")).await.unwrap_err();
    assert_eq!(outage.code(), tonic::Code::Unavailable);
}
