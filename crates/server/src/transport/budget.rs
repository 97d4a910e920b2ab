//! A limited resource that connections share. When it runs out, whoever holds the most gives way.
//!
//! A semaphore would serve callers in their order of arrival, so that one who came first could
//! keep all of it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::future::AbortHandle;

use super::peer::{Peer, PeerId};
use crate::service::Failure;

pub(super) struct Budget {
    limit: usize,
    /// The most that one connection may hold.
    share: usize,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    used: usize,
    last_claim: u64,
    holders: BTreeMap<PeerId, Holder>,
}

#[derive(Default)]
struct Holder {
    held: usize,
    claims: BTreeMap<u64, Entry>,
}

struct Entry {
    amount: usize,
    release: Release,
}

/// How a claim is taken back.
#[derive(Clone)]
pub(super) enum Release {
    /// Its call is refused.
    Call(AbortHandle),
    /// Its connection is closed: nothing else takes back an answer that nobody reads.
    Connection(AbortHandle),
}

/// A part of a budget, which returns to it when this is dropped.
pub(super) struct Claim {
    budget: Arc<Budget>,
    peer: PeerId,
    id: u64,
}

impl Budget {
    pub(super) fn new(limit: usize, share: usize) -> Arc<Self> {
        Arc::new(Self { limit, share, ledger: Mutex::default() })
    }

    pub(super) fn claim(
        self: &Arc<Self>,
        peer: &Peer,
        amount: usize,
        release: Release,
    ) -> Result<Claim, Failure> {
        self.claim_within(self.limit, self.share, peer, Entry { amount, release })
    }

    /// For a refusal, which must be sent although the budget is spent: it may go an eighth over.
    pub(super) fn overdraw(self: &Arc<Self>, peer: &Peer, amount: usize) -> Result<Claim, Failure> {
        let limit = self.limit + self.limit / 8;
        self.claim_within(limit, limit, peer, Entry { amount, release: peer.release() })
    }

    pub(super) fn is_held_by(&self, peer: &Peer) -> bool {
        self.ledger().holders.contains_key(&peer.id)
    }

    fn claim_within(
        self: &Arc<Self>,
        limit: usize,
        share: usize,
        peer: &Peer,
        entry: Entry,
    ) -> Result<Claim, Failure> {
        let mut ledger = self.ledger();
        ledger.last_claim += 1;
        let id = ledger.last_claim;
        ledger.insert(limit, share, peer.id, id, entry)?;
        Ok(Claim { budget: self.clone(), peer: peer.id, id })
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Claim {
    /// If there is no room, or the claim has been taken back, it is left with nothing.
    pub(super) fn resize(&self, amount: usize) -> Result<(), Failure> {
        let (Budget { limit, share, .. }, mut ledger) = (&*self.budget, self.budget.ledger());
        let entry = ledger.remove(self.peer, self.id).ok_or(Failure::Overloaded)?;
        ledger.insert(*limit, *share, self.peer, self.id, Entry { amount, ..entry })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.budget.ledger().remove(self.peer, self.id);
    }
}

impl Ledger {
    fn insert(
        &mut self,
        limit: usize,
        share: usize,
        peer: PeerId,
        id: u64,
        mut entry: Entry,
    ) -> Result<(), Failure> {
        // So that any request fits when it comes alone, even beside a stream of health or reflection.
        entry.amount = entry.amount.min(share - share / 8);
        let wanted = entry.amount + self.holders.get(&peer).map_or(0, |holder| holder.held);
        if wanted > share {
            return Err(Failure::Overloaded);
        }
        while self.used + entry.amount > limit {
            self.take_back_one(wanted).ok_or(Failure::Overloaded)?;
        }
        self.used += entry.amount;
        let holder = self.holders.entry(peer).or_default();
        holder.held = wanted;
        holder.claims.insert(id, entry);
        Ok(())
    }

    /// From the connection that holds the most, if that is more than `wanted`.
    fn take_back_one(&mut self, wanted: usize) -> Option<()> {
        let greatest = self.holders.iter().max_by_key(|(_, holder)| holder.held);
        let (&peer, holder) = greatest.filter(|(_, holder)| holder.held > wanted)?;
        // Calls go before their connection does. Of equal ones the newest, which has done least.
        let order = |entry: &Entry| (matches!(entry.release, Release::Call(_)), entry.amount);
        let (&id, _) = holder.claims.iter().max_by_key(|(_, entry)| order(entry))?;
        let (Release::Call(holder) | Release::Connection(holder)) = self.remove(peer, id)?.release;
        holder.abort();
        Some(())
    }

    fn remove(&mut self, peer: PeerId, id: u64) -> Option<Entry> {
        let holder = self.holders.get_mut(&peer)?;
        let entry = holder.claims.remove(&id)?;
        holder.held -= entry.amount;
        self.used -= entry.amount;
        if holder.claims.is_empty() {
            self.holders.remove(&peer);
        }
        Some(entry)
    }
}

#[cfg(test)]
mod tests;
