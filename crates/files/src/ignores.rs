//! The comments `# zoneplan: ignore[RULE, ...]`.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::file::{File, Span};
use crate::position::Position;
use crate::yaml::{ListStyle, Placed, Token, Tokens};

pub(crate) const PREFIX: &str = "zoneplan:";

/// A comment that leaves rules out.
#[derive(Debug, Clone)]
pub struct Ignore {
    /// Where it is.
    pub span: Span,
    /// The names between its brackets. There are none if it is malformed.
    pub rules: Vec<String>,
    /// The lines of the value that it is about: the one that starts on its own line, or for a
    /// comment on a line by itself, on the next. It may be a list's item, or a whole document.
    pub lines: RangeInclusive<u32>,
}

/// A file's comments that leave rules out, in order. Text inside a value is no comment.
pub fn ignores(file: &Arc<File>) -> Vec<Ignore> {
    let Some(text) = file.text().contains(PREFIX).then(|| file.yaml()).flatten() else {
        return Vec::new();
    };
    let Outline { comments, last_lines, .. } = Outline::of(text);
    let ignore = |(position, comment): (Position, String)| {
        let before = text[..position.bytes().start].trim_end_matches([' ', '\t']);
        let is_alone = before.is_empty() || before.ends_with(['\n', '\r']);
        Ignore::of(&comment, Span::new(file, position, position), is_alone, &last_lines)
    };
    comments.into_iter().filter_map(ignore).collect()
}

impl Ignore {
    /// Unset if the comment is not meant for zoneplan. `last_lines` has, for each line on which
    /// values start, the line on which the longest of them ends.
    pub(crate) fn of(
        comment: &str,
        span: Span,
        is_alone: bool,
        last_lines: &BTreeMap<u32, u32>,
    ) -> Option<Self> {
        let (rules, line) = (rule_names(comment)?, span.position()?.line);
        let value = if is_alone {
            last_lines.range(line..).next()
        } else {
            last_lines.get_key_value(&line)
        };
        let lines = value.map_or(line..=line, |(&first, &last)| first..=last);
        Some(Self { span, rules, lines })
    }
}

/// The names in a comment, if it is meant for zoneplan.
fn rule_names(comment: &str) -> Option<Vec<String>> {
    // It may follow another comment on the same line.
    let directive = comment.split('#').find_map(|part| part.trim_start().strip_prefix(PREFIX))?;
    let rest = directive.trim_start().strip_prefix("ignore")?.trim();
    let names = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let names = names.map_or("", |(names, _)| names).split(',').map(str::trim);
    Some(names.filter(|name| !name.is_empty()).map(str::to_owned).collect())
}

/// Where a text's values and comments are.
#[derive(Default)]
struct Outline {
    comments: Vec<(Position, String)>,
    /// For each line on which values start, the line on which the longest of them ends.
    last_lines: BTreeMap<u32, u32>,
    open: Vec<Collection>,
    /// The line on which the last token ended.
    line: u32,
}

struct Collection {
    /// The line of its key, or its own first line. Unset if only its items count.
    first_line: Option<u32>,
    is_map: bool,
    /// In a map, the line of the key whose value comes next.
    key_line: Option<u32>,
}

impl Outline {
    fn of(text: &str) -> Self {
        let (mut outline, mut tokens) = (Self::default(), Tokens::new(text, true));
        while !tokens.is_done {
            let Ok(Placed { token, position, .. }) = tokens.next() else {
                tokens.skip_document();
                outline.open.clear();
                continue;
            };
            let written = text.get(position.bytes()).unwrap_or_default().trim_end();
            if !written.is_empty() && !matches!(token, Token::Comment(_)) {
                outline.line = position.line + written.matches('\n').count() as u32;
            }
            outline.take(&token, position);
        }
        // A comment ends with its document, since the line that ends that counts as a value.
        let first = outline.last_lines.keys().next().copied().unwrap_or_default();
        for (line, _) in
            (1..).zip(text.lines()).filter(|(_, it)| it.starts_with("---") || it.starts_with("..."))
        {
            if line > first {
                outline.last_lines.entry(line).or_insert(line);
            }
        }
        outline
    }

    fn take(&mut self, token: &Token<'_>, position: Position) {
        match token {
            Token::Comment(value) => {
                self.comments.extend(value.contains(PREFIX).then(|| (position, value.to_string())));
            }
            Token::Null | Token::Scalar { .. } | Token::Alias(_) => {
                let first_line = self.start(position);
                self.end(first_line);
            }
            Token::MapStart => {
                let first_line = Some(self.start(position));
                self.open.push(Collection { first_line, is_map: true, key_line: None });
            }
            Token::ListStart(style) => {
                // A comment on a file's first dash is about that item, and not about all of them.
                let counts = *style == ListStyle::Brackets
                    || self.open.last().is_some_and(|parent| parent.is_map);
                let first_line = Some(self.start(position)).filter(|_| counts);
                self.open.push(Collection { first_line, is_map: false, key_line: None });
            }
            Token::MapEnd | Token::ListEnd => {
                if let Some(first_line) = self.open.pop().and_then(|closed| closed.first_line) {
                    self.end(first_line);
                }
            }
            _ => {}
        }
    }

    /// The line on which a node counts as starting. A map's value starts with its key.
    fn start(&mut self, position: Position) -> u32 {
        let Some(map) = self.open.last_mut().filter(|parent| parent.is_map) else {
            return position.line;
        };
        map.key_line.take().unwrap_or_else(|| *map.key_line.insert(position.line))
    }

    fn end(&mut self, first_line: u32) {
        let last = self.last_lines.entry(first_line).or_insert(first_line);
        *last = self.line.max(*last);
    }
}
