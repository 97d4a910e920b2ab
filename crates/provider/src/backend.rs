//! One configured provider, and the way to one of its accounts.

use std::sync::Arc;

use tokio::time::Instant;
use zoneplan_core::Region;

use crate::account::{Account, Origin, Reader};
use crate::accounts::{AccountSelector, Accounts, Selection};
use crate::error::Error;
use crate::snapshot::Snapshot;
use crate::static_zones::StaticZones;

/// Where one provider's facts come from.
pub enum Backend {
    /// The providers file. Accounts make no difference.
    Static(Arc<StaticZones>),
    /// A recording. Accounts make no difference.
    Snapshot(Arc<Snapshot>),
    /// The cloud.
    Live(Box<Accounts>),
}

impl Backend {
    /// The account for one request.
    ///
    /// After `stale_after`, an old answer is preferred to waiting for a new one, and optional facts
    /// are no longer waited for.
    pub async fn account(
        &self,
        selector: &AccountSelector,
        stale_after: Option<Instant>,
    ) -> Result<Account<'_>, Error> {
        let (origin, reader) = match self {
            Self::Static(zones) => (Origin::Static, Reader::Static(zones)),
            Self::Snapshot(snapshot) => (Origin::Snapshot, Reader::Snapshot(snapshot)),
            Self::Live(accounts) => {
                let mut selection = Selection::new(accounts, selector, stale_after).await?;
                let (origin, reader) = selection.first().await?;
                return Ok(Account { origin, reader, stale_after, selection: Some(selection) });
            }
        };
        Ok(Account { origin, reader, stale_after, selection: None })
    }

    /// What is known to be wrong with the region or the account without asking anyone.
    pub fn known_error(
        &self,
        region: Option<&Region>,
        selector: &AccountSelector,
    ) -> Option<Error> {
        match self {
            Self::Static(zones) => zones.region(region?).err(),
            Self::Snapshot(snapshot) => snapshot.region(region?).err(),
            Self::Live(accounts) => accounts.known_error(selector),
        }
    }
}
