//! Replacing a pool keeps its zones, or says that it does not.

use zoneplan_core::*;

use crate::support::{lettered, numbered, per_zone, show, texts, topics};
use crate::world::{World, counted, outcome, with};

fn replacing(old: &str, machine_type: &str, zones: u32) -> PoolRequest {
    with!(counted("new", machine_type, zones, [0, 0]), replaces: old.into())
}

fn removing(world: &World, pools: &[PoolRequest], existing: &str, removed: &str) -> ClusterRequest {
    with!(world.request(pools, existing), remove_pools: crate::support::words(removed))
}

/// The plans of a hundred clusters that differ only in their IDs, each once.
fn plans(world: &World, request: &ClusterRequest) -> Vec<String> {
    let plan = |id: u32| show(&world.plan(&with!(request, id: id.to_string())).unwrap());
    Vec::from_iter((0..100).map(plan).collect::<std::collections::BTreeSet<_>>())
}

#[test]
fn a_replacement_gets_the_zones_in_their_order_and_further_ones_after_them() {
    let world = World::new(lettered());
    let plan = |zones| {
        let pools = [counted("web", "any", 1, [0, 0]), replacing("db", "any", zones)];
        plans(&world, &removing(&world, &pools, "web@b db@f,c", "db"))
    };
    assert_eq!(plan(1), ["+new@f web@b -db@f,c"]);
    assert_eq!(plan(2), ["+new@f,c web@b -db@f,c"]);
    assert_eq!(plan(3), ["+new@f,c,b web@b -db@f,c"]);
}

#[test]
fn it_may_name_a_pool_that_stays_or_one_node_pool_and_two_may_name_the_same() {
    let world = World::new(lettered().offer("vm", "a b c d e f"));
    let plan = |pools: &[PoolRequest]| {
        let pools = [pools, &[per_zone(2, |_| {})]].concat();
        plans(&world, &world.request(&pools, "userf@f userd@d"))
    };
    assert_eq!(plan(&[replacing("user", "any", 2)]), ["+new@d,f userd@d userf@f"]);
    let other = with!(replacing("userf", "any", 1), name: "other".into());
    assert_eq!(plan(&[replacing("userf", "any", 1), other]), ["+new@f +other@f userd@d userf@f"]);
}

#[test]
fn a_per_zone_pool_takes_the_zones_in_order_and_a_non_zonal_original_leaves_it_free() {
    let world = World::new(numbered("1 2 3 4"));
    let plan = |count, existing| {
        let pool = per_zone(count, |layout| layout.naming = Naming::Position);
        plans(&world, &removing(&world, &[with!(pool, replaces: "db".into())], existing, "db"))
    };
    assert_eq!(plan(3, "db@4,2"), ["+user1@4 +user2@2 +user3@1 -db@4,2"]);
    assert_eq!(plan(2, "db@4,2 user1@4"), ["user1@4 +user2@2 -db@4,2"]);
    assert_eq!(plan(1, "db/db2@2 db/db1@3"), ["+user1@3 -db1@3 -db2@2"]);
    assert_eq!(plan(2, "db"), ["+user1@1 +user2@2 -db"]);
}

#[test]
fn the_same_request_can_be_sent_until_the_change_is_done() {
    let world = World::new(lettered());
    let pools = [counted("app", "any", 1, [0, 0]), replacing("db", "any", 1)];
    let mut request = removing(&world, &pools, "app@a db@e", "db");
    let first = world.plan(&request).unwrap();
    assert_eq!((show(&first).as_str(), topics(&first.notices)), ("app@a +new@e -db@e", vec![]));

    request.existing.push(outcome(&first).remove(1));
    request.pools.push(with!(counted("web", "any", 1, [0, 0]), zones: vec!["r-1a".into()]));
    let second = world.plan(&request).unwrap();
    assert_eq!(
        (show(&second).as_str(), topics(&second.notices)),
        ("app@a new@e +web@a -db@e", vec![])
    );

    request.existing = outcome(&second);
    assert_eq!(show(&world.plan(&request).unwrap()), "app@a new@e web@a");
}

#[test]
fn a_type_that_one_of_the_zones_lacks_is_refused_with_alternatives() {
    let world =
        World::new(lettered()).sized("m5", 2, "a b").sized("m6", 2, "a c").sized("m7", 2, "c");
    let request = with!(world.request(&[replacing("db", "m5", 2)], "db@a,c"), max_alternatives: 3);
    let problem = world.problem(&request);
    assert_eq!(problem.problem(), Some(ProblemKind::NotOfferedInCurrentZone));
    assert_eq!(texts(&problem.zones), ["r-1c"]);
    assert_eq!(problem.alternatives.len(), 1);
    assert_eq!(problem.alternatives[0].machine_type.as_str(), "m6");
    assert_eq!(problem.cause, "r-1c does not offer m5 (pool new, which replaces db)");
}

#[test]
fn a_zone_in_which_nothing_can_launch_is_refused_and_an_excluded_one_is_kept_with_a_notice() {
    let pools = [with!(replacing("db", "any", 1), nodes.min_nodes: 5)];
    let rule = |world: World| world.problem(&world.request(&pools, "db@c")).rule;
    let down = lettered().mark("c", |zone| zone.unavailable = true);
    assert_eq!(rule(World::new(down)), Rule::ZoneUnavailable);
    assert_eq!(rule(World::new(lettered()).subnet("a", 9)), Rule::ZoneWithoutSubnet);
    assert_eq!(rule(World::new(lettered()).subnet("a", 9).subnet("c", 4)), Rule::TooFewAddresses);

    let world = World::new(lettered());
    let request = removing(&world, &[replacing("db", "any", 1)], "db@c", "db");
    let plan = world.plan(&with!(request, excluded_zones: vec!["r-1c".into()])).unwrap();
    assert_eq!(show(&plan), "+new@c -db@c");
    assert_eq!(topics(&plan.notices), [NoticeTopic::ZonesRetained]);
}

#[test]
fn a_pool_may_not_replace_itself() {
    let world = World::new(lettered());
    let refusal = world.plan(&world.request(&[replacing(" new", "any", 1)], "new@a"));
    let Err(PlanError::Malformed(violations)) = refusal else { panic!("{refusal:?}") };
    assert_eq!(violations.as_slice()[0].field, "pools[0].replaces");
}

#[test]
fn among_equal_choices_a_new_pool_prefers_the_zones_of_removed_node_pools() {
    let world = World::new(lettered().offer("vm", "a b c d e f"));
    let (main, new) = (counted("main", "any", 3, [0, 0]), counted("new", "any", 1, [0, 0]));
    let plan =
        |pools: &[PoolRequest], existing| plans(&world, &removing(&world, pools, existing, "db"));
    assert_eq!(plan(&[main, new.clone()], "main@a,c,d db@c"), ["main@a,c,d +new@c -db@c"]);
    assert_eq!(plan(&[new], "db@e"), ["+new@e -db@e"]);
    assert_eq!(plan(&[per_zone(2, |_| {})], "db@f,d"), ["+userd@d +userf@f -db@f,d"]);
}

#[test]
fn a_zone_with_no_successor_is_vacated_with_a_notice() {
    let world = World::new(lettered());
    let vacated = |pools: &[PoolRequest]| {
        let plan = world.plan(&removing(&world, pools, "web@a db@b,c", "db")).unwrap();
        let notices = plan.notices.iter().filter(|notice| notice.rule == Rule::ZoneVacated);
        notices
            .map(|notice| (texts(notice.node_pool.as_slice()), texts(&notice.zones)))
            .collect::<Vec<_>>()
    };
    let web = counted("web", "any", 1, [0, 0]);
    let of_db = |zones: &[&str]| [(texts(&["db"]), texts(zones))];
    assert_eq!(vacated(&[web.clone(), counted("new", "any", 1, [0, 0])]), of_db(&["r-1b", "r-1c"]));
    assert_eq!(vacated(&[web.clone(), replacing("db", "any", 1)]), of_db(&["r-1c"]));
    assert_eq!(vacated(&[web.clone(), replacing("db", "any", 2)]), []);
    assert_eq!(vacated(&[web]), of_db(&["r-1b", "r-1c"]));
}

#[test]
fn the_refusal_of_a_change_in_place_names_the_field_that_keeps_the_zones() {
    let world = World::new(lettered());
    let request = world.request(&[counted("db", "any", 1, [0, 0])], "db@a=big");
    let problem = world.problem(&with!(request, platform: Some(Platform::Eks)));
    assert_eq!(problem.problem(), Some(ProblemKind::RequiresReplacement));
    assert!(problem.message().contains("`replaces: db`"), "{}", problem.message());
}

#[test]
fn a_removal_in_a_later_request_names_the_zones_that_the_replacement_lacks() {
    let world = World::new(lettered());
    let vacated = |zones| {
        let mut request = world.request(&[replacing("db", "any", zones)], "db@b,c");
        request.pools.push(counted("db", "any", 2, [0, 0]));
        request.existing = outcome(&world.plan(&request).unwrap());
        request.pools.pop();
        let plan = world.plan(&with!(request, remove_pools: vec!["db".into()])).unwrap();
        Vec::from_iter(plan.notices.iter().map(|notice| (notice.rule, texts(&notice.zones))))
    };
    assert_eq!(vacated(1), [(Rule::ZoneVacated, texts(&["r-1c"]))]);
    assert_eq!(vacated(2), []);
}

#[test]
fn a_new_pool_that_replaces_nothing_in_a_running_cluster_gets_a_notice() {
    let world = World::new(lettered());
    let notices = |old, existing| {
        let pools = [counted("db", "any", 1, [0, 0]), replacing(old, "any", 1)];
        topics(&world.plan(&world.request(&pools, existing)).unwrap().notices)
    };
    assert_eq!(notices("dbb", "db@f"), [NoticeTopic::Unmatched]);
    for (old, existing) in [("db", "db@f"), ("gone", "db@f new@f"), ("gone", "")] {
        assert_eq!(notices(old, existing), [], "{old} in {existing}");
    }
}

/// The rule and the zones of each finding about a removal.
fn losses(world: &World, request: &ClusterRequest) -> Vec<String> {
    let verdict = world.validate(request);
    let problems = verdict.problems.iter().map(|problem| (problem.rule, &problem.zones));
    let all = problems.chain(verdict.notices.iter().map(|notice| (notice.rule, &notice.zones)));
    let losses = all.filter(|(rule, _)| matches!(rule, Rule::ZoneVacated | Rule::VolumeStranded));
    losses.map(|(rule, zones)| format!("{rule} {}", texts(zones).join(","))).collect()
}

#[test]
fn only_its_own_pool_or_a_replacement_is_a_successor() {
    let world = World::new(lettered());
    let pinned =
        |name, zone: &str| with!(counted(name, "any", 1, [0, 0]), zones: vec![zone.into()]);
    let found = |pools: &[PoolRequest], existing, removed| {
        losses(&world, &removing(&world, pools, existing, removed))
    };
    assert_eq!(found(&[pinned("new", "r-1a")], "db@d new@a", "db"), ["zone-vacated r-1d"]);
    assert_eq!(found(&[pinned("gpu", "r-1d")], "db@d", "db"), ["zone-vacated r-1d"]);
    assert_eq!(found(&[replacing("db", "any", 1)], "db/x@d new@d", "db"), [""; 0]);
    assert_eq!(found(&[], "db/x@d,e db/y@d", "x"), ["zone-vacated r-1e"]);
    let layout = Some(PerZoneSpec { pool_count: 2, ..PerZoneSpec::default() });
    let one_node =
        with!(replacing("db", "any", 1), zone_count: None, per_zone: layout, nodes.max_nodes: 1);
    assert_eq!(found(&[one_node], "db@d,e", "db"), ["zone-vacated r-1e"]);
}

#[test]
fn a_removal_that_would_strand_volumes_is_refused_beside_any_other_problem() {
    let world = World::new(lettered());
    let with_volumes = |pools: &[PoolRequest]| {
        let mut request = removing(&world, pools, "db@b,c", "db");
        request.existing[0].has_volumes = true;
        request
    };
    let request = with_volumes(&[replacing("db", "any", 1), counted("other", "none", 1, [0, 0])]);
    assert_eq!(losses(&world, &request), ["volume-stranded r-1c"]);
    assert_eq!(losses(&world, &with_volumes(&[replacing("db", "none", 2)])), [""; 0]);
    let plan = world.plan(&with_volumes(&[replacing("db", "any", 2)])).unwrap();
    assert!(plan.removals[0].has_volumes && plan.notices.is_empty());

    let mut nowhere = with_volumes(&[]);
    nowhere.existing[0].zones.clear();
    let Err(PlanError::Malformed(violations)) = world.plan(&nowhere) else { panic!() };
    assert_eq!(violations.as_slice()[0].field, "existing[0].zones");
}

#[test]
fn a_replacement_with_no_count_gets_every_zone_and_keeps_them_in_silence() {
    let world = World::new(lettered());
    let pool = with!(replacing("db", "any", 1), zone_count: None);
    for pool in [with!(pool, high_availability: true), with!(pool, min_zone_count: Some(2)), pool] {
        let mut request = removing(&world, &[pool], "db@f,a,b,d", "db");
        let plan = world.plan(&request).unwrap();
        assert_eq!(show(&plan), "+new@f,a,b,d -db@f,a,b,d");
        (request.existing, request.remove_pools) = (outcome(&plan), vec![]);
        assert_eq!((plan.notices, world.plan(&request).unwrap().notices), (vec![], vec![]));
    }
}

#[test]
fn a_lower_pool_count_first_removes_what_is_excluded_or_down() {
    let cloud = || lettered().offer("vm", "a b c d");
    let existing = "user/usera@a user/userb@b user/userc@c";
    let plan = |world: World, count, excluded: &str| {
        let request = world.request(&[per_zone(count, |_| {})], existing);
        show(&world.plan(&with!(request, excluded_zones: crate::support::words(excluded))).unwrap())
    };
    assert_eq!(plan(World::new(cloud()), 2, ""), "usera@a userb@b -userc@c");
    assert_eq!(plan(World::new(cloud()), 2, "r-1a"), "userb@b userc@c -usera@a");
    let down = || World::new(cloud().mark("b", |zone| zone.unavailable = true));
    assert_eq!(plan(down(), 2, ""), "usera@a userc@c -userb@b");
    assert_eq!(plan(down(), 3, "r-1a"), "usera@a userb@b userc@c");
}

#[test]
fn a_new_pool_is_advised_only_with_all_that_it_takes_to_fit() {
    let world = World::new(lettered().offer("nowhere", ""));
    let advice = |zones, types, existing| {
        let request = world.request(&[counted("db", types, zones, [0, 0])], existing);
        let mut all = world.problem(&request).remedies.into_iter().map(|remedy| remedy.message);
        all.find(|advice| advice.starts_with("Add a pool"))
    };
    let anew = "Add a pool of another name in other zones, and move the data";
    assert_eq!(advice(2, "rare", "db@a,c=any").unwrap(), anew);
    assert_eq!(
        advice(3, "rare", "db@a,c,f=any").unwrap(),
        format!("{anew}, and set min_zone_count to 2")
    );
    assert_eq!(advice(1, "nowhere", "db@a=any"), None);
}
