//! SARIF 2.1.0, for code scanning. Results are written as they come, and all else after them.

use serde_json::json;
use serde_sarif::sarif::{
    self, ArtifactLocation, Invocation, Location, LogicalLocation, Message,
    MultiformatMessageString, Notification, PhysicalLocation, Region, ReportingConfiguration,
    ReportingDescriptor, ResultLevel, Tool, ToolComponent,
};
use zoneplan_core::Rule;
use zoneplan_files::Span;

use super::printed::{Printed, end_column, plain_path, sentences};
use super::text;
use crate::finding::{Finding, Level};
use crate::rules;

const OPENING: &str = r#"{"version":"2.1.0","$schema":"https://json.schemastore.org/sarif-2.1.0.json","runs":[{"columnKind":"unicodeCodePoints","results":["#;

#[derive(Default)]
pub(super) struct Sarif {
    is_open: bool,
    has_errors: bool,
    /// Errors and fixes, which are about the run and break no rule.
    notifications: Vec<Notification>,
}

impl Sarif {
    pub(super) fn write(&mut self, finding: &Finding, to: &mut Printed) {
        let message = message(&Vec::from_iter(sentences(finding)).join(" "));
        let locations = Vec::from_iter(finding.span.iter().map(location));
        let Some(rule) = finding.rule() else {
            self.has_errors |= finding.level == Level::Error;
            let notification = Notification::builder().message(message).locations(locations);
            self.notifications.push(notification.level(json!(level(finding.level))).build());
            // Code scanning hides these, so the job's log gets them too.
            return to.err += &text::render(finding, to);
        };
        let related = finding.related.iter().zip(0..).map(|((span, label), id)| Location {
            id: Some(id),
            message: Some(self::message(label)),
            ..location(span)
        });
        let result = sarif::Result::builder()
            .rule_id(rule.name())
            .level(level(finding.level))
            .message(message)
            .locations(locations)
            .related_locations(Vec::from_iter(related));
        to.out += if std::mem::replace(&mut self.is_open, true) { "," } else { OPENING };
        to.out.push('\n');
        to.json(&result.build());
    }

    pub(super) fn finish(&mut self, to: &mut Printed) {
        let driver = ToolComponent::builder()
            .name("zoneplan")
            .version(env!("CARGO_PKG_VERSION"))
            .rules(Vec::from_iter(Rule::ALL.iter().copied().map(descriptor)));
        let invocation = Invocation::builder()
            .execution_successful(!self.has_errors)
            .tool_execution_notifications(std::mem::take(&mut self.notifications));
        to.out += if self.is_open { "" } else { OPENING };
        to.out += "\n],\"tool\":";
        to.json(&Tool::builder().driver(driver.build()).build());
        to.out += ",\n\"invocations\":";
        to.json(&[invocation.build()]);
        to.out += "}]}\n";
    }
}

fn level(level: Level) -> ResultLevel {
    if level.fails() { ResultLevel::Error } else { ResultLevel::Note }
}

fn descriptor(rule: Rule) -> ReportingDescriptor {
    let text = |text: &str| MultiformatMessageString::builder().text(literal(text)).build();
    let usual = ReportingConfiguration::builder().level(json!(level(Level::of(rule))));
    ReportingDescriptor::builder()
        .id(rule.name())
        .short_description(text(rules::headline(rule)))
        .full_description(text(rule.explanation()))
        .help(text(&rules::explain_rule(rule)))
        .default_configuration(usual.build())
        .build()
}

fn location(span: &Span) -> Location {
    let file = ArtifactLocation::builder().uri(uri(span.file().name())).build();
    let region = match span.position() {
        Some(position) => Region {
            end_column: end_column(span).map(i64::from),
            ..Region::builder().start_line(position.line).start_column(position.column).build()
        },
        // Code scanning asks for a line.
        None => Region::builder().start_line(1).build(),
    };
    let physical = PhysicalLocation::builder().artifact_location(file).region(region).build();
    let logical = |address| vec![LogicalLocation::builder().fully_qualified_name(address).build()];
    Location {
        logical_locations: span.address().map(logical),
        ..Location::builder().physical_location(physical).build()
    }
}

fn message(text: &str) -> Message {
    Message::builder().text(literal(text)).build()
}

/// In SARIF's text, brackets make a link and braces a placeholder.
fn literal(text: &str) -> String {
    let text = text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    text.replace('{', "{{").replace('}', "}}")
}

fn uri(name: &str) -> String {
    let mut uri = String::from(if name.starts_with('/') { "file://" } else { "" });
    for byte in plain_path(name).bytes() {
        match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            true => uri.push(byte.into()),
            false => uri += &format!("%{byte:02X}"),
        }
    }
    uri
}
