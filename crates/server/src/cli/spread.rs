//! `zoneplan spread`.

use super::answer::{Answer, answered};
use super::args::{SpreadOutput, Spreading};
use super::messages;
use crate::api;
use crate::config::Report;
use crate::service::Providers;

pub(super) fn run(asked: &Spreading, providers: &Providers, report: &Report) -> Option<Answer> {
    let request = messages::read(&asked.file, report)?;
    let spread = answered(providers.plan_spread(request), Some(&asked.file), report)?;
    let text = match asked.output {
        SpreadOutput::Json => asked.json.pretty(&spread),
        SpreadOutput::Yaml => yaml(&spread, report)?,
    };
    let answer = Answer::Yes.print(text, report)?;
    // Standard output holds only the groups, since scripts paste it into manifests.
    if let (SpreadOutput::Yaml, Some(left)) = (asked.output, spread.replicas_after_zone_loss) {
        let all: u32 = spread.groups.iter().map(|group| group.replicas).sum();
        eprintln!("note: {left} of {all} replica(s) outlive the loss of the fullest zone");
    }
    Some(answer)
}

/// A document for each group, under a comment with its name and size.
fn yaml(spread: &api::PlanSpreadResponse, report: &Report) -> Option<String> {
    let mut documents = Vec::new();
    for group in &spread.groups {
        let json = messages::Json::default().value(group);
        let rules = report.check("YAML", serde_saphyr::to_string(&json["podSpec"]))?;
        let name = if group.name.is_empty() { "the workload" } else { &group.name };
        documents.push(format!("# {name}: {} replica(s)\n{}", group.replicas, rules.trim_end()));
    }
    Some(documents.join("\n---\n"))
}
