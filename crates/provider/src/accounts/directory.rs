//! Accounts that another system keeps.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::Instant;
use zoneplan_core::Name;

use crate::cache::{Answer, Cache, CacheOptions, Item, Kind, Policy, Scope, Source, lru};
use crate::clouds;
use crate::credentials::Secret;
use crate::error::Error;

/// Credentials change without notice, so they are kept for less time than offerings.
const POLICY: Policy = Policy { lifetime: Duration::from_mins(5), ..Policy::STEADY };
/// How old what is known of an account may be once it has proved wrong: at first, and at most.
const DOUBTED_AGE: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(30)];
const MOST_DOUBTED: u64 = 1_024;

const INDEXES: Kind<Reader, (), Arc<Indexes>> = Kind {
    name: "accounts",
    policy: POLICY,
    item: Item::Whole,
    fetch: |reader, _| Box::pin(reader.list()),
};

const SECRET: Kind<Reader, (), Secret> = Kind {
    name: "secret",
    policy: POLICY,
    item: Item::Whole,
    fetch: |reader, _| reader.of.directory.secret(&reader.reference),
};

/// A system that keeps accounts and their secrets. Its errors name neither.
#[async_trait]
pub trait Directory: Send + Sync {
    /// All accounts, of all providers.
    async fn list(&self) -> Result<Vec<DirectoryEntry>, Error>;

    /// The secret behind a [`DirectoryEntry::secret`].
    async fn secret(&self, reference: &str) -> Result<Secret, Error>;
}

/// An account in a [`Directory`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DirectoryEntry {
    /// The provider that it is for.
    pub provider: String,
    /// Its name in requests.
    pub name: Name,
    /// Where its secret is. Unset if it has none that zoneplan could use.
    pub secret: Option<String>,
    /// What it has in place of a secret, such as "a workload identity".
    pub unusable_credentials: Option<String>,
    /// It may stand in for a cluster that has no account yet.
    pub borrowable: bool,
    /// It is like the account that a new cluster will get, and is borrowed before those that are not.
    pub preferred: bool,
}

/// One provider's accounts in a directory.
pub(super) type AccountIndex = BTreeMap<Name, DirectoryEntry>;
type Indexes = BTreeMap<String, Arc<AccountIndex>>;

pub(super) static NO_ACCOUNTS: LazyLock<Arc<AccountIndex>> = LazyLock::new(Arc::default);

/// A [`Directory`] that a warm request does not call.
pub struct CachedDirectory {
    directory: Arc<dyn Directory>,
    cache: Cache,
    /// When each account that keeps failing began to, and when it last did.
    doubted: moka::sync::Cache<Name, (Instant, Instant)>,
}

impl CachedDirectory {
    /// Puts a cache before `directory`.
    pub fn new(directory: Arc<dyn Directory>, options: CacheOptions) -> Self {
        let cache = Cache::new(options, Arc::new(()));
        Self { directory, cache, doubted: lru(MOST_DOUBTED).build() }
    }

    /// Notes that what is known of an account has proved wrong, and says how old it may now be.
    /// That grows while the account keeps failing, which spares the directory.
    pub(super) fn doubt(&self, name: &Name) -> Duration {
        let (now, [least, most]) = (Instant::now(), DOUBTED_AGE);
        let earlier = self.doubted.get(name).filter(|(_, last)| now - *last < most);
        let since = earlier.map_or(now, |(since, _)| since);
        self.doubted.insert(name.clone(), (since, now));
        ((now - since) / 2).clamp(least, most)
    }

    pub(super) async fn index(
        self: &Arc<Self>,
        provider: &str,
        max_age: Option<Duration>,
        stale_after: Option<Instant>,
    ) -> Result<Arc<AccountIndex>, Error> {
        let kind = max_age.map_or(INDEXES, |age| INDEXES.no_older_than(age));
        let reader = Reader { of: self.clone(), reference: Arc::default() };
        let indexes = self.cache.get(kind, &reader, stale_after).await?;
        Ok(indexes.get(&clouds::key(provider)).unwrap_or(&NO_ACCOUNTS).clone())
    }

    pub(super) async fn secret(
        self: &Arc<Self>,
        entry: &DirectoryEntry,
        max_age: Option<Duration>,
        stale_after: Option<Instant>,
    ) -> Result<Secret, Error> {
        let Some(reference) = entry.secret.as_deref() else {
            let other = entry.unusable_credentials.as_deref().unwrap_or("other credentials");
            return Err(Error::rejected(format_args!(
                "the account has no Secret, and zoneplan cannot use {other}"
            )));
        };
        let reader = Reader { of: self.clone(), reference: reference.into() };
        let kind = max_age.map_or(SECRET, |age| SECRET.no_older_than(age));
        self.cache.get(kind, &reader, stale_after).await
    }
}

/// Reads one secret, or with an empty reference the list of accounts.
#[derive(Clone)]
struct Reader {
    of: Arc<CachedDirectory>,
    reference: Arc<str>,
}

impl Reader {
    async fn list(&self) -> Result<Arc<Indexes>, Error> {
        let entries = self.of.directory.list().await?;
        let secrets: BTreeSet<&str> =
            entries.iter().filter_map(|it| it.secret.as_deref()).collect();
        self.of.cache.retain(|scope| scope.owner.is_empty() || secrets.contains(&*scope.owner));

        let mut indexes = Indexes::new();
        for entry in entries {
            let index = Arc::make_mut(indexes.entry(clouds::key(&entry.provider)).or_default());
            index.entry(entry.name.clone()).or_insert(entry);
        }
        Ok(Arc::new(indexes))
    }
}

impl Source for Reader {
    fn scope(&self) -> Scope {
        Scope::of(self.reference.clone())
    }

    fn called(&self, _: &'static str, _: Policy, error: Option<&Error>) {
        if let Some(error) = error {
            tracing::warn!(%error, "A call to the directory of accounts failed.");
        }
    }
}

/// Its size is no reason to drop it, since every request needs it.
impl Answer<()> for Arc<Indexes> {}
