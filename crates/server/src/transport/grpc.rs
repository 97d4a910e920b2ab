//! The little of gRPC's wire that the layers must know, to count memory and to translate JSON.

use futures::future::ready;
use http_body_util::{BodyExt, Full};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{HeaderMap, Response};
use prost::bytes::Bytes;
use tonic::Status;
use tonic::body::Body;
use tonic::metadata::GRPC_CONTENT_TYPE;

/// Before a message come a flag for compression and four bytes of length.
pub(super) const PREFIX: usize = 5;

/// The size of the body that starts with these bytes, or zero if they do not tell yet.
pub(super) fn announced_size(start: &[u8]) -> usize {
    start
        .first_chunk::<PREFIX>()
        .map_or(0, |&[_, length @ ..]| PREFIX.saturating_add(u32::from_be_bytes(length) as usize))
}

pub(super) fn framed(message: &[u8]) -> Vec<u8> {
    [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat()
}

pub(super) fn answer(body: Bytes) -> Response<Body> {
    let trailers = HeaderMap::from_iter([(Status::GRPC_STATUS, HeaderValue::from_static("0"))]);
    let body = Full::new(body).with_trailers(ready(Some(Ok(trailers))));
    let mut response = Response::new(Body::new(body));
    response.headers_mut().insert(CONTENT_TYPE, GRPC_CONTENT_TYPE);
    response
}

pub(super) fn refusal(status: Status, claimed: impl FnOnce(Vec<u8>) -> Bytes) -> Response<Body> {
    let mut response = status.into_http();
    if let Some(details) = response.headers_mut().get_mut(Status::GRPC_STATUS_DETAILS) {
        let bytes = claimed(details.as_bytes().into());
        *details = HeaderValue::from_maybe_shared(bytes).expect("it was a header before");
        // Or HPACK's table would keep it, and its claim, after it has been sent.
        details.set_sensitive(true);
    }
    response
}
