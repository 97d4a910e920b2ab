//! Azure and GCP, with their real authentication libraries.

use serde_json::json;
use tonic::Code;
use tonic_types::StatusExt;
use zoneplan::api::*;
use zoneplan_core::Specification;
use zoneplan_testkit::azure::{Azure, LOCATIONS, SKUS, TOKEN};
use zoneplan_testkit::certs::Authority;
use zoneplan_testkit::gcp::{Gcp, service_account};
use zoneplan_testkit::{Fake, Fault, eventually};

use crate::harness::Setup;
use crate::requests::*;

/// Makes `setup` trust a fake Azure, and gives the provider's entry for the providers file.
pub(crate) async fn azure(setup: Setup) -> (Fake<Azure>, Setup, serde_json::Value) {
    let (mut fake, authority) = (Fake::start(Azure::default()).await, Authority::new("azure"));
    let url = fake.with_tls(&authority.issue()).await;
    setup.write("azure-ca", authority.pem());
    (
        fake,
        setup.env("SSL_CERT_FILE", "azure-ca"),
        json!({"zonesDiscovery": true, "endpoint": url, "authorityHost": url}),
    )
}

pub(crate) fn azure_secret(setup: &Setup, name: &str, client_secret: &str) {
    for (key, value) in [
        ("tenantID", "tenant"),
        ("clientID", "client"),
        ("clientSecret", client_secret),
        ("subscriptionID", name),
    ] {
        setup.write(&format!("{name}/{key}"), value);
    }
}

/// A server's setup with one account on a fake Azure.
pub(crate) async fn on_azure() -> (Fake<Azure>, Setup) {
    let (fake, setup, provider) = azure(Setup::new()).await;
    azure_secret(&setup, "team", "test");
    let setup = setup.file("providers", json!({"azure": provider}).to_string());
    (fake, setup.file("accounts", "azure: {team: {secretDir: team}}"))
}

/// A server's setup with one account on a fake GCP.
pub(crate) async fn on_gcp() -> (Fake<Gcp>, Setup) {
    let (fake, setup) = (Fake::start(Gcp::default()).await, Setup::new());
    setup.write("team/serviceaccount.json", service_account().to_string());
    let providers = json!({"gcp": {"zonesDiscovery": true, "endpoint": fake.url}});
    let setup = setup.file("providers", providers.to_string());
    (fake, setup.file("accounts", "gcp: {team: {secretDir: team}}"))
}

#[tokio::test(flavor = "multi_thread")]
async fn a_size_that_azure_restricts_in_zone_one_is_filled_up_and_later_upgraded() {
    let (fake, setup) = on_azure().await;
    let server = setup.serve().await;
    let client = server.client();

    let first =
        plan(&client, cluster("azure/eastus", [per_zone("standard_nc6", 3)])).await.unwrap();
    assert_eq!(layout(&first.node_pools), "usernz1 user2@2 user3@3");
    assert_eq!(
        (first.notices[0].kind(), first.zones[0].id.as_str()),
        (NoticeKind::NonZonalFill, "eastus-az3")
    );
    assert_eq!(first.node_pools[0].resolved_machine_types, ["Standard_NC6"]);

    let mut upgrade =
        cluster("azure/eastus", [per_zone("Standard_D2s_v5", 3)]).with_existing(first.node_pools);
    upgrade.pools[0].per_zone.as_mut().unwrap().allow_replacement = true;
    let second = plan(&client, upgrade).await.unwrap();
    assert_eq!(
        (layout(&second.node_pools), layout(&second.removals)),
        ("user1@1 user2@2 user3@3".into(), "usernz1".into())
    );
    assert_eq!(
        fake.calls(SKUS).iter().filter(|call| call.parameters.contains_key("$filter")).count(),
        1,
        "one listing serves every size"
    );

    assert_eq!(
        layout(
            &plan(&client, cluster("azure/westus", [per_zone("Standard_A1", 2)]))
                .await
                .unwrap()
                .node_pools
        ),
        "usernz1 usernz2"
    );
    assert_eq!(
        bad_fields(&plan(&client, simple("azure/mars")).await.unwrap_err()),
        ["cluster.region"]
    );
    assert_eq!(fake.calls(TOKEN)[0].parameters["scope"], "https://management.azure.com/.default");
}

#[tokio::test(flavor = "multi_thread")]
async fn each_kind_of_azure_account_signs_in_as_itself() {
    let (fake, setup, provider) = azure(Setup::new()).await;
    setup.write("token", "federated");
    let accounts = "azure: {default: , other: {subscriptionId: s2, tenantId: t2, clientId: c2, federatedTokenFile: token}}";
    let setup =
        setup.file("providers", json!({"azure": provider}).to_string()).file("accounts", accounts);
    let setup = setup
        .env("AZURE_TENANT_ID", "t1")
        .env("AZURE_CLIENT_ID", "c1")
        .env("AZURE_CLIENT_SECRET", "test")
        .env("AZURE_SUBSCRIPTION_ID", "s1");
    let server = setup.serve().await;
    let ask = async |account: &str| {
        plan(
            &server.client(),
            cluster(&format!("azure/eastus/{account}"), [pool("p", "Standard_NC6")]),
        )
        .await
    };

    fake.break_when(|call| (call.action == TOKEN).then_some(Fault::BadCredentials));
    assert_eq!(reason(&ask("default").await.unwrap_err()).1, "CREDENTIALS_REJECTED");
    fake.heal();
    for (account, expected) in [("default", ["t1", "c1", "s1"]), ("other", ["t2", "c2", "s2"])] {
        // A call that was refused beside the first one may still be ending.
        eventually("a plan", async || ask(account).await.ok()).await;
        let (token, skus) = (fake.calls(TOKEN).pop().unwrap(), fake.calls(SKUS).pop().unwrap());
        assert_eq!([&token.account, &token.parameters["client_id"], &skus.account], expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn gcp_plans_with_default_credentials_and_names_a_missing_permission() {
    let fake = Fake::start(Gcp::default()).await;
    let setup = Setup::new().file(
        "providers",
        json!({"gcp": {"zonesDiscovery": true, "endpoint": fake.url}}).to_string(),
    );
    setup.write("key.json", service_account().to_string());
    let server = setup
        .env("GOOGLE_APPLICATION_CREDENTIALS", "key.json")
        .env("GOOGLE_CLOUD_PROJECT", "fleet")
        .serve()
        .await;
    let request = cluster(
        "gcp/us-central1",
        [pool("main", "n2-custom-4-8192"), pool("gpu", "g2-standard-4")],
    );
    let layout = layout(&plan(&server.client(), request).await.unwrap().node_pools);
    assert_eq!(layout, "main@us-central1-a,us-central1-b,us-central1-c gpu@us-central1-b");

    fake.break_with(Fault::Forbidden);
    let status = plan(&server.client(), cluster("gcp/us-central1", [pool("p", "n2-standard-2")]))
        .await
        .unwrap_err();
    assert_eq!(
        status.get_details_error_info().unwrap().metadata["permission"],
        "compute.machineTypes.list"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn gcp_says_when_its_api_is_off() {
    let (fake, setup) = on_gcp().await;
    fake.cloud().api_disabled = true;
    let server = setup.serve().await;
    let status = plan(&server.client(), simple("gcp/us-central1")).await.unwrap_err();
    assert_eq!(reason(&status).1, "CLOUD_REFUSED");
    assert!(status.message().contains("enable the Compute Engine API"), "{status}");
    assert!(!status.get_details_error_info().unwrap().metadata.contains_key("permission"));
}

#[tokio::test(flavor = "multi_thread")]
async fn azure_names_a_restriction_and_lists_a_region_once_even_without_its_locations() {
    let (fake, setup) = on_azure().await;
    fake.cloud().page_size = 100;
    fake.break_action(LOCATIONS, Fault::Forbidden);
    let server = setup.serve().await;
    let client = server.client();

    let placed = plan(&client, cluster("azure/eastus", [pool("main", "Standard_D2s_v5")])).await;
    assert_eq!(layout(&placed.unwrap().node_pools), "main@1,2,3");
    for (size, is_restricted) in
        [("Standard_M8", true), ("Standard_NC6", true), ("Standard_A1", false)]
    {
        let verdict = validate(&client, cluster("azure/eastus", [pool("main", size)])).await;
        let message = verdict.unwrap().problems.remove(0).message;
        assert_eq!(
            message.contains("restricted for this subscription"),
            is_restricted,
            "{message}"
        );
    }
    assert_eq!(fake.calls(SKUS).len(), 1);

    fake.heal();
    plan(&client, cluster("azure/westus", [per_zone("Standard_A1", 2)])).await.unwrap();
    assert_eq!(fake.calls(SKUS).len(), 2, "a region with no zones");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_region_in_china_is_planned_with_a_token_for_that_cloud() {
    let (fake, setup) = on_azure().await;
    fake.cloud().locations = vec![json!({"name": "chinanorth3"})];
    let size = Specification::new(2, 8_192);
    fake.cloud().add_size("Standard_D2s_v5", "chinanorth3", &["1", "2", "3"], &size);
    let server = setup.serve().await;
    let request = cluster("azure/chinanorth3", [pool("main", "Standard_D2s_v5")]);
    assert_eq!(layout(&plan(&server.client(), request).await.unwrap().node_pools), "main@1,2,3");
    let scopes = fake.calls(TOKEN).into_iter().map(|call| call.parameters["scope"].clone());
    assert_eq!(Vec::from_iter(scopes), ["https://management.chinacloudapi.cn/.default"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn entra_id_refusing_is_told_from_entra_id_failing() {
    let (fake, mut setup) = on_azure().await;
    for (fault, expected) in [
        (Fault::BadCredentials, "CREDENTIALS_REJECTED"),
        (Fault::Status(400), "CREDENTIALS_REJECTED"),
        (Fault::Throttle, "CLOUD_THROTTLED"),
        (Fault::Fail, "CLOUD_UNAVAILABLE"),
        (Fault::Hollow, "CLOUD_UNAVAILABLE"),
    ] {
        fake.break_action(TOKEN, fault);
        let server = setup.serve().await;
        let status = plan(&server.client(), simple("azure/eastus")).await.unwrap_err();
        assert_eq!(reason(&status).1, expected, "{fault:?}");
        setup = server.setup;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_silent_gcp_zone_is_planned_around_and_is_never_the_cause_of_a_no() {
    let (fake, setup) = on_gcp().await;
    fake.cloud().unreachables = words("zones/us-central1-a zones/us-central1-f");
    let server = setup.serve().await;
    let ask = async |pool| plan(&server.client(), cluster("gcp/us-central1", [pool])).await;

    let placed = ask(per_zone("n2-standard-2", 2)).await.unwrap().node_pools;
    let zones = placed.iter().map(|node_pool| &node_pool.zones[0]);
    assert_eq!(Vec::from_iter(zones), ["us-central1-b", "us-central1-c"]);
    let pinned = pool("p", "n2-standard-2").with_zones(words("us-central1-a"));
    for pool in [pool("main", "n2-standard-2"), pinned] {
        let status = ask(pool).await.unwrap_err();
        assert_eq!(reason(&status), (Code::Unavailable, "CLOUD_UNAVAILABLE".into()));
        assert!(status.message().contains("us-central1-a"), "{status}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_custom_gcp_type_is_planned_only_if_it_can_exist() {
    let (fake, setup) = on_gcp().await;
    fake.cloud().unreachables = words("zones/us-central1-f");
    let server = setup.serve().await;
    let ask = async |name| {
        validate(&server.client(), cluster("gcp/us-central1", [pool("main", name)])).await
    };
    assert!(ask("n2-custom-4-8192").await.unwrap().valid, "a zone that is down may be silent");
    for name in ["c3-custom-4-8192", "n1-custom-1-921", "n2-custom-3-1000", "n2-custom-0-0"] {
        let problems = ask(name).await.unwrap().problems;
        assert_eq!(problems[0].reason(), ProblemReason::NotOfferedInRegion, "{name}");
    }
}
