//! A line for each subject: the API's response, with the places of its findings.

use serde_json::Value;
use zoneplan_files::Span;

use super::printed::Printed;
use crate::finding::{Finding, Level};

/// `response` has the findings in the order of `findings`, each in the list that the core put it in.
pub(super) fn write(mut response: Value, document: &Span, findings: &[Finding], to: &mut Printed) {
    let [mut problems, mut notices] = ["problems", "notices"].map(|list| {
        let entries = response.get_mut(list).and_then(Value::as_array_mut);
        entries.map(std::mem::take).unwrap_or_default().into_iter()
    });
    for finding in findings.iter().filter(|finding| finding.is_in_response()) {
        let list = if finding.problem().is_some() { &mut problems } else { &mut notices };
        if let Some(entry) = list.next() {
            add(&mut response, entry, finding, document);
        }
    }
    response["valid"] = findings.iter().all(|finding| finding.level != Level::Problem).into();
    response["file"] = document.file().name().into();
    if let Some(position) = document.position() {
        response["line"] = position.line.into();
    }
    to.json(&response);
    to.out.push('\n');
}

fn add(response: &mut Value, mut entry: Value, finding: &Finding, document: &Span) {
    if let Some((line, column)) = finding.line_and_column() {
        (entry["line"], entry["column"]) = (line.into(), column.into());
    }
    let span = finding.span.as_ref();
    let file = span.map(|span| span.file().name()).filter(|name| *name != document.file().name());
    let more = [
        ("file", file),
        ("address", span.and_then(Span::address)),
        ("notFixed", finding.not_fixed.as_deref()),
    ];
    for (key, text) in more {
        if let Some(text) = text {
            entry[key] = text.into();
        }
    }
    let is_problem = finding.level == Level::Problem;
    if let Some(fields) = entry.as_object_mut().filter(|_| is_problem) {
        // A notice that was made a problem has a field that no problem has.
        fields.remove("kind");
    }
    match &mut response[if is_problem { "problems" } else { "notices" }] {
        Value::Array(list) => list.push(entry),
        absent => *absent = vec![entry].into(),
    }
}
