//! What an account answers with.

use std::time::SystemTime;

use zoneplan_core::{Facts, Needs};

use crate::error::{Error, ErrorKind};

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
    pub(crate) fn new(facts: Facts, fetched_at: Option<SystemTime>, stale: bool) -> Self {
        Self {
            facts: Facts { now: SystemTime::now(), ..facts },
            fetched_at,
            stale,
            catalogue_error: None,
        }
    }

    /// For facts from a file. `lack` says why it may have no catalogue.
    pub(crate) fn from_file(
        facts: Facts,
        time: Option<SystemTime>,
        needs: &Needs,
        lack: &str,
    ) -> Self {
        let is_lacking = needs.catalogue && facts.catalogue.as_ref().is_err();
        let catalogue_error = is_lacking.then(|| Error::new(ErrorKind::Unsupported, lack));
        Self { catalogue_error, ..Self::new(facts, time, false) }
    }
}
