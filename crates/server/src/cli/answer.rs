//! How a command ends: with an answer on standard output, or with its errors.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use comfy_table::{Table, presets};

use super::messages;
use crate::config::Report;
use crate::invisible::escaped;
use crate::service::Failure;

/// What a command that ran to its end found.
pub(super) enum Answer {
    Yes,
    No,
}

impl Answer {
    /// Prints its text, after the warnings that qualify it. Unset if that fails.
    pub(super) fn print(self, text: impl Display, report: &Report) -> Option<Self> {
        report.print();
        match writeln!(std::io::stdout(), "{}", escaped(&text.to_string())) {
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Some(self),
            written => report.check("standard output", written).map(|()| self),
        }
    }
}

/// A call's answer, or nothing once its failure is recorded, with a line for each bad field.
/// `file` is where its request came from.
pub(super) fn answered<T>(
    result: Result<T, Failure>,
    file: Option<&Path>,
    report: &Report,
) -> Option<T> {
    let record = |failure| match failure {
        Failure::Invalid(violations) => {
            let place = file.map(|file| messages::name(file) + ": ").unwrap_or_default();
            for fault in violations.to_string().lines() {
                report.error(format_args!("{place}{fault}"));
            }
        }
        other => report.error(other),
    };
    result.map_err(record).ok()
}

pub(super) fn table<'a>(header: impl IntoIterator<Item = &'a str>) -> Table {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(Vec::from_iter(header));
    table
}
