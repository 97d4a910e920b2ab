//! Other machine types, each of which is planned before it is offered.

use zoneplan_core::*;

use crate::support::{lettered, texts};
use crate::world::{World, counted, with};

/// `m5.large` has 2 vCPUs, and is in two zones.
fn world() -> World {
    let world = World::new(lettered()).sized("m5.large", 2, "a b");
    let world = world
        .sized("m4.large", 2, "a b c")
        .sized("m6.large", 2, "d e f")
        .sized("m7.large", 2, "a b c");
    world.sized("c7.large", 2, "a b c").sized("m7.xlarge", 4, "a b c").sized(
        "m7.2xlarge",
        8,
        "a b c",
    )
}

fn asking(world: &World, pools: &[PoolRequest], existing: &str) -> ClusterRequest {
    with!(world.request(pools, existing), max_alternatives: 20)
}

pub(crate) fn names(problem: &Finding) -> String {
    let names = problem.alternatives.iter().map(|offering| &offering.machine_type);
    texts(&names.collect::<Vec<_>>()).join(" ")
}

#[test]
fn the_nearest_come_first_as_many_as_are_asked_for() {
    let world = world();
    let request = asking(&world, &[counted("p", "m5.large", 3, [0, 0])], "");
    assert_eq!(names(&world.problem(&request)), "m6.large m4.large m7.large c7.large m7.xlarge");
    assert_eq!(names(&world.problem(&with!(request, max_alternatives: 2))), "m6.large m4.large");
    assert_eq!(names(&world.problem(&with!(request, max_alternatives: 0))), "");
}

#[test]
fn each_is_planned_with_the_requests_zones_platform_subnets_and_quotas() {
    let pools = [counted("p", "m5.large", 3, [3, 0])];
    let solve = |world: World, change: fn(&mut ClusterRequest)| {
        let world = world.quota("c", 100, 0);
        let mut request = asking(&world, &pools, "");
        change(&mut request);
        names(&world.validate(&request).problems[0])
    };
    let roomy = || world().quota("m", 100, 0);
    assert_eq!(solve(roomy(), |request| request.excluded_zones = vec!["r-1c".into()]), "m6.large");
    assert_eq!(solve(roomy(), |request| request.platform = Some(Platform::Eks)), "m6.large");
    assert_eq!(solve(roomy().subnet("d", 9).subnet("e", 9).subnet("f", 9), |_| {}), "m6.large");
    assert_eq!(solve(world().quota("m", 6, 0), |_| {}), "m6.large m4.large m7.large c7.large");
    assert_eq!(solve(world().quota("m", 0, 0), |_| {}), "c7.large");
}

#[test]
fn a_quota_is_solved_by_another_family_that_has_room_and_is_checked() {
    let world = world().sized("x1.large", 2, "a").quota("m", 0, 0).quota("c", 8, 0);
    let problem = world.problem(&asking(&world, &[counted("p", "m5.large", 1, [4, 0])], ""));
    assert_eq!(
        (problem.problem().unwrap(), names(&problem).as_str()),
        (ProblemKind::QuotaExceeded, "c7.large")
    );
}

#[test]
fn a_running_node_pool_is_offered_only_types_of_its_zones() {
    let world = world();
    let problem = world.problem(&asking(&world, &[counted("p", "m5.large", 1, [0, 0])], "p@e=any"));
    assert_eq!(
        (problem.problem().unwrap(), names(&problem).as_str()),
        (ProblemKind::NotOfferedInCurrentZone, "m6.large")
    );
}

#[test]
fn a_stand_in_loses_nothing() {
    let gpu = |count, memory, slice| {
        Some(
            with!(Accelerator::new("t4", count), kind: "gpu".into(), memory_mib: Some(memory), slice: slice),
        )
    };
    let original = with!(
        Specification::new(4, 16_000),
        architecture: Some(Architecture::Amd64),
        accelerator: gpu(2, 16, false),
        local_disk: true,
        premium_disks: Some(true),
    );
    let stands_in = |candidate: Specification| {
        let mut world = World::new(lettered().offer("old", "a").offer("new", "a b c"));
        world.specifications.extend([
            ("old".parse().unwrap(), original.clone()),
            ("new".parse().unwrap(), candidate),
        ]);
        let problem = world.problem(&asking(&world, &[counted("p", "old", 3, [0, 0])], ""));
        assert_eq!(problem.message().contains("No machine type"), problem.alternatives.is_empty());
        !problem.alternatives.is_empty()
    };
    assert!(stands_in(
        with!(original, vcpus: 8, memory_mib: 32_000, accelerator: gpu(2, 24, false))
    ));
    for worse in [
        with!(original, vcpus: 3),
        with!(original, vcpus: 9),
        with!(original, memory_mib: 15_999),
        with!(original, memory_mib: 32_001),
        with!(original, architecture: Some(Architecture::Arm64)),
        with!(original, architecture: None),
        with!(original, accelerator: None),
        with!(original, accelerator: gpu(1, 16, false)),
        with!(original, accelerator: gpu(4, 16, false)),
        with!(original, accelerator: gpu(2, 15, false)),
        with!(original, accelerator: gpu(2, 16, true)),
        with!(original, accelerator: gpu(2, 16, false).map(|cards| with!(cards, kind: "fpga".into()))),
        with!(original, local_disk: false),
        with!(original, burstable: true),
        with!(original, bare_metal: true),
        with!(original, premium_disks: Some(false)),
        with!(original, premium_disks: None),
        with!(original, confidential: Some(true)),
    ] {
        assert!(!stands_in(worse.clone()), "{worse:?}");
    }
}

#[test]
fn the_operators_rules_hold_for_alternatives_too() {
    let mut world = world();
    let elsewhere = RegionRule {
        prefix: "m7".parse().unwrap(),
        regions: [("r-2".parse().unwrap(), vec![])].into(),
    };
    let renamed = Alias::new("m6.{size}", "m5.{size}").unwrap();
    world.cloud.settings =
        ProviderSettings::new(world.cloud.settings.conventions, vec![renamed], vec![elsewhere]);
    let problem = world.problem(&asking(&world, &[counted("p", "m5.large", 3, [0, 0])], ""));
    assert_eq!(names(&problem), "m4.large c7.large");
}

#[test]
fn a_pool_that_would_fit_without_a_type_is_told_so_first() {
    let world = world().sized("m3.large", 2, "f");
    let first_advice = |types, existing| {
        let request = asking(&world, &[counted("p", types, 3, [0, 0])], existing);
        world.problem(&request).remedies[0].message.clone()
    };
    for (types, dropped) in [
        ("m5.large m7.large m4.large", "m5.large"),
        ("m7.large m9.large", "m9.large"),
        ("m8.large m7.large m9.large", "m8.large, m9.large"),
    ] {
        assert_eq!(first_advice(types, ""), format!("Drop {dropped} from its machine types"));
    }
    for types in ["m5.large", "m5.large m3.large", "m5.large m3.large m7.large"] {
        assert!(!first_advice(types, "").starts_with("Drop"), "{types}");
    }
}

#[test]
fn a_typo_gets_spellings_of_its_line_and_a_retired_type_is_told_so() {
    let mut world = [
        "c3.8xlarge",
        "i3.8xlarge",
        "p4d.24xlarge",
        "p5.4xlarge",
        "p5.48xlarge",
        "m6i.large",
        "r7i.large",
    ]
    .into_iter()
    .fold(World::new(lettered()), |world, name| world.sized(name, 2, "a"));
    let conventions = world.cloud.settings.conventions;
    let type_names = with!(conventions.type_names, retired: &["p3", "a1"]);
    world.cloud.settings =
        ProviderSettings::new(with!(conventions, type_names: type_names), vec![], vec![]);
    for (name, expected) in [
        ("m6i.larg", "The nearest spelling is m6i.large"),
        ("m7i.large", "The nearest spelling is m6i.large"),
        ("n6i.large", "The nearest spelling is m6i.large"),
        ("a1.large", "The series of a1.large has been retired"),
        (
            "P3.8xlarge",
            "The series of p3.8xlarge has been retired; later ones of its line have other sizes, as in p4d.24xlarge, p5.48xlarge",
        ),
        ("r3.8xlarge", "No other machine types could be tried: the size of r3.8xlarge is unknown"),
    ] {
        let problem = world.problem(&asking(&world, &[counted("p", name, 1, [0, 0])], ""));
        assert_eq!(problem.remedies.last().unwrap().message, expected);
    }
}

#[test]
fn a_stand_in_that_lacks_the_pools_listed_zones_costs_no_trial() {
    let steps = |zones| {
        let far = World::new(lettered()).sized("m5.large", 2, "a").sized("r1.large", 2, "e");
        let world = (0..50).fold(far, |world, size| world.sized(&format!("m6.{size}"), 2, zones));
        let pinned = with!(counted("p", "m5.large", 1, [0, 0]), zones: vec!["r-1e".into()]);
        let budget = Budget::default();
        let cluster = world.cloud.cluster(&asking(&world, &[pinned], ""), Call::Validate).unwrap();
        let verdict = cluster.validate(&world.facts(&cluster.needs()), &Budget::default());
        let verdict = world.advise(&cluster, verdict.unwrap(), &budget);
        assert_eq!(names(&verdict.problems[0]), "r1.large");
        budget.spent()
    };
    assert_eq!(steps("a b c"), steps(""));
}

#[test]
fn a_node_pools_alternative_changes_its_pool_too_if_that_has_the_same_types() {
    let world = world();
    let mut request = asking(&world, &[counted("p", "m5.large", 1, [0, 0])], "p@e=m5.large");
    (request.state, request.platform) = (State::New, Some(Platform::Gardener));
    let [problem] = world.report(&request).verdict.problems.try_into().unwrap();
    assert_eq!(names(&problem), "m6.large");
    let request = request.edited(problem.remedies.last().unwrap().edits()).unwrap();
    assert_eq!(request.pools[0].nodes.machine_types, ["m6.large"]);
    assert_eq!(world.check(&request, true).verdict.problems, []);
}
