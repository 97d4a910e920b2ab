//! `.zoneplan.yaml`, which is a stored format.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};

use super::samples::eksctl;
use super::{answers, assert_says, azure_snapshot, node_class, node_pool, on_azure, rules};
use crate::harness::{Outcome, Setup, repository};

fn format_1() -> String {
    fs::read_to_string(repository("tests/fixtures/settings.yaml")).unwrap()
}

/// A repository with those settings. Its one NodePool has no type in prod's zone.
fn fleet() -> Setup {
    let setup = Setup::new();
    setup.write(".git/HEAD", "");
    setup.write(".zoneplan.yaml", format_1());
    setup.write("ci/azure.json.gz", azure_snapshot());
    let zone = json!({"ZoneName": "us-east-1a", "ZoneId": "use1-az3"});
    setup.write("ci/zone-ids.json", json!({"AvailabilityZones": [zone]}).to_string());
    setup.write("apps/pool.yaml", node_pool("${CLUSTER}-gpu", "family=g5 zone=${ZONE}"));
    setup.write("clusters/prod/class.yaml", node_class("al2023"));
    setup.write("clusters/dev/class.yaml", node_class("bottlerocket"));
    setup.write("archive/old.yaml", "kind: ClusterConfig\napiVersion: eksctl.io/v1alpha5\n[cut");
    setup
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_is_checked_in_each_of_its_clusters_from_any_folder() {
    let setup = fleet();
    for (folder, path) in [("", "."), ("clusters/dev", "../..")] {
        let mut command = setup.command();
        command.current_dir(setup.path(folder)).args(["check", path, "--strict"]);
        let outcome = Outcome::of(&mut command, "");
        assert_says(&outcome.out, "problem[launches-nothing]: prod: NodePool prod-gpu");
        assert_says(&outcome.out, "apps/pool.yaml:11:");
        assert_says(&outcome.out, "Checked 2 NodePools: 1 problem.");
    }
    let names =
        answers(&setup.run("check . -o json", "")).into_iter().map(|it| it["cluster"].clone());
    assert_eq!(Vec::from_iter(names), ["prod", "dev"]);
    // Outside a repository, the folders above may be anybody's.
    fs::remove_dir_all(setup.path(".git")).unwrap();
    let mut command = setup.command();
    command.current_dir(setup.path("apps")).args(["check", "."]);
    assert_says(&Outcome::of(&mut command, "").success(), "Checked 1 NodePool: no problems");
    assert_eq!(Outcome::of(command.args(["--config", "../.zoneplan.yaml"]), "").code, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn links_put_a_file_in_each_cluster_that_has_one() {
    let setup = fleet();
    fs::rename(setup.path("apps"), setup.path("base")).unwrap();
    symlink("../../base", setup.path("clusters/prod/pools")).unwrap();
    symlink("../../base/pool.yaml", setup.path("clusters/dev/pool.yaml")).unwrap();
    assert_says(&setup.run("check .", "").out, "Checked 2 NodePools: 1 problem.");
}

#[tokio::test(flavor = "multi_thread")]
async fn every_key_of_format_1_takes_effect_and_flags_override_it() {
    let setup = fleet();
    let found = |flags: &str, text: &str| {
        setup.write("clusters/prod/file.yaml", text);
        rules(&setup.run(&format!("check clusters/prod -o json {flags}"), ""))
    };
    let crowded = eksctl("availabilityZones: [1b, 1c]\nnodeGroups: [{name: a, maxSize: 2000}]");
    assert_eq!(found("", &crowded), ["problem addresses-below-max"]);
    assert_eq!(found("--ignore addresses-below-max", &crowded), [""; 0]);

    let off = node_pool("web", "") + "  limits: {cpu: 0}\n";
    assert_eq!(found("", &off), [""; 0]);
    assert_eq!(found("--deny switched-off", &off), ["problem switched-off"]);

    let in_ohio = node_pool("web", "zone=us-east-2a");
    assert_eq!(found("", &in_ohio), ["problem unknown-zone"]);
    assert_eq!(found("--region us-east-2", &in_ohio), [""; 0]);

    assert_eq!(found("", &on_azure("Standard_D4s_v5", "1, 4")), ["problem unknown-zone"]);
    let in_az3 =
        eksctl("availabilityZones: [1a, 1b, 1c]\nnodeGroups: [{name: a, instanceType: t2.large}]");
    assert_eq!(found("", &in_az3)[0], "problem control-plane-zone-refused");

    let uneven = "availabilityZones: [1b, 1c, 1d]\nnodeGroups: [{name: a, availabilityZones: [1b], \
                  minSize: 9}, {name: b, availabilityZones: [1c], minSize: 1}]";
    setup.write("uneven.yaml", eksctl(uneven));
    assert_says(&setup.run("check uneven.yaml", "").success(), "Ignored 1 finding");
}

const BAD: [(&str, &str); 11] = [
    ("exlude: [a]", "1: exlude: is not a key: the nearest is exclude"),
    ("ignore: [zone-los]", "the nearest is zone-loss"),
    ("version: 2", "this release reads only version 1"),
    ("- a", "must be a map"),
    ("clusters: [{name: a}]", "clusters[0]: needs `paths`"),
    ("clusters: [{paths: [a]}]", "clusters[0]: needs a `name`"),
    ("clusters: [{name: a, paths: [a], run: b}]", "there are name, paths, region"),
    ("clusters: [{name: a, paths: [a], region: US East}]", "is not a region"),
    ("clusters: [{name: a, paths: [a], variables: {'${A}': b}}]", "is no variable's name"),
    ("clusters: [{name: a, paths: [a], whole: maybe}]", "must be true or false"),
    ("exclude: ['']", "is no pattern"),
];

#[tokio::test(flavor = "multi_thread")]
async fn bad_settings_fail_check_and_check_config_alike() {
    let setup = fleet();
    let more = [
        ("{ignore: [zone-loss], deny: [zone-loss]}", "which `ignore` has too"),
        ("clusters: [{name: a, paths: [a]}, {name: a, paths: [b]}]", "is listed twice"),
        ("clusters: [{name: a, paths: [a], variables: {A: \"b\\nc\"}}]", "must be one line"),
        ("exclude:\n- !archive/\n", "quotes around what starts with !"),
        ("snapshots: [gone.gz]", "gone.gz: No such file"),
        ("zoneIds: [apps/pool.yaml]", "is not JSON"),
    ];
    for (text, cause) in BAD.into_iter().chain(more) {
        setup.write(".zoneplan.yaml", text);
        for command in ["check apps", "check-config"] {
            let outcome = setup.run(command, "");
            assert_says(&outcome.err, cause);
            assert_eq!((outcome.code, &*outcome.out), (2, ""), "{text}");
        }
    }
    setup.write(".zoneplan.yaml", "clusters: [{name: typo, paths: [app/]}]");
    let outcome = setup.run("check-config", "");
    assert_says(&outcome.err, "The paths of cluster typo have no YAML or JSON file");
    assert_says(&outcome.success(), ".zoneplan.yaml.");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs jsonschema: tests/run"]
async fn the_schema_has_every_rule_and_agrees_with_the_reader() {
    let path = repository("docs/zoneplan.schema.json");
    let schema: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let names = Vec::from_iter(zoneplan_core::Rule::ALL.iter().map(|rule| rule.name()));
    assert_eq!(schema["definitions"]["rule"]["enum"], json!(names));

    let is_valid = |text: &str| {
        const VALIDATE: &str = "import json, sys, jsonschema\n\
            jsonschema.validate(json.load(sys.stdin), json.load(open(sys.argv[1])))";
        let settings = serde_saphyr::from_str::<Value>(text).unwrap().to_string();
        Outcome::of(Command::new("python3").args(["-c", VALIDATE]).arg(&path), &settings).code == 0
    };
    assert!(is_valid(&format_1()));
    BAD.iter().for_each(|(text, _)| assert!(!is_valid(text), "{text}"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_fix_never_writes_the_values_of_variables_into_a_file() {
    let setup = fleet();
    let text = fs::read_to_string(repository("examples/eksctl.yaml")).unwrap();
    let text = text.replace("name: shop", "name: ${CLUSTER}");
    setup.write("clusters/prod/eks.yaml", &text);
    let outcome = setup.run("check --fix clusters/prod", "");
    assert_says(&outcome.err, "cannot be fixed: it is checked with its variables filled in");
    assert_eq!(fs::read_to_string(setup.path("clusters/prod/eks.yaml")).unwrap(), text);
}
