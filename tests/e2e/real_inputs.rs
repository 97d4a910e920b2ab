//! Requests from a platform team's ordinary work, and messages that give the cause.

use serde_json::json;
use tonic::Code;
use zoneplan_core::{Specification, Zones};
use zoneplan_testkit::Fault;
use zoneplan_testkit::ec2::{Ec2, OFFERINGS};
use zoneplan_testkit::gcp::Gcp;

use crate::clusters::*;
use crate::harness::Setup;

fn running_main(machine_type: &str) -> String {
    format!(
        "pools: [{{name: main, main: true, machineTypes: [{machine_type}]}}],
         existing: [{{name: main, machineTypes: [{machine_type}], zones: [us-east-1a, us-east-1b, us-east-1e]}}]"
    )
}

#[tokio::test(flavor = "multi_thread")]
async fn validation_looks_at_a_running_main_pool_and_a_plan_says_that_it_does_not() {
    let server = Setup::builtin().serve().await;
    for (machine_type, zones) in [("m6i.large", "e"), ("nonsense.large", "a,b,e")] {
        let verdict = server.validate(&running_main(machine_type)).await;
        assert_eq!(
            (&verdict["valid"], notices(&verdict)),
            (&json!(true), vec!["OFFERING_WITHDRAWN"])
        );
        let notice = &verdict["notices"][0];
        assert_eq!(
            (text(&notice["nodePool"]), letters(&notice["zones"]).as_str()),
            ("main", zones)
        );
        assert_eq!(notice["machineTypes"], json!([machine_type]));
        assert_eq!(server.plan(&running_main(machine_type)).await["notices"], json!([]));
    }
    let grid =
        Setup::builtin().run("plan -", &cluster(&running_main("m6i.large")).to_string()).success();
    assert!(grid.contains("The main pool main is unchanged, so it was not checked."), "{grid}");
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn the_lookup_of_a_running_main_pool_fails_no_validation() {
    let (ec2, server) = on_aws(Ec2::default()).await;
    ec2.break_action(OFFERINGS, Fault::Fail);
    let verdict = server.validate(&running_main("m1.large")).await;
    assert_eq!((&verdict["valid"], notices(&verdict)), (&json!(true), vec!["UNCHECKED"]));
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn allowed_zones_permits_a_local_zone_and_does_not_ask_for_it() {
    let (_ec2, server) = on_aws(Ec2::default()).await;
    let request = |id: usize, ordinary: &str| {
        format!(
            "id: c{id}, allowedZones: [{ordinary}, us-east-1-bos-1a], pools: [
               {{name: main, main: true, machineTypes: [m1.large]}},
               {{name: edge, zones: [us-east-1-bos-1a], machineTypes: [m1.large]}}]"
        )
    };
    for id in 0..20 {
        let plan = server.plan(&request(id, "us-east-1a, us-east-1b, us-east-1c")).await;
        assert_eq!(layout(&plan), "+main@a,b,c +edge@-bos-1a");
    }
    let plan = server.plan(&request(0, "us-east-1a, us-east-1b")).await;
    assert_eq!(layout(&plan), "+main@-bos-1a,a,b +edge@-bos-1a");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_zone_may_be_given_by_its_id_wherever_it_is_given() {
    let server = Setup::builtin().serve().await;
    let retyped = |zone: &str| {
        format!(
            "pools: [{{name: p, machineTypes: [m6i.large]}}], existing: [{{name: p, machineTypes: [m5.large], zones: [{zone}]}}]"
        )
    };
    assert_eq!(layout(&server.plan(&retyped("use1-az1")).await), "~p@d");
    for foreign in ["us-west-2a", "usw2-az1"] {
        let verdict = server.validate(&retyped(foreign)).await;
        assert_eq!(reasons(&verdict), ["UNKNOWN_ZONE"]);
        assert_says(
            &verdict["problems"][0],
            &format!("{foreign}, of another region than us-east-1"),
        );
    }

    let trainium =
        |zone: &str| format!("pools: [{{name: p, machineTypes: [trn1.2xlarge], zones: [{zone}]}}]");
    assert_eq!(layout(&server.plan(&trainium("use1-az6")).await), "+p@c");
    server.problem("TOO_FEW_ZONES", &trainium("use1-az2")).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_zone_may_be_given_by_its_node_label_and_zero_is_none() {
    let (_azure, server) = on_azure().await;
    let user = "pools: [{name: user, machineTypes: [Standard_D2s_v5], perZone: {poolCount: 2}}]";
    let plan = server
        .plan(&format!("{ON_AZURE}, {user}, existing: [{{name: user1, zones: [eastus-1]}}]"))
        .await;
    assert_eq!((layout(&plan).as_str(), notices(&plan)), ("user1@1 +user2@2", vec![]));
    let plan = server.plan(&format!("{ON_AZURE}, {user}, excludedZones: [eastus-1]")).await;
    assert_eq!(layout(&plan), "+user2@2 +user3@3");
    let elsewhere = format!("{ON_AZURE}, {user}, existing: [{{name: user1, zones: [westus2-1]}}]");
    server.problem("UNKNOWN_ZONE", &elsewhere).await;

    let spread = async |zone: &str| {
        let fields = format!(
            "{ON_AZURE}, zones: ['{zone}'], strategy: SPREAD_STRATEGY_PER_ZONE, name: k, replicas: 1"
        );
        server.call("PlanSpread", yaml(&fields)).await
    };
    assert_malformed(spread("0").await, "\"0\" is no zone");
    assert_eq!(spread("eastus-1").await.unwrap(), spread("1").await.unwrap());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_per_zone_pool_adds_no_needless_zone() {
    let server = Setup::builtin().serve().await;
    let kafka = "{name: kafka, machineTypes: [r6i.xlarge], perZone: {poolCount: 3}}";
    let beside = format!(
        "pools: [{{name: main, main: true, machineTypes: [m6i.large]}}, {kafka}],
         existing: [{{name: main, zones: [us-east-1b, us-east-1c, us-east-1f]}}]"
    );
    assert_eq!(layout(&server.plan(&beside).await), "main@b,c,f +kafkab@b +kafkac@c +kafkaf@f");
    assert_eq!(
        layout(&server.plan(&format!("pools: [{kafka}]")).await),
        "+kafkaa@a +kafkab@b +kafkac@c"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_custom_type_that_cannot_exist_is_not_offered() {
    let mut gcp = Gcp::default();
    gcp.add_type("c3-standard-4", &["us-central1-a"], &Specification::new(4, 16_384));
    let (_gcp, server) = on_gcp(gcp).await;
    let request = |name: &str| format!("{ON_GCP}, pools: [{{name: p, machineTypes: [{name}]}}]");
    for name in ["c3-custom-4-8192", "n1-custom-1-921", "n2-custom-3-1000", "n2-custom-0-0"] {
        server.problem("NOT_OFFERED_IN_REGION", &request(name)).await;
    }
    server.plan(&request("n1-custom-1-1024")).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_zone_that_does_not_answer_is_planned_around_and_is_never_a_no() {
    let (_gcp, server) =
        on_gcp(Gcp { unreachables: vec!["zones/us-central1-c".into()], ..Gcp::default() }).await;
    let request = |more: &str| {
        format!("{ON_GCP}, pools: [{{name: p, machineTypes: [n2-standard-2], {more}}}]")
    };
    assert_eq!(layout(&server.plan(&request("zoneCount: 2")).await), "+p@a,b");
    for more in ["zoneCount: 3", "zones: [us-central1-c]"] {
        let status = server.try_plan(&request(more)).await.unwrap_err();
        assert!(
            status.code() == Code::Unavailable && status.message().contains("us-central1-c"),
            "{status:?}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_largest_plan_can_be_sent_back() {
    let server = Setup::builtin().serve().await;
    let mut request = cluster("pools: [{name: new, machineTypes: [m6i.large]}]");
    request["existing"] = (0..5_000)
        .map(|number| json!({"name": format!("old{number}"), "zones": ["us-east-1a"]}))
        .collect();
    for action in ["ACTION_CREATE", "ACTION_KEEP"] {
        let mut plan = server.call("PlanPools", json!({"cluster": request})).await.unwrap();
        assert_eq!(
            (items(&plan["nodePools"]).len(), text(&plan["nodePools"][0]["action"])),
            (5_001, action)
        );
        request["existing"] = plan["nodePools"].take();
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_problem_opens_with_what_is_wrong_with_the_zones_that_were_named() {
    let server = Setup::builtin().serve().await;
    let named = "pools: [{name: main, main: true, machineTypes: [m6i.large], zones: [us-east-1a, us-east-1b, us-east-1e]}]";
    let problem = server.problem("TOO_FEW_ZONES", named).await;
    assert_says(&problem, "Pool main needs 3 zones, but us-east-1e does not offer m6i.large");
    assert_says(&problem, "Add us-east-1c to the pool's zones");
    assert_eq!(letters(&problem["zones"]), "e");
    let growing = "pools: [{name: p, highAvailability: true, machineTypes: [m6i.large]}], existing: [{name: p, zones: [us-east-1e]}]";
    assert_says(
        &server.problem("NOT_OFFERED_IN_CURRENT_ZONE", growing).await,
        "cannot be given more zones",
    );

    let mut ec2 = Ec2::default();
    for region in ec2.regions.values_mut() {
        region.zones =
            Zones::new(region.zones.iter().filter(|zone| !zone.special).cloned()).unwrap();
    }
    let (_ec2, server) = on_aws(ec2).await;
    let pinned = "pools: [{name: p, machineTypes: [m1.large], zones: [us-east-1e]}]";
    assert_says(
        &server.problem("TOO_FEW_ZONES", pinned).await,
        "Pool p needs 1 zone, but us-east-1e is unavailable",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_problem_names_a_restriction_or_a_special_zone_and_reads_well_with_numbers() {
    let (azure, server) = on_azure().await;
    azure.cloud().add_size("Standard_E2", "eastus", &["2"], &Specification::new(2, 16_384));
    let request = |name: &str| {
        format!("{ON_AZURE}, pools: [{{name: p, main: true, machineTypes: [{name}]}}]")
    };
    for (name, reason, words) in [
        (
            "Standard_M8",
            "NOT_OFFERED_IN_REGION",
            "Standard_M8, which is restricted for this subscription in region eastus.",
        ),
        (
            "Standard_NC6",
            "TOO_FEW_ZONES",
            "restricted for this subscription in zone 1, which leaves only zones 2, 3.",
        ),
        ("Standard_E2", "TOO_FEW_ZONES", "Standard_E2 is offered in only zone 2."),
    ] {
        assert_says(&server.problem(reason, &request(name)).await, words);
    }

    let mut gcp = Gcp::default();
    gcp.add_type("a4-highgpu-8g", &["us-central1-ai1a"], &Specification::new(224, 4_063_232));
    let (_gcp, server) = on_gcp(gcp).await;
    let request = format!("{ON_GCP}, pools: [{{name: p, machineTypes: [a4-highgpu-8g]}}]");
    assert_says(
        &server.problem("TOO_FEW_ZONES", &request).await,
        "in only the special zone us-central1-ai1a.",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_display_name_works_and_a_missing_provider_or_region_gets_a_next_step() {
    let (_azure, server) = on_azure().await;
    let pools = "pools: [{name: p, main: true, machineTypes: [Standard_D2s_v5]}]";
    assert_eq!(
        layout(&server.plan(&format!("provider: azure, region: East US, {pools}")).await),
        "+p@1,2,3"
    );

    let server = Setup::new().serve().await;
    let answer = server.try_plan(&format!("{ON_AZURE}, {pools}")).await;
    assert_malformed(
        answer,
        "\"azure\" is not configured; there is aws. To ask it, give it `zonesDiscovery: true`",
    );
    let pools = "pools: [{name: p, machineTypes: [m6i.large]}]";
    let answer = server.try_plan(&format!("region: mx-central-1, {pools}")).await;
    assert_malformed(answer, "the snapshot has no region");
    let shown = server.plan(&format!("region: 'US East (N. Virginia)', {pools}")).await;
    assert_eq!(shown, server.plan(pools).await);
}
