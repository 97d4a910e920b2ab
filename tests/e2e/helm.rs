//! The chart, on a real API server.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use zoneplan_testkit::certs::Authority;
use zoneplan_testkit::kubernetes::{ControlPlane, objects};

use crate::harness::{Outcome, Setup, repository};
use crate::released::includes;

const EVERY_VALUE: &str = "--values ../../tests/fixtures/every-value.yaml";
const LEAST_VALUES: &str = "--set snapshot=builtin,allowUnauthenticated=true";

/// For each release, the edits that put quotes in its values, and the keys whose refusal asks for them.
const UPGRADES: [(&str, &[[&str; 3]]); 3] = [
    (
        "c353137",
        &[
            ["tag: 7", "tag: '7'", "image.tag"],
            ["[1, 2, 3]", "['1', '2', '3']", "providers.azure.regions.eastus.zones[2]"],
            ["123456789012", "'123456789012'", "accounts.gcp.default.project"],
            ["use: true", "use: 'true'", "podLabels.azure.workload.identity/use"],
        ],
    ),
    ("9f8cabc", &[["centre: 42", "centre: '42'", "commonLabels.cost-centre"]]),
    ("2c1636b", &[["centre: 42", "centre: '42'", "commonLabels.cost-centre"]]),
];

fn released(release: &str, file: &str) -> String {
    fs::read_to_string(repository(&format!("tests/fixtures/released/{release}/{file}"))).unwrap()
}

/// A release's values after the upgrade step.
fn upgraded(release: &str) -> String {
    let (_, edits) = UPGRADES.iter().find(|(name, _)| *name == release).unwrap();
    let values = released(release, "values.yaml");
    edits.iter().fold(values, |values, [old, new, _]| values.replace(old, new))
}

fn helm(words: &str) -> Outcome {
    helm_with(words, "")
}

fn helm_with(words: &str, input: &str) -> Outcome {
    Outcome::of(
        Command::new("helm")
            .current_dir(repository("deploy/helm"))
            .env("KUBECONFIG", "/dev/null")
            .args(words.split_whitespace()),
        input,
    )
}

#[track_caller]
fn assert_asks_for_quotes(refused: &Outcome, key: &str) {
    let asks = |line: &str| line.starts_with(key) && line.contains("put quotes around it");
    assert!(refused.code != 0 && refused.err.lines().any(asks), "{key}: {}", refused.err);
}

/// The objects that the chart makes.
pub(crate) struct Release(Vec<Value>);

impl Release {
    pub(crate) fn render(namespace: &str, values: &str) -> Self {
        let words = format!("template zoneplan zoneplan --namespace {namespace} {values}");
        Self(objects(&helm(&words).success()))
    }

    fn of_values(values: &str) -> Self {
        let words = "template zoneplan zoneplan --namespace any --values -";
        Self(objects(&helm_with(words, values).success()))
    }

    pub(crate) fn of_kind(&self, kind: &str) -> &Value {
        self.0.iter().find(|object| object["kind"] == kind).unwrap()
    }

    fn pod(&self) -> &Value {
        &self.of_kind("Deployment")["spec"]["template"]["spec"]
    }

    /// The container's flags and files, under a folder of its own.
    fn container(&self) -> Setup {
        let (setup, authority) = (Setup::new(), Authority::new("chart"));
        let leaf = authority.issue();
        for (name, content) in
            [("tls.crt", leaf.cert), ("tls.key", leaf.key), ("ca.crt", authority.pem())]
        {
            setup.write(&format!("var/run/tls/{name}"), content);
        }
        for (name, content) in self.of_kind("ConfigMap")["data"].as_object().unwrap() {
            setup.write(&format!("etc/zoneplan/{name}"), content.as_str().unwrap());
        }
        let snapshot =
            fs::read(repository("tests/fixtures/released/c353137/marked.snapshot.json.gz"));
        setup.write("var/lib/zoneplan/own.json.gz", snapshot.unwrap());
        let flags = self.pod()["containers"][0]["args"].as_array().unwrap()[1..]
            .iter()
            .map(|flag| flag.as_str().unwrap().replace("=/", "="));
        setup.flags(&flags.collect::<Vec<_>>().join(" "))
    }
}

fn read(path: &str) -> Value {
    objects(&fs::read_to_string(repository(path)).unwrap()).remove(0)
}

/// The JSON pointer of each value that the schema names.
fn settings(schema: &Value) -> Vec<String> {
    let Some(properties) = schema["properties"].as_object() else { return vec![String::new()] };
    let below = |(key, inner)| settings(inner).into_iter().map(move |rest| format!("/{key}{rest}"));
    properties.iter().flat_map(below).collect()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs helm and a Kubernetes control plane: tests/run"]
async fn the_chart_is_accepted_under_the_restricted_policy_and_the_binary_accepts_its_flags() {
    assert!(helm("template zoneplan").err.contains("Set providers"));
    assert!(helm("template zoneplan --set snapshot=builtin").err.contains("tls.secretName"));
    helm("lint --strict zoneplan").success();

    let plane = ControlPlane::start().await;
    for kind in ["ServiceMonitor", "PrometheusRule"] {
        plane.define("monitoring.coreos.com", "v1", kind).await;
    }
    let folder = Setup::new();
    let [first, second, third] = UPGRADES.map(|(release, _)| {
        folder.write(release, upgraded(release));
        format!("--values {}", folder.path(release).display())
    });
    for (namespace, values) in [
        ("fleet", "--values zoneplan/example-values.yaml"),
        ("mesh", LEAST_VALUES),
        ("first", &first),
        ("second", &second),
        ("third", &third),
        ("everything", EVERY_VALUE),
    ] {
        helm(&format!("lint --strict zoneplan {values}")).success();
        plane
            .create_namespace(
                namespace,
                json!({"pod-security.kubernetes.io/enforce": "restricted"}),
            )
            .await;
        let release = Release::render(namespace, values);
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "replica", "namespace": namespace}, "spec": release.pod()});
        assert_eq!(
            release.of_kind("PodDisruptionBudget")["spec"]["selector"],
            release.of_kind("Deployment")["spec"]["selector"]
        );
        for object in release.0.iter().chain([&pod]) {
            plane.create(object.clone()).await;
        }
        release.container().run("check-config", "").success();
    }
}

#[test]
#[ignore = "needs helm: tests/run"]
fn no_value_is_ignored() {
    let (defaults, every) =
        (read("deploy/helm/zoneplan/values.yaml"), read("tests/fixtures/every-value.yaml"));
    let render =
        |values: &Value| helm_with("template zoneplan --values -", &values.to_string()).out;
    let rendered = render(&every);

    let mut without_effect = settings(&read("deploy/helm/zoneplan/values.schema.json"));
    without_effect.retain(|setting| {
        let mut values = every.clone();
        let Some(value) = values.pointer_mut(setting) else { return true };
        *value = match &value {
            Value::Bool(flag) => json!(!flag),
            _ => defaults.pointer(setting).unwrap().clone(),
        };
        render(&values) == rendered
    });
    without_effect.sort();
    let passed_on = ["/resources/claims", "/resources/requests"];
    let of_a_parent_chart = ["/enabled", "/global"];
    // Other values of that file outrank these, or exclude them, and the other tests show their effect.
    let outranked =
        ["/allowUnauthenticated", "/nameOverride", "/replicas", "/snapshot", "/tls/clientCaKey"];
    let mut expected = [&passed_on[..], &of_a_parent_chart, &outranked].concat();
    expected.sort_unstable();
    assert_eq!(without_effect, expected);
}

#[test]
#[ignore = "needs helm: tests/run"]
fn values_reach_their_places() {
    let release = Release::render("any", EVERY_VALUE);
    assert_eq!(release.of_kind("Deployment")["spec"]["replicas"], 5);
    assert_eq!(release.pod()["imagePullSecrets"], json!([{"name": "first"}, {"name": "second"}]));
    assert_eq!(
        release.pod()["serviceAccountName"],
        release.of_kind("ServiceAccount")["metadata"]["name"]
    );
    let container = &release.pod()["containers"][0];
    assert!(container["image"].as_str().unwrap().contains("/zoneplan:1.10@sha256:0123"));
    assert_eq!(
        [&container["args"][1], &container["args"][2]],
        ["--listen=[::]:50051", "--ops-listen=[::]:9090"]
    );

    let scraped = release.of_kind("ServiceMonitor")["spec"]["selector"]["matchLabels"].as_object();
    for service in release.0.iter().filter(|object| object["kind"] == "Service") {
        let has = |(key, value)| &service["metadata"]["labels"][key] == value;
        let has_metrics = service["spec"]["ports"].to_string().contains("ops");
        let is_headless = service["spec"]["clusterIP"] == "None";
        assert_eq!([scraped.unwrap().iter().all(has), has_metrics], [is_headless; 2], "{service}");
    }

    let closed = r#"--set-json networkPolicy={"enabled":true,"callers":[],"scrapers":[]}"#;
    let others = "--set replicaCount=0,nameOverride=planner,serviceAccount.create=false";
    let release = Release::render("any", &format!("{LEAST_VALUES} {closed} {others}"));
    assert_eq!(release.of_kind("NetworkPolicy")["spec"]["ingress"], Value::Null);
    assert_eq!(release.of_kind("Deployment")["spec"]["replicas"], 0);
    assert_eq!(release.of_kind("Deployment")["metadata"]["name"], "zoneplan-planner");
    assert_eq!(release.pod()["serviceAccountName"], "default");
}

#[test]
#[ignore = "needs helm: tests/run"]
fn released_values_are_told_each_key_that_needs_quotes() {
    for (release, edits) in UPGRADES {
        let refused = helm_with("template zoneplan --values -", &released(release, "values.yaml"));
        for [.., key] in edits {
            assert_asks_for_quotes(&refused, key);
        }
    }
}

#[test]
#[ignore = "needs helm: tests/run"]
fn the_first_released_values_mean_the_same() {
    let release = Release::of_values(&upgraded("c353137"));
    let deployment = release.of_kind("Deployment");
    assert_eq!(deployment["metadata"]["name"], "zoneplan");
    assert_eq!(deployment["spec"]["replicas"], 2);
    // An upgrade cannot change a selector.
    assert_eq!(
        deployment["spec"]["selector"]["matchLabels"],
        json!({"app.kubernetes.io/name": "zoneplan", "app.kubernetes.io/instance": "zoneplan"})
    );
    assert_eq!(
        deployment["spec"]["template"]["metadata"]["labels"]["azure.workload.identity/use"],
        "true"
    );
    let container = &release.pod()["containers"][0];
    assert_eq!(container["image"], "registry.example.org/zoneplan:7");
    assert!(container["args"].as_array().unwrap().contains(&json!("--allow-unauthenticated")));
    let accounts = release.of_kind("ConfigMap")["data"]["accounts.yaml"].as_str().unwrap();
    assert!(accounts.ends_with(r#"project: "123456789012""#), "{accounts}");
}

/// The objects may gain fields, and keep those that the release's own chart gave them.
#[test]
#[ignore = "needs helm: tests/run"]
fn the_later_released_values_make_what_they_made() {
    for release in ["9f8cabc", "2c1636b"] {
        let made = objects(&released(release, "objects.yaml"));
        let Release(today) = Release::of_values(&upgraded(release));
        assert_eq!(made.len(), 8);
        for object in &made {
            assert!(today.iter().any(|now| includes(now, object)), "{release}: {object}");
        }
    }
}

#[test]
#[ignore = "needs helm: tests/run"]
fn a_mistake_in_the_values_is_refused_by_name() {
    for (values, words) in [
        ("replicaCont: 2", &["replicaCont"][..]),
        ("serviceMonitor: {enable: true}", &["serviceMonitor", "enable"]),
        ("image: {digest: latest}", &["digest"]),
        ("accounts: {callers: [{name: a}]}", &["accounts.callers", "tls.secretName"]),
        ("snapshotConfigMap: {name: own}", &["two snapshots"]),
        ("service: null", &["--reset-then-reuse-values"]),
    ] {
        let refused = helm_with(&format!("template zoneplan {LEAST_VALUES} --values -"), values);
        let is_named = words.iter().all(|word| refused.err.contains(word));
        assert!(refused.code != 0 && is_named, "{values}: {}", refused.err);
    }
}

#[test]
#[ignore = "needs helm: tests/run"]
fn several_accounts_need_callers_and_the_printed_line_starts_the_server() {
    let render = |accounts: &str| {
        let rest = "providers: {aws: {zonesDiscovery: true}}\ntls: {secretName: a}";
        helm_with(
            "template zoneplan zoneplan --values -",
            &format!("{rest}\naccounts:\n  {accounts}"),
        )
    };
    render("{aws: {a: {}}, gcp: {a: {}}}").success();
    for accounts in ["{aws: {a: {}}, gcp: {b: {}}}", "gardener: {namespace: garden}"] {
        assert!(render(accounts).err.contains("no accounts.callers"), "{accounts}");
    }

    let accounts = "aws: {a: {}, b: {}}";
    let refusal = render(accounts).err;
    let line = refusal.split_once("this line: ").unwrap().1.lines().next().unwrap();
    let release = Release(objects(&render(&format!("{accounts}\n  {line}")).success()));
    release.container().run("check-config", "").success();
}

#[test]
#[ignore = "needs helm: tests/run"]
fn the_notes_give_the_address_and_warn_only_of_what_is_so() {
    let notes = |values| helm(&format!("install z zoneplan --dry-run=client {values}")).success();
    let (open, closed) = (notes(LEAST_VALUES), notes(EVERY_VALUE));
    assert!(open.contains("dns:///z-zoneplan-headless.default.svc:50051"), "{open}");
    for warning in ["Whoever can connect", "not to provision"] {
        assert!(open.contains(warning) && !closed.contains(warning), "{warning}");
    }
}

#[test]
#[ignore = "needs helm: tests/run"]
fn a_number_or_a_boolean_is_refused_wherever_text_is_needed() {
    // Each has `@` in the place of the text.
    let places = [
        ("image: {tag: @}", "image.tag"),
        ("fullnameOverride: @", "fullnameOverride"),
        ("tls: {secretName: @}", "tls.secretName"),
        ("secrets: [@]", "secrets[0]"),
        ("imagePullSecrets: [{name: @}]", "imagePullSecrets[0].name"),
        ("commonLabels: {enabled: @}", "commonLabels.enabled"),
        ("podAnnotations: {a: @}", "podAnnotations.a"),
        ("service: {annotations: {port: @}}", "service.annotations.port"),
        ("serviceAccount: {annotations: {a: @}}", "serviceAccount.annotations.a"),
        ("serviceMonitor: {labels: {a: @}}", "serviceMonitor.labels.a"),
        ("nodeSelector: {a: @}", "nodeSelector.a"),
        ("extraArgs: [--max-in-flight, @]", "extraArgs[1]"),
        ("extraEnv: [{name: A, value: @}]", "extraEnv[0].value"),
        ("extraVolumes: [{secret: {secretName: @}}]", "extraVolumes[0].secret.secretName"),
        ("tolerations: [{value: @}]", "tolerations[0].value"),
        (
            "networkPolicy: {callers: [{podSelector: {matchLabels: {a: @}}}]}",
            "networkPolicy.callers[0].podSelector.matchLabels.a",
        ),
        ("providers: {own: {regions: {r: {zones: [@]}}}}", "providers.own.regions.r.zones[0]"),
        (
            "accounts: {aws: {a: {externalId: @}}, callers: [{name: a, accounts: [@]}]}",
            "accounts.aws.a.externalId",
        ),
        ("", "accounts.callers[0].accounts[0]"),
    ];
    let values = places.map(|(values, _)| values).join("\n") + "snapshot: builtin";
    for text in ["1.10", "012345670123", "4711", "no"] {
        let refused = helm_with("template zoneplan --values -", &values.replace('@', text));
        for (_, key) in places {
            assert_asks_for_quotes(&refused, key);
        }

        let release = Release::of_values(&values.replace('@', &format!("'{text}'")));
        let container = &release.pod()["containers"][0];
        assert_eq!(container["image"], format!("zoneplan:{text}"));
        assert_eq!(container["env"][0]["value"], text);
        assert_eq!(release.of_kind("Deployment")["metadata"]["name"], text);
        let accounts = release.of_kind("ConfigMap")["data"]["accounts.yaml"].as_str().unwrap();
        assert!(accounts.contains(&format!(r#"externalId: "{text}""#)), "{accounts}");
    }
    let template = |flag| helm(&format!("template zoneplan {LEAST_VALUES} {flag} image.tag=7"));
    assert_asks_for_quotes(&template("--set"), "image.tag");
    assert!(template("--set-string").success().contains("zoneplan:7"));
}

#[test]
#[ignore = "needs helm: tests/run"]
fn an_accounts_name_that_helm_has_changed_is_refused() {
    let template = |name: &str| {
        let words = format!("template zoneplan {LEAST_VALUES} --values -");
        helm_with(&words, &format!("accounts: {{aws: {{{name}: {{}}}}}}"))
    };
    for (written, read) in
        [("012345670123", "1402433619"), ("012345678901", "1.2345679e+10"), ("no", "false")]
    {
        assert_asks_for_quotes(&template(written), &format!("accounts.aws.{read}"));
        assert!(template(&format!("'{written}'")).success().contains(written));
    }
    assert!(template("111122223333").success().contains("111122223333"));
}

#[test]
#[ignore = "needs helm: tests/run"]
fn real_numbers_and_switches_need_no_quotes() {
    let release = Release::of_values(
        "
        global: {build: 7}
        enabled: true
        allowUnauthenticated: true
        providers:
          aws: {zones_discovery: true, dualStack: false, prices: {m6i.large: 0.096}}
          azure: {regions: {eastus: {AvailabilityZoneCount: 3}}}
        resources: {requests: {cpu: 0.5}}
        tolerations: [{operator: Exists, tolerationSeconds: 60}]
        extraVolumes: [{name: a, secret: {secretName: a, defaultMode: 0440, optional: true}}]
        ",
    );
    assert_eq!(release.pod()["containers"][0]["resources"]["requests"]["cpu"], 0.5);
    assert_eq!(release.pod()["volumes"][1]["secret"]["defaultMode"], 0o440);
    release.container().run("check-config", "").success();
}
