//! The alert rules, and the metrics that they read.

use std::fs;
use std::process::Command;

use zoneplan_testkit::ec2::{APPLIED_QUOTA, Ec2};
use zoneplan_testkit::kubernetes::objects;
use zoneplan_testkit::{Fake, Fault};

use crate::harness::{AWS_DISCOVERY, Outcome, Setup, repository};
use crate::helm::Release;
use crate::requests::{plan, simple};

fn rules() -> String {
    fs::read_to_string(repository("deploy/helm/zoneplan/alerts.yaml")).unwrap()
}

fn promtool_test(rules: &str) -> Outcome {
    let setup = Setup::new();
    setup.write("alerts.yaml", rules);
    setup.write("test.yaml", fs::read(repository("tests/fixtures/alerts.test.yaml")).unwrap());
    Outcome::of(Command::new("promtool").args(["test", "rules"]).arg(setup.path("test.yaml")), "")
}

#[test]
#[ignore = "needs helm and promtool: tests/run"]
fn each_alert_fires_when_it_should_and_only_for_its_own_release() {
    promtool_test(&rules()).success();

    let of_chart = |namespace| {
        let values = "--values zoneplan/example-values.yaml \
                      --set serviceMonitor.enabled=true,prometheusRule.enabled=true";
        Release::render(namespace, values).of_kind("PrometheusRule")["spec"].to_string()
    };
    promtool_test(&of_chart("fleet")).success();
    let other = promtool_test(&of_chart("other"));
    let missed = format!("{}{}", other.out, other.err).matches("got: nil").count();
    assert_eq!(missed, rules().matches("- alert:").count(), "{}{}", other.out, other.err);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn every_series_of_an_alert_exists_before_its_first_event() {
    let (_, metrics) = Setup::new().serve().await.get("/metrics").await;
    for rule in objects(&rules())[0]["groups"][0]["rules"].as_array().unwrap() {
        let expression = rule["expr"].as_str().unwrap();
        let selector = &expression[expression.find("zoneplan_").unwrap()..];
        let (name, label) = selector.split_once('}').unwrap().0.split_once('{').unwrap();
        let is_selected = |line: &str| line.starts_with(name) && line.contains(label);
        assert!(metrics.lines().any(is_selected), "{name} {label} is not in {metrics}");
    }
    let counters = metrics.lines().filter(|line| line.contains("_total"));
    assert_eq!(counters.filter(|line| !line.ends_with(" 0")).collect::<Vec<_>>(), [""; 0]);
    for provider in ["aws", "azure", "gcp"] {
        assert!(metrics.contains(&format!(r#"{{provider="{provider}",outcome="rejected"}} 0"#)));
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_failed_reload_shows_until_one_succeeds() {
    let server = Setup::new().file("providers", AWS_DISCOVERY).serve().await;
    let is_current = async || server.metric("config_last_reload_successful").await == 1;
    assert!(is_current().await);

    server.setup.write("providers", "aws: {zonesDiscovery: maybe}");
    server.logged("the old one stays").await;
    assert!(!is_current().await);

    server.setup.write("providers", AWS_DISCOVERY);
    server.logged("Reloaded the configuration.").await;
    assert!(is_current().await);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_secret_that_cannot_be_read_counts_as_rejected_and_names_its_account() {
    let setup = Setup::new().file("providers", AWS_DISCOVERY);
    let server = setup.file("accounts", "aws: {team-c: {secretDir: gone}}").serve().await;
    plan(&server.client(), simple("aws/us-east-1")).await.unwrap_err();
    assert_eq!(server.logged("credentials cannot be used").await["account"], "team-c");
    assert_eq!(server.metric(r#"cloud_calls_total{provider="aws",outcome="rejected"}"#).await, 1);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_quota_that_may_not_be_read_counts_as_unread_and_as_no_rejection() {
    let ec2 = Fake::start(Ec2::default()).await;
    ec2.break_action(APPLIED_QUOTA, Fault::Forbidden);
    let server = Setup::aws(&ec2.url).serve().await;
    server.plan("pools: [{name: a, machineTypes: [m1.large], minNodes: 1}]").await;
    assert_eq!(server.metric(r#"facts_unread_total{provider="aws",fact="quotas"}"#).await, 1);
    for (outcome, count) in [("not_permitted", 1), ("rejected", 0), ("refused", 0)] {
        let series = format!(r#"cloud_calls_total{{provider="aws",outcome="{outcome}"}}"#);
        assert_eq!(server.metric(&series).await, count, "{outcome}");
    }
}
