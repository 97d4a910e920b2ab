//! The parser's events, with positions and errors in this crate's terms.

use granit_parser::{ErrorKind, Event, Marker, Parser, ScanError, Span, StrInput};

use super::Error;
use crate::limits;
use crate::position::Position;

pub(crate) struct Events<'a> {
    parser: Parser<'a, StrInput<'a>>,
    last: Position,
    /// The parser gave an error, and has yet to be moved past it.
    is_stuck: bool,
    is_done: bool,
}

impl<'a> Events<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self::with_comments(text, false)
    }

    pub(crate) fn with_comments(text: &'a str, emit_comments: bool) -> Self {
        let options = granit_parser::options! {
            emit_comments: emit_comments,
            flow_nesting_limit: limits::DEPTH,
            block_nesting_limit: limits::DEPTH,
        };
        Self {
            parser: Parser::new_from_str_with_options(text, options),
            last: Position::default(),
            is_stuck: false,
            is_done: false,
        }
    }

    /// The last token that was read.
    pub(crate) fn last(&self) -> Position {
        self.last
    }

    pub(crate) fn is_done(&self) -> bool {
        self.is_done
    }

    pub(crate) fn next(&mut self) -> Result<(Event<'a>, Position), Error> {
        match self.parser.next_event() {
            Some(Ok((event, Span { start, end, .. }))) => {
                let position = locate(&start, &end);
                if position.end > position.start {
                    self.last = position;
                }
                self.is_done = matches!(event, Event::StreamEnd { .. });
                Ok((event, position))
            }
            Some(Err(error)) => {
                self.is_stuck = true;
                Err(explain(&error))
            }
            None => {
                self.is_done = true;
                Err(Error::new("the file ends early", self.last))
            }
        }
    }

    /// Goes on to the start of the next document.
    pub(crate) fn skip_document(&mut self) {
        while !self.is_stuck && !self.is_done {
            if let Ok((Event::DocumentEnd { .. }, _)) = self.next() {
                return;
            }
        }
        if std::mem::take(&mut self.is_stuck) {
            self.is_done = !self.parser.proceed_next_document().unwrap_or(false);
        }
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
    Position { line, column, start: byte(start), end: byte(end) }
}
