//! What a request's head asks for: a protocol, a call and a deadline.

use std::time::Duration;

use hyper::header::CONTENT_TYPE;
use hyper::http::request::Parts;
use hyper::{HeaderMap, Method, Request, Version};
use prost_reflect::MethodDescriptor;
use tonic::Status;

use super::status::{invalid_field, unsupported};
use crate::schema::{METHODS, SERVICE};

pub(super) const JSON: &str = "application/json";
const JSON_TIMEOUT: &str = "connect-timeout-ms";
/// For a caller that sets no deadline.
const LONGEST_CALL: Duration = Duration::from_secs(150);

pub(super) fn is_grpc<B>(request: &Request<B>) -> bool {
    request.version() == Version::HTTP_2
        && has_type(request.headers(), &["application/grpc", "application/grpc+proto"])
}

/// Whether it is for health or reflection.
pub(super) fn is_standard(path: &str) -> bool {
    path.starts_with("/grpc.")
}

pub(super) fn method_at(path: &str) -> Option<&'static MethodDescriptor> {
    let name = path.strip_prefix('/')?.strip_prefix(SERVICE)?.strip_prefix('/')?;
    METHODS.iter().find(|method| method.name() == name)
}

/// The call that a request is for, if it is made as its protocol says.
pub(super) fn method(head: &Parts, is_grpc: bool) -> Result<&'static MethodDescriptor, Status> {
    let (path, headers) = (head.uri.path(), &head.headers);
    if is_standard(path) {
        let message =
            "health and reflection take only gRPC; for plain HTTP, --ops-listen serves /healthz";
        return Err(unsupported(message, Some(("accept-post", "application/grpc"))));
    }
    let method = method_at(path).ok_or_else(|| {
        let calls = Vec::from_iter(METHODS.iter().map(MethodDescriptor::name)).join(", ");
        unsupported(&format!("there is no such call; under /{SERVICE}/ there are {calls}"), None)
    })?;
    let (encoding, accepted) = match is_grpc {
        true => ("grpc-encoding", "grpc-accept-encoding"),
        false => ("content-encoding", "accept-encoding"),
    };
    if head.method != Method::POST {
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

/// A little less than the caller's own time, so that it learns why the call ended.
pub(super) fn time_allowed(headers: &HeaderMap, is_grpc: bool) -> Duration {
    let time = if is_grpc { grpc_timeout(headers) } else { json_timeout(headers) };
    let time = time.unwrap_or(LONGEST_CALL).min(LONGEST_CALL);
    time - (time / 10).min(Duration::from_millis(100))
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
