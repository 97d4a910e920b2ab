//! What every call passes through: admission, its deadline, a net for panics, and its metrics.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures::FutureExt;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};
use tonic::body::Body;
use tonic::codegen::http::{HeaderMap, Request, Response};
use tonic::codegen::{BoxFuture, Service};
use tonic::server::NamedService;
use tonic::{Code, Status};
use tracing::{Instrument, Span};
use zoneplan_core::Violations;

use crate::ops::Metrics;
use crate::service::{Deadline, Failure};

/// For a caller that sets no deadline, or never finishes its request.
const LONGEST_CALL: Duration = Duration::from_secs(150);
const LONGEST_ID: usize = 128;

#[derive(Clone)]
pub(super) struct Guard<S> {
    pub(super) inner: S,
    pub(super) seats: Arc<Semaphore>,
    pub(super) metrics: Arc<Metrics>,
}

impl<S: NamedService> NamedService for Guard<S> {
    const NAME: &'static str = S::NAME;
}

impl<S> Service<Request<Body>> for Guard<S>
where
    S: Service<
            Request<Body>,
            Response = Response<Body>,
            Error = Infallible,
            Future: Send + 'static,
        >,
{
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<Response<Body>, Infallible>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, mut request: Request<Body>) -> Self::Future {
        let now = Instant::now();
        let mut record = self.metrics.start(request.uri().path(), now);
        let span = span(request.headers());
        // tonic answers CANCELLED when the caller's time is up, so this expires a little sooner.
        let time =
            grpc_timeout(request.headers()).map_or(LONGEST_CALL, |time| time.min(LONGEST_CALL));
        let time = time - (time / 10).min(Duration::from_millis(100));
        request.extensions_mut().insert(Deadline::after(now, time));
        let admitted =
            self.seats.clone().try_acquire_owned().map(|seat| (seat, self.inner.call(request)));

        let call = async move {
            let answer = match admitted {
                Ok((_seat, call)) => {
                    match timeout_at(now + time, AssertUnwindSafe(call).catch_unwind()).await {
                        Ok(Ok(Ok(response))) => too_large(&response).map_or(Ok(response), Err),
                        Ok(Err(_)) => Err(Failure::Panicked),
                        Err(_) => Err(Failure::DeadlineExceeded),
                    }
                }
                Err(_) => Err(Failure::Overloaded),
            };
            let response = answer.unwrap_or_else(|failure| Status::from(failure).into_http());
            if let Some(status) = response.extensions().get::<Status>() {
                tracing::info!(method = record.method(), code = ?status.code(), error = status.message(), "A call failed.");
            }
            record.finish(code(&response));
            Ok(response)
        };
        Box::pin(call.instrument(span))
    }
}

/// A unary call that fails has its status in the headers.
fn code(response: &Response<Body>) -> Code {
    response
        .headers()
        .get(Status::GRPC_STATUS)
        .map_or(Code::Ok, |code| Code::from_bytes(code.as_bytes()))
}

/// tonic says `OUT_OF_RANGE` to a message past its limit, and nothing else here does.
fn too_large(response: &Response<Body>) -> Option<Failure> {
    (code(response) == Code::OutOfRange)
        .then(|| Violations::of("request", "is larger than the limit of 4 MiB").into())
}

fn grpc_timeout(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get("grpc-timeout")?.to_str().ok()?;
    let (count, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_hours(1),
        "M" => Duration::from_mins(1),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(count.parse().ok()?)
}

/// Puts the caller's own identifiers into each line that the call logs.
fn span(headers: &HeaderMap) -> Span {
    let header = |name: &str| {
        headers.get(name)?.to_str().ok().map(|text| &text[..text.len().min(LONGEST_ID)])
    };
    match (header("traceparent"), header("x-request-id")) {
        (None, None) => Span::none(),
        (traceparent, request_id) => tracing::error_span!("call", traceparent, request_id),
    }
}
