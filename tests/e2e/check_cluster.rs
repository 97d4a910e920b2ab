//! CheckCluster over gRPC.

use serde_json::{Value, json};
use zoneplan_testkit::ec2::{Ec2, STANDARD};

use crate::clusters::*;
use crate::harness::{Server, Setup};

const WEB: &str = "platform: PLATFORM_EKS, existing: [
    {name: web, machineTypes: [m6i.large], zones: [us-east-1a, us-east-1b, us-east-1e], minNodes: 4}]";

async fn check(server: &Server, fields: &str, options: &str) -> Value {
    let mut request = yaml(options);
    request["cluster"] = cluster(fields);
    server.call("CheckCluster", request).await.unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_zone_that_lacks_the_type_is_a_problem_with_both_ways_forward() {
    let server = Setup::new().serve().await;
    let report = check(&server, &format!("{WEB}, maxAlternatives: 1"), "notCreated: true").await;
    assert_eq!(
        (text(&report["id"]), reasons(&report)),
        ("shop", vec!["NOT_OFFERED_IN_CURRENT_ZONE"])
    );
    let problem = &report["problems"][0];
    assert_says(
        problem,
        "us-east-1e does not offer m6i.large (node pool web). Use us-east-1c, us-east-1d or us-east-1f instead.",
    );
    assert_eq!((text(&problem["nodePool"]), letters(&problem["zones"]).as_str()), ("web", "e"));
    assert_eq!(each(&problem["alternatives"], "machineType"), ["i4i.large"]);
    assert_eq!(letters(&report["suggestions"][0]["zones"]), "a,b,c");
    assert_eq!((&report["nodes"], &report["nodesAfterZoneLoss"]), (&json!(4), &json!(2)));
    assert_eq!(check(&server, WEB, "").await["suggestions"], json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_fleets_move_to_other_types_is_tried_out() {
    let server = Setup::new().serve().await;
    let running = WEB.replace("m6i.", "m4.");
    assert_eq!(check(&server, &running, "").await["valid"], true);
    let moved = check(&server, &running, "replaceMachineTypes: {m4.: m7g.}").await;
    assert_eq!(moved["problems"][0]["machineTypes"], json!(["m7g.large"]));
    assert!(notices(&moved).contains(&"ARCHITECTURE"), "{moved:#}");

    assert_malformed(server.call("CheckCluster", json!({})).await, "cluster: must be set");
    let misspelt = json!({"cluster": cluster(WEB), "replaceMachineTypes": {"m4*": "m5"}});
    assert_malformed(server.call("CheckCluster", misspelt).await, "replace_machine_types: \"m4*\"");
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn only_what_a_change_adds_needs_quota() {
    let mut cloud = Ec2::default();
    cloud.set_quota("us-east-1", STANDARD, 2);
    let (_ec2, server) = on_aws(cloud).await;
    let web = |name: &str, zone: &str, nodes: u32| {
        format!("[{{name: {name}, machineTypes: [m1.large], zones: [{zone}], minNodes: {nodes}}}]")
    };
    let before = format!("before: {}", web("web", "us-east-1a", 4));
    let change = async |existing: String| {
        check(&server, &format!("platform: PLATFORM_EKS, existing: {existing}"), &before).await
    };
    let grown = change(web("web", "us-east-1a", 5)).await;
    assert_eq!((&grown["valid"], &grown["quotas"][0]["needed"]), (&json!(true), &json!(2)));
    assert_eq!(reasons(&change(web("web", "us-east-1a", 6)).await), ["QUOTA_EXCEEDED"]);
    assert_eq!(reasons(&change(web("web", "us-east-1b", 4)).await), ["REQUIRES_REPLACEMENT"]);
    assert_eq!(notices(&change(web("web2", "us-east-1b", 1)).await), ["ZONE_VACATED"]);

    for (options, violation) in [
        (format!("{before}, notCreated: true"), "before: must be empty with not_created"),
        ("before: [{name: a, zones: ['*']}]".to_owned(), "before[0].zones[0]: \"*\""),
    ] {
        let mut request = yaml(&options);
        request["cluster"] = cluster("existing: []");
        let status = server.call("CheckCluster", request).await.unwrap_err();
        let message = status.message();
        assert!(message.contains(violation) && !message.contains("cluster."), "{message}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_platforms_rules_about_zones_hold_as_they_do_in_a_file() {
    let server = Setup::new().serve().await;
    let worker = "name: web, machineTypes: [m5.large]";
    for (fields, rule) in [
        (format!("platform: PLATFORM_GARDENER, existing: [{{{worker}}}]"), "no-zones"),
        (
            format!(
                "platform: PLATFORM_EKS, allowedZones: [us-east-1a], existing: [{{{worker}, zones: [us-east-1a]}}]"
            ),
            "control-plane-zones",
        ),
    ] {
        let report = check(&server, &fields, "notCreated: true").await;
        assert_eq!(each(&report["problems"], "rule"), [rule]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn too_many_node_pools_are_told_the_true_limit() {
    let server = Setup::new().serve().await;
    let mut request = json!({"cluster": cluster("pools: []")});
    request["cluster"]["existing"] = vec![json!({}); 10_001].into();
    let refusal = "cluster.existing: has 10001 entries, more than the limit of 10000";
    assert_malformed(server.call("CheckCluster", request).await, refusal);
}
