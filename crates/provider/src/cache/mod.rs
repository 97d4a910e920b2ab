//! The cache between requests and the systems that they need.
//!
//! The [`Store`] keeps answers, and a [`Fetcher`] for each scope and [`Kind`] of fact makes the
//! calls. [`Cache::query`] is the one way in. It never waits, so a request starts all its lookups
//! before it waits for any.

mod fetcher;
mod kind;
mod leases;
mod limits;
mod query;
mod store;

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use fetcher::{Fetcher, Job, Purpose};
use kind::Key;
pub(crate) use kind::{Answer, ITEM_BYTES, Kind, Policy, Scope, Source};
use leases::Leases;
pub(crate) use limits::{Pause, RateLimiter, wait_until};
use query::State;
pub(crate) use query::{Query, Wait};
pub(crate) use store::{Fetched, lru};
use store::{Slot, Store};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;

use crate::error::{Error, ErrorKind};
use crate::observer::Observer;

const PARTIAL_LIFETIME: Duration = Duration::from_mins(1);
/// Fetchers get one such part of the bound, and so does what providers keep. Answers get the rest.
const SHARES: u64 = 8;
/// An estimate for a fetcher with its backoff, or for a limit on waiters.
const CONTROL_BYTES: u64 = 1_024;
/// However small the bound is, calls must still be shared and held back.
const FEWEST_CONTROLS: u64 = 256;
/// Longer than any call, backoff or pause.
const FETCHER_IDLE: Duration = Duration::from_mins(10);

/// How the cache behaves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CacheOptions {
    /// How long an answer is fresh. Facts that change fast have shorter lifetimes of their own.
    pub ttl: Duration,
    /// The age up to which an answer stands in while the cloud fails.
    pub max_stale: Duration,
    /// Roughly how many bytes are kept for accounts and regions: three quarters for answers, and
    /// the rest for rate limits and for providers' own state.
    pub max_bytes: u64,
    /// How many requests may wait for one account and region.
    pub max_waiting: usize,
}

impl Default for CacheOptions {
    fn default() -> Self {
        Self {
            ttl: Duration::from_hours(1),
            max_stale: Duration::from_hours(24),
            max_bytes: 128 << 20,
            max_waiting: 2_048,
        }
    }
}

/// The answers of all providers and accounts. A clone shares them.
#[derive(Clone)]
pub struct Cache {
    store: Store,
    /// Fetchers and limits on waiters, apart from the store so that eviction forgets no backoff.
    controls: moka::sync::Cache<Slot, Arc<dyn Any + Send + Sync>>,
    pub(crate) leases: Leases,
    options: CacheOptions,
    pub(crate) observer: Arc<dyn Observer>,
}

impl Cache {
    /// An empty cache.
    pub fn new(options: CacheOptions, observer: Arc<dyn Observer>) -> Self {
        let share = options.max_bytes / SHARES;
        let controls = lru((share / CONTROL_BYTES).max(FEWEST_CONTROLS)).time_to_idle(FETCHER_IDLE);
        Self {
            store: Store::new(options.max_bytes - 2 * share),
            controls: controls.build(),
            leases: Leases::new(share),
            options,
            observer,
        }
    }

    /// As it was made.
    pub fn options(&self) -> CacheOptions {
        self.options
    }

    /// Roughly how many bytes it holds.
    pub fn bytes(&self) -> u64 {
        self.controls.run_pending_tasks();
        self.store.bytes() + self.controls.entry_count() * CONTROL_BYTES + self.leases.bytes()
    }

    /// Gives what is fresh, and queues what is ageing, expired or missing.
    pub(crate) fn query<'a, S: Source, K: Key, A: Answer<K>>(
        &self,
        kind: Kind<S, K, A>,
        source: &S,
        keys: impl IntoIterator<Item = &'a K, IntoIter: Clone>,
    ) -> Query<A> {
        let keys = keys.into_iter();
        if keys.clone().next().is_none() {
            return Query::default();
        }
        let shared = kind.policy.shared.then(|| source.shared_scope()).flatten();
        let slot = Slot::new::<(K, A)>(shared.unwrap_or_else(|| source.scope()), kind.name);
        let now = Instant::now();
        let hit = self.store.table::<K, A>(&slot).and_then(|table| {
            let mut table = table.lock();
            let needs_nothing = |answer: &Arc<Fetched<A>>| !self.is_due(kind.policy, answer, now);
            keys.clone()
                .map(|key| table.get(key, now).filter(needs_nothing).map(State::Fresh))
                .collect()
        });
        Query(hit.unwrap_or_else(|| self.fetch(kind, source, slot, keys)))
    }

    /// [`query`](Self::query) and wait, for a fact that is read whole.
    pub(crate) async fn get<S: Source, A: Answer<()> + Clone>(
        &self,
        kind: Kind<S, (), A>,
        source: &S,
        stale_after: Option<Instant>,
    ) -> Result<A, Error> {
        let mut query = self.query(kind, source, [&()]);
        let _permit = query.must_wait().then(|| self.permit_to_wait(source)).transpose()?;
        query.wait(Wait { stale_after, limit: None }).await?;
        query.whole().cloned()
    }

    /// Bounds the callers that wait for one scope, so that a hung one cannot crowd out the others'.
    pub(crate) fn permit_to_wait(
        &self,
        source: &impl Source,
    ) -> Result<OwnedSemaphorePermit, Error> {
        let slot = Slot::new::<Semaphore>(source.scope(), "waiters");
        let permit = self.control(slot, || Semaphore::new(self.options.max_waiting));
        permit.try_acquire_owned().map_err(|_| {
            Error::new(ErrorKind::Overloaded, "too many requests wait for this account")
        })
    }

    /// Whether the source has an answer of this kind here, or was asked for one of late.
    pub(crate) fn has_asked<S: Source, K: Key, A: Answer<K>>(
        &self,
        kind: Kind<S, K, A>,
        source: &S,
    ) -> bool {
        let slot = Slot::new::<(K, A)>(source.scope(), kind.name);
        self.store.contains(&slot) || self.controls.contains_key(&slot)
    }

    /// Forgets the answers of all other scopes.
    pub(crate) fn retain(&self, is_kept: impl Fn(&Scope) -> bool) {
        self.store.retain(is_kept);
    }

    fn fetch<'a, S: Source, K: Key, A: Answer<K>>(
        &self,
        kind: Kind<S, K, A>,
        source: &S,
        slot: Slot,
        keys: impl Iterator<Item = &'a K>,
    ) -> Vec<State<A>> {
        // Each account fetches even shared facts itself, so that its failures stay its own.
        let fetcher =
            self.control(Slot::new::<(K, A)>(source.scope(), kind.name), Fetcher::default);
        let job = Arc::new(Job {
            fetcher,
            kind,
            source: source.clone(),
            store: self.store.clone(),
            slot,
        });
        // With the queue locked, a batch that has just ended is found in it or in the table.
        let mut queue = job.fetcher.queue.lock();
        let table = self.store.table::<K, A>(&job.slot).unwrap_or_default();
        let mut table = table.lock();
        let (policy, now) = (kind.policy, Instant::now());
        let is_fresh = |answer: &Fetched<A>| now - answer.instant < self.lifetime(policy, answer);

        let found: Vec<_> = keys.map(|key| (key, table.get(key, now))).collect();
        let (mut wanted, mut is_due) = (Vec::new(), false);
        for (key, answer) in &found {
            match answer.as_deref().filter(|answer| is_fresh(answer)) {
                Some(answer) => {
                    is_due |= self.is_due(policy, answer, now) && !queue.batches.contains_key(key);
                }
                None => wanted.push(K::clone(key)),
            }
        }
        let refusal = job.enqueue(&mut queue, wanted, Purpose::Request).err();
        if is_due {
            // All that is in use and past half of its life goes along, which saves calls.
            let ageing = table.in_use().filter(|(_, answer)| {
                is_fresh(answer) && now - answer.instant >= self.lifetime(policy, answer) / 2
            });
            let ageing = ageing.map(|(key, _)| key.clone()).collect();
            // If no call can be made now, a later request tries again.
            let _ = job.enqueue(&mut queue, ageing, Purpose::Refresh);
        }

        let may_stand_in = |answer: &Arc<Fetched<A>>| {
            policy.serve_stale && !table.refused && now - answer.instant < self.options.max_stale
        };
        let state = |(key, answer): (&K, Option<Arc<Fetched<A>>>)| match answer {
            Some(answer) if is_fresh(&answer) => State::Fresh(answer),
            old => match (queue.batches.get(key), old.filter(may_stand_in)) {
                (None, Some(old)) => State::Stale(old),
                (Some(_), Some(old)) if queue.backoff.is_failing(now) => State::Stale(old),
                (Some(batch), old) => State::Waiting { batch: batch.clone(), old },
                (None, None) => State::Failed(Box::new(
                    refusal.clone().expect("a key has a batch unless the call was refused"),
                )),
            },
        };
        found.into_iter().map(state).collect()
    }

    fn lifetime<A>(&self, policy: Policy, answer: &Fetched<A>) -> Duration {
        let lifetime = policy.lifetime.min(self.options.ttl);
        if answer.is_partial { lifetime.min(PARTIAL_LIFETIME) } else { lifetime }
    }

    /// Whether it is time to fetch the answer again.
    fn is_due<A>(&self, policy: Policy, answer: &Fetched<A>, now: Instant) -> bool {
        let lifetime = self.lifetime(policy, answer);
        now - answer.instant >= if policy.refresh_early { lifetime / 4 * 3 } else { lifetime }
    }

    fn control<T: Any + Send + Sync>(&self, slot: Slot, new: impl FnOnce() -> T) -> Arc<T> {
        let control = self.controls.get_with(slot, || Arc::new(new()));
        control.downcast().expect("a slot's types tell what it holds")
    }
}
