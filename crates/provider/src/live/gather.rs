//! From what a request needs to its facts: all lookups start together, and only some may fail it.

use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join4;
use tokio::time::{Instant, timeout_at};
use zoneplan_core::{FactSource, Needs};

use super::facts::Lookups;
use super::{Client, RegionClient};
use crate::cache::Wait;
use crate::error::Error;
use crate::gathered::Gathered;
use crate::observer::CacheOutcome;

/// For an optional fact. A request is to be delayed by under five seconds.
const BRIEF: Duration = Duration::from_millis(4_500);
/// For a region's whole listing, which is slow and is what the caller came for.
const LONG: Duration = Duration::from_mins(1);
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
        let gathered = lookups.wait(stale_after).await.and_then(|()| lookups.finish());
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
        let Self { at, needs, zones, types, accelerators, subnets, quotas, .. } = self;
        // What is optional is waited for only briefly, apart from a region's whole offerings.
        let must_wait = zones.must_wait()
            || types.offerings.must_wait()
            || accelerators.must_wait()
            || subnets.required.must_wait()
            || types.all_offerings.must_wait();
        let _permit = must_wait.then(|| at.client.cache.permit_to_wait(*at)).transpose()?;

        let unlimited = Wait { stale_after, limit: None };
        let required = try_join4(
            zones.wait(unlimited),
            types.offerings.wait(unlimited),
            accelerators.wait(unlimited),
            subnets.required.wait(unlimited),
        );
        if let Err(error) = required.await {
            let cause = Box::pin(self.best_cause(error, unlimited)).await;
            return Err(Box::pin(self.at.diagnose(cause)).await);
        }

        // All calls are under way, so these waits overlap. What is of no use without an earlier
        // answer is not waited for once that has failed.
        let [brief, long] = [BRIEF, LONG].map(|limit| Wait { stale_after, limit: Some(limit) });
        if types.all_specifications.wait_optional(long).await {
            types.all_offerings.wait_optional(long).await;
        }
        let for_types = if needs.catalogue { long } else { brief };
        types.specifications.wait_optional(for_types).await;
        types.foreign_specifications.wait_optional(for_types).await;
        types.optional_offerings.wait_optional(brief).await;
        subnets.optional.wait_optional(brief).await;
        subnets.selected.wait_optional(brief).await;
        if quotas.limits.wait_optional(brief).await && quotas.usage.wait_optional(brief).await {
            quotas.global.wait_optional(brief).await;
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
