//! The real client and Google's own authentication library, against a fake.

mod facts;

use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};
use zoneplan_gcp::Gcp;
use zoneplan_provider::{ErrorKind, Plugin, Provider, Secret, TypeFilter};
use zoneplan_testkit::conformance::{self, Expected};
use zoneplan_testkit::gcp::{self as compute, MACHINE_TYPES, service_account};
use zoneplan_testkit::{Fake, Fault, credentials, shared_json};

const ABC: &[&str] = &["us-central1-a", "us-central1-b", "us-central1-c"];
const EXPECTED: Expected<'static> = Expected {
    region: "us-central1",
    zones: &[
        "us-central1-a",
        "us-central1-b",
        "us-central1-c",
        "us-central1-f",
        "us-central1-ai1a",
    ],
    offered: &[
        ("n2-standard-2", ABC),
        ("g2-standard-4", &["us-central1-b"]),
        ("n1-standard-1", &["us-central1-a", "us-central1-b"]),
    ],
    not_offered: Some("n1-old-1"),
};

static KEY: LazyLock<Value> = LazyLock::new(service_account);

async fn connect(fake: &Fake<compute::Gcp>, key: &Value) -> Arc<dyn Provider> {
    let secret = Secret::new([("serviceaccount.json", key.to_string())]);
    Gcp.connect(&credentials([("endpoint", fake.url.as_str())], Some(secret))).await.unwrap()
}

async fn offered(
    provider: &dyn Provider,
    names: &[&str],
) -> Result<Vec<(String, usize)>, ErrorKind> {
    let names: Vec<_> = names.iter().map(|name| name.parse().unwrap()).collect();
    let offered = provider
        .offerings(&"us-central1".parse().unwrap(), TypeFilter::Only(&names))
        .await
        .map_err(|error| error.kind)?;
    Ok(offered.iter().map(|(name, zones)| (name.to_string(), zones.len())).collect())
}

#[tokio::test]
async fn conforms() {
    let fake = Fake::start(compute::Gcp::default()).await;
    let provider = connect(&fake, &KEY).await;
    conformance::check(&*provider, EXPECTED).await;
    assert_eq!(fake.calls(MACHINE_TYPES)[0].account, "fleet");

    let zones = provider.zones(&"us-central1".parse().unwrap()).await.unwrap();
    let marked: Vec<_> = zones
        .iter()
        .filter(|zone| zone.special || zone.unavailable)
        .map(|zone| (zone.name.as_str(), zone.special))
        .collect();
    assert_eq!(marked, [("us-central1-ai1a", true), ("us-central1-f", false)]);
}

#[tokio::test]
async fn a_custom_type_goes_by_its_series() {
    let fake = Fake::start(compute::Gcp::default()).await;
    let names = ["N2-custom-4-8192", "custom-2-4096-ext", "c9-custom-4-8192", "n2-custom-huge"];
    let expected = vec![("custom-2-4096-ext".into(), 2), ("n2-custom-4-8192".into(), 3)];
    assert_eq!(offered(&*connect(&fake, &KEY).await, &names).await, Ok(expected));
}

#[tokio::test]
async fn an_unreachable_zone_fails_its_own_region_only() {
    let fake = Fake::start(compute::Gcp::default()).await;
    let provider = connect(&fake, &KEY).await;
    fake.cloud().unreachables = vec!["zones/us-central10-a".into()];
    assert!(offered(&*provider, &["n2-standard-2"]).await.is_ok());
    fake.cloud().unreachables = vec!["zones/us-central1-c".into()];
    assert_eq!(offered(&*provider, &["n2-standard-2"]).await, Err(ErrorKind::Failed));
}

#[tokio::test]
async fn no_fault_reads_as_an_answer() {
    let fake = Fake::start(compute::Gcp::default()).await;
    let provider = connect(&fake, &KEY).await;
    for (fault, kind) in Fault::all_with_kinds() {
        println!("{fault:?}");
        fake.break_with(fault);
        conformance::check_failing(&*provider, EXPECTED, kind).await;
        conformance::check_failing_facts(&*provider, EXPECTED, kind).await;
    }
}

#[tokio::test]
async fn a_token_that_repeats_ends_each_listing_as_an_outage() {
    let fake = Fake::start(compute::Gcp::default()).await;
    fake.break_with(Fault::RepeatToken);
    conformance::check_failing(&*connect(&fake, &KEY).await, EXPECTED, ErrorKind::Failed).await;
    assert_eq!(fake.call_count(), 3 * 2);
}

#[tokio::test]
async fn an_api_that_is_switched_off_is_no_missing_permission() {
    let fake = Fake::start(compute::Gcp { api_disabled: true, ..Default::default() }).await;
    let error = connect(&fake, &KEY).await.regions().await.unwrap_err();
    assert_eq!((error.kind, error.permission), (ErrorKind::Refused, None));
    assert!(error.message.contains("enable the Compute Engine API"), "{}", error.message);
}

#[tokio::test]
async fn a_listing_names_its_silent_zones_and_one_that_is_down_costs_nothing() {
    let fake = Fake::start(compute::Gcp::default()).await;
    let (provider, region) = (connect(&fake, &KEY).await, "us-central1".parse().unwrap());
    fake.cloud().unreachables = vec!["zones/us-central1-f".into()];
    assert_eq!(
        offered(&*provider, &["n2-standard-2"]).await,
        Ok(vec![("n2-standard-2".into(), 3)])
    );

    fake.cloud().unreachables = vec!["zones/us-central1-c".into()];
    let found = provider.listing(&region, TypeFilter::All).await.unwrap().availability;
    assert_eq!(format!("{:?}", found.unreachable), r#"["us-central1-c"]"#);
    assert_eq!(found.offered[&"n2-standard-2".parse().unwrap()].len(), 2);

    let all = EXPECTED.zones.iter().map(|zone| format!("zones/{zone}")).collect();
    for unreachables in [all, vec!["regions/us-central1".into()]] {
        fake.cloud().unreachables = unreachables;
        assert!(provider.listing(&region, TypeFilter::All).await.unwrap_err().is_transient());
    }
}

#[tokio::test]
async fn an_obsolete_zone_is_unavailable_and_a_deprecated_one_is_not() {
    let fake = Fake::start(compute::Gcp::default()).await;
    for (index, state) in [(0, "DEPRECATED"), (1, "OBSOLETE"), (2, "DELETED"), (5, "OBSOLETE")] {
        fake.cloud().zones[index]["deprecated"] = json!({"state": state});
    }
    let provider = connect(&fake, &KEY).await;
    let [region] = provider.regions().await.unwrap().try_into().unwrap();
    let zones = provider.zones(&region).await.unwrap();
    let usable = zones.iter().filter(|zone| !zone.unavailable).map(|zone| zone.name.as_str());
    assert_eq!(Vec::from_iter(usable), ["us-central1-a", "us-central1-ai1a"]);
}

#[tokio::test]
async fn a_credentials_file_may_impersonate_and_recovers_from_a_refusal_but_a_secret_may_not() {
    let fake = Fake::start(compute::Gcp::default()).await;
    let key = json!({
        "type": "impersonated_service_account",
        "project_id": "fleet",
        "service_account_impersonation_url": format!("{}/v1/projects/-/serviceAccounts/other:generateAccessToken", fake.url),
        "source_credentials": *KEY,
    });
    assert_eq!(
        offered(&*connect(&fake, &key).await, &["n2-standard-2"]).await,
        Err(ErrorKind::Rejected)
    );
    assert_eq!(fake.call_count(), 0);

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, key.to_string()).unwrap();
    let settings =
        [("endpoint", fake.url.as_str()), ("credentialsFile", file.path().to_str().unwrap())];
    let provider = Gcp.connect(&credentials(settings, None)).await.unwrap();
    fake.break_with(Fault::Forbidden);
    assert_eq!(offered(&*provider, &["n2-standard-2"]).await, Err(ErrorKind::Rejected));
    fake.heal();
    assert!(offered(&*provider, &["n2-standard-2"]).await.is_ok());
    assert_eq!(fake.calls(MACHINE_TYPES)[0].authorization, "Bearer gcp-impersonated-token");
}

#[tokio::test]
#[ignore = "needs shared/data: tests/run"]
async fn shared_data_of_a_real_project() {
    let zones = serde_json::from_value(shared_json("gcp/zones.json")["items"].take()).unwrap();
    let scopes = shared_json("gcp/machine-types.json")["items"].take();
    let listed =
        scopes.as_object().unwrap().values().filter_map(|scope| scope["machineTypes"].as_array());
    let fake = Fake::start(compute::Gcp {
        machine_types: listed.flatten().cloned().collect(),
        ..compute::Gcp::new(zones)
    })
    .await;
    let all = &["us-central1-a", "us-central1-b", "us-central1-c", "us-central1-f"];
    let expected =
        Expected { zones: all, offered: &[("f1-micro", all), ("n1-highcpu-16", all)], ..EXPECTED };
    let provider = connect(&fake, &KEY).await;
    conformance::check(&*provider, expected).await;
    let sizes = [("f1-micro", 1, 614), ("n1-highcpu-16", 16, 14_746)];
    conformance::check_specifications(&*provider, "us-central1", &sizes).await;
}
