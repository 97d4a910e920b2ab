//! What differs between gRPC and JSON: how a message and an error are wrapped.

use std::sync::Arc;
use std::time::Duration;

use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};
use hyper::header::CONTENT_TYPE;
use hyper::{HeaderMap, Request, Response};
use prost::bytes::Bytes;
use tonic::body::Body;
use zoneplan_core::{Violations, limits};

use super::budget::{Budget, Claim};
use super::method::Method;
use super::peer::Peer;
use super::standard::is_standard;
use super::status::{ErrorReply, Misuse};
use super::{connect, cost, grpc};
use crate::service::{CpuCost, Failure};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    Grpc,
    /// The Connect protocol's unary POST, with JSON.
    Connect,
}

impl Protocol {
    /// Whatever is not gRPC is answered in JSON, which a person can read.
    pub(super) fn of<B>(request: &Request<B>) -> Self {
        let is_grpc = request.version() == hyper::Version::HTTP_2
            && has_type(request.headers(), &["application/grpc", "application/grpc+proto"]);
        if is_grpc { Self::Grpc } else { Self::Connect }
    }

    /// The call that a request is for, if it is made as the protocol says.
    pub(super) fn method<B>(self, request: &Request<B>) -> Result<&'static Method, Misuse> {
        let unknown = || if is_standard(request) { Misuse::NotGrpc } else { Misuse::UnknownCall };
        let method = Method::at(request.uri().path()).ok_or_else(unknown)?;
        let encoding = if self == Self::Grpc { "grpc-encoding" } else { "content-encoding" };
        if request.method() != hyper::Method::POST {
            Err(Misuse::NotPost)
        } else if self != Self::Grpc && !has_type(request.headers(), &[connect::JSON]) {
            Err(Misuse::ContentType)
        } else if request.headers().get(encoding).is_some_and(|name| name != "identity") {
            Err(Misuse::Compressed)
        } else if self != Self::Grpc && connect::has_malformed_timeout(request.headers()) {
            Err(Misuse::Timeout)
        } else {
            Ok(method)
        }
    }

    pub(super) fn timeout(self, headers: &HeaderMap) -> Option<Duration> {
        match self {
            Self::Grpc => grpc::timeout(headers),
            Self::Connect => connect::timeout(headers),
        }
    }

    /// Reads a whole request. Its memory is claimed as soon as its size is announced, or many large
    /// ones would each get a part, and none all that it needs.
    pub(super) async fn receive(
        self,
        body: &mut Incoming,
        claim: &Claim,
    ) -> Result<Vec<u8>, ErrorReply> {
        let prefix = if self == Self::Grpc { grpc::PREFIX } else { 0 };
        let content_length = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        let (mut received, mut claimed) = (Vec::new(), 0);
        loop {
            let announced = match self {
                Self::Grpc => grpc::announced_size(&received),
                Self::Connect => content_length,
            };
            let size = announced.max(received.len());
            if size > prefix + limits::REQUEST_BYTES {
                let fault =
                    format!("is larger than the limit of {} MiB", limits::REQUEST_BYTES >> 20);
                return Err(Failure::from(Violations::of("request", fault)).into());
            }
            if size > claimed {
                claim.resize(cost::of_bytes(size))?;
                received.reserve(size - received.len());
                claimed = size;
            }
            let Some(frame) = body.frame().await else { return Ok(received) };
            if let Some(data) = frame.map_err(|_| Misuse::BrokenOff)?.data_ref() {
                received.extend_from_slice(data);
            }
        }
    }

    /// From the body of a request to its message, encoded as protobuf.
    pub(super) async fn unwrap(self, method: &Method, body: Vec<u8>) -> Result<Bytes, Failure> {
        Ok(match self {
            Self::Grpc => grpc::unwrap(body.into())?,
            Self::Connect => {
                CpuCost::of_bytes(body.len()).run(|| connect::unwrap(method, &body)).await?
            }
        })
    }

    /// From an answer, encoded as protobuf, to a response. `claim` lasts until that has been sent.
    pub(super) async fn answer(
        self,
        method: &Method,
        answer: Vec<u8>,
        claim: Claim,
        peer: &Peer,
    ) -> Result<Response<Body>, Failure> {
        let bytes = match self {
            Self::Grpc => grpc::wrap(&answer),
            Self::Connect => {
                claim.resize(cost::of_bytes(answer.len()))?;
                CpuCost::of_bytes(answer.len()).finish(|| connect::wrap(method, &answer)).await
            }
        };
        claim.hand_over(peer, cost::of_answer(bytes.capacity()))?;
        let body = Bytes::from_owner(Claimed { bytes, _claim: Some(claim) });
        Ok(match self {
            Self::Grpc => grpc::answer(body),
            Self::Connect => connect::answer(body),
        })
    }

    /// Refusals take memory too. A connection that reads none of them is closed in the end.
    pub(super) fn refuse(
        self,
        error: ErrorReply,
        memory: &Arc<Budget>,
        peer: &Peer,
    ) -> Response<Body> {
        let claimed = |bytes: Vec<u8>| {
            let claim = memory.overdraw(peer, cost::of_answer(bytes.capacity()));
            Bytes::from_owner(Claimed { bytes, _claim: claim.map_err(|_| peer.close()).ok() })
        };
        match self {
            Self::Grpc => grpc::refusal(&error, claimed),
            Self::Connect => connect::refusal(&error, claimed),
        }
    }
}

/// Bytes that keep their claim for as long as the connection keeps them.
struct Claimed {
    bytes: Vec<u8>,
    _claim: Option<Claim>,
}

impl AsRef<[u8]> for Claimed {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

fn has_type(headers: &HeaderMap, types: &[&str]) -> bool {
    let given = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    given.is_some_and(|given| types.iter().any(|name| name.eq_ignore_ascii_case(given.trim())))
}
