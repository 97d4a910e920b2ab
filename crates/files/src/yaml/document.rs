//! A small document as a tree that outlives its text, for configuration and requests.

use std::collections::HashMap;

use super::{Entry, Error, Node, Piece, Str, Stream, Value};
use crate::position::Position;

const VALUES: usize = 250_000;
const ALIASED_VALUES: usize = 50_000;
const TEXT_MIB: usize = 16;
const DEPTH: usize = 32;

/// The only document of a text, [detached](Node::detach) from it. A blank text is a null.
pub fn parse(text: &str) -> Result<Node<'static>, Error> {
    let mut root = None;
    for piece in Stream::of_documents(text) {
        let Piece::Object(object) = piece? else { continue };
        let start = object.extent;
        if root.is_some() {
            return Err(Error::new("a second document starts here, and only one is read", start));
        } else if object.aliased_values > ALIASED_VALUES {
            return past_limit(ALIASED_VALUES, "values repeated through aliases", start);
        } else if object.is_too_large {
            return past_limit(VALUES, "values", start);
        }
        root = Some(object.root.detach()?);
    }
    Ok(root.unwrap_or(Node::NULL))
}

fn past_limit<T>(limit: usize, unit: &str, position: Position) -> Result<T, Error> {
    Err(Error::new(format_args!("it has more than the limit of {limit} {unit}"), position))
}

impl Node<'_> {
    /// A copy that owns its text, with aliases and `<<` expanded. Each key must be a single value,
    /// and none may be repeated. The limits are 250,000 values, 16 MiB of text and 32 levels.
    pub fn detach(&self) -> Result<Node<'static>, Error> {
        Copier::default().copy(self, 0)
    }
}

#[derive(Default)]
struct Copier {
    values: usize,
    bytes: usize,
}

impl Copier {
    fn copy(&mut self, node: &Node<'_>, depth: usize) -> Result<Node<'static>, Error> {
        let (position, text) = (node.position, node.scalar().unwrap_or_default());
        (self.values, self.bytes) = (self.values + 1, self.bytes + text.len());
        if self.values > VALUES {
            return past_limit(VALUES, "values", position);
        } else if self.bytes > TEXT_MIB << 20 {
            return past_limit(TEXT_MIB, "MiB of text, with its aliases expanded", position);
        } else if depth > DEPTH {
            return past_limit(DEPTH, "levels", position);
        }
        let value = match node.value {
            Value::Null => Value::Null,
            Value::Scalar { is_editable, .. } => {
                Value::Scalar { text: Str::Shared(text.into()), is_editable }
            }
            Value::List(ref items, style) => Value::List(
                items.iter().map(|item| self.copy(item, depth + 1)).collect::<Result<_, _>>()?,
                style,
            ),
            Value::Map(_) => Value::Map(self.copy_entries(node, depth + 1)?.into()),
        };
        Ok(Node { position, value })
    }

    fn copy_entries(&mut self, map: &Node<'_>, depth: usize) -> Result<Vec<Entry<'static>>, Error> {
        let (mut entries, mut lines) = (Vec::new(), HashMap::new());
        for (key, value) in map.entries() {
            let name = key
                .scalar()
                .ok_or_else(|| Error::new("a key must be a single value", key.position))?;
            if let Some(line) = lines.insert(name, key.position.line) {
                let cause = format!("this key is given twice: it is also on line {line}");
                return Err(Error::new(cause, key.position));
            }
            let (key, value) = (self.copy(key, depth)?, self.copy(value, depth)?);
            entries.push(Entry { key, value, is_merged: false });
        }
        Ok(entries)
    }
}
