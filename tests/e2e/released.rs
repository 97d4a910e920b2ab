//! The files of each release still open, whole.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use zoneplan_provider::Snapshot;
use zoneplan_testkit::Fake;
use zoneplan_testkit::certs::Authority;
use zoneplan_testkit::ec2::{Ec2, OFFERINGS};

use crate::clusters::{each, yaml};
use crate::gardener::{Garden, aws};
use crate::harness::{Outcome, Server, Setup, repository};

fn fixture(name: &str) -> Vec<u8> {
    fs::read(repository("tests/fixtures/released").join(name)).unwrap()
}

/// A release's providers file and one of its accounts files, with this EC2.
fn configured(ec2: &Fake<Ec2>, release: &str, accounts: &str) -> Setup {
    let text = |name| String::from_utf8(fixture(&format!("{release}/{name}"))).unwrap();
    let with_ec2 = |name| text(name).replace("http://127.0.0.1:1", &ec2.url);
    Setup::new().file("providers", with_ec2("providers.yaml")).file("accounts", with_ec2(accounts))
}

/// Whether `whole` has all that `part` has. It may have gained fields and entries.
pub(crate) fn includes(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (_, Value::Object(fields)) => fields.iter().all(|(key, part)| includes(&whole[key], part)),
        (Value::Array(items), Value::Array(parts)) => {
            parts.iter().all(|part| items.iter().any(|item| includes(item, part)))
        }
        _ => whole == part,
    }
}

/// The answer about a machine type in `provider/region/account`.
async fn discover(server: &Server, place: &str, machine_type: &str) -> Value {
    let mut parts = place.split('/');
    let request = json!({
        "provider": parts.next(),
        "region": parts.next(),
        "account": parts.next().unwrap_or_default(),
        "machineTypes": [machine_type],
    });
    server.call("DiscoverZones", request).await.unwrap()
}

/// A release's providers and accounts, with the secret that one of those names.
#[track_caller]
fn loaded_with_no_warning(ec2: &Fake<Ec2>, release: &str) -> Setup {
    let setup = configured(ec2, release, "accounts.yaml");
    setup.aws_secret("secret", "key-of-the-secret", "test");
    let checked = setup.run("check-config", "");
    assert_eq!((checked.code, checked.err.as_str()), (0, ""));
    setup
}

async fn zones(server: &Server, place: &str, machine_type: &str) -> Value {
    discover(server, place, machine_type).await["discoveredZones"][machine_type]["zones"].take()
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn the_first_releases_providers_and_accounts_load_with_no_warning_and_mean_the_same() {
    let ec2 = Fake::start(Ec2::default()).await;
    let setup = loaded_with_no_warning(&ec2, "c353137");

    let server = setup.serve().await;
    let all = json!(["us-east-1a", "us-east-1b", "us-east-1c", "us-east-1d"]);
    for (place, machine_type, expected) in [
        ("sap-converged-cloud/eu-de-1", "old_c2", json!(["eu-de-1a", "eu-de-1b", "eu-de-1d"])),
        ("sap-converged-cloud/eu-nl-1", "g_c2_m8", json!(["eu-nl-1a", "eu-nl-1b"])),
        ("sap-converged-cloud/eu-de-1", "g_c8_m32", json!(["eu-de-1d"])),
        ("sap-converged-cloud/eu-nl-1", "g_c8_m32", json!([])),
        ("numbered/three", "any", json!(["1", "2", "3"])),
        ("numbered/none", "any", json!([])),
        ("aws/us-east-1/default", "mi.large", all.clone()),
        ("aws/us-east-1/secret", "mi.large", all),
    ] {
        assert_eq!(zones(&server, place, machine_type).await, expected, "{place} {machine_type}");
    }
    let keys: Vec<String> = ec2.calls(OFFERINGS).into_iter().map(|call| call.account).collect();
    assert_eq!(keys, ["ambient", "key-of-the-secret"]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a Kubernetes control plane: tests/run"]
async fn the_first_releases_gardener_section_finds_a_binding() {
    let (garden, ec2) = (Garden::start().await, Fake::start(Ec2::default()).await);
    garden.secret("keys", json!({"accessKeyID": "key", "secretAccessKey": "test"})).await;
    garden.bind("team", json!({}), aws(json!({"name": "keys"}))).await;
    let (setup, kubeconfig) =
        (configured(&ec2, "c353137", "gardener-accounts.yaml"), garden.0.kubeconfig());
    setup.write("kubeconfig", fs::read(&kubeconfig).unwrap());
    setup.write("ca.crt", fs::read(kubeconfig.with_file_name("ca.crt")).unwrap());

    let found = zones(&setup.serve().await, "aws/us-east-1/team", "g1.large").await;
    assert_eq!(found, json!(["us-east-1c", "us-east-1d"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_first_releases_snapshot_keeps_every_offering() {
    let packed = fixture("c353137/aws.snapshot.json.gz");
    let snapshot = Snapshot::read(&packed).unwrap();
    let offerings = || snapshot.regions.values().flat_map(|region| region.machine_types.values());
    let triples: usize = offerings().map(|zones| zones.len()).sum();
    assert_eq!((snapshot.regions.len(), offerings().count(), triples), (30, 21_889, 66_068));
    assert!(snapshot.credit.contains("moto 5.2.7"), "{}", snapshot.credit);
    assert_eq!(humantime::format_rfc3339(snapshot.recorded_at).to_string(), "2026-12-25T12:27:02Z");

    let server = Setup::new().file("snapshot", packed).serve().await;
    let found = zones(&server, "aws/us-east-1", "trn1.2xlarge").await;
    assert_eq!(found, json!(["us-east-1c", "us-east-1f"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_first_releases_snapshot_keeps_what_it_says_of_each_zone() {
    let server =
        Setup::new().file("snapshot", fixture("c353137/marked.snapshot.json.gz")).serve().await;
    let found = discover(&server, "aws/us-west-2", "m6i.large").await;
    let marks =
        |zone: &Value| json!([zone["name"], zone["id"], zone["special"], zone["unavailable"]]);
    assert_eq!(
        found["zones"].as_array().unwrap().iter().map(marks).collect::<Value>(),
        json!([
            ["us-west-2-lax-1a", "usw2-lax1-az1", true, false],
            ["us-west-2a", "usw2-az2", false, false],
            ["us-west-2b", "usw2-az1", false, true],
            ["us-west-2c", "", false, false],
        ])
    );
    assert_eq!(found["discoveredZones"]["m6i.large"]["zones"], json!(["us-west-2a", "us-west-2c"]));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs curl"]
async fn the_second_releases_zone_lists_and_callers_mean_the_same() {
    let (ec2, authority) = (Fake::start(Ec2::default()).await, Authority::new("all"));
    let leaf = authority.issue();
    let setup = configured(&ec2, "9f8cabc", "accounts.yaml")
        .file("tls-cert", leaf.cert)
        .file("tls-key", leaf.key)
        .file("tls-client-ca", authority.pem());
    let checked = setup.run("check-config", "");
    assert_eq!((checked.code, checked.err.as_str()), (0, ""));

    let server = setup.serve().await;
    let ask = |caller: &str, method, place: &str, pool: Value| {
        let leaf = authority.issue_for(&[caller]);
        server.setup.write("client", leaf.cert + &leaf.key);
        let [provider, region, account] = *Vec::from_iter(place.split('/')) else { panic!() };
        let request = json!({"cluster": {
            "id": "shop", "provider": provider, "region": region, "account": account, "pools": [pool],
        }});
        let flags = ["--cacert", "tls-client-ca", "--cert", "client"];
        server.curl(method, &flags, &request.to_string())
    };

    let broker = "spiffe://example.org/broker";
    for (place, machine_type, candidates, expected) in [
        ("numbered/one/", "small", "1 2 3 4 5", "2"),
        ("numbered/one/", "bigger", "1 2 3 4 5", "4"),
        ("numbered/two/", "bigger", "1 2 3 4 5", "2"),
        ("numbered/two/", "small", "1 2 3 4 5", "3"),
        ("aws/us-east-1/team-b", "m1.large", "id-az1 id-az2 id-az4", "us-east-1d"),
    ] {
        let zones = Vec::from_iter(candidates.split(' '));
        let pool = json!({"name": "web", "machineTypes": [machine_type], "zones": zones});
        let plan = ask(broker, "PlanPools", place, pool);
        assert_eq!(plan.body["nodePools"][0]["zones"], json!([expected]), "{place}: {}", plan.text);
    }

    for (caller, account, status) in [
        (broker, "", 200),
        ("team-a.example.org", "team-a-1", 200),
        ("team-a.example.org", "team-b", 403),
        ("team-a.example.org", "", 403),
        ("portal.example.org", "", 200),
        ("portal.example.org", "team-b", 403),
    ] {
        let pool = json!({"name": "web", "machineTypes": ["m1.large"]});
        let verdict = ask(caller, "ValidatePools", &format!("aws/us-east-1/{account}"), pool);
        assert_eq!(verdict.status, status, "{caller} {account}: {}", verdict.text);
    }
}

#[test]
fn the_releases_snapshots_lose_nothing_when_read_and_written() {
    let setup = Setup::new();
    let unpack = |packed: &[u8]| {
        setup.write("packed.gz", packed);
        let text = Outcome::of(Command::new("gzip").arg("-dc").arg(setup.path("packed.gz")), "");
        serde_json::from_str::<Value>(&text.success()).unwrap()
    };
    for (name, machine_types) in
        [("9f8cabc/aws", 1_434), ("9f8cabc/gcp", 1), ("2c1636b/aws", 1_434), ("2c1636b/gcp", 2)]
    {
        let (packed, mut again) = (fixture(&format!("{name}.snapshot.json.gz")), vec![]);
        Snapshot::read(&packed).unwrap().write(&mut again).unwrap();
        let released = unpack(&packed);
        assert_eq!(released["specifications"].as_object().unwrap().len(), machine_types);
        assert!(includes(&unpack(&again), &released), "{name}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn the_third_releases_prices_and_accounts_mean_the_same() {
    let ec2 = Fake::start(Ec2::default()).await;
    let setup = loaded_with_no_warning(&ec2, "2c1636b");

    let request = "account: team-b, region: us-west-2, maxAlternatives: 2, \
                   pools: [{name: p, machineTypes: [m7i.large]}]";
    let problem = setup.serve().await.problem("NOT_OFFERED_IN_REGION", request).await;
    let alternatives = &problem["alternatives"];
    assert_eq!(each(alternatives, "machineType"), ["m3.large", "m5.large"]);
    assert_eq!([&alternatives[0]["hourlyPrice"], &alternatives[1]["hourlyPrice"]], [0.08, 0.11]);
    assert_eq!(ec2.calls(OFFERINGS)[0].account, "key-of-the-secret");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_third_releases_snapshots_say_what_each_type_can_do() {
    let serve = |provider| {
        Setup::new()
            .file("snapshot", fixture(&format!("2c1636b/{provider}.snapshot.json.gz")))
            .serve()
    };
    let aws = (serve("aws").await, "provider: aws, region: us-east-1");
    let gcp = (serve("gcp").await, "provider: gcp, region: us-west1");
    for ((server, place), machine_types, asked, able) in [
        (&aws, "c5n.large, c5n.metal", "efa: true", &["c5n.metal"][..]),
        (&aws, "t2.large, t3.large", "ebsOptimized: true", &["t3.large"]),
        (&gcp, "'*'", "diskType: hyperdisk-balanced", &["c4-standard-4"]),
        (&gcp, "'*'", "diskType: pd-ssd, diskGib: 500", &["n2-standard-4"]),
        (&gcp, "'*'", "diskType: pd-ssd, diskGib: 501", &[]),
    ] {
        let request = format!("{place}, machineTypes: [{machine_types}], nodeConfig: {{{asked}}}");
        let found = server.call("FindMachineTypes", yaml(&request)).await.unwrap();
        assert_eq!(each(&found["machineTypes"], "machineType"), able, "{asked}");
    }
}
