//! The SDK's errors, as the provider's.

use std::error::Error as StdError;

use aws_credential_types::provider::error::CredentialsError;
use aws_sdk_ec2::error::{ErrorMetadata, ProvideErrorMetadata, SdkError};
use zoneplan_provider::Error;

pub(crate) fn translate<E>(action: &str, error: &SdkError<E>) -> Error
where
    E: StdError + ProvideErrorMetadata + 'static,
{
    if let Some(credentials) = cause::<CredentialsError>(error) {
        return without_credentials(credentials);
    }
    let step = format!("EC2 {action}");
    match error {
        SdkError::ServiceError(answer) => by_code(&step, error.code(), &format!("ec2:{action}"))
            .unwrap_or_else(|| {
                let message = format!("{step} answered {}", answer.raw().status().as_u16());
                match answer.raw().status().as_u16() {
                    401 | 403 => Error::rejected(message),
                    429 => Error::throttled(message, None),
                    _ => Error::failed(message),
                }
            }),
        SdkError::TimeoutError(_) => Error::failed(format_args!("{step} timed out")),
        SdkError::DispatchFailure(_) => Error::failed(format_args!("{step} could not be reached")),
        _ => Error::failed(format_args!("{step} gave an answer that is cut short or malformed")),
    }
}

fn without_credentials(error: &CredentialsError) -> Error {
    let code = cause::<ErrorMetadata>(error).and_then(ErrorMetadata::code);
    by_code("STS", code, "sts:AssumeRole").unwrap_or_else(|| {
        // Providers wrap one another, and the innermost knows best.
        let innermost =
            chain(error).filter_map(|cause| cause.downcast_ref()).last().unwrap_or(error);
        match innermost {
            CredentialsError::CredentialsNotLoaded(_) => {
                Error::rejected("no AWS credentials were found")
            }
            CredentialsError::InvalidConfiguration(_) => {
                Error::rejected("the AWS profile or its credentials are misconfigured")
            }
            _ if innermost.is_non_recoverable() => {
                Error::rejected("AWS refused to issue credentials")
            }
            _ => Error::failed("the source of the AWS credentials did not answer"),
        }
    })
}

fn by_code(step: &str, code: Option<&str>, permission: &str) -> Option<Error> {
    let code = code?;
    let message = format!("{step} answered {code}");
    Some(match code {
        "UnauthorizedOperation" | "AccessDenied" => Error::forbidden(message, permission),
        "AuthFailure" | "InvalidClientTokenId" => Error::rejected(format_args!(
            "{message}: the credentials are wrong, or the account has not opted in to this region"
        )),
        "SignatureDoesNotMatch"
        | "ExpiredToken"
        | "RequestExpired"
        | "OptInRequired"
        | "Blocked"
        | "PendingVerification" => Error::rejected(message),
        "RequestLimitExceeded" | "Throttling" | "ThrottlingException" | "RequestThrottled" => {
            Error::throttled(message, None)
        }
        _ => return None,
    })
}

fn chain<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

fn cause<'a, T: StdError + 'static>(error: &'a (dyn StdError + 'static)) -> Option<&'a T> {
    chain(error).find_map(|cause| cause.downcast_ref())
}
