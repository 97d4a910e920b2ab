//! Which account answers a request, and which comes next if it fails.

use std::sync::Arc;

use tokio::time::Instant;
use zoneplan_core::Name;

use super::borrowing::Attempts;
use super::{AccountSelector, Accounts};
use crate::account::{Origin, Reader};
use crate::error::{Error, ErrorKind};
use crate::live::Client;

/// Whose account it is, and its client.
type Selected = (Origin, Reader<'static>);

pub(crate) struct Selection<'a> {
    accounts: &'a Accounts,
    stale_after: Option<Instant>,
    name: Name,
    /// The identity of the account's client, once it has one.
    identity: Option<Arc<str>>,
    /// The directory has been read again on this account's behalf.
    has_reread: bool,
    /// Set if the account is borrowed.
    attempts: Option<Box<Attempts>>,
}

impl<'a> Selection<'a> {
    pub(crate) async fn new(
        accounts: &'a Accounts,
        selector: &AccountSelector,
        stale_after: Option<Instant>,
    ) -> Result<Self, Error> {
        let (name, attempts) = match selector {
            AccountSelector::Named(name) => (name.clone(), None),
            unnamed => {
                let index = accounts.index(None, stale_after).await?;
                match (unnamed, accounts.only(&index)) {
                    (AccountSelector::Only, only) => (only?.clone(), None),
                    (AccountSelector::Any, Ok(name)) => (name.clone(), None),
                    _ => {
                        let attempts = Attempts::new(index);
                        (attempts.next(accounts)?, Some(Box::new(attempts)))
                    }
                }
            }
        };
        Ok(Self { accounts, stale_after, name, identity: None, has_reread: false, attempts })
    }

    pub(crate) async fn first(&mut self) -> Result<Selected, Error> {
        match self.accounts.open(&self.name, None, self.stale_after).await {
            Ok(client) => Ok(self.select(client)),
            Err(error) => Box::pin(self.after(error)).await,
        }
    }

    /// What to try after `error`, or the error that the request ends with.
    pub(crate) async fn after(&mut self, mut error: Error) -> Result<Selected, Error> {
        loop {
            if let Some(client) = self.reread(&mut error).await {
                return Ok(self.select(client));
            }
            let Some(attempts) = &mut self.attempts else { return Err(error) };
            attempts.failed(self.accounts, &self.name, error);
            self.name = attempts.next(self.accounts)?;
            (self.identity, self.has_reread) = (None, false);
            match self.accounts.open(&self.name, None, self.stale_after).await {
                Ok(client) => return Ok(self.select(client)),
                Err(next) => error = next,
            }
        }
    }

    pub(crate) fn is_borrowed(&self) -> bool {
        self.attempts.is_some()
    }

    /// Moves on from a borrowed account that has not answered in time, if there is another.
    pub(crate) async fn after_delay(&mut self) -> Option<Result<Selected, Error>> {
        self.name = self.attempts.as_mut()?.instead_of(self.accounts, &self.name)?;
        (self.identity, self.has_reread) = (None, false);
        Some(self.first().await)
    }

    pub(crate) fn succeeded(self) {
        if self.attempts.is_some() {
            self.accounts.borrowed.lock().succeeded(self.name);
        }
    }

    /// The directory may have gained the account, or rotated its secret, since it was last read.
    /// If it has lost either, that becomes the error.
    async fn reread(&mut self, error: &mut Error) -> Option<Arc<Client>> {
        let (directory, _) = self.accounts.directory.as_ref()?;
        if self.has_reread
            || !error.is_about_the_account()
            || self.accounts.listed.contains_key(&self.name)
        {
            return None;
        }
        self.has_reread = true;
        let max_age = directory.doubt(&self.name);
        match self.accounts.open(&self.name, Some(max_age), self.stale_after).await {
            Ok(client) if self.identity.as_ref() != Some(&client.identity) => return Some(client),
            Ok(_) => {}
            Err(outage) if outage.is_transient() && error.kind != ErrorKind::UnknownAccount => {}
            Err(latest) => *error = latest,
        }
        None
    }

    fn select(&mut self, client: Arc<Client>) -> Selected {
        self.identity = Some(client.identity.clone());
        let origin = if self.attempts.is_some() { Origin::Borrowed } else { Origin::Account };
        (origin(self.name.clone()), Reader::Live(client))
    }
}
