//! Notices for the node pools that need new nodes in a zone with a shortage.

use std::collections::BTreeSet;

use super::Draft;
use crate::context::Context;
use crate::findings::{Notice, Rule};
use crate::names::{list, zone_list};
use crate::placed::Placed;
use crate::request::{Existing, Pool};

impl Draft<'_> {
    pub(super) fn note_shortages(&mut self) {
        let Context { avoided, index, .. } = self.context;
        if !avoided.unmatched.is_empty() {
            let zones: BTreeSet<_> = avoided.unmatched.iter().copied().cloned().collect();
            let cause = format!(
                "The shortage in {} matches no zone of region {}",
                list(&zones),
                index.region
            );
            let notice = Notice::new(Rule::Unmatched, None, cause);
            self.verdict.notices.push(Notice { zones: Vec::from_iter(zones), ..notice });
        }
        if avoided.has_shortages() {
            let notices = self.placed.iter().filter_map(|placed| notice(self.context, placed));
            self.verdict.notices.extend(notices);
        }
    }
}

fn notice(context: &Context<'_>, placed: &Placed<'_>) -> Option<Notice> {
    let (index, pool, node_pool) = (&context.index, placed.pool?, &placed.node_pool);
    let listed = context.avoided.listed_for(&pool.hardware);
    let (earlier, new) = node_pool.zones.split_at(placed.earlier_zones());
    let running = placed.existing.filter(|_| !(index.set_of(earlier) & listed.short).is_empty());
    let growth = running.and_then(|existing| growth(context, pool, existing, placed));
    let short = index.set_of(if growth.is_some() { &node_pool.zones } else { new }) & listed.short;
    if short.is_empty() {
        return None;
    }

    let (name, zones, whose) = (&node_pool.name, index.names(short), listed.reporter(short));
    let place = format!("{}, where {whose} reports a shortage", zone_list(&zones));
    let is_inherited = zones.iter().all(|zone| pool.inherited_zones.contains(zone));
    let cause = match (growth, &pool.replaces) {
        (Some(change), _) => {
            format!("Node pool {name} {change} in {place}, so its new nodes may not launch")
        }
        (None, Some(old)) if is_inherited => {
            format!("Node pool {name} goes into {place}, because it replaces {old}")
        }
        (None, _) => format!("Node pool {name} goes into {place}, because no other zone would do"),
    };
    let notice = Notice::new(Rule::Shortage, Some(&pool.name), cause);
    Some(notice.at(name, zones).about(node_pool.machine_types.clone()))
}

/// Why a running node pool will launch nodes in the zones that it has, if it will.
fn growth(
    context: &Context<'_>,
    pool: &Pool,
    existing: &Existing,
    placed: &Placed<'_>,
) -> Option<&'static str> {
    if !context.can_locate(existing) {
        return None;
    }
    if placed.is_changed {
        return Some("changes its machines");
    }
    // A check reports every node pool that it finds in such a zone.
    let wanted = placed.counts.filter(|_| !context.scope.is_as_written())?;
    let (old_zones, zones) = (existing.zones.len() as u32, placed.node_pool.zones.len() as u32);
    let grows = |old: u32, new: u32| new > old && new.div_ceil(zones) > old / old_zones;
    if pool.nodes_of(existing).is_some_and(|old| grows(old, wanted.min)) {
        return Some("grows");
    }
    existing.counts.filter(|old| grows(old.max, wanted.max)).map(|_| "raises its maximum")
}
