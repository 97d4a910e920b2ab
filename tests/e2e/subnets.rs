//! Clusters in a VPC that exists.

use serde_json::json;
use tonic::Code;
use zoneplan_testkit::azure::{NETWORK_USAGES, SKUS};
use zoneplan_testkit::ec2::{Ec2, STANDARD, SUBNETS};
use zoneplan_testkit::moto::Moto;
use zoneplan_testkit::{Fake, Fault};

use crate::clusters::*;
use crate::harness::Setup;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs moto: tests/run"]
async fn subnets_on_moto_decide_the_zones_and_a_full_one_is_passed_over() {
    let moto = Moto::start().await;
    let (vpc, other_vpc) = (moto.create_vpc().await, moto.create_vpc().await);
    let small = moto.create_subnet(&vpc, "us-east-1a", "10.0.0.0/28").await;
    let large = moto.create_subnet(&vpc, "us-east-1b", "10.0.1.0/24").await;
    let foreign = moto.create_subnet(&other_vpc, "us-east-1c", "10.0.2.0/24").await;
    moto.run_instances(&small, "m5.large", 3).await;
    let server = Setup::aws(&moto.url).serve().await;
    let request = |more_subnets: &str, pool: &str| {
        format!(
            "ignoreQuotas: true, subnets: [{small}, {large}{more_subnets}], pools: [{{name: p, machineTypes: [m5.large], {pool}}}]"
        )
    };

    let problem = server.problem("TOO_FEW_ZONES", &request("", "main: true")).await;
    assert_eq!(
        (letters(&problem["usableZones"]).as_str(), text(&problem["unusableZones"]["us-east-1c"])),
        ("a,b", "has no subnet")
    );

    let elsewhere = ", existing: [{name: p, zones: [us-east-1c], nodes: 1}]";
    let growing = server.plan(&(request("", "minNodes: 30") + elsewhere)).await;
    assert_says(&growing["notices"][0], "its addresses were not checked");

    let preferring_a =
        |nodes: &str| request("", &format!("zones: [us-east-1a, us-east-1b], {nodes}"));
    let plan = server.plan(&preferring_a("minNodes: 8, maxNodes: 9")).await;
    assert_eq!((&plan["nodePools"][0]["subnets"], notices(&plan)), (&json!([large]), vec![]));
    let plan = server.plan(&preferring_a("minNodes: 8, maxNodes: 300")).await;
    assert_eq!(
        (&plan["nodePools"][0]["subnets"], notices(&plan)),
        (&json!([small]), vec!["CANNOT_REACH_MAX"])
    );
    let plan = server.plan(&preferring_a("minNodes: 9")).await;
    assert_eq!(
        (layout(&plan).as_str(), &plan["nodePools"][0]["subnets"]),
        ("+p@b", &json!([large]))
    );
    let problem = server.problem("TOO_FEW_ZONES", &request("", "zoneCount: 2, minNodes: 18")).await;
    assert_eq!(
        problem["unusableZones"]["us-east-1a"],
        "has 8 free addresses, too few for the new nodes"
    );

    assert_says(
        &server.problem("BAD_SUBNET", &request(", subnet-0000dead", "")).await,
        "subnet-0000dead",
    );
    let mixed = server.problem("BAD_SUBNET", &request(&format!(", {foreign}"), "")).await;
    assert_says(&mixed, &format!("{other_vpc} has {foreign}"));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs moto: tests/run"]
async fn instances_on_moto_count_as_usage() {
    let (moto, mut limits) = (Moto::start().await, Ec2::default());
    let subnet = moto.create_subnet(&moto.create_vpc().await, "us-east-1a", "10.0.0.0/24").await;
    moto.run_instances(&subnet, "m5.xlarge", 3).await;
    moto.run_instances(&subnet, "inf2.xlarge", 1).await;
    limits.set_quota("us-east-1", STANDARD, 16);
    let limits = Fake::start(limits).await;
    let server =
        Setup::aws(&moto.url).env("AWS_ENDPOINT_URL_SERVICE_QUOTAS", &limits.url).serve().await;
    let problem = server
        .problem("QUOTA_EXCEEDED", "pools: [{name: p, machineTypes: [m5.large], minNodes: 3}]")
        .await;
    assert_says(&problem, "needs 6 more");
    assert_says(&problem, "where 12 of 16 are in use");
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn subnets_that_cannot_be_looked_up_are_never_passed_off_as_checked() {
    let request = "subnets: [subnet-a], pools: [{name: p, machineTypes: [m5.large]}]";
    let ec2 = Fake::start(Ec2::default()).await;
    let server = Setup::aws(&ec2.url).file("accounts", "aws: {one: , other: }").serve().await;
    assert_eq!(notices(&server.validate(request).await), ["ZONE_NAMES_UNCHECKED"]);
    assert!(ec2.calls(SUBNETS).is_empty());
    ec2.break_action(SUBNETS, Fault::Fail);
    assert_eq!(
        server.try_plan(&format!("account: one, {request}")).await.unwrap_err().code(),
        Code::Unavailable
    );

    let server = Setup::new().serve().await;
    assert_malformed(
        server.try_plan(request).await,
        "subnets: cannot be looked up, because no live cloud is asked",
    );
    let checked = server.call("CheckCluster", json!({"cluster": cluster(request)})).await.unwrap();
    assert_eq!((&checked["valid"], notices(&checked)), (&json!(true), vec!["UNCHECKED"]));
    let (_azure, server) = on_azure().await;
    assert_malformed(
        server.try_plan(&format!("{ON_AZURE}, {request}")).await,
        "this provider's subnets do not decide zones",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn on_azure_a_subnet_limits_nodes_and_is_unchecked_without_its_permission() {
    let (fake, server) = on_azure().await;
    let pool = |nodes: u32| {
        format!(
            "{ON_AZURE}, pools: [{{name: p, machineTypes: [Standard_D2s_v5], minNodes: {nodes}}}]"
        )
    };
    server.plan(&pool(3)).await;
    assert_eq!(fake.calls(NETWORK_USAGES).len(), 0);

    let subscription = fake.calls(SKUS).remove(0).account;
    let id = |network: &str| {
        format!(
            "/subscriptions/{subscription}/resourceGroups/shop/providers/Microsoft.Network/virtualNetworks/{network}/subnets/nodes"
        )
    };
    let request = |nodes, network| format!("{}, subnets: [{}]", pool(nodes), id(network));
    fake.cloud().subnets.insert(id("hub"), (11, 7));
    assert_eq!(notices(&server.plan(&request(4, "hub")).await), [""; 0]);
    server.problem("BAD_SUBNET", &request(5, "hub")).await;
    server.problem("BAD_SUBNET", &request(1, "gone")).await;

    fake.break_action(NETWORK_USAGES, Fault::Forbidden);
    let plan = server.plan(&request(5, "closed")).await;
    assert_eq!(notices(&plan), ["UNCHECKED"]);
    assert_says(&plan["notices"][0], "Microsoft.Network/virtualNetworks/usages/read");
}
