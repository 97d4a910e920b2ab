//! The API as JSON over HTTP, with the real curl.

use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use prost::Message;
use serde_json::{Value, json};
use tonic::Code;
use zoneplan_testkit::ec2::Ec2;
use zoneplan_testkit::{Fake, Fault};

use crate::calls;
use crate::harness::{Outcome, Server, Setup};

pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: Value,
    pub(crate) text: String,
    pub(crate) body: Value,
}

impl Reply {
    fn detail(&self, name: &str) -> &Value {
        let mut details = self.body["details"].as_array().unwrap().iter();
        &details.find(|detail| detail["type"] == name).unwrap()["debug"]
    }

    /// Each bad field, with what is wrong with it.
    fn faults(&self) -> Vec<String> {
        assert_eq!((self.status, &self.body["code"]), (400, &json!("invalid_argument")));
        let fault = |it: &Value| {
            format!("{}: {}", it["field"].as_str().unwrap(), it["description"].as_str().unwrap())
        };
        let faults = self.detail("google.rpc.BadRequest")["fieldViolations"].as_array().unwrap();
        faults.iter().map(fault).collect()
    }
}

impl Server {
    pub(crate) fn curl(&self, method: &str, flags: &[&str], body: &str) -> Reply {
        self.curl_path(&format!("zoneplan.v1.PlannerService/{method}"), flags, body)
    }

    /// With `--cacert` among the flags, it uses TLS.
    fn curl_path(&self, path: &str, flags: &[&str], body: &str) -> Reply {
        let scheme = if flags.contains(&"--cacert") { "https" } else { "http" };
        let mut curl = Command::new("curl");
        curl.current_dir(self.setup.path(""))
            .args(["--disable", "--noproxy", "*", "--no-progress-meter", "--data-binary", "@-"])
            .args(["--write-out", "%{stderr}[%{http_code}, %{header_json}]"])
            .args(flags)
            .arg(format!("{scheme}://{}/{path}", self.address));
        if !flags.iter().any(|flag| flag.starts_with("content-type")) {
            curl.args(["-H", "content-type: application/json"]);
        }
        let Outcome { code, out, err } =
            tokio::task::block_in_place(|| Outcome::of(&mut curl, body));
        assert_eq!(code, 0, "{err}");
        let (status, headers) = serde_json::from_str(&err).unwrap();
        Reply { status, headers, body: serde_json::from_str(&out).unwrap(), text: out }
    }
}

const VERSIONS: [&str; 2] = ["--http1.1", "--http2-prior-knowledge"];

/// Without the unset fields, and with every number as a float, as the gRPC client's JSON has them.
fn comparable(json: Value) -> Value {
    match json {
        Value::Object(fields) => (fields.into_iter())
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, comparable(value)))
            .collect(),
        Value::Array(items) => items.into_iter().map(comparable).collect(),
        other => other.as_f64().map_or(other, Value::from),
    }
}

/// Gives the code of the call, once both protocols have agreed on all of its outcome.
async fn agreed(server: &Server, method: &str, request: &Value) -> Code {
    let over_grpc = server.call(method, request.clone()).await;
    for version in VERSIONS {
        let reply = server.curl(method, &[version], &request.to_string());
        let status = match &over_grpc {
            Ok(answer) => {
                assert_eq!(
                    (reply.status, comparable(reply.body)),
                    (200, comparable(answer.clone()))
                );
                continue;
            }
            Err(status) => status,
        };
        let code = reply.body["code"].as_str().unwrap().replace('_', "");
        assert_eq!(code, format!("{:?}", status.code()).to_lowercase());
        assert_eq!(reply.body["message"], status.message());
        let details = tonic_types::pb::Status::decode(status.details()).unwrap().details;
        let shown = reply.body["details"].as_array().unwrap();
        assert_eq!(details.len(), shown.len());
        for (detail, shown) in details.iter().zip(shown) {
            let name = shown["type"].as_str().unwrap();
            let value = BASE64_STANDARD_NO_PAD.decode(shown["value"].as_str().unwrap()).unwrap();
            let expected = comparable(calls::decode(name, &detail.value));
            assert_eq!(detail.type_url, format!("type.googleapis.com/{name}"));
            assert_eq!(comparable(calls::decode(name, &value)), expected);
            assert_eq!(comparable(shown["debug"].clone()), expected);
        }
    }
    over_grpc.err().map_or(Code::Ok, |status| status.code())
}

fn cluster(machine_type: &str) -> Value {
    let pools = [json!({"name": "main", "main": true, "machineTypes": [machine_type]})];
    json!({"id": "shop", "provider": "aws", "region": "us-east-1", "pools": pools})
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs curl"]
async fn every_call_answers_and_fails_alike_in_json_and_in_grpc() {
    let server = Setup::new().serve().await;
    let [easy, scarce] = ["m6i.large", "trn1.2xlarge"].map(cluster);
    let region =
        json!({"provider": "aws", "region": "us-east-1", "machine_types": ["p4d.24xlarge"]});
    let spread = json!({
        "provider": "aws", "region": "us-east-1", "zones": ["us-east-1a", "us-east-1b"], "replicas": 3,
        "strategy": "SPREAD_STRATEGY_TOPOLOGY_SPREAD", "matchLabels": {"app": "web"},
    });
    for (method, request, code) in [
        ("DiscoverZones", region, Code::Ok),
        ("ValidatePools", json!({"cluster": scarce}), Code::Ok),
        ("PlanPools", json!({"cluster": easy}), Code::Ok),
        ("PlanPools", json!({"cluster": scarce}), Code::FailedPrecondition),
        (
            "PlanPools",
            json!({"cluster": {"pools": [{"perZone": {"naming": -9}}]}}),
            Code::InvalidArgument,
        ),
        ("PlanPools", json!({"cluster": {"id": "x".repeat(4 << 20)}}), Code::InvalidArgument),
        ("FindRegions", json!({"provider": "aws", "pools": scarce["pools"]}), Code::Ok),
        ("PlanSpread", spread, Code::Ok),
    ] {
        assert_eq!(agreed(&server, method, &request).await, code, "{method}");
    }
    for method in calls::methods() {
        assert_ne!(agreed(&server, &method, &json!({})).await, Code::Unimplemented, "{method}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs curl"]
async fn answers_spell_out_empty_fields_and_invisible_characters() {
    let server = Setup::new().serve().await;
    let mut request = cluster("m6i.large");
    request["pools"][0]["name"] = "ma\u{202e}in".into();
    let reply = server.curl("PlanPools", &[], &json!({"cluster": request}).to_string());
    assert_eq!(
        [&reply.body["removals"], &reply.body["source"]["stale"]],
        [&json!([]), &json!(false)]
    );
    assert!(reply.text.contains(r"ma\u202ein") && !reply.text.contains('\u{202e}'));
    let spread = server.curl("PlanSpread", &[], "{}").body;
    assert_eq!(spread.get("replicasAfterZoneLoss"), Some(&Value::Null));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs curl"]
async fn json_is_read_as_people_write_it_and_each_fault_is_named() {
    let server = Setup::new().serve().await;
    let plain = r#"{"replicas": 2, "name": "a", "strategy": "SPREAD_STRATEGY_PER_ZONE",
        "provider": "aws", "region": "us-east-1", "zones": ["us-east-1a"], "nodeLabels": {"k": "v"}}"#;
    let expected = server.curl("PlanSpread", &[], plain);
    assert_eq!(expected.status, 200);
    let charset = ["-H", "content-type: Application/JSON; charset=utf-8"];
    for variant in [
        format!("\u{feff}{}\r\n", plain.replace('\n', "\r\n")),
        plain.replace(": 2", r#": "2", "match_labels": null"#),
        plain.replace(": 2", ": 2.0").replace("nodeLabels", "node_labels"),
        plain.replace("SPREAD_STRATEGY_PER_ZONE", "per_zone"),
    ] {
        assert_eq!(server.curl("PlanSpread", &charset, &variant).body, expected.body, "{variant}");
    }
    let chunked = ["-H", "transfer-encoding: chunked"];
    assert_eq!(server.curl("PlanSpread", &chunked, plain).body, expected.body);

    let bad = r#"{"cluster": {"id": 7, "pools": [{"machineTyps": [[]], "zones": "a", "zone_count": -1,
        "perZone": {"naming": "BEST"}, "main": "yes"}, null], "region": "a", "region": "b"}}"#;
    let faults = server.curl("PlanPools", &[], bad).faults();
    let starts = [
        "cluster.id: must be text",
        "cluster.pools[0].machineTyps: is not a field of Pool, which has name, machine_types,",
        "cluster.pools[0].zones: must be a list",
        "cluster.pools[0].zone_count: must be a whole number",
        "cluster.pools[0].per_zone.naming: must be one of NAMING_SLOT,",
        "cluster.pools[0].main: must be true or false",
        "cluster.pools[1]: must be an object",
        "cluster.region: is given twice",
    ];
    assert_eq!(faults.len(), starts.len(), "{faults:#?}");
    assert!(
        faults.iter().zip(starts).all(|(fault, start)| fault.starts_with(start)),
        "{faults:#?}"
    );

    let deep = format!(r#"{{"cluster": {}"#, "[".repeat(1 << 20));
    for (body, fault) in [
        ("", "request: is not JSON: EOF while parsing a value at line 1 column 0"),
        ("{\n'a': 1}", "request: is not JSON: key must be a string at line 2 column 1"),
        ("{} {}", "request: is not JSON: trailing characters"),
        (&deep, "request: is not JSON"),
        ("[]", "request: must be an object"),
    ] {
        let faults = server.curl("PlanPools", &[], body).faults();
        assert!(faults.len() == 1 && faults[0].starts_with(fault), "{faults:?}");
    }
    let endless = " ".repeat(5 << 20);
    assert_eq!(
        server.curl("PlanPools", &chunked, &endless).faults(),
        ["request: is larger than the limit of 4 MiB"]
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs curl"]
async fn a_request_that_is_no_call_is_told_what_would_be_one() {
    let server = Setup::new().serve().await;
    for (method, flags, status, advice) in [
        ("Plan", &[][..], 404, "PlanPools"),
        ("PlanPools", &["-X", "GET"], 405, "POST"),
        ("PlanPools", &["-H", "content-type: text/plain"], 415, "application/json"),
        ("PlanPools", &["-H", "content-type: application/grpc"], 415, "over HTTP/2"),
        ("PlanPools", &["-H", "content-encoding: gzip"], 501, "compressed"),
    ] {
        let reply = server.curl(method, flags, "{}");
        assert_eq!((reply.status, &reply.body["code"]), (status, &json!("unimplemented")));
        assert!(reply.body["message"].as_str().unwrap().contains(advice), "{}", reply.text);
    }
    for (flags, header, accepted) in [
        (["-X", "GET"], "allow", "POST"),
        (["-H", "content-type: text/plain"], "accept-post", "application/json"),
        (["-H", "content-encoding: gzip"], "accept-encoding", "identity"),
    ] {
        assert_eq!(server.curl("PlanPools", &flags, "{}").headers[header], json!([accepted]));
    }
    let reply = server.curl("PlanSpread", &["-H", "connect-timeout-ms: 3s"], "{}");
    assert!(reply.status == 400 && reply.text.contains("milliseconds"), "{}", reply.text);

    for path in ["health.v1.Health/Check", "reflection.v1.ServerReflection/ServerReflectionInfo"] {
        for version in VERSIONS {
            let reply = server.curl_path(&format!("grpc.{path}"), &[version], "{}");
            assert!(reply.status == 415 && reply.text.contains("/healthz"), "{}", reply.text);
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs curl"]
async fn an_error_that_no_retry_cures_is_424_and_an_outage_is_503() {
    let ec2 = Fake::start(Ec2::default()).await;
    let request = json!({"cluster": cluster("m1.large")}).to_string();
    for (fault, reason, status) in [
        (Fault::Forbidden, "CREDENTIALS_REJECTED", 424),
        (Fault::BadCredentials, "CREDENTIALS_REJECTED", 424),
        (Fault::Status(400), "CLOUD_REFUSED", 424),
        (Fault::Throttle, "CLOUD_THROTTLED", 503),
        (Fault::Fail, "CLOUD_UNAVAILABLE", 503),
    ] {
        ec2.break_with(fault);
        let server = Setup::aws(&ec2.url).serve().await;
        // The second answer comes from the cache's backoff.
        for _ in 0..2 {
            let reply = server.curl("PlanPools", &[], &request);
            assert_eq!(reply.detail("google.rpc.ErrorInfo")["reason"], reason);
            assert_eq!((reply.status, &reply.body["code"]), (status, &json!("unavailable")));
            assert_eq!(reply.headers["retry-after"][0].is_string(), status == 503, "{fault:?}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs curl"]
async fn json_has_the_deadlines_logs_and_metrics_of_grpc() {
    let ec2 = Fake::start(Ec2::default()).await;
    let request = json!({"cluster": cluster("m1.large")}).to_string();

    ec2.break_with(Fault::Hang);
    let server = Setup::aws(&ec2.url).serve().await;
    let flags = ["-H", "connect-timeout-ms: 500", "-H", "x-request-id: r1"];
    let reply = server.curl("PlanPools", &flags, &request);
    assert_eq!((reply.status, &reply.body["code"]), (504, &json!("deadline_exceeded")));
    let line = server.logged("A call failed.").await;
    assert_eq!(
        [&line["method"], &line["cluster"], &line["request_id"]],
        ["PlanPools", "shop", "r1"]
    );
    let series = r#"requests_total{method="PlanPools",code="DEADLINE_EXCEEDED"}"#;
    assert_eq!(server.metric(series).await, 1);

    ec2.break_with(Fault::Throttle);
    let reply = Setup::aws(&ec2.url).serve().await.curl("PlanPools", &[], &request);
    assert_eq!(reply.detail("google.rpc.ErrorInfo")["reason"], "CLOUD_THROTTLED");
    assert!(reply.status == 503 && reply.headers["retry-after"][0].is_string());
}
