//! Placeholders, and files that are YAML only once a tool has rendered them.

use std::collections::BTreeMap;

use crate::yaml::Stream;

pub(crate) const FILL_IN: &str =
    "Give ${NAME} a value under `variables` in .zoneplan.yaml, or check the rendered file";

/// How the statements of Go's templates, Jinja and ERB start. They decide which lines there are.
const STATEMENTS: [&str; 3] = ["{{", "{%", "<%"];
/// The same for Terraform's templates and envsubst, unless they only stand for a key or a value.
const INSERTIONS: [&str; 2] = ["%{", "${"];

/// How values start that an overlay or a person is to replace.
const BY_HAND: [&str; 7] =
    ["placeholder", "changeme", "change_me", "replaceme", "replace_", "your_", "your-"];

/// Whether a value is meant to be replaced, by a tool or by hand.
pub(crate) fn has_placeholder(text: &str) -> bool {
    let is_within = |mark| text.len() > 2 && text.starts_with(mark) && text.ends_with(mark);
    let is_a_word = BY_HAND
        .iter()
        .any(|word| text.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word)));
    is_a_word
        || text.contains(['$', '<'])
        || text.contains("{{")
        || ["%", "__", "@"].into_iter().any(is_within)
}

/// How a file can be parsed.
pub(crate) enum Syntax {
    AsWritten,
    /// With each placeholder spelt so that it is no syntax. Every byte keeps its place.
    Masked(String),
    /// Not at all, since it is a template's program.
    Template,
}

impl Syntax {
    pub(crate) fn of(text: &str) -> Self {
        if !STATEMENTS.iter().chain(&INSERTIONS).any(|mark| text.contains(mark)) || parses(text) {
            return Self::AsWritten;
        }
        let masked = String::from_iter(text.split_inclusive('\n').map(mask));
        match has_statements(text) || (starts_a_line(text, &INSERTIONS) && !parses(&masked)) {
            true => Self::Template,
            false => Self::Masked(masked),
        }
    }
}

pub(crate) fn parses(text: &str) -> bool {
    Stream::new(text).all(|piece| piece.is_ok())
}

pub(crate) fn has_statements(text: &str) -> bool {
    starts_a_line(text, &STATEMENTS)
}

/// The lines of a block of text do not count, since a script or an alert's words may start so.
fn starts_a_line(text: &str, marks: &[&str]) -> bool {
    let mut block_within = None;
    text.lines().filter(|line| !line.trim().is_empty()).any(|line| {
        let indent = line.len() - line.trim_start().len();
        if block_within.is_some_and(|outer| indent > outer) {
            return false;
        }
        let opens_a_block = line.trim_end().trim_end_matches(['-', '+']).ends_with(['|', '>']);
        block_within = opens_a_block.then_some(indent);
        marks.iter().any(|mark| line[indent..].starts_with(mark))
    })
}

fn mask(line: &str) -> String {
    let (mut masked, mut rest) = (String::new(), line);
    while let Some(brace) = rest.find('{') {
        let (start, close) = match rest[..brace].strip_suffix('$') {
            Some(before) => (before.len(), "}"),
            None if rest[brace..].starts_with("{{") => (brace, "}}"),
            None => {
                masked += &rest[..=brace];
                rest = &rest[brace + 1..];
                continue;
            }
        };
        let Some(length) = rest[start + 2..].find(close) else { break };
        let inner = rest[start + 2..start + 1 + length + close.len()].bytes();
        let plain = inner.map(|byte| if byte.is_ascii_alphanumeric() { byte.into() } else { '_' });
        masked.extend(rest[..start].chars().chain("$(".chars()).chain(plain).chain([')']));
        rest = &rest[start + 2 + length + close.len()..];
    }
    masked + rest
}

/// The text with each `${NAME}` or `${NAME:=default}` of `variables` filled in, as Flux does it.
pub(crate) fn fill_in(text: &str, variables: &BTreeMap<String, String>) -> String {
    let mut parts = text.split("${");
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let value = part.split_once('}').and_then(|(inner, rest)| {
            let default = [":=", ":-", "="].iter().find_map(|mark| inner.split_once(mark));
            let (name, default) = default.unwrap_or((inner, ""));
            let value = variables.get(name).filter(|_| !inner.contains('\n'))?;
            Some([if value.is_empty() { default } else { value }, rest])
        });
        // `$${NAME}` is how a script keeps a variable of its own.
        filled.extend(value.filter(|_| !filled.ends_with('$')).unwrap_or(["${", part]));
    }
    filled
}
