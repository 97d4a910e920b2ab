//! One of the user's own files, and places in it.

use std::rc::Rc;
use std::sync::Arc;

use crate::file::{File, Span};
use crate::position::Position;

#[derive(Debug)]
pub(crate) struct TextFile {
    pub(super) file: Arc<File>,
    line_starts: Vec<usize>,
}

/// Where something is written.
#[derive(Debug, Clone)]
pub(crate) struct Origin {
    pub(super) file: Rc<TextFile>,
    pub(super) offset: usize,
}

impl TextFile {
    pub(super) fn new(file: File) -> Self {
        let after_ends = file.text().match_indices('\n').map(|(end, _)| end + 1);
        Self { line_starts: [0].into_iter().chain(after_ends).collect(), file: file.into() }
    }

    /// From 1.
    pub(super) fn line(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// Nothing of its line is shown, since that may hold the default of a sensitive variable.
    pub(super) fn span(&self, offset: usize) -> Span {
        let line = self.line(offset);
        let before = self.file.text().get(self.line_starts[line as usize - 1]..offset);
        let (column, start) =
            (before.unwrap_or_default().chars().count() as u32 + 1, offset as u32);
        Span::of_file(&self.file).at(Position { line, column, start, end: start, alias_line: 0 })
    }
}

impl Origin {
    pub(crate) fn span(&self) -> Span {
        self.file.span(self.offset)
    }
}
