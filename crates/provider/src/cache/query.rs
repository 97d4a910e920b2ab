//! One caller's answers: those that the store had, and those that are on their way.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::time::{Instant, timeout_at};

use super::batcher::Call;
use super::store::Fetched;
use crate::error::Error;

/// How long a call may take before an old answer stands in, unless the last one was slow too.
const LEAST_GRACE: Duration = Duration::from_secs(1);

/// The state of each key that was asked for, in the order of the keys.
#[derive(Default)]
pub(crate) struct Query<A>(pub(super) Vec<State<A>>);

pub(super) enum State<A> {
    Fresh(Arc<Fetched<A>>),
    Stale(Arc<Fetched<A>>),
    Waiting { call: Arc<Call<A>>, old: Option<Arc<Fetched<A>>> },
    Failed(Arc<Error>),
}

/// How long a caller waits.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Wait {
    /// From then on, an old answer is better than waiting for a new one.
    pub(crate) stale_after: Option<Instant>,
    /// Set if no answer is better than a late one: a call is then given up at this age, or at
    /// `stale_after`. So a call that hangs holds up only the first callers.
    pub(crate) limit: Option<Duration>,
}

impl<A> Query<A> {
    /// Takes away the keys from `at` on, so that they can be waited for in another way.
    pub(crate) fn split_off(&mut self, at: usize) -> Self {
        Self(self.0.split_off(at))
    }

    /// Gives the first error so far.
    pub(crate) fn no_error(&self) -> Result<(), Error> {
        self.0.iter().try_for_each(|state| match state {
            State::Failed(error) => Err(Error::clone(error)),
            _ => Ok(()),
        })
    }

    /// For each key, its answer if it has one.
    pub(crate) fn answers(&self) -> impl Iterator<Item = Option<&Fetched<A>>> + Clone {
        self.0.iter().map(|state| match state {
            State::Fresh(answer) | State::Stale(answer) => Some(&**answer),
            _ => None,
        })
    }

    /// The answer to a fact that is read whole.
    pub(crate) fn whole(&self) -> Result<&A, Error> {
        self.no_error()?;
        let answer = self.answers().next().flatten();
        answer.map(|answer| &answer.value).ok_or_else(|| Error::failed("it was not looked up"))
    }

    pub(crate) fn is_fresh(&self) -> bool {
        self.0.iter().all(|state| matches!(state, State::Fresh(_)))
    }

    pub(crate) fn is_stale(&self) -> bool {
        self.0.iter().any(|state| matches!(state, State::Stale(_)))
    }

    /// Whether a key has no answer at all, and so waits however long the source takes.
    pub(crate) fn must_wait(&self) -> bool {
        self.0.iter().any(|state| matches!(state, State::Waiting { old: None, .. }))
    }

    /// When the oldest of its answers came. Unset if it has none.
    pub(crate) fn fetched_at(&self) -> Option<SystemTime> {
        self.answers().flatten().map(|answer| answer.time).min()
    }

    /// Waits until each key has an answer, or one has failed. It may be cancelled and called again.
    pub(crate) async fn wait(&mut self, wait: Wait) -> Result<(), Error> {
        self.no_error()?;
        for state in &mut self.0 {
            if let State::Waiting { call, old } = state {
                // Boxed, so that a warm request does not carry its timers.
                *state = Box::pin(outcome(call, old.clone(), wait)).await;
            }
            if let State::Failed(error) = state {
                return Err(Error::clone(error));
            }
        }
        Ok(())
    }

    /// Waits for what a request can do without, and keeps any error. False if it failed altogether.
    pub(crate) async fn wait_optional(&mut self, wait: Wait) -> bool {
        self.wait(wait).await.is_ok() || self.fetched_at().is_some()
    }
}

/// An old answer stands in for a call that is overdue, or fails in a way that may pass.
async fn outcome<A>(call: &Call<A>, old: Option<Arc<Fetched<A>>>, wait: Wait) -> State<A> {
    let overdue = old.as_ref().map(|old| call.starts + LEAST_GRACE.max(old.took * 2));
    let too_late = wait.limit.map(|limit| call.queued + limit);
    let outcome = match overdue.into_iter().chain(too_late).min() {
        Some(end) => {
            let end = wait.stale_after.map_or(end, |stale_after| stale_after.min(end));
            let outcome = timeout_at(end, call.outcome.wait()).await.cloned();
            outcome.unwrap_or_else(|_| Err(Error::failed("the cloud did not answer in time")))
        }
        None => call.outcome.wait().await.clone(),
    };
    match (outcome, old) {
        (Ok(answer), _) => State::Fresh(answer),
        (Err(error), Some(old)) if error.is_transient() => State::Stale(old),
        (Err(error), _) => State::Failed(Arc::new(error)),
    }
}
