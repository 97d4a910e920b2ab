//! Follows a listing from page to page, and ends one that goes in circles.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::sync::Arc;

use futures::future::try_join_all;
use tokio::time::Instant;

use crate::cache::{RateLimiter, wait_until};
use crate::error::Error;

/// More pages than any real listing has.
const MOST_PAGES: usize = 1_000;

tokio::task_local! {
    /// The limit of the call that this task makes. Providers' methods need not carry it along.
    static LIMITER: Arc<RateLimiter>;
}

/// Runs a provider's call, in which each further page counts against `limiter`.
pub(crate) async fn limited_by<T>(limiter: Arc<RateLimiter>, call: impl Future<Output = T>) -> T {
    LIMITER.scope(limiter, call).await
}

/// Counts one further request of a provider's call against its limit.
async fn wait_for_turn() {
    if let Ok(turn) = LIMITER.try_with(|limiter| limiter.count(1, Instant::now())) {
        wait_until(turn).await;
    }
}

/// Makes the requests of one call side by side, each within the limit.
pub(crate) async fn limited<T>(
    requests: Vec<impl Future<Output = Result<T, Error>>>,
) -> Result<Vec<T>, Error> {
    let in_turn = requests.into_iter().enumerate().map(|(index, request)| async move {
        // The call itself has been counted.
        if index > 0 {
            wait_for_turn().await;
        }
        request.await
    });
    try_join_all(in_turn).await
}

/// The pages of one listing so far.
#[derive(Debug)]
pub struct Pages {
    operation: &'static str,
    /// Hashes of the tokens, which can be kilobytes long.
    seen: HashSet<u64>,
}

impl Pages {
    /// For a listing whose first page is about to be asked for.
    pub fn new(operation: &'static str) -> Self {
        Self { operation, seen: HashSet::new() }
    }

    /// Takes a page's token for the next, and gives it back once the cache's rate limit allows.
    /// Unset after the last page. A listing that cannot reach its end is an outage, since what it
    /// has given may not be all.
    pub async fn next(&mut self, token: Option<String>) -> Result<Option<String>, Error> {
        let Some(token) = token.filter(|token| !token.is_empty()) else { return Ok(None) };
        let operation = self.operation;
        if !self.seen.insert(self.seen.hasher().hash_one(&token)) {
            return Err(Error::failed(format_args!("{operation} gave the same page token twice")));
        }
        if self.seen.len() >= MOST_PAGES {
            return Err(Error::failed(format_args!(
                "{operation} gave more than {MOST_PAGES} pages"
            )));
        }
        wait_for_turn().await;
        Ok(Some(token))
    }
}
