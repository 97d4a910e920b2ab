//! A pool that is one node pool for each zone.

use std::collections::BTreeSet;

use super::Draft;
use super::lineup::Lineup;
use super::options::Options;
use crate::names::{Name, ZoneName, list};
use crate::naming::{self, Naming};
use crate::outcome::{NoticeKind, ProblemReason, Verdict};
use crate::request::PerZoneSpec;

pub(super) fn lay_out(options: &Options<'_>, layout: PerZoneSpec, draft: &mut Draft<'_>) {
    let pool = options.pool;
    let ideal = Lineup::new(options, layout, true, &draft.taken);
    let (lineup, withheld) = if layout.allow_replacement || pool.members.is_empty() {
        (ideal, None)
    } else {
        (Lineup::new(options, layout, false, &draft.taken), Some(ideal))
    };

    for member in &lineup.dropped {
        if member.node_pool.pool.is_some() || layout.allow_replacement {
            draft.remove(&member.node_pool, Some(&pool.name));
        } else {
            draft.released.push(member.node_pool.clone());
        }
    }
    for member in &lineup.kept {
        options.cluster.removals.refuse(&member.node_pool.name, pool, &mut draft.violations);
    }

    let verdict = &mut draft.verdict;
    let changes = !lineup.new.is_empty() || lineup.kept.iter().any(|member| member.retyped);
    if changes && !options.check_region(verdict) {
        return;
    }
    let kept = lineup.kept.iter().map(|member| options.carry_over(member, false, verdict));
    let new = lineup
        .new
        .iter()
        .map(|(name, zone)| options.create(name.clone(), Vec::from_iter(zone.clone())));
    let mut node_pools: Vec<_> = kept.chain(new).collect();
    node_pools.sort_by_cached_key(|node_pool| {
        let goes_last = layout.naming != Naming::Slot && node_pool.zones.is_empty();
        (
            goes_last,
            naming::number(&pool.name, &node_pool.name).unwrap_or(usize::MAX),
            node_pool.name.clone(),
        )
    });
    draft.node_pools.extend(node_pools);

    if check_zonal(options, &lineup, withheld.as_ref(), verdict) {
        note_compromises(options, layout, &lineup, withheld.as_ref(), verdict);
    }
}

/// Reports a lineup with too few zonal node pools. `withheld` is what replacement would make of it.
fn check_zonal(
    options: &Options<'_>,
    lineup: &Lineup<'_>,
    withheld: Option<&Lineup<'_>>,
    verdict: &mut Verdict,
) -> bool {
    let (pool, required) = (&options.pool.name, options.pool.required_zones);
    let zonal = lineup.zones().count();
    if zonal >= required {
        return true;
    }
    let problem = if withheld.is_some_and(|ideal| ideal.zones().count() >= required) {
        let message = format!(
            "Pool {pool} needs {required} zonal node pools and has {zonal}. Set allow_replacement to replace its non-zonal ones."
        );
        options.problem(ProblemReason::RequiresReplacement, message, options.usable())
    } else {
        let held = lineup.kept.iter().flat_map(|member| &member.node_pool.zones);
        options.too_few_zones(options.site.set_of(held))
    };
    verdict.problems.push(problem);
    false
}

fn note_compromises(
    options: &Options<'_>,
    layout: PerZoneSpec,
    lineup: &Lineup<'_>,
    withheld: Option<&Lineup<'_>>,
    verdict: &mut Verdict,
) {
    let pool = &options.pool.name;
    let zones: Vec<&ZoneName> = lineup.zones().collect();
    let non_zonal = options.pool.node_pool_count() - zones.len();
    if non_zonal > 0 && !layout.non_zonal {
        let message = format!(
            "Pool {pool} has {} zonal node pool(s), so {non_zonal} non-zonal fill it up.",
            zones.len()
        );
        options.note(NoticeKind::NonZonalFill, message, verdict);
    }
    options.note_if_fewer_zones(zones.len(), verdict);
    let distinct = BTreeSet::from_iter(&zones).len();
    if distinct < zones.len() {
        let message = format!(
            "Pool {pool} keeps {} zonal node pools in only {distinct} zone(s).",
            zones.len()
        );
        options.note(NoticeKind::ZonesRetained, message, verdict);
    }

    if let Some(ideal) = withheld.filter(|ideal| ideal.kept.len() < lineup.kept.len()) {
        let kept = |name: &Name| lineup.kept.iter().any(|member| member.node_pool.name == *name);
        let old = list(
            ideal.dropped.iter().map(|member| &member.node_pool.name).filter(|name| kept(name)),
        );
        let new =
            list(ideal.new.iter().filter(|new| !lineup.new.contains(new)).map(|(name, _)| name));
        let message = format!(
            "Pool {pool} keeps {old}. With allow_replacement, the plan would create {new} instead."
        );
        options.note(NoticeKind::ZonesRetained, message, verdict);
    } else {
        for member in &lineup.kept {
            options.note_ruled_out(member, verdict);
        }
    }
}
