//! Zones that are suggested for those with problems.

use proptest::prelude::{Strategy, prop_assert};
use zoneplan_core::*;

use crate::checks::{NONE, east, findings, letters, suggested};
use crate::layouts::in_vpc;
use crate::support::{runner, texts, words};
use crate::world::{World, with};

fn suggest(world: &World, request: &ClusterRequest) -> Vec<String> {
    suggested(&world.report(request))
}

#[test]
fn a_suggestion_has_no_excluded_zone_and_a_short_one_only_for_lack_of_others() {
    let world = east().avoiding("a", "b");
    assert_eq!(suggest(&world, &world.eksctl("a b d e", "g@e=big")), ["g@d"]);
    assert_eq!(suggest(&world, &world.eksctl("a b e", "g@e=big")), ["g@b"]);
    let report = world.report(&world.eksctl("a e", "g@e=big"));
    assert_eq!((suggested(&report), &*report.unfixed[0].1), (vec![], "no other zone would work"));
}

#[test]
fn each_node_pool_is_held_to_its_own_subnets_and_to_no_others() {
    let world = east();
    let mut request = world.eksctl("a b e", "g@a,e=big private@a=any");
    let private = Some(SubnetGroup::new("vpc.subnets.private", "private subnet"));
    request
        .planned_subnets
        .push(with!(request.planned_subnets[0], name: "p".into(), group: private));
    request.existing[1].traits.subnet_group = private;
    assert_eq!(suggest(&world, &request), ["g@ab"]);
    assert_eq!(suggest(&world, &world.eksctl("a e", "g@a,e=big")), ["g@a"]);
}

#[test]
fn advice_to_choose_another_type_gives_way_to_the_types_that_are_found() {
    let world = east().sized("m1.x", 2, "a").sized("m2.x", 2, "a b");
    let message = |most| {
        let request = with!(world.fresh("g@a,b=m1.x"), max_alternatives: most);
        world.report(&request).verdict.problems.remove(0).message()
    };
    assert!(
        message(0)
            .ends_with("(node pool g). Choose another machine type. Or put it in only us-east-1a.")
    );
    assert!(message(1).contains("(node pool g). Keep the zones and use m2.x. Or put"));

    let mut world = world.sized("m3.x", 2, "");
    world.cloud.offerings.machine_types.retain(|name, _| name.as_str() != "m3.x");
    let request = with!(world.fresh("g@a,b=m3.x"), max_alternatives: 1);
    let message = world.report(&request).verdict.problems.remove(0).message();
    assert!(message.ends_with("does not offer. It would fit with m2.x."), "{message}");
}

#[test]
fn subnets_that_follow_a_node_pool_to_any_zone_do_not_hold_it_back() {
    let world = east();
    let mut request = with!(world.fresh("w@e=big"), tool: Some(&Tool::KYMA));
    request.planned_subnets =
        vec![PlannedSubnet { name: "workers".into(), ..PlannedSubnet::default() }];
    request.existing[0].subnets = words("workers");
    assert_eq!(suggest(&world, &request), ["w@a"]);
}

#[test]
fn a_zone_is_preferred_that_no_node_pool_of_the_same_type_has() {
    let world = east();
    let request = world.eksctl("a b d e f", "x@a=big y@e=big z@e=big other@f=any");
    assert_eq!(suggest(&world, &request), ["y@f", "z@b"]);
}

#[test]
fn the_clusters_own_zones_change_together_with_those_of_its_groups() {
    let world = east().avoiding("b", "");
    for (groups, cluster, expected) in [
        ("g@a,c=any", "ad", &["g@ad"][..]),
        ("g=big other@a,f=any", "af", &[]),
        ("g@c=rare", "ad", &["g@d"]),
    ] {
        let report = world.report(&world.eksctl("a c", groups));
        assert_eq!(letters(report.cluster_zones.as_ref().unwrap()), cluster);
        assert_eq!(suggested(&report), expected);
    }
    let mut in_vpc = world.eksctl("a c", "");
    in_vpc.planned_subnets[0].id = "subnet-a".into();
    assert_eq!(world.report(&in_vpc).cluster_zones, None);
}

#[test]
fn what_follows_only_from_eksctls_pick_is_moved_only_in_a_new_cluster() {
    let world = east();
    let request = world.eksctl("", "x=rare y@a=any");
    assert_eq!(suggest(&world, &request), NONE);
    assert_eq!(suggest(&world, &with!(request, state: State::New)), ["y@d"]);
    let crowded = with!(world.eksctl("", "x@e=big y@e=big z@e=big"), state: State::New);
    assert_eq!(suggest(&world, &crowded), ["x@a", "y@b", "z@a"]);
}

#[test]
fn an_impaired_zone_can_be_kept_while_others_are_replaced() {
    let mut world = east();
    world.cloud = world.cloud.mark("a", |zone| zone.unavailable = true);
    let request = world.eksctl("a b d e f", "g@a,e=big");
    assert_eq!(suggest(&world, &world.fresh("g@a,e=big")), ["g@bc"]);
    let report = world.report(&ClusterRequest { keeps_impaired_zones: true, ..request });
    assert_eq!((suggested(&report), report.cluster_zones), (words("g@ab"), None));
    assert_eq!(report.unfixed[0].1, "us-east-1a may be impaired only for now");
}

#[test]
fn a_suggestion_goes_only_where_the_subnets_have_room() {
    let world = east().subnet("a", 0).subnet("b", 3).subnet("d", 9).subnet("e", 9);
    let request = |groups, nodes| {
        let mut request = in_vpc(&world, "a b d e", groups);
        request.existing.iter_mut().for_each(|group| group.nodes.min_nodes = nodes);
        with!(request, ignore_quotas: true)
    };
    for state in [State::New, State::MaybeNew] {
        let suggest =
            |groups, nodes| suggest(&world, &with!(request(groups, nodes), state: state.clone()));
        assert_eq!(suggest("g@e=big", 3), ["g@b"]);
        assert_eq!(suggest("g@e=big", 4), ["g@d"]);
        assert_eq!(suggest("g@e,d=big", 8), ["g@d"]);
        assert_eq!(suggest("g@e,d=big", 10), NONE);
        assert_eq!(suggest("x@e=big y@e=big z@e=big", 4), ["x@d", "y@d"]);
    }
}

#[test]
fn following_the_suggestions_adds_no_problem_and_takes_no_zone_out_while_another_works() {
    /// A node pool's zones, type and nodes.
    type Group = (Vec<String>, String, u32);
    let zones = |most| proptest::sample::subsequence(words("a b d e f"), 1..=most).prop_shuffle();
    let group = (zones(3), proptest::sample::select(words("any big rare")), 0..5_u32);
    let cases = (proptest::collection::vec(group, 1..4), proptest::array::uniform5(0..9_u32));
    let (moves, losses) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    let test = |(groups, free): (Vec<Group>, [u32; 5])| {
        let world = words("a b d e f")
            .iter()
            .zip(free)
            .fold(east(), |world, (zone, free)| world.subnet(zone, free));
        let written = groups
            .iter()
            .zip(0..)
            .map(|((zones, name, _), at)| format!("g{at}@{}={name}", zones.join(",")));
        let request = in_vpc(&world, "a b d e f", &Vec::from_iter(written).join(" "));
        let mut request = with!(request, state: State::New, ignore_quotas: true);
        request
            .existing
            .iter_mut()
            .zip(&groups)
            .for_each(|(group, (.., nodes))| group.nodes.min_nodes = *nodes);

        let report = world.report(&request);
        let failing = |request: &ClusterRequest| {
            let problems = world.report(request).verdict.problems.into_iter();
            std::collections::BTreeSet::from_iter(problems.flat_map(|problem| problem.node_pool))
        };
        let (mut expected, mut fixed) = (failing(&request), request.clone());
        let position =
            |name: &Name| request.existing.iter().position(|it| it.name == name.as_str()).unwrap();
        for suggestion in &report.suggestions {
            fixed.existing[position(&suggestion.name)].zones = texts(&suggestion.zones);
            expected.remove(&suggestion.name);
            moves.set(moves.get() + 1);
        }
        prop_assert!(
            failing(&fixed).is_subset(&expected),
            "{:?}",
            findings(&world.report(&fixed).verdict)
        );
        // With as many nodes in each zone, no order of the zones needs more of any than another.
        if let Some(last) = report.suggestions.last()
            && let (written, _, nodes @ 1..) = &groups[position(&last.name)]
            && (*nodes as usize).is_multiple_of(written.len())
            && last.zones.len() + 1 == written.len()
        {
            for other in words("a b d e f").iter().filter(|it| !letters(&last.zones).contains(*it))
            {
                let mut wider = fixed.clone();
                wider.existing[position(&last.name)].zones.push(other.clone());
                prop_assert!(!failing(&wider).is_subset(&failing(&fixed)), "{other} would work");
            }
            losses.set(losses.get() + 1);
        }
        Ok(())
    };
    runner(300).run(&cases, test).unwrap();
    assert!(moves.get() > 50 && losses.get() > 0, "{moves:?} {losses:?}");
}
