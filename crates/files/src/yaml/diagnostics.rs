//! What reading the fields of another tool's document found wrong with them.

use std::cell::{Cell, RefCell};
use std::fmt::Display;

use zoneplan_core::{Rule, edit_distance};

use super::{Error, Field, Node, Recorder, Value};
use crate::limits;
use crate::position::Position;

/// How closely a format's keys are watched.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Spelling {
    /// A program wrote them, or something else checks them.
    #[default]
    Unwatched,
    /// They have several right spellings, so only a key that is nearly a needed one is reported.
    AnyCase,
    /// The tool of this name reads only one spelling.
    Exact(&'static str),
}

/// Something that was read, but perhaps not as its author meant.
pub(crate) struct Warning {
    pub(crate) rule: Rule,
    pub(crate) cause: String,
    pub(crate) remedy: String,
    pub(crate) position: Position,
    /// For a key that is nearly a needed one: how many edits away it is, and the key. It is no
    /// misspelling after all if the format asks for it too.
    near_miss: Option<(usize, String)>,
}

/// The first errors and warnings of one document, one for each place.
#[derive(Default)]
pub(crate) struct Diagnostics {
    spelling: Spelling,
    errors: RefCell<Vec<Error>>,
    warnings: RefCell<Vec<Warning>>,
    asked: RefCell<Vec<&'static str>>,
    /// The first placeholder without which the document cannot be checked.
    pub(crate) unfilled: Cell<Option<Position>>,
}

impl Diagnostics {
    pub(crate) fn new(spelling: Spelling) -> Self {
        Self { spelling, ..Self::default() }
    }

    /// Keeps one warning for each place: the likeliest.
    fn add(&self, warning: Warning) {
        let mut warnings = self.warnings.borrow_mut();
        match warnings.iter().position(|old| old.position.bytes() == warning.position.bytes()) {
            _ if self.is_known_key(&warning) => {}
            Some(index) if warning.near_miss < warnings[index].near_miss => {
                warnings[index] = warning
            }
            None if warnings.len() < limits::ERRORS => warnings.push(warning),
            _ => {}
        }
    }

    fn is_known_key(&self, warning: &Warning) -> bool {
        let was_asked =
            |key: &str| self.asked.borrow().iter().any(|asked| asked.eq_ignore_ascii_case(key));
        warning.near_miss.as_ref().is_some_and(|(_, key)| was_asked(key))
    }

    pub(crate) fn finish(self) -> (Vec<Error>, Vec<Warning>) {
        let mut warnings = self.warnings.take();
        warnings.retain(|warning| !self.is_known_key(warning));
        (self.errors.take(), warnings)
    }
}

impl Recorder for Diagnostics {
    fn error(&self, field: Field<'_>, cause: &dyn Display, remedy: Option<&str>) {
        let (mut errors, position) = (self.errors.borrow_mut(), field.position.as_written());
        if errors.len() < limits::ERRORS && errors.iter().all(|old| old.position != position) {
            let (cause, remedy) = (describe(field, cause), remedy.map(str::to_owned));
            errors.push(Error { cause, remedy, position });
        }
    }

    fn warn(&self, field: Field<'_>, cause: &dyn Display, remedy: Option<&str>) {
        let (cause, remedy) = (describe(field, cause), remedy.unwrap_or_default().to_owned());
        let (rule, position) = (Rule::ValueUnchecked, field.position);
        self.add(Warning { rule, cause, remedy, position, near_miss: None });
    }

    fn unfilled(&self, field: Field<'_>) {
        self.unfilled.set(self.unfilled.get().or(Some(field.position)));
        self.error(field, &"holds a placeholder", None);
    }

    fn has_errors(&self) -> bool {
        !self.errors.borrow().is_empty()
    }

    /// Holds a map's keys against one that the format needs.
    fn watch(&self, map: &Node<'_>, wanted: &'static str) {
        let Value::Map(entries) = &map.value else { return };
        if self.spelling == Spelling::Unwatched {
            return;
        }
        // Comparing addresses is much cheaper than comparing texts, and a key twice does no harm.
        if !self.asked.borrow().iter().any(|asked| std::ptr::eq(*asked, wanted)) {
            self.asked.borrow_mut().push(wanted);
        }
        for key in entries.iter().map(|entry| &entry.key) {
            let Some(written) = key.scalar().filter(|written| *written != wanted) else { continue };
            let (cause, near_miss) = match (self.spelling, key.is_key(wanted)) {
                (Spelling::Exact(tool), true) => (
                    format!("`{written}` was read as `{wanted}`, but {tool} would not read it"),
                    None,
                ),
                (_, true) => continue,
                (_, false) => {
                    let Some(edits) = near_miss(written, wanted) else { continue };
                    (
                        format!("`{written}` was not read, and is nearly `{wanted}`"),
                        Some((edits, written.to_owned())),
                    )
                }
            };
            let (remedy, position) = (format!("Spell it `{wanted}`"), key.position);
            self.add(Warning { rule: Rule::MisspeltKey, cause, remedy, position, near_miss });
        }
    }
}

fn describe(field: Field<'_>, cause: &dyn Display) -> String {
    let entry = if field.is_item { "an entry of " } else { "" };
    format!("{entry}`{}` {cause}", field.key)
}

/// Whether `written` is one edit from `wanted`, or two if that is long.
pub(crate) fn is_near(written: &str, wanted: &str) -> bool {
    near_miss(written, wanted).is_some()
}

fn near_miss(written: &str, wanted: &str) -> Option<usize> {
    let most = match wanted.len() {
        ..4 => return written.eq_ignore_ascii_case(wanted).then_some(0),
        4..12 => 1,
        _ => 2,
    };
    // A key that differs at both ends is another word. Most pairs fail these cheap tests.
    let (one, other) = (written.as_bytes(), wanted.as_bytes());
    let may_be_near = one.len().abs_diff(other.len()) <= most
        && (one[..2].eq_ignore_ascii_case(&other[..2])
            || one[one.len() - 2..].eq_ignore_ascii_case(&other[other.len() - 2..]));
    if may_be_near { edit_distance(written, wanted, most) } else { None }
}
