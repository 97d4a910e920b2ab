//! zoneplan decides which availability zones a cluster's worker pools go into.
//!
//! With `default-features = false`, this crate is only the gRPC client in [`api`]. With its default
//! features it is also the service, which a program can `run` with plugins of its own.

/// The messages and the client of the API.
///
/// Later releases add fields, so a message starts from its default:
///
/// ```
/// use zoneplan::api::Pool;
///
/// let pool = Pool::default().with_name("web").with_machine_types(["m6i.large"]).with_zone_count(2);
/// assert_eq!(pool.zone_count, Some(2));
/// ```
#[allow(missing_docs, reason = "generated, and the API comments only what needs it")]
pub mod api {
    tonic::include_proto!("zoneplan.v1");
    tonic::include_proto!("builders");
}

#[cfg(feature = "server")]
mod cli;
#[cfg(feature = "server")]
mod config;
#[cfg(feature = "server")]
mod invisible;
#[cfg(feature = "server")]
mod ops;
#[cfg(feature = "server")]
mod plugins;
#[cfg(feature = "server")]
mod schema;
#[cfg(feature = "server")]
mod service;
#[cfg(feature = "server")]
mod transport;

#[cfg(feature = "server")]
pub use {cli::run, plugins::Plugins};
