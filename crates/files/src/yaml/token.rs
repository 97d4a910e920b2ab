//! What trees are built from, whichever parser reads the text.

use std::borrow::Cow;

use super::ListStyle;
use crate::position::Position;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    /// The start of a document or of the whole text.
    Start,
    DocumentEnd,
    End,
    /// Only if comments were asked for.
    Comment(Cow<'a, str>),
    Null,
    Scalar {
        text: Cow<'a, str>,
        is_editable: bool,
    },
    Alias(usize),
    ListStart(ListStyle),
    ListEnd,
    MapStart,
    MapEnd,
}

/// A token, with its place and the anchor that it defines.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Placed<'a> {
    pub(crate) token: Token<'a>,
    pub(crate) position: Position,
    pub(crate) anchor: Option<usize>,
}
