//! The server's port: the API over gRPC and as JSON, with health and reflection.
//!
//! `listener` accepts a `connection`, whose calls pass the `guard` on their way to the `routes`. A
//! `protocol` only wraps and unwraps messages, so every limit holds for both alike. That is why the
//! calls are not served by tonic: it reads and decodes a request before its memory can be claimed.

mod budget;
mod connect;
mod connection;
mod cost;
mod grpc;
mod guard;
mod json;
mod listener;
mod method;
mod peer;
mod protocol;
mod routes;
mod standard;
mod status;
mod tls;
mod wire;

use std::error::Error;
use std::sync::Arc;

use arc_swap::ArcSwap;
use budget::Budget;
use connection::Connections;
use guard::Guard;
use standard::StandardServices;
pub(crate) use tls::{Tls, TlsPaths};
use tokio::net::TcpListener;

use crate::ops::{Lifecycle, Metrics};
use crate::service::Providers;

pub(crate) struct Server {
    pub(crate) providers: Arc<ArcSwap<Providers>>,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) tls: Option<Tls>,
    pub(crate) max_in_flight: usize,
    pub(crate) max_in_flight_bytes: usize,
}

impl Server {
    /// Returns once the lifecycle is draining and the last connection has closed.
    pub(crate) async fn serve(
        self,
        listener: TcpListener,
        lifecycle: Lifecycle,
    ) -> Result<(), Box<dyn Error>> {
        let Self { providers, metrics, tls, max_in_flight, max_in_flight_bytes } = self;
        let calls = Budget::new(max_in_flight, max_in_flight);
        let memory = Budget::new(max_in_flight_bytes, max_in_flight_bytes / 2);
        let connections = Connections {
            standard: StandardServices::start(memory.clone(), lifecycle.clone()).await?,
            tls: tls.map(|tls| tls.keep_current(metrics.clone())),
            guard: Arc::new(Guard { providers, metrics, calls, memory }),
            lifecycle,
        };
        listener::accept_all(listener, connections).await;
        Ok(())
    }
}
