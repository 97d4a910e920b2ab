//! What the readers take from a file reaches the rules.

use std::process::Command;

use serde_json::json;

use super::samples::eksctl;
use super::{answers, assert_says, check, check_in};
use crate::harness::{Outcome, Setup};

/// The rule of each problem.
fn problems(outcome: &Outcome) -> Vec<String> {
    let [answer] = &answers(outcome)[..] else { panic!("{}", outcome.err) };
    let problems = answer["problems"].as_array().into_iter().flatten();
    problems.map(|problem| problem["rule"].as_str().unwrap().to_owned()).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_small_vpc_holds_as_many_nodes_as_its_cni_lets_it() {
    // Each of the two private subnets has 27 addresses, and an m5.large starts with 10.
    let found = |nodes: u32, more: &str| {
        let group = format!("{{name: a, desiredCapacity: {nodes}, privateNetworking: true}}");
        let text = eksctl(&format!("vpc: {{cidr: 10.0.0.0/24}}\nnodeGroups: [{group}]\n{more}"));
        problems(&check("--new -o json", &text))
    };
    for zones in ["", "availabilityZones: [1a, 1b]\n"] {
        let other_cni = format!("{zones}addonsConfig: {{disableDefaultAddons: true}}");
        for (more, most) in [(zones, 4), (&other_cni, 54)] {
            assert_eq!(found(most, more), [""; 0], "{more}");
            assert_eq!(found(most + 1, more), ["too-few-addresses"], "{more}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_runtime_has_a_part_of_its_range_in_each_zone_and_may_move_to_any() {
    let runtime = |machine_type: &str, nodes: u32| {
        let worker = json!({"name": "a", "machine": {"type": machine_type}, "minimum": nodes,
                            "maximum": nodes, "zones": ["us-east-1a", "us-east-1d"]});
        let shoot = json!({"name": "shop", "region": "us-east-1", "networking": {"nodes": "10.250.0.0/24"},
                           "provider": {"type": "aws", "workers": [worker]}});
        json!({"apiVersion": "infrastructuremanager.kyma-project.io/v1", "kind": "Runtime", "spec": {"shoot": shoot}})
            .to_string()
    };
    assert_eq!(problems(&check("-o json", &runtime("m5.large", 54))), [""; 0]);
    assert_eq!(problems(&check("-o json", &runtime("m5.large", 55))), ["too-few-addresses"]);
    assert_says(&check("", &runtime("i8ge.xlarge", 2)).out, "Use us-east-1b or us-east-1c instead");
}

/// A provider's snapshot with one region, whose zones all offer one type.
fn on_snapshot(provider: &str, region: &str, zones: [&str; 2], machine_type: &str) -> Setup {
    let facts = json!({
        "zones": zones.map(|name| json!({"name": name})),
        "offerings": [{"zones": zones, "machineTypes": [machine_type]}],
        "accelerators": {"nvidia-tesla-p100": {zones[0]: 4}},
    });
    let snapshot = json!({"format": 1, "provider": provider, "recordedAt": "2026-12-25T12:00:00Z", "regions": {region: facts}});
    let setup = Setup::new();
    setup.write("snapshot", snapshot.to_string());
    Outcome::of(Command::new("gzip").arg(setup.path("snapshot")), "").success();
    setup.flags("--snapshot snapshot.gz")
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gke_nodes_zone_must_offer_its_accelerator() {
    let setup = on_snapshot("gcp", "us-east1", ["us-east1-b", "us-east1-d"], "n1-highmem-8");
    let node = |zone: &str| {
        let labels = json!({"cloud.google.com/gke-accelerator": "nvidia-tesla-p100", "topology.kubernetes.io/zone": zone,
                            "node.kubernetes.io/instance-type": "n1-highmem-8", "topology.kubernetes.io/region": "us-east1"});
        json!({"apiVersion": "v1", "kind": "Node", "spec": {"providerID": "gce://p"}, "metadata": {"labels": labels}}).to_string()
    };
    assert_eq!(problems(&check_in(&setup, "-o json", &node("us-east1-b"))), [""; 0]);
    assert_says(&check_in(&setup, "", &node("us-east1-d")).out, "nvidia-tesla-p100 (node pool");
}

#[tokio::test(flavor = "multi_thread")]
async fn each_size_of_a_virtual_machines_pool_must_be_offered() {
    let scale = json!({"manual": [{"size": "Standard_D2s_v5", "count": 1}, {"size": "Standard_Absent_v9", "count": 0}]});
    let cluster = json!({"name": "shop", "location": "eastus",
                         "agentPoolProfiles": [{"name": "a", "virtualMachinesProfile": {"scale": scale}}]});
    let setup = on_snapshot("azure", "eastus", ["1", "2"], "Standard_D2s_v5");
    assert_eq!(
        problems(&check_in(&setup, "-o json", &cluster.to_string())),
        ["type-not-in-region"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn its_own_clusters_share_pools_through_an_alias_and_an_error_has_its_line() {
    let text = "- {id: a, provider: aws, region: us-east-1, pools: &p [{name: w, machineTypes: [m5.large]}]}
- {id: b, provider: aws, region: us-east-1, pools: *p}
- {id: c, provider: aws, region: us-east-1, pool: *p}";
    let outcome = check("", text);
    assert_says(&outcome.out, "Checked 2 clusters: no problems, 1 error");
    assert_says(&outcome.err, "pool: is not a field of Cluster");
    assert_says(&outcome.err, "file.yaml:3:45");
}
