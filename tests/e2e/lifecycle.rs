//! Probes, metrics, logs and shutdown.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use zoneplan::api::*;
use zoneplan_testkit::ec2::{Ec2, OFFERINGS};
use zoneplan_testkit::{Fake, Fault, Process, eventually};

use crate::harness::{Client, Setup, channel};
use crate::requests::*;

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn sigterm_turns_health_off_and_finishes_what_was_accepted() {
    let ec2 = Fake::start(Ec2::default()).await;
    ec2.break_with(Fault::Hang);
    let mut server = Setup::aws(&ec2.url).flags("--shutdown-timeout 1h").serve().await;
    let mut watches = Vec::new();
    for service in ["", "zoneplan.v1.PlannerService"] {
        let mut watch = HealthClient::new(channel(&server.address))
            .watch(HealthCheckRequest { service: service.into() })
            .await
            .unwrap()
            .into_inner();
        assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::Serving);
        watches.push(watch);
    }
    assert_eq!(server.get("/readyz").await.0, 200);

    let stop = async {
        eventually("the request to be under way", async || ec2.calls(OFFERINGS).pop()).await;
        server.terminate();
        for watch in &mut watches {
            assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::NotServing);
        }
        eventually("the port to close", async || {
            tokio::net::TcpStream::connect(&server.address).await.err()
        })
        .await;
        assert_eq!((server.get("/readyz").await.0, server.get("/healthz").await.0), (503, 200));
        ec2.heal();
    };
    let client = server.client();
    assert_eq!(
        tokio::join!(plan(&client, simple("aws/us-east-1")), stop).0.unwrap().zones.len(),
        3
    );
    assert!(server.exit().await.success(), "the watches are still open, and must not hold it");
    assert_eq!(server.lines("Planned pools.").len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn shutdown_takes_requests_during_its_delay_and_ends_at_its_bound() {
    let server = Setup::new().flags("--shutdown-delay 1h").serve().await;
    server.terminate();
    server.logged("Shutting down.").await;
    plan(&server.client(), cluster("aws/us-east-1", [pool("main", "m6i.large")])).await.unwrap();

    let ec2 = Fake::start(Ec2::default()).await;
    ec2.break_with(Fault::Hang);
    let mut server = Setup::aws(&ec2.url).flags("--shutdown-timeout 100ms").serve().await;
    let client = server.client();
    tokio::spawn(async move { plan(&client, simple("aws/us-east-1")).await });
    eventually("the request to be under way", async || ec2.calls(OFFERINGS).pop()).await;
    server.terminate();
    assert!(server.exit().await.success());
    assert_eq!(server.lines("still open").len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn metrics_count_requests_and_no_caller_can_add_a_label() {
    let ec2 = Fake::start(Ec2::default()).await;
    let server = Setup::aws(&ec2.url).serve().await;
    for place in ["aws/us-east-1", "aws/us-east-1", "mine/us-east-1", "aws/us-east-1/mine"] {
        let _ = plan(&server.client(), simple(place)).await;
    }
    raw(&server.address, "mine", &[], framed(b"")).await;
    for (series, count) in [
        ("requests_total{method=\"PlanPools\",code=\"OK\"}", 2),
        ("requests_total{method=\"PlanPools\",code=\"INVALID_ARGUMENT\"}", 2),
        ("requests_total{method=\"unknown\",code=\"UNIMPLEMENTED\"}", 1),
        ("request_duration_seconds_count{method=\"PlanPools\"}", 4),
        ("cache_lookups_total{result=\"hit\"}", 1),
        ("cache_lookups_total{result=\"miss\"}", 1),
        ("cloud_calls_total{provider=\"aws\",outcome=\"ok\"}", 2),
    ] {
        assert_eq!(server.metric(series).await, count, "{series}");
    }
    assert!(!server.get("/metrics").await.1.contains("mine"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_callers_identifiers_are_in_its_lines_as_text_and_no_strategy_logs_nothing() {
    let server = Setup::new().serve().await;
    let spread = PlanSpreadRequest::default().with_name("connect").with_replicas(2);
    let groups = server.client().plan_spread(spread).await.unwrap().into_inner().groups;
    assert!(groups.len() == 1 && groups[0].pod_spec.as_ref().unwrap().fields.is_empty());

    let (traceparent, forged) =
        ("00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01", r#"x","level":"ERROR"#);
    for machine_type in ["m6i.large", "x9.none"] {
        let cluster = cluster("aws/us-east-1", [pool("main", machine_type)]).with_id(forged);
        let mut request = tonic::Request::new(PlanPoolsRequest::default().with_cluster(cluster));
        request.metadata_mut().insert("traceparent", traceparent.parse().unwrap());
        request.metadata_mut().insert("x-request-id", forged.parse().unwrap());
        let _ = server.client().plan_pools(request).await;
    }
    server.logged("A call failed.").await;
    let lines = server.lines("").split_off(2);
    assert_eq!((lines.len(), &lines[0]["cluster"]), (3, &forged.into()));
    assert!(lines.iter().all(|line| [&line["level"], &line["traceparent"], &line["request_id"]]
        == ["INFO", traceparent, forged]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stalled_log_reader_stalls_no_request() {
    let setup = Setup::new().flags("--listen 127.0.0.1:0");
    let mut process = Process::spawn(setup.command().stdout(Stdio::piped()));
    let mut lines = BufReader::new(process.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let listening: serde_json::Value = serde_json::from_str(&lines.nth(1).unwrap()).unwrap();
    let client = Client::new(channel(listening["address"].as_str().unwrap()));

    // Each line is 270 KB, so these overflow the pipe and the backlog.
    let request =
        cluster("aws/us-east-1", (0..1_000).map(|n| pool(&format!("{n:0>253}"), "m6i.large")));
    for _ in 0..45 {
        plan(&client, request.clone()).await.unwrap();
    }
    assert!(tokio::task::block_in_place(
        || lines.any(|line| line.contains("Log lines were dropped"))
    ));
}
