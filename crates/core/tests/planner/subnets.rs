//! Subnets and their free addresses.

use zoneplan_core::*;

use crate::support::{lettered, show, texts, topics};
use crate::world::{World, counted, with};

fn world(free: [u32; 3]) -> World {
    let world = World::new(lettered()).sized("m2", 2, "a b c d e f").quota("m", 1_000, 0);
    world.subnet("b", free[0]).subnet("d", free[1]).subnet("f", free[2])
}

#[test]
fn each_node_pool_gets_the_subnets_of_its_zones() {
    let world = world([9; 3]);
    let plan = world.plan(
        &world.request(&[counted("p", "m2", 3, [0, 0]), counted("q", "rare", 1, [0, 0])], ""),
    );
    let plan = plan.unwrap();
    assert_eq!(show(&plan), "+p@b,d,f +q@f");
    assert_eq!(texts(&plan.node_pools[0].subnets), ["subnet-b", "subnet-d", "subnet-f"]);
    assert_eq!(texts(&plan.node_pools[1].subnets), ["subnet-f"]);
}

#[test]
fn pools_that_would_overfill_one_zone_together_go_into_two() {
    let world = world([5, 5, 0]);
    let pools = [
        counted("p", "m2", 1, [4, 0]),
        counted("q", "m2", 1, [4, 0]),
        counted("r", "m2", 1, [4, 0]),
    ];
    assert_eq!(world.plan(&world.request(&pools[..2], "")).unwrap().zones.len(), 2);
    let problem = world.problem(&world.request(&pools, ""));
    assert_eq!(problem.problem(), Some(ProblemKind::TooFewZones), "{}", problem.message());
}

#[test]
fn only_the_nodes_that_are_added_need_an_address() {
    let world = world([2, 0, 0]);
    let grown = |nodes| {
        let mut request = world.request(&[counted("p", "m2", 1, nodes)], "p@b");
        request.existing[0].running_nodes = Some(10);
        world.validate(&request)
    };
    assert_eq!((grown([12, 12]).problems, grown([12, 12]).notices), (vec![], vec![]));
    assert_eq!(topics(&grown([12, 13]).notices), [NoticeTopic::CannotReachMax]);
    let problem = grown([13, 13]).problems.remove(0);
    assert_eq!(
        (problem.problem().unwrap(), texts(&problem.zones)),
        (ProblemKind::BadSubnet, vec!["r-1b".to_owned()])
    );
}

#[test]
fn subnets_stand_in_for_a_running_node_pools_zones() {
    let world = world([9; 3]);
    let mut request = world.request(&[counted("p", "m2", 2, [0, 0])], "p");
    request.existing[0].subnets = vec!["subnet-f".into(), "subnet-b".into()];
    let plan = world.plan(&request).unwrap();
    assert_eq!(show(&plan), "p@f,b");
    assert_eq!(texts(&plan.node_pools[0].subnets), request.existing[0].subnets);
}

#[test]
fn a_subnet_that_a_node_pool_lists_counts_once_when_it_gains_that_zone() {
    let world = world([99, 5, 0]);
    let grown = |nodes| {
        let pools = [counted("p", "m2", 2, [nodes, nodes]), counted("q", "m2", 1, [2, 2])];
        let mut request = world.request(&pools, "p@b q@d");
        request.existing[0].subnets = vec!["subnet-b".into(), "subnet-d".into()];
        request.existing.iter_mut().for_each(|existing| existing.running_nodes = Some(0));
        world.plan(&request)
    };
    assert!(grown(8).is_err());
    assert_eq!(texts(&grown(6).unwrap().node_pools[0].subnets), ["subnet-b", "subnet-d"]);
}

#[test]
fn a_subnet_does_not_opt_in_to_a_special_zone() {
    let world = World::new(lettered().mark("b", |zone| zone.special = true)).subnet("b", 9);
    let request = world.request(&[counted("p", "any", 1, [0, 0])], "");
    assert_eq!(world.problem(&request).problem().unwrap(), ProblemKind::TooFewZones);
    let named = with!(request.pools[0], zones: vec!["r-1b".into()]);
    assert_eq!(show(&world.plan(&world.request(&[named], "")).unwrap()), "+p@b");
}

#[test]
fn a_shortage_yields_where_avoiding_it_would_take_another_pools_addresses() {
    let world = world([4, 0, 4]).sized("m4", 4, "f");
    let mut request =
        world.request(&[counted("p", "m2", 1, [4, 0]), counted("q", "m4", 1, [4, 0])], "");
    request.shortages = vec![ShortageRequest { zone: "r-1b".into(), ..ShortageRequest::default() }];
    let plan = world.plan(&request).unwrap();
    assert_eq!(
        (show(&plan), topics(&plan.notices)),
        ("+p@b +q@f".to_owned(), vec![NoticeTopic::Shortage])
    );
}

#[test]
fn a_pool_with_a_choice_leaves_the_addresses_to_one_that_has_none() {
    let world = world([4, 0, 4]).sized("m4", 4, "f");
    for names in [["p", "q"], ["q", "p"]] {
        let pools = [counted(names[0], "m2", 1, [4, 0]), counted(names[1], "m4", 1, [4, 0])];
        assert_eq!(world.plan(&world.request(&pools, "")).unwrap().zones.len(), 2);
    }
}

#[test]
fn with_a_borrowed_account_subnets_wait() {
    let world = World { source: FactSource::BorrowedAccount, ..world([0; 3]) };
    let verdict = world.validate(&world.request(&[counted("p", "m2", 5, [0, 0])], ""));
    assert_eq!(
        (verdict.problems, topics(&verdict.notices)),
        (vec![], vec![NoticeTopic::ZoneNamesUnchecked])
    );
}
