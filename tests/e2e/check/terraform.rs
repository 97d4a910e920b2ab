//! Real plans, which `tests/fixtures/terraform/make` made with OpenTofu.

use serde_json::{Value, json};
use zoneplan_provider::Snapshot;
use zoneplan_testkit::Fake;
use zoneplan_testkit::ec2::{Ec2, STANDARD};

use super::{answers, assert_says, check, check_in, unpacked};
use crate::clusters::text;
use crate::harness::{Outcome, Setup, repository};

fn plan(provider: u8, name: &str) -> String {
    unpacked(&repository(&format!("tests/fixtures/terraform/aws{provider}-{name}.json.gz")))
}

/// Each of `list` as `rule address`.
fn found(outcome: &Outcome, list: &str) -> Vec<String> {
    let [answer] = &answers(outcome)[..] else { panic!("{}{}", outcome.out, outcome.err) };
    let describe = |found: &Value| format!("{} {}", text(&found["rule"]), text(&found["address"]));
    let mut all = Vec::from_iter(answer[list].as_array().into_iter().flatten().map(describe));
    all.sort();
    all
}

#[tokio::test(flavor = "multi_thread")]
async fn each_fault_is_found_at_its_resource_with_providers_5_and_6() {
    for provider in [5, 6] {
        let faulty = check("-o json", &plan(provider, "faulty"));
        let expected = [
            "too-few-addresses aws_autoscaling_group.batch",
            "type-not-in-zone aws_eks_node_group.gpu",
            "wrong-architecture aws_eks_node_group.arm",
        ];
        assert_eq!(
            (found(&faulty, "problems"), faulty.code),
            (expected.map(String::from).into(), 1)
        );

        let sound = Setup::new().run("check - -o json", &plan(provider, "sound"));
        assert_eq!((found(&sound, "problems"), sound.code), (vec![], 0));
        assert!(
            found(&sound, "notices")
                .contains(&"offerings-unchecked aws_eks_node_group.licensed".into())
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_replacement_that_leaves_a_zone_says_so() {
    for provider in [5, 6] {
        let moved = check("", &plan(provider, "moved")).success();
        assert_says(&moved, "notice[zone-vacated]");
        assert_says(&moved, "aws_eks_node_group.web");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_create_before_destroy_needs_quota_for_both() {
    // The plan adds two t3.small, and replaces two m6i.large with two m7i.large.
    for (free, code) in [(8, 0), (7, 1)] {
        let recorded =
            Snapshot::read(include_bytes!("../../../crates/server/data/aws.snapshot.json.gz"))
                .unwrap();
        let specifications = (*recorded.specifications).clone();
        let mut account = Ec2 { specifications, ..Ec2::new(recorded.regions) };
        account.set_quota("eu-west-1", STANDARD, 100 + free);
        account.run("eu-west-1", "m6i.large", 50);
        let plan = plan(6, "moved");
        for subnet in subnets(&plan) {
            account.add_subnet(
                text(&subnet["id"]),
                text(&subnet["availability_zone"]),
                "vpc-1",
                200,
            );
        }
        let ec2 = Fake::start(account).await;
        let outcome = check_in(&Setup::new().env("AWS_ENDPOINT_URL", &ec2.url), "--live", &plan);
        assert_eq!(
            (outcome.code, outcome.out.contains("problem[quota-exceeded]")),
            (code, code == 1),
            "{}{}",
            outcome.out,
            outcome.err
        );
    }
}

fn subnets(plan: &str) -> Vec<Value> {
    let plan: Value = serde_json::from_str(plan).unwrap();
    let changes = plan["resource_changes"].as_array().unwrap().iter();
    changes
        .filter(|entry| entry["type"] == "aws_subnet")
        .map(|entry| entry["change"]["after"].clone())
        .collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn no_secret_reaches_any_output_and_nothing_is_fixed() {
    let (whole, setup) = (plan(6, "faulty"), Setup::new());
    let secrets = ["dummy-secret-key", "dummy-access-key", "r6i.3xlarge"];
    assert!(secrets.iter().all(|secret| whole.contains(secret)));
    let mistyped = whole.replace(r#""actions":["create"]"#, r#""actions":"dummy-secret-key""#);
    for text in [&whole[..], &whole[..whole.len() - 9], &mistyped] {
        for flags in [
            "-o text --strict",
            "-o json",
            "-o github",
            "-o sarif",
            "--fix --snapshot builtin --log-level trace",
        ] {
            let Outcome { out, err, code } = check_in(&setup, flags, text);
            assert!(
                code > 0 && (out.contains("plan") || err.contains("plan")),
                "{flags}: {out}{err}"
            );
            assert!(
                !secrets.iter().any(|secret| out.contains(secret) || err.contains(secret)),
                "{flags}: {out}{err}"
            );
            assert_eq!(std::fs::read_to_string(setup.path("file.yaml")).unwrap(), text);
        }
    }
}

/// A plan of one resource, in a configuration that has the sensitive variable `family`.
fn plan_of(kind: &str, before: &Value, after: &Value, unknown: Value) -> String {
    let sensitive = json!({"yaml_body": true});
    let change = json!({"actions": ["update"], "before": before, "after": after, "after_unknown": unknown, "before_sensitive": sensitive, "after_sensitive": sensitive});
    json!({"format_version": "1.2", "terraform_version": "1.11.5",
        "resource_changes": [{"address": format!("{kind}.gpu"), "type": kind, "change": change}]})
    .to_string()
}

#[tokio::test(flavor = "multi_thread")]
async fn node_pools_in_a_plan_are_checked_or_said_not_to_be() {
    let requirements = json!([
        {"key": "karpenter.k8s.aws/instance-family", "operator": "In", "values": ["p5"]},
        {"key": "kubernetes.io/arch", "operator": "In", "values": ["arm64"]},
    ]);
    let class = json!({"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"});
    let pool = json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "gpu"},
        "spec": {"template": {"spec": {"nodeClassRef": class, "requirements": requirements}}}});
    let (manifest, yaml) = (json!({"manifest": pool}), pool.to_string());
    let body = |yaml: &str| json!({"yaml_body": yaml, "yaml_body_parsed": yaml});
    let values = json!({"chart": "karpenter-config", "values": ["nodePools:\n- name: gpu\n"]});
    let none = &Value::Null;
    let kubectl = |yaml: &str, written: Value| {
        let mut plan: Value =
            plan_of("kubectl_manifest", none, &body(yaml), json!({})).parse().unwrap();
        plan["configuration"]["root_module"]["resources"] =
            json!([{"address": "kubectl_manifest.gpu", "expressions": {"yaml_body": written}}]);
        plan.to_string()
    };
    let secret = yaml.replace("p5", "p4d");
    let chart = json!({"chart": "karpenter-config"});
    let cases = [
        (plan_of("kubernetes_manifest", none, &manifest, json!({})), "problem[launches-nothing]"),
        (kubectl(&yaml, json!({"constant_value": yaml})), "problem[launches-nothing]"),
        (
            plan_of("kubernetes_manifest", &manifest, &manifest, json!({})),
            "notice[launches-nothing]",
        ),
        (
            plan_of("kubectl_manifest", none, &json!({}), json!({"yaml_body_parsed": true})),
            "notice[hidden-in-plan]",
        ),
        (kubectl(&secret, json!({"references": ["local.family"]})), "notice[hidden-in-plan]"),
        (kubectl(&secret, json!({})), "notice[hidden-in-plan]"),
        (plan_of("helm_release", none, &chart, json!({"values": true})), "notice[format-not-read]"),
        (plan_of("helm_release", none, &values, json!({})), "notice[format-not-read]"),
    ];
    for (plan, expected) in cases {
        let outcome = check("--allow-empty --verbose", &plan);
        assert_says(&outcome.out, expected);
        assert!(outcome.out.contains(".gpu\n") && !outcome.out.contains("p4d"), "{}", outcome.out);
        assert_eq!(outcome.code, i32::from(expected.starts_with("problem")));
    }
}
