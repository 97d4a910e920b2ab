//! The cache between requests and clouds.
//!
//! moka holds a shelf for each account and region, and bounds their total size. A shelf has a memo
//! for each kind of call, so what one account or region suffers touches no other.

mod cached;
mod memo;
mod pacer;
mod ticket;
mod waiting_room;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

pub(crate) use cached::Cached;
pub(crate) use memo::{Ages, Memo};
use moka::policy::EvictionPolicy;
use pacer::Pacer;
use parking_lot::Mutex;
pub(crate) use waiting_room::WaitingRoom;
use zoneplan_core::{MachineType, Name, Offered, Region, ZoneName, Zones, limits};

use crate::error::{Error, ErrorKind};

/// How the cache behaves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheOptions {
    /// How long an answer is fresh.
    pub ttl: Duration,
    /// The age up to which an answer stands in while the cloud fails.
    pub max_stale: Duration,
    /// Roughly how many bytes of answers are kept.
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

/// Told what the cache does, for metrics.
pub trait Observer: Send + Sync {
    /// A request's offerings were looked up.
    fn looked_up(&self, _outcome: CacheOutcome) {}

    /// A provider was called. The error's kind is unset if it answered.
    fn called(&self, _provider: &str, _error: Option<ErrorKind>) {}
}

impl Observer for () {}

/// How a lookup was served.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CacheOutcome {
    /// From fresh answers alone.
    Hit,
    /// It needed the cloud.
    Miss,
    /// From old answers, because the cloud did not give new ones.
    Stale,
}

/// The answers of all providers and accounts. A clone shares them.
#[derive(Clone)]
pub struct Cache {
    shelves: moka::future::Cache<ShelfKey, Arc<Shelf>>,
    options: CacheOptions,
    observer: Arc<dyn Observer>,
}

/// An account with its credentials of the moment: a name that comes to mean others starts afresh.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    pub(crate) account: Name,
    pub(crate) settings: u128,
    pub(crate) secret: Option<u128>,
}

/// With no region, the shelf is for the account as a whole.
type ShelfKey = (Arc<str>, Identity, Option<Region>);

type Offering = Option<(MachineType, Arc<[ZoneName]>)>;

struct Shelf {
    waiting_room: WaitingRoom,
    regions: Memo<(), Arc<[Region]>>,
    /// Paces an account's first calls to regions, which made-up names would otherwise multiply.
    new_regions: Mutex<Pacer>,
    zones: Memo<(), Zones>,
    machine_types: Memo<MachineType, Offering>,
    listing: Memo<(), Arc<Offered>>,
    listed: AtomicUsize,
    /// As moka last saw it.
    weight: AtomicU32,
}

impl Shelf {
    fn new(most_waiting: usize) -> Self {
        Self {
            waiting_room: WaitingRoom::new(most_waiting),
            regions: Memo::new(),
            new_regions: Mutex::new(Pacer::with_burst(limits::REGIONS as u32)),
            zones: Memo::new(),
            machine_types: Memo::new(),
            listing: Memo::new(),
            listed: AtomicUsize::new(0),
            weight: AtomicU32::new(Self::bytes(0, 0)),
        }
    }

    /// An estimate that errs on the high side for names of ordinary length.
    fn bytes(machine_types: usize, listed: usize) -> u32 {
        u32::try_from(4_096 + machine_types * 600 + listed * 200).unwrap_or(u32::MAX)
    }
}

impl Cache {
    /// An empty cache.
    pub fn new(options: CacheOptions, observer: Arc<dyn Observer>) -> Self {
        let shelves = moka::future::Cache::builder()
            .max_capacity(options.max_bytes)
            .weigher(|_, shelf: &Arc<Shelf>| shelf.weight.load(Relaxed))
            // The default policy may refuse a new key, whose callers would then share no call.
            .eviction_policy(EvictionPolicy::lru())
            .build();
        Self { shelves, options, observer }
    }

    /// As it was made.
    pub fn options(&self) -> CacheOptions {
        self.options
    }

    /// Roughly how many bytes it holds.
    pub async fn bytes(&self) -> u64 {
        self.shelves.run_pending_tasks().await;
        self.shelves.weighted_size()
    }

    fn ages(&self) -> Ages {
        Ages { fresh: self.options.ttl, stale: self.options.max_stale }
    }

    async fn shelf(&self, key: &ShelfKey) -> Result<Arc<Shelf>, Error> {
        if let Some(shelf) = self.shelves.get(key).await {
            return Ok(shelf);
        }
        let empty = || Arc::new(Shelf::new(self.options.max_waiting));
        let account = Box::pin(
            self.shelves.get_with((key.0.clone(), key.1.clone(), None), async { empty() }),
        )
        .await;
        let admit = async {
            account.new_regions.lock().reserve(tokio::time::Instant::now()).map(|_| empty())
        };
        Box::pin(self.shelves.try_get_with_by_ref(key, admit)).await.map_err(Arc::unwrap_or_clone)
    }

    /// moka weighs a value only when it is inserted.
    async fn reweigh(&self, key: &ShelfKey, shelf: &Arc<Shelf>) {
        let weight = Shelf::bytes(shelf.machine_types.len(), shelf.listed.load(Relaxed));
        if shelf.weight.load(Relaxed) != weight {
            shelf.weight.store(weight, Relaxed);
            Box::pin(self.shelves.insert(key.clone(), shelf.clone())).await;
        }
    }
}
