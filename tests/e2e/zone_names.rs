//! Answers from the built-in snapshot, in the regions where each account has its own zone names.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};
use zoneplan_core::{ZoneName, Zones};
use zoneplan_provider::{Offerings, Snapshot};
use zoneplan_testkit::ec2::Ec2;

use crate::calls::problems;
use crate::clusters::*;
use crate::harness::{Server, Setup};

const TRAINING: &str = "pools: [{name: t, machineTypes: [trn1.2xlarge]}]";

/// An account that has us-east-1's zones under shuffled names, and their IDs by those names.
fn shuffled_account(random: &mut fastrand::Rng) -> (Ec2, BTreeMap<String, String>) {
    let mut snapshot =
        Snapshot::read(include_bytes!("../../crates/server/data/aws.snapshot.json.gz")).unwrap();
    snapshot.regions.retain(|region, _| region.as_str() == "us-east-1");
    let Offerings { zones, machine_types } = snapshot.regions.values_mut().next().unwrap();
    let mut names = Vec::from_iter(zones.iter().map(|zone| zone.name.clone()));
    random.shuffle(&mut names);
    let own: BTreeMap<ZoneName, ZoneName> =
        zones.iter().map(|zone| zone.name.clone()).zip(names).collect();

    for offered in machine_types.values_mut() {
        *offered = offered.iter().map(|zone| own[zone].clone()).collect();
    }
    let mut renamed = zones.to_vec();
    renamed.iter_mut().for_each(|zone| zone.name = own[&zone.name].clone());
    let ids = renamed
        .iter()
        .map(|zone| (zone.name.to_string(), zone.id.as_ref().unwrap().to_string()))
        .collect();
    *zones = Zones::new(renamed).unwrap();
    let specifications = Arc::unwrap_or_clone(snapshot.specifications);
    (Ec2 { specifications, ..Ec2::new(snapshot.regions) }, ids)
}

/// Whether the account has each of the plan's node pools' types in its zones, and EKS takes those.
async fn launches(account: &Server, plan: &Value) -> bool {
    let mut built = cluster("platform: PLATFORM_EKS, ignoreQuotas: true");
    built["existing"] = plan["nodePools"].clone();
    let report =
        account.call("CheckCluster", json!({"cluster": built, "notCreated": true})).await.unwrap();
    report["valid"] == true && !each(&report["notices"], "rule").contains(&"zone-excluded")
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn with_no_flags_every_plan_launches_in_accounts_with_other_names() {
    let (server, vouched) = (Setup::new().serve().await, Setup::builtin().serve().await);
    let (mut random, mut failures_by_name, mut refusals) = (fastrand::Rng::with_seed(1), 0, 0);
    for _ in 0..10 {
        let (cloud, zone_ids) = shuffled_account(&mut random);
        let (_ec2, account) = on_aws(cloud).await;
        for _ in 0..20 {
            let [main, rare] =
                [["m6i.large", "m4.large", "c7g.large"], ["trn1.2xlarge", "g5.xlarge", "m4.large"]]
                    .map(|types| types[random.usize(..3)]);
            let request = format!(
                "id: c{}, platform: PLATFORM_EKS, pools: [{{name: main, main: true, machineTypes: [{main}]}},
                   {{name: rare, machineTypes: [{rare}], perZone: {{poolCount: 2}}}}]",
                random.u32(..)
            );
            assert!(launches(&account, &server.plan(&request).await).await, "{request}");
            failures_by_name +=
                usize::from(!launches(&account, &vouched.plan(&request).await).await);

            let named = format!("{request}, excludedZones: [us-east-1{}]", random.char('a'..='f'));
            match server.try_plan(&named).await {
                Ok(plan) => assert!(launches(&account, &plan).await, "{named}"),
                Err(status) => {
                    refusals += usize::from(
                        problems(&status).iter().any(|it| it["rule"] == "depends-on-zone-names"),
                    )
                }
            }
            let known = server.try_plan(&format!("{named}, zoneIds: {}", json!(zone_ids))).await;
            let live = account.try_plan(&named).await;
            assert_eq!(known.ok().map(|plan| layout(&plan)), live.ok().map(|plan| layout(&plan)));
        }
    }
    assert!(failures_by_name > 100 && refusals > 100, "{failures_by_name} and {refusals}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_request_that_names_no_zone_is_answered_in_ids_by_every_call() {
    let server = Setup::new().serve().await;
    let pools = "excludedZones: [eu-west-1a, use1-az6], pools: [{name: k, machineTypes: [m6i.large], perZone: {poolCount: 2}}]";
    let plan = server.plan(pools).await;
    assert_eq!(layout(&plan), "+k1@use1-az1 +k2@use1-az2");
    assert_eq!(each(&plan["zones"], "name"), each(&plan["zones"], "id"));
    let running = "existing: [{name: k1, zones: [use1-az1]}, {name: k2, zones: [use1-az2]}]";
    assert_eq!(
        layout(&server.plan(&format!("{pools}, {running}")).await),
        "k1@use1-az1 k2@use1-az2"
    );
    // The account's own names change no node pool.
    let vouched = Setup::builtin().serve().await;
    assert_eq!(layout(&vouched.plan(&format!("{pools}, {running}")).await), "k1@d k2@a");

    let ask = async |call, fields: &str| {
        server.call(call, yaml(&format!("provider: aws, region: us-east-1, {fields}"))).await
    };
    let (trainium, by_id) = ("machineTypes: [trn1.2xlarge]", json!(["use1-az5", "use1-az6"]));
    assert_eq!(
        ask("DiscoverZones", trainium).await.unwrap()["discoveredZones"]["trn1.2xlarge"]["zones"],
        by_id
    );
    assert_eq!(ask("FindMachineTypes", trainium).await.unwrap()["machineTypes"][0]["zones"], by_id);
    let checked = server.call("CheckCluster", json!({"cluster": cluster(TRAINING)})).await.unwrap();
    assert_eq!(checked["suggestions"][0]["zones"], json!(["use1-az5"]));

    let spread = async |zones: &str| {
        ask(
            "PlanSpread",
            &format!("strategy: SPREAD_STRATEGY_PER_ZONE, name: k, replicas: 2, zones: [{zones}]"),
        )
        .await
    };
    let rules = spread("use1-az1, use1-az2").await.unwrap()["groups"][0]["podSpec"].to_string();
    assert!(
        rules.contains(r#""key":"topology.k8s.aws/zone-id","operator":"In","values":["use1-az1"]"#),
        "{rules}"
    );
    for zones in ["use1-az1, us-east-1a", "usw2-az1"] {
        assert_malformed(spread(zones).await, "is not spelt as a zone of us-east-1");
    }
    assert_eq!(
        layout(&server.plan(&format!("region: us-east-2, {TRAINING}")).await),
        "+t@us-east-2c"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_request_in_names_is_planned_only_as_far_as_that_holds_under_any_names() {
    let server = Setup::new().serve().await;
    let rules =
        async |fields: &str| each(&server.validate(fields).await["problems"], "rule").join(" ");
    let pinned = |name: &str, zone: &str| {
        format!("pools: [{{name: p, machineTypes: [{name}], zones: [{zone}]}}]")
    };
    let running = |zone: &str| format!("existing: [{{name: p, zones: [{zone}]}}]");
    for (fields, expected) in [
        // Every zone has m4.large, and one lacks m6i.large.
        (pinned("m4.large", "us-east-1a"), ""),
        (pinned("m6i.large", "us-east-1a"), "depends-on-zone-names"),
        (pinned("m6i.large", "us-east-1e"), "depends-on-zone-names"),
        (format!("{}, {}", pinned("m6i.large", "us-east-1a"), running("us-east-1a")), ""),
        (format!("{}, {}", pinned("m4.large", "use1-az1"), "excludedZones: [us-east-1b]"), "depends-on-zone-names"),
        (format!("{}, {}", pinned("m4.large", "us-east-1d"), running("use1-az1")), "depends-on-zone-names"),
        // The control plane needs a second zone, which may be the one that EKS refuses.
        (format!("platform: PLATFORM_EKS, {}", pinned("m4.large", "us-east-1a")), "depends-on-zone-names"),
        // Accounts have two zones there, under three letters.
        (format!("region: us-west-1, {}", pinned("m5.large", "us-west-1a")), ""),
        ("region: us-west-1, excludedZones: [us-west-1a], pools: [{name: p, machineTypes: [m5.large]}]".into(), "depends-on-zone-names"),
    ] {
        assert_eq!(rules(&fields).await, expected, "{fields}");
    }
    let plan = server.plan(&pinned("m4.large", "us-east-1a")).await;
    assert_eq!(each(&plan["zones"], "id"), [""]);
    for zone_ids in ["use1-az4: us-east-1a", "us-west-2a: use1-az4"] {
        let answer = server.try_plan(&format!("{TRAINING}, zoneIds: {{{zone_ids}}}")).await;
        assert_malformed(answer, "cannot be the name of");
    }
    let with_names =
        format!("{}, zoneIds: {{us-east-1e: use1-az1}}", pinned("m6i.large", "us-east-1e"));
    assert_eq!(layout(&server.plan(&with_names).await), "+p@e");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_flag_gives_the_accounts_names_to_a_plan_and_to_a_server() {
    let listing = |id: &str| {
        json!({"AvailabilityZones": [{"ZoneName": "us-east-1a", "ZoneId": id}]}).to_string()
    };
    let request = cluster(TRAINING).to_string();
    let grid = Setup::new().run("plan -", &request).success();
    assert!(
        grid.contains("use1-az5")
            && grid.contains("Pass --zone-ids")
            && !grid.contains("us-east-1"),
        "{grid}"
    );

    let setup = Setup::new().file("zone-ids", listing("use1-az5"));
    let plan: Value =
        serde_json::from_str(&setup.run("plan - -o json", &request).success()).unwrap();
    assert_eq!(layout(&plan), "+t@a");
    let server = setup.serve().await;
    assert_eq!(layout(&server.plan(TRAINING).await), "+t@a");
    assert_eq!(
        layout(&server.plan(&format!("{TRAINING}, zoneIds: {{us-east-1b: use1-az5}}")).await),
        "+t@b"
    );
    server.setup.write("zone-ids", listing("use1-az1"));
    server.logged("Reloaded the configuration.").await;
    assert_eq!(layout(&server.plan(TRAINING).await), "+t@use1-az5");

    for (text, cause) in [("{}", "lists no zones"), ("{\n// east\n}", "a string at line 2")] {
        let refused = Setup::new().file("zone-ids", text).run("plan -", &request);
        assert!(refused.code == 2 && refused.err.contains(cause), "{}", refused.err);
    }
}
