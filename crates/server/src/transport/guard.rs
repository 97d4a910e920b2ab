//! What every call passes through: admission, its deadline, a net for panics, its log and metrics.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use futures::FutureExt;
use futures::future::{AbortHandle, Abortable, Aborted, BoxFuture};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::{HeaderMap, Request, Response};
use tokio::time::{Instant, timeout, timeout_at};
use tonic::Code;
use tonic::body::Body;
use tracing::{Instrument, Span};
use zoneplan_core::limits;

use super::budget::{Budget, Release};
use super::method::Method;
use super::peer::Peer;
use super::protocol::Protocol;
use super::routes;
use super::status::{ErrorReply, Misuse};
use super::{cost, wire};
use crate::ops::{Metrics, Record};
use crate::service::{CpuCost, Deadline, Failure, Providers};

/// For a caller that sets no deadline.
const LONGEST_CALL: Duration = Duration::from_secs(150);
const LONGEST_UPLOAD: Duration = Duration::from_secs(30);
/// How long the rest of a refused request is read, and thrown away.
const LONGEST_DISCARD: Duration = Duration::from_secs(1);
const LONGEST_ID: usize = 128;

pub(super) struct Guard {
    pub(super) providers: Arc<ArcSwap<Providers>>,
    pub(super) metrics: Arc<Metrics>,
    /// Counts the calls whose request has arrived, and which have no answer yet.
    pub(super) calls: Arc<Budget>,
    /// Counts bytes, from a call's headers until its answer has been sent.
    pub(super) memory: Arc<Budget>,
}

struct Call {
    guard: Arc<Guard>,
    peer: Arc<Peer>,
    protocol: Protocol,
    body: Incoming,
    expires: Instant,
    deadline: Deadline,
    /// For the log, once the request has told it.
    cluster: Option<String>,
}

impl Guard {
    pub(super) fn call(
        self: &Arc<Self>,
        request: Request<Incoming>,
        peer: &Arc<Peer>,
    ) -> BoxFuture<'static, Response<Body>> {
        let (now, protocol) = (Instant::now(), Protocol::of(&request));
        let (method, record) =
            (protocol.method(&request), self.metrics.start(request.uri().path(), now));
        let span = span(request.headers(), self.name_of(peer));
        // A little before the caller's own time is up, so that it learns why.
        let time = protocol.timeout(request.headers()).unwrap_or(LONGEST_CALL).min(LONGEST_CALL);
        let time = time - (time / 10).min(Duration::from_millis(100));
        let call = Call {
            guard: self.clone(),
            peer: peer.clone(),
            protocol,
            body: request.into_body(),
            expires: now + time,
            deadline: Deadline::after(now, time),
            cluster: None,
        };
        call.respond(method, record).instrument(span).boxed()
    }

    /// For the log: the name under which the accounts file lists a caller, or else its first.
    pub(super) fn name_of<'a>(&self, peer: &'a Peer) -> Option<&'a str> {
        let first = peer.names().first()?;
        let known = self.providers.load().callers.as_ref().and_then(|it| it.known(peer.names()));
        Some(known.unwrap_or(first))
    }

    pub(super) fn is_serving(&self, peer: &Peer) -> bool {
        self.calls.is_held_by(peer)
    }
}

impl Call {
    async fn respond(
        mut self,
        method: Result<&'static Method, Misuse>,
        mut record: Record,
    ) -> Response<Body> {
        let ((give_way, given_way), expires) = (AbortHandle::new_pair(), self.expires);
        let answer = AssertUnwindSafe(self.answer(method, Release::Call(give_way))).catch_unwind();
        let error = match timeout_at(expires, Abortable::new(answer, given_way)).await {
            Ok(Ok(Ok(Ok(response)))) => {
                record.code = Code::Ok;
                return response;
            }
            Ok(Ok(Ok(Err(error)))) => error,
            Ok(Ok(Err(_panic))) => Failure::Panicked.into(),
            Ok(Err(Aborted)) => Failure::Overloaded.into(),
            Err(_elapsed) => Failure::DeadlineExceeded.into(),
        };
        tracing::info!(
            method = record.method(),
            cluster = self.cluster,
            code = ?error.code,
            error = error.message,
            "A call failed."
        );
        record.code = error.code;
        drop(record);
        let response = self.protocol.refuse(error, &self.guard.memory, &self.peer);

        // A client that is still sending may lose an answer that comes early, or its connection.
        let discard = async { while let Some(Ok(_)) = self.body.frame().await {} };
        let _ = timeout_at(expires.min(Instant::now() + LONGEST_DISCARD), discard).await;
        response
    }

    async fn answer(
        &mut self,
        method: Result<&'static Method, Misuse>,
        release: Release,
    ) -> Result<Response<Body>, ErrorReply> {
        let (method, protocol, Guard { calls, memory, providers, .. }) =
            (method?, self.protocol, &*self.guard);
        let claim = memory.claim(&self.peer, cost::of_bytes(0), release.clone())?;
        let body = timeout(LONGEST_UPLOAD, protocol.receive(&mut self.body, &claim)).await;
        let body = body.map_err(|_| Failure::DeadlineExceeded)??;

        // Only now, so that requests which never finish keep out no others.
        let _in_flight = calls.claim(&self.peer, 1, release)?;
        let request = protocol.unwrap(method, body).await?;
        let count = || {
            let id = method.cluster_id.and_then(|fields| wire::text(&request, fields));
            self.cluster = id.map(|id| id[..id.floor_char_boundary(limits::NAME_BYTES)].to_owned());
            cost::of_request(method, &request)
        };
        claim.resize(CpuCost::of_bytes(request.len()).run(count).await.map_err(Failure::from)?)?;

        let providers = providers.load_full();
        let providers = providers.for_caller(self.peer.names());
        let answer = Box::pin(routes::answer(&providers, method, request, self.deadline)).await?;
        Ok(protocol.answer(method, answer, claim, &self.peer).await?)
    }
}

/// Puts the caller's name and its own identifiers into each line that the call logs.
fn span(headers: &HeaderMap, caller: Option<&str>) -> Span {
    let header = |name: &str| {
        headers.get(name)?.to_str().ok().map(|text| &text[..text.len().min(LONGEST_ID)])
    };
    match (caller, header("traceparent"), header("x-request-id")) {
        (None, None, None) => Span::none(),
        (caller, traceparent, request_id) => {
            tracing::error_span!("call", caller, traceparent, request_id)
        }
    }
}
