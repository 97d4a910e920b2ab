//! A file of zoneplan's own, in which every error and warning has its file, line and path.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::{io, ptr};

use zoneplan_files::yaml::{self, Field, Node, Recorder};
use zoneplan_files::{Position, without_bom};

use super::report::Report;
use crate::invisible::shown_key;

/// A file can have a hundred thousand errors, or warnings, and nobody reads more than these.
const MOST_SHOWN: usize = 50;

pub(crate) struct Document<'r> {
    name: String,
    root: Node<'static>,
    report: &'r Report,
    /// The errors that were reported, for a caller that shows their places itself.
    pub(crate) located: RefCell<Vec<yaml::Error>>,
    errors: Cell<usize>,
    warnings: Cell<usize>,
}

impl<'r> Document<'r> {
    pub(crate) fn parse(
        name: impl Display,
        content: io::Result<Vec<u8>>,
        report: &'r Report,
    ) -> Option<Self> {
        let content = report.check(&name, content)?;
        let text = str::from_utf8(without_bom(&content))
            .map_err(|error| format!("it is not UTF-8 text: {error}"));
        let root = yaml::parse(report.check(&name, text)?);
        let root = root.map_err(|error| report.error(format_args!("{name}:{error}"))).ok()?;
        Some(Self::new(name, root, report))
    }

    /// `root` must be [detached](Node::detach), so that each value has only one path.
    pub(crate) fn new(name: impl Display, root: Node<'static>, report: &'r Report) -> Self {
        let (located, errors, warnings) = Default::default();
        Self { name: name.to_string(), root, report, located, errors, warnings }
    }

    pub(crate) fn root(&self) -> Field<'_> {
        Field::root(&self.root, self)
    }

    /// The cause after its field's path, at the place of the field's key.
    fn locate(&self, field: Field<'_>, cause: &dyn Display) -> yaml::Error {
        let Some((path, position)) = find(&self.root, field.node) else {
            return yaml::Error::new(cause, self.root.position());
        };
        let path = path.strip_prefix('.').unwrap_or(&path);
        yaml::Error::new(format_args!("{path}: {cause}"), position)
    }

    /// What to say, if `count` says that the document's messages are still worth reading.
    fn message(
        &self,
        field: Field<'_>,
        cause: &dyn Display,
        count: &Cell<usize>,
        kind: &str,
    ) -> Option<String> {
        let name = &self.name;
        Some(match count.replace(count.get() + 1) {
            ..MOST_SHOWN if ptr::eq(field.node, &self.root) => format!("{name}: {cause}"),
            ..MOST_SHOWN => {
                let yaml::Error { cause, position, .. } = self.locate(field, cause);
                format!("{name}:{}: {cause}", position.line)
            }
            MOST_SHOWN => {
                format!("{name}: has more than {MOST_SHOWN} {kind}, and the rest are not shown")
            }
            _ => return None,
        })
    }
}

impl Recorder for Document<'_> {
    fn error(&self, field: Field<'_>, cause: &dyn Display, _: Option<&str>) {
        if let Some(error) = self.message(field, cause, &self.errors, "errors") {
            self.located.borrow_mut().push(self.locate(field, cause));
            self.report.error(error);
        }
    }

    fn warn(&self, field: Field<'_>, cause: &dyn Display, _: Option<&str>) {
        if let Some(warning) = self.message(field, cause, &self.warnings, "warnings") {
            self.report.warn(warning);
        }
    }

    fn has_errors(&self) -> bool {
        !self.report.is_clean()
    }
}

/// The path from `parent` down to `wanted`, with the place of its last key or item. It is searched
/// for, so that the many fields which are right need not carry one.
fn find(parent: &Node<'_>, wanted: &Node<'_>) -> Option<(String, Position)> {
    let below = |node: &Node<'_>, position| match ptr::eq(node, wanted) {
        true => Some((String::new(), position)),
        false => find(node, wanted),
    };
    let in_list = parent.items().into_iter().flatten().enumerate().filter_map(|(index, item)| {
        let (rest, position) = below(item, item.position())?;
        Some((format!("[{index}]{rest}"), position))
    });
    let in_map = parent.entries().filter_map(|(key, value)| {
        let (rest, position) = below(value, key.position())?;
        Some((format!(".{}{rest}", shown_key(key.text().unwrap_or_default())), position))
    });
    in_list.chain(in_map).next()
}
