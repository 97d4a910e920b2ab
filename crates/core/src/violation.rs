//! Violations in a request, gathered so that the caller learns of all at once.

use std::fmt::{self, Display};
use std::str::FromStr;

use crate::field_path::FieldPath;
use crate::limits;
use crate::names::{InvalidValue, ZoneName, distinct};

/// One bad field.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Violation {
    /// As the API spells it, such as `pools[2].machine_types[0]` or a map's `labels[app]`.
    pub field: String,
    /// The same as data, for finding it in a file.
    pub path: FieldPath,
    /// What is wrong with it.
    pub description: String,
}

/// A request can have hundreds of thousands of violations, and nobody reads more than these.
const MOST_KEPT: usize = 1_000;

/// The bad fields of a request. It keeps the first thousand, and counts the rest.
#[derive(Debug, Clone, Default, PartialEq, Eq, thiserror::Error)]
pub struct Violations {
    kept: Vec<Violation>,
    total: usize,
}

impl Violations {
    /// A request's only violation.
    pub fn of(field: impl Display, description: impl Display) -> Self {
        let mut violations = Self::default();
        violations.add(field, description);
        violations
    }

    /// For a request of more than [`limits::ENTRIES`], of which `field` has the most.
    pub fn of_too_many_entries(field: &str, entries: usize) -> Self {
        let most = limits::ENTRIES;
        let description = format_args!(
            "brings the request's lists to {entries} entries in all, more than the limit of {most}"
        );
        Self::of(field, description)
    }

    /// Records a violation.
    pub fn add(&mut self, field: impl Display, description: impl Display) {
        self.total += 1;
        if self.kept.len() < MOST_KEPT {
            let (field, description) = (field.to_string(), description.to_string());
            self.kept.push(Violation { path: FieldPath::parse(&field), field, description });
        }
    }

    /// Parses a field, or records why it cannot be parsed.
    pub fn parse<T: FromStr<Err = InvalidValue>>(
        &mut self,
        field: impl Display,
        text: &str,
    ) -> Option<T> {
        text.parse().map_err(|error| self.add(field, error)).ok()
    }

    /// As [`parse`](Self::parse), for a field that may be left blank.
    pub fn optional<T: FromStr<Err = InvalidValue>>(
        &mut self,
        field: impl Display,
        text: &str,
    ) -> Option<T> {
        if text.trim().is_empty() { None } else { self.parse(field, text) }
    }

    /// As [`parse`](Self::parse), for a list of [at most](Self::at_most) so many entries.
    pub(crate) fn parse_all<T: FromStr<Err = InvalidValue>>(
        &mut self,
        field: impl Display,
        texts: &[String],
        most: usize,
    ) -> Vec<T> {
        let texts = self.at_most(&field, texts, most).iter().enumerate();
        texts.filter_map(|(at, text)| self.parse(format_args!("{field}[{at}]"), text)).collect()
    }

    /// The value of another check, or nothing once its violations are recorded here.
    pub fn absorb<T>(&mut self, checked: Result<T, Self>) -> Option<T> {
        let record = |other: Self| {
            self.total += other.total;
            self.kept.extend(other.kept.into_iter().take(MOST_KEPT - self.kept.len()));
        };
        checked.map_err(record).ok()
    }

    /// The entries, or none of them if there are too many to be worth reading.
    pub fn at_most<'a, T>(
        &mut self,
        field: impl Display,
        entries: &'a [T],
        most: usize,
    ) -> &'a [T] {
        if entries.len() <= most {
            return entries;
        }
        self.add(
            field,
            format_args!("has {} entries, more than the limit of {most}", entries.len()),
        );
        &[]
    }

    /// `value`, if nothing was recorded. A check that gave no value has recorded why.
    pub fn finish<T>(self, value: Option<T>) -> Result<T, Self> {
        value.filter(|_| self.total == 0).ok_or(self)
    }

    /// The same violations, in a request that is the field `parent` of another.
    #[must_use]
    pub fn within(self, parent: &str) -> Self {
        self.moved(&FieldPath::default(), &FieldPath::parse(parent))
    }

    /// The same violations, with those within the field `from` in the same places of `to`.
    #[must_use]
    pub fn moved(mut self, from: &FieldPath, to: &FieldPath) -> Self {
        for violation in &mut self.kept {
            if let Some(path) = violation.path.moved(from, to) {
                (violation.field, violation.path) = (path.to_string(), path);
            }
        }
        self
    }

    /// For the cluster that runs, whose node pools the API calls `before`.
    pub(crate) fn in_before(self) -> Self {
        let before = FieldPath::new("before");
        self.within("before").moved(&before.key("existing"), &before)
    }

    /// The first thousand violations, in the order in which they were found.
    pub fn as_slice(&self) -> &[Violation] {
        &self.kept
    }

    /// How many violations there are, with those that were not kept.
    pub fn total(&self) -> usize {
        self.total
    }

    /// Reads entries such as `"1, 2,3"` into zones, in order and each once.
    pub(crate) fn zones(&mut self, field: impl Display, entries: &[String]) -> Vec<ZoneName> {
        let mut zones = Vec::new();
        let listed = entries.iter().enumerate().flat_map(|(index, entry)| {
            entry.split(',').filter(|text| !text.trim().is_empty()).map(move |text| (index, text))
        });
        for (seen, (index, text)) in listed.enumerate() {
            if seen == limits::ZONES {
                self.add(field, format_args!("has more than the limit of {} zones", limits::ZONES));
                break;
            }
            zones.extend(self.parse::<ZoneName>(format_args!("{field}[{index}]"), text));
        }
        distinct(zones)
    }
}

impl Display for Violation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.field, self.description)
    }
}

impl Display for Violations {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.kept.iter().map(Violation::to_string).collect();
        formatter.write_str(&lines.join("\n"))?;
        match self.total - self.kept.len() {
            0 => Ok(()),
            more => write!(formatter, "\nand {more} more"),
        }
    }
}
