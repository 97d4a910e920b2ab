//! YAML as a tree of text, which every file of ours is read through.
//!
//! A scalar stays as it was written, and its reader decides what it is. So `007` and `"007"` are
//! the same ID, and the zone `y` is no boolean.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Spanned;

pub(super) struct Node {
    pub(super) line: u64,
    pub(super) value: Value,
}

pub(super) enum Value {
    Null,
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

pub(super) fn parse(bytes: &[u8]) -> Result<Node, String> {
    let text = str::from_utf8(bytes).map_err(|error| format!("it is not UTF-8 text: {error}"))?;
    let text = text.trim_start_matches('\u{feff}');
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! { max_depth: 32, max_nodes: 250_000, max_total_scalar_bytes: 16 << 20, enforce_alias_anchor_ratio: false },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 50_000 },
        strict_booleans: true,
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::PassThrough,
        // A snippet could show a secret that was put in the wrong place.
        with_snippet: false,
    };
    let parsed = serde_saphyr::from_str_with_options(text, options);
    parsed
        .map(|root| resolve(root, text))
        .map_err(|error| error.render_with_formatter(&serde_saphyr::UserMessageFormatter))
}

enum Parsed {
    Null,
    Text(String),
    /// A number or boolean, whose spelling is in the source.
    Typed,
    List(Vec<Spanned<Parsed>>),
    Map(Vec<(Spanned<String>, Spanned<Parsed>)>),
}

fn resolve(parsed: Spanned<Parsed>, source: &str) -> Node {
    let value = match parsed.value {
        Parsed::Null => Value::Null,
        Parsed::Text(text) => Value::Text(text),
        Parsed::Typed => {
            let span = parsed.defined.span();
            let bytes = span.byte_offset().zip(span.byte_len());
            let written = bytes
                .and_then(|(start, length)| source.get(start as usize..(start + length) as usize));
            Value::Text(written.unwrap_or_default().to_owned())
        }
        Parsed::List(items) => {
            Value::List(items.into_iter().map(|item| resolve(item, source)).collect())
        }
        Parsed::Map(entries) => {
            let entry = |(key, value): (Spanned<String>, _)| {
                (key.value, Node { line: key.referenced.line(), ..resolve(value, source) })
            };
            Value::Map(entries.into_iter().map(entry).collect())
        }
    };
    Node { line: parsed.referenced.line(), value }
}

impl<'de> Deserialize<'de> for Parsed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

macro_rules! typed {
    ($($visit:ident: $type:ty),*) => {$(
        fn $visit<E>(self, _: $type) -> Result<Parsed, E> {
            Ok(Parsed::Typed)
        }
    )*};
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Parsed;

    typed!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64);

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("plain YAML")
    }

    fn visit_unit<E>(self) -> Result<Parsed, E> {
        Ok(Parsed::Null)
    }

    fn visit_str<E>(self, text: &str) -> Result<Parsed, E> {
        Ok(Parsed::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Parsed, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Parsed::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Parsed, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Parsed::Map)
    }
}
