//! Text on its way out, and the wording that several outputs share.

use std::borrow::Cow;

use zoneplan_core::Remedy;
use zoneplan_files::Span;

use crate::finding::Finding;

/// Text that is ready to be written.
#[derive(Debug)]
#[must_use]
pub struct Printed {
    /// For standard output.
    pub out: String,
    /// For standard error.
    pub err: String,
    pub(super) escape: fn(&str) -> Cow<'_, str>,
}

impl Printed {
    pub(super) fn new(escape: fn(&str) -> Cow<'_, str>) -> Self {
        Self { out: String::new(), err: String::new(), escape }
    }

    /// A user's text, so that it can neither start a line of its own nor steer the terminal.
    pub(super) fn one_line(&self, text: &str) -> String {
        (self.escape)(text).replace('\n', "\\n").replace('\r', "\\r").replace('\t', " ")
    }

    pub(super) fn json(&mut self, value: &impl serde::Serialize) {
        let json = serde_json::to_string(value).expect("every key is a string");
        self.out += &(self.escape)(&json);
    }
}

/// The cause, with the cluster that it is in.
pub(super) fn title(finding: &Finding) -> String {
    let (cause, _) = finding.cause_and_remedies();
    match &finding.cluster {
        Some(cluster) => format!("{cluster}: {cause}"),
        None => cause.to_owned(),
    }
}

/// All that a finding says, for an output that has one text for it.
pub(super) fn sentences(finding: &Finding) -> impl Iterator<Item = String> {
    let (_, remedies) = finding.cause_and_remedies();
    let remedies = Remedy::in_a_row(remedies).map(Cow::into_owned);
    let not_fixed = finding.not_fixed.iter().map(|why| format!("Not fixed: {why}"));
    [title(finding)].into_iter().chain(remedies).chain(not_fixed).map(|sentence| sentence + ".")
}

/// A file's name as tools want it, from the top of a repository.
pub(crate) fn plain_path(name: &str) -> &str {
    name.trim_start_matches("./")
}

/// The column after a span's last, where it is a short value on one line.
pub(super) fn end_column(span: &Span) -> Option<u32> {
    Some(span.position()?.column + span.excerpt()?.value.chars().count() as u32)
}
