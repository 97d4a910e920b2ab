//! The tokens of a text that serde_json has found to be JSON, with the places that it cannot give.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use super::token::{Placed, Token};
use super::{Error, ListStyle};
use crate::limits;
use crate::position::Position;

pub(super) struct JsonTokens<'a> {
    text: &'a str,
    /// The byte, line and column of what comes next.
    at: usize,
    line: u32,
    column: u32,
    depth: usize,
}

impl<'a> JsonTokens<'a> {
    /// Unset unless the text is one JSON object or array. The YAML parser explains any other.
    pub(super) fn new(text: &'a str) -> Option<Self> {
        let is_json = text.trim_ascii_start().starts_with(['{', '['])
            && serde_json::from_str::<IgnoredAny>(text).is_ok();
        is_json.then_some(Self { text, at: 0, line: 1, column: 1, depth: 0 })
    }

    pub(super) fn next(&mut self) -> Result<Placed<'a>, Error> {
        self.skip_separators();
        let rest = &self.text[self.at..];
        let length = match rest.as_bytes() {
            [] => 0,
            [b'{' | b'}' | b'[' | b']', ..] => 1,
            [b'"', ..] => quoted_length(rest.as_bytes()),
            _ => rest.find([',', ']', '}', ' ', '\t', '\r', '\n']).unwrap_or(rest.len()),
        };
        let (written, start) = (&rest[..length], self.at as u32);
        // The limit on a file's size keeps each of these within 32 bits.
        let position = Position {
            line: self.line,
            column: self.column,
            start,
            end: start + length as u32,
            alias_line: 0,
        };
        self.at += length;
        self.column += if written.is_ascii() { length } else { written.chars().count() } as u32;
        let token = self.token(written).map_err(|cause| Error::unreadable(&cause, position))?;
        Ok(Placed { token, position, anchor: None })
    }

    /// The text is valid, so commas and colons tell nothing.
    fn skip_separators(&mut self) {
        let bytes = self.text.as_bytes();
        loop {
            let blanks = bytes[self.at..]
                .iter()
                .take_while(|byte| matches!(byte, b' ' | b'\t' | b',' | b':'))
                .count();
            self.at += blanks;
            self.column += blanks as u32;
            self.at += match bytes[self.at..] {
                [b'\r', b'\n', ..] => 2,
                [b'\r' | b'\n', ..] => 1,
                _ => return,
            };
            (self.line, self.column) = (self.line + 1, 1);
        }
    }

    fn token(&mut self, written: &'a str) -> Result<Token<'a>, String> {
        let scalar = |text| Token::Scalar { text, is_editable: true };
        let token = match written.as_bytes() {
            b"" => Token::End,
            b"{" => Token::MapStart,
            b"}" => Token::MapEnd,
            b"[" => Token::ListStart(ListStyle::Brackets),
            b"]" => Token::ListEnd,
            b"null" => Token::Null,
            [b'"', inner @ .., _] if inner.contains(&b'\\') => scalar(Cow::Owned(
                serde_json::from_str(written).map_err(|_| "invalid Unicode escape")?,
            )),
            [b'"', ..] => scalar(Cow::Borrowed(&written[1..written.len() - 1])),
            _ => scalar(Cow::Borrowed(written)),
        };
        match token {
            Token::MapStart | Token::ListStart(_) => self.depth += 1,
            Token::MapEnd | Token::ListEnd => self.depth -= 1,
            _ => {}
        }
        if self.depth > limits::DEPTH {
            return Err(super::too_deep());
        }
        Ok(token)
    }
}

/// The bytes of the string that `text` starts with, both its quotes included.
fn quoted_length(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(next) = text[at..].iter().position(|byte| matches!(byte, b'"' | b'\\')) {
        if text[at + next] == b'"' {
            return at + next + 1;
        }
        at += next + 2;
    }
    text.len()
}
