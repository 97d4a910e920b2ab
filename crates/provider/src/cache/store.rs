//! What is kept. moka bounds its size; an answer's age is told by tokio's clock.

use std::any::Any;
use std::hash::Hash;
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use foldhash::quality::RandomState;
use moka::notification::RemovalCause;
use moka::policy::EvictionPolicy;
use moka::sync::{Cache, CacheBuilder};
use tokio::time::Instant;

use super::kind::{Id, Scope};
use crate::provider::Provider;

/// An estimate for an entry in moka, apart from its value.
const ENTRY_BYTES: usize = 640;
/// However small the bound is, calls must still be shared and held back.
const LEAST_BYTES: u64 = 256 << 10;

/// An answer, and when it came.
pub(crate) struct Fetched<A> {
    pub(crate) value: A,
    pub(crate) time: SystemTime,
    pub(super) instant: Instant,
    /// How long its call took.
    pub(super) took: Duration,
    pub(super) is_partial: bool,
}

/// A value of the type that its [`Id`] tells, and its size in bytes.
#[derive(Clone)]
pub(super) struct Entry(Arc<dyn Any + Send + Sync>, u32);

impl Entry {
    pub(super) fn new<T: Any + Send + Sync>(value: Arc<T>, bytes: usize) -> Self {
        Self(value, u32::try_from(ENTRY_BYTES + bytes).unwrap_or(u32::MAX))
    }

    pub(super) fn value<T: Any + Send + Sync>(self) -> Arc<T> {
        self.0.downcast().expect("an ID tells its value's type")
    }
}

type Part = Cache<Id, Entry, RandomState>;

/// Each part has its own bound, so that a flood of made-up keys evicts no real answer or backoff.
pub(super) struct Store {
    /// Answers about things that exist.
    found: Part,
    /// Answers that there is no such thing.
    absent: Part,
    /// The call of each key that is being looked up.
    pub(super) lookups: Part,
    /// Batchers, and limits on waiters.
    pub(super) controls: Part,
    /// What providers keep for each region, such as credentials. They forget it on eviction.
    pub(super) leases: Part,
}

impl Store {
    pub(super) fn new(max_bytes: u64) -> Self {
        let part = |sixteenths: u64| {
            lru((max_bytes / 16 * sixteenths).max(LEAST_BYTES)).weigher(|_, Entry(_, bytes)| *bytes)
        };
        let [found, absent, lookups, controls, leases] =
            [part(10), part(2), part(1), part(1), part(2).eviction_listener(end_lease)]
                .map(|part| part.build_with_hasher(RandomState::default()));
        Self { found, absent, lookups, controls, leases }
    }

    pub(super) fn answer<A: Any + Send + Sync>(&self, id: &Id) -> Option<Arc<Fetched<A>>> {
        self.found.get(id).or_else(|| self.absent.get(id)).map(Entry::value)
    }

    pub(super) fn insert(&self, id: Id, answer: Entry, exists: bool) {
        let (part, other) =
            if exists { (&self.found, &self.absent) } else { (&self.absent, &self.found) };
        part.insert(id.clone(), answer);
        other.invalidate(&id);
    }

    /// Whether the source has refused for good since it last answered. No old answer may then
    /// stand in, so this is kept among the answers, and lasts as long as they do.
    pub(super) fn is_refused(&self, id: &Id) -> bool {
        self.found.get(id).is_some()
    }

    pub(super) fn set_refused(&self, id: Id, is_refused: bool) {
        if is_refused {
            self.found.insert(id, Entry::new(Arc::new(()), 0));
        } else {
            self.found.invalidate(&id);
        }
    }

    pub(super) fn contains(&self, id: &Id) -> bool {
        self.parts().any(|part| part.contains_key(id))
    }

    pub(super) fn retain(&self, is_kept: impl Fn(&Scope) -> bool) {
        for part in self.parts() {
            for (id, _) in part.iter().filter(|(id, _)| !is_kept(&id.scope)) {
                part.invalidate(&*id);
            }
            part.run_pending_tasks();
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        self.parts().for_each(Cache::run_pending_tasks);
        self.parts().map(Cache::weighted_size).sum()
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        [&self.found, &self.absent, &self.lookups, &self.controls, &self.leases].into_iter()
    }
}

/// Weak, so that an account's secret does not outlive the account.
pub(super) type Lease = Weak<dyn Provider>;

fn end_lease(id: Arc<Id>, lease: Entry, cause: RemovalCause) {
    if cause.was_evicted()
        && let Some(provider) = lease.value::<Lease>().upgrade()
        && let Some(region) = &id.scope.region
    {
        provider.forget_region(region);
    }
}

/// moka's default policy may refuse a new key, which would then be fetched for each request.
pub(crate) fn lru<K: Eq + Hash + Send + Sync + 'static, V: Clone + Send + Sync + 'static>(
    capacity: u64,
) -> CacheBuilder<K, V, Cache<K, V>> {
    CacheBuilder::new(capacity).eviction_policy(EvictionPolicy::lru())
}
