//! The work that one request may cause.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Counts one request's work, and ends its searches when they have had their share.
///
/// A step is about as much work as comparing two names. Steps are counted and never timed, so the
/// same request gets the same answer on any machine. The first placement of the pools is always
/// finished. Further placements, alternatives and suggestions are tried only while the budget lasts.
#[derive(Debug, Clone)]
pub struct Budget {
    spent: Cell<usize>,
    stop_at: usize,
    is_abandoned: Option<Arc<AtomicBool>>,
}

impl Default for Budget {
    fn default() -> Self {
        Self { spent: Cell::new(0), stop_at: usize::MAX, is_abandoned: None }
    }
}

impl Budget {
    /// What one request may spend on searches.
    pub const STEPS: usize = 5_000_000;

    /// Goes on where an earlier part of the request's work has ended.
    #[must_use]
    pub fn with_spent(self, steps: usize) -> Self {
        Self { spent: Cell::new(steps), ..self }
    }

    /// [Stops](Self::is_stopped) the work after so many more steps.
    #[must_use]
    pub fn with_stop_after(self, steps: usize) -> Self {
        Self { stop_at: self.spent().saturating_add(steps), ..self }
    }

    /// [Stops](Self::is_stopped) the work once another thread sets this flag.
    #[must_use]
    pub fn with_stop_flag(self, is_abandoned: Arc<AtomicBool>) -> Self {
        Self { is_abandoned: Some(is_abandoned), ..self }
    }

    /// Whether work was told to stop. Whatever it has given is then unfinished, and is no answer.
    pub fn is_stopped(&self) -> bool {
        self.spent() > self.stop_at
            || self.is_abandoned.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    /// The items, until the work [is stopped](Self::is_stopped).
    pub(crate) fn until_stopped<I: IntoIterator>(&self, items: I) -> impl Iterator<Item = I::Item> {
        items.into_iter().take_while(|_| !self.is_stopped())
    }

    /// The items, until one in `parts` of what is left is spent. It is for work that prepares trials:
    /// what it does not reach, the rest of the budget could not try either.
    pub(crate) fn for_a_part<I: Iterator>(
        &self,
        parts: usize,
        items: I,
    ) -> impl Iterator<Item = I::Item> {
        let end = self.spent() + Self::STEPS.saturating_sub(self.spent()) / parts;
        items.take_while(move |_| self.spent() <= end && self.has_room())
    }

    /// The steps so far.
    pub fn spent(&self) -> usize {
        self.spent.get()
    }

    /// Counts work, and says whether a search may go on.
    pub(crate) fn spend(&self, steps: usize) -> bool {
        self.spent.set(self.spent().saturating_add(steps));
        self.has_room()
    }

    /// Whether a search may go on.
    pub fn has_room(&self) -> bool {
        self.spent() <= Self::STEPS && !self.is_stopped()
    }
}
