//! What operators see of the server: its logs, its metrics and its probes.

mod lifecycle;
mod log_format;
mod log_sink;
mod metrics;

use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
pub(crate) use lifecycle::{Lifecycle, Phase};
pub(crate) use log_format::install_logging;
pub(crate) use log_sink::LogSink;
pub(crate) use metrics::{Metrics, Reloaded};
use tokio::net::TcpListener;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Serves plain HTTP, because the kubelet's gRPC probe cannot speak TLS.
///
/// Readiness ignores the clouds: with one of them down, every replica would leave at once.
pub(crate) async fn serve(
    listener: TcpListener,
    metrics: Arc<Metrics>,
    lifecycle: Lifecycle,
) -> std::io::Result<()> {
    let readiness = async move || match lifecycle.phase() {
        Phase::Serving => (StatusCode::OK, "ready\n"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "shutting down\n"),
    };
    let routes = Router::new()
        .route("/healthz", get(async || "alive\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(async move || ([(CONTENT_TYPE, OPEN_METRICS)], metrics.render())));
    axum::serve(listener, routes).await
}
