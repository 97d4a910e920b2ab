//! A request's handle on the account that answers it.

use std::sync::Arc;

use tokio::time::{Instant, timeout_at};
use zoneplan_core::{FactSource, Name, Needs, Region, Unread};

use crate::accounts::Selection;
use crate::error::{Error, ErrorKind};
use crate::gathered::Gathered;
use crate::live::Client;
use crate::provider::Provider;
use crate::snapshot::Snapshot;
use crate::static_zones::StaticZones;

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
    pub(crate) origin: Origin,
    pub(crate) reader: Reader<'a>,
    pub(crate) stale_after: Option<Instant>,
    /// Unset if nothing can replace it.
    pub(crate) selection: Option<Selection<'a>>,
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

    /// A borrowed account that hangs fails only long after the caller has gone, so at `limit` the
    /// rest of the time goes to another.
    async fn facts_or_anothers(
        &mut self,
        needs: &Needs,
        limit: Instant,
    ) -> Result<Gathered, Error> {
        if let Ok(gathered) = timeout_at(limit, self.try_facts(needs)).await {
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
        match &self.reader {
            Reader::Static(zones) => {
                let lack = "the providers file lists zones, and no machine types";
                Ok(Gathered::from_file(zones.facts(needs)?, None, needs, lack))
            }
            Reader::Snapshot(snapshot) => {
                let (time, lack) = (snapshot.recorded_at, "the snapshot has no specifications");
                Ok(Gathered::from_file(snapshot.facts(needs)?, Some(time), needs, lack))
            }
            Reader::Live(client) => {
                let source = match self.origin {
                    Origin::Borrowed(_) => FactSource::BorrowedAccount,
                    _ => FactSource::OwnAccount,
                };
                client.facts(needs, source, self.stale_after).await
            }
        }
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
