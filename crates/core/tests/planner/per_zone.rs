//! One node pool for each zone.

use zoneplan_core::*;

use crate::support::*;

fn user(count: u32) -> PoolRequest {
    per_zone(count, |_| ())
}

fn replacing(count: u32) -> PoolRequest {
    per_zone(count, |layout| layout.allow_replacement = true)
}

#[track_caller]
fn assert_plan(offered: &str, spec: PoolRequest, existing: &str, expected: &str) -> Plan {
    let plan = numbered(offered).plan(&[spec], existing);
    assert_eq!(show(&plan), expected);
    plan
}

#[test]
fn each_naming_in_each_set_of_zones() {
    let table = [
        ("1 2 3", ["user1@1 user2@2 user3@3"; 3]),
        ("1 2 3 4", ["user1@1 user2@2 user3@3"; 3]),
        (
            "2 3 4",
            ["user2@2 user3@3 user4@4", "user1@2 user2@3 user3@4", "user2@2 user3@3 user4@4"],
        ),
        ("1 2", ["user1@1 user2@2 usernz3", "user1@1 user2@2 usernz1", "user1@1 user2@2 usernz1"]),
        ("2", ["usernz1 user2@2 usernz3", "user1@2 usernz1 usernz2", "user2@2 usernz1 usernz2"]),
        ("", ["usernz1 usernz2 usernz3"; 3]),
    ];
    for (offered, row) in table {
        for (naming, cell) in [Naming::Slot, Naming::Position, Naming::Zone].into_iter().zip(row) {
            let plan = numbered(offered).plan(&[per_zone(3, |layout| layout.naming = naming)], "");
            assert_eq!(show(&plan).replace('+', ""), cell, "{naming:?} in {offered:?}");
            assert_eq!(kinds(&plan).contains(&NoticeTopic::NonZonalFill), cell.contains("nz"));
        }
    }
}

#[test]
fn listed_zones_are_taken_in_order_and_a_blank_list_means_the_regions() {
    let positional = per_zone(2, |layout| layout.naming = Naming::Position);
    assert_plan("1 2 3 4", pinned("4,2,1", positional), "", "+user1@4 +user2@2");
    assert_plan("1 2 3 4", pinned("", user(2)), "", "+user1@1 +user2@2");
    assert_plan("", PoolRequest { nodes: Nodes::default(), ..user(2) }, "", "+user1@1 +user2@2");
}

#[test]
fn disabled_is_non_zonal_whatever_the_zones() {
    let plan = assert_plan(
        "1 2",
        pinned("1,2,9", per_zone(2, |layout| layout.non_zonal = true)),
        "",
        "+usernz1 +usernz2",
    );
    assert_eq!(kinds(&plan), []);
}

#[test]
fn non_zonal_fill_needs_the_type_in_the_region() {
    let absent = PoolRequest { nodes: of_types("none"), ..user(3) };
    assert_eq!(
        numbered("").problem(&[absent], "").problem().unwrap(),
        ProblemKind::NotOfferedInRegion
    );
}

#[test]
fn high_availability_needs_zonal_node_pools() {
    assert_eq!(
        numbered("1 2").problem(&[spread_out(user(3))], "").problem().unwrap(),
        ProblemKind::TooFewZones
    );
    let content = PoolRequest { min_zone_count: Some(2), ..spread_out(user(3)) };
    let plan = assert_plan("1 2", content, "", "+user1@1 +user2@2 +usernz3");
    assert_eq!(kinds(&plan), [NoticeTopic::NonZonalFill, NoticeTopic::FewerZones]);
}

#[test]
fn a_cloud_without_non_zonal_pools_has_no_fill() {
    let cloud = lettered().offer("vm", "b c f");
    assert_eq!(
        show(&cloud.plan(&[user(3), main_pool("any")], "")),
        "+main@b,c,f +userb@b +userc@c +userf@f"
    );
    let problem = cloud.problem(&[PoolRequest { min_zone_count: Some(1), ..user(4) }], "");
    assert!(problem.message().ends_with("lower pool_count to 3."), "{}", problem.message());
    assert_eq!(show(&cloud.plan(&[user(2)], "userf@f")), "+userb@b userf@f");
}

#[test]
fn a_bad_name_is_refused_and_never_cut() {
    let named = |name: &str| PoolRequest { name: name.into(), ..user(1) };
    assert_plan("1", named("elevenchars"), "", "+elevenchars1@1");
    for (offered, pools, existing) in [
        ("", vec![named("elevenchars")], ""),
        ("1", vec![named("User")], ""),
        ("1", vec![named("my-pool")], ""),
        ("1", vec![user(1), pool("user1", "vm")], ""),
        ("1", vec![user(1)], "other/user1@2"),
    ] {
        assert_eq!(
            numbered(offered).problem(&pools, existing).problem().unwrap(),
            ProblemKind::BadNodePoolName
        );
    }
}

#[test]
fn a_fleet_that_sends_only_names_and_zones_is_adopted() {
    let plan = assert_plan("1 2 3", user(2), "user1@2 usernz1", "user1@2 usernz1");
    assert_eq!(plan.node_pools[1].pool, Some("user".parse().unwrap()));
    assert_plan("1 2 3", user(1), "user1@1 user2@1,2 username@1", "user1@1 user2@1,2 username@1");

    let both = [user(1), PoolRequest { name: "user1".into(), ..user(1) }];
    assert_eq!(
        numbered("1").bad_fields(&numbered("1").request(&both, "user11@1")),
        ["existing[0].pool"]
    );
}

#[test]
fn replacement_upgrades_non_zonal_node_pools() {
    let existing = "usernz1 user2@2 usernz3";
    assert_plan("1 2 3", replacing(3), existing, "+user1@1 user2@2 +user3@3 -usernz1 -usernz3");
    assert_plan("1 2", replacing(3), existing, "+user1@1 user2@2 usernz3 -usernz1");

    let plan = assert_plan("1 2 3", user(3), existing, existing);
    let notice = plan
        .notices
        .iter()
        .find(|notice| notice.level == Level::Notice(NoticeTopic::ZonesRetained))
        .unwrap();
    assert!(
        notice.message().contains("keeps usernz1, usernz3")
            && notice.message().contains("create user1, user3")
    );
    assert_eq!(
        numbered("1 2 3").problem(&[spread_out(user(3))], existing).problem().unwrap(),
        ProblemKind::RequiresReplacement
    );
}

#[test]
fn growing_adds_zonal_node_pools_first() {
    assert_plan("1 2 3", user(4), "user2@2", "+user1@1 user2@2 +user3@3 +usernz4");
    let positional = per_zone(3, |layout| layout.naming = Naming::Position);
    assert_plan("1 2 3", positional, "user1@2", "user1@2 +user2@1 +user3@3");
}

#[test]
fn shrinking_drops_the_unwanted_then_the_non_zonal_then_the_last() {
    let existing = "user/user1@1 user/user2@2 user/user3@3 user/usernz4";
    assert_plan("1 2 3", pinned("2,3", user(3)), existing, "user2@2 user3@3 usernz4 -user1@1");
    assert_plan("1 2 3", user(3), existing, "user1@1 user2@2 user3@3 -usernz4");
    assert_plan("1 2 3", user(2), existing, "user1@1 user2@2 -user3@3 -usernz4");
}

#[test]
fn a_surplus_claimed_by_name_alone_counts_as_unclaimed() {
    let existing = "user1@1 user2@2";
    let plan = assert_plan("1 2", user(1), existing, existing);
    assert_eq!((kinds(&plan), &plan.node_pools[1].pool), (vec![NoticeTopic::Unclaimed], &None));
    assert_plan("1 2", replacing(1), existing, "user1@1 -user2@2");

    let cloud = numbered("1 2");
    let removing =
        |name| ClusterRequest { remove_pools: words(name), ..cloud.request(&[user(1)], existing) };
    assert_eq!(show(&cloud.try_plan(&removing("user2")).unwrap()), "user1@1 -user2@2");
    assert_eq!(cloud.bad_fields(&removing("user1")), ["remove_pools[0]"]);
}

#[test]
fn a_changed_zone_list_or_mode_replaces_only_on_request() {
    let existing = "user1@1 user2@2";
    assert_plan("1 2 3", pinned("2,3", replacing(2)), existing, "user2@2 +user3@3 -user1@1");
    assert_eq!(
        kinds(&assert_plan("1 2 3", pinned("2,3", user(2)), existing, existing)),
        [NoticeTopic::ZonesRetained]
    );
    let disabled =
        per_zone(2, |layout| (layout.non_zonal, layout.allow_replacement) = (true, true));
    assert_plan("1 2", disabled, existing, "+usernz1 +usernz2 -user1@1 -user2@2");
}

#[test]
fn no_outage_exclusion_or_withdrawal_replaces_anything() {
    let existing = "user1@1 user2@2";
    let excluding = PoolRequest { excluded_zones: words("1"), ..replacing(2) };
    let shrunk = || Cloud::new("east", ZoneNames::Numbered, "2 3").offer("vm", "2 3");
    for (cloud, spec) in [
        (numbered("1 2 3").mark("1", |zone| zone.unavailable = true), replacing(2)),
        (numbered("1 2 3"), excluding),
        (numbered("3 4"), replacing(2)),
        (shrunk(), replacing(2)),
        (shrunk(), pinned("1,2,3", replacing(2))),
    ] {
        assert_eq!(show(&cloud.plan(&[spec], existing)), existing);
    }
}

#[test]
fn a_changed_machine_type_is_checked_in_each_zone() {
    assert_plan("1 2", user(2), "user1@1=old usernz2=old", "~user1@1 ~usernz2");
    assert_eq!(
        numbered("2").problem(&[user(2)], "user1@1=old user2@2=old").problem().unwrap(),
        ProblemKind::NotOfferedInCurrentZone
    );
}

#[test]
fn a_name_that_no_naming_gives_is_not_claimed() {
    let existing = "user1@1 user01@1 user2024@1 user7 usernz5@2";
    assert_eq!(
        kinds(&assert_plan("1 2", replacing(1), existing, existing)),
        [NoticeTopic::Unclaimed; 4]
    );
}

#[test]
fn a_misspelt_zone_in_existing_replaces_nothing() {
    let plan = assert_plan("1 2", pinned("1", replacing(1)), "user1@zone1", "user1@zone1");
    assert_eq!(kinds(&plan), [NoticeTopic::OfferingWithdrawn, NoticeTopic::ZonesRetained]);
}

#[test]
fn node_pools_that_share_a_zone_are_pointed_out() {
    let existing = "user1@1 user2@1 user3@1";
    assert_eq!(
        kinds(&assert_plan("1 2 3", spread_out(user(3)), existing, existing)),
        [NoticeTopic::ZonesRetained]
    );
}

#[test]
fn the_remedy_for_too_few_zones_works() {
    let cloud = lettered().offer("vm", "a b");
    assert!(
        cloud
            .problem(&[spread_out(user(3))], "")
            .message()
            .ends_with("both pool_count and min_zone_count to 2.")
    );
    assert_eq!(
        cloud
            .plan(&[PoolRequest { min_zone_count: Some(2), ..spread_out(user(2)) }], "")
            .zones
            .len(),
        2
    );
}
