//! Remembers the answers to one kind of call, and shares the calls that are under way.

use std::collections::HashMap;
use std::hash::Hash;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use parking_lot::Mutex;

use tokio::time::{Instant, sleep_until, timeout};

use super::pacer::Pacer;
use super::ticket::{Dated, Pending, Ticket};
use crate::error::Error;

/// Well above any region's list of machine types, so only made-up names are ever forgotten.
const MOST_ENTRIES: usize = 4_096;
const MOST_KEYS_IN_A_CALL: usize = 1_000;
/// About as many machine types as fill one page of a cloud's answer.
const KEYS_IN_A_PAGE: usize = 100;
/// The last defence against a provider that has no timeout of its own.
const LONGEST_CALL: Duration = Duration::from_secs(120);
/// How long a call may take before an old answer stands in, unless the last one took longer.
const LEAST_GRACE: Duration = Duration::from_secs(1);

/// How old an answer may be.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ages {
    pub(crate) fresh: Duration,
    pub(crate) stale: Duration,
}

/// A call that is booked or under way. It runs in its own task, so no caller can cancel it.
#[derive(Clone)]
pub(super) struct Flight<K, V> {
    pub(super) overdue: Instant,
    pub(super) landing: Shared<BoxFuture<'static, Landing<K, V>>>,
}

type Landing<K, V> = Result<Arc<Dated<HashMap<K, V>>>, Error>;
type Manifest<K> = Arc<Mutex<Vec<K>>>;

pub(crate) struct Memo<K, V> {
    state: Arc<Mutex<State<K, V>>>,
}

struct State<K, V> {
    entries: HashMap<K, Entry<V>>,
    flights: HashMap<K, Flight<K, V>>,
    /// The flight that still takes keys, until the pacer lets it go.
    boarding: Option<(Flight<K, V>, Manifest<K>)>,
    pacer: Pacer,
    /// The cloud has refused for good since its last answer, so no old answer may stand in.
    refused: bool,
    grace: Duration,
}

struct Entry<V> {
    value: V,
    fetched_at: SystemTime,
    fetched: Instant,
    used: Option<Instant>,
}

impl<K, V> Memo<K, V>
where
    K: Clone + Eq + Hash + Send + Sync + 'static,
    V: Clone + Send + Sync + 'static,
{
    pub(crate) fn new() -> Self {
        let state = State {
            entries: HashMap::new(),
            flights: HashMap::new(),
            boarding: None,
            pacer: Pacer::default(),
            refused: false,
            grace: LEAST_GRACE,
        };
        Self { state: Arc::new(Mutex::new(state)) }
    }

    /// The keys that it holds or is fetching.
    pub(super) fn len(&self) -> usize {
        let state = self.state.lock();
        state.entries.len() + state.flights.len()
    }

    /// Starts whatever must be fetched, in one call. `fetch` answers in the order of its keys.
    pub(crate) fn ask<F>(
        &self,
        keys: &[K],
        ages: Ages,
        fetch: impl FnOnce(Vec<K>) -> F + Send + 'static,
    ) -> Ticket<K, V>
    where
        F: Future<Output = Result<Vec<V>, Error>> + Send + 'static,
    {
        let now = Instant::now();
        let mut guard = self.state.lock();
        let state = &mut *guard;
        let mut ticket = Ticket::new(keys.len());
        let (mut expired, mut is_due) = (Vec::new(), false);

        for key in keys {
            let entry = state.entries.get_mut(key).map(|entry| {
                entry.used = Some(now);
                (now - entry.fetched, entry)
            });
            match entry {
                Some((age, entry)) if age < ages.fresh => {
                    is_due |= age >= ages.fresh / 4 * 3 && !state.flights.contains_key(key);
                    ticket.add(key.clone(), entry.value.clone(), entry.fetched_at);
                }
                old => {
                    let old = old.filter(|(age, _)| *age < ages.stale && !state.refused);
                    expired
                        .push((key, old.map(|(_, entry)| (entry.value.clone(), entry.fetched_at))));
                }
            }
        }

        let unbooked: Vec<K> = expired
            .iter()
            .map(|(key, _)| *key)
            .filter(|key| !state.flights.contains_key(key))
            .cloned()
            .collect();
        let booking = if is_due || !unbooked.is_empty() {
            self.book(state, unbooked, ages, now, fetch)
        } else {
            Ok(())
        };

        for (key, old) in expired {
            match (state.flights.get(key), old) {
                (None, None) => ticket.refusal = booking.clone().err(),
                (flight, old) => {
                    let flight =
                        flight.filter(|_| old.is_none() || !state.pacer.is_in_trouble(now));
                    ticket.pending.push(Pending { key: key.clone(), flight: flight.cloned(), old });
                }
            }
        }
        ticket
    }

    /// Puts `keys` on a flight, and with them the entries in use that will soon expire.
    fn book<F>(
        &self,
        state: &mut State<K, V>,
        mut keys: Vec<K>,
        ages: Ages,
        now: Instant,
        fetch: impl FnOnce(Vec<K>) -> F + Send + 'static,
    ) -> Result<(), Error>
    where
        F: Future<Output = Result<Vec<V>, Error>> + Send + 'static,
    {
        let has_room = |(_, manifest): &(_, Manifest<K>)| {
            manifest.lock().len() + keys.len() <= MOST_KEYS_IN_A_CALL
        };
        let (flight, manifest) = match state.boarding.clone().filter(has_room) {
            Some(boarding) => boarding,
            None => {
                let departure = state.pacer.reserve(now)?;
                let manifest = Manifest::default();
                let task =
                    tokio::spawn(fly(self.state.clone(), departure, manifest.clone(), fetch));
                let landing = task.map(|joined| {
                    joined.unwrap_or_else(|_| Err(Error::failed("the lookup was stopped")))
                });
                let flight =
                    Flight { overdue: departure + state.grace, landing: landing.boxed().shared() };
                state.boarding.insert((flight, manifest)).clone()
            }
        };

        let is_ageing = |entry: &Entry<V>| {
            entry.used.is_some() && (ages.fresh / 2..ages.fresh).contains(&(now - entry.fetched))
        };
        keys.extend(
            state.entries.iter().filter(|(_, entry)| is_ageing(entry)).map(|(key, _)| key.clone()),
        );
        let mut manifest = manifest.lock();
        for key in keys {
            state.flights.entry(key).or_insert_with_key(|key| {
                manifest.push(key.clone());
                flight.clone()
            });
        }
        Ok(())
    }
}

impl<V: Clone + Send + Sync + 'static> Memo<(), V> {
    /// As [`ask`](Self::ask), for a call that has one answer.
    pub(crate) fn ask_whole<F>(
        &self,
        ages: Ages,
        fetch: impl FnOnce() -> F + Send + 'static,
    ) -> Ticket<(), V>
    where
        F: Future<Output = Result<V, Error>> + Send + 'static,
    {
        self.ask(&[()], ages, |_| async { Ok(vec![fetch().await?]) })
    }
}

async fn fly<K: Clone + Eq + Hash, V: Clone, F: Future<Output = Result<Vec<V>, Error>>>(
    state: Arc<Mutex<State<K, V>>>,
    departure: Instant,
    manifest: Manifest<K>,
    fetch: impl FnOnce(Vec<K>) -> F,
) -> Landing<K, V> {
    if departure > Instant::now() {
        sleep_until(departure).await;
    }
    let started = Instant::now();
    let keys = {
        let mut state = state.lock();
        state.boarding.take_if(|(_, boarding)| Arc::ptr_eq(boarding, &manifest));
        let keys = std::mem::take(&mut *manifest.lock());
        state.pacer.charge((keys.len() / KEYS_IN_A_PAGE) as u32, started);
        keys
    };

    let call = AssertUnwindSafe(async { fetch(keys.clone()).await }).catch_unwind();
    let values = match timeout(LONGEST_CALL, call).await {
        Ok(Ok(values)) => values,
        Ok(Err(_)) => Err(Error::failed("the provider panicked")),
        Err(_) => Err(Error::failed("the provider did not answer in time")),
    };
    state.lock().land(keys, values, started)
}

impl<K: Clone + Eq + Hash, V: Clone> State<K, V> {
    fn land(
        &mut self,
        keys: Vec<K>,
        values: Result<Vec<V>, Error>,
        started: Instant,
    ) -> Landing<K, V> {
        let (now, fetched_at) = (Instant::now(), SystemTime::now());
        for key in &keys {
            self.flights.remove(key);
        }
        self.flights.shrink_to_fit();
        let values = values.map_err(|error| {
            self.refused |= !error.is_transient();
            Error { retry_after: Some(self.pacer.failed(&error, started, now)), ..error }
        })?;

        self.pacer.succeeded();
        self.refused = false;
        self.grace = LEAST_GRACE.max((now - started) * 2);
        let answers: HashMap<K, V> = keys.into_iter().zip(values).collect();
        for (key, value) in &answers {
            self.entries.insert(
                key.clone(),
                Entry { value: value.clone(), fetched_at, fetched: now, used: None },
            );
        }
        self.forget_least_used();
        Ok(Arc::new(Dated { value: answers, fetched_at, stale: false }))
    }

    fn forget_least_used(&mut self) {
        if self.entries.len() > MOST_ENTRIES {
            let last_use = |entry: &Entry<V>| entry.used.unwrap_or(entry.fetched);
            let mut uses: Vec<Instant> = self.entries.values().map(last_use).collect();
            let (_, &mut cutoff, _) =
                uses.select_nth_unstable(self.entries.len() - MOST_ENTRIES * 3 / 4);
            self.entries.retain(|_, entry| last_use(entry) > cutoff);
        }
    }
}
