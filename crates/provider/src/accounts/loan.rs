//! Which account stands in for clusters that have none yet.

use std::time::Duration;

use tokio::time::Instant;
use zoneplan_core::Name;

/// Keeps to one random account for a while, so that its cache is of use.
pub(super) struct Loan {
    since: Instant,
    /// The last one that worked. It stays first even after a failure, which may be one region's.
    proven: Option<Name>,
    /// The one that concurrent callers try together.
    on_trial: Option<Name>,
}

impl Loan {
    pub(super) fn new() -> Self {
        Self { since: Instant::now(), proven: None, on_trial: None }
    }

    /// The next account to try, of those that are eligible.
    pub(super) fn pick<'a>(
        &mut self,
        term: Duration,
        all: impl Iterator<Item = &'a Name>,
        is_eligible: impl Fn(&Name) -> bool,
    ) -> Option<Name> {
        if self.since.elapsed() >= term {
            *self = Self::new();
        }
        if let Some(name) = self.proven.iter().chain(&self.on_trial).find(|name| is_eligible(name))
        {
            return Some(name.clone());
        }
        let eligible: Vec<&Name> = all.filter(|name| is_eligible(name)).collect();
        self.on_trial = fastrand::choice(eligible).cloned();
        self.on_trial.clone()
    }

    pub(super) fn record(&mut self, name: &Name, works: bool) {
        self.on_trial.take_if(|on_trial| on_trial == name);
        if works {
            self.proven = Some(name.clone());
        }
    }
}
