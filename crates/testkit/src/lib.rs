//! Servers that zoneplan's tests and benchmarks run on loopback, and the suite that every
//! provider must pass.
//!
//! moto and the Kubernetes control plane are the real programs. The fakes speak HTTP, so that the
//! real clients run, and do only what those programs cannot: paging, faults and counting calls.

#![allow(missing_docs, reason = "only this repository's tests use it")]

pub mod azure;
pub mod certs;
pub mod conformance;
pub mod ec2;
mod fake;
pub mod gardener;
pub mod gcp;
pub mod kubernetes;
pub mod moto;
mod process;

pub use fake::{Call, Cloud, Fake, Fault};
pub use process::{Process, eventually};
use zoneplan_provider::{Credentials, Secret};

pub fn credentials<'a>(
    settings: impl IntoIterator<Item = (&'a str, &'a str)>,
    secret: Option<Secret>,
) -> Credentials {
    let settings = settings.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned()));
    Credentials { settings: settings.collect(), secret }
}

/// A file of another project, from the folder `shared/data` beside the checkout.
pub fn shared_file(name: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data").join(name)
}

pub fn shared_json(name: &str) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(shared_file(name)).unwrap()).unwrap()
}
