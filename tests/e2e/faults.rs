//! The server while its cloud fails and its callers crowd it.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use futures::StreamExt;
use futures::future::join_all;
use futures::stream::FuturesUnordered;
use tokio::time::sleep;
use tonic::Code;
use tonic_types::StatusExt;
use zoneplan::api::*;
use zoneplan_testkit::ec2::{Ec2, OFFERINGS};
use zoneplan_testkit::{Fake, Fault, eventually};

use crate::harness::{Setup, example};
use crate::requests::*;

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn with_nothing_cached_each_fault_is_unavailable_with_its_reason() {
    let ec2 = Fake::start(Ec2::default()).await;
    for (fault, expected) in [
        (Fault::Throttle, "CLOUD_THROTTLED"),
        (Fault::Fail, "CLOUD_UNAVAILABLE"),
        (Fault::Truncate, "CLOUD_UNAVAILABLE"),
        (Fault::Hang, "CLOUD_UNAVAILABLE"),
        (Fault::Forbidden, "CREDENTIALS_REJECTED"),
    ] {
        ec2.break_when(move |call| (call.action == OFFERINGS).then_some(fault));
        let server = Setup::aws(&ec2.url).serve().await;
        let status = validate(&server.client(), simple("aws/us-east-1")).await.unwrap_err();
        assert_eq!(reason(&status), (Code::Unavailable, expected.into()));
        assert_eq!(status.get_details_retry_info().is_some(), fault != Fault::Forbidden);
        assert_eq!(
            status.message().contains("ec2:DescribeInstanceTypeOfferings"),
            fault == Fault::Forbidden
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn an_entry_in_use_is_refreshed_behind_its_callers() {
    let ec2 = Fake::start(Ec2::default()).await;
    let server = Setup::aws(&ec2.url).flags("--cache-ttl 12s").serve().await;
    let client = server.client();
    plan(&client, simple("aws/us-east-1")).await.unwrap();
    eventually("a refresh", async || {
        plan(&client, simple("aws/us-east-1")).await.unwrap();
        (ec2.calls(OFFERINGS).len() > 1).then_some(())
    })
    .await;
    assert_eq!(server.metric("cache_lookups_total{result=\"miss\"}").await, 1);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn stale_answers_end_at_their_limit_and_at_a_rejection() {
    for (flags, fault, expected) in [
        ("--cache-max-stale 5s", Fault::Fail, "CLOUD_UNAVAILABLE"),
        ("", Fault::BadCredentials, "CREDENTIALS_REJECTED"),
    ] {
        let ec2 = Fake::start(Ec2::default()).await;
        let server = Setup::aws(&ec2.url).flags("--cache-ttl 0s").flags(flags).serve().await;
        let ask = async || plan(&server.client(), simple("aws/us-east-1")).await;
        let fresh = ask().await.unwrap().source.unwrap();
        ec2.break_with(Fault::Fail);
        assert_eq!(ask().await.unwrap().source, Some(fresh.with_stale(true)));
        ec2.break_with(fault);
        assert_eq!(reason(&eventually("an error", async || ask().await.err()).await).1, expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn steady_load_gets_correct_plans_through_every_fault() {
    let ec2 = Fake::start(Ec2::default()).await;
    let server = Setup::aws(&ec2.url).flags("--cache-ttl 300ms").serve().await;
    let client = server.client();
    let warm = || cluster("aws/us-east-1", [pool("main", "m1.large"), pool("gpu", "g1.large")]);
    let expected = plan(&client, warm()).await.unwrap().node_pools;
    let (running, started) = (AtomicBool::new(true), std::time::Instant::now());
    let (planned, refused) = (AtomicUsize::new(0), AtomicUsize::new(0));
    // The cold region has its own pauses, so a fault or a recovery could pass it by.
    let another = async |what, count: &AtomicUsize| {
        let before = count.load(Relaxed);
        eventually(what, async || (count.load(Relaxed) > before).then_some(())).await;
    };

    let faults = async {
        for fault in [Fault::Throttle, Fault::Fail, Fault::Hang, Fault::Truncate, Fault::Disconnect]
        {
            let before = ec2.call_count();
            ec2.break_with(fault);
            eventually("calls to meet the fault", async || {
                (ec2.call_count() >= before + 4).then_some(())
            })
            .await;
            sleep(Duration::from_millis(1_200)).await;
            if fault != Fault::Hang {
                another("a cold request to be refused", &refused).await;
            }
            ec2.heal();
            eventually("recovery", async || {
                plan(&client, warm()).await.unwrap().source.filter(|source| !source.stale)
            })
            .await;
            another("a cold request to be planned", &planned).await;
        }
        running.store(false, Relaxed);
    };
    let warm_caller = async |_| {
        while running.load(Relaxed) {
            assert_eq!(plan(&client, warm()).await.unwrap().node_pools, expected);
            sleep(Duration::from_millis(20)).await;
        }
    };
    // Each of these types is new to the cache, and is offered.
    let cold_caller = async {
        for number in (0..).take_while(|_| running.load(Relaxed)) {
            let (region, name) = ("us-west-2".parse().unwrap(), format!("new{number}.large"));
            {
                let mut cloud = ec2.cloud();
                let types = &mut cloud.regions.get_mut(&region).unwrap().machine_types;
                types.insert(name.parse().unwrap(), types[&"m1.large".parse().unwrap()].clone());
            }
            match plan(&client, cluster("aws/us-west-2", [pool("main", &name)])).await {
                Ok(plan) => {
                    assert_eq!(
                        (plan.zones.len(), plan.discovered_zones[&name].zones.len()),
                        (3, 4)
                    );
                    planned.fetch_add(1, Relaxed);
                }
                Err(status) => {
                    assert!(
                        status.code() == Code::Unavailable
                            && status.get_details_retry_info().is_some(),
                        "{status:?}"
                    );
                    refused.fetch_add(1, Relaxed);
                }
            }
            sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::join!(faults, join_all((0..4).map(warm_caller)), cold_caller);

    assert!(server.metric("cache_lookups_total{result=\"stale\"}").await > 0);
    for region in ["us-east-1", "us-west-2"] {
        let calls = ec2.calls(OFFERINGS).iter().filter(|call| call.region == region).count() as f64;
        assert!(
            calls < 100.0 + 20.0 * started.elapsed().as_secs_f64(),
            "{calls} calls pass EC2's own limit"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_hung_region_meets_deadlines_and_limits_and_delays_no_other() {
    let ec2 = Fake::start(Ec2::default()).await;
    ec2.break_when(|call| (call.region == "us-east-1").then_some(Fault::Hang));
    let server = Setup::aws(&ec2.url).flags("--max-in-flight 4").serve().await;
    let client = server.client();

    // On a busy machine the client's own timer may fire first, which says CANCELLED.
    let expired = eventually("the server to answer first", async || {
        let mut request =
            tonic::Request::new(PlanPoolsRequest::default().with_cluster(simple("aws/us-east-1")));
        request.set_timeout(Duration::from_secs(1));
        client
            .clone()
            .plan_pools(request)
            .await
            .err()
            .filter(|status| status.code() != Code::Cancelled)
    });
    assert_eq!(reason(&expired.await), (Code::DeadlineExceeded, "DEADLINE_EXCEEDED".into()));

    let mut callers: FuturesUnordered<_> =
        (0..3).map(|_| plan(&client, simple("aws/us-east-1"))).collect();
    let third = callers.next().await.unwrap().unwrap_err();
    assert!(
        reason(&third) == (Code::ResourceExhausted, "OVERLOADED".into())
            && third.get_details_retry_info().is_some()
    );
    plan(&client, simple("aws/us-west-2")).await.unwrap();
    ec2.heal();
    assert!(callers.all(async |answer| answer.is_ok()).await);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn past_the_limit_of_requests_under_way_all_calls_are_refused() {
    let ec2 = Fake::start(Ec2::default()).await;
    ec2.break_with(Fault::Hang);
    let server = Setup::aws(&ec2.url).flags("--max-in-flight 1").serve().await;
    let client = server.client();
    let second = async {
        eventually("the first call", async || ec2.calls(OFFERINGS).pop()).await;
        let refused = client.clone().plan_spread(PlanSpreadRequest::default()).await;
        ec2.heal();
        refused
    };
    let (first, second) = tokio::join!(plan(&client, simple("aws/us-east-1")), second);
    assert_eq!((first.is_ok(), second.unwrap_err().code()), (true, Code::ResourceExhausted));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_panic_fails_one_request() {
    let mut setup = Setup::new()
        .file("providers", "panicking: {zonesDiscovery: true}")
        .flags("--snapshot builtin");
    setup.program = example("panicking_server");
    let server = setup.serve().await;
    let client = server.client();
    for _ in 0..2 {
        assert_eq!(
            reason(&plan(&client, simple("panicking/north")).await.unwrap_err()),
            (Code::Internal, "INTERNAL_ERROR".into())
        );
        plan(&client, cluster("aws/us-east-1", [pool("main", "m6i.large")])).await.unwrap();
    }
    assert!(
        server.logged("panicked").await["panic"].as_str().unwrap().contains("as the test asked")
    );
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_type_that_vanishes_is_logged_with_the_request_that_found_out() {
    let ec2 = Fake::start(Ec2::default()).await;
    let server = Setup::aws(&ec2.url).flags("--cache-ttl 0s").serve().await;
    let cluster = || cluster("aws/us-east-1", [pool("main", "m1.large"), pool("p", "m2.large")]);
    plan(&server.client(), cluster()).await.unwrap();
    for region in ec2.cloud().regions.values_mut() {
        region.machine_types.remove(&"m2.large".parse().unwrap());
    }
    let mut request = tonic::Request::new(PlanPoolsRequest::default().with_cluster(cluster()));
    request.metadata_mut().insert("x-request-id", "finder".parse().unwrap());
    drop(server.client().plan_pools(request).await);

    let line = server.logged("now in no zone").await;
    assert_eq!(
        ["level", "region", "machine_types", "request_id"].map(|key| line[key].as_str().unwrap()),
        ["WARN", "us-east-1", "m2.large", "finder"]
    );
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_hung_cloud_gives_an_old_answer_within_a_short_deadline() {
    let ec2 = Fake::start(Ec2::default()).await;
    let server = Setup::aws(&ec2.url).flags("--cache-ttl 0s").serve().await;
    // After so slow a call, the next is waited for longer than the deadline would allow.
    ec2.set_latency(Duration::from_secs(2));
    let fresh = plan(&server.client(), simple("aws/us-east-1")).await.unwrap().source.unwrap();
    ec2.break_with(Fault::Hang);
    let mut request =
        tonic::Request::new(PlanPoolsRequest::default().with_cluster(simple("aws/us-east-1")));
    request.set_timeout(Duration::from_secs(3));
    let old = server.client().plan_pools(request).await.unwrap().into_inner().source;
    assert_eq!(old, Some(fresh.with_stale(true)));
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_search_of_made_up_regions_makes_few_calls() {
    let ec2 = Fake::start(Ec2::default()).await;
    let server = Setup::aws(&ec2.url).serve().await;
    let request = FindRegionsRequest::default()
        .with_provider("aws")
        .with_pools([pool("main", "m1.large")])
        .with_regions((1..200).map(|n| format!("xx-none-{n}")).chain(words("us-west-2")));
    let mut regions = server.client().find_regions(request).await.unwrap().into_inner().regions;
    assert_eq!(regions.pop().unwrap().fit(), Fit::Yes);
    assert_eq!(regions.iter().filter(|region| region.error.contains("has no region")).count(), 199);
    // 16 regions are tried, with three attempts at each of two calls.
    assert!(ec2.call_count() < 110, "{} calls", ec2.call_count());
}
