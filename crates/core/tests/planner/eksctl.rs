//! The zones that eksctl gives a cluster and its node groups.

use std::sync::Arc;

use zoneplan_core::*;

use crate::checks::{NONE, aws, east, letters};
use crate::world::with;

#[test]
fn a_group_without_zones_gets_those_of_the_cluster_that_offer_all_its_types() {
    let world = east();
    assert_eq!(world.found(&world.eksctl("a d", "g=big")), NONE);
    let mut request = world.eksctl("a d", "g=big,rare");
    assert_eq!(world.found(&request), ["?eksctl-skips-zone@a existing[0].machine_types[1]"]);
    request.existing[0].nodes.min_nodes = 2;
    assert_eq!(world.report(&request).nodes_after_zone_loss, Some(0));

    let request = world.eksctl("a b", "g=rare");
    assert_eq!(world.found(&request), ["type-not-in-zone@ab existing[0].machine_types[0]"]);
    assert_eq!(
        world.report(&request).verdict.problems[0].remedies,
        ["Give the cluster a subnet in us-east-1d or us-east-1f, and use that".into()]
    );
}

#[test]
fn a_groups_own_zone_must_offer_every_one_of_its_types() {
    let world = east();
    let mut request = world.eksctl("a d", "g@d,a=big,rare");
    assert_eq!(world.found(&request), ["type-not-in-zone@a existing[0].zones[1]"]);
    request.existing[0].traits.needs_every_type = false;
    assert_eq!(world.found(&request), ["?some-types-not-in-zone@a existing[0].machine_types[1]"]);
}

#[test]
fn what_follows_from_the_pick_is_a_problem_only_for_a_new_cluster() {
    let mut world = east();
    world.cloud = world.cloud.offer("one", "a");
    for (groups, finding) in [
        ("x@a=any y@b=any z@d=any", "eksctl-picks-other-zones existing[2].zones[0]"),
        ("x=one y=any", "eksctl-too-few-zones region"),
        ("x=rare y@d,a=any", "eksctl-picks-other-zones@a existing[1].zones[1]"),
    ] {
        let request = world.eksctl("", groups);
        assert!(request.leaves_zones_to_its_tool());
        assert_eq!(world.found(&request), [format!("?{finding}")]);
        assert_eq!(world.found(&with!(request, state: State::New)), [finding]);
        let change = with!(request, state: State::Changed(Arc::new(world.eksctl("", ""))));
        assert_eq!(world.found(&change), [format!("?{finding}")]);
    }
    assert!(!world.eksctl("a b", "").leaves_zones_to_its_tool());
}

#[test]
fn three_zones_are_picked_outside_one_region_and_may_miss_those_that_groups_name() {
    let world = aws("r-1");
    let request = with!(world.eksctl("", "x@a=any y@b=any z@d=any"), state: State::New);
    assert_eq!(world.found(&request), ["?eksctl-picks-other-zones@abd existing[0].zones[0]"]);
    assert_eq!(world.found(&world.eksctl("", "x@d=rare y=any")), NONE);
}

#[test]
fn the_pick_is_held_to_the_operators_lists() {
    let world = east().avoiding("a", "b");
    let request = world.eksctl("", "g=big");
    assert_eq!(world.found(&request), ["?zone-excluded@a region", "?shortage@b region"]);
    let advice = "Give the cluster availabilityZones from among us-east-1d, us-east-1f";
    assert_eq!(world.report(&request).verdict.notices[0].remedies, [advice.into()]);
    assert_eq!(world.found(&world.eksctl("", "g=rare")), NONE);
}

#[test]
fn a_local_zone_has_no_part_in_the_pick_or_the_control_plane() {
    let world = east();
    let mut request =
        with!(world.eksctl("", "x=rare edge@us-east-1-bos-1a=big"), state: State::New);
    request.planned_subnets = world.eksctl("us-east-1-bos-1a", "").planned_subnets;
    let world = crate::world::World { source: FactSource::Static, ..world };
    let notices = world.report(&request).verdict.notices;
    assert_eq!(world.found(&request), ["?zones-unchecked@a existing[1].zones[0]"]);
    assert_eq!(letters(&notices[0].zones), "a");
}
