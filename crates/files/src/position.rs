//! Places in a file, and how much of the text around one is safe to show.

use std::fmt;
use std::ops::Range;

/// Longer lines are generated, and too long to read.
const LONGEST_LINE_SHOWN: usize = 200;

/// Where a value is written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Position {
    /// From 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    pub(crate) start: u32,
    pub(crate) end: u32,
    /// The line of the alias through which the value was reached, or 0.
    pub(crate) alias_line: u32,
}

impl Position {
    pub(crate) const START: Self = Self { line: 1, column: 1, start: 0, end: 0, alias_line: 0 };

    /// The line on which the value is used: its alias's, or else its own.
    pub fn line_of_use(self) -> u32 {
        if self.alias_line > 0 { self.alias_line } else { self.line }
    }

    /// The same place, reached through the alias that `outer` was, if there is one.
    pub(crate) fn through(self, outer: Self) -> Self {
        if outer.alias_line > 0 { Self { alias_line: outer.alias_line, ..self } } else { self }
    }

    /// The same place, however it was reached.
    pub(crate) fn as_written(self) -> Self {
        Self { alias_line: 0, ..self }
    }

    /// The value's bytes, with its quotes. Of a list or a map, only the start is known.
    pub fn bytes(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A value, without space around it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Text {
    /// What it says.
    pub value: String,
    /// Where it is written. For a default, the place that it was left out of.
    pub position: Position,
}

impl Text {
    pub(crate) fn new(value: impl Into<String>, position: Position) -> Self {
        Self { value: value.into(), position }
    }

    /// Whether it says `other`, in any letter case.
    pub fn is(&self, other: &str) -> bool {
        self.value.eq_ignore_ascii_case(other)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.value)
    }
}

/// A value and what stands beside it on its line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Excerpt<'a> {
    /// The line up to the value.
    pub before: &'a str,
    /// The value as it is written.
    pub value: &'a str,
    /// The rest of the line.
    pub after: &'a str,
}

impl<'a> Excerpt<'a> {
    /// The line at `position`, or the value alone if the line is long or holds more than
    /// `extent`: the rest could be a Secret.
    pub(crate) fn of(text: &'a str, position: Position, extent: Position) -> Option<Self> {
        let (extent, Range { start, end }) = (extent.bytes(), position.bytes());
        let value =
            text.get(start..end).filter(|_| extent.contains(&start) && end <= extent.end)?;
        if value.len() > LONGEST_LINE_SHOWN || value.contains(['\n', '\r']) {
            return None;
        }
        let from = text.floor_char_boundary(start.saturating_sub(LONGEST_LINE_SHOWN));
        let to = text.ceil_char_boundary(end + LONGEST_LINE_SHOWN);
        let before = text[from..start].rsplit(['\n', '\r']).next()?;
        let after = text[end..to].split(['\n', '\r']).next()?;

        let leading = &text[(start - before.len()).min(extent.start)..extent.start];
        let trailing =
            text[extent.end..(end + after.len()).max(extent.end)].trim_matches([' ', ',']);
        let has_line_to_itself = leading.trim_matches([' ', '\t', '-']).is_empty()
            && (trailing.is_empty() || trailing.starts_with('#'));
        if has_line_to_itself && before.len() + after.len() < LONGEST_LINE_SHOWN {
            Some(Self { before, value, after })
        } else {
            (!value.is_empty()).then_some(Self { before: "", value, after: "" })
        }
    }
}
