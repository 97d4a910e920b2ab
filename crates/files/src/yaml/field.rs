//! The cursor over a tree. It records each value that is not what it should be, and reads on.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;

use super::{Node, Value, fold};
use crate::position::Position;

static ABSENT: Node<'static> = Node::NULL;

/// Takes what is wrong with a document's fields, and says where each is in its own way.
pub trait Recorder {
    /// The document cannot be used.
    fn error(&self, field: Field<'_>, cause: &dyn Display, remedy: Option<&str>);

    /// The document can be used without the field.
    fn warn(&self, field: Field<'_>, cause: &dyn Display, remedy: Option<&str>);

    /// The document cannot be used until the placeholder in this field is filled in.
    fn unfilled(&self, field: Field<'_>) {
        self.error(field, &"holds a placeholder", None);
    }

    /// Whether any error has been recorded.
    fn has_errors(&self) -> bool;

    /// A reader looks for the key `wanted` in a map.
    fn watch(&self, _map: &Node<'_>, _wanted: &'static str) {}
}

/// A value that may be absent. A reader of the wrong type records an error, and gives nothing.
#[derive(Clone, Copy)]
pub struct Field<'t> {
    /// A null if it is absent.
    pub node: &'t Node<'t>,
    /// The key that it or its list is under, without space around it.
    pub key: &'t str,
    /// Its own, or that of the nearest value around it.
    pub(crate) position: Position,
    /// The key of the map that it is in.
    pub(super) parent: &'t str,
    pub(super) is_item: bool,
    /// A placeholder in it costs only the checks that need it.
    pub(super) is_optional: bool,
    pub(super) recorder: &'t dyn Recorder,
}

impl<'t> Field<'t> {
    /// A whole document.
    pub fn root(node: &'t Node<'t>, recorder: &'t dyn Recorder) -> Self {
        let position = node.position;
        Self { node, key: "", position, parent: "", is_item: false, is_optional: false, recorder }
    }

    /// Records an error here.
    pub fn error(self, cause: impl Display) {
        self.recorder.error(self, &cause, None);
    }

    /// Records a warning here.
    pub fn warn(self, cause: impl Display) {
        self.recorder.warn(self, &cause, None);
    }

    /// The value, or nothing once the error is recorded here.
    pub fn check<T>(self, result: Result<T, impl Display>) -> Option<T> {
        result.map_err(|error| self.error(error)).ok()
    }

    /// Whether any field of its document has recorded an error.
    pub fn has_errors(self) -> bool {
        self.recorder.has_errors()
    }

    /// Whether it is given, and is no null.
    pub fn is_present(self) -> bool {
        !self.node.is_null()
    }

    /// Whether it is under `key`, however that is spelt.
    pub fn is_under(self, key: &str) -> bool {
        super::letters(self.key).eq(super::letters(key))
    }

    /// The fields of a record, whose keys match however they are spelt.
    pub fn fields(self) -> Vec<Self> {
        self.entries_by(fold)
    }

    /// The values of a map. Two keys that `same` makes equal are an error.
    pub fn entries_by(self, same: impl Fn(&str) -> String) -> Vec<Self> {
        if self.is_present() && !self.node.is_map() {
            self.error("must be a map of keys to values");
        }
        let (mut fields, mut lines) = (Vec::new(), HashMap::new());
        for (key, value) in self.node.entries() {
            let field = self.absent(key.text().unwrap_or_default()).at(value, key.position);
            match lines.insert(same(field.key), key.position.line) {
                Some(line) => {
                    field.error(format_args!("is the same key as the one on line {line}"))
                }
                None => fields.push(field),
            }
        }
        fields
    }

    /// The keys of a map, or else the texts [of a list](Self::as_list). An item that is no text has
    /// none, and nor has a key that heads a list.
    pub fn names(self) -> Vec<Option<&'t str>> {
        match self.node.is_map() {
            true => (self.node.entries())
                .map(|(key, value)| key.text().filter(|_| value.items().is_none()))
                .collect(),
            false => self.as_list().map(|item| item.node.text()).collect(),
        }
    }

    /// The items of a list, with the blank ones. Any other value is a list of one.
    pub fn as_list(self) -> impl Iterator<Item = Self> {
        let (items, item) = (self.node.items(), Self { is_item: true, ..self });
        let alone = (items.is_none() && self.is_present()).then_some(self);
        items.unwrap_or_default().iter().map(move |node| item.at(node, self.position)).chain(alone)
    }

    /// What it says, which may be nothing.
    pub fn as_text(self) -> Option<&'t str> {
        let text = self.node.text().or(self.node.is_null().then_some(""));
        self.check(text.ok_or("must be a single value, not a list or a map"))
    }

    /// A whole number, which must not be left blank. Some tools write `3.0`.
    pub fn as_number(self) -> Option<u32> {
        let text = self.node.text().unwrap_or_default();
        let number = text.strip_suffix(".0").unwrap_or(text).parse().ok();
        self.check(number.ok_or("must be a whole number, zero or more"))
    }

    /// True or false, which must not be left blank. Kubernetes' tools read YAML 1.1, which has
    /// more words for them.
    pub fn as_flag(self) -> Option<bool> {
        let text = self.node.text().unwrap_or_default();
        let is_among = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
        let is_true = is_among(["true", "yes", "y", "on"]);
        let flag = (is_true || is_among(["false", "no", "n", "off"])).then_some(is_true);
        self.check(flag.ok_or("must be true or false"))
    }

    /// Its text, as a `T`.
    pub fn parse<T: FromStr<Err: Display>>(self) -> Option<T> {
        self.check(self.as_text()?.parse())
    }

    /// Its key, as a `T`.
    pub fn parse_key<T: FromStr<Err: Display>>(self) -> Option<T> {
        self.check(self.key.parse())
    }

    /// The field `key` of this map, as if the map lacked it.
    pub(super) fn absent(self, key: &'t str) -> Self {
        Self { node: &ABSENT, key, parent: self.key, is_item: false, ..self }
    }

    /// Only a single value has a place of its own to point at; the others go by their key's.
    pub(super) fn at(self, node: &'t Node<'t>, key: Position) -> Self {
        let position = match node.value {
            Value::Null => key,
            Value::List(..) | Value::Map(_) if !self.is_item => key,
            _ => node.position,
        };
        Self { node, position: position.through(node.position).through(self.position), ..self }
    }
}
