//! A file that was read, and places in it.

use std::fmt;
use std::sync::Arc;

use crate::bom::without_bom;
use crate::position::{Excerpt, Extent, Position};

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

/// A place in a file.
#[derive(Debug, Clone)]
pub struct Span {
    file: Arc<File>,
    place: Place,
}

#[derive(Debug, Clone)]
enum Place {
    /// Nothing outside `document` is shown.
    Text {
        position: Position,
        document: Extent,
    },
    /// For a file whose lines say nothing, or may not be shown.
    Address(Arc<str>),
    WholeFile,
}

impl Span {
    /// All of a file, of which nothing is shown.
    pub fn of_file(file: &Arc<File>) -> Self {
        Self { file: file.clone(), place: Place::WholeFile }
    }

    /// What has this address in a file, such as `module.eks.aws_eks_node_group.this[0]`.
    pub(crate) fn of_address(file: &Arc<File>, address: &str) -> Self {
        Self { file: file.clone(), place: Place::Address(address.into()) }
    }

    pub(crate) fn new(file: &Arc<File>, position: Position, document: Extent) -> Self {
        Self { file: file.clone(), place: Place::Text { position, document } }
    }

    /// Another position in the same document.
    pub(crate) fn at(&self, position: Position) -> Self {
        Self::new(&self.file, position, self.extent())
    }

    fn extent(&self) -> Extent {
        match self.place {
            Place::Text { document, .. } => document,
            Place::Address(_) | Place::WholeFile => Extent::default(),
        }
    }

    /// The file that it is in.
    pub fn file(&self) -> &Arc<File> {
        &self.file
    }

    /// Its line, column and bytes, if it has any.
    pub fn position(&self) -> Option<Position> {
        match self.place {
            Place::Text { position, .. } => Some(position),
            Place::Address(_) | Place::WholeFile => None,
        }
    }

    /// The address that stands in for its line, if it has one.
    pub fn address(&self) -> Option<&str> {
        match &self.place {
            Place::Address(address) => Some(address),
            Place::Text { .. } | Place::WholeFile => None,
        }
    }

    /// As much of its line as is safe to show.
    pub fn excerpt(&self) -> Option<Excerpt<'_>> {
        let (text, position, document) = (self.file.text(), self.position()?, self.extent());
        // A value that came through an alias may be written in another item of the list.
        let alone = || Extent(position).excerpt(text, position);
        document
            .excerpt(text, position)
            .or_else(|| alone().filter(|_| document != Extent::default()))
    }
}

/// `cluster.yaml:14:49`, or `plan.json: aws_eks_node_group.main`.
impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.file.name())?;
        match &self.place {
            Place::Text { position, .. } => {
                write!(formatter, ":{}:{}", position.line, position.column)
            }
            Place::Address(address) => write!(formatter, ": {address}"),
            Place::WholeFile => Ok(()),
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
