//! Clusters written as YAML, and short ways to read what the server says of them.

use serde_json::{Value, json};
use tonic::Status;
use zoneplan_testkit::Fake;
use zoneplan_testkit::azure::Azure;
use zoneplan_testkit::ec2::Ec2;
use zoneplan_testkit::gcp::Gcp;

use crate::harness::{Server, Setup};
use crate::other_clouds;

pub(crate) const ON_AZURE: &str = "provider: azure, region: eastus";
pub(crate) const ON_GCP: &str = "provider: gcp, region: us-central1";

/// The fields of a map, without its braces.
pub(crate) fn yaml(fields: &str) -> Value {
    serde_saphyr::from_str(&format!("{{{}}}", fields.replace('\n', " "))).unwrap()
}

/// The cluster `shop` in us-east-1, unless the fields say otherwise.
pub(crate) fn cluster(fields: &str) -> Value {
    let mut cluster = yaml(fields);
    for (key, usual) in [("id", "shop"), ("provider", "aws"), ("region", "us-east-1")] {
        cluster.as_object_mut().unwrap().entry(key).or_insert(usual.into());
    }
    cluster
}

impl Server {
    pub(crate) async fn try_plan(&self, fields: &str) -> Result<Value, Status> {
        self.call("PlanPools", json!({"cluster": cluster(fields)})).await
    }

    pub(crate) async fn plan(&self, fields: &str) -> Value {
        self.try_plan(fields).await.unwrap()
    }

    pub(crate) async fn validate(&self, fields: &str) -> Value {
        self.call("ValidatePools", json!({"cluster": cluster(fields)})).await.unwrap()
    }

    /// The cluster's only problem, which must be of this reason.
    pub(crate) async fn problem(&self, reason: &str, fields: &str) -> Value {
        let verdict = self.validate(fields).await;
        assert_eq!(reasons(&verdict), [reason], "{verdict:#}");
        verdict["problems"][0].clone()
    }
}

pub(crate) async fn on_aws(cloud: Ec2) -> (Fake<Ec2>, Server) {
    let fake = Fake::start(cloud).await;
    let server = Setup::aws(&fake.url).serve().await;
    (fake, server)
}

pub(crate) async fn on_azure() -> (Fake<Azure>, Server) {
    let (fake, setup) = other_clouds::on_azure().await;
    (fake, setup.serve().await)
}

pub(crate) async fn on_gcp(cloud: Gcp) -> (Fake<Gcp>, Server) {
    let (fake, setup) = other_clouds::on_gcp().await;
    *fake.cloud() = cloud;
    (fake, setup.serve().await)
}

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// One field of each item.
pub(crate) fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    items(list).iter().map(|item| text(&item[field])).collect()
}

pub(crate) fn findings(answer: &Value) -> impl Iterator<Item = &Value> {
    items(&answer["problems"]).iter().chain(items(&answer["notices"]))
}

pub(crate) fn reasons(answer: &Value) -> Vec<&str> {
    each(&answer["problems"], "reason")
        .iter()
        .map(|name| &name["PROBLEM_REASON_".len()..])
        .collect()
}

pub(crate) fn notices(answer: &Value) -> Vec<&str> {
    each(&answer["notices"], "kind").iter().map(|name| &name["NOTICE_KIND_".len()..]).collect()
}

/// `a,b`, for zones of us-east-1 and us-central1.
pub(crate) fn letters(zones: &Value) -> String {
    let names: Vec<&str> = items(zones).iter().map(text).collect();
    names.join(",").replace("us-east-1", "").replace("us-central1-", "")
}

/// `+main@a,b,c gpu@c`, where `+` is created, `~` updated, and no mark kept.
pub(crate) fn layout(plan: &Value) -> String {
    let show = |node_pool: &Value| {
        let mark = match text(&node_pool["action"]) {
            "ACTION_CREATE" => "+",
            "ACTION_UPDATE" => "~",
            _ => "",
        };
        format!("{mark}{}@{}", text(&node_pool["name"]), letters(&node_pool["zones"]))
    };
    items(&plan["nodePools"]).iter().map(show).collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub(crate) fn assert_says(finding: &Value, words: &str) {
    assert!(text(&finding["message"]).contains(words), "{finding:#}");
}

#[track_caller]
pub(crate) fn assert_malformed(answer: Result<Value, Status>, words: &str) {
    let status = answer.unwrap_err();
    assert!(
        status.code() == tonic::Code::InvalidArgument && status.message().contains(words),
        "{status:?}"
    );
}
