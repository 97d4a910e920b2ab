//! The programs and manifests in examples/.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use zoneplan_testkit::kubernetes::{ControlPlane, objects};
use zoneplan_testkit::shared_file;

use crate::harness::{Outcome, Setup, example, repository};
use crate::requests::*;

const STRIMZI: [&str; 3] = ["spread", "per-zone", "controllers"];
const PLANNED: &str =
    "main: ap-northeast-2a ap-northeast-2b ap-northeast-2d\ntraining: ap-northeast-2b\n";

fn strimzi(name: &str) -> String {
    fs::read_to_string(repository(&format!("examples/strimzi/{name}.yaml"))).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn the_rust_client_plans() {
    let server = Setup::new().serve().await;
    assert_eq!(
        Outcome::of(Command::new(example("client")).arg(format!("http://{}", server.address)), "")
            .success(),
        PLANNED
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Python's grpcio: tests/run"]
async fn the_python_client_plans_and_reads_problems() {
    let server = Setup::new().serve().await;
    let mut python = Command::new("python");
    python
        .current_dir(repository(""))
        .env("PYTHONPATH", "proto")
        .args(["examples/python/client.py", &server.address]);
    let printed = Outcome::of(&mut python, "").success();
    assert!(
        printed.starts_with(&format!("{PLANNED}refused: Pool training needs 3 zones")),
        "{printed}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_program_serves_the_api_with_its_own_provider() {
    let mut setup =
        Setup::new().file("providers", fs::read(repository("examples/own_provider.yaml")).unwrap());
    setup.program = example("own_provider");
    let server = setup.serve().await;
    let plan = plan(
        &server.client(),
        cluster("datacentre/oslo", [pool("web", "blade"), pool("ml", "gpu")]),
    )
    .await
    .unwrap();
    assert_eq!(layout(&plan.node_pools), "ml@vault web@vault");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_strimzi_node_pools_have_the_rules_that_spread_gives() {
    for name in STRIMZI {
        let printed = Setup::new().run("spread -", &strimzi(&format!("{name}.request"))).success();
        let node_pools = objects(&strimzi(name));
        assert_eq!(
            node_pools
                .iter()
                .map(|node_pool| node_pool["spec"]["template"]["pod"].clone())
                .collect::<Vec<_>>(),
            objects(&printed)
        );
        let heading = |node_pool: &Value| {
            format!(
                "# {}: {} replica(s)",
                node_pool["metadata"]["name"].as_str().unwrap(),
                node_pool["spec"]["replicas"]
            )
        };
        assert_eq!(
            node_pools.iter().map(heading).collect::<Vec<_>>(),
            printed.lines().filter(|line| line.starts_with('#')).collect::<Vec<_>>()
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a Kubernetes control plane and shared/data: tests/run"]
async fn shared_data_of_strimzi_accepts_the_node_pools() {
    let plane = ControlPlane::start().await;
    plane
        .create(
            objects(&fs::read_to_string(shared_file("strimzi/kafkanodepool-crd.yaml")).unwrap())
                .remove(0),
        )
        .await;
    for mut node_pool in STRIMZI.into_iter().flat_map(|name| objects(&strimzi(name))) {
        node_pool["metadata"]["namespace"] = json!("default");
        // The CRD does not check the rules, and a Pod does.
        let mut spec = node_pool["spec"]["template"]["pod"].clone();
        spec["containers"] = json!([{"name": "kafka", "image": "kafka"}]);
        plane.create(json!({"apiVersion": "v1", "kind": "Pod", "metadata": node_pool["metadata"], "spec": spec})).await;
        plane.create(node_pool).await;
    }
}
