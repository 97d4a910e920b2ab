//! What a request's head asks for: a protocol, a call and a deadline.

use std::time::Duration;

use hyper::header::CONTENT_TYPE;
use hyper::{HeaderMap, Method, Request, Version};
use prost_reflect::MethodDescriptor;
use tonic::Status;

use super::status::{invalid_field, unsupported};
use crate::schema::{METHODS, SERVICE};

pub(super) const JSON: &str = "application/json";
const JSON_TIMEOUT: &str = "connect-timeout-ms";
/// For a caller that sets no deadline.
const LONGEST_CALL: Duration = Duration::from_secs(150);

/// All that is kept of a head, whose headers could take more memory than their call has claimed.
pub(super) struct Head {
    /// Whatever is not gRPC is answered in JSON, which a person can read.
    pub(super) is_grpc: bool,
    /// Unset if the path is no call's.
    pub(super) name: Option<&'static str>,
    /// An error if the request is not made as its protocol says.
    pub(super) method: Result<&'static MethodDescriptor, Status>,
    /// A little less than the caller's own time, so that it learns why the call ended.
    pub(super) time_allowed: Duration,
}

impl Head {
    pub(super) fn of<B>(request: &Request<B>) -> Self {
        let (is_grpc, headers) = (is_grpc(request), request.headers());
        let name = request.uri().path().strip_prefix('/').and_then(|it| it.split_once('/'));
        let named = METHODS.iter().find(|method| name == Some((SERVICE, method.name())));
        let time = if is_grpc { grpc_timeout(headers) } else { json_timeout(headers) };
        let time = time.unwrap_or(LONGEST_CALL).min(LONGEST_CALL);
        Self {
            is_grpc,
            name: named.map(MethodDescriptor::name),
            method: check(request, is_grpc, named),
            time_allowed: time - (time / 10).min(Duration::from_millis(100)),
        }
    }
}

pub(super) fn is_grpc<B>(request: &Request<B>) -> bool {
    request.version() == Version::HTTP_2
        && has_type(request.headers(), &["application/grpc", "application/grpc+proto"])
}

/// Whether it is for health or reflection.
pub(super) fn is_standard<B>(request: &Request<B>) -> bool {
    request.uri().path().starts_with("/grpc.")
}

fn check<'m, B>(
    request: &Request<B>,
    is_grpc: bool,
    method: Option<&'m MethodDescriptor>,
) -> Result<&'m MethodDescriptor, Status> {
    let (method, headers) = (method.ok_or_else(|| no_such_call(request))?, request.headers());
    let (encoding, accepted) = match is_grpc {
        true => ("grpc-encoding", "grpc-accept-encoding"),
        false => ("content-encoding", "accept-encoding"),
    };
    if request.method() != Method::POST {
        Err(unsupported("a call must be a POST", Some(("allow", "POST"))))
    } else if !is_grpc && !has_type(headers, &[JSON]) {
        let message = "the content-type must be application/json, or application/grpc over HTTP/2";
        Err(unsupported(message, Some(("accept-post", JSON))))
    } else if headers.get(encoding).is_some_and(|name| name != "identity") {
        Err(unsupported("a request must not be compressed", Some((accepted, "identity"))))
    } else if !is_grpc && headers.contains_key(JSON_TIMEOUT) && json_timeout(headers).is_none() {
        Err(invalid_field(JSON_TIMEOUT, "must be a whole number of milliseconds"))
    } else {
        Ok(method)
    }
}

fn no_such_call<B>(request: &Request<B>) -> Status {
    if is_standard(request) {
        let message =
            "health and reflection take only gRPC; for plain HTTP, --ops-listen serves /healthz";
        return unsupported(message, Some(("accept-post", "application/grpc")));
    }
    let calls = Vec::from_iter(METHODS.iter().map(MethodDescriptor::name)).join(", ");
    unsupported(&format!("there is no such call; under /{SERVICE}/ there are {calls}"), None)
}

/// tonic keeps its own parser private.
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

fn json_timeout(headers: &HeaderMap) -> Option<Duration> {
    headers.get(JSON_TIMEOUT)?.to_str().ok()?.parse().ok().map(Duration::from_millis)
}

fn has_type(headers: &HeaderMap, types: &[&str]) -> bool {
    let given = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    given.is_some_and(|given| types.iter().any(|name| name.eq_ignore_ascii_case(given.trim())))
}
