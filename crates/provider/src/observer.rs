//! What the cache tells its host, for metrics.

use crate::error::ErrorKind;

/// Told what the cache does, for metrics.
pub trait Observer: Send + Sync {
    /// A request's offerings were looked up.
    fn looked_up(&self, _outcome: CacheOutcome) {}

    /// A provider was called. The error's kind is unset if it answered, and `Unsupported` if the
    /// account may not make a call that is optional. Credentials that cannot be read count too.
    fn called(&self, _provider: &str, _error: Option<ErrorKind>) {}

    /// A request went on without a fact that could not be read.
    fn unread(&self, _provider: &str, _fact: &'static str) {}
}

impl Observer for () {}

/// How a lookup was served.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CacheOutcome {
    /// From fresh answers alone.
    Hit,
    /// It needed the cloud.
    Miss,
    /// From old answers, because the cloud did not give new ones.
    Stale,
}
