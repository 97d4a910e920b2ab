//! The providers and accounts files.

use std::fs;

use zoneplan::api::*;
use zoneplan_testkit::{eventually, shared_file};

use crate::harness::{Setup, repository};
use crate::requests::*;

pub(crate) async fn zones(
    client: &crate::harness::Client,
    place: &str,
    machine_type: &str,
) -> String {
    let Cluster { provider, region, .. } = cluster(place, []);
    let request = DiscoverZonesRequest::default()
        .with_provider(provider)
        .with_region(region)
        .with_machine_types(words(machine_type));
    let found = client.clone().discover_zones(request).await.unwrap().into_inner();
    assert_eq!(found.source.unwrap().kind(), SourceKind::Static);
    found.discovered_zones[machine_type].zones.join(" ")
}

#[tokio::test(flavor = "multi_thread")]
async fn each_provider_has_its_own_zone_names() {
    let providers = "
        other: {Anything: [goes], anything: here}
        providersConfiguration:
          AWS: {regions: {eu-west-1: {zones: [B, y, eu-west-1c]}}, regionsSupportingMachine: {g6: {eu-west-1: [y]}, p5: {us-east-1: }}}
          gcp: {regions: {europe-west3: {zones: 'a, b,a'}}}
          gdch: {regions: {us-west16: {zones: a}}}
          azure: {clientConfiguration: china, regions: {eastus: {availabilityZoneCount: 3}, uk: {zones: [2, '3']}, westus: {zones: ''}}}
          SapConvergedCloud: {regions: {eu-de-1: {zones: [d]}}}
          alicloud: {regions: {eu-central-1: {zones: [a]}, cn-beijing: {zones: [a]}}}
          own: {regions: {home: {zones: [007, 1.10]}}}";
    let server = Setup::new().file("providers", providers).serve().await;
    for (place, machine_type, expected) in [
        ("aws/eu-west-1", "m5.large", "eu-west-1b eu-west-1c eu-west-1y"),
        ("aws/eu-west-1", "g6.xlarge", "eu-west-1y"),
        ("aws/eu-west-1", "p5.xlarge", ""),
        ("gcp/europe-west3", "x", "europe-west3-a europe-west3-b"),
        ("gdch/us-west16", "x", "us-west16-a"),
        ("azure/eastus", "x", "1 2 3"),
        ("azure/uk", "x", "2 3"),
        ("azure/westus", "x", ""),
        ("sap-converged-cloud/eu-de-1", "x", "eu-de-1d"),
        ("alicloud/eu-central-1", "x", "eu-central-1a"),
        ("alicloud/cn-beijing", "x", "cn-beijing-a"),
        ("own/home", "x", "007 1.10"),
    ] {
        assert_eq!(zones(&server.client(), place, machine_type).await, expected, "{place}");
    }
    assert!(!server.log().contains("WARN"), "{}", server.log());
    assert_eq!(
        bad_fields(&plan(&server.client(), simple("aws/us-east-1")).await.unwrap_err()),
        ["cluster.region"]
    );
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn ignored_zones_give_the_fixed_warnings_and_a_misspelt_key_its_path() {
    let providers = "aws:\n  zonesDiscovery: true\n  regions: {us-west-2: {zones: [a, b, c, d]}}\n  \
                     regionsSupportingMachine: {g6: {ap-south-1: [a], us-west-2: }}\ngcp:\n  zoneDiscovery: true\n  regions: {r: {zones: a}}";
    let server = Setup::new().file("providers", providers).serve().await;
    let log = server.log();
    let warnings: Vec<&str> = log
        .lines()
        .filter_map(|line| line.strip_prefix(r#"{"level":"WARN","msg":""#)?.split("\",").next())
        .collect();
    assert_eq!(
        warnings,
        [
            "Provider aws has zones discovery enabled, but region us-west-2 is configured with 4 static zone(s), which will be ignored.",
            "Provider aws has zones discovery enabled, but machine type g6 in region ap-south-1 is configured with 1 static zone(s), which will be ignored.",
            "providers:6: gcp.zoneDiscovery: is not a key that zoneplan knows, and is ignored",
        ]
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs shared/data: tests/run"]
async fn shared_data_of_kyma_loads_unchanged() {
    let setup = |name| Setup::new().file("providers", fs::read(shared_file(name)).unwrap());
    let checked = setup("keb/providers-zones-discovery.yaml").run("check-config", "");
    assert_eq!(
        (
            checked.code,
            checked.err.lines().count(),
            checked.err.matches("will be ignored.").count()
        ),
        (0, 13, 13)
    );

    let server = setup("keb/providers.yaml").serve().await;
    assert!(!server.log().contains("WARN"), "{}", server.log());
    assert_eq!(
        zones(&server.client(), "aws/us-east-1", "g6.xlarge").await,
        "us-east-1x us-east-1y"
    );
    assert_eq!(
        zones(&server.client(), "gdch/us-west16", "n3").await,
        "us-west16-a us-west16-b us-west16-c"
    );
    let plan = plan(&server.client(), cluster("aws/eu-central-1", [pool("main", "ri.large")]))
        .await
        .unwrap();
    assert_eq!(plan.node_pools[0].resolved_machine_types, ["r8i.large"]);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn every_error_has_its_file_place_and_cause() {
    let providers = "aws:\n  zonesDiscovery: maybe\n  regions:\n    us/east: {}\n    eu-west-1:\n      zones: [a, b*]\n      \
                     availabilityZoneCount: 3\n  machinesVersions: {a: 'b.{c}'}\nAWS: {}\ngdch: {zonesDiscovery: true}\n\
                     azure: {zonesDiscovery: true, clientConfiguration: mars}";
    let accounts = "aws:\n  a: {rolArn: x}\n  b: {externalId: x}\noracle: {}\ngardener:\n  namespace: garden\n  borrowSelector: !dirty\n  kubeconfig: none";
    let checked = Setup::new()
        .file("providers", providers)
        .file("accounts", accounts)
        .run("check-config", "");
    assert_eq!(checked.code, 2);
    for error in [
        "providers:2: aws.zonesDiscovery: must be true or false",
        "providers:4: aws.regions.us/east: \"us/east\" is not a region",
        "providers:6: aws.regions.eu-west-1.zones[1]: \"b*\" is not a zone",
        "providers:7: aws.regions.eu-west-1.availabilityZoneCount: is for numbered zones",
        "providers:8: aws.machinesVersions.a: \"b.{c}\" has {c}, which the alias lacks",
        "providers:9: AWS: is the same key as the one on line 1",
        "providers:10: gdch.zonesDiscovery: there is no plugin",
        "providers:11: azure: clientConfiguration is not public, china or usgov",
        "accounts:2: aws.a.rolArn: is not a key of an account",
        "accounts:3: aws.b: externalId needs a roleArn",
        "accounts:4: oracle: is neither gardener nor a provider",
        "accounts:7: gardener.borrowSelector: must not be empty; put it in quotes",
        "none: No such file",
    ] {
        assert!(
            checked.err.contains(&format!("error: {error}")),
            "{error} is not in\n{}",
            checked.err
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn bombs_deep_nesting_and_huge_files_are_refused() {
    let levels = (1..30).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)));
    let bomb = format!("a0: &a0 [x, x]\n{}", levels.collect::<String>());
    let long_bomb = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a,".repeat(10_000));
    let indented = (0..2_000).map(|depth| format!("{}a:\n", " ".repeat(depth))).collect();
    for content in [bomb, long_bomb, "[".repeat(100_000), indented, "#".repeat(9 << 20)] {
        for (flag, command) in
            [("providers", "check-config"), ("accounts", "check-config"), ("", "plan -")]
        {
            let setup =
                if flag.is_empty() { Setup::new() } else { Setup::new().file(flag, &content) };
            let refused = setup.run(command, &content);
            let error =
                refused.err.lines().find(|line| line.starts_with("error")).unwrap().to_lowercase();
            assert_eq!(refused.code, 2);
            assert!(
                ["limit", "too large", "too complex"].iter().any(|cause| error.contains(cause)),
                "{error:.300}"
            );
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn damaged_files_are_read_or_refused_but_never_crash_it() {
    let mut random = fastrand::Rng::with_seed(1);
    let providers = fs::read_to_string(repository("examples/providers.yaml"))
        .unwrap()
        .replace("Discovery: true", "Discovery: false");
    let accounts = "aws:\n  a: {roleArn: 'arn:x', externalId: 1}\n  b: {secretDir: /}\nazure: {c: {subscriptionId: x}}".to_owned();
    let cluster = fs::read_to_string(repository("examples/cluster.yaml")).unwrap();
    let splinters = [
        "{",
        "}",
        "[",
        ": ",
        "\n",
        "- ",
        "&a ",
        "*a ",
        "<<: ",
        "? ",
        "!!binary ",
        "\u{0}",
        "é",
        "'",
        "~",
        "1e999",
        "---\n",
        "\t",
    ];
    let mut codes = [0; 3];
    for round in 0..240 {
        let mut files = [providers.clone(), accounts.clone(), cluster.clone()];
        for _ in 0..random.usize(1..3) {
            let file = &mut files[round % 3];
            let start = file.floor_char_boundary(random.usize(..file.len()));
            file.replace_range(
                start..file.floor_char_boundary(start + random.usize(..6)),
                random.choice(splinters).unwrap(),
            );
        }
        let setup = Setup::new().file("providers", &files[0]).file("accounts", &files[1]);
        let outcome = if round % 3 == 2 {
            Setup::new().run("plan -", &files[2])
        } else {
            setup.run("check-config", "")
        };
        assert!(
            outcome.code <= 2 && (outcome.code < 2 || outcome.err.contains("error: ")),
            "{files:?}: {}",
            outcome.err
        );
        codes[outcome.code as usize] += 1;
    }
    assert!(codes[0] > 10 && codes[2] > 10, "{codes:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_changed_file_is_taken_up_and_a_bad_one_is_not() {
    let providers = |zones: &str| format!("own: {{regions: {{home: {{zones: [{zones}]}}}}}}");
    let server = Setup::new().file("providers", providers("a")).serve().await;
    let client = server.client();
    server.setup.write("providers", providers("b*"));
    assert_eq!(server.logged("old one stays").await["level"], "ERROR");
    assert_eq!(
        (zones(&client, "own/home", "x").await.as_str(), server.lines("is not a zone").len()),
        ("a", 1)
    );

    server.setup.write("providers", providers("b"));
    eventually("the new zones", async || {
        (zones(&client, "own/home", "x").await == "b").then_some(())
    })
    .await;
    assert_eq!(server.metric("config_reloads_total{outcome=\"failed\"}").await, 1);
}
