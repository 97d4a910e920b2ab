//! The server's port: the API over gRPC and as JSON, with health and reflection.
//!
//! `listener` accepts a `connection`, whose calls pass the `layers` on their way to tonic's server
//! in `planner`. One of the layers, `connect`, makes a gRPC call of a JSON one.

mod admission;
mod budget;
mod call;
mod connect;
mod connection;
mod cost;
mod grpc;
mod head;
mod json;
mod layers;
mod listener;
mod peer;
mod planner;
mod standard;
mod status;
mod tls;

use std::error::Error;
use std::sync::Arc;

use arc_swap::ArcSwap;
use budget::Budget;
use call::Shared;
use connection::Connections;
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
            standard: standard::routes(lifecycle.clone()).await?,
            tls: tls.map(|tls| tls.keep_current(metrics.clone())),
            shared: Arc::new(Shared { providers, metrics, calls, memory }),
            lifecycle,
        };
        listener::accept_all(listener, connections).await;
        Ok(())
    }
}
