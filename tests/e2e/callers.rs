//! Who may use which account, with real certificates.

use serde_json::{Value, json};
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Identity};
use tonic::{Code, Status};
use zoneplan_testkit::certs::Authority;
use zoneplan_testkit::ec2::Ec2;
use zoneplan_testkit::{Fake, Fault};

use crate::calls::{self, call};
use crate::harness::{AWS_DISCOVERY, Server, Setup};
use crate::requests::reason;

const ACCOUNTS: &str = "aws: {team-a-1: {secretDir: a}, team-b: {secretDir: b}}\n";
const ALLOW_ALL: &str = r#"callers: [{name: "*", accounts: ["*"], borrow: true}]"#;
const BROKER: &str = "spiffe://example.org/broker";
const CALLERS: &str = "callers:
  - {name: 'spiffe://example.org/broker', accounts: ['*'], borrow: true}
  - {name: Team-A.example.org, accounts: [team-a-*]}
  - {name: portal.example.org, borrow: true}
";

struct Door {
    server: Server,
    authority: Authority,
    ec2: Fake<Ec2>,
}

/// Discovery on this EC2, for the clients of this authority.
fn with_certificates(authority: &Authority, ec2: &Fake<Ec2>, accounts: &str) -> Setup {
    let leaf = authority.issue();
    let setup = Setup::aws(&ec2.url)
        .file("providers", format!("{AWS_DISCOVERY}\nown: {{regions: {{r: {{zones: '1'}}}}}}"))
        .file("accounts", accounts)
        .file("tls-cert", leaf.cert)
        .file("tls-key", leaf.key)
        .file("tls-client-ca", authority.pem());
    setup.aws_secret("a", "key-of-a", "test");
    setup.aws_secret("b", "key-of-b", "test");
    setup
}

impl Door {
    async fn open(accounts: &str) -> Self {
        let (authority, ec2) = (Authority::new("all"), Fake::start(Ec2::default()).await);
        let server = with_certificates(&authority, &ec2, accounts).serve().await;
        Self { server, authority, ec2 }
    }

    async fn connect(&self, names: &[&str]) -> Channel {
        let leaf = self.authority.issue_for(names);
        let tls = ClientTlsConfig::new()
            .ca_certificate(Certificate::from_pem(self.authority.pem()))
            .identity(Identity::from_pem(leaf.cert, leaf.key));
        let endpoint = Channel::from_shared(format!("https://{}", self.server.address)).unwrap();
        endpoint.tls_config(tls).unwrap().connect().await.unwrap()
    }

    async fn ask(&self, name: &str, method: &str, account: &str) -> Result<Value, Status> {
        call(self.connect(&[name]).await, method, request(method, account)).await
    }
}

/// A request for any call that takes an account.
fn request(method: &str, account: &str) -> Value {
    let pools = [json!({"name": "web", "machineTypes": ["m1.large"]})];
    let mut request = json!({"provider": "aws", "region": "us-east-1", "account": account});
    if calls::has_field(method, "cluster") {
        (request["id"], request["pools"]) = ("shop".into(), json!(pools));
        return json!({"cluster": request});
    }
    if !calls::has_field(method, "region") {
        request = json!({"provider": "aws", "account": account, "pools": pools});
    }
    request
}

fn methods_with_an_account() -> Vec<String> {
    let takes_one = |it: &String| ["cluster", "account"].iter().any(|f| calls::has_field(it, f));
    calls::methods().into_iter().filter(takes_one).collect()
}

#[track_caller]
fn assert_denied(answer: Result<Value, Status>) -> Status {
    let status = answer.unwrap_err();
    assert_eq!(reason(&status), (Code::PermissionDenied, "ACCOUNT_NOT_ALLOWED".into()));
    status
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs curl"]
async fn no_call_tells_a_caller_anything_of_an_account_that_is_not_its_own() {
    let door = Door::open(&format!("{ACCOUNTS}{CALLERS}")).await;
    let (team_a, methods) = ("team-a.example.org", methods_with_an_account());
    let leaf = door.authority.issue_for(&[team_a]);
    door.server.setup.write("client", leaf.cert + &leaf.key);
    let first = assert_denied(door.ask(team_a, "PlanPools", "team-b").await);
    assert_eq!(door.ec2.call_count(), 0);

    for is_cached in [false, true] {
        for method in &methods {
            for account in ["team-b", "nobody", "team-a", "Team-A-1", " team-b ", ""] {
                let asked = request(method, account);
                // A malformed request must not be told which accounts there are either.
                let malformed = asked.to_string().replace("us-east-1", "/").replace("m1.", "*");
                for asked in [asked, serde_json::from_str(&malformed).unwrap()] {
                    let channel = door.connect(&[team_a]).await;
                    let status = assert_denied(call(channel, method, asked).await);
                    assert_eq!(status.details(), first.details(), "{method} {account}");
                }
            }
            for version in ["--http1.1", "--http2"] {
                let flags = [version, "--cacert", "tls-client-ca", "--cert", "client"];
                let [known, unknown, own] = ["team-b", "nobody", "team-a-1"]
                    .map(|account| request(method, account).to_string());
                let [known, unknown] =
                    [known, unknown].map(|it| door.server.curl(method, &flags, &it));
                assert_eq!((known.status, &known.text), (403, &unknown.text));
                assert_eq!(known.body["message"], first.message());
                if is_cached {
                    assert_eq!(door.server.curl(method, &flags, &own).status, 200);
                }
            }
        }
        assert!(is_cached || door.ec2.call_count() == 0);
        for method in &methods {
            door.ask(BROKER, method, "team-b").await.unwrap();
        }
    }
    assert_eq!(door.server.logged("A call failed.").await["caller"], team_a);
    assert_eq!(door.server.logged("Planned pools.").await["caller"], BROKER);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn borrowing_and_a_providers_only_account_need_their_own_leave() {
    let door = Door::open(&format!("{ACCOUNTS}{CALLERS}")).await;
    for name in [BROKER, "portal.example.org"] {
        assert_eq!(door.ask(name, "ValidatePools", "").await.unwrap()["source"]["borrowed"], true);
    }
    assert_eq!(door.ask(BROKER, "PlanPools", "").await.unwrap_err().code(), Code::InvalidArgument);
    assert_denied(door.ask("portal.example.org", "PlanPools", "").await);

    let door = Door::open(&format!("aws: {{team-a-1: {{secretDir: a}}}}\n{CALLERS}")).await;
    for method in ["PlanPools", "ValidatePools"] {
        let answer = door.ask("team-a.example.org", method, "").await.unwrap();
        assert_eq!(answer["source"]["account"], "team-a-1");
        assert_denied(door.ask("stranger.example.org", method, "").await);
    }
    assert_denied(door.ask("portal.example.org", "PlanPools", "").await);
    let borrowed = door.ask("portal.example.org", "ValidatePools", "").await.unwrap();
    assert!(borrowed["source"]["borrowed"] == true && !borrowed.to_string().contains("team-a"));
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn any_name_of_a_certificate_counts_and_calls_with_no_account_are_open() {
    let door = Door::open(&format!("{ACCOUNTS}{CALLERS}")).await;
    let channel = door.connect(&["pod-7.example.org", "team-a.EXAMPLE.org"]).await;
    call(channel, "PlanPools", request("PlanPools", "team-a-1")).await.unwrap();
    assert_eq!(door.server.logged("Planned pools.").await["caller"], "team-a.EXAMPLE.org");

    for names in [&["*.example.org"][..], &["spiffe://example.org/Broker"], &[]] {
        let channel = door.connect(names).await;
        assert_denied(call(channel.clone(), "PlanPools", request("PlanPools", "team-a-1")).await);
        call(channel.clone(), "PlanSpread", json!({})).await.unwrap();
        call(channel, "DiscoverZones", json!({"provider": "own", "region": "r"})).await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_reload_holds_for_open_connections_and_never_opens_every_account() {
    let door = Door::open(&format!("{ACCOUNTS}{ALLOW_ALL}")).await;
    let channel = door.connect(&["team-a.example.org"]).await;
    let ask =
        async |account| call(channel.clone(), "PlanPools", request("PlanPools", account)).await;
    ask("team-b").await.unwrap();

    assert!(door.server.reloads("accounts", &format!("{ACCOUNTS}{CALLERS}")).await);
    assert_denied(ask("team-b").await);
    ask("team-a-1").await.unwrap();

    assert!(!door.server.reloads("accounts", ACCOUNTS).await, "it was cut off before its callers");
    assert_denied(ask("team-b").await);

    let emptied = ACCOUNTS.replace("{secretDir: b}", "{}");
    assert!(!door.server.reloads("accounts", &emptied).await);
    let cut = format!("{CALLERS}aws:\n  team-b:");
    assert!(!door.server.reloads("accounts", &cut).await, "a refused file is no precedent");

    let without_it = CALLERS.replace("Team-A", "team-c");
    assert!(door.server.reloads("accounts", &format!("{ACCOUNTS}{without_it}")).await);
    assert_denied(ask("team-a-1").await);
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn callers_are_checked_at_the_start_and_need_client_certificates() {
    let setup = |callers: &str| {
        Setup::new()
            .file("providers", AWS_DISCOVERY)
            .file("accounts", format!("aws: {{a: }}\n{callers}"))
    };
    for (callers, complaint) in [
        (CALLERS, "--tls-client-ca"),
        ("callers:", "write []"),
        ("callers: [{accounts: [a]}]", "callers[0]: needs a name"),
        ("callers: [{name: '*.example.org'}]", "must be whole"),
        ("callers: [{name: '*'}, {name: '*'}]", "listed twice"),
        ("callers: [{name: a.org}, {name: A.org}]", "listed twice"),
        ("callers: [{name: a.org, account: a}]", "callers[0].account: is not a key"),
        ("callers: [{name: a.org, accounts: ['*-prod']}]", "accounts[0]: must be one account"),
        ("callers: [{name: a.org, accounts: 'a, b'}]", "accounts: must be one account"),
        ("callers: [{name: a.org, accounts: ['']}]", "accounts[0]"),
    ] {
        let checked = setup(callers).run("check-config", "");
        assert!(checked.code == 2 && checked.err.contains(complaint), "{}", checked.err);
    }
    let server = setup("").serve().await;
    assert!(!server.reloads("accounts", &format!("aws: {{a: }}\n{CALLERS}")).await);
    server.logged("--tls-client-ca").await;
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn several_accounts_need_callers_and_the_printed_line_allows_all() {
    let (authority, ec2) = (Authority::new("all"), Fake::start(Ec2::default()).await);
    let setup = with_certificates(&authority, &ec2, ACCOUNTS);
    let checked = setup.run("check-config", "");
    assert!(checked.code == 2 && checked.err.contains("several accounts"), "{}", checked.err);
    let served = setup.run("serve --listen=127.0.0.1:0", "");
    assert_eq!((served.code, &served.err), (2, &checked.err));

    let (_, line) = served.err.split_once("this line: ").unwrap();
    let door = Door::open(&format!("{ACCOUNTS}{line}")).await;
    for names in [&["team-a.example.org"][..], &[BROKER], &[]] {
        let ask = async |method, account| {
            call(door.connect(names).await, method, request(method, account)).await.unwrap()
        };
        assert_eq!(ask("PlanPools", "team-b").await["source"]["account"], "team-b");
        assert_eq!(ask("ValidatePools", "").await["source"]["borrowed"], true);
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn accounts_are_counted_by_name_over_all_providers_and_gardener_is_several() {
    let (authority, ec2) = (Authority::new("all"), Fake::start(Ec2::default()).await);
    // The fake EC2 is no Gardener, but an outage there does not stop a start.
    ec2.break_with(Fault::Fail);
    let kubeconfig = json!({
        "current-context": "it",
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "clusters": [{"name": "it", "cluster": {"server": ec2.url}}],
        "users": [{"name": "it", "user": {"token": "test"}}],
    });
    for (accounts, is_refused) in [
        ("{aws: {a: {}}, gcp: {a: {project: p}}}", false),
        ("{aws: {a: {}}, gcp: {b: {project: p}}}", true),
        ("gardener: {kubeconfig: kubeconfig, namespace: garden}", true),
    ] {
        let setup = with_certificates(&authority, &ec2, accounts)
            .file("providers", format!("{AWS_DISCOVERY}\ngcp: {{zonesDiscovery: true}}"));
        setup.write("kubeconfig", kubeconfig.to_string());
        let checked = setup.run("check-config", "");
        let outcome = (checked.code != 0, checked.err.contains(ALLOW_ALL));
        assert_eq!(outcome, (is_refused, is_refused), "{accounts}: {}", checked.err);
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_reload_brings_a_second_account_only_with_callers() {
    let door = Door::open("aws: {team-a-1: {secretDir: a}}").await;
    let ask = async |name, account| door.ask(name, "PlanPools", account).await;
    assert!(!door.server.reloads("accounts", ACCOUNTS).await);
    door.server.logged(ALLOW_ALL).await;
    assert_eq!(ask(BROKER, "team-b").await.unwrap_err().code(), Code::InvalidArgument);

    let callers = "callers: [{name: '*', accounts: [team-a-1]}, {name: b.org, accounts: [team-b]}]";
    assert!(door.server.reloads("accounts", &format!("{ACCOUNTS}{callers}")).await);
    ask(BROKER, "team-a-1").await.unwrap();
    assert_denied(ask(BROKER, "team-b").await);
    for account in ["team-a-1", "team-b"] {
        ask("b.org", account).await.unwrap();
    }

    let one_account = "aws: {team-b: {secretDir: b}}";
    assert!(!door.server.reloads("accounts", one_account).await);
    door.server.logged("has lost its callers").await;
}
