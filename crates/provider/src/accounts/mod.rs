//! One provider's accounts: finding one's credentials, and keeping a client for it.

mod borrowing;
mod directory;
mod listed;
mod selection;

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use borrowing::BorrowedAccount;
use directory::{AccountIndex, NO_ACCOUNTS};
pub use directory::{CachedDirectory, Directory, DirectoryEntry};
use futures::FutureExt;
pub use listed::AccountSpec;
use listed::Listed;
use parking_lot::Mutex;
pub(crate) use selection::Selection;
use tokio::sync::OnceCell;
use tokio::time::Instant;
use zoneplan_core::{Name, Specifications};

use crate::cache::{Cache, CacheOptions, lru};
use crate::credentials::{Credentials, Secret, Settings};
use crate::error::{Error, ErrorKind};
use crate::live::{Client, KnownSpecifications};
use crate::provider::Plugin;

const MOST_CLIENTS: u64 = 1_024;

/// Which account a request is for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AccountSelector {
    /// This one.
    Named(Name),
    /// The provider's only account.
    Only,
    /// The only account, or else a borrowed one.
    Any,
    /// A borrowed one, even if there is only one. Neither the answer nor an error names it.
    Borrowed,
}

/// The accounts of one provider.
pub struct Accounts {
    plugin: Arc<dyn Plugin>,
    cache: Cache,
    listed: BTreeMap<Name, Listed>,
    /// Kept apart from `cache`, so that they go when the accounts do.
    mounted_secrets: Cache,
    /// The directory, and the settings of all its accounts.
    directory: Option<(Arc<CachedDirectory>, Listed)>,
    /// The directory's accounts when `clients` was last held to them.
    last_index: Mutex<Weak<AccountIndex>>,
    clients: moka::sync::Cache<Name, Arc<Connection>, foldhash::quality::RandomState>,
    borrowed: Mutex<BorrowedAccount>,
    known_specifications: Option<KnownSpecifications>,
}

/// The client for the credentials that have this digest.
struct Connection {
    digest: u128,
    client: OnceCell<Arc<Client>>,
}

impl Accounts {
    /// The accounts that the file lists.
    pub fn new(plugin: Arc<dyn Plugin>, listed: BTreeMap<Name, AccountSpec>, cache: Cache) -> Self {
        let listed = listed.into_iter().map(|(name, spec)| (name, Listed::new(spec))).collect();
        let secrets = CacheOptions { max_waiting: 1 << 20, ..CacheOptions::default() };
        Self {
            plugin,
            cache,
            listed,
            mounted_secrets: Cache::new(secrets, Arc::new(())),
            directory: None,
            last_index: Mutex::default(),
            clients: lru(MOST_CLIENTS).build_with_hasher(Default::default()),
            borrowed: Mutex::new(BorrowedAccount::new()),
            known_specifications: None,
        }
    }

    /// Adds a directory's accounts, which all have these settings.
    #[must_use]
    pub fn with_directory(mut self, directory: Arc<CachedDirectory>, settings: Settings) -> Self {
        self.directory =
            Some((directory, Listed::new(AccountSpec { settings, ..AccountSpec::default() })));
        self
    }

    /// Adds specifications for the types that a region lacks, so that no other region need be
    /// asked about them. `known` is called only when a request has such a type.
    #[must_use]
    pub fn with_known_specifications(mut self, known: fn() -> Arc<Specifications>) -> Self {
        self.known_specifications = Some(known);
        self
    }

    /// The names that are in both the file and the directory.
    pub async fn clashes(&self) -> Result<Vec<Name>, Error> {
        let index = self.index(None, None).await?;
        Ok(self.listed.keys().filter(|name| index.contains_key(name)).cloned().collect())
    }

    /// The only account, if that is known without asking a directory.
    pub fn only_listed(&self) -> Option<&Name> {
        self.listed.keys().next().filter(|_| self.listed.len() == 1 && self.directory.is_none())
    }

    /// The accounts' names, unless a directory may add more at any time.
    pub fn fixed_names(&self) -> Option<impl Iterator<Item = &Name>> {
        self.directory.is_none().then(|| self.listed.keys())
    }

    pub(crate) fn known_error(&self, selector: &AccountSelector) -> Option<Error> {
        match selector {
            AccountSelector::Named(name)
                if self.directory.is_none() && !self.listed.contains_key(name) =>
            {
                Some(self.unknown(name))
            }
            AccountSelector::Only if self.listed.len() > 1 => self.only(&NO_ACCOUNTS).err(),
            _ => None,
        }
    }

    /// The account that needs no name, or why the request must name one.
    fn only<'a>(&'a self, index: &'a AccountIndex) -> Result<&'a Name, Error> {
        let (provider, count) = (self.plugin.name(), self.listed.len() + index.len());
        let message = match self.listed.keys().chain(index.keys()).next() {
            Some(name) if count == 1 && index.values().all(|it| it.borrowable) => return Ok(name),
            _ if count == 1 => {
                format!("must be set, because the only account of {provider} may not be borrowed")
            }
            _ => format!("must be set, because provider {provider} has {count} accounts"),
        };
        Err(Error::new(ErrorKind::UnknownAccount, message))
    }

    /// With `max_age`, what the directory said longer ago than that is asked again.
    async fn open(
        &self,
        name: &Name,
        max_age: Option<Duration>,
        stale_after: Option<Instant>,
    ) -> Result<Arc<Client>, Error> {
        self.find_client(name, max_age, stale_after).await.inspect_err(|error| {
            // The cloud is never called with such credentials, so nothing else would tell.
            if matches!(error.kind, ErrorKind::Rejected | ErrorKind::Refused) {
                let (provider, account) = (self.plugin.name(), name.as_str());
                self.cache.observer.called(provider, Some(error.kind));
                tracing::warn!(provider, account, %error, "An account's credentials cannot be used.");
            }
        })
    }

    async fn find_client(
        &self,
        name: &Name,
        max_age: Option<Duration>,
        stale_after: Option<Instant>,
    ) -> Result<Arc<Client>, Error> {
        match (self.listed.get(name), &self.directory) {
            (Some(listed), _) => {
                // An account of the file works without the directory, so this never waits.
                let index = self.index(None, None).now_or_never();
                if matches!(index, Some(Ok(index)) if index.contains_key(name)) {
                    let message = format_args!(
                        "{name:?} is in both the accounts file and the directory of accounts"
                    );
                    return Err(Error::new(ErrorKind::UnknownAccount, message));
                }
                self.client(name, listed, listed.secret(&self.mounted_secrets).await?).await
            }
            (None, Some((directory, shared))) => {
                let index = self.index(max_age, stale_after).await?;
                let entry = index.get(name).ok_or_else(|| self.unknown(name))?;
                let secret = directory.secret(entry, max_age, stale_after).await?;
                self.client(name, shared, Some(secret)).await
            }
            (None, None) => Err(self.unknown(name)),
        }
    }

    async fn client(
        &self,
        name: &Name,
        listed: &Listed,
        secret: Option<Secret>,
    ) -> Result<Arc<Client>, Error> {
        let digest = listed.digest.wrapping_add(secret.as_ref().map_or(0, |secret| secret.digest));
        let connection = self.clients.get(name).filter(|kept| kept.digest == digest);
        let connection = connection.unwrap_or_else(|| {
            let new = || Arc::new(Connection { digest, client: OnceCell::new() });
            let entry = self.clients.entry_by_ref(name);
            entry.or_insert_with_if(new, |kept| kept.digest != digest).into_value()
        });
        if let Some(client) = connection.client.get() {
            return Ok(client.clone());
        }
        let connect = || async {
            let credentials = Credentials { settings: listed.settings.clone(), secret };
            Ok(Arc::new(Client::new(
                self.plugin.connect(&credentials).await?,
                self.plugin.name(),
                name.clone(),
                connection.digest,
                self.known_specifications,
                self.cache.clone(),
            )))
        };
        Box::pin(connection.client.get_or_try_init(connect)).await.cloned()
    }

    async fn index(
        &self,
        max_age: Option<Duration>,
        stale_after: Option<Instant>,
    ) -> Result<Arc<AccountIndex>, Error> {
        let Some((directory, _)) = &self.directory else { return Ok(NO_ACCOUNTS.clone()) };
        let index = directory.index(self.plugin.name(), max_age, stale_after).await?;
        self.drop_clients_not_in(&index);
        Ok(index)
    }

    /// A client holds its account's secret, which must not outlive the account.
    fn drop_clients_not_in(&self, index: &Arc<AccountIndex>) {
        let last = std::mem::replace(&mut *self.last_index.lock(), Arc::downgrade(index));
        if last.as_ptr() == Arc::as_ptr(index) {
            return;
        }
        for (name, _) in &self.clients {
            if !index.contains_key(&name) && !self.listed.contains_key(&name) {
                self.clients.invalidate(&*name);
            }
        }
        self.clients.run_pending_tasks();
    }

    fn unknown(&self, name: &Name) -> Error {
        Error::new(
            ErrorKind::UnknownAccount,
            format_args!("provider {} has no account {name:?}", self.plugin.name()),
        )
    }
}
