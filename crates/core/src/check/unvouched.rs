//! Refuses a plan in zone names that would be wrong in an account with other names than the snapshot's.

use std::collections::BTreeSet;

use super::Checker;
use crate::constraints::{Constraints, Reason, Selection, ZoneRequest};
use crate::findings::{Problem, Rule, Verdict};
use crate::names::{Name, ZoneName, zone_list};
use crate::placed::Placed;
use crate::request::Cluster;
use crate::zone_set::ZoneSet;

const GIVE_NAMES: &str = "Give your account's names in `zone_ids` or with --zone-ids";

/// `requested` is the cluster with its zones as the request gives them.
pub(super) fn check(
    checker: &Checker<'_>,
    requested: &Cluster,
    placed: &[Placed<'_>],
    verdict: &mut Verdict,
) {
    let (context, uncertain) = (checker.context, checker.mapping.uncertain);
    let (index, region) = (&context.index, context.index.region);
    if uncertain.is_empty()
        || !context.facts.has_unvouched_names(region)
        || requested.pools.is_empty()
    {
        return;
    }
    for problem in verdict.problems.iter_mut().filter(|one| one.rule == Rule::DependsOnZoneNames) {
        problem.add_remedy(GIVE_NAMES);
    }
    let problem = |pool: Option<&Name>, opening: String, zones: Vec<ZoneName>| {
        let cause =
            format!("{opening}, and each account has its own names for the zones of {region}");
        let problem = Problem::new(Rule::DependsOnZoneNames, pool, cause)
            .remedy(format!("{GIVE_NAMES}, as `aws ec2 describe-availability-zones` tells them"))
            .remedy("Or give every zone by its ID");
        Problem { zones, ..problem }
    };
    let by_id = |given: &mut dyn Iterator<Item = &ZoneName>| -> ZoneSet {
        given.filter_map(|zone| index.find(zone, false)).collect::<ZoneSet>() & uncertain
    };

    let own = by_id(&mut requested.own_zones());
    if !own.is_empty() {
        let ids = Vec::from_iter(own.iter().flat_map(|at| index.zones[at].id.clone()));
        let opening =
            format!("The request gives some zones by name, but {} by ID", zone_list(&ids));
        return verdict.problems.push(problem(None, opening, ids));
    }

    let listed_by_id = by_id(&mut requested.listed_zones());
    // Where accounts have fewer zones than letters, only a name that the request gives is sure to exist.
    let lacks_a_letter =
        region.zone_letters().is_some_and(|all| all.len() > (index.all - index.special).len());
    let given = index.set_of(requested.own_zones().chain(requested.listed_zones()));
    let refused =
        BTreeSet::from_iter(verdict.problems.iter().flat_map(|problem| problem.pool.clone()));
    let is_new = requested.existing().next().is_none();
    for parts in Placed::by_pool(placed) {
        let Some(pool) = parts[0].pool.filter(|pool| !refused.contains(&pool.name)) else {
            continue;
        };
        let zones = index.set_of(parts.iter().flat_map(Placed::zones_of_new_machines)) & uncertain;
        let request = ZoneRequest::new(&pool.hardware, &Selection::ANYWHERE);
        let constraints = Constraints::new(context, request);
        let mut bad = (index.all - constraints.offered()) | index.closed() | listed_by_id;
        // A running cluster has its control plane, and a pool may then name a zone that EKS refuses.
        if is_new || (pool.zones.is_empty() && pool.inherited_zones.is_empty()) {
            bad |= constraints.ruled_out_by(Reason::RefusedByPlatform);
        }
        let may_be_bad = checker.mapping.given(zones, &[]).most_in(bad) > 0;
        if may_be_bad || (lacks_a_letter && !(zones - given).is_empty()) {
            let zones = index.names(zones);
            let opening = format!(
                "Pool {} fits {} only under the snapshot's names",
                pool.name,
                zone_list(&zones)
            );
            verdict.problems.push(problem(Some(&pool.name), opening, zones));
        }
    }
}
