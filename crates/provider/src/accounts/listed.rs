//! Accounts that the accounts file lists.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::cache::{Answer, Cache, Item, Kind, Policy, Scope, Source};
use crate::credentials::{self, Secret, Settings};
use crate::error::Error;

const MOUNTED_SECRET: Kind<SecretDir, (), Secret> = Kind {
    name: "secret",
    policy: Policy { refresh_early: true, ..Policy::no_older_than(Duration::from_secs(1)) },
    item: Item::Whole,
    fetch: |directory, _| Box::pin(directory.read()),
};

/// An account in the accounts file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AccountSpec {
    /// Its own keys, over those that the providers file sets for all.
    pub settings: Settings,
    /// A mounted Secret.
    pub secret_dir: Option<PathBuf>,
    /// A digest of the [`credential_files`](crate::Plugin::credential_files).
    pub revision: u64,
}

pub(super) struct Listed {
    pub(super) settings: Settings,
    pub(super) digest: u128,
    secret_dir: Option<SecretDir>,
}

impl Listed {
    pub(super) fn new(AccountSpec { settings, secret_dir, revision }: AccountSpec) -> Self {
        let secret_dir = secret_dir
            .map(|path| SecretDir { scope: Scope::of(format!("{path:?}")), path: path.into() });
        Self { digest: credentials::digest(&settings) ^ u128::from(revision), settings, secret_dir }
    }

    pub(super) async fn secret(&self, secrets: &Cache) -> Result<Option<Secret>, Error> {
        let Some(directory) = &self.secret_dir else { return Ok(None) };
        secrets.get(MOUNTED_SECRET, directory, None).await.map(Some)
    }
}

#[derive(Clone)]
struct SecretDir {
    path: Arc<Path>,
    scope: Scope,
}

impl SecretDir {
    async fn read(&self) -> Result<Secret, Error> {
        let path = self.path.clone();
        let read = tokio::task::spawn_blocking(move || Secret::read(&path));
        read.await.map_err(Error::failed)?.map_err(|error| {
            Error::rejected(format_args!("the account's secretDir cannot be read: {error}"))
        })
    }
}

impl Source for SecretDir {
    fn scope(&self) -> Scope {
        self.scope.clone()
    }
}

impl Answer<()> for Secret {}
