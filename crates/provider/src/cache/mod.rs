//! The cache between requests and the systems that they need.
//!
//! moka keeps each key's answer, and coalesces its lookups by account, region and key. Its loader
//! hands the key to a [`Batcher`], of which each scope has one for each [`Kind`] of fact.
//! [`Cache::query`] is the one way in. It never waits, so a request starts all its lookups before
//! it waits for any.

mod batcher;
mod kind;
mod limits;
mod query;
mod store;

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use batcher::{Batcher, Job, MOST_KEYS_IN_A_BATCH, Purpose};
pub(crate) use kind::{Answer, ITEM_BYTES, Item, Kind, Policy, Scope, Source};
use kind::{Id, Key};
pub(crate) use limits::{Pause, RateLimiter, wait_until};
use query::State;
pub(crate) use query::{Query, Wait};
use store::{Entry, Lease, Store};
pub(crate) use store::{Fetched, lru};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;

use crate::error::{Error, ErrorKind};
use crate::observer::Observer;
use crate::provider::Provider;

const PARTIAL_LIFETIME: Duration = Duration::from_mins(1);

/// How the cache behaves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CacheOptions {
    /// How long an answer is fresh. Facts that change fast have shorter lifetimes of their own.
    pub ttl: Duration,
    /// The age up to which an answer stands in while the cloud fails.
    pub max_stale: Duration,
    /// Roughly how many bytes are kept for accounts and regions: three quarters for answers, and
    /// the rest for calls under way, rate limits and providers' own state.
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
    store: Arc<Store>,
    options: CacheOptions,
    pub(crate) observer: Arc<dyn Observer>,
}

/// How much of its life an answer has behind it. Only one that is refreshed early ages by steps.
#[derive(PartialEq)]
enum Age {
    Young,
    PastHalf,
    LastQuarter,
    Expired,
}

impl Cache {
    /// An empty cache.
    pub fn new(options: CacheOptions, observer: Arc<dyn Observer>) -> Self {
        Self { store: Arc::new(Store::new(options.max_bytes)), options, observer }
    }

    /// As it was made.
    pub fn options(&self) -> CacheOptions {
        self.options
    }

    /// Roughly how many bytes it holds.
    pub fn bytes(&self) -> u64 {
        self.store.bytes()
    }

    /// Gives what is fresh, and looks up what is ageing, expired or missing.
    pub(crate) fn query<'a, S: Source, K: Key, A: Answer<K>>(
        &self,
        kind: Kind<S, K, A>,
        source: &S,
        keys: impl IntoIterator<Item = &'a K, IntoIter: Clone>,
    ) -> Query<A> {
        let keys = keys.into_iter();
        let young = |key| {
            let answer = self.store.answer(&kind.answer_id(source, key))?;
            (self.age(kind.policy, &answer) == Age::Young).then_some(State::Fresh(answer))
        };
        let hit: Option<_> = keys.clone().map(young).collect();
        Query(hit.unwrap_or_else(|| self.look_up_all(kind, source, keys)))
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
        let id = Id::new::<Semaphore>(source.scope(), "waiters");
        let permit = self.control(id, || Semaphore::new(self.options.max_waiting));
        permit.try_acquire_owned().map_err(|_| {
            Error::new(ErrorKind::Overloaded, "too many requests wait for this account")
        })
    }

    /// Whether the source has an answer of this kind here, or a batcher that asked for one.
    pub(crate) fn has_asked<S: Source, A: Answer<()>>(
        &self,
        kind: Kind<S, (), A>,
        source: &S,
    ) -> bool {
        self.store.contains(&kind.id(source.scope()))
    }

    /// Counts what a provider keeps for a region against the bound. Call it after each call to
    /// the provider, so that whatever the call made has a lease.
    pub(crate) fn renew_lease(&self, scope: Scope, provider: &Arc<dyn Provider>, bytes: u32) {
        if bytes > 0 {
            let lease = Entry::new::<Lease>(Arc::downgrade(provider).into(), bytes as usize);
            self.store.leases.insert(Id::new::<Lease>(scope, "lease"), lease);
        }
    }

    /// Forgets all other scopes.
    pub(crate) fn retain(&self, is_kept: impl Fn(&Scope) -> bool) {
        self.store.retain(is_kept);
    }

    fn look_up_all<'a, S: Source, K: Key, A: Answer<K>>(
        &self,
        kind: Kind<S, K, A>,
        source: &S,
        keys: impl Iterator<Item = &'a K>,
    ) -> Vec<State<A>> {
        let batcher = self.control(kind.id(source.scope()), Batcher::default);
        let job =
            Arc::new(Job { batcher, kind, source: source.clone(), store: self.store.clone() });
        let _gate = job.batcher.gate.read();

        let (mut states, mut is_due) = (Vec::new(), false);
        for key in keys {
            let answer = self.store.answer(&job.kind.answer_id(source, key));
            let age = answer.as_ref().map_or(Age::Expired, |it| self.age(job.kind.policy, it));
            if matches!(age, Age::PastHalf | Age::LastQuarter) {
                let mut ageing = job.batcher.ageing.lock();
                ageing.insert(key.clone());
                // A full batch goes early, which bounds the set.
                is_due |= age == Age::LastQuarter || ageing.len() >= MOST_KEYS_IN_A_BATCH;
            }
            states.push(match answer {
                Some(answer) if age != Age::Expired => State::Fresh(answer),
                old => self.look_up(&job, key, old),
            });
        }
        if is_due {
            let ageing = std::mem::take(&mut *job.batcher.ageing.lock());
            // If no call can be made now, a later request tries again.
            let _ = ageing.iter().try_for_each(|key| job.call_for(key, Purpose::Refresh).map(drop));
        }
        states
    }

    /// Looks up a key that has no fresh answer. While calls fail, the old one stands in at once.
    fn look_up<S: Source, K: Key, A: Answer<K>>(
        &self,
        job: &Arc<Job<S, K, A>>,
        key: &K,
        old: Option<Arc<Fetched<A>>>,
    ) -> State<A> {
        let call = job.call_for(key, Purpose::Request);
        let now = Instant::now();
        let is_failing = call.is_err() || job.batcher.backoff.lock().is_failing(now);
        let old = old.filter(|old| {
            job.kind.policy.serve_stale
                && now - old.instant < self.options.max_stale
                && !self.store.is_refused(&job.kind.refusal_id(&job.source))
        });
        match (call, old) {
            (_, Some(old)) if is_failing => State::Stale(old),
            (Ok(call), old) => State::Waiting { call, old },
            (Err(error), _) => State::Failed(error),
        }
    }

    fn age<A>(&self, policy: Policy, answer: &Fetched<A>) -> Age {
        let lifetime = policy.lifetime.min(self.options.ttl);
        let lifetime = if answer.is_partial { lifetime.min(PARTIAL_LIFETIME) } else { lifetime };
        match answer.instant.elapsed() {
            age if age >= lifetime => Age::Expired,
            age if age < lifetime / 2 || !policy.refresh_early => Age::Young,
            age if age < lifetime / 4 * 3 => Age::PastHalf,
            _ => Age::LastQuarter,
        }
    }

    fn control<T: Any + Send + Sync>(&self, id: Id, new: impl FnOnce() -> T) -> Arc<T> {
        self.store.controls.get_with(id, || Entry::new(Arc::new(new()), size_of::<T>())).value()
    }
}
