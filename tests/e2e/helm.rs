//! The chart, on a real API server.

use std::process::Command;

use serde_json::{Value, json};
use zoneplan_testkit::certs::Authority;
use zoneplan_testkit::kubernetes::{ControlPlane, objects};

use crate::harness::{Outcome, Setup, repository};

fn helm(words: &str) -> Outcome {
    Outcome::of(
        Command::new("helm")
            .current_dir(repository("deploy/helm"))
            .env("KUBECONFIG", "/dev/null")
            .args(words.split(' ')),
        "",
    )
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs helm and a Kubernetes control plane: tests/run"]
async fn the_chart_is_accepted_under_the_restricted_policy_and_the_binary_accepts_its_flags() {
    assert!(helm("template zoneplan").err.contains("Set providers"));
    assert!(helm("template zoneplan --set snapshot=builtin").err.contains("tls.secretName"));
    helm("lint --strict zoneplan").success();

    let plane = ControlPlane::start().await;
    for (namespace, values) in [
        ("fleet", "--values zoneplan/example-values.yaml"),
        ("mesh", "--set snapshot=builtin,allowUnauthenticated=true"),
    ] {
        helm(&format!("lint --strict zoneplan {values}")).success();
        plane
            .create_namespace(
                namespace,
                json!({"pod-security.kubernetes.io/enforce": "restricted"}),
            )
            .await;
        let rendered = objects(
            &helm(&format!("template zoneplan --namespace {namespace} {values}")).success(),
        );
        let of_kind = |kind: &str| -> &Value {
            rendered.iter().find(|object| object["kind"] == kind).unwrap()
        };
        let spec = &of_kind("Deployment")["spec"]["template"]["spec"];
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "replica", "namespace": namespace}, "spec": spec});
        assert_eq!(
            of_kind("PodDisruptionBudget")["spec"]["selector"],
            of_kind("Deployment")["spec"]["selector"]
        );
        for object in rendered.iter().chain([&pod]) {
            plane.create(object.clone()).await;
        }

        let (setup, authority) = (Setup::new(), Authority::new("chart"));
        let leaf = authority.issue();
        for (name, content) in
            [("tls.crt", leaf.cert), ("tls.key", leaf.key), ("ca.crt", authority.pem())]
        {
            setup.write(&format!("var/run/tls/{name}"), content);
        }
        for (name, content) in of_kind("ConfigMap")["data"].as_object().unwrap() {
            setup.write(&format!("etc/zoneplan/{name}"), content.as_str().unwrap());
        }
        let flags = spec["containers"][0]["args"].as_array().unwrap()[1..]
            .iter()
            .map(|flag| flag.as_str().unwrap().replace("=/", "="));
        setup.flags(&flags.collect::<Vec<_>>().join(" ")).run("check-config", "").success();
    }
}
