//! A cluster gets the same rules in the same node pools, in a file of each format and from CheckCluster.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{answers, check_in};
use crate::clusters::{items, text};
use crate::harness::Setup;

const PROVIDERS: &str = "azure: {regions: {eastus: {zones: [1, 2, 3]}}}";
const AWS_ZONES: [&str; 4] =
    ["ap-northeast-2a", "ap-northeast-2b", "ap-northeast-2c", "ap-northeast-2d"];
const AWS_TYPES: [&str; 5] = ["m6i.large", "m6i.large", "g5.xlarge", "m5a.xlarge", "m99.large"];
const FORMATS: [&str; 6] = ["eksctl", "shoot", "kyma", "aks", "nodes", "zoneplan"];

/// A request's cluster by chance, with only what `format` can say.
fn any_cluster(rng: &mut Rng, format: &str) -> Value {
    let (provider, region, zones, types) = match format {
        "aks" => ("azure", "eastus", &["1", "2", "3", "4"], &["Standard_D4s_v5"][..]),
        _ => ("aws", "ap-northeast-2", &AWS_ZONES, &AWS_TYPES[..]),
    };
    let platform = match format {
        "shoot" | "kyma" => "PLATFORM_GARDENER",
        "aks" => "PLATFORM_AKS",
        _ => "PLATFORM_EKS",
    };
    let existing = ["web", "batch", "too-long-for-gardener"][..rng.usize(1..=3)].iter().map(|name| {
        // A worker may have no zones, but a node group then gets the cluster's.
        let count = rng.usize(usize::from(matches!(format, "eksctl" | "nodes"))..=3);
        let zones = rng.choose_multiple(zones, count);
        let nodes = if format == "nodes" { count } else { rng.usize(1..6) };
        let machine_types = [rng.choice(types)];
        json!({
            // Only these files tell how many run.
            "nodes": matches!(format, "aks" | "nodes").then_some(nodes),
            "name": name, "machineTypes": machine_types, "zones": zones, "minNodes": nodes, "maxNodes": nodes,
            // An AKS file always has a surge, if only by default.
            "maxSurge": u32::from(format == "aks"),
        })
    });
    let existing = Vec::from_iter(existing);
    let allowed = if format == "eksctl" { &zones[..] } else { &[] };
    json!({
        "id": "shop", "provider": provider, "region": region, "platform": platform,
        "allowedZones": allowed, "existing": existing,
    })
}

fn written_as(format: &str, cluster: &Value) -> Value {
    let (region, node_pools) = (&cluster["region"], items(&cluster["existing"]).iter());
    let each = |entry: fn(&Value, &Value, &Value, &Value) -> Value| {
        let entry = |pool: &Value| {
            entry(&pool["name"], &pool["machineTypes"][0], &pool["zones"], &pool["minNodes"])
        };
        Vec::from_iter(node_pools.clone().map(entry))
    };
    let workers = each(
        |name, kind, zones, nodes| json!({"name": name, "machine": {"type": kind}, "zones": zones, "minimum": nodes, "maximum": nodes}),
    );
    let networks = json!({"networks": {"zones": AWS_ZONES.map(|zone| json!({"name": zone}))}});
    let spec = json!({"name": "shop", "region": region, "provider": {"type": "aws", "infrastructureConfig": networks, "workers": workers}});
    let metadata = json!({"name": "shop", "region": region});
    match format {
        "eksctl" => {
            let groups = each(
                |name, kind, zones, nodes| json!({"name": name, "instanceType": kind, "availabilityZones": zones, "desiredCapacity": nodes}),
            );
            json!({
                "apiVersion": "eksctl.io/v1alpha5", "kind": "ClusterConfig", "metadata": metadata,
                "availabilityZones": AWS_ZONES, "managedNodeGroups": groups,
            })
        }
        "shoot" => {
            json!({"apiVersion": "core.gardener.cloud/v1beta1", "kind": "Shoot", "metadata": metadata, "spec": spec})
        }
        "kyma" => json!({
            "apiVersion": "infrastructuremanager.kyma-project.io/v1", "kind": "Runtime",
            "metadata": metadata, "spec": {"shoot": spec},
        }),
        "aks" => {
            let pools = each(
                |name, kind, zones, nodes| json!({"name": name, "vmSize": kind, "availabilityZones": zones, "count": nodes}),
            );
            json!({"name": "shop", "location": region, "agentPoolProfiles": pools})
        }
        "nodes" => {
            let nodes = node_pools.flat_map(|pool| {
                items(&pool["zones"]).iter().map(|zone| {
                    let labels = json!({
                        "topology.kubernetes.io/region": region,
                        "topology.kubernetes.io/zone": zone,
                        "node.kubernetes.io/instance-type": pool["machineTypes"][0],
                        "eks.amazonaws.com/nodegroup": pool["name"],
                    });
                    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"labels": labels}, "spec": {"providerID": "aws:///i-1"}})
                })
            });
            super::samples::list(nodes)
        }
        _ => cluster.clone(),
    }
}

/// Each finding's level, rule and node pool.
fn rules(answer: &Value) -> BTreeSet<String> {
    let each = |list| {
        items(&answer[list])
            .iter()
            .map(move |found| format!("{list} {} {}", text(&found["rule"]), found["nodePool"]))
    };
    ["problems", "notices"].into_iter().flat_map(each).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_of_each_format_gets_the_verdict_of_check_cluster() {
    let setup = || Setup::new().file("providers", PROVIDERS).flags("--snapshot builtin");
    let (server, mut rng) = (setup().serve().await, Rng::with_seed(19));
    for (format, is_new) in FORMATS.into_iter().flat_map(|format| [(format, true), (format, false)])
    {
        // The API has no word for a manifest, which may be new or running.
        if !is_new && matches!(format, "eksctl" | "shoot" | "kyma") || is_new && format == "nodes" {
            continue;
        }
        let clusters = Vec::from_iter((0..40).map(|_| any_cluster(&mut rng, format)));
        let file = String::from_iter(
            clusters.iter().map(|cluster| format!("---\n{}\n", written_as(format, cluster))),
        );
        let outcome = check_in(
            &setup(),
            &format!("-o json --emit-defaults {}", if is_new { "--new" } else { "" }),
            &file,
        );
        let (from_file, mut verdicts) = (answers(&outcome), BTreeSet::new());
        assert_eq!(from_file.len(), clusters.len(), "{format}: {}", outcome.err);
        for (cluster, from_file) in clusters.iter().zip(from_file) {
            let request = json!({"cluster": cluster, "notCreated": is_new});
            let from_call = server.call("CheckCluster", request).await.unwrap();
            assert_eq!(
                rules(&from_file),
                rules(&from_call),
                "{format}: {cluster}\n{from_file}\n{from_call}"
            );
            verdicts.insert(rules(&from_call));
        }
        assert!(verdicts.len() > 5, "{format}: {verdicts:?}");
    }
}
