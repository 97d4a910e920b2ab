//! What follows a finding's cause.

use std::fmt;

/// Advice that gives way to the names of such types, once they are found.
pub(crate) const ANOTHER_TYPE: &str = "Choose another machine type";
pub(crate) const ANOTHER_TYPE_OR_REGION: &str = "Choose another machine type or region";

/// One sentence on a way out, without its full stop.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// Something to do, such as `Use us-east-1c instead`.
    Advice(String),
    /// Something that helps to choose, such as `It is allowed in eu-west-1`.
    Remark(String),
    /// When the finding holds, such as `This holds if us-east-1d is use1-az1`. It comes last.
    Condition(String),
}

impl Remedy {
    fn sentence(&self) -> &str {
        let (Self::Advice(sentence) | Self::Remark(sentence) | Self::Condition(sentence)) = self;
        sentence
    }

    /// For a problem that a change did not bring.
    pub(crate) fn as_before() -> Self {
        Self::Condition("It was so before this change".to_owned())
    }
}

impl From<String> for Remedy {
    fn from(advice: String) -> Self {
        Self::Advice(advice)
    }
}

impl From<&str> for Remedy {
    fn from(advice: &str) -> Self {
        Self::Advice(advice.to_owned())
    }
}

impl fmt::Display for Remedy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.sentence())
    }
}

/// Adds a remedy after the others but before any condition, unless it is there already.
pub(super) fn add(remedies: &mut Vec<Remedy>, remedy: Remedy) {
    if !remedies.contains(&remedy) {
        remedies.push(remedy);
        remedies.sort_by_key(|remedy| matches!(remedy, Remedy::Condition(_)));
    }
}

/// The one place where a finding's parts become its message.
pub(super) fn message(cause: &str, remedies: &[Remedy]) -> String {
    let sentences = [cause].into_iter().chain(remedies.iter().map(Remedy::sentence));
    let mut message = String::with_capacity(sentences.clone().map(|one| one.len() + 2).sum());
    message.extend(sentences.flat_map(|sentence| [sentence, ". "]));
    message.pop();
    message
}
