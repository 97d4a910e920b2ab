//! The layers in front of tonic's server, in their order. Every limit holds for gRPC and JSON alike.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::FutureExt;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::{HeaderMap, Request, Response};
use prost::bytes::Bytes;
use tokio::time::{Instant, timeout_at};
use tonic::body::Body;
use tonic::{Code, Status};
use tower::util::ServiceFn;
use tower::{ServiceBuilder, ServiceExt, service_fn};
use tracing::{Instrument, Span};

use super::call::{Call, Next, Shared};
use super::head::Head;
use super::peer::Peer;
use super::{admission, connect, cost, grpc, planner};
use crate::service::Failure;

/// How long the rest of a refused request is read, and thrown away.
const LONGEST_DISCARD: Duration = Duration::from_secs(1);
const LONGEST_ID: usize = 128;

pub(super) async fn respond(
    shared: Arc<Shared>,
    peer: Arc<Peer>,
    request: Request<Incoming>,
) -> Response<Body> {
    let api = ServiceBuilder::new()
        .layer_fn(|next| around(log_and_count, next))
        .layer_fn(|next| around(keep_deadline, next))
        .layer_fn(|next| around(catch_panic, next))
        .layer_fn(|next| around(admission::admit, next))
        .layer_fn(|next| around(connect::translate, next))
        .layer_fn(|next| around(cost::claim_estimate, next))
        .service_fn(planner::serve);

    let (head, span) = (Head::of(&request), span(request.headers(), shared.name_of(&peer)));
    let (body, started, cluster) = (request.into_body().into(), Instant::now(), OnceLock::new());
    let call = Arc::new(Call { shared, peer, head, body, started, cluster });
    match api.oneshot(call.clone()).instrument(span).await {
        Ok(body) if call.head.is_grpc => grpc::answer(body),
        Ok(body) => connect::answer(body),
        Err(status) => refuse(&call, status).await,
    }
}

/// Makes a service of an async function that calls the next one.
fn around<R, S: Clone, F>(
    layer: impl Fn(R, S) -> F + Clone,
    next: S,
) -> ServiceFn<impl Fn(R) -> F + Clone> {
    service_fn(move |request| layer(request, next.clone()))
}

async fn log_and_count(call: Arc<Call>, next: impl Next) -> Result<Bytes, Status> {
    let mut record = call.shared.metrics.start(call.head.name, call.started);
    let answer = next.oneshot(call.clone()).await;
    record.code = answer.as_ref().map_or_else(Status::code, |_| Code::Ok);
    answer.inspect_err(|status| {
        let (method, cluster, error) = (record.method(), call.cluster.get(), status.message());
        tracing::info!(method, cluster, code = ?status.code(), error, "A call failed.");
    })
}

async fn keep_deadline(call: Arc<Call>, next: impl Next) -> Result<Bytes, Status> {
    let answer = timeout_at(call.started + call.head.time_allowed, next.oneshot(call)).await;
    answer.map_err(|_| Failure::DeadlineExceeded)?
}

async fn catch_panic(call: Arc<Call>, next: impl Next) -> Result<Bytes, Status> {
    AssertUnwindSafe(next.oneshot(call)).catch_unwind().await.map_err(|_| Failure::Panicked)?
}

async fn refuse(call: &Call, status: Status) -> Response<Body> {
    let claimed = |bytes| admission::claim_refusal(&call.shared.memory, &call.peer, bytes);
    let response = match call.head.is_grpc {
        true => grpc::refusal(status, claimed),
        false => connect::refusal(status, &call.head, claimed),
    };
    // A client that is still sending may lose an answer that comes early, or its connection.
    let mut body = call.body.lock().await;
    let end = (call.started + call.head.time_allowed).min(Instant::now() + LONGEST_DISCARD);
    let _ = timeout_at(end, async { while let Some(Ok(_)) = body.frame().await {} }).await;
    response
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
