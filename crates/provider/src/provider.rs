//! The two traits that a cloud implements.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use zoneplan_core::{Conventions, MachineType, Offered, Region, Zones};

use crate::credentials::{Credentials, Settings};
use crate::error::Error;

/// One account's view of a cloud. It need not cache, and must never turn a failure into an answer.
#[async_trait]
pub trait Provider: Send + Sync {
    /// The regions that the account can use.
    async fn regions(&self) -> Result<Vec<Region>, Error>;

    /// A region's zones, special and unavailable ones included.
    async fn zones(&self, region: &Region) -> Result<Zones, Error>;

    /// Where the wanted machine types are offered. Those that the region lacks are left out.
    async fn offerings(&self, region: &Region, wanted: Wanted<'_>) -> Result<Offered, Error>;

    /// False if asking about one machine type costs as much as asking about all. The cache then
    /// asks for [`Wanted::All`], once for each region.
    fn filters_by_type(&self) -> bool {
        true
    }
}

/// Which machine types a provider is asked about.
#[derive(Debug, Clone, Copy)]
pub enum Wanted<'a> {
    /// All that the region has.
    All,
    /// These, in any letter case.
    Only(&'a [MachineType]),
}

impl Wanted<'_> {
    /// The wanted part of a region's whole listing.
    pub fn select(self, listing: &Offered) -> Offered {
        let Self::Only(names) = self else { return listing.clone() };
        let found = names.iter().filter_map(|name| listing.get_key_value(name));
        found.map(|(name, zones)| (name.clone(), zones.clone())).collect()
    }
}

/// A cloud that zoneplan can ask.
#[async_trait]
pub trait Plugin: Send + Sync {
    /// Its name in requests and files.
    fn name(&self) -> &str;

    /// How it spells things.
    fn conventions(&self) -> Conventions;

    /// The keys that an account may have. Any other is an error in the accounts file.
    fn account_keys(&self) -> &[&str] {
        &[]
    }

    /// Those of [`account_keys`](Self::account_keys) that the providers file may set for all accounts.
    fn shared_keys(&self) -> &[&str] {
        &[]
    }

    /// Says what is wrong with an account's settings, when the files are loaded.
    fn check(&self, _settings: &Settings, _has_secret: bool) -> Result<(), String> {
        Ok(())
    }

    /// The files that an account's client reads its credentials from. When one of them changes,
    /// the account gets a new client and an empty cache.
    fn credential_files(&self, _settings: &Settings) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Makes a client for one account, without calling the cloud.
    async fn connect(&self, credentials: &Credentials) -> Result<Arc<dyn Provider>, Error>;
}
