//! Why a call has no answer.

use zoneplan_core::{PlanError, Violations};
use zoneplan_provider::{Error, ErrorKind};

use crate::api;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Invalid(#[from] Violations),
    #[error("the pools cannot be placed")]
    Unplaceable {
        /// The problems, as far as an answer may list them.
        answer: Box<api::ValidatePoolsResponse>,
        total: usize,
    },
    #[error(transparent)]
    Provider(Error),
    #[error("this caller may not use that account; name one that the accounts file gives it")]
    Forbidden,
    #[error("the deadline passed before the answer was ready")]
    DeadlineExceeded,
    #[error("the server has too many requests under way")]
    Overloaded,
    #[error("the request hit a fault in the server, which has logged it")]
    Panicked,
}

impl Failure {
    /// The same, for a request that is the field `parent` of another.
    pub(crate) fn within(self, parent: &str) -> Self {
        match self {
            Self::Invalid(violations) => Self::Invalid(violations.within(parent)),
            other => other,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error.kind {
            ErrorKind::UnknownRegion => Self::Invalid(Violations::of("region", error)),
            ErrorKind::UnknownAccount => Self::Invalid(Violations::of("account", error)),
            _ => Self::Provider(error),
        }
    }
}

impl From<PlanError> for Failure {
    fn from(error: PlanError) -> Self {
        match error {
            PlanError::Malformed(violations) => Self::Invalid(violations),
            outage => Self::Provider(Error::failed(outage)),
        }
    }
}
