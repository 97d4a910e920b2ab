//! Zones that the region does not have.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::owner::{Owner, listed_zone, zone_list_of};
use crate::constraints::Constraints;
use crate::facts::FactSource;
use crate::field_path::FieldPath;
use crate::findings::{Finding, Remedy, Rule, Value, Verdict};
use crate::names::{MachineType, Region, ZoneName};
use crate::offerings::Zone;
use crate::request::Pool;
use crate::resolve::{RegionIndex, Resolved};
use crate::words::{list, zone_list};

/// Only an account that has opted in to a special zone lists it, so other facts may lack it.
pub(crate) fn may_be_unlisted(source: FactSource, region: &Region, zone: &ZoneName) -> bool {
    source != FactSource::OwnAccount && zone.is_spelt_as_special(region)
}

/// The problem with a zone that is none of the `known` ones.
pub(crate) fn problem(field: FieldPath, cause: String, known: &[impl Display]) -> Finding {
    let known = match known {
        [] => "It has no zones".to_owned(),
        zones => format!("Its zones are {}", list(zones)),
    };
    Finding::new(Rule::UnknownZone, field, cause).remedy(Remedy::remark(known))
}

/// `opening` is such as `Pool web lists`.
pub(super) fn at(
    resolved: &Resolved<'_>,
    field: FieldPath,
    opening: impl Display,
    zones: Vec<ZoneName>,
) -> Finding {
    let known = Vec::from_iter(resolved.index.zones.iter().map(|zone| &zone.name));
    let found = problem(field, format!("{opening} {}", lack(resolved.index, &zones)), &known);
    resolved.qualify_unknown(found.in_zones(zones))
}

fn lack(index: &RegionIndex<'_>, zones: &[ZoneName]) -> String {
    match zones.iter().all(|zone| index.is_foreign(zone)) {
        true => format!("{}, of another region than {}", zone_list(zones), index.region),
        false => format!("{}, which {} does not have", zone_list(zones), index.subject()),
    }
}

/// The problem of a node pool that is in such zones, or of a pool that would follow one there.
pub(super) fn of(owner: &Owner<'_>, zones: Vec<ZoneName>, types: Vec<MachineType>) -> Finding {
    let verb = if owner.node_pool.is_some() { "is" } else { "would be" };
    let Finding { rule, cause, zones, remedies, level, .. } =
        at(owner.resolved, FieldPath::WHOLE, format_args!("{owner} {verb} in"), zones);
    Finding { remedies, level, ..owner.about_zones(rule, cause, zones, types) }
}

/// Reports node pools in another region's zones: the request is then about another cluster.
pub(super) fn check_regions(resolved: &Resolved<'_>, verdict: &mut Verdict) {
    for existing in resolved.budget.until_stopped(resolved.cluster.existing()) {
        let foreign = existing.zones.iter().filter(|zone| resolved.index.is_foreign(zone));
        let foreign = Vec::from_iter(foreign.cloned());
        if !foreign.is_empty() {
            verdict.add(of(&Owner::of_existing(resolved, existing, None), foreign, Vec::new()));
        }
    }
}

/// One pool's lists, or with no pool the cluster's. Each finding is for a whole list, so that an
/// answer is never many times the size of its request.
pub(super) fn check_lists(resolved: &Resolved<'_>, pool: Option<&Pool>, verdict: &mut Verdict) {
    let (lists, region) = (resolved.lists(pool), resolved.index.region);
    let mut add = |found| {
        verdict.add(Finding {
            pool: pool.map(|pool| pool.name.clone()),
            entry: pool.map(Pool::entry),
            ..found
        })
    };
    if !lists.unknown.is_empty() {
        let whose = pool.map_or("allowed_zones".to_owned(), |pool| format!("Pool {}", pool.name));
        let field = listed_zone(resolved, pool, false, &lists.unknown);
        // The zone that was meant may have a node pool, which would then be replaced.
        let may_replace = |pool: &Pool| {
            !pool.members.is_empty() && pool.per_zone.is_some_and(|layout| layout.allow_replacement)
        };
        // A list that is left empty would allow every zone.
        let is_safe = lists.listed.as_ref().is_some_and(|known| !known.is_empty())
            && !pool.is_some_and(may_replace);
        let remedy = is_safe.then(|| leave_out(resolved, pool, false, &lists.unknown));
        add(at(resolved, field, format_args!("{whose} lists"), lists.unknown.clone())
            .remedies(remedy));
    }
    if !lists.unclear.is_empty() {
        let cause = format!(
            "The exclusion of {} cannot be checked: that is not spelt as a zone name, and the \
             zones of region {region} have no known IDs",
            list(&lists.unclear)
        );
        let field = listed_zone(resolved, pool, true, &lists.unclear);
        let problem = Finding::new(Rule::UnclearExclusion, field, cause);
        let remedy = leave_out(resolved, pool, true, &lists.unclear);
        add(problem
            .in_zones(lists.unclear.clone())
            .remedy("Exclude the zone by its name")
            .remedy(remedy));
    }
}

fn leave_out(
    resolved: &Resolved<'_>,
    pool: Option<&Pool>,
    is_excluded: bool,
    zones: &[ZoneName],
) -> Remedy {
    let (list, entries) = zone_list_of(resolved, pool, is_excluded);
    let rest = Value::zones_without(entries, |given| {
        zones.iter().any(|zone| resolved.index.means(given, &Zone::new(zone.clone())))
    });
    Remedy::proposal(format!("Leave out {}", zone_list(zones)), [list.becomes(rest)])
}

/// One problem for each such zone that a subnet is planned in, unless it `is_told` elsewhere.
pub(super) fn check_planned_subnets(
    resolved: &Resolved<'_>,
    is_told: impl Fn(&ZoneName) -> bool,
    verdict: &mut Verdict,
) {
    let (Resolved { cluster, index, .. }, mut seen) = (resolved, BTreeSet::new());
    for (position, subnet) in cluster.planned.all.iter().enumerate() {
        // A file may have Local Zones that nothing uses, and a plan would put nodes there.
        if let Some(zone) = subnet.zone.as_ref().filter(|zone| index.by_name(zone).is_none())
            && (cluster.state.is_trusted() || !zone.is_spelt_as_special(index.region))
            && !is_told(zone)
            && seen.insert(zone)
        {
            let field = FieldPath::subnet(position).key("zone");
            let with_subnet =
                index.set_of(cluster.planned.all.iter().flat_map(|other| &other.zone));
            let spare =
                Constraints::without_nodes(resolved).usable_with_new_subnets() - index.special;
            let other = (spare - with_subnet)
                .iter()
                .chain(spare.iter())
                .next()
                .map(|at| &index.zones[at].name);
            let remedy = other.filter(|_| subnet.id.is_none()).map(|other| {
                Remedy::proposal(
                    format!("Put it in {other}"),
                    [field.clone().becomes(Value::text(other))],
                )
            });
            verdict.add(
                at(resolved, field, "The cluster has a subnet in", vec![zone.clone()])
                    .remedies(remedy),
            );
        }
    }
}
