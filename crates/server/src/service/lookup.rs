//! One request's account, with the facts that it gave.

use std::sync::Arc;

use zoneplan_core::{Facts, Needs};
use zoneplan_provider::{Account, AccountSelector, Error, Gathered, Origin};

use super::{Configured, Deadline, responses};
use crate::api;

pub(super) struct Lookup<'a> {
    pub(super) provider: &'a Configured,
    account: Account<'a>,
    /// Shared with work on other threads.
    pub(super) gathered: Arc<Gathered>,
}

impl<'a> Lookup<'a> {
    pub(super) async fn new(
        provider: &'a Configured,
        selector: &AccountSelector,
        needs: &Needs,
        deadline: Deadline,
    ) -> Result<Self, Error> {
        let mut account = provider.backend.account(selector, deadline.stale_after).await?;
        let gathered = Arc::new(account.facts(needs).await?);
        Ok(Self { provider, account, gathered })
    }

    /// Replaces the facts with those of greater needs, from the same account.
    pub(super) async fn widen(&mut self, needs: &Needs) -> Result<(), Error> {
        self.gathered = Arc::new(self.account.facts(needs).await?);
        Ok(())
    }

    pub(super) fn facts(&self) -> &Facts {
        &self.gathered.facts
    }

    pub(super) fn source(&self) -> api::Source {
        responses::source(self.account.origin(), &self.gathered)
    }

    pub(super) fn account_to_log(&self) -> Option<&str> {
        account_to_log(self.account.origin())
    }

    /// The same account's facts for other needs, such as those of a search for alternatives.
    pub(super) async fn other_facts(&self, needs: &Needs) -> Result<Facts, Error> {
        let facts = self.account.try_facts(needs).await?.facts;
        match (self.facts().quotas.as_ref(), facts.quotas.as_ref()) {
            // Without the quotas, an alternative that exceeds one would seem to work.
            (Ok(_), Err(cause)) => Err(Error::failed(cause)),
            _ => Ok(facts),
        }
    }
}

/// Never put it in an answer: a borrowed account may be another tenant's.
pub(super) fn account_to_log(origin: &Origin) -> Option<&str> {
    match origin {
        Origin::Account(name) | Origin::Borrowed(name) => Some(name.as_str()),
        Origin::Static | Origin::Snapshot => None,
    }
}

/// Logs at INFO, with the cluster and whose facts were used.
macro_rules! log_cluster {
    ($id:expr, $region:expr, $lookup:expr, $($rest:tt)*) => {
        tracing::info!(
            cluster = $id,
            provider = $lookup.provider.name,
            region = $region.as_str(),
            account = $lookup.account_to_log(),
            stale = $lookup.gathered.stale,
            $($rest)*
        )
    };
}
pub(super) use log_cluster;
