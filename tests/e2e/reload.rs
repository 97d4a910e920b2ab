//! Files that are caught half-written.

use serde_json::json;
use zoneplan_testkit::ec2::{Ec2, ZONES};
use zoneplan_testkit::{Fake, eventually};

use crate::config::zones;
use crate::harness::{Server, Setup};

impl Server {
    /// Rewrites the file of a flag, and says whether the server took it up.
    pub(crate) async fn reloads(&self, flag: &str, content: &str) -> bool {
        let counts = || ["Reloaded the conf", "old one stays"].map(|text| self.lines(text).len());
        let before = counts();
        self.setup.write(flag, content);
        let after = eventually("a reload", async || Some(counts()).filter(|now| *now != before));
        after.await[0] > before[0]
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn an_account_that_loses_its_content_is_refused_until_that_is_meant() {
    let ec2 = Fake::start(Ec2::default()).await;
    let setup =
        Setup::aws(&ec2.url).file("accounts", "aws:\n  bare:\n  team-b:\n    secretDir: b\n");
    setup.aws_secret("b", "key-of-b", "test");
    let server = setup.serve().await;

    assert!(!server.reloads("accounts", "aws:\n  bare:\n  team-b:").await);
    let advice = server.logged("accounts:3: aws.team-b: had content").await;
    assert!(advice["msg"].as_str().unwrap().contains("write {}"));
    let request = json!({"provider": "aws", "region": "us-east-1", "account": "team-b"});
    server.call("DiscoverZones", request).await.unwrap();
    assert_eq!(ec2.calls(ZONES)[0].account, "key-of-b");

    assert!(server.reloads("accounts", "aws:\n  bare:\n").await);
    assert!(!server.reloads("accounts", "aws:\n  bare:\n  team-b:\n").await, "a slow writer");
    assert!(server.reloads("accounts", "aws:\n  bare:\n  team-b: {}\n").await);
}

#[tokio::test(flavor = "multi_thread")]
async fn zones_that_lose_their_content_are_refused_and_other_programs_keys_are_not() {
    let file = |other: &str, zones: &str| {
        format!(
            "other: {other}\nprovidersConfiguration:\n  azure:\n    regions:\n      \
             eastus:\n        zones: {zones}"
        )
    };
    let server = Setup::new().file("providers", file("x", "[1, 2]")).serve().await;
    assert!(!server.reloads("providers", &file("x", "")).await);
    assert_eq!(zones(&server.client(), "azure/eastus", "vm").await, "1 2");
    assert!(server.reloads("providers", &file("", "[]")).await);
    assert_eq!(zones(&server.client(), "azure/eastus", "vm").await, "");
}
