//! A unary call of the Connect protocol on the wire: <https://connectrpc.com/docs/protocol>.
//!
//! The connectrpc crate needs messages of its own protobuf library, where ours are prost's.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use http_body_util::Full;
use hyper::header::{CONTENT_TYPE, HeaderValue, RETRY_AFTER};
use hyper::{Response, StatusCode};
use prost::Message;
use prost::bytes::Bytes;
use prost_types::Any;
use serde_json::{Value, json};
use tonic::body::Body;
use tonic::{Code, Status};
use tonic_types::{StatusExt, pb};
use tower::ServiceExt;

use super::call::{Admitted, Next};
use super::head::{Head, JSON};
use super::{cost, grpc, json};
use crate::invisible::escaped;
use crate::schema::{self, DESCRIPTORS, EmptyFields};
use crate::service::{CpuCost, Failure};

/// The layer that makes a gRPC call of a JSON one.
pub(super) async fn translate(
    mut request: Admitted,
    next: impl Next<Admitted, Vec<u8>>,
) -> Result<Vec<u8>, Status> {
    if request.call.head.is_grpc {
        return next.oneshot(request).await;
    }
    let (method, memory) = (request.method, request.memory.clone());
    let read = || json::to_protobuf(&method.input(), &request.body).map(|it| grpc::framed(&it));
    request.body = CpuCost::of_bytes(request.body.len()).run(read).await.map_err(Failure::from)?;

    let answer = next.oneshot(request).await?;
    memory.resize(cost::of_bytes(answer.len()))?;
    let write = || {
        // Empty fields are spelt out, since Terraform fails on a missing one.
        let json =
            schema::to_json(&method.output(), &answer[grpc::PREFIX..], EmptyFields::SpeltOut);
        line(&json.expect("an answer fits its own descriptor"))
    };
    Ok(CpuCost::of_bytes(answer.len()).finish(write).await)
}

pub(super) fn answer(body: Bytes) -> Response<Body> {
    let mut response = Response::new(Body::new(Full::new(body)));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
    response
}

pub(super) fn refusal(
    status: Status,
    head: &Head,
    claimed: impl FnOnce(Vec<u8>) -> Bytes,
) -> Response<Body> {
    let retry_after = status.get_details_retry_info().and_then(|info| info.retry_delay);
    let has = |header| status.metadata().contains_key(header);
    let (code, http_status) = match status.code() {
        Code::Cancelled => ("canceled", 499),
        Code::InvalidArgument => ("invalid_argument", 400),
        Code::FailedPrecondition => ("failed_precondition", 400),
        Code::PermissionDenied => ("permission_denied", 403),
        Code::ResourceExhausted => ("resource_exhausted", 429),
        Code::Unimplemented if has("allow") => ("unimplemented", 405),
        Code::Unimplemented if has("accept-post") => ("unimplemented", 415),
        Code::Unimplemented if head.name.is_none() => ("unimplemented", 404),
        Code::Unimplemented => ("unimplemented", 501),
        // Connect says 503, but clients such as Terraform's repeat a 5xx and then drop its body.
        Code::Unavailable if retry_after.is_none() => ("unavailable", 424),
        Code::Unavailable => ("unavailable", 503),
        Code::DeadlineExceeded => ("deadline_exceeded", 504),
        _ => ("internal", 500),
    };
    let details = pb::Status::decode(status.details()).unwrap_or_default().details;
    let details: Value = details.iter().map(detail).collect();
    let body = line(&json!({"code": code, "message": status.message(), "details": details}));

    let mut response = answer(claimed(body));
    *response.status_mut() = StatusCode::from_u16(http_status).expect("it has three digits");
    response.headers_mut().extend(status.metadata().clone().into_headers());
    if let Some(delay) = retry_after {
        response.headers_mut().insert(RETRY_AFTER, (delay.as_secs_f64().ceil() as u64).into());
    }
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
    let text = serde_json::to_string(json).expect("a value is JSON");
    [escaped(&text).as_bytes(), b"\n"].concat()
}
