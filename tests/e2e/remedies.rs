//! Advice that a program can follow.

use serde_json::{Value, json};
use zoneplan_provider::Snapshot;
use zoneplan_testkit::Fake;
use zoneplan_testkit::ec2::Ec2;

use crate::calls::problems;
use crate::clusters::{assert_says, each, items, text};
use crate::harness::{Server, Setup};
use crate::other_clouds::on_azure;

const EKSCTL: &str = "
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: ca-west-1}
availabilityZones: [ca-west-1a, ca-west-1b, ca-west-1c]
managedNodeGroups: [{name: web, instanceType: m8i.large, availabilityZones: [ca-west-1c]}]
";

pub(crate) fn patched(cluster: &Value, remedy: &Value) -> Value {
    let patch: json_patch::Patch = serde_json::from_value(remedy["patch"].clone()).unwrap();
    let mut cluster = cluster.clone();
    json_patch::patch(&mut cluster, &patch).unwrap_or_else(|error| panic!("{error}: {remedy}"));
    cluster
}

pub(crate) fn first_patch(finding: &Value) -> &Value {
    let mut remedies = items(&finding["remedies"]).iter();
    remedies.find(|remedy| remedy["patch"] != json!([])).unwrap_or_else(|| panic!("{finding}"))
}

/// In ca-west-1, m8i.large lacks one zone of three.
pub(crate) fn calgary(fields: Value) -> Value {
    let mut cluster = json!({"id": "shop", "provider": "aws", "region": "ca-west-1"});
    json_patch::merge(&mut cluster, &fields);
    cluster
}

fn spread(name: &str, machine_type: &str) -> Value {
    json!({"name": name, "highAvailability": true, "machineTypes": [machine_type]})
}

pub(crate) fn running(name: &str) -> Value {
    json!({"name": name, "machineTypes": ["m6i.large"], "zones": ["ca-west-1a", "ca-west-1b", "ca-west-1c"]})
}

impl Server {
    pub(crate) async fn verdict(&self, cluster: &Value) -> Value {
        self.call("ValidatePools", json!({"cluster": cluster})).await.unwrap()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_pool_is_advised_with_all_that_it_takes_and_the_running_type_is_no_alternative() {
    let server = Setup::builtin().serve().await;
    let cluster = calgary(json!({
        "platform": "PLATFORM_GARDENER",
        "pools": [spread("db", "m8i.large")],
        "existing": [running("db")],
        "maxAlternatives": 20,
    }));
    let problem = &server.verdict(&cluster).await["problems"][0];
    let alternatives = each(&problem["alternatives"], "machineType");
    assert!(
        alternatives.contains(&"m5.large") && !alternatives.contains(&"m6i.large"),
        "{alternatives:?}"
    );

    let anew = &problem["remedies"][1];
    assert_says(
        anew,
        "Add a pool of another name in other zones, and move the data, and set min_zone_count to 2.",
    );
    let plan = server.call("PlanPools", json!({"cluster": patched(&cluster, anew)})).await.unwrap();
    assert_eq!(
        (each(&plan["nodePools"], "name"), &plan["removals"]),
        (vec!["dbv2", "db"], &json!([]))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn advice_that_would_be_malformed_is_in_neither_the_remedies_nor_the_message() {
    let (_fake, setup) = on_azure().await;
    let server = setup.serve().await;
    for is_spread in [false, true] {
        let pool = json!({"name": "p", "machineTypes": ["Standard_D2s_v5"], "perZone": {"poolCount": 3}, "highAvailability": is_spread});
        let cluster = json!({"provider": "azure", "region": "westus", "platform": "PLATFORM_GARDENER", "pools": [pool]});
        let problem = &server.verdict(&cluster).await["problems"][0];
        assert_eq!(problem.to_string().contains("DISABLED"), !is_spread, "{problem}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_first_patch_keeps_a_node_pool_that_has_volumes() {
    let server = Setup::builtin().serve().await;
    let mut old = running("old");
    old["hasVolumes"] = true.into();
    let cluster = calgary(json!({"existing": [old], "removePools": ["old"]}));
    let problem = &server.verdict(&cluster).await["problems"][0];
    let kept = patched(&cluster, first_patch(problem));
    assert_eq!((&kept["removePools"], &kept["existing"]), (&json!([]), &cluster["existing"]));
    assert!(!problem.to_string().contains("hasVolumes"), "{problem}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_larger_subnet_holds_the_maximum_and_overlaps_no_other() {
    let server = Setup::builtin().serve().await;
    let subnet = |at, zone| json!({"name": zone, "zone": zone, "range": format!("10.0.0.{at}/28")});
    let mut web = running("web");
    json_patch::merge(
        &mut web,
        &json!({"zones": ["ca-west-1a", "ca-west-1b"], "minNodes": 4, "maxNodes": 40}),
    );
    let cluster = calgary(json!({
        "platform": "PLATFORM_EKS",
        "plannedSubnets": [subnet(0, "ca-west-1a"), subnet(16, "ca-west-1b")],
        "existing": [web],
    }));
    let check = async |cluster| {
        server.call("CheckCluster", json!({"cluster": cluster, "notCreated": true})).await.unwrap()
    };
    let larger = patched(&cluster, first_patch(&check(cluster.clone()).await["problems"][0]));
    assert_eq!(each(&larger["plannedSubnets"], "range"), ["10.0.4.0/22", "10.0.0.0/22"]);
    let after = check(larger).await;
    assert_eq!(
        (&after["valid"], each(&after["notices"], "rule")),
        (&json!(true), vec!["quota-unchecked"])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_notice_gives_its_quota_and_a_limit_to_raise_has_no_patch() {
    let (_fake, setup) = on_azure().await;
    let pool =
        json!({"name": "p", "machineTypes": ["Standard_D2s_v5"], "minNodes": 1, "maxNodes": 60});
    let cluster = json!({"provider": "azure", "region": "eastus", "pools": [pool]});
    let notice = &setup.serve().await.verdict(&cluster).await["notices"][0];
    assert_eq!(
        (&notice["quota"]["id"], &notice["quota"]["neededAtMax"]),
        (&json!("cores"), &json!(120))
    );
    let lower = json!([{"op": "add", "path": "/pools/0/maxNodes", "value": 50.0}]);
    assert_eq!(
        notice["remedies"],
        json!([
            {"message": "Ask for a limit of at least 120.", "patch": []},
            {"message": "Set a maximum of 50 nodes in pool p.", "patch": lower},
        ])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refusal_with_many_problems_keeps_one_patch_for_each() {
    let server = Setup::builtin().serve().await;
    let pools = Vec::from_iter((0..6).map(|number| spread(&format!("p{number}"), "m8i.large")));
    let cluster = calgary(json!({"pools": pools, "maxAlternatives": 5}));
    let refusal = server.call("PlanPools", json!({"cluster": cluster})).await.unwrap_err();
    let problems = problems(&refusal);
    assert_eq!(Vec::from_iter(problems.iter().map(|one| items(&one["remedies"]).len())), [1; 6]);
    let cluster = problems.iter().fold(cluster, |cluster, one| patched(&cluster, first_patch(one)));
    assert_eq!(server.verdict(&cluster).await["valid"], true);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_search_of_regions_patches_its_pools_however_many_problems_it_leaves_out() {
    let server = Setup::builtin().serve().await;
    let pools = Vec::from_iter((10..31).map(|number| spread(&format!("p{number}"), "m8i.large")));
    let search = json!({"provider": "aws", "regions": ["ca-west-1"], "pools": pools});
    let fit = async |search| server.call("FindRegions", search).await.unwrap()["regions"][0].take();
    let fewer = patched(&search, first_patch(&fit(search.clone()).await["problems"][0]));
    assert_eq!(fit(fewer).await["problemCount"], 20);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn only_the_operators_machines_are_alternatives_and_by_the_names_that_it_lists() {
    let providers = "aws: {zonesDiscovery: true, machinesVersions: {'mi.{size}': 'm6i.{size}', 'ri.{size}': 'r5.{size}'}, \
                     machines: {mi.large: Small, ri.large: Roomy, r5.large: Roomy, m8i.large: New}}";
    let recorded =
        Snapshot::read(include_bytes!("../../crates/server/data/aws.snapshot.json.gz")).unwrap();
    let specifications = (*recorded.specifications).clone();
    let ec2 = Fake::start(Ec2 { specifications, ..Ec2::new(recorded.regions) }).await;
    let server = Setup::aws(&ec2.url).file("providers", providers).serve().await;
    let cluster = calgary(json!({"pools": [spread("p", "m8i.large")], "maxAlternatives": 20}));
    let problem = &server.verdict(&cluster).await["problems"][0];
    assert_eq!(each(&problem["alternatives"], "machineType"), ["mi.large", "r5.large"]);
    assert_eq!(
        patched(&cluster, first_patch(problem))["pools"][0]["machineTypes"],
        json!(["mi.large"])
    );
    let checked = server.setup.run("check - --new", EKSCTL).out;
    assert!(checked.contains("use m6i.large or r5.large"), "{checked}");
}

#[tokio::test(flavor = "multi_thread")]
async fn under_static_zones_a_type_that_is_not_listed_gets_the_nearest() {
    for machines in [
        "{m6i.large: Small, c7i.xlarge: , 'no type': x}",
        "[m6i.large, c7i.xlarge]",
        "'m6i.large, c7i.xlarge'",
    ] {
        let providers =
            format!("aws: {{regions: {{ca-west-1: {{zones: [a, b, c]}}}}, machines: {machines}}}");
        let server = Setup::new().file("providers", providers).serve().await;
        let cluster = calgary(
            json!({"pools": [spread("p", "m6i.lrage"), spread("q", "C7I.xlarge"), spread("r", "c7i.8xlarge")]}),
        );
        let verdict = server.verdict(&cluster).await;
        assert_eq!(
            (&verdict["valid"], each(&verdict["notices"], "rule")),
            (&json!(true), vec!["type-not-listed"; 2])
        );
        let spelt = patched(&cluster, first_patch(&verdict["notices"][0]));
        assert_eq!(spelt["pools"][0]["machineTypes"], json!(["m6i.large"]));
        let [larger] = items(&server.verdict(&spelt).await["notices"]).to_vec().try_into().unwrap();
        assert_says(&larger, "The nearest spelling is c7i.xlarge.");
        assert_eq!(larger["remedies"], json!([]));
    }
}

#[test]
fn a_list_of_machines_that_names_no_type_is_said_to_limit_nothing() {
    for machines in ["[]", "[m6i.*]", "[{m6i.large: Small}]", "{general: [m6i.large]}"] {
        let providers =
            format!("aws: {{regions: {{ca-west-1: {{zones: [a]}}}}, machines: {machines}}}");
        let said = Setup::new().file("providers", providers).run("check-config", "").err;
        assert!(said.contains("names no machine type, so any may be offered"), "{said}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_command_line_gives_patches_only_to_what_the_user_wrote() {
    let (setup, cluster) =
        (Setup::builtin(), calgary(json!({"pools": [spread("p", "m8i.large")]})));
    let paths = |command: &str, input: &str| {
        let answer: Value = serde_json::from_str(&setup.run(command, input).out).unwrap();
        let path = |remedy: &Value| remedy.pointer("/patch/0/path").map_or("", text).to_owned();
        Vec::from_iter(items(&answer["problems"][0]["remedies"]).iter().map(path))
    };
    let both = ["/pools/0/machineTypes", "/pools/0/minZoneCount"];
    assert_eq!(paths("plan - -o json", &cluster.to_string()), both);
    assert_eq!(paths("check - -o json", &cluster.to_string()), both);
    assert_eq!(paths("check - -o json --replace m5.=m7i.", &cluster.to_string()), ["", both[1]]);
    assert_eq!(paths("check - -o json --new", EKSCTL), ["", ""]);
}

#[tokio::test(flavor = "multi_thread")]
async fn no_patch_empties_a_list_of_allowed_zones() {
    let server = Setup::builtin().serve().await;
    for (allowed, rest) in [
        (json!(["ca-west-1x"]), None),
        (json!(["ca-west-1x,ca-west-1a"]), Some(json!(["ca-west-1a"]))),
    ] {
        let cluster = calgary(
            json!({"pools": [{"name": "p", "machineTypes": ["m5.large"]}], "allowedZones": allowed}),
        );
        let problem = &server.verdict(&cluster).await["problems"][0];
        assert_eq!(problem.pointer("/remedies/0/patch/0/value"), rest.as_ref(), "{problem}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn advice_that_also_takes_the_accounts_zone_ids_says_so_and_has_no_patch() {
    let named = "pools: [{name: p, main: true, machineTypes: [m6i.large], zones: [us-east-1a, us-east-1b, us-east-1e]}]";
    let problem = Setup::new().serve().await.problem("TOO_FEW_ZONES", named).await;
    let message = "Add us-east-1c to the pool's zones, and give your account's `zone_ids`.";
    assert_eq!(problem["remedies"][0], json!({"message": message, "patch": []}));
}
