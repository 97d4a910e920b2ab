//! The answers that are kept. moka bounds their size; their age is told by tokio's clock.

use std::any::{Any, TypeId};
use std::hash::Hash;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use foldhash::HashMap;
use foldhash::quality::RandomState;
use moka::policy::EvictionPolicy;
use moka::sync::CacheBuilder;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::kind::{Answer, Key, Scope};

/// Well above any region's list of machine types, so only made-up keys are ever forgotten.
const MOST_KEYS: usize = 4_096;
// Estimates that err on the high side for names of ordinary length.
const TABLE_BYTES: usize = 2_048;
const KEY_BYTES: usize = 600;

/// One kind of fact in one scope.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Slot {
    scope: Scope,
    name: &'static str,
    types: TypeId,
}

impl Slot {
    pub(super) fn new<T: 'static>(scope: Scope, name: &'static str) -> Self {
        Self { scope, name, types: TypeId::of::<T>() }
    }
}

/// An answer, and when it came.
pub(crate) struct Fetched<A> {
    pub(crate) value: A,
    pub(crate) time: SystemTime,
    pub(super) instant: Instant,
    /// How long its call took.
    pub(super) took: Duration,
    pub(super) is_partial: bool,
}

/// A table for each slot, with its size in bytes. A warm request finds all its keys in one.
#[derive(Clone)]
pub(super) struct Store(moka::sync::Cache<Slot, (Arc<dyn Any + Send + Sync>, u32), RandomState>);

impl Store {
    pub(super) fn new(max_bytes: u64) -> Self {
        Self(
            lru(max_bytes)
                .weigher(|_, (_, bytes): &(_, u32)| *bytes)
                .build_with_hasher(RandomState::default()),
        )
    }

    pub(super) fn contains(&self, slot: &Slot) -> bool {
        self.0.contains_key(slot)
    }

    pub(super) fn table<K: Key, A: Answer<K>>(&self, slot: &Slot) -> Option<SharedTable<K, A>> {
        self.0.get(slot)?.0.downcast().ok()
    }

    /// Keeps the answer to these keys, and says what earlier answers had and it lacks.
    pub(super) fn insert<K: Key, A: Answer<K>>(
        &self,
        slot: Slot,
        keys: &[K],
        answer: &Arc<Fetched<A>>,
    ) -> Vec<String> {
        let mut lost = Vec::new();
        // moka weighs a value only when it is inserted, so the table is put back.
        self.0.entry(slot).and_upsert_with(|kept| {
            let table: SharedTable<K, A> =
                kept.and_then(|kept| kept.into_value().0.downcast().ok()).unwrap_or_default();
            let mut locked = table.lock();
            lost = locked.insert(keys, answer);
            let bytes = u32::try_from(locked.bytes()).unwrap_or(u32::MAX);
            drop(locked);
            (table, bytes)
        });
        lost
    }

    pub(super) fn retain(&self, is_kept: impl Fn(&Scope) -> bool) {
        for (slot, _) in self.0.iter().filter(|(slot, _)| !is_kept(&slot.scope)) {
            self.0.invalidate(&*slot);
        }
        self.0.run_pending_tasks();
    }

    pub(super) fn bytes(&self) -> u64 {
        self.0.run_pending_tasks();
        self.0.weighted_size()
    }
}

type SharedTable<K, A> = Arc<Mutex<Table<K, A>>>;

/// For each key, the last answer that covered it.
pub(super) struct Table<K, A> {
    entries: HashMap<K, Entry<A>>,
    /// The source has refused for good since its last answer, so no old answer may stand in.
    pub(super) refused: bool,
}

struct Entry<A> {
    answer: Arc<Fetched<A>>,
    bytes: usize,
    used: Option<Instant>,
}

impl<K, A> Default for Table<K, A> {
    fn default() -> Self {
        Self { entries: HashMap::default(), refused: false }
    }
}

impl<K: Key, A: Answer<K>> Table<K, A> {
    pub(super) fn get(&mut self, key: &K, now: Instant) -> Option<Arc<Fetched<A>>> {
        let entry = self.entries.get_mut(key)?;
        entry.used = Some(now);
        Some(entry.answer.clone())
    }

    /// The answers that have been used since they came.
    pub(super) fn in_use(&self) -> impl Iterator<Item = (&K, &Fetched<A>)> {
        let used = self.entries.iter().filter(|(_, entry)| entry.used.is_some());
        used.map(|(key, entry)| (key, &*entry.answer))
    }

    fn insert(&mut self, keys: &[K], answer: &Arc<Fetched<A>>) -> Vec<String> {
        let bytes = KEY_BYTES + answer.value.bytes() / keys.len().max(1);
        let mut lost = Vec::new();
        for key in keys {
            let entry = Entry { answer: answer.clone(), bytes, used: None };
            if let Some(earlier) = self.entries.insert(key.clone(), entry) {
                lost.extend(earlier.answer.value.lost_in(&answer.value, key));
            }
        }
        self.refused = false;
        if self.entries.len() > MOST_KEYS {
            self.shrink_to(MOST_KEYS * 3 / 4);
        }
        lost
    }

    /// Keys that name nothing go first, and then those that have not been used for longest.
    fn shrink_to(&mut self, count: usize) {
        let mut entries: Vec<_> = self.entries.drain().collect();
        entries.sort_by_cached_key(|(key, Entry { answer, used, .. })| {
            (answer.value.has(key), used.unwrap_or(answer.instant))
        });
        self.entries.extend(entries.into_iter().rev().take(count));
    }

    fn bytes(&self) -> usize {
        TABLE_BYTES + self.entries.values().map(|entry| entry.bytes).sum::<usize>()
    }
}

/// moka's default policy may refuse a new key, which would then be fetched for each request.
pub(crate) fn lru<K: Eq + Hash + Send + Sync + 'static, V: Clone + Send + Sync + 'static>(
    capacity: u64,
) -> CacheBuilder<K, V, moka::sync::Cache<K, V>> {
    CacheBuilder::new(capacity).eviction_policy(EvictionPolicy::lru())
}
