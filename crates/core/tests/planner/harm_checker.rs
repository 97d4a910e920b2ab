//! Knows what harms a running cluster, and nothing of how the planner avoids it.
//!
//! It reads requests whose `existing` name their pools and give their zones by name.

use std::collections::BTreeSet;

use zoneplan_core::{Action, ClusterRequest, Finding, NodePool, NodePoolRequest, Plan, Rule};

pub(crate) fn check(request: &ClusterRequest, plan: &Plan) {
    no_zone_is_vacated_in_silence(request, plan);
    no_count_falls_needlessly(request, plan);
}

/// What runs under its name.
pub(crate) fn running<'a>(
    request: &'a ClusterRequest,
    node_pool: &NodePool,
) -> Option<&'a NodePoolRequest> {
    request.existing.iter().find(|old| old.name == node_pool.name.as_str())
}

fn pool_of(node_pool: &NodePool) -> &str {
    node_pool.pool.as_ref().unwrap().as_str()
}

fn notices<'a>(
    plan: &'a Plan,
    rule: Rule,
    node_pool: &'a NodePool,
) -> impl Iterator<Item = &'a Finding> {
    let all = plan.notices.iter();
    all.filter(move |notice| {
        notice.rule == rule && notice.node_pool.as_ref() == Some(&node_pool.name)
    })
}

/// Just those zones of a removal that have no successor are named in a notice, and have no volumes.
fn no_zone_is_vacated_in_silence(request: &ClusterRequest, plan: &Plan) {
    for gone in &plan.removals {
        let follows = |other: &&NodePool| {
            let pool = request.pools.iter().find(|pool| pool.name == pool_of(other));
            pool_of(other) == pool_of(gone)
                || pool.is_some_and(|pool| {
                    [pool_of(gone), gone.name.as_str()].contains(&&*pool.replaces)
                })
        };
        let has_nodes = |other: &&NodePool| {
            other.nodes.max_nodes > 0
                || !request
                    .pools
                    .iter()
                    .any(|pool| pool.name == pool_of(other) && pool.nodes.max_nodes > 0)
        };
        let followed = BTreeSet::from_iter(
            plan.node_pools.iter().filter(follows).filter(has_nodes).flat_map(|other| &other.zones),
        );
        let vacated = &BTreeSet::from_iter(&gone.zones) - &followed;
        let noticed = notices(plan, Rule::ZoneVacated, gone).flat_map(|notice| &notice.zones);
        assert_eq!(BTreeSet::from_iter(noticed), vacated, "{} is removed", gone.name);
        let has_volumes = running(request, gone).unwrap().has_volumes;
        assert!(vacated.is_empty() || !has_volumes, "{} strands its volumes", gone.name);
    }
}

fn no_count_falls_needlessly(request: &ClusterRequest, plan: &Plan) {
    for pool in request.pools.iter().filter(|pool| pool.nodes.max_nodes > 0) {
        let parts =
            Vec::from_iter(plan.node_pools.iter().filter(|part| pool_of(part) == pool.name));
        let is_new = |part: &NodePool| part.action == Action::Create;
        let old = |part: &NodePool| {
            running(request, part).map_or([0; 2], |old| [old.nodes.min_nodes, old.nodes.max_nodes])
        };
        let new = |part: &NodePool| [part.nodes.min_nodes, part.nodes.max_nodes];

        for (figure, total) in [pool.nodes.min_nodes, pool.nodes.max_nodes].into_iter().enumerate()
        {
            assert_eq!(parts.iter().map(|part| new(part)[figure]).sum::<u32>(), total);
            let total_falls = total < parts.iter().map(|part| old(part)[figure]).sum();
            for part in parts.iter().filter(|part| new(part)[figure] < old(part)[figure]) {
                let is_told = notices(plan, Rule::NodePoolShrinks, part).count() == 1;
                assert!(total_falls || is_told, "{} shrinks in silence", part.name);
                assert!(part.nodes.max_nodes > 0 || is_told, "{} loses all in silence", part.name);
            }
        }
        let running = parts.iter().filter(|part| !is_new(part));
        for part in &parts {
            assert!(part.nodes.min_nodes <= part.nodes.max_nodes);
            let must_have_one =
                old(part)[1] > 0 && running.clone().count() <= pool.nodes.max_nodes as usize;
            assert!(
                part.nodes.max_nodes > 0 || !must_have_one,
                "{} is left with no node",
                part.name
            );
        }
        let sum = |figure: usize| parts.iter().map(|part| old(part)[figure]).sum::<u32>();
        if !parts.iter().any(|part| is_new(part))
            && [sum(0), sum(1)] == [pool.nodes.min_nodes, pool.nodes.max_nodes]
        {
            assert!(parts.iter().all(|part| new(part) == old(part)), "{} is dealt anew", pool.name);
        }
    }
}
