//! A change to one field of a request.

use crate::field_path::{Entry, FieldPath};
use crate::names::ZoneName;

/// A new value for one field of a request, both as the API has them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    /// If it ends in an index, the value is inserted there.
    pub field: FieldPath,
    /// What it gets.
    pub value: Value,
}

/// What an [`Edit`] puts into its field.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    /// Nothing: the field, which is set, is taken out.
    Unset,
    /// An empty message, for later edits to fill.
    Message,
    /// True or false.
    Flag(bool),
    /// A whole number.
    Count(u32),
    /// A text, or the name of an enum's value.
    Text(String),
    /// A whole list.
    Texts(Vec<String>),
}

impl Value {
    pub(crate) fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    pub(crate) fn texts(all: impl IntoIterator<Item = impl ToString>) -> Self {
        Self::Texts(all.into_iter().map(|one| one.to_string()).collect())
    }

    /// What is left of a list of zones, in which an entry may be a list such as `1,2,3`.
    pub(crate) fn zones_without(
        entries: &[String],
        is_dropped: impl Fn(&ZoneName) -> bool,
    ) -> Self {
        let given = entries.iter().flat_map(|entry| entry.split(',')).flat_map(str::parse);
        Self::texts(given.filter(|zone| !is_dropped(zone)))
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<u32> for Value {
    fn from(count: u32) -> Self {
        Self::Count(count)
    }
}

impl FieldPath {
    /// The edit of one of its fields, such as `per_zone.pool_count`.
    pub(crate) fn set(&self, keys: &'static str, value: impl Into<Value>) -> Edit {
        keys.split('.').fold(self.clone(), |path, key| path.key(key)).becomes(value)
    }

    pub(crate) fn becomes(self, value: impl Into<Value>) -> Edit {
        Edit { field: self, value: value.into() }
    }
}

impl Entry {
    /// The edit of one of its fields.
    pub(crate) fn set(self, keys: &'static str, value: impl Into<Value>) -> Edit {
        self.path().set(keys, value)
    }
}
