//! The other end of one connection.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use futures::future::AbortHandle;

use super::budget::Release;

pub(super) type PeerId = u64;

pub(super) struct Peer {
    pub(super) id: PeerId,
    /// The DNS and URI names in its certificate, once that has been verified.
    pub(super) names: OnceLock<Vec<String>>,
    connection: AbortHandle,
    last_heard: AtomicU64,
}

impl Peer {
    pub(super) fn new(connection: AbortHandle) -> Self {
        Self { id: tick(), names: OnceLock::new(), connection, last_heard: tick().into() }
    }

    pub(super) fn names(&self) -> &[String] {
        self.names.get().map_or(&[], Vec::as_slice)
    }

    pub(super) fn heard(&self) {
        self.last_heard.store(tick(), Relaxed);
    }

    /// Greater for a peer that has connected or called more lately.
    pub(super) fn last_heard(&self) -> u64 {
        self.last_heard.load(Relaxed)
    }

    pub(super) fn close(&self) {
        self.connection.abort();
    }

    pub(super) fn release(&self) -> Release {
        Release::Connection(self.connection.clone())
    }
}

fn tick() -> u64 {
    static TICKS: AtomicU64 = AtomicU64::new(0);
    TICKS.fetch_add(1, Relaxed)
}
