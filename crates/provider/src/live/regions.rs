//! Which regions and zones an account has. Anyone can make up a region, and each would cost calls.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout};
use zoneplan_core::{Region, Zones, limits};

use super::{Client, RegionClient, Regional};
use crate::cache::{Answer, ITEM_BYTES, Item, Kind, Policy, RateLimiter};
use crate::error::{Error, ErrorKind};

/// How long a request may be held up to learn whether its region exists.
const REGION_CHECK: Duration = Duration::from_secs(2);
/// How old a list of regions may be to prove that one does not exist.
const RECENT: Duration = Duration::from_mins(1);
const NEW_REGIONS_AT_ONCE: usize = 16;

const REGIONS: Kind<Arc<Client>, (), Arc<[Region]>> = Kind {
    name: "regions",
    policy: Policy::STEADY,
    item: Item::Whole,
    fetch: |client, _| Box::pin(async { Ok(client.provider.regions().await?.into()) }),
};

pub(super) const ZONES: Regional<(), Zones> = Kind {
    name: "zones",
    // They tell the zones' health. With this lifetime, they are refreshed at five minutes.
    policy: Policy { lifetime: Duration::from_secs(400), ..Policy::STEADY },
    item: Item::Whole,
    fetch: |at, _| at.provider().zones(&at.region),
};

impl Answer<()> for Arc<[Region]> {}

impl Answer<()> for Zones {
    fn bytes(&self) -> usize {
        self.len() * ITEM_BYTES
    }
}

/// Limits an account's first calls to regions.
pub(super) struct NewRegions {
    trials: Semaphore,
    limiter: RateLimiter,
    /// When a region last proved not to exist.
    last_unknown: Mutex<Option<Instant>>,
}

impl Default for NewRegions {
    fn default() -> Self {
        Self {
            trials: Semaphore::new(NEW_REGIONS_AT_ONCE),
            limiter: RateLimiter::with_burst(limits::REGIONS as u32),
            last_unknown: Mutex::default(),
        }
    }
}

impl Client {
    pub(crate) async fn regions(
        self: &Arc<Self>,
        stale_after: Option<Instant>,
    ) -> Result<Arc<[Region]>, Error> {
        self.cache.get(REGIONS, self, stale_after).await
    }
}

impl RegionClient {
    pub(super) fn is_new(&self) -> bool {
        !self.client.cache.has_asked(ZONES, self)
    }

    /// A few new regions at a time are taken on trust, so that a cold request is one round trip.
    /// Once one has proved unknown, or they are slow to answer, the list of regions comes first.
    pub(super) async fn admit(&self) -> Result<Option<SemaphorePermit<'_>>, Error> {
        let new = &self.client.new_regions;
        let permit = timeout(REGION_CHECK, new.trials.acquire()).await.ok().and_then(Result::ok);
        if !self.is_new() {
            return Ok(None);
        }
        let is_wary = new.last_unknown.lock().is_some_and(|time| time.elapsed() < RECENT);
        if (is_wary || permit.is_none()) && self.is_unlisted().await {
            return Err(self.diagnose(Error::unknown_region(&self.region)).await);
        }
        new.limiter.reserve(Instant::now())?;
        Ok(permit)
    }

    /// Where a region is part of a host name, one that does not exist looks like an outage.
    pub(super) async fn diagnose(&self, mut error: Error) -> Error {
        if error.kind == ErrorKind::Failed && self.is_unlisted().await {
            error = Error::unknown_region(&self.region);
        }
        if error.kind == ErrorKind::UnknownRegion {
            *self.client.new_regions.last_unknown.lock() = Some(Instant::now());
        }
        error
    }

    async fn is_unlisted(&self) -> bool {
        let regions = self.client.cache.get(REGIONS.no_older_than(RECENT), &self.client, None);
        matches!(
            timeout(REGION_CHECK, regions).await,
            Ok(Ok(regions)) if !regions.is_empty() && !regions.contains(&self.region)
        )
    }
}
