//! Advice does no harm to the node pools that run, and tells no untruth about them.

use serde_json::{Value, json};
use zoneplan_testkit::ec2::Ec2;

use crate::clusters::{assert_says, each, findings, items, on_aws, text, yaml};
use crate::harness::{Server, Setup};
use crate::other_clouds::on_azure;
use crate::remedies::{calgary, first_patch, patched, running};

/// The paths of all the patches in a finding.
fn paths(finding: &Value) -> Vec<&str> {
    let remedies = items(&finding["remedies"]).iter();
    remedies.flat_map(|remedy| items(&remedy["patch"])).map(|step| text(&step["path"])).collect()
}

impl Server {
    /// The first finding of a rule. The fields are the cluster's, and a check's `before`.
    async fn finding(&self, method: &str, rule: &str, fields: &str) -> Value {
        let mut cluster = calgary(yaml(fields));
        let before = cluster.as_object_mut().unwrap().remove("before");
        let mut request = json!({"cluster": cluster});
        json_patch::merge(&mut request, &json!({"before": before}));
        let answer = self.call(method, request).await.unwrap();
        findings(&answer)
            .find(|one| one["rule"] == rule)
            .unwrap_or_else(|| panic!("{answer}"))
            .clone()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn no_patch_takes_over_or_retypes_a_node_pool_that_runs() {
    let server = Setup::builtin().serve().await;
    for (platform, name, types, existing) in [
        ("PLATFORM_GARDENER", "Web", json!(["m5.large"]), json!([running("web")])),
        ("PLATFORM_EKS", "db", json!(["m5.large"]), json!([running("db"), running("dbv2")])),
        ("PLATFORM_GARDENER", "db", json!(["m5.large", "m6i.large"]), json!([running("db")])),
    ] {
        let pool = json!({"name": name, "machineTypes": types, "zoneCount": 3});
        let cluster = calgary(json!({"platform": platform, "pools": [pool], "existing": existing}));
        let problem = &server.verdict(&cluster).await["problems"][0];
        let request = json!({"cluster": patched(&cluster, first_patch(problem))});
        let plan = server.call("PlanPools", request).await.unwrap();
        assert!(!each(&plan["nodePools"], "action").contains(&"ACTION_UPDATE"), "{problem}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn there_is_no_patch_that_would_claim_or_remove_a_node_pool_in_silence() {
    let server = Setup::builtin().serve().await;
    let node_pool = |name, pool, zone| json!({"name": name, "pool": pool, "machineTypes": ["m8i.large"], "zones": [format!("ca-west-1{zone}")]});
    let pool = |machine_type, count, zones| {
        let layout = json!({"poolCount": count, "allowReplacement": true});
        json!({"name": "k", "machineTypes": [machine_type], "perZone": layout, "zones": [zones]})
    };
    let (ka, kb) = (node_pool("ka", "k", "a"), node_pool("kb", "k", "b"));
    for (rule, pools, existing) in [
        ("too-few-zones", json!([pool("m8i.large", 3, "b,c")]), json!([ka, kb])),
        (
            "requires-replacement",
            json!([pool("m5.large", 1, "a")]),
            json!([ka, node_pool("kv2a", "", "a")]),
        ),
        ("unclaimed", json!([]), json!([node_pool("k", "k", "a"), kb])),
    ] {
        let cluster =
            calgary(json!({"platform": "PLATFORM_EKS", "pools": pools, "existing": existing}));
        let verdict = server.verdict(&cluster).await;
        let finding = verdict.pointer("/problems/0").unwrap_or(&verdict["notices"][0]);
        let harmful = ["/pools/0/perZone/poolCount", "/pools/0/name", "/removePools"];
        assert_eq!(finding["rule"], rule);
        assert!(!harmful.iter().any(|path| finding.to_string().contains(path)), "{finding}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn no_patch_shrinks_a_node_pool_that_runs() {
    let server = Setup::builtin().serve().await;
    let cluster = calgary(yaml(
        "pools: [{name: k, machineTypes: [m8i.large], perZone: {poolCount: 3}, minNodes: 6, maxNodes: 6}],
             existing: [{name: ka, machineTypes: [m8i.large], zones: [a], minNodes: 6, maxNodes: 6, nodes: 6}]",
    ));
    let problem = &server.verdict(&cluster).await["problems"][0];
    let after = server.verdict(&patched(&cluster, first_patch(problem))).await;
    assert!(!each(&after["notices"], "rule").contains(&"node-pool-shrinks"), "{problem}");
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_pool_that_is_left_as_it_runs_gets_no_new_node_pool() {
    // There us-east-1e is down.
    let (_ec2, server) = on_aws(Ec2::default()).await;
    let cluster = yaml(
        "id: shop, provider: aws, region: us-east-1,
         pools: [{name: k, machineTypes: [m1.large], perZone: {poolCount: 3}, minNodes: 12, maxNodes: 30}],
         existing: [{name: ka, machineTypes: [m1.large], zones: [a], minNodes: 3, maxNodes: 6, nodes: 6},
                    {name: ke, machineTypes: [m1.large], zones: [e], minNodes: 3, maxNodes: 6, nodes: 6}]",
    );
    let verdict = server.verdict(&cluster).await;
    let down = items(&verdict["problems"]).iter().find(|one| one["rule"] == "zone-unavailable");
    let wait = first_patch(down.unwrap_or_else(|| panic!("{verdict}")));
    assert_says(wait, "Leave the pool as it runs");
    let plan = server.call("PlanPools", json!({"cluster": patched(&cluster, wait)})).await.unwrap();
    assert_eq!(each(&plan["nodePools"], "action"), ["ACTION_KEEP"; 2]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mistyped_zone_is_not_left_out_where_that_would_replace_a_node_pool() {
    let server = Setup::builtin().serve().await;
    for may_replace in [false, true] {
        let fields = format!(
            "pools: [{{name: k, machineTypes: [m6i.large], zones: [a, x, c], perZone: {{poolCount: 2, allowReplacement: {may_replace}}}}}],
             existing: [{{name: ka, zones: [a]}}, {{name: kb, zones: [b]}}]"
        );
        let problem = server.finding("ValidatePools", "unknown-zone", &fields).await;
        assert_eq!(paths(&problem).is_empty(), may_replace, "{problem}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn in_a_checked_change_only_a_change_that_needs_it_has_a_patch_that_removes() {
    let server = Setup::builtin().serve().await;
    let old = "{name: old, machineTypes: [m6i.large], zones: [a, b]}";
    let retyped = old.replace("m6i", "m5");
    let successor = "{name: k, replaces: old, machineTypes: [m6i.large], zones: [a, b], perZone: {poolCount: 3}, excludedZones: [b]}";
    for (rule, existing, fields, harmful) in [
        (
            "shortage",
            old,
            "shortages: [{zone: ca-west-1a, machineTypes: [m6i.large]}], maxAlternatives: 1".into(),
            "/existing/0/name",
        ),
        ("zone-vacated", &retyped, "removePools: [old]".into(), "/existing/0/name"),
        (
            "too-few-zones",
            old,
            format!("removePools: [old], pools: [{successor}]"),
            "Lower pool_count to 1.",
        ),
    ] {
        let fields =
            format!("platform: PLATFORM_EKS, before: [{old}], existing: [{existing}], {fields}");
        let finding = server.finding("CheckCluster", rule, &fields).await;
        assert!(!finding.to_string().contains(harmful), "{finding}");
    }
    let fields = format!("platform: PLATFORM_EKS, before: [{old}], existing: [{retyped}]");
    let problem = server.finding("CheckCluster", "requires-replacement", &fields).await;
    assert_eq!(paths(&problem), ["/existing/0/name"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn no_patch_rewrites_what_runs() {
    let server = Setup::builtin().serve().await;
    for (method, rule, fields, advice) in [
        (
            "ValidatePools",
            "type-lacks-efa",
            "pools: [{name: k, machineTypes: [m6i.large]}],
             existing: [{name: k, zones: [a], machineTypes: [c5n.18xlarge], nodeConfig: {efa: true}}]",
            "Turn EFA off",
        ),
        (
            "ValidatePools",
            "max-nodes-too-low",
            "platform: PLATFORM_GARDENER,
             pools: [{name: k, machineTypes: [m6i.large], highAvailability: true}],
             existing: [{name: k, zones: [a, b], machineTypes: [m6i.large], minNodes: 1, maxNodes: 2}]",
            "Raise its maximum to 3",
        ),
        (
            "ValidatePools",
            "too-few-addresses",
            "platform: PLATFORM_EKS,
             plannedSubnets: [{name: s0, zone: ca-west-1a, range: 10.0.0.0/27}, {name: s1, zone: ca-west-1b, range: 10.0.1.0/24}],
             pools: [{name: k, machineTypes: [m6i.large], minNodes: 6}],
             existing: [{name: k, zones: [a], subnets: [s0], minNodes: 1, machineTypes: [m6i.large]}]",
            "cannot be resized",
        ),
        (
            "CheckCluster",
            "type-not-in-zone",
            "maxAlternatives: 1, existing: [{name: k, zones: [c], machineTypes: [m8i.large]}]",
            "use m6i.large",
        ),
    ] {
        let problem = server.finding(method, rule, fields).await;
        assert_says(&problem, advice);
        assert!(paths(&problem).iter().all(|path| path.starts_with("/pools")), "{problem}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_replacement_is_promised_the_same_zones_only_if_it_asks_for_as_many() {
    let server = Setup::builtin().serve().await;
    for (count, zones) in [(2, "gets some of the same zones"), (3, "gets the same zones")] {
        let fields = format!(
            "platform: PLATFORM_EKS, pools: [{{name: k, machineTypes: [m5.large], zoneCount: {count}}}], existing: [{}]",
            running("k")
        );
        assert_says(&server.finding("ValidatePools", "requires-replacement", &fields).await, zones);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn where_a_node_pool_cannot_change_its_type_another_type_comes_with_a_replacement() {
    let server = Setup::builtin().serve().await;
    let cluster = |pool| {
        calgary(yaml(&format!(
            "platform: PLATFORM_EKS, maxAlternatives: 3, pools: [{{{pool}, machineTypes: [m8i.large]}}],
             existing: [{{name: k, zones: [c], machineTypes: [m6i.large]}}]"
        )))
    };
    for cluster in ["name: k", "name: kv2, replaces: k"].map(cluster) {
        let problem = &server.verdict(&cluster).await["problems"][0];
        let other_type = items(&problem["remedies"]).iter().find(|one| {
            one.to_string().contains("fit with") || one.to_string().contains("and use")
        });
        let request = json!({"cluster": patched(&cluster, other_type.unwrap_or_else(|| panic!("{problem}")))});
        let new = &server.call("PlanPools", request).await.unwrap()["nodePools"][0];
        assert_eq!(
            (&new["name"], &new["zones"], &new["machineTypes"]),
            (&json!("kv2"), &json!(["ca-west-1c"]), &json!(["m6id.large"]))
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_replaced_pools_type_is_no_alternative_however_it_claims_its_node_pools() {
    let server = Setup::builtin().serve().await;
    for claim in ["pool: k, name: one", "name: kc"] {
        let fields = format!(
            "maxAlternatives: 3, existing: [{{{claim}, zones: [c], machineTypes: [m6i.large]}}],
             pools: [{{name: k, machineTypes: [m6i.large], perZone: {{poolCount: 1}}}},
                     {{name: new, replaces: k, machineTypes: [m8i.large]}}]"
        );
        let problem = &server.verdict(&calgary(yaml(&fields))).await["problems"][0];
        let offered = each(&problem["alternatives"], "machineType");
        assert_eq!(offered, ["m6id.large", "m5.large", "m5d.large"], "{claim}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_running_node_pool_is_not_told_to_become_zonal() {
    let (_fake, setup) = on_azure().await;
    let server = setup.serve().await;
    let cluster = |second| {
        yaml(&format!(
            "provider: azure, region: eastus, platform: PLATFORM_GARDENER,
             pools: [{{name: a, machineTypes: [Standard_D2s_v5]}}, {{name: {second}, machineTypes: [Standard_D2s_v5], spot: true}}],
             existing: [{{name: a, zones: ['1'], machineTypes: [Standard_D2s_v5]}}, {{name: b, machineTypes: [Standard_D2s_v5]}}]"
        ))
    };
    let problem = &server.verdict(&cluster("b")).await["problems"][0];
    assert_says(problem, "Add a zonal one of another name, then remove this one.");
    assert_eq!(server.verdict(&cluster("c")).await["valid"], true);
}
