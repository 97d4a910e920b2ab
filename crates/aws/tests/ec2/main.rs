//! The real SDK, against moto and against a fake for what moto cannot do.

mod facts;

use std::sync::Arc;

use zoneplan_aws::Aws;
use zoneplan_provider::{ErrorKind, Plugin, Provider, Secret, TypeFilter};
use zoneplan_testkit::conformance::{self, Expected};
use zoneplan_testkit::ec2::{Ec2, OFFERINGS, STANDARD};
use zoneplan_testkit::moto::Moto;
use zoneplan_testkit::{Fake, Fault, credentials};

const ALL: &[&str] =
    &["us-east-1a", "us-east-1b", "us-east-1c", "us-east-1d", "us-east-1e", "us-east-1-bos-1a"];
const FAKE: Expected<'static> = Expected {
    region: "us-east-1",
    zones: ALL,
    offered: &[("m1.large", ALL), ("g1.large", &["us-east-1c", "us-east-1d"])],
    not_offered: Some("x9.large"),
};
const ROLE: (&str, &str) = ("roleArn", "arn:aws:iam::111122223333:role/zoneplan");

async fn connect(url: &str, settings: &[(&str, &str)]) -> Arc<dyn Provider> {
    let keys = Secret::new([("accessKeyID", "test"), ("secretAccessKey", "test")]);
    let settings = [("endpoint", url), ("homeRegion", "us-east-1")]
        .into_iter()
        .chain(settings.iter().copied());
    Aws.connect(&credentials(settings, Some(keys))).await.unwrap()
}

#[tokio::test]
#[ignore = "needs moto: tests/run"]
async fn conforms_against_moto_with_keys_and_with_an_assumed_role() {
    let moto = Moto::start().await;
    let expected = Expected {
        zones: &[
            "us-east-1a",
            "us-east-1b",
            "us-east-1c",
            "us-east-1d",
            "us-east-1e",
            "us-east-1f",
        ],
        offered: &[
            ("m6i.large", &["us-east-1a", "us-east-1b", "us-east-1c", "us-east-1d", "us-east-1f"]),
            ("trn1.2xlarge", &["us-east-1c", "us-east-1f"]),
        ],
        ..FAKE
    };
    conformance::check(&*connect(&moto.url, &[]).await, expected).await;
    conformance::check(&*connect(&moto.url, &[ROLE, ("externalId", "abc")]).await, expected).await;
}

#[tokio::test]
async fn conforms_across_pages_of_which_one_is_empty() {
    let fake = Fake::start(Ec2 { page_size: 3, ..Ec2::default() }).await;
    conformance::check(&*connect(&fake.url, &[]).await, FAKE).await;
    assert!(
        fake.calls(OFFERINGS)
            .iter()
            .any(|call| call.parameters.get("NextToken").is_some_and(|token| token == "3"))
    );
}

#[tokio::test]
async fn zones_have_their_ids_kinds_and_states() {
    let fake = Fake::start(Ec2::default()).await;
    let region = "us-west-2".parse().unwrap();
    let zones = connect(&fake.url, &[]).await.zones(&region).await.unwrap();
    assert_eq!(zones, fake.cloud().regions[&region].zones);
    assert!(zones.iter().any(|zone| zone.special) && zones.iter().any(|zone| zone.unavailable));
}

#[tokio::test]
async fn no_fault_reads_as_an_answer() {
    let fake = Fake::start(Ec2::default()).await;
    fake.cloud().set_quota("us-east-1", STANDARD, 64);
    let provider = connect(&fake.url, &[]).await;
    for (fault, kind) in Fault::all_with_kinds() {
        println!("{fault:?}");
        fake.break_with(fault);
        conformance::check_failing(&*provider, FAKE, kind).await;
        conformance::check_failing_facts(&*provider, FAKE, kind).await;
    }
    fake.break_with(Fault::Forbidden);
    let error =
        provider.offerings(&"us-east-1".parse().unwrap(), TypeFilter::All).await.unwrap_err();
    assert_eq!(error.permission.as_deref(), Some("ec2:DescribeInstanceTypeOfferings"));
}

#[tokio::test]
async fn a_token_that_repeats_ends_each_listing_as_an_outage() {
    let fake = Fake::start(Ec2::default()).await;
    fake.break_with(Fault::RepeatToken);
    let (provider, region) = (connect(&fake.url, &[]).await, "us-east-1".parse().unwrap());
    for error in [
        provider.offerings(&region, TypeFilter::All).await.unwrap_err(),
        provider.specifications(&region, TypeFilter::All).await.unwrap_err(),
        provider.quotas(&region).await.unwrap_err(),
        provider.subnets(&region, &["subnet-1".parse().unwrap()]).await.unwrap_err(),
    ] {
        assert!(error.is_transient() && error.message.contains("same page token"), "{error}");
    }
    assert_eq!(fake.call_count(), 4 * 2);
}

#[tokio::test]
async fn a_refused_role_is_told_from_a_failing_sts() {
    let fake = Fake::start(Ec2::default()).await;
    let region = "us-west-2".parse().unwrap();
    let zones = async || {
        connect(&fake.url, &[ROLE, ("externalId", "abc")]).await.zones(&region).await.unwrap_err()
    };
    assert_eq!(zones().await.kind, ErrorKind::Failed);
    fake.break_with(Fault::Forbidden);
    assert_eq!(zones().await.permission.as_deref(), Some("sts:AssumeRole"));
    let call = fake.calls("AssumeRole").remove(0);
    assert_eq!(
        (call.region.as_str(), call.parameters["ExternalId"].as_str()),
        ("us-west-2", "abc")
    );
}

#[tokio::test]
async fn a_role_is_assumed_once_for_a_region_until_that_is_forgotten() {
    let fake = Fake::start(Ec2 { grants_roles: true, ..Ec2::default() }).await;
    let (provider, region) = (connect(&fake.url, &[ROLE]).await, "us-west-2".parse().unwrap());
    let codes = [STANDARD.to_owned()];
    tokio::try_join!(provider.zones(&region), provider.quota_limits(&region, &codes)).unwrap();
    provider.offerings(&region, TypeFilter::All).await.unwrap();
    assert_eq!(fake.calls("AssumeRole").len(), 1);
    assert_eq!(fake.calls(OFFERINGS)[0].account, "assumed");

    provider.forget_region(&region);
    provider.zones(&region).await.unwrap();
    assert_eq!(fake.calls("AssumeRole").len(), 2);
}
