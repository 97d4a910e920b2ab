//! No secret reaches a log, an error, a metric or a response.

use serde_json::{Value, json};
use zoneplan_testkit::azure::{ACCESS_TOKEN, TOKEN};
use zoneplan_testkit::ec2::Ec2;
use zoneplan_testkit::gcp::{Gcp, service_account};
use zoneplan_testkit::kubernetes::USER_TOKEN;
use zoneplan_testkit::{Fake, Fault};

use crate::gardener::{Garden, aws};
use crate::harness::{AWS_DISCOVERY, Setup};
use crate::other_clouds::{azure, azure_secret};
use crate::requests::*;

const PLANTED: &str = "hunter2";

/// The fakes repeat each request's credentials in their errors, as a careless proxy might.
async fn provoke_every_failure(mut accounts: Value, gardener_places: &str) {
    let (ec2, gcp) = (Fake::start(Ec2::default()).await, Fake::start(Gcp::default()).await);
    let (azure, setup, azure_provider) = azure(Setup::aws(&ec2.url)).await;
    let key = service_account();
    setup.aws_secret("keys", "hunter2-id", "hunter2-key");
    setup.write("keys/sessionToken", "hunter2-session");
    setup.write("half/secretAccessKey", "hunter2-half");
    setup.write(
        ".aws/credentials",
        "[p]\naws_access_key_id = hunter2-profile\naws_secret_access_key = hunter2-profile\n",
    );
    azure_secret(&setup, "principal", "hunter2-azure");
    setup.write("federated", "hunter2-federated");
    setup.write("google/serviceaccount.json", key.to_string());
    setup.write("garbled/serviceaccount.json", "{\"private_key\": hunter2}");
    setup.write("bad-key.json", json!({"type": "service_account", "project_id": "p", "client_email": "e", "private_key_id": "1", "private_key": PLANTED}).to_string());

    accounts["aws"] = json!({
        "default": {}, "keys": {"secretDir": "keys"}, "half": {"secretDir": "half"}, "profile": {"profile": "p"}, "lost": {"profile": "q"},
        "role": {"roleArn": "arn:aws:iam::1:role/r", "externalId": "hunter2-external"},
    });
    let workload = json!({"subscriptionId": "s", "tenantId": "t", "clientId": "c", "federatedTokenFile": "federated"});
    accounts["azure"] = json!({"principal": {"secretDir": "principal"}, "workload": workload});
    accounts["gcp"] = json!({"key": {"secretDir": "google"}, "garbled": {"secretDir": "garbled"}, "file": {"credentialsFile": "bad-key.json"}});
    let providers = json!({"aws": {"zonesDiscovery": true}, "azure": azure_provider, "gcp": {"zonesDiscovery": true, "endpoint": gcp.url}});
    let mut setup =
        setup.file("providers", providers.to_string()).file("accounts", accounts.to_string());
    setup = setup
        .env("AWS_SECRET_ACCESS_KEY", "hunter2-ambient")
        .env("RUST_LOG", "trace")
        .flags("--log-level trace");

    let places = "aws/us-east-1/default aws/us-east-1/keys aws/us-east-1/half aws/us-east-1/profile aws/us-east-1/lost aws/us-east-1/role \
                  aws/us-east-1 azure/eastus/principal azure/eastus/workload azure/eastus gcp/us-central1/key gcp/us-central1/garbled gcp/us-central1/file";
    let mut seen = String::new();
    for (round, fault) in
        Fault::WITH_KINDS.into_iter().cycle().take(13).map(|(fault, _)| fault).enumerate()
    {
        // First every call fails, then all but Azure's sign-in, and at last none.
        let rule = move |call: &zoneplan_testkit::Call| {
            Some(fault).filter(|_| round < 6 || (round < 12 && call.action != TOKEN))
        };
        ec2.break_when(rule);
        azure.break_when(rule);
        gcp.break_when(rule);
        let mut server = setup.serve().await;
        let client = server.client();
        for answer in futures::future::join_all(
            words(places)
                .iter()
                .chain(&words(gardener_places))
                .map(|place| validate(&client, simple(place))),
        )
        .await
        {
            seen += &answer
                .map_or_else(|status| format!("{status:?}"), |verdict| format!("{verdict:?}"));
        }
        seen += &server.get("/metrics").await.1;
        server.terminate();
        server.exit().await;
        seen += &server.log();
        setup = server.setup;
    }

    let sent = format!(
        "{:?}{:?}{:?}",
        ec2.calls("AssumeRole"),
        ec2.calls("DescribeAvailabilityZones"),
        azure.calls(TOKEN)
    );
    for planted in ["external", "id", "profile", "azure", "federated"] {
        assert!(
            sent.contains(&format!("{PLANTED}-{planted}")),
            "the {planted} secret was never used"
        );
    }
    assert!(
        ["DEBUG", "AuthFailure", "RequestLimitExceeded", "AuthorizationFailed", "backendError"]
            .iter()
            .all(|sign| seen.contains(sign))
    );
    let private_key = key["private_key"].as_str().unwrap().lines().nth(2).unwrap();
    for secret in [PLANTED, ACCESS_TOKEN, USER_TOKEN, private_key, "Bearer", "Signature="] {
        assert!(
            !seen.contains(secret),
            "{secret} leaked: {:?}",
            seen.lines().find(|line| line.contains(secret))
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn no_secret_of_the_accounts_file_leaks() {
    provoke_every_failure(json!({}), "").await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a Kubernetes control plane: tests/run"]
async fn no_secret_of_gardener_leaks() {
    let garden = Garden::start().await;
    garden
        .secret(
            "whole",
            json!({"accessKeyID": "hunter2-garden", "secretAccessKey": "hunter2-garden"}),
        )
        .await;
    garden.secret("part", json!({"secretAccessKey": "hunter2-garden"})).await;
    for name in ["whole", "part", "absent"] {
        garden.bind(name, json!({}), aws(json!({"name": name}))).await;
    }
    provoke_every_failure(
        json!({"gardener": garden.section()}),
        "aws/us-east-1/whole aws/us-east-1/part aws/us-east-1/absent",
    )
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_secret_in_the_wrong_place_is_not_quoted() {
    for (accounts, kubeconfig) in [
        ("aws: {a: {secretAccessKey: hunter2}}", ""),
        ("aws: {a: {externalId: hunter2, roleArn: [}}", ""),
        ("gardener: {namespace: n, kubeconfig: kubeconfig}", "users: [{name: a, user: hunter2}]"),
    ] {
        let setup = Setup::new().file("providers", AWS_DISCOVERY).file("accounts", accounts);
        setup.write("kubeconfig", kubeconfig);
        let refused = setup.run("check-config", "");
        assert!(refused.code == 2 && !refused.err.contains(PLANTED), "{}", refused.err);
    }
}
