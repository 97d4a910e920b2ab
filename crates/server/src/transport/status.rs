//! The one place where a failure becomes a code, a message and details, for either protocol.

use std::collections::HashMap;
use std::time::Duration;

use prost::Message;
use prost_types::Any;
use tonic::Code;
use tonic_types::pb;
use zoneplan_core::Violations;
use zoneplan_provider::{Error, ErrorKind};

use super::method::{METHODS, Method};
use crate::api;
use crate::schema::SERVICE;
use crate::service::Failure;

/// gRPC's details travel in headers, in base64 and with the message once more. These keep them
/// within the 8 KiB that the strictest stock clients accept.
const MESSAGE_BYTES: usize = 480;
const LIST_BYTES: usize = 3_700;
const FAULTS_IN_MESSAGE: usize = MESSAGE_BYTES / 10;

const USUAL_RETRY: Duration = Duration::from_secs(1);

pub(super) struct ErrorReply {
    pub(super) code: Code,
    pub(super) message: String,
    pub(super) details: Vec<Any>,
    pub(super) retry_after: Option<Duration>,
    pub(super) misuse: Option<Misuse>,
}

/// A request that is no call of the API.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Misuse {
    UnknownCall,
    NotPost,
    ContentType,
    /// Health and reflection have no form in JSON.
    NotGrpc,
    Compressed,
    Timeout,
    BrokenOff,
}

impl From<Misuse> for ErrorReply {
    fn from(misuse: Misuse) -> Self {
        let unsupported = |message: &str| Self::new(Code::Unimplemented, "NOT_SUPPORTED", message);
        let reply = match misuse {
            Misuse::UnknownCall => {
                let calls = Vec::from_iter(METHODS.iter().map(Method::name)).join(", ");
                unsupported(&format!("there is no such call; under /{SERVICE}/ there are {calls}"))
            }
            Misuse::NotPost => unsupported("a call must be a POST"),
            Misuse::ContentType => unsupported(
                "the content-type must be application/json, or application/grpc over HTTP/2",
            ),
            Misuse::NotGrpc => unsupported(
                "health and reflection take only gRPC; for plain HTTP, --ops-listen serves /healthz",
            ),
            Misuse::Compressed => unsupported("a request must not be compressed"),
            Misuse::Timeout => Self::invalid(&Violations::of(
                "connect-timeout-ms",
                "must be a whole number of milliseconds",
            )),
            Misuse::BrokenOff => Self::new(Code::Cancelled, "CANCELLED", "the request broke off"),
        };
        Self { misuse: Some(misuse), ..reply }
    }
}

impl From<Failure> for ErrorReply {
    fn from(failure: Failure) -> Self {
        let reply = |code, reason| Self::new(code, reason, &failure.to_string());
        match &failure {
            Failure::Invalid(violations) => Self::invalid(violations),
            Failure::Unplaceable { answer, total } => Self::unplaceable(&answer.problems, *total),
            Failure::Provider(error) => Self::from_provider(error),
            Failure::Forbidden => reply(Code::PermissionDenied, "ACCOUNT_NOT_ALLOWED"),
            Failure::DeadlineExceeded => reply(Code::DeadlineExceeded, "DEADLINE_EXCEEDED"),
            Failure::Overloaded => reply(Code::ResourceExhausted, "OVERLOADED").retry(None),
            Failure::Panicked => reply(Code::Internal, "INTERNAL_ERROR"),
        }
    }
}

impl ErrorReply {
    fn new(code: Code, reason: &str, message: &str) -> Self {
        Self::with_metadata(code, reason, message, HashMap::new())
    }

    fn with_metadata(
        code: Code,
        reason: &str,
        message: &str,
        metadata: HashMap<String, String>,
    ) -> Self {
        let info = pb::ErrorInfo { reason: reason.into(), domain: "zoneplan".into(), metadata };
        let details = vec![any("google.rpc.ErrorInfo", &info)];
        let message = shortened(message, MESSAGE_BYTES);
        Self { code, message, details, retry_after: None, misuse: None }
    }

    /// For a list of `total` faults, of which the details hold the first `shown`.
    fn listing(
        code: Code,
        reason: &str,
        mut faults: String,
        total: usize,
        shown: usize,
        hint: &str,
    ) -> Self {
        if shown < total {
            faults = format!(
                "{total} faults, of which the details hold the first {shown}{hint}. {faults}"
            );
        }
        let counts = [("total".into(), total.to_string()), ("shown".into(), shown.to_string())];
        Self::with_metadata(code, reason, &faults, counts.into())
    }

    fn from_provider(error: &Error) -> Self {
        let reply = |code, reason| Self::new(code, reason, &error.to_string());
        match error.kind {
            ErrorKind::Rejected => {
                let missing = error.permission.iter().map(|it| ("permission".into(), it.clone()));
                let (reason, message) = ("CREDENTIALS_REJECTED", error.to_string());
                Self::with_metadata(Code::Unavailable, reason, &message, missing.collect())
            }
            ErrorKind::Throttled => {
                reply(Code::Unavailable, "CLOUD_THROTTLED").retry(error.retry_after)
            }
            ErrorKind::Overloaded => {
                reply(Code::ResourceExhausted, "OVERLOADED").retry(error.retry_after)
            }
            ErrorKind::Refused => reply(Code::Unavailable, "CLOUD_REFUSED"),
            ErrorKind::Unsupported => reply(Code::Unimplemented, "NOT_SUPPORTED"),
            _ => reply(Code::Unavailable, "CLOUD_UNAVAILABLE").retry(error.retry_after),
        }
    }

    fn invalid(violations: &Violations) -> Self {
        let all = violations.as_slice();
        let fields = all.iter().map(|violation| pb::bad_request::FieldViolation {
            field: violation.field.clone(),
            description: violation.description.clone(),
            ..Default::default()
        });
        let field_violations = fitting(fields);
        let (total, shown) = (violations.total(), field_violations.len());
        let faults = Vec::from_iter(all.iter().take(FAULTS_IN_MESSAGE).map(ToString::to_string));
        let (code, reason) = (Code::InvalidArgument, "INVALID_REQUEST");
        let mut reply = Self::listing(code, reason, faults.join("; "), total, shown, "");
        reply.details.push(any("google.rpc.BadRequest", &pb::BadRequest { field_violations }));
        reply
    }

    fn unplaceable(problems: &[api::Problem], total: usize) -> Self {
        let details = problem_details(problems);
        let faults = problems.iter().take(FAULTS_IN_MESSAGE).map(|problem| &*problem.message);
        let (faults, hint) = (Vec::from_iter(faults).join(" "), "; ValidatePools gives all");
        let (code, reason) = (Code::FailedPrecondition, "POOLS_CANNOT_BE_PLACED");
        let mut reply = Self::listing(code, reason, faults, total, details.len(), hint);
        reply.details.extend(details);
        reply
    }

    fn retry(mut self, delay: Option<Duration>) -> Self {
        let retry_delay = (*self.retry_after.insert(delay.unwrap_or(USUAL_RETRY))).try_into().ok();
        self.details.push(any("google.rpc.RetryInfo", &pb::RetryInfo { retry_delay }));
        self
    }
}

/// Another problem tells a caller more than another alternative does, so the alternatives give way
/// until every problem fits, down to one each.
fn problem_details(problems: &[api::Problem]) -> Vec<Any> {
    let listed = |most_alternatives| {
        let abridged = problems.iter().map(|problem| abridged(problem, most_alternatives));
        fitting(abridged.map(|problem| any("zoneplan.v1.Problem", &problem)))
    };
    let longest = problems.iter().map(|problem| problem.alternatives.len()).max().unwrap_or(0);
    let mut details = listed(None);
    for most in (1..=longest).rev() {
        if details.len() < problems.len() {
            details = listed(Some(most));
        }
    }
    details
}

/// The reasons for each zone go before any alternative does. They also go where a region with many
/// edge zones makes one problem too long.
fn abridged(problem: &api::Problem, most_alternatives: Option<usize>) -> api::Problem {
    let mut problem = problem.clone();
    let is_too_long = most_alternatives.is_some() || problem.encoded_len() > LIST_BYTES / 2;
    if is_too_long && !problem.unusable_zones.is_empty() {
        problem.unusable_zones.clear();
        problem.message += " ValidatePools says why each other zone is not usable.";
    }
    problem.alternatives.truncate(most_alternatives.unwrap_or(usize::MAX));
    problem
}

fn shortened(text: &str, most: usize) -> String {
    match text.len() > most {
        true => format!("{}...", &text[..text.floor_char_boundary(most)]),
        false => text.to_owned(),
    }
}

fn any(name: &str, message: &impl Message) -> Any {
    Any { type_url: format!("type.googleapis.com/{name}"), value: message.encode_to_vec() }
}

fn fitting<M: Message>(items: impl Iterator<Item = M>) -> Vec<M> {
    let mut total = 0;
    let fits = |item: &M| {
        // With the tag and the length that come before it.
        total += item.encoded_len() + 3;
        total <= LIST_BYTES
    };
    items.take_while(fits).collect()
}
