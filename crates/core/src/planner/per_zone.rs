//! A pool that is one node pool for each zone.

use std::collections::BTreeSet;

use super::Draft;
use super::membership::Membership;
use super::options::Options;
use crate::findings::{Remedy, Rule, Verdict};
use crate::names::{Name, ZoneName, list};
use crate::naming::{self, Naming};
use crate::outcome::NodePool;
use crate::request::{Member, PerZoneSpec, Pool};

pub(super) fn lay_out<'a>(
    pool: &'a Pool,
    options: &Options<'_>,
    layout: PerZoneSpec,
    draft: &mut Draft<'a>,
) {
    let ideal = Membership::new(pool, options, layout, true, &draft.taken);
    let (membership, withheld) = if layout.allow_replacement || pool.members.is_empty() {
        (ideal, None)
    } else {
        (Membership::new(pool, options, layout, false, &draft.taken), Some(ideal))
    };

    for member in &membership.dropped {
        if member.node_pool.pool.is_some() || layout.allow_replacement {
            draft.remove(&member.node_pool, Some(&pool.name));
        } else {
            draft.released.push((&member.node_pool, &pool.name));
        }
    }
    for member in &membership.kept {
        options.cluster().removals.refuse(&member.node_pool.name, pool, &mut draft.violations);
    }

    let changes =
        !membership.new.is_empty() || membership.kept.iter().any(|member| member.is_changed);
    if changes && !options.check_region(&mut draft.verdict) {
        return;
    }
    let zones = membership.new.iter().flat_map(|(_, zone)| zone);
    let inherited = Vec::from_iter(zones.filter(|zone| options.inherited.contains(zone)).cloned());
    options.check_inherited_zones(&inherited, draft);
    let kept = membership
        .kept
        .iter()
        .map(|&member| (options.carry_over(member, false, draft), Some(member)));
    let new = membership
        .new
        .iter()
        .map(|(name, zone)| (options.create(name.clone(), Vec::from_iter(zone.clone())), None));
    let mut node_pools: Vec<(NodePool, Option<&Member>)> = kept.chain(new).collect();
    if !check_zonal(options, layout, &membership, withheld.as_ref(), &mut draft.verdict) {
        return;
    }
    note_compromises(options, layout, &membership, withheld.as_ref(), &mut draft.verdict);

    node_pools.sort_by_cached_key(|(node_pool, _)| {
        let goes_last = layout.naming != Naming::Slot && node_pool.zones.is_empty();
        (
            goes_last,
            naming::number(&pool.name, &node_pool.name).unwrap_or(usize::MAX),
            node_pool.name.clone(),
        )
    });
    let first = draft.placed.len();
    for (node_pool, member) in node_pools {
        draft.add(node_pool, pool, member);
    }
    if options.shares_zones() {
        offer_to_move(options, &membership, first, draft);
    }
}

/// Records which of the new node pools, from `first` on, could as well be in other zones.
fn offer_to_move(
    options: &Options<'_>,
    membership: &Membership<'_>,
    first: usize,
    draft: &mut Draft<'_>,
) {
    let index = options.index();
    let new = membership.new.iter().flat_map(|(_, zone)| zone);
    let chosen = index.set_of(new.filter(|zone| !options.inherited.contains(zone)));
    let (_, demand) = options.demand(index.set_of(membership.zones()) - chosen, chosen.len());
    if (1..demand.zones.len()).contains(&demand.count) {
        draft.movable.push(demand);
        for placed in &mut draft.placed[first..] {
            placed.is_movable = !(index.set_of(&placed.node_pool.zones) & demand.zones).is_empty();
        }
    }
}

/// Reports a membership with too few zonal node pools. `withheld` is what replacement would make of it.
fn check_zonal(
    options: &Options<'_>,
    layout: PerZoneSpec,
    membership: &Membership<'_>,
    withheld: Option<&Membership<'_>>,
    verdict: &mut Verdict,
) -> bool {
    let (pool, zonal) = (options.pool, membership.zones().count());
    let may_fill = options.cluster().fills_with_non_zonal()
        || layout.non_zonal
        || membership.kept.iter().any(|member| !member.node_pool.is_zonal());
    let required = if may_fill { pool.required_zones } else { pool.node_pool_count() };
    if zonal >= required {
        return true;
    }
    let problem = if withheld.is_some_and(|ideal| ideal.zones().count() >= required) {
        let cause = format!("Pool {} needs {required} zonal node pools and has {zonal}", pool.name);
        options
            .problem(Rule::RequiresReplacement, cause, options.usable)
            .remedy("Set allow_replacement to replace its non-zonal ones")
    } else {
        let held = membership.kept.iter().flat_map(|member| &member.node_pool.zones);
        options.too_few_zones(options.index().set_of(held), required)
    };
    verdict.problems.push(problem);
    false
}

fn note_compromises(
    options: &Options<'_>,
    layout: PerZoneSpec,
    membership: &Membership<'_>,
    withheld: Option<&Membership<'_>>,
    verdict: &mut Verdict,
) {
    let pool = &options.pool.name;
    let zones: Vec<&ZoneName> = membership.zones().collect();
    let non_zonal = options.pool.node_pool_count() - zones.len();
    if non_zonal > 0 && !layout.non_zonal {
        let cause = format!(
            "Pool {pool} has {} zonal node pool(s), so {non_zonal} non-zonal fill it up",
            zones.len()
        );
        verdict.notices.push(options.notice(Rule::NonZonalFill, cause));
    }
    options.note_if_fewer_zones(zones.len(), verdict);
    let distinct = BTreeSet::from_iter(&zones).len();
    if distinct < zones.len() {
        let cause = format!(
            "Pool {pool} keeps {} zonal node pools in only {distinct} zone(s)",
            zones.len()
        );
        verdict.notices.push(options.notice(Rule::ZonesRetained, cause));
    }

    if let Some(ideal) = withheld.filter(|ideal| ideal.kept.len() < membership.kept.len()) {
        let kept =
            |name: &Name| membership.kept.iter().any(|member| member.node_pool.name == *name);
        let old = list(
            ideal.dropped.iter().map(|member| &member.node_pool.name).filter(|name| kept(name)),
        );
        let new = list(
            ideal.new.iter().filter(|new| !membership.new.contains(new)).map(|(name, _)| name),
        );
        let notice = options.notice(Rule::ZonesRetained, format!("Pool {pool} keeps {old}"));
        let remark = format!("With allow_replacement, the plan would create {new} instead");
        verdict.notices.push(notice.remedy(Remedy::Remark(remark)));
    } else {
        for member in &membership.kept {
            options.note_ruled_out(member, verdict);
        }
    }
}
