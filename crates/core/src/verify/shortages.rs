//! Nodes that are wanted in a zone with a shortage.

use super::levels::Subject;
use super::owner::Owner;
use crate::capacity::Placed;
use crate::field_path::FieldPath;
use crate::findings::{Finding, Rule, Verdict};
use crate::request::{Existing, Pool};
use crate::resolve::{Listed, Resolved};
use crate::words::zone_list;
use crate::zone_set::ZoneSet;

/// For what may go into the `short` zones, with which `opening` ends.
pub(crate) fn notice(field: FieldPath, opening: &str, listed: Listed, short: ZoneSet) -> Finding {
    Finding::new(Rule::Shortage, field, format!("{opening}, {}", clause(listed, short)))
}

fn clause(listed: Listed, short: ZoneSet) -> String {
    let is_operators = (short - listed.short_by_operator).is_empty();
    format!(
        "where {} reports a shortage",
        if is_operators { "the operator" } else { "the request" }
    )
}

/// A node pool that is written into such a zone.
pub(super) fn check_written(
    subject: &Subject<'_>,
    listed: Listed,
    here: ZoneSet,
    verdict: &mut Verdict,
) {
    let (owner, short) = (subject.owner, here & listed.short);
    if !short.is_empty() && subject.is_held_to(Rule::Shortage) {
        let zones = owner.resolved.index.names(short);
        let cause = format!("{owner} is in {}, {}", zone_list(&zones), clause(listed, short));
        verdict.add(owner.about_zones(Rule::Shortage, cause, zones, subject.types()));
    }
}

/// The node pools that their pools give new nodes there.
pub(super) fn check_planned<'a>(
    resolved: &'a Resolved<'a>,
    placed: &'a [Placed<'a>],
    verdict: &mut Verdict,
) {
    if resolved.avoided.has_shortages() {
        verdict.extend(placed.iter().filter_map(|placed| of_planned(resolved, placed)));
    }
}

fn of_planned<'a>(resolved: &'a Resolved<'a>, placed: &'a Placed<'a>) -> Option<Finding> {
    let (index, pool) = (resolved.index, placed.pool?);
    let listed = resolved.avoided.listed_for(&pool.nodes);
    let (earlier, new) = placed.zones.split_at(placed.earlier_zones());
    let running = placed.existing.filter(|_| !(index.set_of(earlier) & listed.short).is_empty());
    let growth =
        running.filter(|one| resolved.can_locate(one)).and_then(|one| growth(pool, one, placed));
    let short = index.set_of(if growth.is_some() { &placed.zones } else { new }) & listed.short;
    let zones = Some(index.names(short)).filter(|zones| !zones.is_empty())?;

    let owner = Owner::of_placed(resolved, placed);
    let place = format!("{}, {}", zone_list(&zones), clause(listed, short));
    let is_inherited = zones.iter().all(|zone| pool.inherited_zones.contains(zone));
    let cause = match (growth, &pool.replaces) {
        (Some(change), _) => {
            format!("{owner} {change} in {place}, so its new nodes may not launch")
        }
        (None, Some(old)) if is_inherited => {
            format!("{owner} goes into {place}, because it replaces {old}")
        }
        (None, _) => format!("{owner} goes into {place}, because no other zone would do"),
    };
    Some(owner.about_zones(
        Rule::Shortage,
        cause,
        zones,
        placed.types(resolved.cluster).cloned().collect(),
    ))
}

/// Why a running node pool will launch nodes in the zones that it has, if it will.
fn growth(pool: &Pool, existing: &Existing, placed: &Placed<'_>) -> Option<&'static str> {
    if placed.is_changed {
        return Some("changes its machines");
    }
    // One that is checked as it is written has had its notice.
    let wanted = placed.counts.filter(|_| placed.written().is_none())?;
    let (old_zones, zones) = (existing.zones.len() as u32, placed.zones.len() as u32);
    let grows = |old: u32, new: u32| new > old && new.div_ceil(zones) > old / old_zones;
    if pool.size_of(existing).is_some_and(|old| grows(old, wanted.min)) {
        return Some("grows");
    }
    existing.counts().filter(|old| grows(old.max, wanted.max)).map(|_| "raises its maximum")
}
