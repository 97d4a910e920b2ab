//! Gardener's bindings on a real API server, under the documented RBAC.

use std::fs;

use kube::api::{DeleteParams, Patch, PatchParams};
use serde_json::{Value, json};
use tonic_types::StatusExt;
use zoneplan::api::*;
use zoneplan_testkit::ec2::{Ec2, OFFERINGS};
use zoneplan_testkit::kubernetes::{ControlPlane, objects};
use zoneplan_testkit::{Fake, Fault, eventually};

use crate::harness::{Setup, repository};
use crate::requests::*;

const NAMESPACE: &str = "garden-kyma";
const KINDS: [(&str, &str, &str); 2] = [
    ("security.gardener.cloud", "v1alpha1", "CredentialsBinding"),
    ("core.gardener.cloud", "v1beta1", "SecretBinding"),
];

pub(crate) struct Garden(pub(crate) ControlPlane);

impl Garden {
    pub(crate) async fn start() -> Self {
        let plane = ControlPlane::start().await;
        plane.create_namespace(NAMESPACE, json!({})).await;
        for (group, version, kind) in KINDS {
            plane.define(group, version, kind).await;
        }
        for object in objects(&fs::read_to_string(repository("deploy/gardener-rbac.yaml")).unwrap())
        {
            plane.create(object).await;
        }
        Self(plane)
    }

    pub(crate) fn section(&self) -> Value {
        json!({"kubeconfig": self.0.kubeconfig(), "namespace": NAMESPACE, "borrowSelector": "!dirty,!euAccess"})
    }

    /// A binding of the newer kind if it has a `credentialsRef`.
    pub(crate) async fn bind(&self, name: &str, labels: Value, mut binding: Value) {
        let (group, version, kind) = KINDS[usize::from(binding.get("credentialsRef").is_none())];
        (binding["apiVersion"], binding["kind"]) =
            (json!(format!("{group}/{version}")), json!(kind));
        binding["metadata"] = json!({"name": name, "namespace": NAMESPACE, "labels": labels});
        self.0.create(binding).await;
    }

    pub(crate) async fn secret(&self, name: &str, data: Value) {
        self.0.create(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "namespace": NAMESPACE}, "stringData": data})).await;
    }

    /// A binding whose Secret has the access key `key-<name>`.
    async fn account(&self, name: &str, labels: Value) {
        self.secret(
            &format!("secret-{name}"),
            json!({"accessKeyID": format!("key-{name}"), "secretAccessKey": "test"}),
        )
        .await;
        self.bind(
            name,
            labels,
            aws(
                json!({"kind": "Secret", "name": format!("secret-{name}"), "namespace": NAMESPACE}),
            ),
        )
        .await;
    }
}

pub(crate) fn aws(reference: Value) -> Value {
    json!({"provider": {"type": "aws"}, "credentialsRef": reference})
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a Kubernetes control plane: tests/run"]
async fn bindings_are_accounts() {
    let (garden, ec2) = (Garden::start().await, Fake::start(Ec2::default()).await);
    ec2.break_when(|call| (call.account == "key-revoked").then_some(Fault::BadCredentials));
    garden
        .secret("older-keys", json!({"accessKeyID": "key-older", "secretAccessKey": "test"}))
        .await;
    garden
        .bind(
            "older",
            json!({"hyperscalerType": "aws_cf-eu11", "euAccess": "true"}),
            json!({"secretRef": {"name": "older-keys"}}),
        )
        .await;
    garden.secret("half", json!({"accessKeyID": "key-half"})).await;
    garden.bind("no-keys", json!({}), aws(json!({"name": "half"}))).await;
    garden.bind("no-secret", json!({}), aws(json!({"name": "absent"}))).await;
    garden
        .bind("identity", json!({}), aws(json!({"kind": "WorkloadIdentity", "name": "older-keys"})))
        .await;
    garden
        .bind(
            "elsewhere",
            json!({"dirty": "true"}),
            aws(json!({"name": "keys", "namespace": "default"})),
        )
        .await;
    garden
        .bind(
            "other-cloud",
            json!({}),
            json!({"provider": {"type": "gcp"}, "credentialsRef": {"name": "older-keys"}}),
        )
        .await;
    for (name, labels) in
        [("revoked", json!({})), ("dirty", json!({"dirty": "true"})), ("tenant", json!({}))]
    {
        garden.account(name, labels).await;
    }
    let setup =
        || Setup::aws(&ec2.url).file("accounts", json!({"gardener": garden.section()}).to_string());

    // Each server draws its own order, so between them they meet the broken bindings.
    let mut passed_over = 0;
    for _ in 0..8 {
        let server = setup().serve().await;
        let verdict = validate(
            &server.client(),
            simple("aws/us-east-1").with_excluded_zones(words("us-east-1a")),
        )
        .await
        .unwrap();
        assert!(
            verdict.valid
                && verdict.source.as_ref().unwrap().borrowed
                && !format!("{verdict:?}").contains("tenant")
        );
        assert_eq!(verdict.notices[0].kind(), NoticeKind::ZoneNamesUnchecked);
        assert_eq!(server.logged("Validated pools.").await["account"], "tenant");
        passed_over += server.lines("Passing over").len();
    }
    assert!(passed_over > 0);

    let server = setup().serve().await;
    let ask = async |account: &str| {
        plan(&server.client(), simple(&format!("aws/us-east-1/{account}"))).await
    };
    for account in ["older", "dirty", "tenant"] {
        ask(account).await.unwrap();
        assert_eq!(ec2.calls(OFFERINGS).pop().unwrap().account, format!("key-{account}"));
    }
    let before = garden.0.user_requests();
    ask("tenant").await.unwrap();
    validate(&server.client(), simple("aws/us-east-1/older")).await.unwrap();
    assert!(before > 0 && garden.0.user_requests() == before, "a warm request calls Gardener");

    for (account, cause) in [
        ("no-keys", "no key secretAccessKey"),
        ("no-secret", "does not exist"),
        ("identity", "workload identity"),
        ("revoked", "AuthFailure"),
    ] {
        let status = ask(account).await.unwrap_err();
        assert!(
            reason(&status).1 == "CREDENTIALS_REJECTED" && status.message().contains(cause),
            "{status:?}"
        );
    }
    assert_eq!(
        ask("elsewhere").await.unwrap_err().get_details_error_info().unwrap().metadata["permission"],
        "get secrets"
    );
    assert_eq!(bad_fields(&ask("other-cloud").await.unwrap_err()), ["cluster.account"]);

    garden.account("new", json!({})).await;
    let rotation = Patch::Merge(json!({"stringData": {"accessKeyID": "key-renewed"}}));
    garden
        .0
        .api("v1", "Secret", Some(NAMESPACE))
        .patch("secret-revoked", &PatchParams::default(), &rotation)
        .await
        .unwrap();
    for account in ["new", "revoked"] {
        eventually(account, async || ask(account).await.ok()).await;
    }

    let clash = setup()
        .file("accounts", json!({"gardener": garden.section(), "aws": {"tenant": {}}}).to_string())
        .run("check-config", "");
    assert!(
        clash.code == 2 && clash.err.contains("aws.tenant: is also a binding in Gardener"),
        "{}",
        clash.err
    );
    garden
        .0
        .api("rbac.authorization.k8s.io/v1", "Role", Some(NAMESPACE))
        .delete("zoneplan", &DeleteParams::default())
        .await
        .unwrap();
    eventually("the missing role to show", async || {
        setup().run("check-config", "").err.contains("403 to list").then_some(())
    })
    .await;
}
