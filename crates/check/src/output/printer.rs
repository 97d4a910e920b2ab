//! Words a run's outcomes as they come, and counts them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use zoneplan_core::Remedy;

use super::printed::Printed;
use super::sarif::Sarif;
use super::unchecked::Unchecked;
use super::{github, json, text};
use crate::checker::Options;
use crate::finding::{Finding, Level};
use crate::outcome::{About, Outcome};
use crate::summary::{Summary, counted};

/// Further errors in one file most likely share a cause, and would bury the findings.
const ERRORS_SHOWN: usize = 50;

/// A way to print a run. Whatever it has no form for goes to standard error as text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[expect(missing_docs, reason = "clap would add them to the help of --output, which has its own")]
pub enum Output {
    // ZONEPLAN_OUTPUT may have been set for the commands that print tables.
    #[value(alias = "table")]
    Text,
    Json,
    Github,
    Sarif,
}

/// Turns [`Outcome`]s into text. It keeps nothing of a subject.
pub struct Printer {
    output: Output,
    sarif: Sarif,
    escape: fn(&str) -> Cow<'_, str>,
    allow_empty: bool,
    /// Standard output is left to a [`diff`](crate::diff), or to JSON.
    is_out_taken: bool,
    summary: Summary,
    /// Unset if each is printed.
    unchecked: Option<Unchecked>,
    /// The lines that follow it.
    remarks: String,
    errors_by_file: BTreeMap<String, usize>,
}

/// How a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// Everything was checked, and there is no problem.
    Passed,
    /// Everything was checked, and there are problems.
    Problems,
    /// Something could not be checked.
    Errors,
}

impl Printer {
    /// `escape` spells out the characters that would hide text or steer a terminal.
    pub fn new(output: Output, options: &Options, escape: fn(&str) -> Cow<'_, str>) -> Self {
        Self {
            output,
            sarif: Sarif::default(),
            escape,
            allow_empty: options.allow_empty,
            is_out_taken: options.dry_run || matches!(output, Output::Json | Output::Sarif),
            summary: Summary::new(options.replace.keys()),
            unchecked: (matches!(output, Output::Text | Output::Github) && !options.verbose)
                .then(Unchecked::default),
            remarks: String::new(),
            errors_by_file: BTreeMap::new(),
        }
    }

    /// What to print for the next outcome.
    pub fn print(&mut self, mut outcome: Outcome) -> Printed {
        if let Some(unchecked) = &mut self.unchecked {
            outcome.findings.retain(|finding| !unchecked.take(finding));
        }
        self.summary.add(&outcome);
        let (mut printed, mut findings) = (Printed::new(self.escape), outcome.findings);
        if let About::Remark(remark) = &outcome.about {
            self.remarks += &(printed.one_line(remark) + "\n");
        } else if let About::Checked(checked) = outcome.about
            && let Some(response) = checked.response
        {
            json::write(response, &checked.document, &findings, &mut printed);
            findings.retain(|finding| !finding.is_in_response());
        }
        findings.retain(|finding| self.is_shown(finding));
        findings.iter().for_each(|finding| self.write(finding, &mut printed));
        printed
    }

    /// What to print last.
    pub fn finish(&mut self) -> (Printed, Status) {
        let mut printed = Printed::new(self.escape);
        for (file, errors) in std::mem::take(&mut self.errors_by_file) {
            if errors > ERRORS_SHOWN {
                let cause = format!("{file}: {} more are not shown", errors - ERRORS_SHOWN);
                self.write(&Finding::plain(Level::Error, None, cause, None), &mut printed);
            }
        }
        let [problems, errors] = [Level::Problem, Level::Error].map(|it| self.summary.count(it));
        let is_empty =
            self.summary.checked.is_empty() && problems + errors + self.summary.unread == 0;
        let (summary, status) = if is_empty && !self.allow_empty {
            self.write(&no_cluster(self.summary.skipped), &mut printed);
            (String::new(), Status::Errors)
        } else if errors > 0 {
            (self.summary.to_string(), Status::Errors)
        } else {
            (self.summary.to_string(), if problems > 0 { Status::Problems } else { Status::Passed })
        };
        let unchecked = self.unchecked.as_ref().map(|all| all.lines(&printed)).unwrap_or_default();
        let summary = summary + &unchecked + &self.remarks;
        if self.output == Output::Sarif {
            self.sarif.finish(&mut printed);
        }
        if self.is_out_taken {
            printed.err += &summary;
        } else {
            printed.out += &summary;
        }
        (printed, status)
    }

    fn write(&mut self, finding: &Finding, to: &mut Printed) {
        match self.output {
            Output::Text if finding.level != Level::Error && !self.is_out_taken => {
                to.out += &text::render(finding, to)
            }
            Output::Text | Output::Json => to.err += &text::render(finding, to),
            Output::Github => github::write(finding, to),
            Output::Sarif => self.sarif.write(finding, to),
        }
    }

    fn is_shown(&mut self, finding: &Finding) -> bool {
        let Some(span) = finding.span.as_ref().filter(|_| finding.level == Level::Error) else {
            return true;
        };
        let errors = self.errors_by_file.entry(span.file().name().to_owned()).or_default();
        *errors += 1;
        *errors <= ERRORS_SHOWN
    }
}

fn no_cluster(skipped: usize) -> Finding {
    let formats = Vec::from_iter(zoneplan_files::formats().map(|format| format.description));
    let remedies = [
        Remedy::remark(format!("zoneplan reads: {}", formats.join("; "))),
        "Pass --allow-empty if there need be none".into(),
    ];
    let cause = format!("no cluster was found in {}", counted(skipped, "document"));
    Finding::plain(Level::Error, None, cause, remedies)
}
