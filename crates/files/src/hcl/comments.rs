//! The comments that leave rules out, each with the lines of what it is about.

use std::collections::BTreeMap;
use std::ops::Range;

use hcl_edit::Span as _;
use hcl_edit::expr::{Expression, ObjectKey, ObjectValue};
use hcl_edit::structure::{Body, Structure};
use hcl_edit::visit::{self, Visit};

use super::text_file::TextFile;
use crate::ignores::{Ignore, PREFIX};

pub(super) fn ignores(file: &TextFile, body: &Body) -> Vec<Ignore> {
    let text = file.file.text();
    if !text.contains(PREFIX) {
        return Vec::new();
    }
    let mut outline = Outline { file, last_lines: BTreeMap::new(), texts: BTreeMap::new() };
    outline.visit_body(body);
    let is_in_text =
        |at: usize| outline.texts.range(..=at).next_back().is_some_and(|(_, &end)| at < end);
    let mut start = 0;
    let ignore = |line: &str| {
        let offset = start;
        start += line.len();
        let starts_comment = |&at: &usize| {
            ["#", "//", "/*"].iter().any(|mark| line[at..].starts_with(mark))
                && !is_in_text(offset + at)
        };
        let at = line.match_indices(['#', '/']).map(|(at, _)| at).find(starts_comment)?;
        let (comment, is_alone) =
            (line[at..].replace(['/', '*'], "#"), line[..at].trim().is_empty());
        Ignore::of(&comment, file.span(offset + at), is_alone, &outline.last_lines)
    };
    text.split_inclusive('\n').filter_map(ignore).collect()
}

struct Outline<'a> {
    file: &'a TextFile,
    /// For each line on which something starts, the line on which the longest of them ends.
    last_lines: BTreeMap<u32, u32>,
    /// The start and the end of each string.
    texts: BTreeMap<usize, usize>,
}

impl Outline<'_> {
    fn add(&mut self, bytes: Option<Range<usize>>) {
        let Some(Range { start, end }) = bytes else { return };
        let last = self.last_lines.entry(self.file.line(start)).or_default();
        *last = self.file.line(end.saturating_sub(1)).max(*last);
    }
}

impl Visit for Outline<'_> {
    fn visit_structure(&mut self, structure: &Structure) {
        self.add(structure.span());
        visit::visit_structure(self, structure);
    }

    fn visit_object_item(&mut self, key: &ObjectKey, value: &ObjectValue) {
        self.add(key.span().zip(value.expr().span()).map(|(key, value)| key.start..value.end));
        visit::visit_object_item(self, key, value);
    }

    fn visit_expr(&mut self, expression: &Expression) {
        self.add(expression.span());
        match expression {
            Expression::String(_)
            | Expression::StringTemplate(_)
            | Expression::HeredocTemplate(_) => {
                self.texts.extend(expression.span().map(|bytes| (bytes.start, bytes.end)));
            }
            _ => visit::visit_expr(self, expression),
        }
    }
}
