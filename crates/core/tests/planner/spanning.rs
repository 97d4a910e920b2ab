//! New pools that span zones.

use std::collections::BTreeMap;

use zoneplan_core::*;

use crate::support::*;

#[test]
fn each_kind_of_pool_gets_its_number_of_zones() {
    let counted = |count| PoolRequest { zone_count: Some(count), ..main_pool("any") };
    for (spec, zones) in [
        (main_pool("any"), 3),
        (spread_out(pool("p", "any")), 3),
        (pool("p", "any"), 1),
        (counted(1), 1),
        (counted(5), 5),
    ] {
        assert_eq!(lettered().plan(&[spec], "").node_pools[0].zones.len(), zones);
    }
    let non_zonal = PoolRequest { zone_count: Some(0), ..main_pool("vm") };
    assert_eq!(show(&numbered("").plan(&[non_zonal], "")), "+main");
}

#[test]
fn a_minimum_accepts_all_usable_zones() {
    let at_least = |count, types| [PoolRequest { min_zone_count: Some(count), ..main_pool(types) }];
    let plan = lettered().plan(&at_least(2, "rare"), "");
    assert_eq!((show(&plan), kinds(&plan)), ("+main@c,f".into(), vec![NoticeTopic::FewerZones]));
    let plan = lettered().plan(&at_least(1, "any"), "");
    assert_eq!((plan.zones.len(), kinds(&plan)), (3, vec![]));
    assert_eq!(lettered().offer("one", "a").problem(&at_least(2, "one"), "").required_zones, 2);
}

#[test]
fn pools_share_the_fewest_zones() {
    let cloud = lettered().offer("left", "a b").offer("right", "b e");
    let plan = cloud.plan(&[pool("x", "left"), pool("y", "right"), pool("z", "any")], "");
    assert_eq!(show(&plan), "+x@b +y@b +z@b");
    assert_eq!(show(&cloud.plan(&[pool("both", "left right")], "")), "+both@b");
}

#[test]
fn the_most_useful_zone_is_left_out_where_others_suffice() {
    // Zone a serves the most pools, but b and c alone serve all.
    let offers = ["a b", "a b", "a c", "a c", "b d", "c e"];
    let cloud = (0..)
        .zip(offers)
        .fold(lettered(), |cloud, (n, zones)| cloud.offer(&format!("t{n}"), zones));
    let pools: Vec<_> = (0..6).map(|n| pool(&format!("p{n}"), &format!("t{n}"))).collect();
    assert_eq!(show(&cloud.plan(&pools, "")), "+p0@b +p1@b +p2@c +p3@c +p4@b +p5@c");
}

#[test]
fn more_than_sixteen_candidates_are_still_shared() {
    let zones: Vec<String> = (1..=40).map(|zone| zone.to_string()).collect();
    let cloud = Cloud::new("east", ZoneNames::Numbered, &zones.join(" "));
    let cloud = cloud.offer("low", &zones[..21].join(" ")).offer("high", &zones[18..].join(" "));
    let plan = cloud.plan(&[main_pool("low"), spread_out(pool("p", "high"))], "");
    assert_eq!(show(&plan), "+main@19,20,21 +p@19,20,21");
}

#[test]
fn a_pool_with_zones_takes_the_first_usable_ones() {
    let spec = pinned(" R-1F, r-1e,az-b,r-1f,,r-1b, r-1a,r-1c", main_pool("BIG"));
    let plan = lettered().plan(&[spec, pool("p", "rare")], "");
    assert_eq!(show(&plan), "+main@f,b,a +p@f");
    assert_eq!(texts(&plan.node_pools[0].nodes.machine_types), ["BIG"]);
    assert_eq!(texts(&plan.node_pools[0].resolved_machine_types), ["big"]);
}

#[test]
fn a_message_tells_the_causes_of_too_few_zones_apart() {
    let two_zones = Cloud::new("r-1", ZoneNames::Appended, "a b").offer("any", "a b");
    let down = lettered().mark("a b c d", |zone| zone.unavailable = true);
    for (cloud, spec, cause) in [
        (two_zones, main_pool("any"), "region r-1 has only 2 (r-1a, r-1b)"),
        (lettered(), main_pool("rare"), "rare is offered in only 2 (r-1c, r-1f)"),
        (down, main_pool("any"), "with r-1a, r-1b, r-1c, r-1d unavailable"),
        (
            lettered(),
            pinned("r-1a,az-a,r-1b", main_pool("big")),
            "the request rules out r-1c, r-1d, r-1f",
        ),
    ] {
        let problem = cloud.problem(&[spec], "");
        assert_eq!(
            (problem.problem().unwrap(), problem.required_zones),
            (ProblemKind::TooFewZones, 3)
        );
        assert!(problem.message().contains(cause), "{}", problem.message());
        assert!(problem.message().ends_with("set min_zone_count to 2."), "{}", problem.message());
        assert_eq!(
            problem.usable_zones.len() + problem.unusable_zones.len(),
            cloud.offerings.zones.len()
        );
    }
}

#[test]
fn each_unusable_zone_has_its_reason() {
    let cloud = lettered().mark("a", |zone| zone.unavailable = true);
    let mut spec =
        cloud.request(&[PoolRequest { excluded_zones: words("az-b"), ..main_pool("big") }], "");
    spec.excluded_zones = words("r-1c");
    spec.allowed_zones = words("r-1a r-1b r-1c r-1e r-1f");
    let reasons: Vec<_> = cloud.problems(&spec).remove(0).unusable_zones.into_values().collect();
    assert_eq!(
        reasons,
        [
            "unavailable",
            "in the pool's excluded_zones",
            "in excluded_zones",
            "not in allowed_zones",
            "does not offer big"
        ]
    );
}

#[test]
fn every_problem_is_reported_at_once() {
    let pools = [main_pool("rare"), pool("p", "none"), pinned("r-1a,r-1z", pool("q", "any"))];
    let problems = lettered().problems(&lettered().request(&pools, ""));
    let reasons: Vec<_> = problems.iter().map(|problem| problem.problem().unwrap()).collect();
    assert_eq!(
        reasons,
        [ProblemKind::TooFewZones, ProblemKind::NotOfferedInRegion, ProblemKind::UnknownZone]
    );
}

#[test]
fn a_special_zone_is_used_only_when_named() {
    let cloud = lettered().offer("edge", "e").mark("e", |zone| zone.special = true);
    assert_eq!(
        cloud.problem(&[pool("p", "edge")], "").problem().unwrap(),
        ProblemKind::TooFewZones
    );
    assert_eq!(show(&cloud.plan(&[pinned("r-1e", pool("p", "edge"))], "")), "+p@e");
    let spec =
        ClusterRequest { allowed_zones: words("az-e"), ..cloud.request(&[pool("p", "edge")], "") };
    assert_eq!(show(&cloud.try_plan(&spec).unwrap()), "+p@e");
}

#[test]
fn an_offering_in_a_zone_that_the_region_lacks_is_not_usable() {
    assert_eq!(
        lettered().offer("odd", "a b z").problem(&[main_pool("odd")], "").usable_zones.len(),
        2
    );
}

#[test]
fn an_exclusion_must_be_checkable() {
    let excluding = |zone| [PoolRequest { excluded_zones: words(zone), ..pool("p", "any") }];
    assert_eq!(
        kinds(&lettered().plan(&excluding("use1-az3 usw1-az2"), "")),
        [NoticeTopic::Unmatched]
    );
    let no_ids = lettered().mark("a b c d e f", |zone| zone.id = None);
    assert_eq!(kinds(&no_ids.plan(&excluding("us-west-2a"), "")), [NoticeTopic::Unmatched]);
    assert_eq!(
        no_ids.problem(&excluding("use1-az3"), "").problem(),
        Some(ProblemKind::UnknownZone)
    );
    // A suffix is a name.
    let by_suffix = no_ids.plan(&excluding("a b c d f"), "");
    assert_eq!((show(&by_suffix), kinds(&by_suffix)), ("+p@e".into(), vec![]));
}

#[test]
fn a_borrowed_account_checks_ids_and_leaves_names() {
    let verdict = |spec: PoolRequest, existing| {
        let cloud = lettered();
        let cluster = cloud.cluster(&cloud.request(&[spec], existing), Call::Plan).unwrap();
        let facts = cloud.facts(FactSource::BorrowedAccount);
        let verdict = cluster.validate(&facts, &Budget::default()).unwrap();
        (verdict.problems.len(), topics(&verdict.notices))
    };
    let unchecked = (0, vec![NoticeTopic::ZoneNamesUnchecked]);
    assert_eq!(verdict(pinned("r-1a", pool("p", "rare")), ""), unchecked);
    assert_eq!(verdict(pool("p", "rare"), "p@a=any"), unchecked);
    assert_eq!(verdict(pinned("az-a", pool("p", "rare")), ""), (1, vec![]));
    assert_eq!(verdict(main_pool("rare"), ""), (1, vec![]));
}

#[test]
fn a_fleet_spreads_evenly_over_equal_zones() {
    let cloud = lettered();
    for (spec, share) in [(pool("p", "big"), 2_000_u32), (main_pool("big"), 6_000)] {
        let mut uses: BTreeMap<ZoneName, u32> = BTreeMap::new();
        for id in 0..10_000 {
            let request = ClusterRequest {
                id: format!("cluster-{id}"),
                ..cloud.request(std::slice::from_ref(&spec), "")
            };
            for zone in cloud.try_plan(&request).unwrap().zones {
                *uses.entry(zone.name).or_default() += 1;
            }
        }
        assert_eq!(uses.len(), 5);
        assert!(uses.values().all(|count| count.abs_diff(share) <= share / 20), "{uses:?}");
    }
}

#[test]
fn one_zone_pools_do_not_pile_up() {
    let mut pools: Vec<_> = (0..900).map(|n| pool(&format!("p{n}"), "any")).collect();
    pools.push(main_pool("any"));
    let plan = lettered().plan(&pools, "");
    for zone in &plan.zones {
        let count = plan
            .node_pools
            .iter()
            .filter(|node_pool| node_pool.zones == [zone.name.clone()])
            .count();
        assert!((250..350).contains(&count), "{count} in {}", zone.name);
    }
}

#[test]
fn zones_are_ranked_by_id_so_that_accounts_agree() {
    let mut renamed = lettered();
    let ids = renamed.offerings.zones.iter().rev().map(|zone| zone.id.clone());
    let zones = renamed.offerings.zones.iter().cloned().zip(ids).map(|(mut zone, id)| {
        zone.id = id;
        zone
    });
    renamed.offerings.zones = Zones::new(zones).unwrap();
    let [left, right] =
        [lettered(), renamed].map(|cloud| cloud.plan(&[pool("p", "any")], "").zones.remove(0));
    assert_eq!(left.id, right.id);
    assert_ne!(left.name, right.name);
}
