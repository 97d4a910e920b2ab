//! A plan as a grid: node pools down, zones across.

use std::collections::BTreeSet;

use comfy_table::CellAlignment;

use super::answer::table;
use crate::api;
use crate::invisible::escaped;

const PLACED: &str = "●";
const OFFERED: &str = "·";
const NOT_ASKED: &str = "?";

pub(super) fn draw(plan: &api::PlanPoolsResponse, region: &[api::Zone]) -> String {
    let node_pools = || plan.node_pools.iter().chain(&plan.removals);
    let ordinary = region.iter().filter(|zone| !zone.special).map(|zone| &zone.name);
    let zones = in_order(ordinary.chain(node_pools().flat_map(|node_pool| &node_pool.zones)));
    let has_non_zonal = node_pools().any(|node_pool| node_pool.zones.is_empty());
    let has_counts = node_pools().any(|node_pool| node_pool.max_nodes > 0);

    let mut labels = vec!["NODE POOL", "ACTION", "MACHINE TYPES"];
    labels.extend(has_counts.then_some("NODES"));
    let columns = zones.iter().map(|zone| zone.as_str()).chain(has_non_zonal.then_some("no zone"));
    let mut grid = table(labels.iter().copied().chain(columns));
    let mut has_unasked = false;
    for node_pool in node_pools() {
        let action = node_pool.action().as_str_name().trim_start_matches("ACTION_");
        let mut row = vec![
            escaped(&node_pool.name).into_owned(),
            action.to_ascii_lowercase(),
            hardware(node_pool),
        ];
        row.extend(has_counts.then(|| nodes(node_pool)));
        let marks: Vec<&str> = zones.iter().map(|zone| mark(plan, node_pool, zone)).collect();
        has_unasked |= marks.contains(&NOT_ASKED);
        let marks = marks.into_iter().chain(node_pool.zones.is_empty().then_some(PLACED));
        grid.add_row(row.into_iter().chain(marks.map(str::to_owned)));
    }
    for column in grid.column_iter_mut().skip(labels.len()) {
        column.set_cell_alignment(CellAlignment::Center);
    }

    let unasked = if has_unasked { format!("   {NOT_ASKED} not looked up") } else { String::new() };
    format!("{}\n\n {PLACED} placed   {OFFERED} offered{unasked}", grid.trim_fmt())
}

/// Each zone once, with numbers as numbers and special zones, whose names are longer, last.
pub(super) fn in_order<'a>(zones: impl Iterator<Item = &'a String>) -> Vec<&'a String> {
    let zones: BTreeSet<(usize, &String)> = zones.map(|zone| (zone.len(), zone)).collect();
    zones.into_iter().map(|(_, zone)| zone).collect()
}

fn hardware(node_pool: &api::NodePool) -> String {
    let mut words = node_pool.machine_types.clone();
    words.extend(
        node_pool
            .accelerator
            .iter()
            .map(|accelerators| format!("+ {} x {}", accelerators.count, accelerators.r#type)),
    );
    words.extend(node_pool.spot.then(|| "(spot)".to_owned()));
    words.join(" ")
}

fn nodes(node_pool: &api::NodePool) -> String {
    match (node_pool.min_nodes, node_pool.max_nodes) {
        (_, 0) => String::new(),
        (min, max) if min == max => min.to_string(),
        (min, max) => format!("{min} to {max}"),
    }
}

fn mark(plan: &api::PlanPoolsResponse, node_pool: &api::NodePool, zone: &String) -> &'static str {
    let offers: Option<Vec<&api::ZoneList>> =
        node_pool.machine_types.iter().map(|name| plan.discovered_zones.get(name)).collect();
    match offers {
        _ if node_pool.zones.contains(zone) => PLACED,
        Some(offers) if offers.is_empty() => NOT_ASKED,
        Some(offers) if offers.iter().all(|offer| offer.zones.contains(zone)) => OFFERED,
        Some(_) => "",
        None => NOT_ASKED,
    }
}
