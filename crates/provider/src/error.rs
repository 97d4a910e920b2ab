//! Why a provider has no answer.

use std::fmt::Display;
use std::time::Duration;

use zoneplan_core::Region;

/// A failure to answer.
///
/// Callers see the message, even when the account was borrowed from another tenant. So it names
/// the step and the cloud's error code, and never repeats the cloud's own text, which can hold
/// identities and parts of the request.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// What went wrong.
    pub kind: ErrorKind,
    /// The cause, in words.
    pub message: String,
    /// The permission that the account lacks, if that is the cause.
    pub permission: Option<String>,
    /// How long to wait before trying again, if known.
    pub retry_after: Option<Duration>,
    /// The cloud's own code for the cause, for a provider that must tell its errors apart.
    pub code: Option<String>,
}

/// The kinds of [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// The provider has no such region.
    UnknownRegion,
    /// The request names no account that can be used.
    UnknownAccount,
    /// The credentials are missing, wrong or lack a permission.
    Rejected,
    /// The cloud asks for fewer calls.
    Throttled,
    /// The cloud fails, hangs or answers nonsense.
    Failed,
    /// Too many requests wait for this account already.
    Overloaded,
    /// The cloud refuses the call itself, and will until the account or its settings change.
    Refused,
    /// The provider has no such call.
    Unsupported,
}

impl Error {
    /// An error of any kind.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), permission: None, retry_after: None, code: None }
    }

    /// See [`ErrorKind::UnknownRegion`].
    pub fn unknown_region(region: &Region) -> Self {
        Self::new(ErrorKind::UnknownRegion, format_args!("the provider has no region {region:?}"))
    }

    /// See [`ErrorKind::Rejected`].
    pub fn rejected(message: impl Display) -> Self {
        Self::new(ErrorKind::Rejected, message)
    }

    /// The account is known, but may not do this.
    pub fn forbidden(message: impl Display, permission: &str) -> Self {
        let error = Self::rejected(format_args!(
            "{message}: the account needs the permission {permission}"
        ));
        Self { permission: Some(permission.to_owned()), ..error }
    }

    /// See [`ErrorKind::Throttled`].
    pub fn throttled(message: impl Display, retry_after: Option<Duration>) -> Self {
        Self { retry_after, ..Self::new(ErrorKind::Throttled, message) }
    }

    /// See [`ErrorKind::Failed`].
    pub fn failed(message: impl Display) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    /// See [`ErrorKind::Refused`].
    pub fn refused(message: impl Display) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    /// The provider cannot look up `facts`, such as "quotas".
    pub fn unsupported(facts: &str) -> Self {
        Self::new(ErrorKind::Unsupported, format_args!("the provider cannot look up {facts}"))
    }

    /// An answer of this HTTP status, from a call that needs `permission`.
    pub fn from_status(status: u16, message: impl Display, permission: &str) -> Self {
        match status {
            401 => Self::rejected(message),
            403 => Self::forbidden(message, permission),
            408 => Self::failed(message),
            429 => Self::throttled(message, None),
            300..500 => Self::refused(format_args!(
                "{message}: check the account's settings, since trying again will not help"
            )),
            _ => Self::failed(message),
        }
    }

    /// Whether it may pass by itself, so that an older answer may stand in.
    pub fn is_transient(&self) -> bool {
        matches!(self.kind, ErrorKind::Throttled | ErrorKind::Failed | ErrorKind::Overloaded)
    }

    pub(crate) fn is_about_the_account(&self) -> bool {
        matches!(self.kind, ErrorKind::Rejected | ErrorKind::Refused | ErrorKind::UnknownAccount)
    }
}

/// A name in a cloud's answer that zoneplan cannot use makes the whole answer suspect.
impl From<zoneplan_core::InvalidValue> for Error {
    fn from(error: zoneplan_core::InvalidValue) -> Self {
        Self::failed(format_args!("the cloud's answer cannot be used: {error}"))
    }
}
