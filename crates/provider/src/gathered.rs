//! What an account answers with.

use std::time::SystemTime;

use zoneplan_core::Facts;

use crate::cache::Query;
use crate::error::Error;

/// The facts that a request needed, and their age.
#[derive(Debug, Clone)]
pub struct Gathered {
    /// What was read, and why the rest was not.
    pub facts: Facts,
    /// When the oldest of the zones and offerings was fetched. Unset for static zones.
    pub fetched_at: Option<SystemTime>,
    /// The cloud could not be reached, so its last answer was used.
    pub stale: bool,
    /// Why the catalogue is missing, for a request that needed it and is nothing without it.
    pub catalogue_error: Option<Error>,
}

impl Gathered {
    pub(crate) fn new(
        mut facts: Facts,
        fetched_at: Option<SystemTime>,
        catalogue_error: Option<Error>,
    ) -> Self {
        facts.now = SystemTime::now();
        Self { facts, fetched_at, stale: false, catalogue_error }
    }

    /// Makes it as old, and as stale, as the answers to `query`.
    pub(crate) fn add_age<A>(&mut self, query: &Query<A>) {
        self.fetched_at = query.fetched_at().into_iter().chain(self.fetched_at).min();
        self.stale |= query.is_stale();
    }
}
