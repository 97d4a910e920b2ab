//! A file that was read, and places in it.

use std::fmt;
use std::sync::Arc;

use crate::position::{Excerpt, Position, Text};

/// A file's name and text. It lives as long as any [`Span`] in it.
pub struct File {
    name: String,
    text: String,
    pub(crate) is_in_folder: bool,
}

impl File {
    /// A file that the user named. `name` is only for reports.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let mut text: String = text.into();
        text.drain(..text.len() - without_bom(text.as_bytes()).len());
        Self { name: name.into(), text, is_in_folder: false }
    }

    /// The same file, found in a folder. It may then be a template or anything else, so broken
    /// syntax is an error only if the text mentions a cluster.
    #[must_use]
    pub fn found_in_folder(self) -> Self {
        Self { is_in_folder: true, ..self }
    }

    /// What reports call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// All of it but a byte-order mark. It may hold secrets, so print only
    /// a span's [`excerpt`](Span::excerpt).
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl fmt::Debug for File {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("File").field("name", &self.name).finish_non_exhaustive()
    }
}

/// What follows the byte-order mark that editors on Windows put before UTF-8. A file that was
/// saved twice may have two.
pub fn without_bom(mut text: &[u8]) -> &[u8] {
    while let Some(rest) = text.strip_prefix("\u{feff}".as_bytes()) {
        text = rest;
    }
    text
}

/// A place in a file.
#[derive(Debug, Clone)]
pub struct Span {
    file: Arc<File>,
    position: Option<Position>,
    /// Stands in for the position in a file whose lines say nothing, or may not be shown.
    address: Option<Arc<str>>,
    /// The bytes of the document or the item that it is in. Unset if none of them may be shown.
    document: Option<Position>,
}

impl Span {
    /// All of a file, of which nothing is shown.
    pub fn of_file(file: &Arc<File>) -> Self {
        Self { file: file.clone(), position: None, address: None, document: None }
    }

    /// What has this address in a file, such as `module.eks.aws_eks_node_group.this[0]`.
    pub(crate) fn of_address(file: &Arc<File>, address: &str) -> Self {
        Self { address: Some(address.into()), ..Self::of_file(file) }
    }

    /// A position, of whose line nothing outside `document` is shown.
    pub(crate) fn new(file: &Arc<File>, position: Position, document: Position) -> Self {
        Self { position: Some(position), document: Some(document), ..Self::of_file(file) }
    }

    /// Another position in the same document.
    pub(crate) fn at(&self, position: Position) -> Self {
        Self { position: Some(position), address: None, ..self.clone() }
    }

    /// A value of the same document, with its place.
    pub(crate) fn locate(&self, text: Text) -> Located {
        Located { value: text.value, span: self.at(text.position) }
    }

    /// The file that it is in.
    pub fn file(&self) -> &Arc<File> {
        &self.file
    }

    /// Its line, column and bytes, if it has any.
    pub fn position(&self) -> Option<Position> {
        self.position
    }

    /// The address that stands in for its line, if it has one.
    pub fn address(&self) -> Option<&str> {
        self.address.as_deref()
    }

    /// As much of its line as is safe to show.
    pub fn excerpt(&self) -> Option<Excerpt<'_>> {
        let (text, position, document) = (self.file.text(), self.position?, self.document?);
        // A value that came through an alias may be written in another item of the list.
        Excerpt::of(text, position, document).or_else(|| Excerpt::of(text, position, position))
    }
}

/// `cluster.yaml:14:49`, or `plan.json: aws_eks_node_group.main`.
impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.file.name())?;
        match (self.position, &self.address) {
            (Some(Position { line, column, .. }), _) => write!(formatter, ":{line}:{column}"),
            (None, Some(address)) => write!(formatter, ": {address}"),
            (None, None) => Ok(()),
        }
    }
}

/// A value, and where it is written. For a default, the place that it was left out of.
#[derive(Debug, Clone)]
pub struct Located {
    /// What it says.
    pub value: String,
    /// Where it is.
    pub span: Span,
}

impl fmt::Display for Located {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.value)
    }
}
