//! What a snapshot can prove, and what is checked with more sources, or with none.

use serde_json::json;
use zoneplan_testkit::ec2::{Ec2, SUBNETS};
use zoneplan_testkit::{Fake, Fault, shared_file};

use super::live::live;
use super::samples::eksctl;
use super::{
    answers, assert_says, azure_snapshot, check, check_in, node_pool, on_azure, rules, with_class,
};
use crate::harness::Setup;

fn in_region(region: &str, machine_type: &str) -> String {
    eksctl(&format!("nodeGroups: [{{name: a, instanceType: {machine_type}}}]"))
        .replace("us-east-1", region)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_spelling_is_advised_only_if_no_other_is_as_near() {
    let said = |name| check("", &in_region("us-east-2", name)).out;
    assert_says(&said("m5.larg"), "help: Use m5.large");
    let unclear = said("m5.3xlarge");
    assert_says(&unclear, "The nearest spellings are");
    assert!(!unclear.contains("help: Use"), "{unclear}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_type_that_may_have_arrived_is_a_notice_and_an_old_or_misspelt_one_a_problem() {
    let cases = [
        ("notice", "p6-b200.48xlarge m10i.large q1.xlarge m9zz.large"),
        (
            "problem",
            "m4.large p3.2xlarge dl1.24xlarge m8g.lage m8g.3xlarge c52.xlarge m10i.lage m5x.large",
        ),
    ];
    for (level, names) in cases {
        for name in names.split(' ') {
            let outcome = check("-o json", &in_region("eu-south-2", name));
            assert_eq!(rules(&outcome), [format!("{level} type-not-in-region")], "{name}");
            assert_says(&outcome.out, "The snapshot is of 2026-12-07");
            let found =
                rules(&check("-o json --region eu-south-2", &with_class(&format!("type={name}"))));
            assert_eq!(found, [format!("{level} launches-nothing")], "{name}");
        }
    }
    for (requirements, level) in [
        ("family=m10g", "notice"),
        ("category=m generation=10", "notice"),
        ("family=m10g size=lage", "problem"),
        ("family=m10g category=c", "problem"),
        ("family=m8g arch=amd64", "problem"),
    ] {
        let found = rules(&check("-o json", &with_class(requirements)));
        assert_eq!(found, [format!("{level} launches-nothing")], "{requirements}");
    }
    assert_eq!(check("--strict", &in_region("eu-south-2", "m10i.large")).code, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn check_cluster_doubts_what_check_does_and_a_plan_still_refuses() {
    let server = Setup::builtin().serve().await;
    let cluster = |region: &str, list: &str, machine_type: &str| {
        let pool =
            json!({"name": "a", "machineTypes": [machine_type], "zones": [format!("{region}a")]});
        json!({"id": "shop", "provider": "aws", "region": region, list: [pool]})
    };
    let ask = async |cluster| server.call("CheckCluster", json!({"cluster": cluster})).await;
    let new_type = ask(cluster("us-east-2", "existing", "m10i.large")).await.unwrap();
    assert_eq!(
        (&new_type["valid"], &new_type["notices"][0]["rule"]),
        (&json!(true), &json!("type-not-in-region"))
    );
    let new_region = ask(cluster("eu-west-4", "existing", "m5.large")).await.unwrap();
    assert_says(
        &new_region["notices"][0]["message"].to_string(),
        "of 2026-12-07 has no region eu-west-4",
    );
    assert!(ask(cluster("eu-wset-1", "existing", "m5.large")).await.is_err());

    let mut running = cluster("us-east-2", "existing", "p3.2xlarge");
    assert_eq!(ask(running.clone()).await.unwrap()["problems"][0]["rule"], "type-not-in-region");
    running["existing"][0]["nodes"] = 2.into();
    assert_eq!(ask(running).await.unwrap()["valid"], true);

    for (region, machine_type) in [("us-east-2", "m10i.large"), ("eu-west-4", "m5.large")] {
        let request = json!({"cluster": cluster(region, "pools", machine_type)});
        assert!(server.call("PlanPools", request).await.is_err());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_region_that_the_snapshot_lacks_is_not_checked_unless_it_is_misspelt() {
    for region in ["eu-west-4", "cn-north-1", "us-gov-west-1"] {
        let found = rules(&check("-o json", &in_region(region, "m5.large")));
        assert!(found.contains(&"notice offerings-unchecked".to_owned()), "{found:?}");
        assert_eq!(check("", &in_region(region, "m5.large")).code, 0);
        assert_eq!(check("", &in_region(region, "m5.lage")).code, 1);
        check("", &in_region(region, "p3.2xlarge")).success();
        check(&format!("--region {region}"), &with_class("family=p3")).success();
        assert_eq!(
            check(&format!("--region {region}"), &with_class("family=m6i arch=arm64")).code,
            1
        );
    }
    for region in
        ["eu-wset-1", "ue-west-1", "us-east1", "us-east-1a", "frankfurt", "us_east_1", "us-east-01"]
    {
        assert_eq!(check("", &in_region(region, "m5.large")).code, 2, "{region}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cloud_with_no_source_gets_the_rules_that_need_none() {
    let sound = on_azure("Standard_D4s_v5", "1, 2");
    assert_eq!(rules(&check("-o json", &sound)), ["notice offerings-unchecked"]);
    for (faulty, rule) in [
        (sound.replace("name: web", "name: far-too-long-for-gardener"), "node-pool-name"),
        (sound.clone() + "    infrastructureConfig: {zoned: false}", "zonal-and-non-zonal"),
        (sound.clone() + "  networking: {pods: 10.0.0.0/24}", "pod-range-too-small"),
        (on_azure("Standard_D4s_v5", "1, eastus-2"), "unknown-zone"),
    ] {
        assert_eq!(rules(&check("-o json", &faulty))[0], format!("problem {rule}"));
    }
    let setup = Setup::new();
    setup.write("old.yaml", &sound);
    let moved = check_in(&setup, "-o json --base old.yaml", &on_azure("Standard_D4s_v5", "1, 3"));
    assert_eq!(rules(&moved)[0], "problem requires-replacement");

    let pools = "{id: a, provider: gcp, region: us-west1, pools: [{name: a, machineTypes: [n2-standard-4], zoneCount: 3}]}";
    assert_eq!(rules(&check("-o json", pools)), ["notice offerings-unchecked"]);
    assert_says(
        &check("", &sound.replace("type: azure", "type: azur")).err,
        "the nearest is azure",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn several_snapshots_answer_together_and_azures_numbers_may_be_another_subscriptions() {
    let setup = Setup::new().file("snapshot", azure_snapshot());
    let gpu = |zones| on_azure("Standard_NC4as_T4_v3", zones);
    let both = format!("{}---\n{}", gpu("1"), in_region("us-east-2", "m5.lage"));
    for flags in ["", "--snapshot snapshot --snapshot builtin"] {
        let outcome = check_in(&setup, &format!("-o json {flags}"), &both);
        assert_eq!(
            rules(&outcome),
            ["problem depends-on-zone-names", "problem type-not-in-region"]
        );
        assert_says(&outcome.out, "This holds if 1 is westeurope-az1 in your subscription");
    }
    assert_eq!(rules(&check_in(&setup, "-o json", &gpu("1, 2"))), ["problem type-not-in-zone"]);
    assert_says(
        &check_in(&setup, "", &gpu("3")).success(),
        "1 node pool passed only by the snapshot's",
    );

    let zones = [(1, 3), (2, 1), (3, 2)].map(|(own, real)| json!({"logicalZone": own.to_string(), "physicalZone": format!("westeurope-az{real}")}));
    let locations =
        json!([{"name": "westeurope", "availabilityZoneMappings": zones}, {"name": "global"}]);
    let setup = setup.file("zone-ids", locations.to_string());
    assert_eq!(rules(&check_in(&setup, "-o json", &gpu("1"))), [""; 0]);
    assert_eq!(rules(&check_in(&setup, "-o json", &gpu("3"))), ["problem type-not-in-zone"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_snapshot_of_another_cloud_vouches_for_no_name_of_aws() {
    let setup = Setup::new().file("snapshot", azure_snapshot());
    let text = eksctl(
        "availabilityZones: [1a, 1b, 1d]\nnodeGroups: [{name: a, instanceType: inf2.xlarge, availabilityZones: [1d]}]",
    );
    assert_says(&check_in(&setup, "--fix", &text).out, "not fixed: --zone-ids does not list");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs shared/data: tests/run"]
async fn shared_data_a_real_snapshot_of_azure_is_sure_only_of_the_old() {
    let snapshot = std::fs::read(shared_file("azure/sizes.snapshot.json.gz")).unwrap();
    let setup = Setup::new().file("snapshot", snapshot);
    for (machine_type, zones, expected) in [
        ("Standard_D4s_v5", "1, 2", None),
        ("Standard_NP10s", "2", Some("problem depends-on-zone-names")),
        ("Standard_NP10s", "1, 2", Some("problem type-not-in-zone")),
        ("Standard_D4s_v9", "1", Some("notice type-not-in-region")),
        ("Standard_D5s_v5", "1", Some("problem type-not-in-region")),
    ] {
        let found = rules(&check_in(&setup, "-o json", &on_azure(machine_type, zones)));
        assert_eq!(found, Vec::from_iter(expected), "{machine_type}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_region_that_is_given_is_only_for_its_own_cloud() {
    let on_aks = node_pool("web", "zone=eastus-1")
        .replace("karpenter.k8s.aws, kind: EC2", "karpenter.azure.com, kind: AKS");
    let outcome =
        check("--region us-east-1", &format!("{on_aks}---\n{}", with_class("zone=us-east-2a")));
    assert_says(&outcome.out, "names the zone us-east-2a, which the snapshot of region us-east-1");
    assert_says(&outcome.out, "Checked 2 NodePools: 1 problem.");
    assert_says(&check("--region eastus", &with_class("")).success(), "spelt as another cloud's");
    for misspelt in ["eu-west3", "euwest3"] {
        assert_eq!(check(&format!("--region {misspelt}"), &with_class("")).code, 2);
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn live_checks_no_less_than_a_snapshot() {
    let ec2 = Fake::start(Ec2::default()).await;
    let setup = live(&ec2.url);
    let empty = check_in(&setup, "-o json", &with_class("family=m6i arch=arm64"));
    assert_eq!(rules(&empty), ["problem launches-nothing"]);

    let text = in_region("us-east-1", "m1.large");
    let asked = check_in(&setup, "-o json --snapshot builtin", &text);
    assert_eq!(answers(&asked)[0]["source"]["kind"], "SOURCE_KIND_LIVE");
    ec2.break_with(Fault::BadCredentials);
    assert_eq!(check_in(&setup, "", &text).code, 2);
    let recorded = check_in(&setup, "--snapshot builtin", &text).success();
    assert_says(&recorded, "A snapshot answered in the place of aws");
    assert_eq!(check_in(&setup, "--snapshot builtin --strict", &text).code, 1);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_class_of_many_selectors_costs_one_listing_for_ids_and_one_for_tags() {
    let mut cloud = Ec2::default();
    for number in 0..64 {
        let id = format!("subnet-{number:04}");
        cloud.add_subnet(&id, "us-east-1a", "vpc-1", 100);
        cloud.tag_subnet(&id, "number", &number.to_string());
    }
    let ec2 = Fake::start(cloud).await;
    for term in ["{id: subnet-00NN}", "{tags: {number: 'NN'}}"] {
        let terms = Vec::from_iter((0..64).map(|it| term.replace("NN", &format!("{it:02}"))));
        let spec = format!("spec: {{subnetSelectorTerms: [{}], ", terms.join(", "));
        let (text, earlier) = (
            with_class("family=g1").replace("spec: {ami", &(spec + "ami")),
            ec2.calls(SUBNETS).len(),
        );
        let outcome = check_in(&live(&ec2.url), "--region us-east-1", &text);
        assert_says(&outcome.out, "none meets its class's subnets in us-east-1a");
        assert_eq!(ec2.calls(SUBNETS).len() - earlier, 1);
    }
}
