//! The tokens of a text, from the parser that suits it.

use granit_parser::{Parser, StrInput};

use super::json::JsonTokens;
use super::token::{Placed, Token};
use super::{Error, events};
use crate::limits;
use crate::position::Position;

pub(crate) struct Tokens<'a> {
    source: Source<'a>,
    /// The last token that was read.
    pub(super) last: Position,
    /// The parser gave an error, and has yet to be moved past it.
    is_stuck: bool,
    pub(crate) is_done: bool,
}

enum Source<'a> {
    Yaml(Box<Parser<'a, StrInput<'a>>>),
    /// Large dumps are JSON, which the YAML parser reads several times slower than it need be.
    Json(JsonTokens<'a>),
}

impl<'a> Tokens<'a> {
    pub(crate) fn new(text: &'a str, emit_comments: bool) -> Self {
        let source = match JsonTokens::new(text) {
            Some(tokens) => Source::Json(tokens),
            None => Source::yaml(text, emit_comments),
        };
        Self { source, last: Position::default(), is_stuck: false, is_done: false }
    }

    pub(crate) fn next(&mut self) -> Result<Placed<'a>, Error> {
        let next = match &mut self.source {
            Source::Json(tokens) => tokens.next(),
            Source::Yaml(parser) => match parser.next_event() {
                Some(event) => events::placed(event),
                None => {
                    self.is_done = true;
                    return Err(Error::new("the file ends early", self.last));
                }
            },
        };
        match &next {
            Ok(Placed { token: Token::End, .. }) => self.is_done = true,
            Ok(Placed { position, .. }) if position.end > position.start => self.last = *position,
            Ok(_) => {}
            Err(_) => self.is_stuck = true,
        }
        next
    }

    /// Goes on to the start of the next document.
    pub(crate) fn skip_document(&mut self) {
        while !self.is_stuck && !self.is_done {
            if let Ok(Placed { token: Token::DocumentEnd, .. }) = self.next() {
                return;
            }
        }
        if std::mem::take(&mut self.is_stuck) {
            self.is_done = match &mut self.source {
                Source::Yaml(parser) => !parser.proceed_next_document().unwrap_or(false),
                Source::Json(_) => true,
            };
        }
    }
}

impl<'a> Source<'a> {
    fn yaml(text: &'a str, emit_comments: bool) -> Self {
        let options = granit_parser::options! {
            emit_comments: emit_comments,
            flow_nesting_limit: limits::DEPTH,
            block_nesting_limit: limits::DEPTH,
        };
        Self::Yaml(Box::new(Parser::new_from_str_with_options(text, options)))
    }
}

#[cfg(test)]
mod tests;
