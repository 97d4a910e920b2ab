//! What follows a finding's cause.

use crate::field_path::Entry;

/// A way out of a finding, or a word on it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remedy {
    /// What sort of sentence it is.
    pub kind: RemedyKind,
    /// One sentence, without its full stop.
    pub message: String,
    /// What following it changes in the request, where that was tried.
    pub edits: Vec<Edit>,
}

/// The sorts of [`Remedy`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RemedyKind {
    /// Something to do, such as `Use us-east-1c instead`.
    Advice,
    /// Advice to choose another machine type, which gives way once such types are found.
    AnotherType,
    /// Something that helps to choose, such as `It is allowed in eu-west-1`.
    Remark,
    /// When the finding holds, such as `This holds if us-east-1d is use1-az1`. It comes last.
    Condition,
}

/// New values for one list of a pool or a node pool.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    /// Whose list it is.
    pub entry: Entry,
    /// Which of its lists.
    pub list: List,
    /// All that the list then holds.
    pub values: Vec<String>,
}

/// The lists that an [`Edit`] can set.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum List {
    /// `machine_types`
    MachineTypes,
    /// `zones`
    Zones,
    /// `subnets`, which only a node pool has.
    Subnets,
}

impl Remedy {
    pub(crate) fn another_type(message: &str) -> Self {
        Self { kind: RemedyKind::AnotherType, ..message.into() }
    }

    /// A [`RemedyKind::Remark`].
    pub fn remark(message: impl Into<String>) -> Self {
        Self { kind: RemedyKind::Remark, ..message.into().into() }
    }

    /// A [`RemedyKind::Condition`].
    pub fn condition(message: impl Into<String>) -> Self {
        Self { kind: RemedyKind::Condition, ..message.into().into() }
    }

    /// Whether it says what to do.
    pub fn is_advice(&self) -> bool {
        matches!(self.kind, RemedyKind::Advice | RemedyKind::AnotherType)
    }
}

impl From<String> for Remedy {
    fn from(message: String) -> Self {
        Self { kind: RemedyKind::Advice, message, edits: Vec::new() }
    }
}

impl From<&str> for Remedy {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

impl Edit {
    pub(crate) fn new(
        entry: Entry,
        list: List,
        values: impl IntoIterator<Item = impl ToString>,
    ) -> Self {
        Self { entry, list, values: values.into_iter().map(|value| value.to_string()).collect() }
    }
}
