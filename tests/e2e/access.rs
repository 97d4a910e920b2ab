//! TLS, and who may listen where.

use tonic::transport::{Certificate, Channel, ClientTlsConfig, Identity};
use zoneplan::api::PlanSpreadRequest;
use zoneplan_testkit::certs::Authority;
use zoneplan_testkit::eventually;

use crate::harness::{Client, Server, Setup};

async fn is_admitted(
    server: &Server,
    trusts: &Authority,
    certified_by: Option<&Authority>,
) -> bool {
    let mut tls = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(trusts.pem()));
    if let Some(leaf) = certified_by.map(Authority::issue) {
        tls = tls.identity(Identity::from_pem(leaf.cert, leaf.key));
    }
    let channel = Channel::from_shared(format!("https://{}", server.address))
        .unwrap()
        .tls_config(tls)
        .unwrap();
    Client::new(channel.connect_lazy()).plan_spread(PlanSpreadRequest::default()).await.is_ok()
}

fn with_tls(authority: &Authority) -> Setup {
    let leaf = authority.issue();
    Setup::new()
        .file("tls-cert", format!("\u{feff}{}", leaf.cert.replace('\n', "\r\n")))
        .file("tls-key", leaf.key)
}

#[tokio::test(flavor = "multi_thread")]
async fn tls_serves_past_a_silent_client_and_not_in_plain_text() {
    let authority = Authority::new("server");
    let server = with_tls(&authority).serve().await;
    let _silent = tokio::net::TcpStream::connect(&server.address).await.unwrap();
    assert!(is_admitted(&server, &authority, None).await);
    assert!(server.client().plan_spread(PlanSpreadRequest::default()).await.is_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn mutual_tls_admits_only_its_clients_and_takes_up_renewals() {
    let [old, new, clients, strangers] = ["old", "new", "clients", "strangers"].map(Authority::new);
    let server = with_tls(&old).file("tls-client-ca", clients.pem()).serve().await;
    assert!(is_admitted(&server, &old, Some(&clients)).await);
    assert!(
        !is_admitted(&server, &old, None).await
            && !is_admitted(&server, &old, Some(&strangers)).await
    );

    let renewed = new.issue();
    server.setup.write("tls-cert", renewed.cert);
    server.logged("old ones stay").await;
    assert_eq!(server.metric("config_last_reload_successful").await, 0);
    assert!(
        is_admitted(&server, &old, Some(&clients)).await,
        "a certificate without its key changes nothing"
    );

    server.setup.write("tls-key", renewed.key);
    server.setup.write("tls-client-ca", strangers.pem());
    eventually("the renewal", async || {
        is_admitted(&server, &new, Some(&strangers)).await.then_some(())
    })
    .await;
    assert!(!is_admitted(&server, &new, Some(&clients)).await);
    assert_eq!(server.metric("config_last_reload_successful").await, 1);
}

/// `check-config` makes the same checks as `serve`, and opens no port.
#[tokio::test(flavor = "multi_thread")]
async fn listening_beyond_loopback_must_be_meant() {
    let authority = Authority::new("server");
    for (setup, flags, complaint) in [
        (Setup::new(), "--snapshot builtin", Some("--allow-unauthenticated")),
        (with_tls(&authority), "--snapshot builtin", Some("--allow-unauthenticated")),
        (Setup::new(), "--allow-unauthenticated", Some("--snapshot builtin")),
        (Setup::new().env("ZONEPLAN_ALLOW_UNAUTHENTICATED", "1"), "--snapshot builtin", None),
        (with_tls(&authority).file("tls-client-ca", authority.pem()), "--snapshot builtin", None),
        (
            with_tls(&authority).file("tls-client-ca", ""),
            "--snapshot builtin",
            Some("holds no certificates"),
        ),
    ] {
        let checked = setup.flags(flags).run("check-config --listen 0.0.0.0:50051", "");
        assert_eq!(checked.code, if complaint.is_some() { 2 } else { 0 }, "{}", checked.err);
        assert!(checked.err.contains(complaint.unwrap_or_default()), "{}", checked.err);
    }
    let refused = Setup::new().file("providers", "").run("serve --listen 127.0.0.1:0", "");
    assert!(
        refused.code == 2
            && refused.out.contains(r#""level":"ERROR""#)
            && refused.err.contains("has no provider")
    );
}
