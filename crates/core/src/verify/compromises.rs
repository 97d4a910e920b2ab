//! Where a pool has less than it asks for, or stays where it would not go today.

use std::collections::BTreeSet;

use super::owner::Owner;
use crate::capacity::Placed;
use crate::constraints::{Cause, Reason};
use crate::findings::{Finding, Remedy, Rule, Verdict};
use crate::names::ZoneName;
use crate::place::{Options, PoolDraft};
use crate::request::Existing;
use crate::words::{counted, list, zone_list};

/// The zones in which a pool has no choice: those that it takes over, or that its one node pool has.
pub(super) fn note_given_zones(own: &PoolDraft<'_>, parts: &[Placed<'_>], verdict: &mut Verdict) {
    let (options, pool) = (&own.options, own.options.pool);
    if let Some(old) = pool.replaces.as_ref().filter(|_| !options.inherited.is_empty()) {
        let new = parts.iter().filter(|part| part.existing.is_none()).flat_map(|part| &part.zones);
        let zones = Vec::from_iter(new.filter(|zone| options.inherited.contains(zone)).cloned());
        verdict.extend(retained(options, owner(options), &format!("follows {old} into"), &zones));
    }
    let is_spanning = pool.per_zone.is_none() && options.knows_its_zones();
    let Some(member) = parts.first().and_then(|part| part.existing).filter(|_| is_spanning) else {
        return;
    };
    let (owner, has, wants) = (owner_of(options, member), member.zones.len(), pool.wanted_zones);
    let cause = if has == 0 && wants > 0 {
        format!("{owner} stays non-zonal: a running node pool cannot be given zones")
    } else if has > wants && !pool.takes_all_old_zones() {
        let has = counted(has as u64, "zone");
        format!("{owner} keeps its {has}, though it needs {wants}: volumes cannot leave a zone")
    } else {
        return verdict.extend(retained(options, owner, "stays in", &member.zones));
    };
    verdict.add(notice(options, owner, Rule::ZonesRetained, cause, member.zones.clone()));
}

/// How a pool that has its place falls short.
pub(super) fn note_shape(own: &PoolDraft<'_>, parts: &[Placed<'_>], verdict: &mut Verdict) {
    let (options, pool) = (&own.options, own.options.pool);
    if !options.knows_its_zones() {
        return;
    }
    let (owner, zones) = (owner(options), parts.iter().flat_map(|part| &part.zones));
    let of_pool = |rule, cause| notice(options, owner, rule, cause, Vec::new());
    let (count, wanted) = (zones.clone().count(), pool.wanted_zones);
    if pool.per_zone.is_some_and(|layout| !layout.non_zonal) && count < parts.len() {
        let rest = parts.len() - count;
        let cause =
            format!("{owner} has {count} zonal node pool(s), so {rest} non-zonal fill it up");
        verdict.add(of_pool(Rule::NonZonalFill, cause));
    }
    if count < wanted && (count > 0 || pool.per_zone.is_some()) {
        let cause = format!(
            "{owner} has {count} of the {wanted} zones that it wants, as min_zone_count allows"
        );
        verdict.add(of_pool(Rule::FewerZones, cause));
    }
    if pool.per_zone.is_none() || pool.members.is_empty() {
        return;
    }
    let distinct = BTreeSet::from_iter(zones).len();
    if distinct < count {
        let cause = format!("{owner} keeps {count} zonal node pools in only {distinct} zone(s)");
        verdict.add(of_pool(Rule::ZonesRetained, cause));
    }
    if let Some([old, new]) = &own.withheld {
        let remark = format!("With allow_replacement, the plan would create {} instead", list(new));
        let notice = of_pool(Rule::ZonesRetained, format!("{owner} keeps {}", list(old)));
        return verdict.add(notice.remedy(Remedy::remark(remark)));
    }
    for member in parts.iter().filter_map(|part| part.existing) {
        verdict.extend(retained(options, owner_of(options, member), "stays in", &member.zones));
    }
}

/// The notice for those of `zones` that would not be chosen today.
fn retained(
    options: &Options<'_>,
    owner: Owner<'_>,
    verb: &str,
    zones: &[ZoneName],
) -> Option<Finding> {
    let (constraints, index) = (&options.constraints, options.index());
    let permitted = constraints.passing(|reason| {
        // It runs there, so the platform took it.
        reason != Reason::RefusedByPlatform
            && matches!(reason.cause(), Cause::Policy | Cause::Request)
    });
    let zones = Some(index.outside(permitted, zones)).filter(|zones| !zones.is_empty())?;
    let is_operators = index.outside(constraints.listed.excluded, &zones).is_empty();
    let why = if is_operators { "the operator excludes" } else { "this request would not choose" };
    let cause =
        format!("{owner} {verb} {}, which {why}: volumes cannot leave a zone", zone_list(&zones));
    Some(notice(options, owner, Rule::ZonesRetained, cause, zones))
}

fn notice(
    options: &Options<'_>,
    owner: Owner<'_>,
    rule: Rule,
    cause: String,
    zones: Vec<ZoneName>,
) -> Finding {
    owner.about_zones(rule, cause, zones, options.cluster().types_of(&options.pool.nodes))
}

fn owner<'a>(options: &Options<'a>) -> Owner<'a> {
    Owner::of_pool(options.constraints.resolved, options.pool)
}

fn owner_of<'a>(options: &Options<'a>, member: &'a Existing) -> Owner<'a> {
    Owner::of_existing(options.constraints.resolved, member, Some(options.pool))
}
