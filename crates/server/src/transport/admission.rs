//! The layer that lets a call in, and counts its memory from its head to its answer's last byte.

use std::sync::Arc;
use std::time::Duration;

use futures::future::{AbortHandle, Abortable};
use http_body_util::BodyExt;
use hyper::body::Body as _;
use prost::bytes::Bytes;
use tokio::time::timeout;
use tonic::Status;
use tower::ServiceExt;
use zoneplan_core::limits::REQUEST_BYTES;

use super::budget::{Budget, Claim, Release};
use super::call::{Admitted, Call, Next, Shared};
use super::peer::Peer;
use super::status::{broken_off, invalid_field};
use super::{cost, grpc};
use crate::service::Failure;

const LONGEST_UPLOAD: Duration = Duration::from_secs(30);

pub(super) async fn admit(
    call: Arc<Call>,
    next: impl Next<Admitted, Vec<u8>>,
) -> Result<Bytes, Status> {
    let method = call.head.method.clone()?;
    let (Shared { calls, memory, .. }, peer) = (&*call.shared, &call.peer);
    let (give_way, given_way) = AbortHandle::new_pair();
    let answer = async {
        let release = Release::Call(give_way);
        let memory = Arc::new(memory.claim(peer, cost::of_bytes(0), release.clone())?);
        let body = timeout(LONGEST_UPLOAD, receive(&call, &memory)).await;
        let body = body.map_err(|_| Failure::DeadlineExceeded)??;
        // Only now, so that requests which never finish keep out no others.
        let _in_flight = calls.claim(peer, 1, release)?;
        next.oneshot(Admitted { call: call.clone(), method, body, memory: memory.clone() }).await
    };
    let bytes = Abortable::new(answer, given_way).await.map_err(|_| Failure::Overloaded)??;
    let claim = memory.claim(peer, cost::of_answer(bytes.capacity()), peer.release())?;
    Ok(Bytes::from_owner(Claimed { bytes, _claim: Some(claim) }))
}

/// Reads a whole request, since tonic would decode it as soon as it had arrived. Its memory is
/// claimed once its size is announced, or many large ones would each get a part, and none enough.
async fn receive(call: &Call, memory: &Claim) -> Result<Vec<u8>, Status> {
    let mut body = call.body.lock().await;
    let content_length = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
    let (mut received, mut claimed) = (Vec::new(), 0);
    loop {
        let (announced, prefix) = match call.head.is_grpc {
            true => (grpc::announced_size(&received), grpc::PREFIX),
            false => (content_length, 0),
        };
        let size = announced.max(received.len());
        if size > prefix + REQUEST_BYTES {
            let fault = format!("is larger than the limit of {} MiB", REQUEST_BYTES >> 20);
            return Err(invalid_field("request", &fault));
        }
        if size > claimed {
            memory.resize(cost::of_bytes(size))?;
            received.reserve(size - received.len());
            claimed = size;
        }
        let Some(frame) = body.frame().await else { return Ok(received) };
        if let Some(data) = frame.map_err(|_| broken_off())?.data_ref() {
            received.extend_from_slice(data);
        }
    }
}

/// Refusals take memory too. A connection that reads none of them is closed in the end.
pub(super) fn claim_refusal(memory: &Arc<Budget>, peer: &Peer, bytes: Vec<u8>) -> Bytes {
    let claim = memory.overdraw(peer, cost::of_answer(bytes.capacity()));
    Bytes::from_owner(Claimed { bytes, _claim: claim.map_err(|_| peer.close()).ok() })
}

/// Bytes that keep their claim. A body cannot, as hyper drops it while its bytes still wait.
struct Claimed {
    bytes: Vec<u8>,
    _claim: Option<Claim>,
}

impl AsRef<[u8]> for Claimed {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
