//! A running node pool that needs new nodes in a zone with a shortage.

use zoneplan_core::*;

use crate::support::{lettered, texts, words};
use crate::world::{World, counted, with};

fn world() -> World {
    let world = World::new(lettered()).sized("m5", 2, "a b c").sized("m6", 2, "a b c");
    world.sized("m7", 2, "b c").sized("c6", 2, "a b c").quota("m", 100, 0).quota("c", 100, 0)
}

fn shortage(zone: &str, machine_types: &str) -> ShortageRequest {
    ShortageRequest {
        zone: format!("r-1{zone}"),
        machine_types: words(machine_types),
        ..ShortageRequest::default()
    }
}

/// The pool runs four to eight nodes of m5 in zones a and b, and m5 is short in a.
fn request(world: &World, pool: PoolRequest) -> ClusterRequest {
    let mut request = world.request(&[pool], "p@a,b=m5");
    (request.existing[0].nodes.min_nodes, request.existing[0].nodes.max_nodes) = (4, 8);
    with!(request, shortages: vec![shortage("a", "m5")], max_alternatives: 5)
}

fn shortages(notices: &[Finding]) -> Vec<&Finding> {
    notices.iter().filter(|notice| notice.rule == Rule::Shortage).collect()
}

/// The alternatives of the one shortage.
#[track_caller]
fn alternatives(verdict: &Verdict) -> Vec<String> {
    let [notice] = shortages(&verdict.notices)[..] else { panic!("{verdict:?}") };
    assert_eq!(verdict.problems, []);
    let mut names =
        Vec::from_iter(notice.alternatives.iter().map(|it| it.machine_type.to_string()));
    names.sort();
    names
}

#[test]
fn only_a_node_pool_that_launches_nodes_there_gets_the_notice() {
    let world = world();
    let zones = |pool: PoolRequest, short: &str| {
        let request = with!(request(&world, pool), shortages: vec![shortage("a", short)]);
        let plan = world.plan(&request).unwrap();
        texts(&Vec::from_iter(shortages(&plan.notices).iter().flat_map(|notice| &notice.zones)))
    };
    for launching in [
        counted("p", "m5", 2, [5, 8]),
        counted("p", "m5", 2, [4, 9]),
        with!(counted("p", "m5", 2, [5, 8]), main: true),
        counted("p", "m6", 2, [4, 8]),
    ] {
        assert_eq!(zones(launching.clone(), "m*"), ["r-1a"], "{launching:?}");
        assert!(zones(launching, "c*").is_empty());
    }
    for idle in [[4, 8], [2, 8], [0, 0]].map(|nodes| counted("p", "m5", 2, nodes)) {
        assert!(zones(idle, "m*").is_empty());
    }
    // Its new nodes all go to the zone that it gains.
    assert!(zones(counted("p", "m5", 3, [6, 8]), "m*").is_empty());
}

#[test]
fn alternatives_are_offered_in_its_zones_short_in_none_and_within_the_quota() {
    let growing = || counted("p", "m5", 2, [6, 8]);
    let world = world();
    let request = request(&world, growing());
    assert_eq!(alternatives(&world.validate(&request)), ["c6", "m6"]);
    assert!(alternatives(&world.validate(&with!(request, max_alternatives: 0))).is_empty());

    let elsewhere = with!(request, shortages: vec![shortage("a", "m5"), shortage("b", "m6")]);
    assert_eq!(alternatives(&world.validate(&elsewhere)), ["c6"]);
    let of_all = world.validate(&with!(request, shortages: vec![shortage("a", "")]));
    assert!(alternatives(&of_all).is_empty());
    assert!(of_all.notices[0].message().ends_with("of a like size would avoid it."), "{of_all:?}");
    assert_eq!(alternatives(&world.quota("c", 11, 0).validate(&request)), ["m6"]);
}

#[test]
fn where_the_type_cannot_change_in_place_they_are_tried_as_a_replacement() {
    // The eight vCPUs that run are given back by an update, and not by a replacement.
    let world = world().quota("m", 16, 8);
    let request = request(&world, counted("p", "m5", 2, [6, 8]));
    assert_eq!(alternatives(&world.validate(&request)), ["c6", "m6"]);
    let verdict = world.validate(&with!(request, platform: Some(Platform::Eks)));
    assert_eq!(alternatives(&verdict), ["c6"]);
    assert!(shortages(&verdict.notices)[0].message().contains("`replaces: p`"), "{verdict:?}");
}

#[test]
fn a_check_gives_the_notice_once_and_with_alternatives() {
    let world = world();
    let request = request(&world, counted("p", "m5", 2, [6, 8]));
    for request in [with!(request, pools: vec![]), request] {
        assert_eq!(alternatives(&world.report(&request).verdict), ["c6", "m6"]);
    }
}
