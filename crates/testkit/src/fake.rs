//! What the fake clouds share: a loopback server, a log of calls, latency and faults.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{Form, Query};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use parking_lot::{Mutex, MutexGuard};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use zoneplan_provider::ErrorKind;

use crate::certs::Leaf;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Throttle,
    Fail,
    /// Holds each call until the fault is lifted.
    Hang,
    /// Breaks the connection halfway through the body.
    Disconnect,
    /// Ends the body halfway, with nothing at the HTTP layer to show for it.
    Truncate,
    BadCredentials,
    Forbidden,
}

impl Fault {
    /// The faults that show at once, with what a provider must make of each.
    pub const WITH_KINDS: [(Self, ErrorKind); 6] = [
        (Self::Throttle, ErrorKind::Throttled),
        (Self::Fail, ErrorKind::Failed),
        (Self::Disconnect, ErrorKind::Failed),
        (Self::Truncate, ErrorKind::Failed),
        (Self::BadCredentials, ErrorKind::Rejected),
        (Self::Forbidden, ErrorKind::Rejected),
    ];
}

#[derive(Debug, Clone, Default)]
pub struct Call {
    pub action: String,
    /// The access key, subscription or project.
    pub account: String,
    pub region: String,
    pub path: String,
    pub authorization: String,
    /// The query's or the form's.
    pub parameters: BTreeMap<String, String>,
}

/// One cloud's dialect.
pub trait Cloud: Send + 'static {
    /// Fills in a call's action, account and region.
    fn identify(call: &mut Call);

    fn answer(&self, call: &Call) -> (StatusCode, String);

    /// `echo` is all that the caller sent, which a careless cloud might repeat.
    fn refuse(fault: Fault, echo: &str) -> (StatusCode, String);
}

type Rule = Option<Arc<dyn Fn(&Call) -> Option<Fault> + Send + Sync>>;

pub struct Fake<C> {
    pub url: String,
    shared: Arc<Shared<C>>,
    servers: JoinSet<()>,
}

struct Shared<C> {
    cloud: Mutex<C>,
    calls: Mutex<Vec<Call>>,
    latency: Mutex<Duration>,
    rule: watch::Sender<Rule>,
}

impl<C: Cloud> Fake<C> {
    pub async fn start(cloud: C) -> Self {
        let shared = Arc::new(Shared {
            cloud: Mutex::new(cloud),
            calls: Mutex::default(),
            latency: Mutex::default(),
            rule: watch::Sender::new(None),
        });
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = shared.clone();
        let app = Router::new().fallback(
            async move |method: Method,
                        uri: Uri,
                        headers: HeaderMap,
                        Query(query),
                        form: Result<Form<_>, _>| {
                let authorization = headers
                    .get("authorization")
                    .map_or("", |value| value.to_str().unwrap())
                    .to_owned();
                let form = form.ok().filter(|_| method == Method::POST).map(|Form(form)| form);
                state
                    .serve(Call {
                        path: uri.path().to_owned(),
                        authorization,
                        parameters: form.unwrap_or(query),
                        ..Call::default()
                    })
                    .await
            },
        );
        let mut servers = JoinSet::new();
        servers.spawn(async {
            axum::serve(listener.tap_io(|stream| stream.set_nodelay(true).unwrap()), app)
                .await
                .unwrap()
        });
        Self { url, shared, servers }
    }

    /// Serves the same over TLS, and gives that URL.
    pub async fn with_tls(&mut self, leaf: &Leaf) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("https://{}", listener.local_addr().unwrap());
        let (acceptor, plain) =
            (leaf.acceptor(), self.url.trim_start_matches("http://").to_owned());
        self.servers.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (handshake, plain) = (acceptor.accept(stream), plain.clone());
                tokio::spawn(async move {
                    tokio::io::copy_bidirectional(
                        &mut handshake.await?,
                        &mut TcpStream::connect(plain).await?,
                    )
                    .await
                });
            }
        });
        url
    }

    pub fn cloud(&self) -> MutexGuard<'_, C> {
        self.shared.cloud.lock()
    }

    pub fn calls(&self, action: &str) -> Vec<Call> {
        self.shared.calls.lock().iter().filter(|call| call.action == action).cloned().collect()
    }

    pub fn call_count(&self) -> usize {
        self.shared.calls.lock().len()
    }

    pub fn set_latency(&self, latency: Duration) {
        *self.shared.latency.lock() = latency;
    }

    pub fn break_with(&self, fault: Fault) {
        self.break_when(move |_| Some(fault));
    }

    pub fn break_when(&self, rule: impl Fn(&Call) -> Option<Fault> + Send + Sync + 'static) {
        self.shared.rule.send_replace(Some(Arc::new(rule)));
    }

    pub fn heal(&self) {
        self.shared.rule.send_replace(None);
    }
}

impl<C: Cloud> Shared<C> {
    async fn serve(&self, mut call: Call) -> Response {
        C::identify(&mut call);
        self.calls.lock().push(call.clone());
        let latency = *self.latency.lock();
        if !latency.is_zero() {
            tokio::time::sleep(latency).await;
        }
        let fault_of = |rule: &Rule| rule.as_ref().and_then(|rule| rule(&call));
        let fault = fault_of(
            &self
                .rule
                .subscribe()
                .wait_for(|rule| fault_of(rule) != Some(Fault::Hang))
                .await
                .unwrap(),
        );

        let (status, mut body) = self.cloud.lock().answer(&call);
        match fault {
            None | Some(Fault::Hang) => (status, body).into_response(),
            Some(Fault::Truncate) => {
                let half = body.len() / 2;
                body.truncate(
                    body[..half].rfind("</item>").map_or(half, |end| end + "</item>".len()),
                );
                (status, body).into_response()
            }
            Some(Fault::Disconnect) => {
                body.truncate(body.len() / 2);
                let cut = futures::stream::iter([Ok(body), Err(std::io::Error::other("cut"))]);
                (status, Body::from_stream(cut)).into_response()
            }
            Some(fault) => {
                let (status, body) =
                    C::refuse(fault, &format!("{} {:?}", call.authorization, call.parameters));
                let wait =
                    (status == StatusCode::TOO_MANY_REQUESTS).then_some([("retry-after", "2")]);
                (status, wait, body).into_response()
            }
        }
    }
}

/// One page of `items`, and the token of the next. The second page is always empty.
pub(crate) fn page<'a, T>(
    items: &'a [T],
    size: usize,
    token: Option<&String>,
) -> (&'a [T], Option<String>) {
    let number: usize = token.map_or(0, |token| token.parse().unwrap());
    let next = Some((number + 1).to_string());
    if number == 1 {
        return (&[], next);
    }
    let rest = &items[number.saturating_sub(1) * size..];
    if rest.len() > size { (&rest[..size], next) } else { (rest, None) }
}
