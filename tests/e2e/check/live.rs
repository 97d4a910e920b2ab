//! `--live`, and what only a cloud can tell.

use serde_json::json;
use zoneplan_testkit::ec2::{Ec2, OFFERINGS, STANDARD, SUBNETS, ZONES};
use zoneplan_testkit::moto::Moto;
use zoneplan_testkit::{Fake, Fault};

use super::samples::{eksctl, list, shoot};
use super::{answers, assert_says, check, check_in, findings};
use crate::harness::{Setup, repository};

pub(super) fn live(url: &str) -> Setup {
    Setup::new().env("AWS_ENDPOINT_URL", url).flags("--live")
}

/// An account whose quota holds any one of the samples.
fn roomy() -> Ec2 {
    let mut cloud = Ec2::default();
    ["us-east-1", "us-west-2"].iter().for_each(|region| cloud.set_quota(region, STANDARD, 100));
    cloud
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs moto: tests/run"]
async fn moto_finds_what_the_snapshot_does() {
    let moto = Moto::start().await;
    let example = std::fs::read_to_string(repository("examples/eksctl.yaml")).unwrap();
    // moto has no quotas of EC2.
    let asked = check_in(&live(&moto.url), "-o json --ignore quota-unchecked", &example);
    assert_eq!(answers(&asked)[0]["source"]["kind"], "SOURCE_KIND_LIVE");
    assert_eq!(findings(&asked), findings(&check("-o json", &example)));
    check_in(&live(&moto.url), "--fix", &example).success();
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn every_command_takes_the_flag_and_a_providers_file_keeps_its_say() {
    let ec2 = Fake::start(Ec2::default()).await;
    let cluster =
        "{id: a, provider: aws, region: us-east-1, pools: [{name: b, machineTypes: [g1.large]}]}";
    let outcome = live(&ec2.url).run("plan -o json -", cluster);
    assert_eq!(outcome.err, "");
    assert_says(&outcome.success(), "SOURCE_KIND_LIVE");
    assert_eq!(ec2.calls(OFFERINGS)[0].account, "ambient");

    let listed = live(&ec2.url).file("providers", "aws: {regions: {us-east-1: {zones: [a]}}}");
    let outcome = listed.run("plan -o json -", cluster);
    assert_says(&outcome.err, "--live does not ask aws");
    assert_says(&outcome.success(), "SOURCE_KIND_STATIC");
    assert_eq!(live(&ec2.url).run("plan - --snapshot builtin", cluster).code, 2);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_fleet_costs_one_lookup_for_each_account_and_region() {
    let ec2 = Fake::start(roomy()).await;
    let member = |number: usize| {
        let (region, machine_type) = (["us-east-1", "us-west-2"][number % 2], number / 40 + 1);
        let mut shoot =
            shoot(&format!("s{number}"), region, &format!("m{machine_type}.large"), "abc");
        shoot["spec"]["credentialsBindingName"] = ["a", "b", "c"][number % 3].into();
        shoot
    };
    let fleet = list((0..200).map(member)).to_string();
    let out = check_in(&live(&ec2.url), "", &fleet).success();
    assert_says(
        &out,
        "The default credentials answered, also where a cluster names its own account",
    );
    assert_eq!((ec2.calls(OFFERINGS).len(), ec2.calls(ZONES).len()), (2, 2));

    let setup = live(&ec2.url).file("accounts", "aws: {a: {secretDir: a}, b: {secretDir: b}}");
    ["a", "b"].iter().for_each(|name| setup.aws_secret(name, name, "test"));
    let outcome = check_in(&setup, "", &fleet);
    assert_says(&outcome.out, "Checked 134 clusters: no problems, 66 errors. Could not check 66");
    assert_eq!(ec2.calls(OFFERINGS).len(), 2 + 4);
    assert_says(&check_in(&setup, "--account b", &fleet).success(), "Checked 200 clusters");
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_long_fleet_asks_again_only_for_the_types_that_come_late() {
    let ec2 = Fake::start(roomy()).await;
    let member = |number: usize| {
        let machine_type = ["m1.large", "m2.large", "m3.large"][number % 2 + number / 999];
        shoot(&format!("s{number}"), "us-east-1", machine_type, "abc")
    };
    let out = check_in(&live(&ec2.url), "", &list((0..1_000).map(member)).to_string()).success();
    assert_says(&out, "Checked 1000 clusters");
    assert_eq!(ec2.calls(OFFERINGS).len(), 2);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn files_share_a_lookup_in_a_check_and_in_a_fix() {
    for flags in ["", "--fix"] {
        let mut cloud = Ec2::default();
        cloud.set_quota("us-east-1", STANDARD, 64);
        let ec2 = Fake::start(cloud).await;
        let setup = live(&ec2.url);
        let member = |number| shoot("shop", "us-east-1", &format!("m{number}.large"), "abc");
        setup.write("a.json", member(1).to_string());
        setup.write("b.json", member(2).to_string());
        let outcome = check_in(&setup, &format!("{flags} a.json b.json"), &member(3).to_string());
        assert_says(&outcome.success(), "Checked 3 clusters");
        assert_eq!(ec2.calls(OFFERINGS).len(), 1, "{flags}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn files_that_do_not_fit_in_memory_together_are_all_checked() {
    let ec2 = Fake::start(roomy()).await;
    let setup = live(&ec2.url);
    let large = shoot("shop", "us-east-1", "m1.large", "abc").to_string() + &" ".repeat(5 << 20);
    ["a.json", "b.json"].iter().for_each(|name| setup.write(name, &large));
    assert_says(&check_in(&setup, "a.json b.json", &large).success(), "Checked 3 clusters");
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn with_two_accounts_and_none_named_a_file_and_a_request_are_treated_alike() {
    let ec2 = Fake::start(Ec2::default()).await;
    let setup = live(&ec2.url).file("accounts", "aws: {a: {secretDir: a}, b: {secretDir: b}}");
    ["a", "b"].iter().for_each(|name| setup.aws_secret(name, name, "test"));
    let group = "availabilityZones: [1a, 1b]";
    let file =
        eksctl(&format!("{group}\nnodeGroups: [{{name: g, instanceType: g1.large, {group}}}]"));
    let request = "{id: shop, provider: aws, region: us-east-1, \
                   existing: [{name: g, machineTypes: [g1.large], zones: [us-east-1a, us-east-1b]}]}";
    for text in [&file, request] {
        assert_says(
            &check_in(&setup, "", text).success(),
            "where no account is named: pass --account",
        );
        assert_says(&check_in(&setup, "--strict", text).out, "problem[zone-names-unchecked]");
        assert_says(&check_in(&setup, "--account b", text).out, "problem[type-not-in-zone]");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cloud_that_refuses_is_not_asked_for_each_cluster() {
    let ec2 = Fake::start(Ec2::default()).await;
    let fleet = list((0..200).map(|_| shoot("shop", "us-east-1", "m1.large", "abc"))).to_string();
    for fault in [Fault::BadCredentials, Fault::Fail] {
        ec2.break_with(fault);
        let (before, outcome) = (ec2.call_count(), check_in(&live(&ec2.url), "", &fleet));
        assert_eq!(outcome.code, 2);
        assert_says(&outcome.out, "Could not check 200 clusters.");
        let calls = ec2.call_count() - before;
        assert!(calls < 100, "{fault:?}: {calls} calls for 200 clusters of two lookups each");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn only_a_new_cluster_needs_quota_and_addresses() {
    let mut cloud = Ec2::default();
    cloud.set_quota("us-east-1", STANDARD, 8);
    cloud.add_subnet("subnet-0a", "us-east-1a", "vpc-1", 2);
    cloud.add_subnet("subnet-0c", "us-east-1c", "vpc-1", 100);
    let ec2 = Fake::start(cloud).await;
    let setup = live(&ec2.url);
    let found = |flags: &str, keys: [&str; 2], group: &str| {
        let [one, two] = keys;
        let file = eksctl(&format!(
            "vpc: {{subnets: {{public: {{{one}: {{id: subnet-0a}}, {two}: {{id: subnet-0c}}}}}}}}\n\
             nodeGroups: [{{name: a, {group}}}]"
        ));
        findings(&check_in(&setup, &format!("-o json {flags}"), &file))
    };
    let large = "instanceType: m1.large, minSize: 4, desiredCapacity: 6";
    for keys in [["1a", "1c"], ["one", "two"]] {
        assert_eq!(found("", keys, large), [""; 0]);
        assert_eq!(
            found("--new", keys, large),
            ["5 BAD_SUBNET a@us-east-1a", "5 QUOTA_EXCEEDED a"]
        );
        assert_eq!(
            found("", keys, "instanceType: g1.large, minSize: 0"),
            ["5 FEWER_ZONES a@us-east-1a"]
        );
    }
    let pinned =
        found("", ["one", "two"], "instanceType: g1.large, minSize: 0, subnets: [one, two]");
    assert_eq!(pinned, ["5 NOT_OFFERED_IN_CURRENT_ZONE a@us-east-1a"]);

    let worker = shoot("shop", "us-east-1", "m1.large", "abc").to_string();
    let quota = &answers(&check_in(&setup, "--new -o json", &worker))[0]["quotas"][0];
    assert_eq!((&quota["needed"], &quota["neededAtMax"]), (&json!(6), &json!(12)));
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn subnets_are_where_the_cloud_says_whatever_the_file_does() {
    let mut cloud = Ec2::default();
    for (id, zone, vpc) in [("a", "a", 1), ("a2", "a", 1), ("c", "c", 1), ("far", "b", 2)] {
        let (id, zone) = (format!("subnet-{id}"), format!("us-east-1{zone}"));
        cloud.add_subnet(&id, &zone, &format!("vpc-{vpc}"), 100);
    }
    let ec2 = Fake::start(cloud).await;
    let run = |subnets: &str, zones: &str| {
        let group = format!("{{name: g, instanceType: m1.large, availabilityZones: [{zones}]}}");
        let file = format!("vpc: {{subnets: {{{subnets}}}}}\nnodeGroups: [{group}]");
        check_in(&live(&ec2.url), "", &eksctl(&file))
    };
    for (subnets, zones, cause) in [
        ("public: {x: {id: subnet-a}, y: {id: subnet-a2}}", "", "EKS needs two zones"),
        ("public: {x: {id: subnet-a}}, private: {y: {id: subnet-c}}", "1c", "no public subnet in"),
        (
            "public: {1a: {id: subnet-a}, 1b: {id: subnet-c}}",
            "",
            "is in us-east-1c, not us-east-1b",
        ),
        (
            "public: {1a: {id: subnet-a}, 1b: {id: subnet-0}}",
            "",
            "subnet-0, which this account does not have",
        ),
        ("public: {x: {id: subnet-a}, y: {id: subnet-far}}", "", "a cluster is in one"),
    ] {
        let outcome = run(subnets, zones);
        assert_says(&outcome.out, cause);
        assert_says(&outcome.out, "1 cluster: 1 problem.");
    }

    ec2.break_action(SUBNETS, Fault::Forbidden);
    let trusted = run("public: {1a: {id: subnet-a}, 1c: {id: subnet-c}}", "").success();
    assert_says(&trusted, "ec2:DescribeSubnets");
    assert_eq!(run("public: {x: {id: subnet-a}, y: {id: subnet-c}}", "").code, 2);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_minimum_above_the_whole_limit_fails_unless_it_is_known_to_run() {
    let mut cloud = Ec2::default();
    cloud.set_quota("us-east-1", STANDARD, 8);
    cloud.run("us-east-1", "m1.large", 4);
    let ec2 = Fake::start(cloud).await;
    let setup = live(&ec2.url);
    let groups = |nodes: u32| {
        eksctl(&format!(
            "nodeGroups: [{{name: a, instanceType: m1.large, minSize: 2, maxSize: 9}}, \
             {{name: b, instanceType: m1.large, minSize: {nodes}, maxSize: 9}}]"
        ))
    };
    // The four that run may be these very nodes.
    check_in(&setup, "", &groups(2)).success();
    let over = check_in(&setup, "", &groups(3));
    assert_says(&over.out, "Node pools a, b together need 10 of the quota");
    assert_says(&over.out, "whose whole limit is 8");
    assert_eq!(over.code, 1);
    check_in(&setup, "--base file.yaml", &groups(3)).success();

    let mut running = shoot("shop", "us-east-1", "m1.large", "abc");
    running["spec"]["provider"]["workers"][0]["minimum"] = 6.into();
    assert_eq!(check_in(&setup, "", &running.to_string()).code, 1);
    running["status"] = json!({"seedName": "aws"});
    check_in(&setup, "", &running.to_string()).success();
}
