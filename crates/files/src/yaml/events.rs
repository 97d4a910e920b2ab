//! The YAML parser's events, as tokens with positions and errors in this crate's terms.

use granit_parser::{ErrorKind, Event, Marker, ScalarStyle, ScanError, Span, StructureStyle};

use super::token::{Placed, Token};
use super::{Error, ListStyle};
use crate::position::Position;

pub(super) fn placed(next: Result<(Event<'_>, Span), ScanError>) -> Result<Placed<'_>, Error> {
    let (event, Span { start, end, .. }) = next.map_err(|error| explain(&error))?;
    Ok(Placed { anchor: event.anchor_id(), token: token(event), position: locate(&start, &end) })
}

fn token(event: Event<'_>) -> Token<'_> {
    let has_anchor = event.anchor_id().is_some();
    match event {
        Event::Alias { anchor_id, .. } => Token::Alias(anchor_id),
        Event::Scalar { value, style: ScalarStyle::Plain { .. }, ref tag, .. }
            if tag.as_ref().is_none_or(|tag| tag.suffix() == "null")
                && matches!(&*value, "" | "~" | "null" | "Null" | "NULL") =>
        {
            Token::Null
        }
        Event::Scalar { value, style, tag, .. } => {
            let is_inline =
                !matches!(style, ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. });
            Token::Scalar { text: value, is_editable: is_inline && tag.is_none() && !has_anchor }
        }
        Event::SequenceStart { style: StructureStyle::Flow, .. } => {
            Token::ListStart(ListStyle::Brackets)
        }
        Event::SequenceStart { .. } => Token::ListStart(ListStyle::Dashes),
        Event::SequenceEnd { .. } => Token::ListEnd,
        Event::MappingStart { .. } => Token::MapStart,
        Event::MappingEnd { .. } => Token::MapEnd,
        Event::Comment { value, .. } => Token::Comment(value),
        Event::DocumentEnd { .. } => Token::DocumentEnd,
        Event::StreamEnd { .. } => Token::End,
        _ => Token::Start,
    }
}

fn explain(error: &ScanError) -> Error {
    let cause = match error.kind() {
        // The parser would quote the character, which could be a Secret's.
        ErrorKind::UnexpectedCharacter { .. } => "unexpected character".to_owned(),
        ErrorKind::RecursionLimitExceeded => super::too_deep(),
        _ => error.info(),
    };
    let position = locate(error.marker(), error.marker());
    Error::unreadable(&cause, position)
}

/// The limit on a file's size keeps each of these within 32 bits.
fn locate(start: &Marker, end: &Marker) -> Position {
    let byte = |marker: &Marker| marker.byte_offset().unwrap_or(0) as u32;
    let (line, column) = (start.line() as u32, start.col() as u32 + 1);
    Position { line, column, start: byte(start), end: byte(end), alias_line: 0 }
}
