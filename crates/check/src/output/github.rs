//! Workflow commands, which GitHub Actions shows as annotations on a pull request's lines.

use super::printed::{Printed, end_column, plain_path, sentences};
use crate::finding::Finding;

pub(super) fn write(finding: &Finding, to: &mut Printed) {
    let command = if finding.level.fails() { "error" } else { "notice" };
    let what = finding.rule().map_or(finding.level.word(), |rule| rule.name());
    let (mut properties, mut place) = (format!("title=zoneplan {what}"), String::new());
    if let Some(span) = &finding.span {
        let file = plain_path(span.file().name());
        properties += &format!(",file={}", property(file));
        // The job's log shows only the message.
        place = format!("{file}:");
        if let Some((line, column)) = finding.line_and_column() {
            properties += &format!(",line={line},col={column}");
            properties.extend(end_column(span).map(|end| format!(",endColumn={end}")));
            place += &format!("{line}:{column}:");
        }
        place.extend(span.address().map(|address| format!("{address}:")));
        place.push(' ');
    }
    // The log prints a message's line ends, so only those between its sentences are kept.
    let lines: Vec<String> = sentences(finding).map(|sentence| to.one_line(&sentence)).collect();
    let message = data(&(to.one_line(&place) + &lines.join("\n")));
    let line = format!("::{command} {properties}::{message}\n");
    to.out += &(to.escape)(&line);
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
