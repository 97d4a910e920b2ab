//! When the next call may be made.

use std::time::Duration;

use tokio::time::Instant;

use crate::error::{Error, ErrorKind};

/// Six calls a second and 30 at once. With three attempts at each, that is 18 and 90, where EC2
/// allows an account 20 and 100 for each region and action.
const INTERVAL: Duration = Duration::from_micros(1_000_000 / 6);
const BURST: u32 = 30;

const FIRST_BACKOFF: Duration = Duration::from_millis(200);
const LONGEST_BACKOFF: Duration = Duration::from_secs(15);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(300);
/// A failure that has had no sequel for this long says nothing about the cloud any more.
const MEMORY: Duration = Duration::from_secs(60);

/// The longest that a caller is kept waiting for a turn, before it is refused instead.
const LONGEST_QUEUE: Duration = Duration::from_secs(5);
const LONGEST_QUEUE_IN_TROUBLE: Duration = Duration::from_secs(1);

/// A rate limit, and exponential backoff after failures.
pub(crate) struct Pacer {
    burst: u32,
    /// When the calls so far would have ended, had they kept to the steady rate.
    paid_until: Instant,
    trouble: Option<Trouble>,
}

struct Trouble {
    error: Error,
    since: Instant,
    backoff: Duration,
    next_try: Instant,
}

impl Default for Pacer {
    fn default() -> Self {
        Self::with_burst(BURST)
    }
}

impl Pacer {
    pub(crate) fn with_burst(burst: u32) -> Self {
        Self { burst, paid_until: Instant::now(), trouble: None }
    }

    pub(crate) fn is_in_trouble(&self, now: Instant) -> bool {
        self.trouble.as_ref().is_some_and(|trouble| now < trouble.next_try + MEMORY)
    }

    /// Books a call and says when it may start, or why there is no point in waiting.
    pub(crate) fn reserve(&mut self, now: Instant) -> Result<Instant, Error> {
        if !self.is_in_trouble(now) {
            self.trouble = None;
        }
        let mut wait = (self.paid_until - now).saturating_sub(INTERVAL * (self.burst - 1));
        if wait > LONGEST_QUEUE {
            let error = Error::new(ErrorKind::Overloaded, "too many lookups wait for this account");
            return Err(Error { retry_after: Some(wait), ..error });
        }
        if let Some(trouble) = &mut self.trouble {
            wait = wait.max(trouble.next_try - now);
            if wait > LONGEST_QUEUE_IN_TROUBLE {
                return Err(Error { retry_after: Some(wait), ..trouble.error.clone() });
            }
            trouble.next_try = now + wait + trouble.backoff;
        }
        self.charge(1, now);
        Ok(now + wait)
    }

    pub(crate) fn charge(&mut self, calls: u32, now: Instant) {
        self.paid_until = self.paid_until.max(now) + INTERVAL * calls;
    }

    pub(crate) fn succeeded(&mut self) {
        self.trouble = None;
    }

    /// Backs off, and says for how long.
    pub(crate) fn failed(&mut self, error: &Error, started: Instant, now: Instant) -> Duration {
        let backoff = match &self.trouble {
            None => FIRST_BACKOFF,
            // Calls that were under way together are one failure.
            Some(earlier) if started < earlier.since => earlier.backoff,
            Some(earlier) => (earlier.backoff * 2).min(LONGEST_BACKOFF),
        };
        // Jitter keeps replicas and accounts from coming back in step.
        let wait = backoff.mul_f32(0.75 + fastrand::f32() / 4.0);
        let wait = wait.max(error.retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER));
        self.trouble =
            Some(Trouble { error: error.clone(), since: now, backoff, next_try: now + wait });
        wait
    }
}
