//! The rules of Gardener, EKS and AKS, and the lists of zones to keep away from.

use std::collections::BTreeSet;

use serde_json::json;
use zoneplan_testkit::ec2::Ec2;
use zoneplan_testkit::{Fake, eventually};

use crate::clusters::*;
use crate::harness::Setup;

#[tokio::test(flavor = "multi_thread")]
async fn eks_gets_no_zone_that_it_refuses_unless_the_pool_names_it() {
    let server = Setup::builtin().serve().await;
    let mut with_refused_zone = [0, 0];
    for id in 0..40 {
        for (count, platform) in with_refused_zone.iter_mut().zip(["UNSPECIFIED", "EKS"]) {
            let pools = "pools: [{name: main, main: true, machineTypes: [t2.large]}]";
            let plan =
                server.plan(&format!("id: c{id}, platform: PLATFORM_{platform}, {pools}")).await;
            *count += usize::from(each(&plan["zones"], "id").contains(&"use1-az3"));
            assert_eq!(plan["notices"], json!([]));
        }
    }
    assert!(with_refused_zone[0] > 10 && with_refused_zone[1] == 0, "{with_refused_zone:?}");

    let plan = server.plan("platform: PLATFORM_EKS, pools: [{name: p, machineTypes: [t2.large], zones: [use1-az3]}]").await;
    assert_eq!((layout(&plan).as_str(), items(&plan["zones"]).len()), ("+p@e", 3));
}

#[tokio::test(flavor = "multi_thread")]
async fn eks_gets_two_zones_for_its_control_plane() {
    let server = Setup::builtin().serve().await;
    let pools = "platform: PLATFORM_EKS, pools: [{name: p, machineTypes: [m6i.large]}, {name: q, machineTypes: [m5.large]}]";
    assert_eq!(items(&server.plan(pools).await["zones"]).len(), 2);
    let problem = server
        .problem("PLATFORM_RULE", &format!("{pools}, allowedZones: [us-east-1a, use1-az3]"))
        .await;
    assert_says(&problem, "EKS needs 2 zones for its control plane");

    let search = "provider: aws, regions: [us-west-1, us-east-1], pools: [{name: p, zoneCount: 6, machineTypes: [t2.large]}]";
    for (platform, fit) in [("UNSPECIFIED", "FIT_YES"), ("EKS", "FIT_NO")] {
        let found = server
            .call("FindRegions", yaml(&format!("{search}, platform: PLATFORM_{platform}")))
            .await
            .unwrap();
        assert_eq!(each(&found["regions"], "fit"), ["FIT_NO", fit]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_platform_holds_a_cluster_to_its_own_rules() {
    let providers = "aws: {regions: {us-east-1: {zones: [a, b, c]}}}\nazure: {regions: {eastus: {zones: [1, 2]}}}";
    let server = Setup::new().file("providers", providers).serve().await;
    let long = "n".repeat(64);
    let retyped = |zone| {
        format!(
            "pools: [{{name: p, machineTypes: [new]}}], existing: [{{name: p, machineTypes: [old], zones: ['{zone}']}}]"
        )
    };
    let grown = |zone| {
        format!(
            "pools: [{{name: p, machineTypes: [t], zoneCount: 2}}], existing: [{{name: p, zones: ['{zone}']}}]"
        )
    };
    let pool = |fields: &str| format!("pools: [{{machineTypes: [t], {fields}}}]");
    let cases = [
        ("GARDENER", true, pool("name: cpu-worker-0"), None),
        ("GARDENER", true, pool("name: cpu-worker, perZone: {poolCount: 2}"), None),
        ("GARDENER", true, pool("name: sixteen-letters1"), Some("PLATFORM_RULE")),
        ("GARDENER", true, pool("name: Web"), Some("PLATFORM_RULE")),
        (
            "GARDENER",
            true,
            pool("name: fifteen-letters, perZone: {poolCount: 1}"),
            Some("BAD_NODE_POOL_NAME"),
        ),
        (
            "GARDENER",
            false,
            "pools: [{name: p, machineTypes: [t, u]}]".into(),
            Some("PLATFORM_RULE"),
        ),
        ("GARDENER", false, pool("name: p, main: true, maxNodes: 2"), Some("PLATFORM_RULE")),
        ("GARDENER", false, pool("name: p, main: true, maxNodes: 3"), None),
        ("GARDENER", true, pool("name: p, perZone: {poolCount: 3}"), Some("TOO_FEW_ZONES")),
        (
            "GARDENER",
            true,
            pool("name: p, zoneCount: 0") + ", existing: [{name: q, zones: ['1']}]",
            Some("PLATFORM_RULE"),
        ),
        ("GARDENER", true, retyped("1"), None),
        ("GARDENER", true, grown("1"), None),
        ("EKS", false, "pools: [{name: Web_1, machineTypes: [t, u]}]".into(), None),
        ("EKS", false, pool(&format!("name: {long}")), Some("PLATFORM_RULE")),
        ("EKS", false, pool("name: p, main: true, maxNodes: 1"), None),
        ("EKS", false, pool("name: p, perZone: {poolCount: 3}, maxNodes: 3"), None),
        (
            "EKS",
            false,
            pool("name: p, perZone: {poolCount: 3}, maxNodes: 2"),
            Some("PLATFORM_RULE"),
        ),
        ("EKS", false, retyped("us-east-1a"), Some("REQUIRES_REPLACEMENT")),
        ("EKS", false, grown("us-east-1a"), Some("REQUIRES_REPLACEMENT")),
        ("UNSPECIFIED", true, pool("name: cpu-worker"), None),
        ("AKS", true, pool("name: cpu-worker"), Some("PLATFORM_RULE")),
        ("AKS", true, pool("name: p, perZone: {poolCount: 3}"), None),
        ("AKS", true, "pools: [{name: p, machineTypes: [t, u]}]".into(), Some("PLATFORM_RULE")),
        ("AKS", true, retyped("1"), Some("REQUIRES_REPLACEMENT")),
        ("AKS", true, grown("1"), Some("REQUIRES_REPLACEMENT")),
    ];
    for (platform, is_azure, fields, reason) in cases {
        let place = if is_azure { ON_AZURE } else { "provider: aws" };
        let verdict =
            server.validate(&format!("{place}, platform: PLATFORM_{platform}, {fields}")).await;
        assert_eq!(reasons(&verdict), Vec::from_iter(reason), "{platform} {fields}: {verdict:#}");
    }
    let answer = server.try_plan(&format!("platform: PLATFORM_AKS, {}", pool("name: p"))).await;
    assert_malformed(answer, "platform: AKS does not run on this provider");
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn the_operators_lists_work_under_discovery_and_are_reloaded() {
    let ec2 = Fake::start(Ec2::default()).await;
    let lists = "aws:
  zonesDiscovery: true
  excludedZones: [{region: us-east-1, zones: [id-az1]}, {region: us-west-2, zones: [id-az2]}]
  shortages: [{zones: [id-az3], machineTypes: ['G*', m1.large], until: 2999-01-05T12:00:00+01:00}]";
    let server = Setup::aws(&ec2.url).file("providers", lists).serve().await;
    let pool = |fields: &str| format!("pools: [{{name: p, {fields}}}]");

    let plan = server.plan(&pool("machineTypes: [g1.large]")).await;
    assert_eq!((layout(&plan).as_str(), notices(&plan)), ("+p@d", vec![]));
    let plan = server.plan(&pool("machineTypes: [m1.large], main: true")).await;
    assert_eq!((layout(&plan).as_str(), notices(&plan)), ("+p@b,c,d", vec!["SHORTAGE"]));
    assert_says(&plan["notices"][0], "us-east-1c, where the operator reports a shortage");
    let four = pool("machineTypes: [m2.large], zoneCount: 4");
    let problem = server.problem("TOO_FEW_ZONES", &four).await;
    assert_eq!(problem["unusableZones"]["us-east-1a"], "excluded by the operator");
    let running = pool("machineTypes: [m2.large]") + ", existing: [{name: p, zones: [us-east-1a]}]";
    assert_eq!(layout(&server.plan(&running).await), "p@a");

    server.setup.write("providers", "aws: {zonesDiscovery: true}");
    eventually("the reload", async || server.try_plan(&four).await.ok()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_requests_shortage_is_avoided_at_the_price_of_a_zone_until_it_expires() {
    let server = Setup::builtin().serve().await;
    let request = |until: &str| {
        format!(
            "pools: [{{name: ml, machineTypes: [trn1.2xlarge]}}], existing: [{{name: old, zones: [us-east-1c]}}],
             shortages: [{{zone: use1-az6, machineTypes: ['trn1*'], until: '{until}-01-01T00:00:00Z'}}]"
        )
    };
    assert_eq!(layout(&server.plan(&request("2999")).await), "+ml@f old@c");
    assert_eq!(layout(&server.plan(&request("2001")).await), "+ml@c old@c");

    let three_zones =
        "region: eu-central-1, pools: [{name: p, main: true, machineTypes: [m6i.large]}],
                       shortages: [{zone: eu-central-1b}]";
    let plan = server.plan(three_zones).await;
    assert_eq!((items(&plan["zones"]).len(), notices(&plan)), (3, vec!["SHORTAGE"]));
    assert_eq!(plan["notices"][0]["zones"], json!(["eu-central-1b"]));
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn check_config_warns_of_entries_that_do_less_than_they_seem_to() {
    let check = |providers: &str| Setup::new().file("providers", providers).run("check-config", "");
    let warned = check(
        "aws:
  zonesDiscovery: true
  excludedZones: [use1-az3, {region: us-east-1, zones: e}]
  shortages: [{zones: [use1-az4], until: 2020-01-05}]
azure: {regions: {eastus: {zones: [1, 2]}}, excludedZones: [{zones: [eastus-1, 3]}]}",
    );
    let warnings: BTreeSet<&str> = warned.err.lines().collect();
    let expected = [
        "warning: providers:3: aws.excludedZones[1].zones: us-east-1e is a zone's name, which means another zone in each account: give its ID",
        "warning: providers:4: aws.shortages[0].until: has passed, so the entry no longer holds and can be taken out",
        "warning: providers:5: azure.excludedZones[0].zones[1]: 3 is not among the provider's zones, so it changes nothing",
    ];
    assert_eq!((warned.code, warnings), (0, expected.into()));

    for (entry, cause) in [
        ("{region: us-east-1}", "must list its zones"),
        ("{zones: []}", "must not be empty"),
        ("{zones: a}", "give the entry a region"),
        ("{zones: use1-az1, machineType: p5}", "is none of region, zones, machineTypes and until"),
        ("{zones: use1-az1, machineTypes: '*.large'}", "may have \"*\" only at its end"),
        ("{zones: use1-az1, until: tomorrow}", "must be a time such as"),
    ] {
        let refused = check(&format!("aws: {{zonesDiscovery: true, shortages: [{entry}]}}"));
        assert!(refused.code == 2 && refused.err.contains(cause), "{entry}: {}", refused.err);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_search_gives_notices_and_counts_every_problem() {
    let server = Setup::new().serve().await;
    let mut search = yaml("provider: aws, regions: [us-east-1, us-west-1]");
    let pool = |number| {
        yaml(&format!("name: p{number}, zoneCount: 4, minZoneCount: 3, machineTypes: [m6i.large]"))
    };
    search["pools"] = (0..25).map(pool).collect();
    search["pools"][0]["zoneCount"] = 9.into();
    let found = server.call("FindRegions", search).await.unwrap();
    let [east, west] = [0, 1].map(|index| &found["regions"][index]);
    assert_eq!((text(&east["fit"]), notices(east)), ("FIT_YES", vec!["FEWER_ZONES"]));
    assert_eq!((&west["problemCount"], items(&west["problems"]).len()), (&json!(25), 20));
}
