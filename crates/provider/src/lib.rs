//! Where zoneplan's facts come from.
//!
//! A cloud is a [`Plugin`] that turns one account's [`Credentials`] into a [`Provider`], and that
//! passes the testkit's conformance suite. The rest is the same for every cloud: a [`Backend`] gives
//! a request its [`Account`], that gathers the facts which the request needs, and the [`Cache`]
//! decides when the provider is asked.

mod account;
mod accounts;
mod cache;
pub mod clouds;
mod credentials;
mod error;
mod gathered;
mod live;
mod observer;
mod paging;
mod provider;
#[cfg(feature = "rest")]
pub mod rest;
mod snapshot;
mod static_zones;
mod text;

pub use account::{Account, Backend, Origin};
pub use accounts::{
    AccountSelector, AccountSpec, Accounts, CachedDirectory, Directory, DirectoryEntry,
};
pub use cache::{Cache, CacheOptions};
pub use credentials::{Credentials, Secret, Settings, require_one_source};
pub use error::{Error, ErrorKind};
pub use gathered::Gathered;
pub use live::COUNTED_FACTS;
pub use observer::{CacheOutcome, Observer};
pub use paging::Pages;
pub use provider::{AcceleratorListing, Capabilities, Plugin, Provider, TypeFilter};
pub use snapshot::{Offerings, Snapshot};
pub use static_zones::StaticZones;
pub use text::read_text;
