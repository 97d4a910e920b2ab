//! Makes the calls for one kind of fact in one scope: in batches, and not too fast.

use std::collections::BTreeSet;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use futures::FutureExt;
use parking_lot::{Mutex, RwLock};
use tokio::sync::SetOnce;
use tokio::time::{Instant, timeout};
use tracing::Instrument;

use super::kind::{Answer, Key, Kind, Source};
use super::limits::{Backoff, LONGEST_PAUSE, Pause, RateLimiter, wait_until};
use super::store::{Entry, Fetched, Store};
use crate::error::{Error, ErrorKind};
use crate::paging;

pub(super) const MOST_KEYS_IN_A_BATCH: usize = 1_000;
/// About as many keys as a provider can put in one request to its cloud.
const KEYS_IN_A_REQUEST: usize = 100;
/// The last defence against a provider that has no timeout of its own.
const LONGEST_CALL: Duration = Duration::from_mins(2);
/// An estimate for an answer that holds nothing.
const ANSWER_BYTES: usize = 1_024;

/// One call. It runs in its own task, so no caller can cancel it.
pub(super) struct Call<A> {
    pub(super) queued: Instant,
    pub(super) starts: Instant,
    pub(super) outcome: SetOnce<Result<Arc<Fetched<A>>, Error>>,
}

/// A call that has not started, and so still takes keys.
struct Batch<K, A> {
    keys: Mutex<Vec<K>>,
    call: Arc<Call<A>>,
}

/// The two never share a batch, so that a request does not wait for others' refreshes.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Request,
    Refresh,
}

pub(super) struct Batcher<K, A> {
    /// A request shares it while it looks up its keys, and no call starts or ends meanwhile. So
    /// its keys go into one call with no timer, and it cannot miss both a call and its answer.
    pub(super) gate: RwLock<()>,
    /// The keys that were used past half of their life. They go along with the next refresh.
    pub(super) ageing: Mutex<BTreeSet<K>>,
    pub(super) backoff: Mutex<Backoff>,
    /// The latest batch for each purpose.
    open: Mutex<[Weak<Batch<K, A>>; 2]>,
    limiter: Arc<RateLimiter>,
    pause: Pause,
}

impl<K, A> Default for Batcher<K, A> {
    fn default() -> Self {
        Self {
            gate: RwLock::default(),
            ageing: Mutex::default(),
            backoff: Mutex::default(),
            open: Mutex::default(),
            limiter: Arc::default(),
            pause: Pause::default(),
        }
    }
}

/// A batcher at work for a source. Only this holds the source, and with it the credentials.
pub(super) struct Job<S, K, A> {
    pub(super) batcher: Arc<Batcher<K, A>>,
    pub(super) kind: Kind<S, K, A>,
    pub(super) source: S,
    pub(super) store: Arc<Store>,
}

impl<S: Source, K: Key, A: Answer<K>> Job<S, K, A> {
    /// Gives the key's call, or says why none can be made soon. The caller holds the gate.
    ///
    /// moka runs one loader for all who want the key. The loader gives the call and not its answer,
    /// so that each caller can wait as long as suits it, or leave.
    pub(super) fn call_for(
        self: &Arc<Self>,
        key: &K,
        purpose: Purpose,
    ) -> Result<Arc<Call<A>>, Arc<Error>> {
        let id = self.kind.lookup_id(&self.source, key);
        let load = || self.add_to_batch(key, purpose).map(|call| Entry::new(call, 0));
        self.store.lookups.try_get_with(id, load).map(Entry::value)
    }

    fn add_to_batch(self: &Arc<Self>, key: &K, purpose: Purpose) -> Result<Arc<Call<A>>, Error> {
        let open = &mut self.batcher.open.lock()[purpose as usize];
        let batch = match open.upgrade() {
            Some(batch) if batch.keys.lock().len() < MOST_KEYS_IN_A_BATCH => batch,
            _ => {
                let now = Instant::now();
                let starts = (self.pause_end(now)?)
                    .max(self.batcher.backoff.lock().reserve(now)?)
                    .max(self.batcher.limiter.reserve(now)?);
                let call = Arc::new(Call { queued: now, starts, outcome: SetOnce::new() });
                let batch = Arc::new(Batch { keys: Mutex::default(), call });
                tokio::spawn(self.clone().run(batch.clone()).in_current_span());
                *open = Arc::downgrade(&batch);
                batch
            }
        };
        batch.keys.lock().push(key.clone());
        Ok(batch.call.clone())
    }

    async fn run(self: Arc<Self>, batch: Arc<Batch<K, A>>) {
        wait_until(batch.call.starts).await;
        let Batch { keys, call } = {
            let _gate = self.batcher.gate.write();
            Arc::into_inner(batch).expect("only those who hold the gate share a batch")
        };
        let keys = keys.into_inner();
        let outcome = self.fetch(&keys).await;
        let _gate = self.batcher.gate.write();
        for key in &keys {
            self.store.lookups.invalidate(&self.kind.lookup_id(&self.source, key));
        }
        let _ = call.outcome.set(outcome);
    }

    async fn fetch(&self, keys: &[K]) -> Result<Arc<Fetched<A>>, Error> {
        // A pause may have begun while the batch waited for its turn.
        wait_until(self.pause_end(Instant::now())?).await;
        let started = Instant::now();
        self.batcher.limiter.count((keys.len() / KEYS_IN_A_REQUEST) as u32, started);

        let call = async { (self.kind.fetch)(&self.source, keys).await };
        let call = paging::limited_by(self.batcher.limiter.clone(), call);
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
        self.batcher.backoff.lock().succeeded();
        self.keep(keys, &answer);
        self.store.set_refused(self.kind.refusal_id(&self.source), false);
        Ok(answer)
    }

    /// Stores the answer for each key, and reports what earlier answers had and it lacks.
    fn keep(&self, keys: &[K], answer: &Arc<Fetched<A>>) {
        let entry = Entry::new(answer.clone(), (ANSWER_BYTES + answer.value.bytes()) / keys.len());
        let mut lost = Vec::new();
        for key in keys {
            let id = self.kind.answer_id(&self.source, key);
            if let Some(earlier) = self.store.answer::<A>(&id) {
                lost.extend(earlier.value.lost_in(&answer.value, key));
            }
            self.store.insert(id, entry.clone(), answer.value.has(key));
        }
        if !lost.is_empty() {
            self.source.lost(&lost);
        }
    }

    /// Holds back the next calls, and adds to the error for how long.
    fn failed(&self, error: Error, started: Instant) -> Error {
        let (policy, now) = (self.kind.policy, Instant::now());
        let asked = match error.retry_after {
            _ if policy.optional && error.is_about_the_call() => LONGEST_PAUSE,
            asked => asked.unwrap_or_default().min(LONGEST_PAUSE),
        };
        if !error.is_transient() {
            self.store.set_refused(self.kind.refusal_id(&self.source), true);
        }
        self.batcher.pause.extend(now + asked, &error);
        let wait = self.batcher.backoff.lock().failed(&error, started, now).max(asked);

        if let Some(pause) = self.source.common_pause()
            && error.kind == ErrorKind::Throttled
            && !policy.optional
        {
            pause.extend(now + wait, &error);
        }
        Error { retry_after: Some(wait), ..error }
    }

    fn pause_end(&self, now: Instant) -> Result<Instant, Error> {
        let common = self.source.common_pause().map_or(Ok(now), |pause| pause.end(now))?;
        Ok(self.batcher.pause.end(now)?.max(common))
    }
}

impl Error {
    /// The account may not make this call, though it may well make others.
    pub(crate) fn is_about_the_call(&self) -> bool {
        self.permission.is_some()
            || matches!(self.kind, ErrorKind::Refused | ErrorKind::Unsupported)
    }
}
