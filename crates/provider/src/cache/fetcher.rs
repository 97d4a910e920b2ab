//! Makes the calls for one kind of fact in one scope: in batches, each key once, and not too fast.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::FutureExt;
use parking_lot::Mutex;
use tokio::sync::SetOnce;
use tokio::time::{Instant, timeout};
use tracing::Instrument;

use super::kind::{Answer, Key, Kind, Source};
use super::limits::{Backoff, LONGEST_PAUSE, Pause, RateLimiter, wait_until};
use super::store::{Fetched, Slot, Store};
use crate::error::{Error, ErrorKind};
use crate::paging;

const MOST_KEYS_IN_A_BATCH: usize = 1_000;
/// About as many keys as a provider can put in one request to its cloud.
const KEYS_IN_A_REQUEST: usize = 100;
/// The last defence against a provider that has no timeout of its own.
const LONGEST_CALL: Duration = Duration::from_mins(2);

/// One call. It runs in its own task, so no caller can cancel it.
pub(super) struct Batch<A> {
    pub(super) queued: Instant,
    pub(super) starts: Instant,
    pub(super) outcome: SetOnce<Result<Arc<Fetched<A>>, Error>>,
}

/// The two never share a batch, so that a request does not wait for others' refreshes.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Request,
    Refresh,
}

pub(super) struct Fetcher<K, A> {
    pub(super) queue: Mutex<Queue<K, A>>,
    limiter: Arc<RateLimiter>,
    pause: Pause,
}

pub(super) struct Queue<K, A> {
    /// The batch of each key that is queued or in flight.
    pub(super) batches: BTreeMap<K, Arc<Batch<A>>>,
    /// For each purpose, the batch that has not started, and how many keys it has.
    open: [Option<(Arc<Batch<A>>, usize)>; 2],
    pub(super) backoff: Backoff,
}

impl<K, A> Default for Fetcher<K, A> {
    fn default() -> Self {
        let queue =
            Queue { batches: BTreeMap::new(), open: [None, None], backoff: Backoff::default() };
        Self { queue: Mutex::new(queue), limiter: Arc::default(), pause: Pause::default() }
    }
}

/// A fetcher at work for a source. Only this holds the source, and with it the credentials.
pub(super) struct Job<S, K, A> {
    pub(super) fetcher: Arc<Fetcher<K, A>>,
    pub(super) kind: Kind<S, K, A>,
    pub(super) source: S,
    pub(super) store: Store,
    pub(super) slot: Slot,
}

impl<S: Source, K: Key, A: Answer<K>> Job<S, K, A> {
    /// Gives each key a batch, or says why no call can be made soon.
    pub(super) fn enqueue(
        self: &Arc<Self>,
        queue: &mut Queue<K, A>,
        mut keys: Vec<K>,
        purpose: Purpose,
    ) -> Result<(), Error> {
        keys.retain(|key| !queue.batches.contains_key(key));
        if keys.is_empty() {
            return Ok(());
        }
        let open = &mut queue.open[purpose as usize];
        let (batch, size) = match open {
            Some(open) if open.1 + keys.len() <= MOST_KEYS_IN_A_BATCH => open,
            _ => {
                let now = Instant::now();
                let starts = (self.pause_end(now)?)
                    .max(queue.backoff.reserve(now)?)
                    .max(self.fetcher.limiter.reserve(now)?);
                let batch = Arc::new(Batch { queued: now, starts, outcome: SetOnce::new() });
                tokio::spawn(self.clone().run(batch.clone()).in_current_span());
                open.insert((batch, 0))
            }
        };
        *size += keys.len();
        queue.batches.extend(keys.into_iter().map(|key| (key, batch.clone())));
        Ok(())
    }

    async fn run(self: Arc<Self>, batch: Arc<Batch<A>>) {
        wait_until(batch.starts).await;
        let is_this = |other: &Arc<Batch<A>>| Arc::ptr_eq(other, &batch);
        let keys: Vec<K> = {
            let mut queue = self.fetcher.queue.lock();
            queue.open.iter_mut().for_each(|open| drop(open.take_if(|(open, _)| is_this(open))));
            let members = queue.batches.iter().filter(|(_, other)| is_this(other));
            members.map(|(key, _)| key.clone()).collect()
        };
        let outcome = self.fetch(&keys).await;
        self.fetcher.queue.lock().batches.retain(|_, other| !is_this(other));
        let _ = batch.outcome.set(outcome);
    }

    async fn fetch(&self, keys: &[K]) -> Result<Arc<Fetched<A>>, Error> {
        // A pause may have begun while the batch waited for its turn.
        wait_until(self.pause_end(Instant::now())?).await;
        let started = Instant::now();
        self.fetcher.limiter.count((keys.len() / KEYS_IN_A_REQUEST) as u32, started);

        let call = async { (self.kind.fetch)(&self.source, keys).await };
        let call = paging::limited_by(self.fetcher.limiter.clone(), call);
        let value = match timeout(LONGEST_CALL, AssertUnwindSafe(call).catch_unwind()).await {
            Ok(Ok(value)) => value,
            Ok(Err(_)) => Err(Error::failed("the provider panicked")),
            Err(_) => Err(Error::failed("the provider did not answer in time")),
        };
        self.source.called(self.kind.name, self.kind.policy, value.as_ref().err());
        let value = value.map_err(|error| self.failed(error, started))?;

        let (instant, time) = (Instant::now(), SystemTime::now());
        let (took, is_partial) = (instant - started, value.is_partial());
        let answer = Arc::new(Fetched { value, time, instant, took, is_partial });
        self.fetcher.queue.lock().backoff.succeeded();
        let lost = self.store.insert(self.slot.clone(), keys, &answer);
        if !lost.is_empty() {
            self.source.lost(&lost);
        }
        Ok(answer)
    }

    /// Holds back the next calls, and adds to the error for how long.
    fn failed(&self, error: Error, started: Instant) -> Error {
        let (policy, now) = (self.kind.policy, Instant::now());
        let asked = match error.retry_after {
            _ if policy.optional && error.is_about_the_call() => LONGEST_PAUSE,
            asked => asked.unwrap_or_default().min(LONGEST_PAUSE),
        };
        self.fetcher.pause.extend(now + asked, &error);
        let wait = self.fetcher.queue.lock().backoff.failed(&error, started, now).max(asked);

        if let Some(pause) = self.source.common_pause()
            && error.kind == ErrorKind::Throttled
            && !policy.optional
        {
            pause.extend(now + wait, &error);
        }
        if !error.is_transient()
            && !policy.shared
            && let Some(table) = self.store.table::<K, A>(&self.slot)
        {
            table.lock().refused = true;
        }
        Error { retry_after: Some(wait), ..error }
    }

    fn pause_end(&self, now: Instant) -> Result<Instant, Error> {
        let common = self.source.common_pause().map_or(Ok(now), |pause| pause.end(now))?;
        Ok(self.fetcher.pause.end(now)?.max(common))
    }
}

impl Error {
    /// The account may not make this call, though it may well make others.
    pub(crate) fn is_about_the_call(&self) -> bool {
        self.permission.is_some()
            || matches!(self.kind, ErrorKind::Refused | ErrorKind::Unsupported)
    }
}
