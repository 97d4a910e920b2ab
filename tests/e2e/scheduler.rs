//! PlanSpread's rules on the real kube-scheduler.

use std::cell::Cell;

use kube::api::{DeleteParams, ListParams, Patch, PatchParams};
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage};
use serde_json::{Value, json};
use zoneplan::api::{PlanSpreadRequest, SpreadStrategy};
use zoneplan_testkit::eventually;
use zoneplan_testkit::kubernetes::ControlPlane;

use crate::harness::{Client, Setup};
use crate::requests::words;

const ZONES: [&str; 3] = ["eastus-1", "eastus-2", "eastus-3"];

/// One workload, with nodes of its own.
struct Scene<'a> {
    plane: &'a ControlPlane,
    name: String,
    objects: Cell<usize>,
    /// Each replica's pod.
    pods: Vec<Value>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Rules {
    PerZone,
    Spread,
    EveryZone,
}

impl<'a> Scene<'a> {
    /// `nodes` holds each node's value of the zone label, with `!` after it if the node is tainted.
    async fn start(
        plane: &'a ControlPlane,
        client: &Client,
        rules: Rules,
        replicas: u32,
        nodes: &str,
    ) -> Self {
        let name = format!("scene-{}", fastrand::u64(..));
        let labels = std::collections::BTreeMap::from([("scene".to_owned(), name.clone())]);
        let request = PlanSpreadRequest::default()
            .with_provider("azure")
            .with_region("eastus")
            .with_zones(words("1 2 3"))
            .with_strategy(if rules == Rules::PerZone {
                SpreadStrategy::PerZone
            } else {
                SpreadStrategy::TopologySpread
            })
            .with_name(name.clone())
            .with_replicas(replicas)
            .with_match_labels(labels.clone())
            .with_node_labels(labels.clone())
            .with_require_every_zone(rules == Rules::EveryZone);
        let mut scene = Self { plane, name, objects: Cell::new(0), pods: Vec::new() };
        for group in client.clone().plan_spread(request).await.unwrap().into_inner().groups {
            let mut spec = to_json(&group.pod_spec.unwrap());
            spec["containers"] = json!([{"name": "broker", "image": "broker"}]);
            for replica in 0..group.replicas {
                let metadata = json!({"name": format!("{}-{replica}", group.name), "namespace": "default", "labels": labels});
                scene.pods.push(
                    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}),
                );
            }
        }
        for zone in nodes.split(' ') {
            scene.add_node(zone).await;
        }
        for pod in &scene.pods {
            plane.create(pod.clone()).await;
        }
        scene
    }

    /// Returns once the scheduler has put a pod on the node, and so knows it.
    async fn add_node(&self, zone: &str) {
        let (taints, zone) =
            zone.strip_suffix('!').map_or((json!([]), zone), |zone| (taint(), zone));
        let name = format!("{}.{zone}.{}", self.name, self.objects.replace(self.objects.get() + 1));
        let labels = json!({"topology.kubernetes.io/zone": zone, "scene": self.name, "node": name});
        let node = json!({"metadata": {"name": name, "labels": labels}, "spec": {"taints": taints}, "status": {"allocatable": {"pods": "110"}}, "apiVersion": "v1", "kind": "Node"});
        self.plane.create(node).await;
        self.probe(
            &name,
            json!({"nodeSelector": {"node": name}, "tolerations": [{"operator": "Exists"}]}),
            true,
        )
        .await;
    }

    async fn probe(&self, name: &str, mut spec: Value, schedulable: bool) -> bool {
        spec["containers"] = json!([{"name": "probe", "image": "probe"}]);
        self.plane.create(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "default"}, "spec": spec})).await;
        let pods = self.plane.api("v1", "Pod", Some("default"));
        eventually("a probe", async || {
            fate(&pods.get(name).await.unwrap().data)
                .map(|node| node.is_some())
                .filter(|placed| *placed || !schedulable)
        })
        .await
    }

    /// Each pod's name and zone, once the scheduler has placed it or found no node.
    async fn settled(&self) -> Vec<(String, Option<String>)> {
        let (pods, own) = (
            self.plane.api("v1", "Pod", Some("default")),
            ListParams::default().labels(&format!("scene={}", self.name)),
        );
        let zone = |node: &str| node.split('.').nth(1).unwrap().to_owned();
        eventually("the scheduler", async || {
            let pods = pods.list(&own).await.unwrap().items;
            pods.iter()
                .map(|pod| Some((pod.metadata.name.clone()?, fate(&pod.data)?.map(zone))))
                .collect()
        })
        .await
    }

    /// The pods in each of the three zones, and those that wait.
    async fn counts(&self) -> ([usize; 3], usize) {
        let pods = self.settled().await;
        let count =
            |zone: Option<&str>| pods.iter().filter(|(_, own)| own.as_deref() == zone).count();
        (ZONES.map(|zone| count(Some(zone))), count(None))
    }

    /// Taints the third zone's node and evicts its pods, as the node controller would.
    async fn lose_third_zone(&self) {
        let node = format!("{}.eastus-3.2", self.name);
        let tainted = Patch::Merge(json!({"spec": {"taints": taint()}}));
        self.plane
            .api("v1", "Node", None)
            .patch(&node, &PatchParams::default(), &tainted)
            .await
            .unwrap();
        let probe = async || {
            self.probe(
                &format!("probe-{}", fastrand::u64(..)),
                json!({"nodeSelector": {"node": node}}),
                false,
            )
            .await
        };
        eventually("the scheduler to see the taint", async || (!probe().await).then_some(())).await;
        for (name, _) in
            self.settled().await.iter().filter(|(_, zone)| zone.as_deref() == Some(ZONES[2]))
        {
            self.delete(name).await;
        }
    }

    async fn delete(&self, pod: &str) {
        self.plane
            .api("v1", "Pod", Some("default"))
            .delete(pod, &DeleteParams::default().grace_period(0))
            .await
            .unwrap();
    }
}

fn taint() -> Value {
    json!([{"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"}])
}

/// The pod's node, or none if it is unschedulable. Unset while the scheduler has not tried.
fn fate(pod: &Value) -> Option<Option<&str>> {
    let node = pod["spec"]["nodeName"].as_str();
    (node.is_some() || pod["status"]["conditions"][0]["reason"] == "Unschedulable").then_some(node)
}

fn to_json(rules: &prost_types::Struct) -> Value {
    let descriptor =
        DescriptorPool::global().get_message_by_name("google.protobuf.Struct").unwrap();
    let text = serde_json::to_string(
        &DynamicMessage::decode(descriptor, &*rules.encode_to_vec()).unwrap(),
    )
    .unwrap();
    // A Struct has only floats, and Kubernetes wants integers.
    serde_json::from_str(&text.replace(".0", "")).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a Kubernetes control plane: tests/run"]
async fn the_rules_hold_on_the_real_scheduler() {
    let (mut plane, server) = (ControlPlane::start().await, Setup::new().serve().await);
    plane.start_scheduler();
    let scene = async |rules, replicas, nodes: &str| {
        Scene::start(&plane, &server.client(), rules, replicas, nodes).await
    };
    let even = ZONES.join(" ");

    for rules in [Rules::PerZone, Rules::Spread] {
        // Unequal node counts; a foreign fourth zone, open and tainted; AKS's non-zonal nodes.
        for beside in ["", " eastus-1 eastus-1 eastus-1", " eastus-4", " eastus-4!", " 0 1"] {
            for (replicas, expected) in [(6, [2, 2, 2]), (7, [2, 2, 3])] {
                let (mut placed, waiting) =
                    scene(rules, replicas, &format!("{even}{beside}")).await.counts().await;
                placed.sort_unstable();
                assert_eq!((placed, waiting), (expected, 0), "{rules:?} beside{beside}");
            }
        }
    }

    for (rules, while_empty) in [
        (Rules::PerZone, ([2, 2, 0], 2)),
        (Rules::EveryZone, ([1, 1, 0], 4)),
        (Rules::Spread, ([3, 3, 0], 0)),
    ] {
        let scene = scene(rules, 6, "eastus-1 eastus-2").await;
        assert_eq!(scene.counts().await, while_empty, "{rules:?}");
        if rules != Rules::Spread {
            scene.add_node(ZONES[2]).await;
            eventually("the new zone to fill", async || {
                (scene.counts().await == ([2, 2, 2], 0)).then_some(())
            })
            .await;
        }
    }

    for (rules, waiting) in [(Rules::PerZone, 0), (Rules::Spread, 0), (Rules::EveryZone, 1)] {
        let scene = scene(rules, 6, &even).await;
        assert_eq!(scene.counts().await, ([2, 2, 2], 0));
        scene.lose_third_zone().await;
        let (name, _) = scene
            .settled()
            .await
            .into_iter()
            .find(|(_, zone)| zone.as_deref() == Some(ZONES[0]))
            .unwrap();
        scene.delete(&name).await;
        plane
            .create(scene.pods.iter().find(|pod| pod["metadata"]["name"] == name).unwrap().clone())
            .await;
        assert_eq!(scene.counts().await, ([2 - waiting, 2, 0], waiting), "{rules:?}");
    }
}
