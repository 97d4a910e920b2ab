//! What callers see when a cloud's answer misleads, on each cloud.

use std::time::{Duration, Instant};

use tonic::Code;
use tonic_types::StatusExt;
use zoneplan::api::*;
use zoneplan_provider::ErrorKind;
use zoneplan_testkit::azure::SKUS;
use zoneplan_testkit::ec2::{Ec2, OFFERINGS};
use zoneplan_testkit::gcp::MACHINE_TYPES;
use zoneplan_testkit::{Cloud, Fake, Fault, eventually};

use crate::harness::Setup;
use crate::other_clouds::{on_azure, on_gcp};
use crate::requests::*;

/// Breaks the listing of machine types, first on a cold server and then behind a good answer.
async fn mislead<C: Cloud>(fake: Fake<C>, setup: Setup, listing: &'static str, request: Cluster) {
    let mut setup = setup.flags("--cache-ttl 0s");
    for (fault, kind) in
        Fault::MISLEADING.into_iter().chain([(Fault::RepeatToken, ErrorKind::Failed)])
    {
        let is_outage = kind == ErrorKind::Failed;
        fake.break_action(listing, fault);
        let server = setup.serve().await;
        let before = fake.calls(listing).len();
        let status = plan(&server.client(), request.clone()).await.unwrap_err();
        let expected = if is_outage { "CLOUD_UNAVAILABLE" } else { "CLOUD_REFUSED" };
        assert_eq!(reason(&status), (Code::Unavailable, expected.into()), "{fault:?}");
        assert_eq!(status.get_details_retry_info().is_some(), is_outage, "{fault:?}");
        let most_calls = if is_outage { 6 } else { 1 };
        assert!(fake.calls(listing).len() - before <= most_calls, "{fault:?}");
        assert_eq!(server.logged("A call to the cloud failed.").await["level"], "WARN");
        setup = server.kill();

        fake.heal();
        let server = setup.serve().await;
        let ask = async || plan(&server.client(), request.clone()).await;
        let good = ask().await.unwrap().node_pools;
        fake.break_action(listing, fault);
        if is_outage {
            ask().await.unwrap();
            server.logged("A call to the cloud failed.").await;
            let stale = ask().await.unwrap();
            assert_eq!((stale.node_pools, stale.source.unwrap().stale), (good, true), "{fault:?}");
        } else {
            let status = eventually("the refusal", async || ask().await.err()).await;
            assert_eq!(reason(&status).1, expected, "{fault:?}");
        }
        setup = server.kill();
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn on_aws_a_flawed_answer_is_an_outage_and_a_lasting_refusal_is_not() {
    let fake = Fake::start(Ec2::default()).await;
    let setup = Setup::aws(&fake.url);
    mislead(fake, setup, OFFERINGS, simple("aws/us-east-1")).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn on_azure_a_flawed_answer_is_an_outage_and_a_lasting_refusal_is_not() {
    let (fake, setup) = on_azure().await;
    fake.cloud().page_size = 100;
    mislead(fake, setup, SKUS, cluster("azure/eastus", [pool("main", "Standard_D2s_v5")])).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn on_gcp_a_flawed_answer_is_an_outage_and_a_lasting_refusal_is_not() {
    let (fake, setup) = on_gcp().await;
    let request = cluster("gcp/us-central1", [pool("main", "n2-standard-2")]);
    mislead(fake, setup, MACHINE_TYPES, request).await;
}

/// The fakes ask for a pause of two seconds.
async fn throttle<C: Cloud>(
    fake: Fake<C>,
    setup: Setup,
    action: &'static str,
    requests: [Cluster; 2],
) {
    let (server, [first, elsewhere]) = (setup.serve().await, requests);
    let started = Instant::now();
    fake.break_action(action, Fault::Status(429));
    assert_eq!(reason(&plan(&server.client(), first).await.unwrap_err()).1, "CLOUD_THROTTLED");
    fake.heal();
    eventually("a plan", async || plan(&server.client(), elsewhere.clone()).await.ok()).await;
    assert!(started.elapsed() >= Duration::from_secs(2), "another region was asked in the pause");
}

#[tokio::test(flavor = "multi_thread")]
async fn azure_and_gcp_are_left_alone_in_every_region_once_they_throttle() {
    let (fake, setup) = on_azure().await;
    let requests = ["azure/eastus", "azure/westus"];
    let requests = requests.map(|place| cluster(place, [per_zone("Standard_D2s_v5", 1)]));
    throttle(fake, setup, SKUS, requests).await;

    let (fake, setup) = on_gcp().await;
    let requests = ["gcp/us-central1", "gcp/us-central10"];
    let requests = requests.map(|place| cluster(place, [pool("p", "n2-standard-2")]));
    throttle(fake, setup, MACHINE_TYPES, requests).await;
}
