//! A unary call of the Connect protocol on the wire: <https://connectrpc.com/docs/protocol>.
//!
//! The connectrpc crate needs messages of its own protobuf library, where ours are prost's.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use http_body_util::Full;
use hyper::header::{ACCEPT_ENCODING, ALLOW, CONTENT_TYPE, HeaderValue, RETRY_AFTER};
use hyper::{HeaderMap, Response, StatusCode};
use prost::bytes::Bytes;
use prost_types::Any;
use serde_json::{Value, json};
use tonic::Code;
use tonic::body::Body;
use zoneplan_core::Violations;

use super::json;
use super::method::Method;
use super::status::{ErrorReply, Misuse};
use crate::invisible::escaped;
use crate::schema::{self, DESCRIPTORS, EmptyFields};

pub(super) const JSON: &str = "application/json";
const TIMEOUT: &str = "connect-timeout-ms";

pub(super) fn timeout(headers: &HeaderMap) -> Option<Duration> {
    headers.get(TIMEOUT)?.to_str().ok()?.parse().ok().map(Duration::from_millis)
}

pub(super) fn has_malformed_timeout(headers: &HeaderMap) -> bool {
    headers.contains_key(TIMEOUT) && timeout(headers).is_none()
}

pub(super) fn unwrap(method: &Method, body: &[u8]) -> Result<Bytes, Violations> {
    json::to_protobuf(&method.request, body).map(Bytes::from)
}

/// Empty fields are spelt out, since Terraform fails on a missing one.
pub(super) fn wrap(method: &Method, answer: &[u8]) -> Vec<u8> {
    let json = schema::to_json(&method.answer, answer, EmptyFields::SpeltOut);
    line(&json.expect("an answer fits its own descriptor"))
}

pub(super) fn answer(body: Bytes) -> Response<Body> {
    let mut response = Response::new(Body::new(Full::new(body)));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
    response
}

pub(super) fn refusal(
    error: &ErrorReply,
    claimed: impl FnOnce(Vec<u8>) -> Bytes,
) -> Response<Body> {
    let (code, status) = match error.code {
        Code::Cancelled => ("canceled", StatusCode::from_u16(499).unwrap_or_default()),
        Code::InvalidArgument => ("invalid_argument", StatusCode::BAD_REQUEST),
        Code::FailedPrecondition => ("failed_precondition", StatusCode::BAD_REQUEST),
        Code::PermissionDenied => ("permission_denied", StatusCode::FORBIDDEN),
        Code::ResourceExhausted => ("resource_exhausted", StatusCode::TOO_MANY_REQUESTS),
        Code::Unimplemented => ("unimplemented", StatusCode::NOT_IMPLEMENTED),
        // Connect says 503, but clients such as Terraform's repeat a 5xx and then drop its body.
        Code::Unavailable if error.retry_after.is_none() => {
            ("unavailable", StatusCode::FAILED_DEPENDENCY)
        }
        Code::Unavailable => ("unavailable", StatusCode::SERVICE_UNAVAILABLE),
        Code::DeadlineExceeded => ("deadline_exceeded", StatusCode::GATEWAY_TIMEOUT),
        _ => ("internal", StatusCode::INTERNAL_SERVER_ERROR),
    };
    let details: Value = error.details.iter().map(detail).collect();
    let body = line(&json!({"code": code, "message": error.message, "details": details}));

    let mut response = answer(claimed(body));
    let headers = response.headers_mut();
    if let Some(delay) = error.retry_after {
        headers.insert(RETRY_AFTER, (delay.as_secs_f64().ceil() as u64).into());
    }
    *response.status_mut() = match error.misuse {
        Some(Misuse::UnknownCall) => StatusCode::NOT_FOUND,
        Some(Misuse::NotPost) => {
            headers.insert(ALLOW, HeaderValue::from_static("POST"));
            StatusCode::METHOD_NOT_ALLOWED
        }
        Some(Misuse::ContentType) => {
            headers.insert("accept-post", HeaderValue::from_static(JSON));
            StatusCode::UNSUPPORTED_MEDIA_TYPE
        }
        Some(Misuse::NotGrpc) => {
            headers.insert("accept-post", HeaderValue::from_static("application/grpc"));
            StatusCode::UNSUPPORTED_MEDIA_TYPE
        }
        Some(Misuse::Compressed) => {
            headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
            status
        }
        Some(Misuse::Timeout | Misuse::BrokenOff) | None => status,
    };
    response
}

/// Connect's clients read `value`. `debug` is the same for those who have only JSON.
fn detail(detail: &Any) -> Value {
    let name = detail.type_url.rsplit('/').next().unwrap_or_default();
    let debug = DESCRIPTORS
        .get_message_by_name(name)
        .and_then(|message| schema::to_json(&message, &detail.value, EmptyFields::SpeltOut).ok());
    json!({"type": name, "value": BASE64_STANDARD_NO_PAD.encode(&detail.value), "debug": debug})
}

/// It may be read on a terminal, so it has no invisible characters, and ends its line.
fn line(json: &Value) -> Vec<u8> {
    [escaped(&json.to_string()).as_bytes(), b"\n"].concat()
}
