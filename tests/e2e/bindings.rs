//! Gardener's bindings while they change and fail, on a fake of its API.

use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use zoneplan_testkit::ec2::{Ec2, OFFERINGS};
use zoneplan_testkit::gardener::{CREDENTIALS_BINDINGS, Gardener, NAMESPACE, SECRET_BINDINGS};
use zoneplan_testkit::{Fake, Fault, eventually};

use crate::harness::Setup;
use crate::requests::*;

/// A Gardener with the binding `tenant`.
async fn garden() -> (Fake<Gardener>, Fake<Ec2>, Setup) {
    let (gardener, ec2) =
        (Fake::start(Gardener::default()).await, Fake::start(Ec2::default()).await);
    gardener.cloud().bind("tenant", json!({"hyperscalerType": "aws"}));
    let accounts = json!({"gardener": {"kubeconfig": "kubeconfig", "namespace": NAMESPACE}});
    let setup = Setup::aws(&ec2.url).file("accounts", accounts.to_string());
    setup.write("kubeconfig", Gardener::kubeconfig(&gardener.url).to_string());
    (gardener, ec2, setup)
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_rotated_secret_is_read_when_the_cloud_rejects_the_old_one() {
    let (gardener, ec2, setup) = garden().await;
    let server = setup.serve().await;
    plan(&server.client(), simple("aws/us-east-1/tenant")).await.unwrap();

    gardener.cloud().keys.insert("tenant".into(), "key-rotated".into());
    ec2.break_when(|call| (call.account == "key-tenant").then_some(Fault::BadCredentials));
    eventually("the rotated key", async || {
        plan(&server.client(), simple("aws/us-west-2/tenant")).await.ok()
    })
    .await;
    assert_eq!(ec2.calls(OFFERINGS).pop().unwrap().account, "key-rotated");
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn the_binding_that_the_broker_would_pick_is_borrowed() {
    let (gardener, _ec2, mut setup) = garden().await;
    for (name, labels) in [
        ("eu", json!({"hyperscalerType": "aws", "euAccess": "true"})),
        ("qualified", json!({"hyperscalerType": "aws_cf-eu11"})),
        ("unlabelled", json!({})),
        ("dirty", json!({"hyperscalerType": "aws", "dirty": "true"})),
    ] {
        gardener.cloud().bind(name, labels);
    }
    // Each server draws for itself.
    for _ in 0..4 {
        let server = setup.serve().await;
        validate(&server.client(), simple("aws/us-east-1")).await.unwrap();
        assert_eq!(server.logged("Validated pools.").await["account"], "tenant");
        setup = server.setup;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn an_only_binding_that_the_selector_excludes_is_not_used_unasked() {
    let (gardener, ec2, setup) = garden().await;
    gardener.cloud().credentials_bindings[0]["metadata"]["labels"]["dirty"] = json!("true");
    let server = setup.serve().await;
    let status = validate(&server.client(), simple("aws/us-east-1")).await.unwrap_err();
    assert!(status.message().contains("no account that may be borrowed"), "{status:?}");
    let status = plan(&server.client(), simple("aws/us-east-1")).await.unwrap_err();
    assert_eq!((bad_fields(&status), ec2.call_count()), (words("cluster.account"), 0));
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn credentials_that_are_no_secret_are_called_what_they_are() {
    let (gardener, _ec2, setup) = garden().await;
    let kinds =
        [("InternalSecret", "an InternalSecret"), ("WorkloadIdentity", "a workload identity")];
    for (kind, _) in kinds {
        gardener.cloud().bind(&kind.to_lowercase(), json!({}))["credentialsRef"]["kind"] =
            json!(kind);
    }
    let server = setup.serve().await;
    for (kind, cause) in kinds {
        let cluster = simple(&format!("aws/us-east-1/{}", kind.to_lowercase()));
        let status = plan(&server.client(), cluster).await.unwrap_err();
        assert!(status.message().contains(cause), "{status:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn one_kind_of_binding_is_enough() {
    let (gardener, _ec2, setup) = garden().await;
    gardener.break_action(SECRET_BINDINGS, Fault::Forbidden);
    let server = setup.serve().await;
    plan(&server.client(), simple("aws/us-east-1/tenant")).await.unwrap();
    let warning = server.logged("Only one kind").await;
    assert!(warning["error"].as_str().unwrap().contains("403 to list secretbindings"));
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_listing_that_cannot_be_trusted_is_an_outage_and_not_an_unknown_account() {
    let (gardener, _ec2, mut setup) = garden().await;
    for fault in [Fault::Hollow, Fault::ErrorInside, Fault::Truncate, Fault::RepeatToken] {
        let before = gardener.call_count();
        gardener.break_action(CREDENTIALS_BINDINGS, fault);
        let server = setup.serve().await;
        let status = plan(&server.client(), simple("aws/us-east-1/tenant")).await.unwrap_err();
        assert_eq!(reason(&status).1, "CLOUD_UNAVAILABLE", "{fault:?}");
        assert!(gardener.call_count() - before <= 12, "{fault:?}");
        setup = server.setup;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn gardener_is_reached_through_the_proxy_of_the_environment() {
    let (gardener, _ec2, setup) = garden().await;
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let proxy = format!("http://{}", listener.local_addr().unwrap());
    let target = gardener.url.trim_start_matches("http://").to_owned();
    let mut tasks = JoinSet::new();
    tasks.spawn(async move {
        let mut tunnels = JoinSet::new();
        while let Ok((stream, _)) = listener.accept().await {
            let target = target.clone();
            tunnels.spawn(async move {
                let (mut stream, mut head) = (BufReader::new(stream), String::new());
                while stream.read_line(&mut head).await? > "\r\n".len() {}
                stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
                copy_bidirectional(&mut stream, &mut TcpStream::connect(target).await?).await
            });
        }
    });
    // Only the proxy leads to Gardener: this port is held here, and refuses every connection.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", closed.local_addr().unwrap());
    setup.write("kubeconfig", Gardener::kubeconfig(&url).to_string());

    let server = setup.env("HTTPS_PROXY", &proxy).serve().await;
    plan(&server.client(), simple("aws/us-east-1/tenant")).await.unwrap();
}
