//! The accounts file.

use tonic::Code;
use zoneplan::api::*;
use zoneplan_testkit::ec2::{Ec2, OFFERINGS};
use zoneplan_testkit::moto::Moto;
use zoneplan_testkit::{Fake, Fault, eventually};

use crate::harness::Setup;
use crate::requests::*;

/// The account `b` sees the zones a to d in reverse.
async fn two_accounts() -> (Fake<Ec2>, Setup) {
    let ec2 = Fake::start(Ec2 {
        accounts: [("key-b".into(), Ec2::small([4, 3, 2, 1, 5]))].into(),
        ..Ec2::default()
    })
    .await;
    let setup =
        Setup::aws(&ec2.url).file("accounts", "aws: {a: {profile: team-a}, b: {secretDir: b}}");
    setup.write(
        ".aws/credentials",
        "[team-a]\naws_access_key_id = key-a\naws_secret_access_key = test\n",
    );
    setup.aws_secret("b", "key-b\n", "test");
    (ec2, setup)
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn an_exclusion_by_id_removes_the_same_physical_zone_in_each_account() {
    let (ec2, setup) = two_accounts().await;
    let server = setup.serve().await;
    for (account, expected) in [
        ("a", "main@us-east-1b,us-east-1c,us-east-1d"),
        ("b", "main@us-east-1a,us-east-1b,us-east-1c"),
    ] {
        let request =
            simple(&format!("aws/us-east-1/{account}")).with_excluded_zones(words("id-az1"));
        let plan = plan(&server.client(), request).await.unwrap();
        assert_eq!(
            (layout(&plan.node_pools).as_str(), plan.source.unwrap().account.as_str()),
            (expected, account)
        );
    }
    let keys: Vec<_> = ec2.calls(OFFERINGS).into_iter().map(|call| call.account).collect();
    assert_eq!(keys, ["key-a", "key-b"], "a profile wins over the environment's keys");
    assert_eq!(
        bad_fields(&plan(&server.client(), simple("aws/us-east-1")).await.unwrap_err()),
        ["cluster.account"]
    );
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn one_accounts_trouble_touches_no_other() {
    for fault in [Fault::Throttle, Fault::BadCredentials] {
        let (ec2, setup) = two_accounts().await;
        let server = setup.serve().await;
        ec2.break_when(move |call| (call.account == "key-a").then_some(fault));
        assert_eq!(
            plan(&server.client(), simple("aws/us-east-1/a")).await.unwrap_err().code(),
            Code::Unavailable
        );
        assert!(
            !plan(&server.client(), simple("aws/us-east-1/b")).await.unwrap().source.unwrap().stale
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_rotated_secret_and_a_changed_file_are_taken_up_and_other_caches_stay() {
    let (ec2, setup) = two_accounts().await;
    let server = setup.serve().await;
    let first_id = async |account: &str| {
        let request = cluster(&format!("aws/us-east-1/{account}"), [pool("p", "m1.large")])
            .with_allowed_zones(words("us-east-1a"));
        plan(&server.client(), request).await.ok().map(|mut plan| plan.zones.remove(0).id)
    };
    assert_eq!([first_id("a").await.unwrap(), first_id("b").await.unwrap()], ["id-az1", "id-az4"]);

    server.setup.write("b/accessKeyID", "key-rotated");
    eventually("the rotated key", async || first_id("b").await.filter(|id| id == "id-az1")).await;
    server.setup.write("accounts", "aws: {a: {profile: team-a}, c: }");
    eventually("the new account", async || first_id("c").await).await;
    assert_eq!((first_id("a").await.is_some(), first_id("b").await), (true, None));
    let keys: Vec<_> = ec2.calls(OFFERINGS).into_iter().map(|call| call.account).collect();
    assert_eq!(keys, ["key-a", "key-b", "key-rotated", "ambient"]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs moto: tests/run"]
async fn an_assumed_role_plans_on_moto() {
    let moto = Moto::start().await;
    let accounts =
        "aws: {team: {roleArn: 'arn:aws:iam::111122223333:role/zoneplan', externalId: 0123}}";
    let server = Setup::aws(&moto.url).file("accounts", accounts).serve().await;
    let plan = plan(&server.client(), cluster("aws/us-east-1", [pool("main", "m6i.large")]))
        .await
        .unwrap();
    assert_eq!((plan.zones.len(), plan.source.unwrap().account.as_str()), (3, "team"));
    let roles = moto.assumed_roles().await;
    assert_eq!(roles[0], ["arn:aws:iam::111122223333:role/zoneplan", "0123"]);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_profile_that_comes_to_mean_other_keys_starts_afresh() {
    let (_ec2, setup) = two_accounts().await;
    let server = setup.serve().await;
    let request = || simple("aws/us-east-1/a").with_excluded_zones(words("id-az1"));
    let first_zone = async || plan(&server.client(), request()).await.unwrap().zones.remove(0).name;
    assert_eq!(first_zone().await, "us-east-1b");
    server.setup.write(
        ".aws/credentials",
        "[team-a]\naws_access_key_id = key-b\naws_secret_access_key = test\n",
    );
    server.logged("Reloaded the configuration.").await;
    assert_eq!(first_zone().await, "us-east-1a");
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_search_leaves_a_broken_account_and_keeps_its_answer_small() {
    let (ec2, mut setup) = two_accounts().await;
    ec2.break_when(|call| match (call.region.as_str(), call.account.as_str()) {
        ("us-west-2", _) => Some(Fault::Fail),
        (_, "key-a") => Some(Fault::BadCredentials),
        _ => None,
    });
    let pools =
        (0..30).map(|n| pool(&format!("p{n}"), "x9.none").with_excluded_zones(words("us-east-1a")));
    let request = FindRegionsRequest::default()
        .with_provider("aws")
        .with_pools(pools)
        .with_regions(words("us-east-1 us-west-2"));
    // Each server draws its own account first.
    for _ in 0..6 {
        let server = setup.serve().await;
        let east = server
            .client()
            .find_regions(request.clone())
            .await
            .unwrap()
            .into_inner()
            .regions
            .remove(0);
        assert_eq!((east.fit(), east.problems.len(), east.problem_count), (Fit::No, 20, 30));
        assert_eq!(east.notices[0].kind(), NoticeKind::ZoneNamesUnchecked);
        setup = server.setup;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_borrowed_account_that_is_throttled_or_down_is_left_by_both_calls() {
    let search = FindRegionsRequest::default()
        .with_provider("aws")
        .with_pools([pool("main", "m1.large")])
        .with_regions(words("us-east-1 us-west-2"));
    for (fault, is_search) in [(Fault::Throttle, false), (Fault::Fail, true)] {
        let (ec2, setup) = two_accounts().await;
        let server = setup.serve().await;
        // Whichever account is drawn first is the one that fails.
        let drawn = std::sync::OnceLock::new();
        ec2.break_when(move |call| {
            (*drawn.get_or_init(|| call.account.clone()) == call.account).then_some(fault)
        });
        for _ in 0..2 {
            if is_search {
                let answer = server.client().find_regions(search.clone()).await.unwrap();
                assert!(answer.get_ref().regions.iter().map(RegionFit::fit).eq([Fit::Yes; 2]));
            } else {
                assert!(validate(&server.client(), simple("aws/us-east-1")).await.unwrap().valid);
            }
        }
        server.logged("Passing over").await;
        assert_eq!(server.lines("Passing over").len(), 1, "the one that works is kept");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn an_edit_to_another_profile_leaves_an_accounts_cache() {
    let (ec2, setup) = two_accounts().await;
    let server = setup.serve().await;
    plan(&server.client(), simple("aws/us-east-1/a")).await.unwrap();
    let profiles = std::fs::read_to_string(server.setup.path(".aws/credentials")).unwrap();
    server.setup.write(".aws/credentials", profiles + "[other]\naws_access_key_id = key-c\n");
    server.logged("Reloaded the configuration.").await;
    plan(&server.client(), simple("aws/us-east-1/a")).await.unwrap();
    assert_eq!(ec2.calls(OFFERINGS).len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_borrowed_account_that_hangs_is_left_within_the_callers_deadline() {
    let (ec2, setup) = two_accounts().await;
    let (server, drawn) = (setup.serve().await, std::sync::OnceLock::new());
    ec2.break_when(move |call| {
        (*drawn.get_or_init(|| call.account.clone()) == call.account).then_some(Fault::Hang)
    });
    let mut request =
        tonic::Request::new(ValidatePoolsRequest::default().with_cluster(simple("aws/us-east-1")));
    request.set_timeout(std::time::Duration::from_secs(6));
    assert!(server.client().validate_pools(request).await.unwrap().get_ref().valid);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_profile_made_by_aws_login_signs_with_its_session_or_says_to_log_in() {
    // The SDK names a session's file by the SHA-256 of its ARN.
    const SESSION: &str = "arn:aws:iam::111122223333:user/dev";
    const FILE: &str =
        ".aws/login/cache/11fc4cc919a5a20db9df757c8a1b149bd4c42115ef36c7152c0d33f1e05a9027.json";
    let ec2 = Fake::start(Ec2::default()).await;
    let setup = Setup::aws(&ec2.url).file("accounts", "aws: {dev: {profile: dev}}");
    setup.write(".aws/config", format!("[profile dev]\nlogin_session = {SESSION}\n"));
    let request =
        "{id: c, provider: aws, region: us-east-1, pools: [{name: p, machineTypes: [m1.large]}]}";
    let error = setup.run("plan -", request).err;
    assert!(error.contains("run `aws login`"), "{error}");

    let keys = r#"{"accessKeyId": "logged-in", "secretAccessKey": "test", "sessionToken": "test",
                   "accountId": "111122223333", "expiresAt": "2999-01-01T00:00:00Z"}"#;
    let rest = r#""tokenType": "aws_sigv4", "refreshToken": "test", "clientId": "test", "dpopKey": "test""#;
    setup.write(FILE, format!(r#"{{"accessToken": {keys}, {rest}}}"#));
    setup.run("plan -", request).success();
    assert_eq!(ec2.calls(OFFERINGS)[0].account, "logged-in");
}
