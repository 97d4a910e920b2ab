//! Changes to running pools that span zones.

use zoneplan_core::NoticeTopic::*;
use zoneplan_core::*;

use crate::support::*;

#[track_caller]
fn assert_plan(
    cloud: &Cloud,
    pools: &[PoolRequest],
    existing: &str,
    expected: &str,
    notices: &[NoticeTopic],
) {
    let plan = cloud.plan(pools, existing);
    assert_eq!((show(&plan).as_str(), &kinds(&plan)[..]), (expected, notices));
}

#[test]
fn no_change_keeps_zones_and_their_order() {
    assert_plan(&lettered(), &[main_pool("big")], "main@f,a,c=BIG", "main@f,a,c", &[]);
    assert_eq!(
        lettered().plan(&[pool("p", "big")], "p@a").node_pools[0].resolved_machine_types,
        []
    );
}

#[test]
fn a_new_pool_goes_where_the_cluster_already_is() {
    assert_plan(
        &lettered(),
        &[main_pool("big"), pool("p", "rare")],
        "main@f,a,b",
        "main@f,a,b +p@f",
        &[],
    );
    assert_plan(&lettered(), &[pool("p", "any")], "old@e", "+p@e old@e", &[Unclaimed]);
}

#[test]
fn only_what_may_change_is_looked_up() {
    let looked_up = |pools: &[PoolRequest], existing| {
        texts(
            &lettered()
                .cluster(&lettered().request(pools, existing), Call::Plan)
                .unwrap()
                .needs()
                .offerings,
        )
    };
    assert_eq!(
        looked_up(&[main_pool("big"), pool("p", "rare RARE")], "main@a,b,c=big old@a=any"),
        ["rare"]
    );
    assert_eq!(looked_up(&[main_pool("big")], "main@a"), ["big"]);
    assert_eq!(looked_up(&[main_pool("big")], "main@a,b,c=any"), ["big"]);

    let plan = lettered().plan(&[main_pool("gone")], "main@a,b,c=gone");
    assert_eq!((plan.discovered.len(), kinds(&plan)), (0, vec![]));
    // Nothing shows that types which are left out are unchanged.
    assert_plan(
        &lettered(),
        &[main_pool("rare")],
        "main@a,b,c",
        "main@a,b,c",
        &[OfferingWithdrawn],
    );
}

#[test]
fn a_pool_that_is_left_out_goes_only_by_name() {
    let cloud = lettered();
    let mut spec = cloud.request(&[pool("p", "any")], "p@a old@b team/x@c team/y@d Old@e");
    spec.remove_pools = words("old team typo");
    let plan = cloud.try_plan(&spec).unwrap();
    assert_eq!(show(&plan), "p@a Old@e -old@b -x@c -y@d");
    let rules = Vec::from_iter(plan.notices.iter().map(|notice| notice.rule.name()));
    assert_eq!(rules, ["unclaimed", "unmatched", "zone-vacated", "zone-vacated", "zone-vacated"]);
    assert_eq!(plan.zones.len(), 2);

    spec.remove_pools = words("old p");
    assert_eq!(cloud.bad_fields(&spec), ["remove_pools[1]"]);
}

#[test]
fn a_new_machine_type_must_be_offered_where_the_pool_is() {
    assert_plan(&lettered(), &[pool("p", "rare")], "p@c=any", "~p@c", &[]);
    assert_plan(&lettered(), &[pool("p", "rare big")], "p@c=rare", "~p@c", &[]);
    let problem = lettered().problem(&[pool("p", "rare any")], "p@a=any");
    assert_eq!(
        (problem.problem().unwrap(), texts(&problem.machine_types)),
        (ProblemKind::NotOfferedInCurrentZone, words("rare"))
    );
    assert_eq!(
        lettered().problem(&[pool("p", "none")], "p@a=any").problem().unwrap(),
        ProblemKind::NotOfferedInRegion
    );
}

#[test]
fn machine_types_are_compared_as_resolved_sets() {
    let cloud = lettered().aliases(&[("alias", "big")]);
    for (requested, running) in [
        ("any big", "big,any"),
        ("alias", "big"),
        ("big", "alias"),
        ("alias", "alias"),
        ("alias big", "big"),
    ] {
        assert_plan(&cloud, &[pool("p", requested)], &format!("p@a={running}"), "p@a", &[]);
    }
    let plan = cloud.plan(&[pool("p", "alias")], "p@a=any");
    assert_eq!(
        (show(&plan), texts(&plan.node_pools[0].resolved_machine_types)),
        ("~p@a".into(), words("big"))
    );
}

#[test]
fn more_zones_are_appended() {
    let cloud = lettered().offer("three", "a b f");
    assert_plan(&cloud, &[spread_out(pool("p", "three"))], "p@f", "~p@f,a,b", &[]);
    let content = PoolRequest { min_zone_count: Some(2), ..spread_out(pool("p", "three")) };
    assert_plan(&cloud, &[content], "p@f,a", "p@f,a", &[FewerZones]);
    assert_eq!(
        cloud.problem(&[spread_out(pool("p", "three"))], "p@c").problem().unwrap(),
        ProblemKind::NotOfferedInCurrentZone
    );
    assert_eq!(
        texts(&cloud.problem(&[spread_out(pool("p", "rare"))], "p@c").usable_zones),
        ["r-1c", "r-1f"]
    );
}

#[test]
fn zones_are_never_given_up() {
    assert_plan(&lettered(), &[pool("p", "any")], "p@c,a,b", "p@c,a,b", &[ZonesRetained]);
    assert_plan(&lettered(), &[pinned("r-1b", pool("p", "any"))], "p@a", "p@a", &[ZonesRetained]);
    assert_plan(&numbered("1 2 3"), &[main_pool("vm")], "main", "main", &[ZonesRetained]);
}

#[test]
fn a_zone_that_left_the_region_may_still_be_listed() {
    let plan = lettered().plan(&[pinned("r-1z", pool("p", "any"))], "p@z");
    assert_eq!((show(&plan), plan.zones[0].name.as_str()), ("p@z".into(), "r-1z"));
}

#[test]
fn per_zone_cannot_be_set_or_cleared() {
    let cloud = numbered("1 2 3");
    for (spec, existing) in [
        (per_zone(3, |_| ()), "user@1"),
        (pool("user", "vm"), "user/user1@1"),
        (pool("user", "vm"), "user/a@1 user/b@2"),
    ] {
        assert_eq!(
            cloud.problem(&[spec], existing).problem().unwrap(),
            ProblemKind::RequiresReplacement
        );
    }
    assert_plan(&cloud, &[pool("user", "vm")], "user/workers@1", "workers@1", &[]);
}

#[test]
fn a_withdrawn_type_blocks_no_other_edit() {
    let pools = [pool("p", "gone"), pool("q", "rare"), pool("r", "any")];
    assert_plan(
        &lettered(),
        &pools,
        "p@a q@a",
        "p@a q@a +r@a",
        &[OfferingWithdrawn, OfferingWithdrawn],
    );
}

#[test]
fn a_name_that_another_pool_holds_is_refused() {
    assert_eq!(
        lettered().problem(&[pool("p", "any")], "other/p@a").problem().unwrap(),
        ProblemKind::BadNodePoolName
    );
}
