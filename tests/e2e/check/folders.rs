//! Which files a run reads, and its flags that name files.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::samples::{eksctl, shoot};
use super::{answers, assert_says, check, check_in};
use crate::clusters::text;
use crate::harness::Setup;

fn checked(setup: &Setup, arguments: &str) -> Vec<String> {
    let outcome = setup.run(&format!("check -o json --allow-empty {arguments}"), "");
    assert_eq!(outcome.code, 0, "{}", outcome.err);
    answers(&outcome).iter().map(|answer| text(&answer["file"]).to_owned()).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn links_are_followed_once_and_a_dangling_one_matters_if_it_would_be_read() {
    let setup = Setup::new();
    for name in ["fleet/a.yaml", "elsewhere/b.yaml", "c.txt"] {
        setup.write(name, eksctl(""));
    }
    let links = [
        ("../elsewhere", "again"),
        ("../elsewhere", "far"),
        ("../c.txt", "c.yaml"),
        (".", "loop"),
        ("gone", ".#lock.yaml"),
    ];
    for (target, name) in links {
        symlink(target, setup.path("fleet").join(name)).unwrap();
    }
    assert_eq!(checked(&setup, "fleet"), ["fleet/a.yaml", "fleet/again/b.yaml", "fleet/c.yaml"]);

    symlink("../gone", setup.path("fleet/old")).unwrap();
    assert_eq!(checked(&setup, "fleet").len(), 3);
    symlink("../gone", setup.path("fleet/old.yaml")).unwrap();
    for (named, link) in [("fleet", "old.yaml"), ("fleet/old", "old")] {
        let outcome = setup.run(&format!("check {named}"), "");
        assert_says(
            &outcome.err,
            &format!("{link}: it is a link to ../gone, which does not exist"),
        );
        assert_eq!(outcome.code, 2);
    }
    assert_eq!(checked(&setup, "fleet --exclude old.yaml").len(), 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn files_are_excluded_by_the_rules_of_gitignore_even_if_they_are_named() {
    let setup = Setup::new();
    for name in ["f/a.yaml", "f/dev/b.yaml", "f/dev/c.yaml"] {
        setup.write(name, eksctl(""));
    }
    assert_eq!(checked(&setup, "f --exclude dev/"), ["f/a.yaml"]);
    assert_eq!(
        checked(&setup, "./f --exclude f/dev/* --exclude !c.yaml"),
        ["./f/a.yaml", "./f/dev/c.yaml"]
    );
    let absolute = setup.path("f/dev/b.yaml");
    assert_eq!(
        checked(&setup, &format!("f/dev/c.yaml {} --exclude ./f/dev", absolute.display())),
        [""; 0]
    );
    assert_eq!(checked(&setup, "f --exclude /dev").len(), 3);
    assert_says(&setup.run("check f --exclude {a", "").err, "error: --exclude: ");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_terraform_file_is_told_what_to_pass_instead() {
    let setup = Setup::new();
    setup.write("main.tf", "resource \"aws_eks_cluster\" \"this\" {}");
    let outcome = setup.run("check main.tf --allow-empty", "");
    assert_says(&outcome.err, "terraform show -json");
    assert_eq!(outcome.code, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn many_files_and_clusters_come_out_in_their_order() {
    let setup = Setup::new();
    let names = Vec::from_iter((100..400).map(|number| format!("s{number}")));
    for some in names.chunks(75) {
        let shoots = some.iter().map(|name| shoot(name, "us-east-1", "m6i.large", "abc"));
        setup.write(&format!("f/{}.json", some[0]), json!(Vec::from_iter(shoots)).to_string());
    }
    let found = answers(&setup.run("check -o json f", ""));
    assert_eq!(Vec::from_iter(found.iter().map(|answer| text(&answer["id"]))), names);
}

#[tokio::test(flavor = "multi_thread")]
async fn zone_ids_make_the_snapshot_answer_in_the_accounts_names() {
    let listing = |ids: [u8; 6]| {
        let zones = ('a'..='f').zip(ids).map(|(letter, id)| {
            json!({"ZoneName": format!("us-east-1{letter}"), "ZoneId": format!("use1-az{id}"), "State": "available"})
        });
        json!({"AvailabilityZones": Vec::from_iter(zones)}).to_string()
    };
    let (setup, worker) =
        (Setup::new(), |zones| shoot("shop", "us-east-1", "m6i.large", zones).to_string());
    // use1-az3 lacks the type. It is the snapshot's us-east-1e, and this account's us-east-1a.
    setup.write("mine.json", listing([3, 1, 2, 4, 5, 6]));
    setup.write("other.json", listing([1, 2, 3, 4, 5, 6]));
    assert_says(
        &check("", &worker("abc")).success(),
        "1 node pool passed only by the snapshot's zone names",
    );
    let mine = check_in(&setup, "--zone-ids mine.json", &worker("abc")).out;
    assert_says(&mine, "problem[type-not-in-zone]: shop: us-east-1a does not offer m6i.large");
    assert!(
        !check_in(&setup, "--zone-ids mine.json", &worker("bce")).success().contains("zone names")
    );

    for (flags, cause) in [
        ("--zone-ids mine.json --zone-ids other.json", "the lists are of two accounts"),
        ("--zone-ids file.yaml", "It must be the output of: aws ec2 describe-availability-zones"),
    ] {
        assert_says(&check_in(&setup, flags, &worker("abc")).err, cause);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_region_is_given_to_documents_that_have_none() {
    let file = eksctl("nodeGroups: [{name: a, instanceType: g5.xlarge}]");
    let regionless = file.replace(", region: us-east-1", "");
    assert_eq!(check("", &regionless).code, 2);
    check("--region us-east-2", &regionless).success();
    check("--region nowhere", &file).success();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rule_can_be_looked_up_and_ignored_and_an_unknown_one_is_refused() {
    let rules = |name: &str| Setup::new().run(&format!("rules {name}"), "");
    assert_says(&rules("").success(), "\nunknown-zone ");
    assert_says(&rules("Unknown-Zone").success(), "# zoneplan: ignore[unknown-zone]");
    let file = shoot("shop", "us-east-2", "c5ad.large", "abc").to_string();
    assert_eq!(check("", &file).code, 1);
    assert_says(
        &check("--ignore shortage,type-not-in-zone", &file).success(),
        "Ignored 1 finding.",
    );
    for outcome in [rules("unknown-zones"), check("--ignore unknown-zones", &file)] {
        assert_says(&outcome.err, "the nearest is unknown-zone");
        assert_eq!(outcome.code, 2);
    }
}
