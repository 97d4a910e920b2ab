//! Replacements and shortages of running node pools, on the built-in snapshot.

use zoneplan::api::planner_service_client::PlannerServiceClient;
use zoneplan::api::*;

use crate::clusters::{layout, notices};
use crate::harness::{Setup, channel};

fn cluster(pool: Pool, running: NodePool) -> Cluster {
    let cluster = Cluster::default().with_id("shop").with_provider("aws").with_region("us-east-1");
    cluster.with_pools([pool]).with_existing([running])
}

#[tokio::test(flavor = "multi_thread")]
async fn a_replacement_takes_the_zones_and_a_plan_that_leaves_one_says_so() {
    let server = Setup::builtin().serve().await;
    let mut client = PlannerServiceClient::new(channel(&server.address));
    let old = NodePool::default().with_name("db").with_zones(["us-east-1f", "us-east-1b"]);
    let new = Pool::default().with_name("db2").with_machine_types(["r7i.xlarge"]);
    let mut plan = async |zones| {
        let pool = new.clone().with_replaces("db").with_zone_count(zones);
        let cluster = cluster(pool, old.clone()).with_remove_pools(["db"]);
        client
            .plan_pools(PlanPoolsRequest::default().with_cluster(cluster))
            .await
            .unwrap()
            .into_inner()
    };
    let whole = plan(2).await;
    assert_eq!((&whole.node_pools[0].zones, &whole.notices[..]), (&old.zones, &[][..]));
    let [notice] = plan(1).await.notices.try_into().unwrap();
    assert_eq!((notice.kind(), notice.rule.as_str()), (NoticeKind::ZoneVacated, "zone-vacated"));
    assert_eq!((notice.node_pool.as_str(), &notice.zones[..]), ("db", &old.zones[1..]));
}

#[tokio::test(flavor = "multi_thread")]
async fn growth_in_a_short_zone_gets_a_notice_with_alternatives_from_every_call() {
    let server = Setup::new().serve().await;
    let mut client = PlannerServiceClient::new(channel(&server.address));
    let pool = Pool::default().with_name("gpu").with_machine_types(["g5.xlarge"]).with_min_nodes(4);
    let running = NodePool::default().with_name("gpu").with_zones(["us-east-1a"]).with_nodes(2);
    let shortage = Shortage::default().with_zone("us-east-1a").with_machine_types(["g5.*"]);
    let cluster = cluster(pool, running).with_shortages([shortage]).with_max_alternatives(3);

    let plan = client.plan_pools(PlanPoolsRequest::default().with_cluster(cluster.clone())).await;
    let verdict =
        client.validate_pools(ValidatePoolsRequest::default().with_cluster(cluster.clone())).await;
    let report = client.check_cluster(CheckClusterRequest::default().with_cluster(cluster)).await;
    for mut notices in [
        plan.unwrap().into_inner().notices,
        verdict.unwrap().into_inner().notices,
        report.unwrap().into_inner().notices,
    ] {
        notices.retain(|notice| notice.kind() == NoticeKind::Shortage);
        let [notice] = notices.try_into().unwrap();
        assert_eq!(notice.alternatives[0].machine_type, "g6.xlarge", "{notice:?}");
        assert!(notice.alternatives.iter().all(|other| !other.machine_type.starts_with("g5.")));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_command_line_lists_the_alternatives_of_a_shortage() {
    let request = "{id: shop, provider: aws, region: us-east-1,
        shortages: [{zone: us-east-1a, machineTypes: [g5.*]}],
        pools: [{name: gpu, machineTypes: [g5.xlarge], minNodes: 4}],
        existing: [{name: gpu, zones: [us-east-1a], nodes: 2}]}";
    let out = Setup::new().run("plan -", request).success();
    assert!(out.contains("notice: Node pool gpu grows in us-east-1a"), "{out}");
    assert!(out.contains("\n  instead: g6.xlarge ("), "{out}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_request_with_more_to_try_than_its_budget_covers_always_gets_the_same_answer() {
    let server = Setup::new().serve().await;
    let mut client = PlannerServiceClient::new(channel(&server.address));
    let pool = |number| {
        let pool = Pool::default().with_name(format!("p{number}"));
        pool.with_machine_types(["m6i.large"]).with_zones(["us-east-1e"])
    };
    let cluster = cluster(pool(0), NodePool::default().with_name("old"));
    let cluster = cluster.with_pools((0..90).map(pool)).with_max_alternatives(20);
    let request = ValidatePoolsRequest::default().with_cluster(cluster);
    let problems = client.validate_pools(request.clone()).await.unwrap().into_inner().problems;
    assert!(!problems[0].alternatives.is_empty());
    assert!(
        problems[89].message.contains("No other machine types were tried"),
        "{:?}",
        problems[89]
    );
    assert_eq!(client.validate_pools(request).await.unwrap().into_inner().problems, problems);
}

#[tokio::test(flavor = "multi_thread")]
async fn volumes_and_real_types_reach_the_planner_and_its_findings_have_their_kinds() {
    let providers = "aws: {regions: {us-east-1: {zones: [a, b]}}, machinesVersions: {'m5.{size}': 'm6i.{size}'}}";
    let server = Setup::new().file("providers", providers).serve().await;
    let running = |fields: &str| {
        format!("existing: [{{name: dba, pool: db, zones: [us-east-1a], {fields}}}]")
    };
    let pool = |count| {
        format!(
            "pools: [{{name: db, machineTypes: [m6i.large], perZone: {{poolCount: {count}}}, minNodes: 4}}]"
        )
    };

    for (fields, expected) in [
        ("machineTypes: [m5.large]", "~dba@a"),
        ("machineTypes: [m5.large], resolvedMachineTypes: [m6i.large]", "dba@a"),
    ] {
        assert_eq!(
            layout(&server.plan(&format!("{}, {}", pool(1), running(fields))).await),
            expected
        );
    }
    let plan = server
        .plan(&format!(
            "ignoreQuotas: true, {}, {}",
            pool(2),
            running("minNodes: 4, hasVolumes: true")
        ))
        .await;
    assert_eq!(
        (notices(&plan), &plan["nodePools"][0]["hasVolumes"]),
        (vec!["SHRINKS"], &true.into())
    );

    let removing = |fields| format!("removePools: [db], {}", running(fields));
    let problem = server.problem("VOLUMES_STRANDED", &removing("hasVolumes: true")).await;
    assert_eq!(problem["rule"], "volume-stranded");
    assert_eq!(notices(&server.plan(&removing("hasVolumes: false")).await), ["ZONE_VACATED"]);
}
