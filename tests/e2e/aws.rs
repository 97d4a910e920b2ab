//! Planning on AWS: moto, a counting fake, and the built-in snapshot.

use std::process::Command;
use std::time::Duration;

use futures::future::try_join_all;
use serde_json::{Value, json};
use tonic::Code;
use zoneplan::api::*;
use zoneplan_testkit::ec2::{Ec2, OFFERINGS, ZONES};
use zoneplan_testkit::moto::Moto;
use zoneplan_testkit::{Fake, Fault};

use crate::harness::{Outcome, Server, Setup};
use crate::requests::*;

fn grpcurl(server: &Server, method: &str, request: &Value) -> Outcome {
    Outcome::of(
        Command::new("grpcurl").args(["-plaintext", "-d", "@", &server.address, method]),
        &request.to_string(),
    )
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs moto and grpcurl: tests/run"]
async fn grpcurl_plans_refuses_and_updates_alike_on_moto_and_on_the_snapshot() {
    let moto = Moto::start().await;
    let mut plans = Vec::new();
    for (setup, kind) in
        [(Setup::aws(&moto.url), "SOURCE_KIND_LIVE"), (Setup::builtin(), "SOURCE_KIND_SNAPSHOT")]
    {
        let server = setup.serve().await;
        let plan = |cluster: &Value| {
            grpcurl(&server, "zoneplan.v1.PlannerService/PlanPools", &json!({"cluster": cluster}))
        };
        let pools = json!([{"name": "main", "main": true, "machineTypes": ["m6i.large"]}, {"name": "ml", "machineTypes": ["trn1.2xlarge"]}]);
        let mut cluster =
            json!({"id": "shop", "provider": "aws", "region": "us-east-1", "pools": pools});
        let first: Value = serde_json::from_str(&plan(&cluster).success()).unwrap();
        assert_eq!(
            (first["zones"].as_array().unwrap().len(), &first["source"]["kind"]),
            (3, &json!(kind))
        );
        assert!(!first["zones"].to_string().contains("us-east-1e"));

        let mut refused = cluster.clone();
        refused["pools"][1]["highAvailability"] = json!(true);
        let error = plan(&refused).err;
        for part in [
            "FailedPrecondition",
            "only 2 (us-east-1c, us-east-1f)",
            "PROBLEM_REASON_TOO_FEW_ZONES",
            "\"reason\": \"POOLS_CANNOT_BE_PLACED\"",
        ] {
            assert!(error.contains(part), "{error}");
        }

        cluster["existing"] = first["nodePools"].clone();
        cluster["pools"]
            .as_array_mut()
            .unwrap()
            .push(json!({"name": "web", "machineTypes": ["c7i.large"]}));
        let second: Value = serde_json::from_str(&plan(&cluster).success()).unwrap();
        for index in 0..2 {
            assert_eq!(second["nodePools"][index]["zones"], first["nodePools"][index]["zones"]);
            assert_eq!(second["nodePools"][index]["action"], "ACTION_KEEP");
        }
        assert_eq!(
            (&second["zones"], &second["nodePools"][2]["action"]),
            (&first["zones"], &json!("ACTION_CREATE"))
        );

        cluster["region"] = json!("xx-nowhere-1");
        assert!(plan(&cluster).err.contains("InvalidArgument"));
        assert!(
            grpcurl(&server, "grpc.health.v1.Health/Check", &json!({}))
                .success()
                .contains("SERVING")
        );

        // Ties are settled by zone ID, and in us-east-1 the snapshot corrects moto's.
        (cluster["region"], cluster["existing"]) = (json!("us-west-2"), json!([]));
        let western: Value = serde_json::from_str(&plan(&cluster).success()).unwrap();
        plans.push((western["nodePools"].clone(), western["zones"].clone()));
    }
    assert_eq!(plans[0], plans[1]);
}

#[tokio::test(flavor = "multi_thread")]
async fn with_no_flags_the_snapshot_answers_and_warns_once() {
    let server = Setup::new().serve().await;
    let request =
        || cluster("AWS/ US-East-1", [pool("main", "M6i.large"), pool("training", "trn1.2xlarge")]);
    let plan = plan(&server.client(), request()).await.unwrap();
    assert_eq!(layout(&plan.node_pools), "main@use1-az1,use1-az2,use1-az5 training@use1-az5");
    assert_eq!(
        (plan.source.unwrap().kind(), &plan.node_pools[0].resolved_machine_types),
        (SourceKind::Snapshot, &words("m6i.large"))
    );
    assert_eq!(plan.discovered_zones["M6i.large"].zones.len(), 5);
    assert_eq!(server.lines("built-in snapshot").len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_thousand_cold_requests_make_one_call_and_a_plan_is_logged() {
    let ec2 = Fake::start(Ec2::default()).await;
    ec2.set_latency(Duration::from_millis(200));
    let server = Setup::aws(&ec2.url).serve().await;
    let client = server.client();
    let request = || {
        cluster("aws/us-east-1", (1..=5).map(|n| pool(&format!("p{n}"), &format!("m{n}.large"))))
    };
    let plans = try_join_all((0..1_000).map(|_| plan(&client, request()))).await.unwrap();
    assert!(plans.iter().all(|plan| *plan == plans[0]));
    assert_eq!((ec2.calls(OFFERINGS).len(), ec2.calls(ZONES).len()), (1, 1));

    let line = server.logged("Planned pools.").await;
    assert_eq!([&line["level"], &line["cluster"], &line["account"]], ["INFO", "shop", "default"]);
    assert!(
        line["discovered_zones"]
            .as_str()
            .unwrap()
            .starts_with("m1.large=us-east-1a,us-east-1b,us-east-1c,us-east-1d m2")
    );
    assert_eq!(line["node_pools"], layout(&plans[0].node_pools).replace('@', "="));
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn special_and_unavailable_zones_are_listed_but_not_offered() {
    let ec2 = Fake::start(Ec2 { page_size: 2, ..Ec2::default() }).await;
    let providers = "aws: {zonesDiscovery: true, machinesVersions: {'mi.{size}': 'm1.{size}'}}";
    let server = Setup::aws(&ec2.url).file("providers", providers).serve().await;
    for (include_special_zones, offered) in [(false, 4), (true, 5)] {
        let request = DiscoverZonesRequest::default()
            .with_provider("aws")
            .with_region("us-east-1")
            .with_machine_types(words("mi.large m1.large x9.none"))
            .with_include_special_zones(include_special_zones);
        let found = server.client().discover_zones(request).await.unwrap().into_inner();
        assert_eq!(
            found.discovered_zones.values().map(|list| list.zones.len()).collect::<Vec<_>>(),
            [offered, offered, 0]
        );
        assert_eq!(
            (found.zones.len(), found.zones[0].special, found.zones[5].unavailable),
            (6, true, true)
        );
    }
    let first_pages =
        ec2.calls(OFFERINGS).into_iter().filter(|call| !call.parameters.contains_key("NextToken"));
    assert_eq!(first_pages.count(), 1);

    let client = server.client();
    let per_zone_plan =
        plan(&client, cluster("aws/us-east-1", [per_zone("g1.large", 2), pool("web", "g1.large")]))
            .await
            .unwrap();
    assert_eq!(layout(&per_zone_plan.node_pools[..2]), "userc@us-east-1c userd@us-east-1d");
    let too_many = cluster("aws/us-east-1", [per_zone("m1.large", 5)]);
    let status = plan(&client, too_many.clone()).await.unwrap_err();
    assert_eq!(
        (status.code(), problems(&status)),
        (Code::FailedPrecondition, validate(&client, too_many).await.unwrap().problems)
    );
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn regions_are_searched_together_and_fail_alone() {
    let mut regions = Ec2::small([1, 2, 3, 4, 5]);
    let mut bare = regions.values().next().unwrap().clone();
    bare.machine_types.clear();
    regions.extend(
        ["ap-hung-1", "ap-optin-1", "eu-bare-1"].map(|name| (name.parse().unwrap(), bare.clone())),
    );
    let ec2 = Fake::start(Ec2::new(regions)).await;
    ec2.break_when(|call| match call.region.as_str() {
        "ap-hung-1" => Some(Fault::Hang),
        "ap-optin-1" => Some(Fault::BadCredentials),
        _ => None,
    });
    let server = Setup::aws(&ec2.url).serve().await;
    let mut request = tonic::Request::new(
        FindRegionsRequest::default().with_provider("aws").with_pools([pool("main", "m1.large")]),
    );
    request.set_timeout(Duration::from_secs(8));
    let found = server.client().find_regions(request).await.unwrap().into_inner().regions;
    assert_eq!(
        found.iter().map(RegionFit::fit).collect::<Vec<_>>(),
        [Fit::Unknown, Fit::Unknown, Fit::No, Fit::Yes, Fit::Yes]
    );
    assert!(found[1].error.contains("opted in"), "{found:?}");
    assert_eq!(found[2].problems[0].reason(), ProblemReason::NotOfferedInRegion);
}
