//! One budget covers all of a request's searches.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use zoneplan_core::*;

use crate::support::lettered;
use crate::world::{World, counted, with};

fn with_left(steps: usize) -> Budget {
    Budget::default().with_spent(Budget::STEPS - steps)
}

/// Each of ten pools lacks a zone, and has five types that would do.
fn refusal() -> (World, Cluster) {
    let world = World::new(lettered()).sized("m0", 2, "a b");
    let world = (1..=5).fold(world, |world, number| world.sized(&format!("m{number}"), 2, "a b c"));
    let pools =
        Vec::from_iter((0..10).map(|number| counted(&format!("p{number}"), "m0", 3, [0, 0])));
    let request = with!(world.request(&pools, ""), max_alternatives: 5);
    let cluster = world.cloud.cluster(&request, Call::Validate).unwrap();
    (world, cluster)
}

#[test]
fn alternatives_that_the_budget_does_not_cover_are_reported_as_not_tried() {
    let (world, cluster) = refusal();
    let solve = |budget: &Budget| {
        let facts = world.facts(&cluster.needs());
        world.advise(&cluster, cluster.validate(&facts, budget).unwrap(), budget).problems
    };
    let ample = Budget::default();
    let whole = solve(&ample);
    assert!(whole.iter().all(|problem| problem.alternatives.len() == 5));

    let trial = ample.spent() / 50;
    let mut counts = std::collections::BTreeSet::new();
    for steps in (0..8).map(|eighths| ample.spent() * eighths / 8) {
        let budget = with_left(steps);
        let problems = solve(&budget);
        assert!(budget.spent() < Budget::STEPS + 2 * trial, "work went on");
        assert_eq!((problems.len(), &problems), (10, &solve(&with_left(steps))));
        for (problem, whole) in problems.iter().zip(&whole) {
            assert!(whole.alternatives.starts_with(&problem.alternatives));
            let says_so = problem
                .message()
                .ends_with("tried, because the request has used up its budget of work.");
            assert_eq!(says_so, problem.alternatives.len() < 5, "{}", problem.message());
            counts.insert(problem.alternatives.len());
        }
    }
    assert!(counts.len() > 2 && counts.contains(&0), "{counts:?}");
}

#[test]
fn a_refusal_says_so_if_the_budget_ended_the_search_for_zones() {
    // Both pools go to the one zone at first, where only one of them finds addresses.
    let world = World::new(lettered()).subnet("a", 10).subnet("b", 10);
    let request = world.request(&["p", "q"].map(|name| counted(name, "any", 1, [8, 8])), "");
    let cluster = world.cloud.cluster(&request, Call::Plan).unwrap();
    let facts = world.facts(&cluster.needs());
    assert!(cluster.plan(&facts, &Budget::default()).is_ok());
    let refusal = cluster.plan(&facts, &with_left(0)).unwrap_err().to_string();
    assert!(refusal.contains("Not every choice of zones was tried"), "{refusal}");
}

#[test]
fn work_that_is_stopped_gives_no_answer() {
    let (world, cluster) = refusal();
    let facts = world.facts(&cluster.needs());
    let flagged = |is_set| Budget::default().with_stop_flag(Arc::new(AtomicBool::new(is_set)));
    assert!(cluster.validate(&facts, &flagged(false)).is_ok());
    for budget in [flagged(true), Budget::default().with_stop_after(100)] {
        assert_eq!(cluster.validate(&facts, &budget), Err(PlanError::Stopped));
    }
}
