//! The one place where a failure becomes a code, a message and details, for either protocol.

use std::time::Duration;

use prost::Message;
use prost_types::Any;
use tonic::metadata::MetadataValue;
use tonic::{Code, Status};
use tonic_types::pb;
use zoneplan_core::Violations;
use zoneplan_provider::ErrorKind;

use crate::api;
use crate::service::Failure;

/// gRPC's details travel in headers, in base64 and with the message once more. These keep them
/// within the 8 KiB that the strictest stock clients accept.
const MESSAGE_BYTES: usize = 480;
const LIST_BYTES: usize = 3_700;
const FAULTS_IN_MESSAGE: usize = MESSAGE_BYTES / 10;

const USUAL_RETRY: Duration = Duration::from_secs(1);

impl From<Failure> for Status {
    fn from(failure: Failure) -> Self {
        let lasting = |code, reason| status(code, &failure.to_string(), vec![info(reason, None)]);
        let passing = |code, reason, delay: Option<Duration>| {
            let retry = pb::RetryInfo { retry_delay: delay.unwrap_or(USUAL_RETRY).try_into().ok() };
            let details = vec![info(reason, None), any("google.rpc.RetryInfo", &retry)];
            status(code, &failure.to_string(), details)
        };
        match &failure {
            Failure::Invalid(violations) => invalid(violations),
            Failure::Unplaceable { answer, total } => unplaceable(&answer.problems, *total),
            Failure::Forbidden => lasting(Code::PermissionDenied, "ACCOUNT_NOT_ALLOWED"),
            Failure::DeadlineExceeded => lasting(Code::DeadlineExceeded, "DEADLINE_EXCEEDED"),
            Failure::Overloaded => passing(Code::ResourceExhausted, "OVERLOADED", None),
            Failure::Panicked => lasting(Code::Internal, "INTERNAL_ERROR"),
            Failure::Provider(error) => match error.kind {
                ErrorKind::Rejected => {
                    let missing = error.permission.clone().map(|name| ("permission".into(), name));
                    let details = vec![info("CREDENTIALS_REJECTED", missing)];
                    status(Code::Unavailable, &error.to_string(), details)
                }
                ErrorKind::Refused => lasting(Code::Unavailable, "CLOUD_REFUSED"),
                ErrorKind::Unsupported => unsupported(&error.to_string(), None),
                ErrorKind::Throttled => {
                    passing(Code::Unavailable, "CLOUD_THROTTLED", error.retry_after)
                }
                ErrorKind::Overloaded => {
                    passing(Code::ResourceExhausted, "OVERLOADED", error.retry_after)
                }
                _ => passing(Code::Unavailable, "CLOUD_UNAVAILABLE", error.retry_after),
            },
        }
    }
}

/// `header` tells the caller what is supported instead.
pub(super) fn unsupported(message: &str, header: Option<(&'static str, &'static str)>) -> Status {
    let mut status = status(Code::Unimplemented, message, vec![info("NOT_SUPPORTED", None)]);
    if let Some((name, value)) = header {
        status.metadata_mut().insert(name, MetadataValue::from_static(value));
    }
    status
}

pub(super) fn broken_off() -> Status {
    status(Code::Cancelled, "the request broke off", vec![info("CANCELLED", None)])
}

pub(super) fn invalid_field(field: &str, fault: &str) -> Status {
    invalid(&Violations::of(field, fault))
}

fn invalid(violations: &Violations) -> Status {
    let all = violations.as_slice();
    let field_violations = fitting(all.iter().map(|violation| pb::bad_request::FieldViolation {
        field: violation.field.clone(),
        description: violation.description.clone(),
        ..Default::default()
    }));
    let (cut, info) = listing("INVALID_REQUEST", violations.total(), field_violations.len(), "");
    let faults = Vec::from_iter(all.iter().take(FAULTS_IN_MESSAGE).map(ToString::to_string));
    let fields = any("google.rpc.BadRequest", &pb::BadRequest { field_violations });
    status(Code::InvalidArgument, &(cut + &faults.join("; ")), vec![info, fields])
}

fn unplaceable(problems: &[api::Problem], total: usize) -> Status {
    let (details, hint) = (problem_details(problems), "; ValidatePools gives all");
    let (cut, info) = listing("POOLS_CANNOT_BE_PLACED", total, details.len(), hint);
    let faults = Vec::from_iter(problems.iter().take(FAULTS_IN_MESSAGE).map(|it| &*it.message));
    status(Code::FailedPrecondition, &(cut + &faults.join(" ")), [vec![info], details].concat())
}

/// Says in words and in an `ErrorInfo` that the details hold the first `shown` of `total` faults.
fn listing(reason: &str, total: usize, shown: usize, hint: &str) -> (String, Any) {
    let words = (shown < total)
        .then(|| format!("{total} faults, of which the details hold the first {shown}{hint}. "));
    let counts = [("total".into(), total.to_string()), ("shown".into(), shown.to_string())];
    (words.unwrap_or_default(), info(reason, counts))
}

fn info(reason: &str, metadata: impl IntoIterator<Item = (String, String)>) -> Any {
    let metadata = metadata.into_iter().collect();
    let info = pb::ErrorInfo { reason: reason.into(), domain: "zoneplan".into(), metadata };
    any("google.rpc.ErrorInfo", &info)
}

/// tonic-types can attach only Google's own details, and a `Problem` is none of those.
fn status(code: Code, message: &str, details: Vec<Any>) -> Status {
    let message = shortened(message, MESSAGE_BYTES);
    let whole = pb::Status { code: code.into(), message: message.clone(), details };
    Status::with_details(code, message, whole.encode_to_vec().into())
}

/// Another problem tells a caller more than another way out does, so alternatives and remedies give
/// way until every problem fits, down to one each.
fn problem_details(problems: &[api::Problem]) -> Vec<Any> {
    let listed = |most_alternatives| {
        let abridged = problems.iter().map(|problem| abridged(problem, most_alternatives));
        fitting(abridged.map(|problem| any("zoneplan.v1.Problem", &problem)))
    };
    let longest = problems.iter().map(|problem| problem.alternatives.len()).max().unwrap_or(0);
    let mut details = listed(None);
    for most in (1..=longest.max(1)).rev() {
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
    if most_alternatives.is_some() {
        // The message has the words of them all.
        let has_room = |remedy: &api::Remedy| remedy.encoded_len() < LIST_BYTES / 2;
        problem.remedies.retain(|remedy| !remedy.patch.is_empty() && has_room(remedy));
        problem.remedies.truncate(1);
    }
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
