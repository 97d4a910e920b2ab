//! A cluster that is checked beside the one that runs.

use std::sync::Arc;

use zoneplan_core::Platform::{Eks, Gardener};
use zoneplan_core::*;

use crate::checks::{NONE, before, east, problems_and_excused, suggested};
use crate::support::{numbered, words};
use crate::world::{World, counted, with};

/// One node pool of `m2` in zone a, which grows from `nodes[0]` to `nodes[1]`.
fn growing(world: &World, nodes: [u32; 2]) -> ClusterRequest {
    let mut request = world.changed(Eks, "web@a=m2", "web@a=m2");
    before(&mut request).existing[0].nodes.min_nodes = nodes[0];
    request.existing[0].nodes.min_nodes = nodes[1];
    request
}

fn needed(world: &World, request: &ClusterRequest) -> u64 {
    world.report(request).verdict.quotas.iter().map(|quota| quota.needed).sum()
}

#[test]
fn only_growth_needs_quota_and_addresses() {
    let world = east().sized("m2", 2, "a b").quota("m", 10, 8).subnet("a", 1);
    assert_eq!(world.found(&growing(&world, [4, 4])), NONE);
    assert_eq!(
        (world.found(&growing(&world, [4, 5])), needed(&world, &growing(&world, [4, 5]))),
        (vec![], 2)
    );
    let mut request = growing(&world, [4, 6]);
    request.existing[0].subnets = vec!["subnet-a".into()];
    let rules = world.report(&request).verdict.problems.into_iter().map(|problem| problem.rule);
    assert_eq!(Vec::from_iter(rules), [Rule::TooFewAddresses, Rule::QuotaExceeded]);
}

#[test]
fn a_replacement_needs_room_beside_the_old_nodes_only_if_they_still_run() {
    let world = east().sized("m2", 2, "a b").quota("m", 99, 8);
    let mut request = growing(&world, [4, 4]);
    for (replacement, quota) in [(Replacement::BeforeRemoval, 8), (Replacement::AfterRemoval, 0)] {
        request.existing[0].traits.replacement = Some(replacement);
        assert_eq!(needed(&world, &request), quota);
    }
}

#[test]
fn a_change_that_the_platform_cannot_make_in_place_is_found() {
    let world = east();
    for (platform, after, field) in [
        (Eks, "w@b,a=any", ""),
        (Eks, "w@a,b=big", "machine_types"),
        (Eks, "w@a,b,d=any", "zones"),
        (Eks, "w@a=any", "zones"),
        (Gardener, "w@a,b,d=big", ""),
        (Gardener, "w@b,a=any", "zones"),
        (Gardener, "w@a,d=any", "zones"),
    ] {
        let mut request = world.changed(platform, "w@a,b=any", after);
        let expected =
            (!field.is_empty()).then(|| format!("requires-replacement@ab existing[0].{field}"));
        assert_eq!(world.found(&request), Vec::from_iter(expected), "{platform} {after}");
        let vacated = (!after.contains(",b") && !after.contains("@b"))
            .then_some("?zone-vacated@b existing[0].name");
        assert_eq!(world.found(&with!(request, tool: Some(&Tool::TERRAFORM))), vacated.as_slice());
        request.existing[0].traits.replacement = Some(Replacement::AfterRemoval);
        assert_eq!(world.report(&request).verdict.problems, []);
    }
    let mut in_place = world.changed(Gardener, "w@a=any", "w@a=big");
    in_place.existing[0].traits.updates_in_place = true;
    assert_eq!(world.found(&in_place), ["requires-replacement@a existing[0].machine_types"]);
    let mut spot = world.changed(Eks, "w@a=any", "w@a=any");
    spot.existing[0].nodes.spot = true;
    assert_eq!(world.found(&spot)[0], "requires-replacement@a existing[0].spot");
}

#[test]
fn a_zone_that_no_new_node_pool_follows_into_is_vacated() {
    let world = east();
    let found = |after| world.found(&world.changed(Eks, "db@a,b=any web@b=any", after));
    assert_eq!(found("db2@a,d=big web@b=any"), ["?zone-vacated@b before[0]"]);
    assert_eq!(found("db2@b,a=big web@b=any"), NONE);
    assert_eq!(found("web@b=any"), ["?zone-vacated@ab before[0]"]);
    let narrowed = with!(world.changed(Eks, "db@a,b=any", "db@a=any"), platform: None);
    assert_eq!(world.found(&narrowed), ["?zone-vacated@b existing[0].name"]);
    let mut of_one_pool = world.changed(Eks, "db/x@a,b=any db/y@b=any", "db/y@b=any");
    assert_eq!(world.found(&of_one_pool), ["?zone-vacated@a before[0]"]);
    before(&mut of_one_pool).existing[0].has_volumes = true;
    assert_eq!(world.found(&of_one_pool), ["volume-stranded@a before[0]"]);
    assert!(
        world.report(&of_one_pool).verdict.problems[0]
            .message()
            .contains("`has_volumes` in `before`")
    );
    let mut replaced = world.changed(Eks, "db@a,b=any", "db@a=big");
    replaced.existing[0].traits.replacement = Some(Replacement::BeforeRemoval);
    assert_eq!(world.found(&replaced), ["?zone-vacated@b existing[0].name"]);
}

#[test]
fn a_problem_that_runs_already_is_a_notice_until_it_gets_worse() {
    let world = east();
    let request = |after| world.changed(Gardener, "w@d,a=rare", after);
    assert_eq!(world.found(&request("w@d,a,f=rare")), ["?type-not-in-zone@a existing[0].zones[1]"]);
    assert_eq!(
        world.found(&request("w@d,a=rare new@a=rare"))[0],
        "type-not-in-zone@a existing[1].zones[0]"
    );
    let worse = request("w@d,a,b=rare");
    assert_eq!(world.found(&worse), ["type-not-in-zone@ab existing[0].zones[1]"]);
    assert_eq!(suggested(&world.report(&worse)), ["w@daf"]);

    let mut anew = request("w@d,a=rare");
    anew.existing[0].traits.replacement = Some(Replacement::AfterRemoval);
    assert_eq!(world.found(&anew), ["type-not-in-zone@a existing[0].zones[1]"]);
}

#[test]
fn what_is_malformed_in_the_running_cluster_is_named_as_before() {
    let world = east();
    let violations = world.validated(&world.changed(Eks, "w@a=any x@a=*", "")).unwrap_err();
    assert_eq!(violations.as_slice()[0].field, "before[1].machine_types[0]");
}

#[test]
fn a_change_that_launches_nothing_needs_no_cloud_for_its_quotas() {
    let world = World { unread_quotas: Some(Unread::NoLiveCloud), ..east().sized("m2", 2, "a b") };
    let rules = |nodes| crate::addresses::rules(&world.report(&growing(&world, nodes)).verdict);
    assert_eq!([rules([4, 4]), rules([4, 3])], [[], []]);
    assert_eq!(rules([4, 5]), [Rule::QuotaUnchecked]);
}

#[test]
fn a_node_pool_that_stays_empty_vacates_nothing() {
    let world = east();
    let mut request = world.changed(Eks, "k/ka@a=any k/kb@b=any", "k/ka@a=any k/kb@b=any");
    let layout = PerZoneSpec { pool_count: 2, ..PerZoneSpec::default() };
    request.pools =
        vec![with!(counted("k", "any", 1, [0, 2]), zone_count: None, per_zone: Some(layout))];
    before(&mut request).existing[0].nodes.max_nodes = 2;
    request.existing[0].nodes.max_nodes = 2;
    assert_eq!(world.found(&with!(request, platform: None, ignore_quotas: true)), NONE);
}

#[test]
fn a_public_address_is_a_change_only_where_the_caller_states_it() {
    let world = east();
    let mut request = world.changed(Eks, "w@a=any", "w@a=any");
    request.existing[0].nodes.config.is_stated = true;
    before(&mut request).existing[0].nodes.config.public_address = true;
    assert_eq!(
        world.found(&request),
        ["requires-replacement@a existing[0].node_config.public_address"]
    );
    assert_eq!(world.report(&with!(request, tool: Some(&Tool::EKSCTL))).verdict.problems, []);
}

/// The rules of a change's problems, and with a `?` of those that it is excused.
fn against(world: &World, old: &ClusterRequest, new: &ClusterRequest) -> Vec<String> {
    let changed = with!(new, state: State::Changed(Arc::new(old.clone())), ignore_quotas: true);
    problems_and_excused(&world.report(&changed).verdict)
}

#[test]
fn an_old_problem_is_excused_in_any_order_of_the_node_pools_and_their_zones() {
    let world = east();
    let old = world.request(&[], "ok@a=any w@a,b,d=rare x@y,z=any");
    let new = world.request(&[], "x@z,y=any w@d,b,a=rare ok@a=any");
    assert_eq!(against(&world, &old, &new), ["?unknown-zone", "?type-not-in-zone"]);
}

#[test]
fn an_old_problem_is_excused_in_any_order_of_what_it_lists() {
    let world = east().subnet("a", 9);
    let plain = |node_pools| with!(world.request(&[], node_pools), subnets: vec![]);
    let of_cluster = |subnets| with!(plain("w@a=any"), subnets: words(subnets));
    let of_node_pool = |subnets| {
        let mut request = plain("w@a=any");
        request.existing[0].subnets = words(subnets);
        request
    };
    let (one, other) = ("subnet-a subnet-x subnet-y", "subnet-y subnet-x subnet-a");
    let cases = [
        (of_cluster(one), of_cluster(other), "?unknown-subnet"),
        (of_node_pool(one), of_node_pool(other), "?unknown-subnet"),
        (plain("w@a,b=none"), plain("w@b,a=none"), "?type-not-in-region"),
        (plain("w@a=none,gone"), plain("w@a=gone,none"), "?type-not-in-region"),
    ];
    let found = cases.each_ref().map(|(old, new, _)| against(&world, old, new));
    assert_eq!(found, cases.map(|(.., excused)| [excused]));
}

#[test]
fn a_problem_with_other_values_is_not_the_old_one() {
    let world = east().subnet("a", 9);
    let of_cluster = |subnets| with!(world.request(&[], "w@a=any"), subnets: words(subnets));
    let of_node_pool = |subnets| {
        let mut request = world.request(&[], "w@a=any");
        request.existing[0].subnets = words(subnets);
        request
    };
    let plain = |node_pools| with!(world.request(&[], node_pools), subnets: vec![]);
    let crowded = |most| {
        let mut request = with!(plain("w@a,b,d=any"), platform: Some(Gardener));
        request.existing[0].nodes.max_nodes = most;
        request
    };
    for (old, new, rule) in [
        (of_cluster("subnet-a subnet-x"), of_cluster("subnet-a subnet-y"), "unknown-subnet"),
        (of_node_pool("subnet-a subnet-x"), of_node_pool("subnet-a subnet-y"), "unknown-subnet"),
        (crowded(2), crowded(1), "max-nodes-too-low"),
        (plain("w@a=bgi"), plain("w@a=bigg"), "type-not-in-region"),
        (plain("w@y=any"), plain("w@z=any"), "unknown-zone"),
    ] {
        assert_eq!(against(&world, &old, &old), [format!("?{rule}")]);
        assert_eq!(against(&world, &old, &new), [rule]);
    }
}

#[test]
fn a_problem_stays_the_old_one_when_what_has_no_part_in_it_changes() {
    let mut world = east();
    world.cloud = world.cloud.mark("b", |zone| zone.unavailable = true);
    for (old, new, excused) in [
        ("w@a=none", "w@a,d=none", "?type-not-in-region"),
        ("w@y=any", "w@y=big", "?unknown-zone"),
        ("w@b=any", "w@b=big", "?zone-unavailable"),
    ] {
        let [old, new] = [old, new].map(|node_pools| world.request(&[], node_pools));
        assert_eq!(against(&world, &old, &new), [excused]);
    }
}

#[test]
fn what_a_pool_changes_is_not_excused_by_the_same_problem_of_what_runs() {
    let mut world = east();
    world.cloud = world.cloud.mark("b", |zone| zone.unavailable = true);
    for (running, rule) in [("w@b=any", "zone-unavailable"), ("w@y=any", "unknown-zone")] {
        let old = world.request(&[], running);
        let with_pool = |types| world.request(&[counted("w", types, 1, [0, 0])], running);
        // What runs names its pool, so that both sides have the problem under one name.
        let [old, same, other] = [old, with_pool("any"), with_pool("big")].map(|mut request| {
            request.existing[0].pool = "w".into();
            request
        });
        assert_eq!(against(&world, &old, &same), [format!("?{rule}")]);
        assert_eq!(against(&world, &old, &other), [rule]);
    }
}

#[test]
fn a_pools_types_must_suit_if_only_the_running_cluster_shows_that_they_change() {
    let mut world = east().sized("m1", 2, "a").sized("m2", 2, "a");
    world.specifications.values_mut().for_each(|known| known.spot = Some(false));
    let mut old = world.request(&[], "w@a=m1");
    old.existing[0].nodes.spot = true;
    let asking = |types| {
        let mut request =
            world.request(&[with!(counted("w", types, 1, [0, 0]), nodes.spot: true)], "w@a");
        request.existing[0].nodes.spot = true;
        request
    };
    assert_eq!(against(&world, &old, &asking("m1")), NONE);
    assert_eq!(against(&world, &old, &asking("m2")), ["type-not-spot"]);
}

#[test]
fn more_zones_do_not_make_a_mix_of_zonal_and_non_zonal_worse() {
    let world = World::new(numbered("1 2"));
    let request = world.changed(Gardener, "a=vm b@1=vm", "a=vm b@1,2=vm");
    assert_eq!(problems_and_excused(&world.report(&request).verdict), ["?zonal-and-non-zonal"]);
}

#[test]
fn another_accelerator_on_a_type_that_takes_none_is_a_new_problem() {
    let mut world = east();
    world.cloud.settings.conventions.accelerator_series = &["n1"];
    let [old, new] = ["p100", "t4"].map(|model| {
        let mut request = world.request(&[], "w@a=any");
        request.existing[0].nodes.accelerator = Some(Accelerator::new(model, 1));
        request
    });
    assert_eq!(against(&world, &old, &old), ["?type-takes-no-accelerator"]);
    assert_eq!(against(&world, &old, &new), ["type-takes-no-accelerator"]);
}
