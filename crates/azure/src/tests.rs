//! The real client against a fake. Tokens need TLS, so the binary's tests cover them.

mod facts;

use std::sync::Arc;
use std::time::Duration;

use azure_core::credentials::{AccessToken, TokenCredential, TokenRequestOptions};
use azure_core::time::OffsetDateTime;
use zoneplan_provider::{ErrorKind, Provider, TypeFilter};
use zoneplan_testkit::azure::{ACCESS_TOKEN, Azure, LOCATIONS, SKUS};
use zoneplan_testkit::conformance::{self, Expected};
use zoneplan_testkit::{Fake, Fault, credentials, shared_json};

use crate::cloud::Cloud;
use crate::manager::Manager;
use crate::subscription::Subscription;
use crate::tokens::{Issuer, Tokens};

const EXPECTED: Expected<'static> = Expected {
    region: "eastus",
    zones: &["1", "2", "3"],
    offered: &[
        ("Standard_D2s_v5", &["1", "2", "3"]),
        ("Standard_NC6", &["2", "3"]),
        ("Standard_NV6", &[]),
    ],
    not_offered: Some("Standard_M8"),
};

#[derive(Debug)]
struct Fixed;

#[async_trait::async_trait]
impl TokenCredential for Fixed {
    async fn get_token(
        &self,
        _: &[&str],
        _: Option<TokenRequestOptions<'_>>,
    ) -> azure_core::Result<AccessToken> {
        Ok(AccessToken::new(ACCESS_TOKEN, OffsetDateTime::now_utc()))
    }
}

fn cloud(key: &str, value: &str) -> Result<Cloud, String> {
    Ok(Cloud::candidates(&credentials([(key, value)], None).settings)?.remove(0))
}

fn subscription(fake: &Fake<Azure>) -> Subscription {
    subscription_named(fake, "one/../two")
}

fn subscription_named(fake: &Fake<Azure>, id: &str) -> Subscription {
    Subscription::new(vec![Manager {
        cloud: cloud("endpoint", &fake.url).unwrap(),
        subscription: id.into(),
        tokens: Tokens::new(Issuer::EntraId, Arc::new(Fixed)),
    }])
}

#[tokio::test]
async fn conforms() {
    let fake = Fake::start(Azure::default()).await;
    conformance::check(&subscription(&fake), EXPECTED).await;
    let call = fake.calls(SKUS).remove(0);
    assert_eq!(
        (call.parameters["$filter"].as_str(), call.account.as_str()),
        ("location eq 'eastus'", "one%2F..%2Ftwo")
    );
}

#[tokio::test]
async fn regions_are_physical_and_may_have_no_zones() {
    let fake = Fake::start(Azure::default()).await;
    let provider = subscription(&fake);
    let [east, west] = provider.regions().await.unwrap().try_into().unwrap();
    assert_eq!(provider.zones(&east).await.unwrap()[0].id, Some("eastus-az2".parse().unwrap()));
    assert!(provider.zones(&west).await.unwrap().is_empty());
    assert_eq!(
        format!("{:?}", provider.offerings(&west, TypeFilter::All).await.unwrap()),
        r#"{"Standard_A1": [], "Standard_D2s_v5": []}"#
    );
}

#[tokio::test]
async fn no_fault_reads_as_an_answer() {
    let fake = Fake::start(Azure::default()).await;
    for (fault, kind) in Fault::all_with_kinds().chain([(Fault::RepeatToken, ErrorKind::Failed)]) {
        println!("{fault:?}");
        fake.break_with(fault);
        conformance::check_failing(&subscription(&fake), EXPECTED, kind).await;
        conformance::check_failing_facts(&subscription(&fake), EXPECTED, kind).await;
    }
    fake.break_with(Fault::Throttle);
    assert_eq!(
        subscription(&fake).regions().await.unwrap_err().retry_after,
        Some(Duration::from_secs(2))
    );
}

#[test]
fn each_cloud_has_its_own_hosts() {
    for (name, manager, authority) in [
        ("public", "management.azure.com", "login.microsoftonline.com"),
        ("China", "management.chinacloudapi.cn", "login.chinacloudapi.cn"),
        ("usgov", "management.usgovcloudapi.net", "login.microsoftonline.us"),
    ] {
        let cloud = cloud("clientConfiguration", name).unwrap();
        assert_eq!(
            (cloud.endpoint.host_str(), cloud.scope),
            (Some(manager), format!("https://{manager}/.default"))
        );
        assert_eq!(cloud.authority, Some(format!("https://{authority}")));
    }
    assert!(cloud("clientConfiguration", "germany").is_err());
}

#[test]
fn with_no_cloud_named_a_sovereign_region_goes_to_its_own() {
    let clouds = Cloud::candidates(&Default::default()).unwrap();
    for (region, hosts) in [
        ("chinanorth3", Some(("management.chinacloudapi.cn", "https://login.chinacloudapi.cn"))),
        ("usdodeast", Some(("management.usgovcloudapi.net", "https://login.microsoftonline.us"))),
        ("eastus", None),
    ] {
        let cloud = clouds.iter().find(|cloud| cloud.claims(&region.parse().unwrap()));
        let found =
            cloud.and_then(|cloud| cloud.endpoint.host_str().zip(cloud.authority.as_deref()));
        assert_eq!(found, hosts);
    }
}

#[tokio::test]
#[ignore = "needs shared/data: tests/run"]
async fn shared_data_of_a_real_region() {
    let skus =
        serde_json::from_value(shared_json("azure/skus-eastus.json")["value"].take()).unwrap();
    let offered: &[(&str, &[&str])] = &[
        ("Standard_D2_v2", &["1", "2", "3"]),
        ("Standard_D4s_v3", &["1", "2", "3"]),
        ("Standard_NV6", &[]),
    ];
    let expected = Expected { offered, not_offered: Some("Standard_D13_v2_Promo"), ..EXPECTED };
    let fake = Fake::start(Azure { skus, ..Azure::default() }).await;
    conformance::check(&subscription(&fake), expected).await;
    let sizes = [("Standard_D2_v2", 2, 7_168), ("Standard_NV6", 6, 57_344)];
    conformance::check_specifications(&subscription(&fake), "eastus", &sizes).await;

    let all = subscription(&fake).specifications(&"eastus".parse().unwrap(), TypeFilter::All).await;
    let size = &all.unwrap()[&"Standard_D4s_v3".parse().unwrap()];
    assert_eq!(size.boot_disks["ephemeral"], zoneplan_core::DiskSupport::UpToGib(100));
    assert_eq!(
        (size.cores, size.local_disk_gb, size.premium_disks),
        (Some(2), Some(32), Some(true))
    );
    assert!(
        size.attributes
            .iter()
            .eq([("hyperv-generation", "1,2"), ("networking-accelerated", "true")])
    );
}

#[tokio::test]
async fn a_gap_in_one_answer_is_not_taken_for_nothing() {
    let fake = Fake::start(Azure::default()).await;
    let (provider, west) = (subscription(&fake), "westus".parse().unwrap());
    fake.cloud().skus[2]["locationInfo"][0]["zones"] = serde_json::json!(["3", "1"]);
    assert_eq!(provider.zones(&west).await.unwrap().len(), 2, "zones with no mapping");
    fake.cloud().skus.clear();
    assert!(provider.offerings(&west, TypeFilter::All).await.unwrap_err().is_transient());
}

#[tokio::test]
async fn a_lasting_refusal_is_not_tried_again_and_a_repeated_link_is_not_followed() {
    for (fault, calls) in
        [(Fault::Status(400), 1), (Fault::Status(409), 1), (Fault::RepeatToken, 2)]
    {
        let fake = Fake::start(Azure::default()).await;
        fake.break_with(fault);
        subscription(&fake).regions().await.unwrap_err();
        assert_eq!(fake.call_count(), calls, "{fault:?}");
    }
}

#[tokio::test]
async fn zones_that_only_the_skus_can_tell_cost_no_second_download() {
    for (region, may_list_locations, count) in [("westus", true, 0), ("eastus", false, 3)] {
        let fake = Fake::start(Azure { page_size: 100, ..Azure::default() }).await;
        if !may_list_locations {
            fake.break_action(LOCATIONS, Fault::Forbidden);
        }
        let (provider, region) = (subscription(&fake), region.parse().unwrap());
        let (zones, offered) =
            tokio::join!(provider.zones(&region), provider.offerings(&region, TypeFilter::All));
        assert!(zones.as_ref().unwrap().iter().all(|zone| zone.id.is_none()) && offered.is_ok());
        assert_eq!(provider.zones(&region).await, zones);
        assert_eq!((zones.unwrap().len(), fake.calls(SKUS).len()), (count, 1));

        provider.offerings(&region, TypeFilter::All).await.unwrap();
        assert_eq!(fake.calls(SKUS).len(), 2, "a refresh of the sizes asks the cloud");
    }
}
