//! Refuses an answer that ends early.

use aws_sdk_ec2::config::interceptors::AfterDeserializationInterceptorContextRef;
use aws_sdk_ec2::config::{ConfigBag, Intercept, RuntimeComponents};
use aws_sdk_ec2::error::BoxError;

/// The SDK reads XML that stops between two elements as a shorter list, which here would mean
/// "not offered". HTTP does not always notice: a proxy may end the body by closing the connection.
#[derive(Debug)]
pub(crate) struct WholeBody;

impl Intercept for WholeBody {
    fn name(&self) -> &'static str {
        "WholeBody"
    }

    fn read_after_deserialization(
        &self,
        context: &AfterDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let response = context.response();
        let is_whole = response
            .body()
            .bytes()
            .is_some_and(|body| body.trim_ascii_end().ends_with(b"Response>"));
        if is_whole || !response.status().is_success() {
            Ok(())
        } else {
            Err("the answer is cut short".into())
        }
    }
}
