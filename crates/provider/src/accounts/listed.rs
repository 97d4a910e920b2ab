//! Accounts that the accounts file lists.

use std::path::PathBuf;

use super::Recency;
use crate::cache::Memo;
use crate::credentials::{self, Secret, Settings};
use crate::error::Error;

/// An account in the accounts file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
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
    secret: Option<(PathBuf, Memo<(), Secret>)>,
}

impl Listed {
    pub(super) fn new(AccountSpec { settings, secret_dir, revision }: AccountSpec) -> Self {
        let secret = secret_dir.map(|path| (path, Memo::new()));
        Self { digest: credentials::digest(&settings) ^ u128::from(revision), settings, secret }
    }

    pub(super) async fn secret(&self) -> Result<Option<Secret>, Error> {
        let Some((path, memo)) = &self.secret else { return Ok(None) };
        let path = path.clone();
        let fetch = || async move {
            let read = tokio::task::spawn_blocking(move || Secret::read(&path))
                .await
                .map_err(Error::failed)?;
            read.map_err(|error| {
                Error::rejected(format_args!("the account's secretDir cannot be read: {error}"))
            })
        };
        Ok(Some(memo.ask_whole(Recency::LATEST, fetch).wait_whole(None).await?.value))
    }
}
