//! Holds a cluster to the rules of the platform that will create its node pools.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::fmt::Display;

use super::cover::Demand;
use crate::constraints::{Constraints, Reason, Selection, ZoneRequest};
use crate::context::Context;
use crate::findings::{Problem, Rule, Verdict};
use crate::names::{Name, ZoneName, counted, list};
use crate::outcome::Action;
use crate::placed::Placed;
use crate::platform::Platform;
use crate::request::{Existing, Hardware, Pool};

/// The rules that a pool breaks wherever it goes. What runs unchanged has passed them.
pub(super) fn check_pool(context: &Context<'_>, pool: &Pool, verdict: &mut Verdict) {
    let Some(platform) = context.cluster.platform else { return };
    let (subject, owner) = (format!("Pool {}", pool.name), Some(&pool.name));
    if pool.members.is_empty() && pool.per_zone.is_none() {
        verdict.problems.extend(name_problem(platform, &subject, owner, &pool.name));
    }
    if pool.members.len() < pool.node_pool_count()
        || pool.members.iter().any(|member| member.retyped)
    {
        verdict.problems.extend(types_problem(context, platform, &subject, owner, &pool.hardware));
    }
}

/// The same rules for a node pool that is checked as it stands.
pub(crate) fn check_as_written(
    context: &Context<'_>,
    existing: &Existing,
    pool: Option<&Name>,
    verdict: &mut Verdict,
) {
    let Some(platform) = context.cluster.platform else { return };
    let subject = format!("Node pool {}", existing.name);
    let problems = [
        name_problem(platform, &subject, pool, &existing.name)
            .filter(|_| !existing.layout.has_made_up_name),
        types_problem(context, platform, &subject, pool, &existing.hardware),
    ];
    let located = |problem: Problem| problem.at(&existing.name, Vec::new());
    verdict.problems.extend(problems.into_iter().flatten().map(located));
}

/// The rules that depend on where the node pools went.
pub(super) fn check_node_pools(
    context: &Context<'_>,
    placed: &[Placed<'_>],
    verdict: &mut Verdict,
) {
    let Some(platform) = context.cluster.platform else { return };
    check_counts(context, platform, placed, verdict);
    // Where the file says which kind of cluster it is, each node pool is held to that.
    let is_said = context.cluster.layout.zoned.is_some();
    if platform.mixes_non_zonal() || !context.cluster.conventions.non_zonal_pools || is_said {
        return;
    }
    // What runs tells which kind of cluster it is, and else the first pool does.
    let is_zonal = |placed: &Placed<'_>| !placed.node_pool.zones.is_empty();
    let Some(model) = placed.iter().find(|placed| placed.existing.is_some()).or(placed.first())
    else {
        return;
    };
    let kind = |placed| if is_zonal(placed) { "zonal" } else { "non-zonal" };
    let is_checked = |placed: &Placed<'_>| placed.is_touched() || context.scope.is_as_written();
    for odd in
        placed.iter().filter(|placed| is_checked(placed) && is_zonal(placed) != is_zonal(model))
    {
        let (node_pool, wanted) = (&odd.node_pool, kind(model));
        let cause = format!(
            "Node pool {} is {} and {} is {wanted}, and {platform} does not mix the two in a cluster",
            node_pool.name,
            kind(odd),
            model.node_pool.name,
        );
        let problem = Problem::new(Rule::ZonalAndNonZonal, node_pool.pool.as_ref(), cause)
            .remedy(format!("Make it {wanted} too"));
        verdict.problems.push(problem.at(&node_pool.name, node_pool.zones.clone()));
    }
}

/// Holds pools that change, and node pools that are checked as they stand, to a node in each part.
fn check_counts(
    context: &Context<'_>,
    platform: Platform,
    placed: &[Placed<'_>],
    verdict: &mut Verdict,
) {
    // Gardener wants only that system components can run in each set of zones that may have them.
    fn zone_set<'a>(placed: &'a Placed<'_>) -> BTreeSet<&'a ZoneName> {
        placed.node_pool.zones.iter().collect()
    }
    let takes_system_components =
        |placed: &Placed<'_>| placed.existing.is_none_or(|old| !old.layout.no_system_components);
    let has_room = |placed: &&Placed<'_>| {
        placed.node_pool.max_nodes as usize >= placed.node_pool.zones.len()
            && takes_system_components(placed)
    };
    let covered =
        LazyCell::new(|| BTreeSet::from_iter(placed.iter().filter(has_room).map(zone_set)));
    let is_waived = |placed: &Placed<'_>| {
        platform == Platform::Gardener
            && (!takes_system_components(placed) || covered.contains(&zone_set(placed)))
    };

    let has_own_counts = |placed: &Placed<'_>| placed.counts.is_none() && placed.is_touched();
    for placed in placed.iter().filter(|one| context.scope.is_as_written() || has_own_counts(one)) {
        let Some(Existing { name, zones, counts: Some(counts), .. }) = placed.existing else {
            continue;
        };
        let (subject, pool) = (format_args!("Node pool {name}"), placed.node_pool.pool.as_ref());
        let zones = if has_own_counts(placed) { &placed.node_pool.zones } else { zones };
        let problem = counts_problem(platform, subject, pool, counts.max, 1, zones.len());
        let problem = problem.filter(|_| !is_waived(placed));
        verdict.problems.extend(problem.map(|problem| problem.at(name, Vec::new())));
    }

    for parts in Placed::by_pool(placed) {
        let stays = |placed: &Placed<'_>| {
            placed.node_pool.action == Action::Keep
                && placed.existing.is_some_and(|existing| existing.counts == placed.counts)
        };
        if let Some(Pool { name, counts: Some(counts), .. }) = parts[0].pool
            && !parts.iter().all(stays)
        {
            let zones = parts.iter().map(|placed| placed.node_pool.zones.len()).sum();
            let subject = format_args!("Pool {name}");
            let problem =
                counts_problem(platform, subject, Some(name), counts.max, parts.len(), zones);
            // A per-zone pool would have a node pool with no node at all.
            verdict.problems.extend(problem.filter(|_| parts.len() > 1 || !is_waived(&parts[0])));
        }
    }
}

/// The zones that the control plane needs of the cluster's, if it needs any and can have them.
pub(super) fn control_plane(
    context: &Context<'_>,
    lists: &Selection,
    verdict: &mut Verdict,
) -> Option<Demand> {
    let (cluster, index) = (context.cluster, &context.index);
    let platform = cluster.platform?;
    // A file that says where its control plane is has that checked instead.
    let layout = &cluster.layout;
    let is_new = layout.is_new && layout.control_plane.is_none() && layout.tool.is_none();
    let count = Some(platform.control_plane_zones())
        .filter(|&count| count > 0 && (is_new || !cluster.pools.is_empty()))?;
    if let Some(id) = platform.refused_zone_in(index.region)
        && index.zones.iter().all(|zone| zone.id.is_none())
    {
        let cause = format!(
            "{platform} refuses {id}, and it was not checked which zone that is: the zones of region {} have no known IDs",
            index.region
        );
        verdict.note(Rule::ZonesUnchecked, None, cause);
    }

    let no_hardware = Hardware::default();
    let constraints = Constraints::new(context, ZoneRequest::new(&no_hardware, lists));
    let suitable = index.all - index.special - constraints.ruled_out_by(Reason::RefusedByPlatform);
    let running = index.set_of(cluster.existing().flat_map(|node_pool| &node_pool.zones));
    let zones = suitable & (constraints.usable() | running);
    if zones.len() >= count {
        return Some(Demand { zones, count });
    }
    // A cluster that runs has its control plane, perhaps in subnets that the request leaves out.
    if is_new || cluster.existing().next().is_none() {
        let blamed = constraints.blame(index.all - index.special - zones);
        let clauses: Vec<String> =
            blamed.map(|(reason, zones)| constraints.clause(reason, zones)).collect();
        let cause = if clauses.is_empty() {
            format!("region {} has fewer", index.region)
        } else {
            clauses.join(" and ")
        };
        let cause = format!("{platform} needs {count} zones for its control plane, but {cause}");
        let problem = constraints
            .problem(Rule::ControlPlaneZones, None, cause, zones)
            .remedy("Allow more zones, each with a subnet");
        verdict.problems.push(Problem { required_zones: count, ..problem });
    }
    None
}

fn name_problem(
    platform: Platform,
    subject: &str,
    pool: Option<&Name>,
    name: &Name,
) -> Option<Problem> {
    let rule = platform.broken_name_rule(name)?;
    let cause = format!("{subject} has a name that {platform} refuses: it {rule}");
    Some(Problem::new(Rule::NodePoolName, pool, cause).remedy("Rename it").at(name, Vec::new()))
}

fn types_problem(
    context: &Context<'_>,
    platform: Platform,
    subject: &str,
    pool: Option<&Name>,
    hardware: &Hardware,
) -> Option<Problem> {
    let mut resolved = context.cluster.machines_of(hardware).map(|machine| &machine.resolved);
    let first = resolved.next()?;
    if platform.takes_several_types() || resolved.all(|other| other == first) {
        return None;
    }
    let machine_types = context.cluster.types_of(hardware);
    let cause = format!(
        "{subject} has the machine types {}, and {platform} takes only one",
        list(&machine_types)
    );
    let problem = Problem::new(Rule::SeveralTypes, pool, cause);
    Some(Problem { machine_types, ..problem.remedy("Give each a pool of its own") })
}

fn counts_problem(
    platform: Platform,
    subject: impl Display,
    pool: Option<&Name>,
    most_nodes: u32,
    node_pools: usize,
    zones: usize,
) -> Option<Problem> {
    let (count, parts) = platform.parts_that_need_a_node(node_pools, zones)?;
    ((most_nodes as usize) < count).then(|| {
        let cause = format!(
            "{subject} has at most {} in {count} {parts}, and {platform} needs room for one in each",
            counted(most_nodes.into(), "node")
        );
        Problem::new(Rule::MaxNodesTooLow, pool, cause).remedy(format!("Raise its maximum to {count}"))
    })
}
