//! What follows a finding's cause.

use std::borrow::Cow;

use super::edit::Edit;

/// A way out of a finding, or a word on it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remedy {
    /// What sort of sentence it is.
    pub kind: RemedyKind,
    /// One sentence, without its full stop.
    pub message: String,
    /// What following it changes in the request. Only those that were tried leave the crate.
    pub(crate) edits: Vec<Edit>,
}

/// The sorts of [`Remedy`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RemedyKind {
    /// Something to do that nobody has tried. If it has edits, it is dropped unless they pass.
    Advice,
    /// Advice whose edits end its finding and add no problem.
    Tried,
    /// Advice to choose another machine type, which gives way once such types are found.
    AnotherType,
    /// Advice to choose among other zones, which gets its edits once the best is found.
    OtherZones,
    /// Something that helps to choose, such as `It is allowed in eu-west-1`.
    Remark,
    /// When the finding holds, such as `This holds if us-east-1d is use1-az1`. It comes last.
    Condition,
}

impl Remedy {
    pub(crate) fn new(kind: RemedyKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), edits: Vec::new() }
    }

    /// Advice that changes the request, and is yet to be tried.
    pub(crate) fn proposal(
        message: impl Into<String>,
        edits: impl IntoIterator<Item = Edit>,
    ) -> Self {
        Self { edits: Vec::from_iter(edits), ..Self::new(RemedyKind::Advice, message) }
    }

    pub(crate) fn another_type(message: impl Into<String>) -> Self {
        Self::new(RemedyKind::AnotherType, message)
    }

    /// A [`RemedyKind::Remark`].
    pub fn remark(message: impl Into<String>) -> Self {
        Self::new(RemedyKind::Remark, message)
    }

    /// A [`RemedyKind::Condition`].
    pub fn condition(message: impl Into<String>) -> Self {
        Self::new(RemedyKind::Condition, message)
    }

    /// Whether it says what to do.
    pub fn is_advice(&self) -> bool {
        !matches!(self.kind, RemedyKind::Remark | RemedyKind::Condition)
    }

    pub(crate) fn is_proposal(&self) -> bool {
        self.kind != RemedyKind::Tried && !self.edits.is_empty()
    }

    /// What following it changes in the request. Empty unless it is [`RemedyKind::Tried`].
    pub fn edits(&self) -> &[Edit] {
        if self.kind == RemedyKind::Tried { &self.edits } else { &[] }
    }

    /// The messages of one finding's remedies, to be read in a row: later advice starts with `Or`.
    pub fn in_a_row(all: &[Self]) -> impl Iterator<Item = Cow<'_, str>> {
        let first = all.iter().position(Self::is_advice);
        all.iter().enumerate().map(move |(at, remedy)| {
            match remedy.is_advice() && Some(at) != first {
                true => format!("Or {}", remedy.as_clause()).into(),
                false => remedy.message.as_str().into(),
            }
        })
    }

    /// This and then `next`, as one.
    pub(crate) fn and(mut self, next: &Self) -> Self {
        self.message = format!("{}, and {}", self.message, next.as_clause());
        self.edits.extend_from_slice(&next.edits);
        self
    }

    fn as_clause(&self) -> String {
        let mut clause = self.message.clone();
        clause.get_mut(..1).map(str::make_ascii_lowercase);
        clause
    }
}

impl From<String> for Remedy {
    fn from(message: String) -> Self {
        Self::new(RemedyKind::Advice, message)
    }
}

impl From<&str> for Remedy {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}
