//! What trees are built from, whichever parser reads the text.

use std::borrow::Cow;

use granit_parser::{Event, ScalarStyle, StructureStyle};

use super::events::Events;
use super::json::JsonTokens;
use super::{Error, ListStyle};
use crate::position::Position;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// The start or the end of a document or of the whole text.
    Boundary,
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
pub(super) struct Placed<'a> {
    pub(super) token: Token<'a>,
    pub(super) position: Position,
    pub(super) anchor: Option<usize>,
}

pub(super) enum Tokens<'a> {
    Yaml(Box<Events<'a>>),
    /// Large dumps are JSON, which the YAML parser reads several times slower than it need be.
    Json(JsonTokens<'a>),
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        JsonTokens::new(text).map_or_else(|| Self::Yaml(Box::new(Events::new(text))), Self::Json)
    }

    /// The last token that was read.
    pub(super) fn last(&self) -> Position {
        match self {
            Self::Yaml(events) => events.last(),
            Self::Json(tokens) => tokens.last,
        }
    }

    pub(super) fn is_done(&self) -> bool {
        match self {
            Self::Yaml(events) => events.is_done(),
            Self::Json(tokens) => tokens.is_done,
        }
    }

    pub(super) fn next(&mut self) -> Result<Placed<'a>, Error> {
        match self {
            Self::Yaml(events) => events.next().map(|(event, position)| Placed {
                anchor: event.anchor_id(),
                token: token(event),
                position,
            }),
            Self::Json(tokens) => {
                tokens.next().map(|(token, position)| Placed { token, position, anchor: None })
            }
        }
    }

    /// Goes on to the start of the next document.
    pub(super) fn skip_document(&mut self) {
        match self {
            Self::Yaml(events) => events.skip_document(),
            Self::Json(tokens) => tokens.is_done = true,
        }
    }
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
        _ => Token::Boundary,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed, TestRunner};
    use serde_json::Value;

    use super::*;

    fn all(mut tokens: Tokens<'_>) -> Vec<(Placed<'_>, Position)> {
        let mut read = Vec::new();
        while !tokens.is_done() {
            let next = tokens.next().unwrap();
            read.extend((next.token != Token::Boundary).then(|| (next, tokens.last())));
        }
        read
    }

    #[test]
    fn both_parsers_read_json_alike() {
        let text = "[a-zé界😀\"\\\\/\n\t :,#\\[\\]{}-]{0,6}";
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i32>().prop_map(Value::from),
            text.prop_map(Value::from)
        ];
        let value = leaf.prop_recursive(4, 24, 4, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((text, inner), 0..4).prop_map(Value::from_iter),
            ]
        });
        let config = Config {
            cases: 300,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        };
        let run = TestRunner::new(config).run(&value, |value| {
            let (line, pretty) =
                (format!("[{value}]"), format!("{:#}\n", serde_json::json!({"a": value})));
            for text in [line, pretty.replace('\n', "\r\n"), pretty.replace('\n', "\r"), pretty] {
                let json = Tokens::new(&text);
                prop_assert!(matches!(json, Tokens::Json(_)));
                prop_assert_eq!(
                    all(json),
                    all(Tokens::Yaml(Box::new(Events::new(&text)))),
                    "{}",
                    text
                );
            }
            Ok(())
        });
        run.unwrap();
    }
}
