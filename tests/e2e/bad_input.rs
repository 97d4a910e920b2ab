//! Requests that are malformed, too large or arbitrary.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use prost::Message;
use serde_json::json;
use tonic::{Code, Status};
use tonic_types::StatusExt;
use zoneplan::api::*;
use zoneplan_testkit::Fake;
use zoneplan_testkit::ec2::Ec2;

use crate::harness::Setup;
use crate::requests::*;

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn every_bad_field_is_named_and_no_cloud_is_called() {
    let ec2 = Fake::start(Ec2::default()).await;
    let server = Setup::aws(&ec2.url).serve().await;
    let east = |pools: Vec<Pool>| cluster("aws/us-east-1", pools);
    let many = |count: usize, types: fn(usize) -> String| {
        east((0..count).map(|n| pool(&format!("p{n}"), &types(n))).collect())
    };
    let mut unknown_enums = PerZone::default().with_pool_count(101);
    (unknown_enums.zone_redundant_mode, unknown_enums.naming) = (9, -1);
    let node_pool = |n: usize| NodePool::default().with_name(format!("n{n}"));

    for (request, fields) in [
        (Cluster::default(), "id provider region pools"),
        (
            east(vec![pool("main", "m6i.*"), pool("main", "m1.large")]),
            "pools[0].machine_types[0] pools[1].main pools[1].name",
        ),
        (simple("aws").with_region("us-east-1/x").with_account("nobody"), "region account"),
        (simple("aws/us-east-1.example"), "region"),
        (simple("aws/us-east-1/nobody"), "account"),
        (cluster("oracle/north", [pool("p", "")]), "provider pools[0].machine_types"),
        (
            east(vec![pool("p", "").with_per_zone(unknown_enums)]),
            "pools[0].per_zone.zone_redundant_mode pools[0].per_zone.naming pools[0].per_zone.pool_count",
        ),
        (many(1_001, |_| "t".into()), "pools"),
        (many(501, |n| format!("t{n}")), "pools"),
        (many(1, |_| (0..21).map(|n| format!("t{n} ")).collect()), "pools[0].machine_types"),
        (east(vec![pool(&"x".repeat(254), "t")]), "pools[0].name"),
        (east(vec![]).with_existing((0..5_001).map(node_pool)), "existing"),
        (east(vec![Pool::default(); 200_000]), "pools"),
    ] {
        let status = plan(&server.client(), request).await.unwrap_err();
        assert_eq!(
            bad_fields(&status),
            words(fields).iter().map(|field| format!("cluster.{field}")).collect::<Vec<_>>()
        );
    }
    assert_eq!(
        bad_fields(&server.client().plan_pools(PlanPoolsRequest::default()).await.unwrap_err()),
        ["cluster"]
    );
    let too_large = Cluster::default().with_id("x".repeat(4 << 20));
    assert_eq!(bad_fields(&plan(&server.client(), too_large).await.unwrap_err()), ["request"]);
    assert_eq!(
        bad_fields(
            &raw(&server.address, "PlanPools", &[], framed(b"\x0a\x03\x0a\x01\xff")).await.unwrap()
        ),
        ["request"]
    );
    assert_eq!(ec2.call_count(), 0);
}

/// tonic alone would call most of these an internal fault, and give no details.
#[tokio::test(flavor = "multi_thread")]
async fn a_body_that_is_not_one_plain_message_is_the_callers_fault() {
    let server = Setup::new().serve().await;
    let whole = framed(&PlanSpreadRequest::default().with_name("web").encode_to_vec());
    let flagged = [&[1], &whole[1..]].concat();
    for body in [vec![], whole[..3].to_vec(), whole[..6].to_vec(), whole.repeat(2), flagged] {
        let status = raw(&server.address, "PlanSpread", &[], body).await.unwrap();
        assert_eq!(bad_fields(&status), ["request"]);
    }

    let gzip = [("grpc-encoding", "gzip")];
    let status = raw(&server.address, "PlanSpread", &gzip, whole).await.unwrap();
    assert_eq!(reason(&status), (Code::Unimplemented, "NOT_SUPPORTED".into()));
    assert_eq!(status.metadata().get("grpc-accept-encoding").unwrap(), "identity");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_error_with_a_thousand_faults_fits_a_stock_clients_headers() {
    let server = Setup::new().serve().await;
    let endpoint =
        tonic::transport::Channel::from_shared(format!("http://{}", server.address)).unwrap();
    let client =
        crate::harness::Client::new(endpoint.http2_max_header_list_size(8 << 10).connect_lazy());
    let request = |types: &str| {
        let spec = |n| pool(&format!("{}{n}", "ü".repeat(100)), types).with_high_availability(true);
        cluster("aws/us-east-1", (0..1_000).map(spec))
    };
    for (types, code) in [
        ("trn1.2xlarge", Code::FailedPrecondition),
        ("üüüüüüüüüüüüüüüüüüüüüüüü", Code::InvalidArgument),
    ] {
        let status = plan(&client, request(types)).await.unwrap_err();
        assert_eq!(status.code(), code, "{status:?}");
        assert_eq!(status.get_details_error_info().unwrap().metadata["total"], "1000");
        assert!(status.message().starts_with("1000 faults, of which the details hold the first"));
    }
    assert_eq!(validate(&client, request("trn1.2xlarge")).await.unwrap().problems.len(), 1_000);
}

/// Mostly one of `usual`, so that requests get past the first checks.
fn text(usual: &'static str) -> impl Strategy<Value = String> + Clone {
    prop_oneof![60 => select(words(usual)), 1 => Just(String::new()), 1 => "\\PC{0,12}|[\\x00-\\x7f]{0,300}"]
}

fn any_cluster() -> impl Strategy<Value = Cluster> {
    let count = || prop_oneof![20 => 0..5_u32, 1 => any::<u32>()];
    let zones = || prop_oneof![2 => Just(vec![]), 1 => vec(text("1 2 3 1,2 9 us-east-1a us-east-1c use1-az1"), 1..3)];
    let types = || vec(text("m6i.large trn1.2xlarge mi.large none"), 1..3);
    let layout = (count(), 0..4, 0..4, any::<bool>()).prop_map(
        |(pool_count, zone_redundant_mode, naming, allow_replacement)| {
            let mut layout = PerZone::default().with_pool_count(pool_count);
            (layout.zone_redundant_mode, layout.naming) = (zone_redundant_mode, naming);
            layout.with_allow_replacement(allow_replacement)
        },
    );
    let counts = (prop::option::weighted(0.1, count()), prop::option::weighted(0.1, count()));
    let pools = (
        text("user user1 usernz web main"),
        types(),
        prop::bool::weighted(0.2),
        counts,
        zones(),
        prop::option::of(layout),
    )
        .prop_map(
            |(
                name,
                machine_types,
                high_availability,
                (zone_count, min_zone_count),
                zones,
                per_zone,
            )| {
                let mut pool = pool(&name, "").with_machine_types(machine_types).with_zones(zones);
                (pool.zone_count, pool.min_zone_count) = (zone_count, min_zone_count);
                pool.per_zone = per_zone;
                pool.with_high_availability(high_availability)
            },
        );
    let existing = (
        text("user user1 user2 user11 usernz1 usera web main"),
        prop::option::of(text("user web old")),
        types(),
        zones(),
    )
        .prop_map(|(name, pool, machine_types, zones)| {
            NodePool::default()
                .with_name(name)
                .with_pool(pool.unwrap_or_default())
                .with_machine_types(machine_types)
                .with_zones(zones)
        });
    let place = text("aws/us-east-1 azure/eastus azure/westus");
    (place, vec(pools, 0..3), vec(existing, 0..3), zones(), vec(text("old user2 web"), 0..2))
        .prop_map(|(place, pools, existing, excluded_zones, remove_pools)| {
            cluster(&place, pools)
                .with_existing(existing)
                .with_excluded_zones(excluded_zones)
                .with_remove_pools(remove_pools)
        })
}

#[tokio::test(flavor = "multi_thread")]
async fn arbitrary_requests_get_an_answer_or_a_refusal() {
    let providers = "azure: {regions: {eastus: {availabilityZoneCount: 3}, westus: {zones: ''}}, machinesVersions: {'mi.{s}': '{s}{s}'}}";
    let server =
        Setup::new().file("providers", providers).flags("--snapshot builtin").serve().await;
    let (mut client, mut runner) = (server.client(), TestRunner::deterministic());
    let assert_refusal = |status: Option<Status>| {
        assert!(
            status.as_ref().is_none_or(|status| matches!(
                reason(status).0,
                Code::InvalidArgument | Code::FailedPrecondition
            )),
            "{status:?}"
        );
    };
    let labels = btree_map(text("app a/b"), text("kafka"), 0..2);
    let cases = (any_cluster(), labels, 0..4, any::<u32>(), any::<(prop::sample::Index, u8)>());
    let mut planned = 0;
    for _ in 0..1_000 {
        let (cluster, match_labels, strategy, replicas, (place, byte)) =
            cases.new_tree(&mut runner).unwrap().current();
        let (answer, verdict) =
            (plan(&client, cluster.clone()).await, validate(&client, cluster.clone()).await);
        assert_eq!(answer.is_ok(), verdict.as_ref().is_ok_and(|verdict| verdict.valid));
        planned += usize::from(answer.is_ok());
        assert_refusal(answer.err());

        let Cluster { provider, region, pools, excluded_zones: zones, .. } = cluster.clone();
        let mut spread = PlanSpreadRequest::default()
            .with_provider(provider.clone())
            .with_region(region.clone())
            .with_zones(zones)
            .with_name("k")
            .with_replicas(replicas)
            .with_match_labels(match_labels);
        spread.strategy = strategy;
        assert_refusal(client.plan_spread(spread).await.err());
        assert_refusal(
            client
                .find_regions(
                    FindRegionsRequest::default()
                        .with_provider(provider)
                        .with_pools(pools)
                        .with_regions([region]),
                )
                .await
                .err(),
        );

        let mut damaged = PlanPoolsRequest::default().with_cluster(cluster).encode_to_vec();
        *place.get_mut(&mut damaged) = byte;
        assert_refusal(
            raw(
                &server.address,
                ["PlanPools", "DiscoverZones"][usize::from(byte % 2)],
                &[],
                framed(&damaged),
            )
            .await,
        );
    }
    assert!(planned > 50, "only {planned} requests could be planned");
    assert!(server.lines("panicked").is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_problem_in_a_region_of_many_zones_is_abridged_and_not_lost() {
    let server = Setup::new()
        .file("providers", "own: {regions: {big: {availabilityZoneCount: 128}}}")
        .serve()
        .await;
    let request = cluster("own/big", [pool("main", "vm").with_zones(words("1"))]);
    let [problem] =
        problems(&plan(&server.client(), request).await.unwrap_err()).try_into().unwrap();
    assert_eq!((problem.usable_zones, problem.unusable_zones.len()), (words("1"), 0));
}

#[tokio::test(flavor = "multi_thread")]
async fn alternatives_give_way_so_that_every_problem_fits_a_stock_clients_headers() {
    let server = Setup::new().serve().await;
    let endpoint = tonic::transport::Channel::from_shared(format!("http://{}", server.address));
    let strict = endpoint.unwrap().http2_max_header_list_size(8 << 10).connect_lazy();
    for (count, are_whole) in [(1, true), (5, false)] {
        let pool =
            |n| json!({"name": format!("p{n}"), "zoneCount": 3, "machineTypes": ["m8i.xlarge"]});
        let request = json!({"cluster": {
            "id": "shop", "provider": "aws", "region": "eu-north-1", "maxAlternatives": 20,
            "pools": Vec::from_iter((0..count).map(pool)),
        }});
        let verdict = server.call("ValidatePools", request.clone()).await.unwrap();
        let refusal = crate::calls::call(strict.clone(), "PlanPools", request).await.unwrap_err();
        let problems = crate::calls::problems(&refusal);
        assert_eq!(problems.len(), count);
        let all = verdict["problems"][0]["alternatives"].as_array().unwrap();
        let kept = problems[count - 1]["alternatives"].as_array().unwrap();
        assert!(!kept.is_empty() && all.starts_with(kept));
        assert_eq!(kept.len() == all.len(), are_whole, "{} of {}", kept.len(), all.len());
    }
}
