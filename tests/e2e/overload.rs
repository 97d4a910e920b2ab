//! Callers that ask too much, beside one that does not. The overload benchmark measures the memory.

use std::time::Duration;

use futures::future::join_all;
use futures::stream::{FuturesUnordered, StreamExt};
use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use zoneplan_testkit::ec2::{Ec2, OFFERINGS};
use zoneplan_testkit::{Fake, Fault, eventually};

use crate::flood::*;
use crate::harness::{AWS_DISCOVERY, Server, Setup};
use crate::requests::bad_fields;

const SHED: &str = r#"requests_total{method="PlanPools",code="RESOURCE_EXHAUSTED"}"#;

async fn serve(flags: &str) -> Server {
    Setup::new().file("providers", WIDE).flags(flags).serve().await
}

async fn assert_serves_a_newcomer(server: &Server, wire: Wire) {
    let newcomer = Flooder::connect(&server.address, wire).await;
    assert_eq!(newcomer.call(&wire.body(&small("wide/big"))).await, Ending::Answered, "{wire:?}");
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn large_requests_on_a_hung_cloud_are_refused_by_their_memory_and_give_it_back() {
    for wire in Wire::ALL {
        let ec2 = Fake::start(Ec2::default()).await;
        ec2.break_with(Fault::Hang);
        let setup = Setup::aws(&ec2.url).file("providers", format!("{AWS_DISCOVERY}\n{WIDE}"));
        let server = setup.flags("--max-in-flight-mib 4").serve().await;
        let flooder = Flooder::connect(&server.address, wire).await;
        let large = wire.body(&running("aws/us-east-1", 300, 200, &["us-east-1a".into()]));

        // Each needs more than 1 MiB, so at most three wait for the cloud.
        let mut calls: FuturesUnordered<_> = (0..20).map(|_| flooder.call(&large)).collect();
        for _ in 0..17 {
            assert_eq!(calls.next().await, Some(Ending::Overloaded), "{wire:?}");
        }
        assert_serves_a_newcomer(&server, wire).await;
        ec2.heal();
        assert!(calls.collect::<Vec<_>>().await.contains(&Ending::Answered), "{wire:?}");
        assert!(server.metric(SHED).await >= 17);

        let huge = running("aws/us-east-1", 2_000, 200, &["us-east-1a".into()]);
        assert_eq!(flooder.call(&wire.body(&huge)).await, Ending::Answered, "alone, {wire:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn unfinished_requests_keep_out_nobody() {
    for wire in Wire::ALL {
        let server = serve("--max-in-flight 4 --max-in-flight-mib 1").await;
        let (body, mut unfinished) = (wire.body(&running("wide/big", 10, 200, &[])), Vec::new());
        for _ in 0..4 {
            let flooder = Flooder::connect(&server.address, wire).await;
            unfinished.extend(join_all((0..20).map(|_| flooder.send_unfinished(&body))).await);
        }
        eventually("the memory to run out", async || (server.metric(SHED).await > 0).then_some(()))
            .await;
        assert_serves_a_newcomer(&server, wire).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn unread_answers_count_until_their_connection_gives_way() {
    for wire in [Wire::Grpc, Wire::Json] {
        let server = serve("--max-in-flight-mib 2").await;
        let (body, mut unread) = (wire.body(&with_a_long_answer(1)), Vec::new());
        let (answered, closed) = (SHED.replace("RESOURCE_EXHAUSTED", "OK"), "to make room");
        while server.lines(closed).is_empty() {
            assert!(server.metric(&answered).await < 1_000, "{wire:?}: they are not counted");
            let deaf = Flooder::connect(&server.address, wire).await;
            let counted = async || server.metric(&answered).await + server.metric(SHED).await;
            for _ in 0..10 {
                let expected = counted().await + 8;
                unread.extend(join_all((0..8).map(|_| deaf.send(&body))).await);
                eventually("their answers", async || {
                    (counted().await >= expected || !server.lines(closed).is_empty()).then_some(())
                })
                .await;
            }
        }
        assert_serves_a_newcomer(&server, wire).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn one_connection_cannot_keep_every_call_in_flight() {
    let ec2 = Fake::start(Ec2::default()).await;
    ec2.break_with(Fault::Hang);
    let setup = Setup::aws(&ec2.url).file("providers", format!("{AWS_DISCOVERY}\n{WIDE}"));
    let server = setup.flags("--max-in-flight 2").serve().await;
    let flooder = Flooder::connect(&server.address, Wire::Grpc).await;
    let mut hung = Vec::new();
    for place in ["aws/us-east-1", "aws/us-west-2"] {
        hung.push(flooder.send(&Wire::Grpc.body(&small(place))).await);
        let region = &place["aws/".len()..];
        eventually("the call to hang", async || {
            ec2.calls(OFFERINGS).into_iter().find(|call| call.region == region)
        })
        .await;
    }
    assert_serves_a_newcomer(&server, Wire::Json).await;
    ec2.heal();
    let endings = join_all(hung.into_iter().map(Pending::ending)).await;
    assert_eq!(endings, [Ending::Answered, Ending::Overloaded]);
}

#[tokio::test(flavor = "multi_thread")]
async fn calls_that_are_given_up_during_a_pause_do_not_fail_the_others() {
    let server = serve("").await;
    let flooder = Flooder::connect(&server.address, Wire::Grpc).await;
    let body = Wire::Grpc.body(&small("wide/big"));
    assert_eq!(flooder.call(&body).await, Ending::Answered);

    signal(&server, "STOP");
    let mut calls = join_all((0..300).map(|_| flooder.send(&body))).await;
    // First the requests and then their resets must reach the socket.
    tokio::time::sleep(Duration::from_millis(250)).await;
    calls.truncate(200);
    tokio::time::sleep(Duration::from_millis(250)).await;
    signal(&server, "CONT");
    assert_eq!(join_all(calls.into_iter().map(Pending::ending)).await, [Ending::Answered; 200]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_that_is_out_of_connections_closes_the_idlest() {
    let mut setup = Setup::new().flags("limited").file("providers", WIDE);
    let script = format!("#!/bin/sh\nulimit -n 64\nexec '{}' \"$@\"", setup.program.display());
    setup.write("limited", script);
    setup.program = "/bin/sh".into();
    let server = setup.serve().await;

    let mut idle = Vec::new();
    for _ in 0..100 {
        idle.push(TcpStream::connect(&server.address).await.unwrap());
    }
    assert_serves_a_newcomer(&server, Wire::Grpc).await;
    assert_eq!(idle[0].read(&mut [0]).await.unwrap(), 0);
}

/// The region is missing too, which only a request that was decoded would be told.
#[tokio::test(flavor = "multi_thread")]
async fn lists_of_too_many_entries_are_refused_before_they_are_built() {
    let server = serve("").await;
    let labels: serde_json::Map<_, _> = (0..50_001).map(|n| (n.to_string(), json!(""))).collect();
    for (method, request, field) in [
        (
            "PlanPools",
            json!({"cluster": {"removePools": vec![""; 50_001]}}),
            "cluster.remove_pools",
        ),
        ("ValidatePools", json!({"cluster": {"pools": vec![json!({}); 50_001]}}), "cluster.pools"),
        (
            "PlanPools",
            json!({"cluster": {"subnets": [""], "existing": vec![json!({"zones": vec![""; 99]}); 500]}}),
            "cluster.existing",
        ),
        ("DiscoverZones", json!({"machineTypes": vec![""; 50_001]}), "machine_types"),
        ("PlanSpread", json!({"strategy": 1, "matchLabels": labels}), "match_labels"),
    ] {
        assert_eq!(bad_fields(&server.call(method, request).await.unwrap_err()), [field]);
    }

    // Protobuf merges the parts of a message that comes in several.
    let part = crate::calls::encode("PlanPools", json!({"cluster": {"existing": [{}]}}));
    let parts = crate::requests::framed(&part.repeat(50_001));
    let status = crate::requests::raw(&server.address, "PlanPools", &[], parts).await.unwrap();
    assert_eq!(bad_fields(&status), ["cluster.existing"]);
}
