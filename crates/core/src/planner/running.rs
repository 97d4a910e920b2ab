//! Node pools that run, and that a plan leaves as they are.

use super::Draft;
use super::options::Options;
use crate::constraints::{Constraints, Selection, ZoneRequest};
use crate::context::{Context, Scope};
use crate::facts::Unread;
use crate::findings::{Notice, Rule, Verdict};
use crate::names::{Name, ZoneName, list, zone_list};
use crate::outcome::{Action, NodePool};
use crate::region_index::RegionIndex;
use crate::request::{Existing, Hardware, NodeCounts, Pool};
use crate::zone_set::ZoneSet;

/// Without its subnets.
pub(super) fn as_it_is(
    context: &Context<'_>,
    existing: &Existing,
    pool: Option<&Name>,
    action: Action,
) -> NodePool {
    let NodeCounts { min, max } = existing.counts.unwrap_or_default();
    NodePool {
        name: existing.name.clone(),
        pool: pool.cloned(),
        machine_types: context.cluster.types_as_given(existing),
        zones: existing.zones.clone(),
        action,
        resolved_machine_types: Vec::new(),
        subnets: Vec::new(),
        min_nodes: min,
        max_nodes: max,
        max_surge: existing.max_surge,
        spot: existing.spot,
        accelerator: existing.hardware.accelerator.clone(),
        node_config: existing.hardware.config.clone(),
        has_volumes: existing.has_volumes,
    }
}

/// Those of `zones` that are not in `set`, those that have left the region included.
pub(super) fn outside(index: &RegionIndex<'_>, set: ZoneSet, zones: &[ZoneName]) -> Vec<ZoneName> {
    let is_inside = |zone: &ZoneName| index.by_name(zone).is_some_and(|zone| set.contains(zone));
    zones.iter().filter(|zone| !is_inside(zone)).cloned().collect()
}

/// Reports node pools in another region's zones: the request is then about another cluster.
pub(super) fn check_regions(context: &Context<'_>, verdict: &mut Verdict) {
    for Existing { name, pool, zones, .. } in
        context.budget.until_stopped(context.cluster.existing())
    {
        let foreign: Vec<ZoneName> =
            zones.iter().filter(|zone| context.is_foreign(zone)).cloned().collect();
        if !foreign.is_empty() {
            let problem = context.unknown_zones(
                &format!("Node pool {name} is in"),
                pool.as_ref(),
                foreign.clone(),
            );
            verdict.problems.push(problem.at(name, foreign));
        }
    }
}

/// Keeps the members of a pool whose zones cannot be told, with the checks that need no zones.
pub(super) fn keep_unlocated<'a>(pool: &'a Pool, options: &Options<'_>, draft: &mut Draft<'a>) {
    if pool.members.iter().any(|member| member.is_changed) {
        options.check_region(&mut draft.verdict);
    }
    for member in &pool.members {
        let node_pool = options.carry_over(member, false, draft);
        draft.add(node_pool, pool, Some(member));
    }
}

/// Says so if a node pool that stays is where its hardware is no longer offered.
/// `is_looked_up` if a plan would ask about that hardware anyway.
pub(super) fn note_withdrawn(
    context: &Context<'_>,
    existing: &Existing,
    pool: Option<&Name>,
    hardware: &Hardware,
    is_looked_up: bool,
    verdict: &mut Verdict,
) {
    let is_checked = match context.scope {
        Scope::Changes => is_looked_up,
        Scope::Everything => !hardware.machines.is_empty(),
        // There it is a problem.
        Scope::AsWritten { .. } => false,
    };
    if !is_checked {
        return;
    }
    let (index, name) = (&context.index, &existing.name);
    let mut note = |rule, cause, zones| {
        let notice = Notice::new(rule, pool, cause).at(name, zones);
        verdict.notices.push(notice.about(context.cluster.types_of(hardware)));
    };
    if let Some(cause) = context.why_unknown(hardware) {
        return note(
            Rule::OfferingsUnchecked,
            format!("Node pool {name} was not checked: {cause}"),
            Vec::new(),
        );
    }

    let constraints = Constraints::new(context, ZoneRequest::new(hardware, &Selection::ANYWHERE));
    let zones = if context.can_locate(existing) { &existing.zones[..] } else { &[] };
    let lacking = outside(index, constraints.offered(), zones);
    let silent = index.unreachable & index.set_of(zones);
    if !lacking.is_empty() || (!constraints.is_in_region() && index.unreachable.is_empty()) {
        let place = if lacking.is_empty() { index.region.to_string() } else { zone_list(&lacking) };
        let cards =
            hardware.accelerator.iter().map(|cards| format!(" with {cards}")).collect::<String>();
        let types = list(constraints.requested_types());
        let cause = format!(
            "Node pool {name} stays as it is, but {types}{cards} is no longer offered in {place}"
        );
        note(Rule::OfferingWithdrawn, cause, lacking);
    } else if !silent.is_empty() {
        let cause = format!(
            "Node pool {name} was not checked in {}, which did not answer",
            constraints.names(silent)
        );
        note(Rule::OfferingsUnchecked, cause, index.names(silent));
    }
}

/// Says so if a source that is no live cloud does not know where cards are offered.
pub(crate) fn note_unchecked_accelerator(
    context: &Context<'_>,
    pool: Option<&Name>,
    hardware: &Hardware,
    verdict: &mut Verdict,
) {
    if let (Some(cards), Err(cause)) = (&hardware.accelerator, context.facts.cards())
        && *cause != Unread::NotAsked
    {
        let cause = format!("It was not checked where {} is offered: {cause}", cards.model);
        verdict.note(Rule::OfferingsUnchecked, pool, cause);
    }
}
