//! Node counts against quotas.

use std::collections::BTreeMap;
use std::sync::Arc;

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::Strategy;
use zoneplan_core::*;

use crate::support::{lettered, per_zone, runner, topics};
use crate::world::{World, counted, outcome, with};

/// `m2` has 2 vCPUs, and draws on the quota `m`.
const TYPES: [&str; 6] = ["m2", "m8", "c4", "c16", "g4", "g96"];

fn vcpus(name: &str) -> u32 {
    name[1..].parse().unwrap()
}

fn world() -> World {
    TYPES.iter().fold(World::new(lettered()), |world, name| world.sized(name, vcpus(name), "a b c"))
}

fn needs(verdict: &Verdict) -> Vec<(&str, u64, u64)> {
    verdict
        .quotas
        .iter()
        .map(|quota| (quota.id.as_str(), quota.needed, quota.needed_at_max))
        .collect()
}

#[test]
fn counts_are_dealt_out_with_the_remainder_first_and_change_no_action() {
    let world = world().quota("m", 100, 0);
    let pool = per_zone(3, |_| {});
    let request = world
        .request(&[with!(pool, nodes.machine_types: vec!["m2".into()], nodes.min_nodes: 4, nodes.max_nodes: 11)], "");
    let plan = world.plan(&request).unwrap();
    let shares: Vec<_> =
        plan.node_pools.iter().map(|own| (own.nodes.min_nodes, own.nodes.max_nodes)).collect();
    assert_eq!(shares, [(2, 4), (1, 4), (1, 3)]);

    let mut grown = with!(request, existing: outcome(&plan));
    grown.pools[0].nodes.min_nodes = 6;
    let plan = world.plan(&grown).unwrap();
    assert!(plan.node_pools.iter().all(|node_pool| node_pool.action == Action::Keep));
    assert_eq!((plan.quotas[0].needed, plan.quotas[0].needed_at_max), (4, 14));
}

#[test]
fn a_new_type_needs_only_what_it_adds_to_its_own_quota() {
    let world = world().quota("m", 100, 90).quota("c", 100, 0);
    let change = |to| {
        let mut request = world.request(&[counted("p", to, 1, [3, 0])], "p@a=m2");
        request.existing[0].running_nodes = Some(5);
        world.validate(&request)
    };
    assert_eq!(needs(&change("m8")), [("m", 14, 14)]);
    assert_eq!(change("m8").problems[0].problem().unwrap(), ProblemKind::QuotaExceeded);
    assert_eq!(needs(&change("c4")), [("c", 12, 12)]);
    assert_eq!(needs(&change("m2")), [("m", 0, 0)]);
}

#[test]
fn a_removal_frees_nothing() {
    let world = world().quota("m", 10, 10);
    let mut request = world.request(&[counted("new", "m2", 1, [1, 0])], "old@a=m2");
    (request.existing[0].running_nodes, request.remove_pools) = (Some(5), vec!["old".into()]);
    assert_eq!(world.problem(&request).quota.unwrap().needed, 2);
}

#[test]
fn a_pool_of_several_types_is_refused_only_if_all_their_quotas_cannot_hold_it() {
    let world = world().quota("m", 8, 0).quota("c", 8, 0);
    let verdict =
        |types, nodes| world.validate(&world.request(&[counted("p", types, 1, [nodes, 0])], ""));
    assert_eq!(needs(&verdict("m8 m2", 4)), [("m", 8, 8)]);
    assert_eq!(verdict("m2 c4", 6).problems, []);
    assert_eq!(verdict("m2 c4", 7).problems.len(), 1);
}

#[test]
fn the_problem_is_that_of_the_pool_that_needs_most() {
    let world = world().quota("m", 20, 2);
    let pools = [counted("few", "m2", 1, [2, 0]), counted("many", "m8", 1, [2, 0])];
    let problem = world.problem(&world.request(&pools, ""));
    assert_eq!(problem.pool.as_ref().unwrap().as_str(), "many");
    assert_eq!(
        problem.message(),
        "Pools few, many together need 20 more of the quota m in r-1, where 2 of 20 are in use. \
         Ask for a limit of at least 22. Or ask for at most 1 node in pool many."
    );
    let ignored = with!(world.request(&pools, ""), ignore_quotas: true);
    assert_eq!(world.validate(&ignored), Verdict::default());
}

#[test]
fn a_type_with_no_quota_is_unchecked_and_the_others_are_not() {
    let world = world().quota("m", 2, 0);
    let pools = [counted("gpu", "g4", 1, [1, 0]), counted("web", "m2", 1, [1, 2])];
    let verdict = world.validate(&world.request(&pools, ""));
    assert_eq!(topics(&verdict.notices), [NoticeTopic::CannotReachMax, NoticeTopic::Unchecked]);
    assert_eq!(verdict.notices[1].pool.as_ref().unwrap().as_str(), "gpu");
}

#[derive(Debug, Clone)]
struct Wanted {
    machine_type: &'static str,
    spot: bool,
    min: u32,
    max: u32,
    /// The type and the nodes that run.
    today: Option<(&'static str, u32)>,
}

fn any_count() -> impl Strategy<Value = u32> {
    prop_oneof![20 => 1..12_u32, 1 => u32::MAX - 2..=u32::MAX]
}

fn any_wanted() -> impl Strategy<Value = Wanted> {
    let today = weighted(0.5, (select(&TYPES[..]), any_count()));
    (select(&TYPES[..]), prop::bool::weighted(0.2), any_count(), any_count(), today).prop_map(
        |(machine_type, spot, one, other, today)| Wanted {
            machine_type,
            spot,
            min: one.min(other),
            max: one.max(other),
            today,
        },
    )
}

/// What the pools add to each quota, with `nodes` nodes each.
fn sum(pools: &[Wanted], nodes: fn(&Wanted) -> u32) -> BTreeMap<&'static str, u128> {
    let mut sums = BTreeMap::new();
    for pool in pools {
        let quota_of = |name: &'static str| if pool.spot { "spot" } else { &name[..1] };
        let size = |name, nodes| u128::from(vcpus(name)) * u128::from(nodes);
        for quota in [quota_of(pool.machine_type), "all"] {
            let today = pool.today.filter(|(name, _)| quota == "all" || quota == quota_of(name));
            let drawn = today.map_or(0, |(name, nodes)| size(name, nodes));
            *sums.entry(quota).or_default() +=
                size(pool.machine_type, nodes(pool)).saturating_sub(drawn);
        }
    }
    sums
}

#[test]
fn there_is_a_yes_exactly_when_an_independent_sum_fits_every_quota() {
    let limit = prop_oneof![5 => 0..1_500_u32, 1 => Just(u32::MAX)];
    let accounts = (vec(any_wanted(), 1..5), vec((limit, 0..400_u32), 5));
    let answers = std::cell::RefCell::new([0; 2]);
    let run = runner(2_000).run(&accounts, |(pools, limits)| {
        let limits: BTreeMap<_, _> =
            ["m", "c", "g", "spot", "all"].into_iter().zip(limits).collect();
        let world = limits
            .iter()
            .fold(world(), |world, (id, (limit, used))| world.quota(id, *limit, *used));
        let mut request = world.request(&[], "");
        for (number, pool) in pools.iter().enumerate() {
            let name = format!("p{number}");
            request.pools.push(
                with!(counted(&name, pool.machine_type, 1, [pool.min, pool.max]), nodes.spot: pool.spot),
            );
            if let Some((machine_type, nodes)) = pool.today {
                let old = &world.request(&[], &format!("{name}@a={machine_type}")).existing[0];
                request.existing.push(with!(old, running_nodes: Some(nodes), nodes.spot: pool.spot));
            }
        }

        let over = |nodes| -> Vec<&str> {
            let is_over =
                |(id, sum): &(&str, u128)| *sum > limits[id].0.saturating_sub(limits[id].1).into();
            sum(&pools, nodes).into_iter().filter(is_over).map(|(id, _)| id).collect()
        };
        let (at_min, at_max) = (over(|pool| pool.min), over(|pool| pool.max));
        let verdict = world.validate(&request);
        let refused =
            verdict.problems.iter().map(|problem| problem.quota.as_ref().unwrap().id.as_str());
        assert_eq!(refused.collect::<Vec<_>>(), at_min);
        assert_eq!(
            topics(&verdict.notices),
            vec![NoticeTopic::CannotReachMax; at_max.len() - at_min.len()]
        );
        let reported = needs(&verdict).into_iter().map(|(id, needed, _)| (id, u128::from(needed)));
        assert_eq!(reported.collect::<BTreeMap<_, _>>(), sum(&pools, |pool| pool.min));
        answers.borrow_mut()[usize::from(at_min.is_empty())] += 1;
        Ok(())
    });
    run.unwrap();
    assert!(answers.borrow().iter().all(|&count| count > 400), "{answers:?}");
}

/// Every way to deal the nodes out over the pool's types is tried.
#[test]
fn a_pool_of_several_types_fits_exactly_when_some_mix_does() {
    let cases = (select(&TYPES[..4]), select(&TYPES[4..]), 1..20_u32, vec(0..120_u32, 3));
    let run = runner(500).run(&cases, |(one, other, nodes, limits)| {
        let world =
            world().quota("m", limits[0], 0).quota("c", limits[1], 0).quota("g", limits[2], 0);
        let fits =
            |name: &str, nodes: u32| nodes * vcpus(name) <= world.quotas[&name[..1]].limit.unwrap();
        let request = world.request(&[counted("p", &format!("{one} {other}"), 1, [nodes, 0])], "");
        let has_mix = (0..=nodes).any(|part| fits(one, part) && fits(other, nodes - part));
        assert_eq!(world.plan(&request).is_ok(), has_mix);
        Ok(())
    });
    run.unwrap();
}

fn rules(notices: &[Finding]) -> Vec<Rule> {
    notices.iter().map(|notice| notice.rule).collect()
}

/// A node pool in zone a, as a file has it.
fn written(world: &World, machine_types: &str, nodes: u32) -> ClusterRequest {
    let mut request = world.request(&[], &format!("p@a={machine_types}"));
    request.existing[0].nodes.min_nodes = nodes;
    request
}

#[test]
fn nodes_that_stay_keep_their_charge_when_a_smaller_type_is_added() {
    let world = world().quota("m", 40, 40);
    let mut request = world.request(&[counted("p", "m8 m2", 1, [20, 0])], "p@a=m8");
    request.existing[0].running_nodes = Some(5);
    assert_eq!(world.problem(&request).quota.unwrap().needed, 30);
}

#[test]
fn the_regional_total_is_charged_for_the_type_whose_family_has_room() {
    let verdict = |total| {
        let world = world().quota("m", 0, 0).quota("c", 100, 0).quota("all", total, 0);
        world.validate(&world.request(&[counted("p", "m2 c16", 1, [2, 0])], ""))
    };
    assert_eq!(verdict(32).problems, []);
    let [problem] = verdict(31).problems.try_into().unwrap();
    let quota = problem.quota.unwrap();
    assert_eq!((quota.id.as_str(), quota.needed), ("all", 32));
}

#[test]
fn a_type_that_its_zones_lack_lowers_no_charge() {
    let world = world().sized("m1", 1, "f").quota("m", 100, 0);
    let verdict = world.check(&written(&world, "m1,m8", 3), true).verdict;
    assert_eq!(needs(&verdict), [("m", 24, 24)]);
}

#[test]
fn a_resize_with_no_counts_in_existing_is_unchecked() {
    let world = world().quota("m", 10, 10);
    let mut request = world.request(&[counted("p", "m2", 1, [50, 0])], "p@a");
    let [notice] = world.plan(&request).unwrap().notices.try_into().unwrap();
    assert_eq!(
        (notice.rule, notice.message().as_str()),
        (
            Rule::QuotaUnchecked,
            "Pool p was not checked for growth: it is not known how many nodes it has now. \
             Give nodes, or the old min_nodes, in existing."
        )
    );
    request.existing[0].running_nodes = Some(50);
    assert_eq!(world.plan(&request).unwrap().notices, []);
}

#[test]
fn a_specification_with_no_vcpus_is_unchecked() {
    let world = world().sized("m0", 0, "a").quota("m", 0, 0);
    let verdict = world.validate(&world.request(&[counted("p", "m0", 1, [1, 0])], ""));
    assert!(verdict.notices[0].cause.ends_with("the size of m0 is unknown"), "{verdict:?}");
}

#[test]
fn a_mixed_group_draws_on_two_quotas_and_a_reserved_one_on_none() {
    let world = world().quota("m", 100, 0).quota("spot", 100, 0);
    let mut request = written(&world, "m2", 9);
    request.existing[0].nodes.purchase =
        Some(Purchase::Mixed { on_demand_base: 2, on_demand_percent: 30 });
    // 30% of the seven above the base is 2.1, which is rounded up.
    assert_eq!(needs(&world.check(&request, true).verdict), [("m", 10, 10), ("spot", 8, 8)]);
    request.existing[0].nodes.purchase = Some(Purchase::Reserved);
    assert_eq!(world.check(&request, true).verdict, Verdict::default());
}

#[test]
fn a_change_needs_its_growth_and_a_replacement_needs_both_unless_the_old_goes_first() {
    let world = world().quota("m", 100, 40);
    let needed = |machine_types, nodes, replacement| {
        let mut request = written(&world, machine_types, nodes);
        request.existing[0].traits.replacement = replacement;
        request.state = State::Changed(Arc::new(written(&world, "m8", 5)));
        world.check(&request, false).verdict.quotas[0].needed
    };
    assert_eq!(needed("m8", 6, None), 8);
    assert_eq!(needed("m8", 6, Some(Replacement::BeforeRemoval)), 48);
    assert_eq!(needed("m8", 6, Some(Replacement::AfterRemoval)), 8);
    assert_eq!(needed("m8,m2", 20, None), 30);
    assert_eq!(needed("m8,m2", 20, Some(Replacement::AfterRemoval)), 0);
}

#[test]
fn each_pools_surge_must_fit_beside_all_new_nodes_but_not_beside_another_surge() {
    let notices = |limit| {
        let world = world().quota("m", limit, 4);
        let pools =
            ["p", "q"].map(|name| with!(counted(name, "m2", 1, [2, 0]), nodes.max_surge: 3));
        world.plan(&world.request(&pools, "")).unwrap().notices
    };
    assert_eq!(notices(18), []);
    assert_eq!(topics(&notices(17)), [NoticeTopic::CannotSurge; 2]);
    assert_eq!(
        notices(17)[0].message(),
        "Pool p cannot add 3 nodes in an upgrade: that needs 6 more of the quota m in r-1, where \
         4 of 17 are in use and the new nodes take 8. Ask for a limit of at least 18. Or surge by at most 2 nodes in pool p."
    );
}

#[test]
fn a_running_node_pools_surge_is_checked_unless_it_may_be_new() {
    let world = world().quota("m", 11, 10);
    let mut request = written(&world, "m2", 5);
    request.existing[0].nodes.max_surge = 1;
    assert_eq!(rules(&world.check(&request, false).verdict.notices), [Rule::QuotaBelowSurge]);
    request.state = State::MaybeNew;
    assert_eq!(world.check(&request, false).verdict, Verdict::default());
}

#[test]
fn disks_and_public_addresses_draw_on_their_own_quotas() {
    let world = world().quota("m", 100, 0).quota("disk", 899, 0).quota("addresses", 9, 0);
    let config = NodeConfig { disk_gib: 100, public_address: true, ..NodeConfig::default() };
    let pool = with!(counted("p", "m2", 1, [9, 0]), nodes.config: config.clone());
    let mut request = world.request(&[pool], "");
    let verdict = world.validate(&request);
    assert_eq!(needs(&verdict), [("addresses", 9, 9), ("disk", 900, 900), ("m", 18, 18)]);
    assert_eq!(verdict.problems.len(), 1);

    // A running node pool that says nothing has its pool's disks, and otherwise they grow.
    request.existing = written(&world, "m2", 9).existing;
    assert_eq!(needs(&world.validate(&request))[1], ("disk", 0, 0));
    request.existing[0].nodes.config = with!(config, disk_gib: 60);
    assert_eq!(
        needs(&world.validate(&request)),
        [("addresses", 0, 0), ("disk", 360, 360), ("m", 0, 0)]
    );
}
