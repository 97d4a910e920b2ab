//! zoneplan decides which availability zones a cluster's worker pools go into.
//!
//! With `default-features = false`, this crate is only the gRPC client in [`v1`]. With its default
//! features it is also the service, which a program can `run` with plugins of its own.

/// The messages and the client of `zoneplan.v1`.
#[allow(missing_docs, reason = "generated, and the API comments only what needs it")]
pub mod v1 {
    tonic::include_proto!("zoneplan.v1");
}

#[cfg(feature = "server")]
mod cli;
#[cfg(feature = "server")]
mod config;
#[cfg(feature = "server")]
mod grpc;
#[cfg(feature = "server")]
mod ops;
#[cfg(feature = "server")]
mod plugins;
#[cfg(feature = "server")]
mod service;

#[cfg(feature = "server")]
pub use {cli::run, plugins::Plugins};

#[cfg(feature = "server")]
const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");
