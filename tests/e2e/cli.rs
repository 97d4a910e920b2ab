//! The commands other than `serve`.

use std::fs;

use serde_json::{Value, json};
use zoneplan_testkit::ec2::Ec2;
use zoneplan_testkit::{Fake, Fault};

use crate::harness::{AWS_DISCOVERY, Setup, repository};

fn example(name: &str) -> String {
    fs::read_to_string(repository("examples").join(name)).unwrap()
}

fn squeezed(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_means_the_same_however_it_was_saved() {
    let plan = |file: &str| Setup::builtin().run("plan - --output json", file).success();
    let clean = json!({"id": "007", "provider": "aws", "region": "us-east-1", "pools": [
        {"name": "a", "highAvailability": true, "machineTypes": ["m6i.large", "m5.large", "c5.large", "r5.large"]},
        {"name": "b", "zones": ["us-east-1f", "us-east-1b"], "perZone": {"poolCount": 2, "naming": "NAMING_POSITION"}},
    ]});
    let untidy = "\u{feff}# mine\r\n\r\nID: 007\r\nProvider: ' AWS'\r\nregion: US-EAST-1\r\nexisting:\r\npools:\r\n\
                  - {name: b, zones: 'us-east-1f, US-east-1b', per_zone: {pool_count: '2', naming: position}}\r\n\
                  - {name: a, high-availability: Yes, machine_types: [m6i.large, m5.large, c5.large, r5.large]}\r\n";
    let expected = plan(&clean.to_string());
    assert_eq!(serde_json::from_str::<Value>(&expected).unwrap()["nodePools"][1]["name"], "b1");
    assert_eq!(plan(untidy), expected);
    assert_eq!(plan(&json!({"cluster": clean}).to_string()), expected);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn the_exit_code_tells_a_no_from_a_failure() {
    let request = |extra: &str| {
        format!(
            "{{id: a, provider: aws, region: us-east-1, pools: [{{name: p, machineTypes: trn1.2xlarge, {extra}}}]}}"
        )
    };
    let no = Setup::builtin().run("plan -", &request("main: true"));
    assert_eq!(no.code, 1);
    assert!(
        no.out.contains("only 2 (us-east-1c, us-east-1f)")
            && no.out.contains("us-east-1a: does not offer"),
        "{}",
        no.out
    );
    let no = Setup::new().run("plan - -o json", &request("main: true"));
    assert_eq!(serde_json::from_str::<Value>(&no.out).unwrap()["problems"][0]["requiredZones"], 3);

    for (setup, extra, cause) in [
        (Setup::new(), "mian: true", "standard input:1: pools[0].mian: is not a field of Pool"),
        (Setup::new(), "zoneCount: 0", "standard input: pools[0].zone_count: 0 asks for non-zonal"),
        (
            Setup::new().file("providers", AWS_DISCOVERY).flags("--snapshot builtin"),
            "",
            "could not be reached",
        ),
    ] {
        let failure = setup.run("plan -", &request(extra));
        assert_eq!((failure.code, failure.out.as_str()), (2, ""));
        assert!(failure.err.contains(cause), "{}", failure.err);
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn the_grid_shows_non_zonal_node_pools_removals_and_notices() {
    let request = "{id: a, provider: azure, region: centralus, existing: [{name: usernz1}, {name: usernz2}, {name: usernz3}],
                    pools: [{name: user, machineTypes: vm, perZone: {poolCount: 3, allowReplacement: true}}]}";
    let grid = squeezed(
        &Setup::new().file("providers", example("providers.yaml")).run("plan -", request).success(),
    );
    assert_eq!(
        grid[..4],
        [
            "NODE POOL ACTION MACHINE TYPES 2 3 no zone",
            "usernz1 keep vm · · ●",
            "user2 create vm ● ·",
            "user3 create vm · ●"
        ]
    );
    assert!(
        grid[4].starts_with("usernz2 remove")
            && grid.last().unwrap().starts_with("notice: Pool user has 2 zonal"),
        "{grid:?}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn regions_are_a_table() {
    let table = squeezed(&Setup::new().run("regions -", &example("regions.yaml")).success());
    assert_eq!(
        (table[1].as_str(), &table[2][..25]),
        ("us-east-1 yes", "us-west-1 no Pool main ne")
    );
    let nowhere =
        Setup::new().run("regions -", "{provider: aws, pools: {name: p, machineTypes: x9.none}}");
    assert_eq!((nowhere.code, nowhere.out.lines().count()), (1, 31));
}

#[tokio::test(flavor = "multi_thread")]
async fn spread_prints_yaml_in_which_text_stays_text() {
    let spread = |fields: &str| {
        Setup::new().run(
            "spread -",
            &format!("{{provider: azure, region: eastus, zones: 1, replicas: 2, {fields}}}"),
        )
    };
    let rules = spread(
        "name: k, strategy: topology-spread, requireEveryZone: true, matchLabels: {a: yes, b: 007}",
    )
    .success();
    for line in ["- eastus-1", "a: \"yes\"", "b: \"007\"", "maxSkew: 1\n", "minDomains: 1\n"] {
        assert!(rules.contains(line), "{rules}");
    }
    assert_eq!(
        Setup::new().run("spread -", "# nothing\n").err,
        "error: standard input: is empty\n"
    );
    let none = spread("name: connect");
    assert_eq!((none.out.as_str(), none.err.as_str()), ("# connect: 2 replica(s)\n{}\n", ""));
    let refused = spread("name: My_Kafka, strategy: per-zone");
    assert!(
        refused.code == 2 && refused.err.contains("name: \"My_Kafka\" is not a Kubernetes name"),
        "{}",
        refused.err
    );
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_snapshot_answers_as_its_cloud_did_and_survives_a_failed_recording() {
    let ec2 = Fake::start(Ec2 { page_size: 7, ..Ec2::default() }).await;
    let setup = Setup::new().env("AWS_ENDPOINT_URL", &ec2.url);
    assert!(
        setup
            .run("snapshot taken --provider aws", "")
            .success()
            .starts_with("Recorded 2 region(s) and 12 pairs")
    );
    let request = "{id: a, provider: aws, region: us-west-2, pools: [{name: p, main: true, machineTypes: m1.large}, {name: q, machineTypes: g1.large}]}";
    let live = Setup::aws(&ec2.url).run("plan -", request).success();

    ec2.break_when(|call| (call.region == "us-west-2").then_some(Fault::Fail));
    let failed = setup.run("snapshot taken --provider aws", "");
    assert!(
        failed.code == 2 && failed.err.contains("nothing was recorded: us-west-2"),
        "{}",
        failed.err
    );
    assert_eq!(setup.env("ZONEPLAN_SNAPSHOT", "taken").run("plan -", request).success(), live);
}
