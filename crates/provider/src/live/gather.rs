//! From what a request needs to its facts: all lookups start together, and only some may fail it.

use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use tokio::time::{Instant, timeout_at};
use zoneplan_core::{FactSource, Needs};

use super::facts::{Lookup, Lookups};
use super::{Client, RegionClient};
use crate::cache::{AnyQuery, Wait};
use crate::error::Error;
use crate::gathered::Gathered;
use crate::observer::CacheOutcome;

/// How long a request that has failed waits for another of its lookups to give a better cause.
const CAUSE_WAIT: Duration = Duration::from_secs(1);

impl Client {
    pub(crate) async fn facts(
        self: &Arc<Self>,
        needs: &Needs,
        source: FactSource,
        stale_after: Option<Instant>,
    ) -> Result<Gathered, Error> {
        let at = RegionClient { client: self.clone(), region: needs.region.clone() };
        let _trial = if at.is_new() { Box::pin(at.admit()).await? } else { None };

        let mut lookups = Lookups::start(&at, needs, source);
        let is_hit = lookups.zones.is_fresh() && lookups.types.offerings.is_fresh();
        let is_fresh = lookups.list().all(|lookup| lookup.query.is_fresh());
        let waited = if is_fresh { Ok(()) } else { Box::pin(lookups.wait(stale_after)).await };
        let gathered = waited.and_then(|()| lookups.finish());
        self.cache.observer.looked_up(match &gathered {
            Ok(Gathered { stale: true, .. }) => CacheOutcome::Stale,
            _ if is_hit => CacheOutcome::Hit,
            _ => CacheOutcome::Miss,
        });
        gathered
    }
}

impl Lookups<'_> {
    async fn wait(&mut self, stale_after: Option<Instant>) -> Result<(), Error> {
        let at = self.at;
        // What is optional is waited for only briefly, apart from a region's whole offerings.
        let must_wait = self.types.all_offerings.must_wait()
            || self.list().any(|lookup| lookup.limit.is_none() && lookup.query.must_wait());
        let _permit = must_wait.then(|| at.client.cache.permit_to_wait(at)).transpose()?;

        let unlimited = Wait { stale_after, limit: None };
        let required = self.list().filter(|lookup| lookup.limit.is_none());
        let required = Vec::from_iter(required.map(|lookup| lookup.query.wait(unlimited)));
        if let Err(error) = try_join_all(required).await {
            let cause = self.best_cause(error, unlimited).await;
            return Err(at.diagnose(cause).await);
        }

        // All calls are under way, so these waits overlap. Each query keeps its own error.
        let mut has_failed = false;
        for Lookup { query, limit, needs_previous, .. } in self.list() {
            if !(needs_previous && has_failed) {
                let waited = query.wait(Wait { stale_after, limit }).await;
                has_failed = waited.is_err() && query.fetched_at().is_none();
            }
        }
        Ok(())
    }

    /// A lasting failure tells more than one that may pass, and the zones' tells most.
    async fn best_cause(&mut self, first: Error, wait: Wait) -> Error {
        let end = Instant::now() + CAUSE_WAIT;
        let end = wait.stale_after.map_or(end, |stale_after| stale_after.min(end));
        match timeout_at(end, self.zones.wait(wait)).await {
            Ok(Err(error)) if !error.is_transient() => return error,
            _ if !first.is_transient() => return first,
            _ => {}
        }
        match timeout_at(end, self.types.offerings.wait(wait)).await {
            Ok(Err(error)) if !error.is_transient() => error,
            _ => first,
        }
    }
}
