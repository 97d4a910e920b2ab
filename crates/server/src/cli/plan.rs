//! `zoneplan plan`.

use super::answer::{Answer, answered, table};
use super::args::{Output, Question};
use super::{grid, machines, messages};
use crate::api;
use crate::config::{Loader, Report};
use crate::invisible::escaped;
use crate::service::{Deadline, Failure};

/// For each problem and shortage, unless the file asks for another number.
const ALTERNATIVES: u32 = 3;

pub(super) async fn run(
    question: &Question,
    mut loader: Loader,
    report: &Report,
) -> Option<Answer> {
    let cluster: Option<api::Cluster> = messages::read(&question.file, report);
    let (providers, mut cluster) = (loader.load(report).await?, cluster?);
    if cluster.max_alternatives == 0 {
        cluster.max_alternatives = ALTERNATIVES;
    }

    let planned = providers.plan_pools(cluster.clone(), Deadline::default()).await;
    if let Err(Failure::Unplaceable { answer, .. }) = &planned {
        return Answer::No.print(refusal(answer, question), report);
    }
    let file = Some(&*question.file);
    let plan = answered(planned, file, report)?;
    let text = match question.output {
        Output::Json => question.json.pretty(&plan),
        Output::Table => {
            let region = answered(providers.zones_of(cluster.clone()).await, file, report)?;
            describe(&cluster, &plan, &region)
        }
    };
    Answer::Yes.print(text, report)
}

fn refusal(verdict: &api::ValidatePoolsResponse, question: &Question) -> String {
    if question.output == Output::Table {
        let lines = verdict.problems.iter().map(explain).chain(verdict.notices.iter().map(notice));
        return Vec::from_iter(lines).join("\n");
    }
    // It always has `valid`, which is what a script looks for.
    let mut json = question.json.value(verdict);
    json["valid"] = verdict.valid.into();
    format!("{json:#}")
}

fn explain(problem: &api::Problem) -> String {
    let mut lines = vec![format!("problem: {}", problem.message)];
    if problem.reason() == api::ProblemReason::TooFewZones {
        lines.extend(problem.unusable_zones.iter().map(|(zone, why)| format!("{zone}: {why}")));
    }
    lines.extend(problem.alternatives.iter().map(instead));
    lines.join("\n  ")
}

fn notice(notice: &api::Notice) -> String {
    let mut lines = vec![format!("notice: {}", notice.message)];
    lines.extend(notice.alternatives.iter().map(instead));
    lines.join("\n  ")
}

fn instead(offering: &api::MachineOffering) -> String {
    let zones =
        if offering.zones.is_empty() { "no zone".to_owned() } else { offering.zones.join(", ") };
    format!("instead: {} ({}) in {zones}", offering.machine_type, machines::size(offering))
}

fn describe(cluster: &api::Cluster, plan: &api::PlanPoolsResponse, region: &[api::Zone]) -> String {
    let mut parts = vec![grid::draw(plan, region)];
    if region.iter().any(|zone| zone.name == zone.id) {
        parts.push("note: Zones go by their IDs, since each account has its own names for them. Pass --zone-ids to see yours.".to_owned());
    }
    parts.extend(unchecked_main_pool(cluster, plan).map(|name| {
        format!("note: The main pool {name} is unchanged, so it was not checked. `zoneplan check` checks it.")
    }));
    parts.extend(plan.notices.iter().map(notice));
    parts.extend(
        subnets(plan).into_iter().chain(quotas(&plan.quotas)).map(|table| format!("\n{table}")),
    );
    parts.join("\n")
}

fn unchecked_main_pool<'a>(
    cluster: &'a api::Cluster,
    plan: &api::PlanPoolsResponse,
) -> Option<&'a str> {
    let main = cluster.pools.iter().find(|pool| pool.main && pool.per_zone.is_none())?;
    let is_looked_up = |name: &String| plan.discovered_zones.contains_key(name.trim());
    let name = Some(main.name.trim()).filter(|_| !main.machine_types.iter().all(is_looked_up))?;
    let is_kept = |node_pool: &api::NodePool| {
        node_pool.pool == name && node_pool.action() == api::Action::Keep
    };
    plan.node_pools.iter().any(is_kept).then_some(name)
}

fn subnets(plan: &api::PlanPoolsResponse) -> Option<String> {
    let mut list = table(["NODE POOL", "SUBNETS"]);
    for node_pool in plan.node_pools.iter().filter(|node_pool| !node_pool.subnets.is_empty()) {
        list.add_row(
            [&node_pool.name, &node_pool.subnets.join(" ")].map(|text| escaped(text).into_owned()),
        );
    }
    (!list.is_empty()).then(|| list.trim_fmt())
}

fn quotas(quotas: &[api::Quota]) -> Option<String> {
    let mut list = table(["QUOTA", "LIMIT", "IN USE", "NEEDED", "AT MAX", "NAME", "UNIT"]);
    for api::Quota { id, name, limit, used, needed, needed_at_max, unit } in quotas {
        let figures = [limit, used, needed, needed_at_max].map(u32::to_string);
        list.add_row([id].into_iter().chain(&figures).chain([name, unit]));
    }
    (!list.is_empty()).then(|| list.trim_fmt())
}
