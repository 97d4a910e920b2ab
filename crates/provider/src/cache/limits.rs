//! When the next call may be made.
//!
//! backon retries within one future and governor keeps its own clock. These hand out turns to
//! many callers, refuse one that is too far off, and run on tokio's clock, which tests can pause.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::error::{Error, ErrorKind};

/// Six calls a second and 30 at once. With three attempts at each, that is 18 and 90, where EC2
/// allows an account 20 and 100 for each region and action.
const INTERVAL: Duration = Duration::from_micros(1_000_000 / 6);
const BURST: u32 = 30;

const FIRST_BACKOFF: Duration = Duration::from_millis(200);
const LONGEST_BACKOFF: Duration = Duration::from_secs(15);
pub(super) const LONGEST_PAUSE: Duration = Duration::from_mins(5);
/// A failure is forgotten if no call has been made for this long after its backoff ended.
const MEMORY: Duration = Duration::from_mins(1);

// The longest that a caller is kept waiting for a turn, before it is refused instead.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const LONGEST_WAIT_AFTER_FAILURE: Duration = Duration::from_secs(1);

/// A steady rate of calls, with a burst.
pub(crate) struct RateLimiter {
    burst: u32,
    /// When the calls so far would have ended, had they kept to the steady rate.
    paid_until: Mutex<Instant>,
}

impl Default for RateLimiter {
    fn default() -> Self {
        Self::with_burst(BURST)
    }
}

impl RateLimiter {
    pub(crate) fn with_burst(burst: u32) -> Self {
        Self { burst, paid_until: Mutex::new(Instant::now()) }
    }

    /// Counts a call and says when it may start, unless that is too far off.
    pub(crate) fn reserve(&self, now: Instant) -> Result<Instant, Error> {
        let wait = self.wait(*self.paid_until.lock(), now);
        if wait > LONGEST_WAIT {
            let error = Error::new(ErrorKind::Overloaded, "too many lookups wait for this account");
            return Err(Error { retry_after: Some(wait), ..error });
        }
        Ok(self.count(1, now))
    }

    /// Counts calls that will be made in any case, and says when the first may start.
    pub(crate) fn count(&self, calls: u32, now: Instant) -> Instant {
        let mut paid_until = self.paid_until.lock();
        let turn = now + self.wait(*paid_until, now);
        *paid_until = now.max(*paid_until) + INTERVAL * calls;
        turn
    }

    fn wait(&self, paid_until: Instant, now: Instant) -> Duration {
        (paid_until - now).saturating_sub(INTERVAL * (self.burst - 1))
    }
}

/// Spaces calls ever wider while they fail.
#[derive(Default)]
pub(super) struct Backoff {
    failure: Option<Failure>,
}

struct Failure {
    error: Error,
    time: Instant,
    delay: Duration,
    next_try: Instant,
}

impl Backoff {
    pub(super) fn is_failing(&self, now: Instant) -> bool {
        self.failure.as_ref().is_some_and(|failure| now < failure.next_try + MEMORY)
    }

    /// Says when a call may start, or gives the last failure if that is too far off.
    pub(super) fn reserve(&mut self, now: Instant) -> Result<Instant, Error> {
        if !self.is_failing(now) {
            self.failure = None;
        }
        let Some(failure) = &mut self.failure else { return Ok(now) };
        let turn = wait_or_repeat(failure.next_try, &failure.error, now)?;
        failure.next_try = turn + failure.delay;
        Ok(turn)
    }

    pub(super) fn succeeded(&mut self) {
        self.failure = None;
    }

    /// Backs off, and says for how long.
    pub(super) fn failed(&mut self, error: &Error, started: Instant, now: Instant) -> Duration {
        let delay = match &self.failure {
            None => FIRST_BACKOFF,
            // Calls that were under way together are one failure.
            Some(earlier) if started < earlier.time => earlier.delay,
            Some(earlier) => (earlier.delay * 2).min(LONGEST_BACKOFF),
        };
        // Jitter keeps replicas and accounts from coming back in step.
        let wait = delay.mul_f32(0.75 + fastrand::f32() / 4.0);
        self.failure =
            Some(Failure { error: error.clone(), time: now, delay, next_try: now + wait });
        wait
    }
}

/// A time before which no call is made, as `Retry-After` gives it. Nothing shortens it.
#[derive(Default)]
pub(crate) struct Pause(Mutex<Option<(Instant, Error)>>);

impl Pause {
    pub(super) fn extend(&self, until: Instant, cause: &Error) {
        let mut pause = self.0.lock();
        if pause.as_ref().is_none_or(|(end, _)| *end < until) {
            *pause = Some((until, cause.clone()));
        }
    }

    /// Says when a call may start, or gives the pause's cause if that is too far off.
    pub(super) fn end(&self, now: Instant) -> Result<Instant, Error> {
        self.0.lock().as_ref().map_or(Ok(now), |(end, cause)| wait_or_repeat(*end, cause, now))
    }
}

fn wait_or_repeat(turn: Instant, error: &Error, now: Instant) -> Result<Instant, Error> {
    match turn - now {
        wait if wait <= LONGEST_WAIT_AFTER_FAILURE => Ok(now + wait),
        wait => Err(Error { retry_after: Some(wait), ..error.clone() }),
    }
}

/// tokio's timer would round a time that has come up to its next millisecond.
pub(crate) async fn wait_until(time: Instant) {
    if time > Instant::now() {
        sleep_until(time).await;
    }
}
