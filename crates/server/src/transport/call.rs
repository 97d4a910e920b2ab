//! One call of the API, as the layers hand it on.

use std::sync::{Arc, OnceLock};

use arc_swap::ArcSwap;
use hyper::body::Incoming;
use prost::bytes::Bytes;
use prost_reflect::MethodDescriptor;
use tokio::sync::Mutex;
use tokio::time::Instant;
use tonic::Status;
use tower::Service;

use super::budget::{Budget, Claim};
use super::head::Head;
use super::peer::Peer;
use crate::ops::Metrics;
use crate::service::Providers;

/// What all calls share.
pub(super) struct Shared {
    pub(super) providers: Arc<ArcSwap<Providers>>,
    pub(super) metrics: Arc<Metrics>,
    /// Counts the calls whose request has arrived, and which have no answer yet.
    pub(super) calls: Arc<Budget>,
    /// Counts bytes, from a call's headers until its answer has been sent.
    pub(super) memory: Arc<Budget>,
}

impl Shared {
    /// For the log: the name under which the accounts file lists a caller, or else its first.
    pub(super) fn name_of<'a>(&self, peer: &'a Peer) -> Option<&'a str> {
        let first = peer.names().first()?;
        let known = self.providers.load().callers.as_ref().and_then(|it| it.known(peer.names()));
        Some(known.unwrap_or(first))
    }
}

pub(super) struct Call {
    pub(super) shared: Arc<Shared>,
    pub(super) peer: Arc<Peer>,
    pub(super) head: Head,
    /// It outlives the layers, since the rest of a refused request is still read.
    pub(super) body: Mutex<Incoming>,
    pub(super) started: Instant,
    /// For the log, once the request has told it.
    pub(super) cluster: OnceLock<String>,
}

/// A call whose request has arrived whole.
pub(super) struct Admitted {
    pub(super) call: Arc<Call>,
    pub(super) method: &'static MethodDescriptor,
    pub(super) body: Vec<u8>,
    pub(super) memory: Arc<Claim>,
}

/// The service within a layer. It answers with the body of a response.
pub(super) trait Next<R = Arc<Call>, B = Bytes>:
    Service<R, Response = B, Error = Status>
{
}

impl<R, B, S: Service<R, Response = B, Error = Status>> Next<R, B> for S {}
