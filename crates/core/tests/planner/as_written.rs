//! Node pools that are checked as they stand.

use zoneplan_core::*;

use crate::support::{lettered, texts, topics};
use crate::world::{World, counted, now, with};

fn faults(report: &CheckReport) -> Vec<(ProblemKind, String)> {
    let fault = |problem: &Finding| {
        (
            problem.problem().unwrap(),
            format!("{}@{}", problem.node_pool.as_ref().unwrap(), texts(&problem.zones).join(",")),
        )
    };
    report.verdict.problems.iter().map(fault).collect()
}

fn suggested(report: &CheckReport) -> Vec<String> {
    let zones = |node_pool: &NodePool| texts(&node_pool.zones).join(",").replace("r-1", "");
    report
        .suggestions
        .iter()
        .map(|node_pool| format!("{}@{}", node_pool.name, zones(node_pool)))
        .collect()
}

#[test]
fn each_fault_names_its_node_pool_and_zones() {
    let world = World::new(lettered().mark("d", |zone| zone.unavailable = true));
    let report =
        world.check(&world.request(&[], "ok@a=big web@a,e=big db@d,z=big gone@a=none"), false);
    let expected = [
        (ProblemKind::NotOfferedInCurrentZone, "web@r-1e"),
        (ProblemKind::UnknownZone, "db@r-1z"),
        (ProblemKind::ZoneUnavailable, "db@r-1d"),
        (ProblemKind::NotOfferedInRegion, "gone@r-1a"),
    ];
    assert_eq!(faults(&report), expected.map(|(kind, place)| (kind, place.to_owned())));
    assert_eq!((report.verdict.notices, report.suggestions), (vec![], vec![]));
}

#[test]
fn a_suggestion_keeps_the_sound_zones_in_place_and_their_number_where_it_can() {
    let world = World::new(lettered());
    let report = world.check(&world.request(&[], "db@d=any gpu@a,f,b=rare web@e,a=big"), true);
    assert_eq!(suggested(&report), ["gpu@c,f", "web@c,a"]);
    let beside = world.request(&[counted("new", "rare", 1, [0, 0])], "db@f=any");
    assert_eq!(suggested(&world.check(&beside, false)), ["new@f"]);
}

#[test]
fn several_types_are_a_problem_only_where_a_zone_has_none() {
    let world = World::new(lettered());
    let report = world.check(&world.request(&[], "mixed@a,c,e=big,rare"), false);
    assert_eq!(faults(&report), [(ProblemKind::NotOfferedInCurrentZone, "mixed@r-1e".to_owned())]);
    let notice = &report.verdict.notices[0];
    assert_eq!(
        texts(&notice.zones).join(" ") + " " + &texts(&notice.machine_types).join(" "),
        "r-1a rare"
    );
}

#[test]
fn the_operators_lists_give_notices_until_they_expire() {
    let mut world = World::new(lettered());
    let entry =
        |zone: &str, until| with!(ZoneEntry::new(vec![zone.parse().unwrap()]), until: until);
    let shortages = vec![entry("use1-az2", None), entry("r-1c", Some(now()))];
    world.cloud.settings.excluded = vec![entry("use1-az1", None)];
    world.cloud.settings.shortages = shortages;
    let verdict = world.check(&world.request(&[], "web@a,b,c=big"), false).verdict;
    assert_eq!(verdict.problems, []);
    assert_eq!(topics(&verdict.notices), [NoticeTopic::ZonesRetained, NoticeTopic::Shortage]);
    assert_eq!(texts(&verdict.notices[1].zones), ["r-1b"]);
}

#[test]
fn quotas_and_addresses_count_only_for_what_is_yet_to_be_created() {
    let world = World::new(lettered()).sized("m2", 2, "a b").quota("m", 4, 0).subnet("a", 2);
    let mut request = world.request(&[], "web@a=m2");
    request.existing[0].nodes.min_nodes = 3;
    assert_eq!(faults(&world.check(&request, false)), []);
    let kinds: Vec<_> =
        faults(&world.check(&request, true)).into_iter().map(|(kind, _)| kind).collect();
    assert_eq!(kinds, [ProblemKind::BadSubnet, ProblemKind::QuotaExceeded]);
}

#[test]
fn the_nodes_that_outlive_a_zone_are_counted_over_all_node_pools() {
    let world = World::new(lettered());
    let mut request = world.request(&[], "web@a,b,c=any db@a=any");
    let survivors = |request: &ClusterRequest| {
        let report = world.check(request, false);
        (report.nodes, report.nodes_after_zone_loss)
    };
    assert_eq!(survivors(&request), (None, None));
    (request.existing[0].nodes.min_nodes, request.existing[1].running_nodes) = (4, Some(3));
    assert_eq!(survivors(&request), (Some(7), Some(2)));
}

#[test]
fn a_zone_that_did_not_answer_is_an_outage_only_where_the_answer_depends_on_it() {
    let mut world = World::new(lettered());
    world.unreachable = vec![world.cloud.zone("c")];
    let plan = |pool: PoolRequest| world.plan(&world.request(&[pool], ""));
    assert_eq!(
        texts(&plan(counted("p", "rare", 1, [0, 0])).unwrap().node_pools[0].zones),
        ["r-1f"]
    );
    let named = with!(counted("p", "any", 1, [0, 0]), zones: vec!["r-1c,r-1a".into()]);
    for pool in [counted("p", "rare", 2, [0, 0]), named] {
        assert!(matches!(plan(pool), Err(PlanError::Outage(_))));
    }
}

#[test]
fn a_problem_names_all_its_zones_and_points_at_the_first_few() {
    let world = World::new(lettered());
    let problem =
        &world.check(&world.request(&[], "w@g,h,i,j,k,l,m,n,o,p,q,r=any"), false).verdict.problems
            [0];
    let zones = FieldPath::node_pool(0).key("zones");
    assert_eq!((problem.zones.len(), &problem.field), (12, &zones.index(0)));
    let related = problem.related.iter().map(|(field, _)| field.clone());
    assert_eq!(Vec::from_iter(related), Vec::from_iter((1..=8).map(|at| zones.index(at))));
}
