//! From a configured provider to the account that answers one request.

use std::sync::Arc;

use tokio::time::{Instant, timeout_at};
use zoneplan_core::{FactSource, Name, Needs, Region, Unread};

use crate::accounts::{AccountSelector, Accounts, Selection};
use crate::error::{Error, ErrorKind};
use crate::gathered::Gathered;
use crate::live::Client;
use crate::provider::Provider;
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

/// Whose facts an [`Account`] gives.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    /// The providers file's.
    Static,
    /// A recording's.
    Snapshot,
    /// The account that the request named, or the only one.
    Account(Name),
    /// An account that may be another tenant's: its name may be logged, but never returned.
    Borrowed(Name),
}

/// The account of one request.
///
/// Until it has given facts, a failure can replace it: by another account if it is borrowed, or by
/// itself if its secret has been rotated. After that it stays, so that all of a request's facts
/// agree.
pub struct Account<'a> {
    origin: Origin,
    reader: Reader<'a>,
    stale_after: Option<Instant>,
    /// Unset if nothing can replace it.
    selection: Option<Selection<'a>>,
}

pub(crate) enum Reader<'a> {
    Static(&'a StaticZones),
    Snapshot(&'a Snapshot),
    Live(Arc<Client>),
}

impl Account<'_> {
    /// Whose it is at present.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The cloud itself, past the cache.
    pub fn provider(&self) -> Result<&dyn Provider, Error> {
        match &self.reader {
            Reader::Live(client) => Ok(&*client.provider),
            _ => Err(Error::new(ErrorKind::Unsupported, Unread::NoLiveCloud)),
        }
    }

    /// Looks up all that is needed, side by side. It fails only for a fact that is not optional.
    pub async fn facts(&mut self, needs: &Needs) -> Result<Gathered, Error> {
        loop {
            let is_borrowed = self.selection.as_ref().is_some_and(Selection::is_borrowed);
            let gathered = match self.stale_after.filter(|at| is_borrowed && *at > Instant::now()) {
                Some(at) => Box::pin(self.facts_or_anothers(needs, at)).await,
                None => self.try_facts(needs).await,
            };
            match gathered {
                Ok(gathered) => {
                    self.keep();
                    return Ok(gathered);
                }
                Err(error) => self.replace(error).await?,
            }
        }
    }

    /// A borrowed account that hangs fails only long after the caller has gone, so at `end` the
    /// rest of the time goes to another.
    async fn facts_or_anothers(&mut self, needs: &Needs, end: Instant) -> Result<Gathered, Error> {
        if let Ok(gathered) = timeout_at(end, self.try_facts(needs)).await {
            return gathered;
        }
        if let Some(selection) = &mut self.selection
            && let Some(other) = selection.after_delay().await
        {
            (self.origin, self.reader) = other?;
        }
        self.try_facts(needs).await
    }

    /// The regions that the account can use.
    pub async fn regions(&mut self) -> Result<Vec<Region>, Error> {
        loop {
            let listed = match &self.reader {
                Reader::Static(zones) => return Ok(zones.0.keys().cloned().collect()),
                Reader::Snapshot(snapshot) => {
                    return Ok(snapshot.regions.keys().cloned().collect());
                }
                Reader::Live(client) => client.regions(self.stale_after).await,
            };
            match listed {
                Ok(regions) => return Ok(regions.to_vec()),
                Err(error) => self.replace(error).await?,
            }
        }
    }

    /// As [`facts`](Self::facts), for asking about many regions at once. The caller then judges
    /// the account, and calls [`keep`](Self::keep) or [`replace`](Self::replace).
    pub async fn try_facts(&self, needs: &Needs) -> Result<Gathered, Error> {
        let (facts, time, lack) = match &self.reader {
            Reader::Static(zones) => {
                (zones.facts(needs)?, None, "the providers file lists zones, and no machine types")
            }
            Reader::Snapshot(snapshot) => {
                let time = Some(snapshot.recorded_at);
                (snapshot.facts(needs)?, time, "the snapshot has no specifications")
            }
            Reader::Live(client) => {
                let source = match self.origin {
                    Origin::Borrowed(_) => FactSource::BorrowedAccount,
                    _ => FactSource::OwnAccount,
                };
                return client.facts(needs, source, self.stale_after).await;
            }
        };
        let is_lacking = needs.catalogue && facts.catalogue.is_err();
        Ok(Gathered::new(facts, time, is_lacking.then(|| Error::new(ErrorKind::Unsupported, lack))))
    }

    /// Says that the account works. It stays, and if it is borrowed, later requests try it first.
    pub fn keep(&mut self) {
        if let Some(selection) = self.selection.take() {
            selection.succeeded();
        }
    }

    /// Says that the account failed with `error`, and moves on. If there is nothing to move on to,
    /// it gives the error that the request should end with.
    pub async fn replace(&mut self, error: Error) -> Result<(), Error> {
        let Some(selection) = &mut self.selection else { return Err(error) };
        (self.origin, self.reader) = Box::pin(selection.after(error)).await?;
        Ok(())
    }
}
