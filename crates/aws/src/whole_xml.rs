//! Refuses an answer of EC2 that is not whole.

use aws_sdk_ec2::config::interceptors::AfterDeserializationInterceptorContextRef;
use aws_sdk_ec2::config::{ConfigBag, Intercept, RuntimeComponents};
use aws_sdk_ec2::error::BoxError;
use xmlparser::{ElementEnd, Token, Tokenizer};

/// The SDK reads XML that is cut short, garbled or holds an error as a shorter list, which here
/// would mean "not offered". HTTP does not always notice: a proxy may end a body early, with a 200.
#[derive(Debug)]
pub(crate) struct WholeXml;

impl Intercept for WholeXml {
    fn name(&self) -> &'static str {
        "WholeXml"
    }

    fn read_after_deserialization(
        &self,
        context: &AfterDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let response = context.response();
        if !response.status().is_success() {
            return Ok(());
        }
        let xml = str::from_utf8(response.body().bytes().unwrap_or_default())?;
        if is_whole(xml) { Ok(()) } else { Err("the answer is not whole".into()) }
    }
}

/// Builds no tree, since an answer can be megabytes long.
fn is_whole(xml: &str) -> bool {
    let mut open: Vec<&str> = Vec::new();
    let mut follows_element = false;
    for token in Tokenizer::from(xml) {
        match token {
            Err(_) => return false,
            Ok(Token::ElementStart { local, .. }) => {
                if open.len() == 1 && matches!(local.as_str(), "Errors" | "Error") {
                    return false;
                }
                open.push(local.as_str());
                follows_element = false;
            }
            Ok(Token::ElementEnd { end: ElementEnd::Open, .. }) => {}
            Ok(Token::ElementEnd { end, .. }) => {
                let name = open.pop();
                if matches!(end, ElementEnd::Close(_, local) if Some(local.as_str()) != name) {
                    return false;
                }
                follows_element = true;
            }
            // Text where items should be is what remains of them.
            Ok(Token::Text { text }) if !text.trim().is_empty() => {
                if follows_element || matches!(open[..], [_, list] if list.ends_with("Set")) {
                    return false;
                }
            }
            Ok(_) => {}
        }
    }
    follows_element && open.is_empty()
}

#[cfg(test)]
mod tests;
