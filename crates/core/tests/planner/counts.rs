//! How a pool's nodes are dealt over node pools that run.

use zoneplan_core::*;

use crate::support::{lettered, per_zone};
use crate::world::{World, with};

/// `running` has the counts in the zones from `a` on, where `-` is no node pool and `?` no counts,
/// and the nodes that run may follow `=`. Gives the new counts in the same way, with `!` after those that have a notice.
fn dealt(running: &str, total: &str) -> String {
    let world = World::new(lettered().offer("vm", "a b c d"));
    let counts = |text: &str| {
        let (min, max) = text.split_once("..").unwrap_or((text, text));
        (min.parse().unwrap_or(0), max.parse().unwrap_or(0))
    };
    let parts = Vec::from_iter(running.split(' ').zip('a'..));
    let mut pool = per_zone(parts.len() as u32, |_| {});
    (pool.nodes.min_nodes, pool.nodes.max_nodes) = counts(total);
    let mut request = with!(world.request(&[pool], ""), ignore_quotas: true);
    for (text, zone) in parts.into_iter().filter(|(text, _)| *text != "-") {
        let mut old = world.request(&[], &format!("user{zone}@{zone}")).existing.remove(0);
        let (text, nodes) = text.split_once('=').unwrap_or((text, ""));
        ((old.nodes.min_nodes, old.nodes.max_nodes), old.running_nodes) =
            (counts(text), nodes.parse().ok());
        request.existing.push(old);
    }

    let plan = world.plan(&request).unwrap();
    for notice in plan.notices.iter().filter(|notice| notice.rule == Rule::NodePoolShrinks) {
        let advice = notice.remedies[0].message.clone();
        let mut figures = advice.split(' ').filter_map(|word| word.parse().ok());
        let mut raised = request.clone();
        raised.pools[0] = with!(raised.pools[0], nodes.min_nodes: figures.next().unwrap(), nodes.max_nodes: figures.next().unwrap());
        assert_eq!(world.plan(&raised).unwrap().notices, [], "{advice}");
    }
    let show = |NodePool { name, nodes, .. }: &NodePool| {
        let (min, max) = (nodes.min_nodes, nodes.max_nodes);
        let mut notices = plan.notices.iter();
        let is_told = notices
            .any(|it| it.rule == Rule::NodePoolShrinks && it.node_pool.as_ref() == Some(name));
        let counts = if min == max { min.to_string() } else { format!("{min}..{max}") };
        counts + if is_told { "!" } else { "" }
    };
    Vec::from_iter(plan.node_pools.iter().map(show)).join(" ")
}

#[test]
fn the_same_totals_leave_counts_as_they_run() {
    assert_eq!(dealt("1 7 2", "10"), "1 7 2");
    assert_eq!(dealt("0..9 3..4", "3..13"), "0..9 3..4");
}

#[test]
fn growth_goes_to_the_smallest_and_shrinking_takes_from_the_largest() {
    assert_eq!(dealt("1 7 2", "14"), "4 7 3");
    assert_eq!(dealt("1 7 2", "6"), "1 3 2");
    assert_eq!(dealt("- - -", "4..8"), "2..3 1..3 1..2");
    assert_eq!(dealt("1 4000000000", "4294967295"), "294967295 4000000000");
}

#[test]
fn one_total_does_not_move_the_other_count() {
    assert_eq!(dealt("1..1 3..10", "6..11"), "1 5..10");
    assert_eq!(dealt("0..10 5..6", "5..8"), "0..3 5");
}

#[test]
fn a_new_node_pool_gets_its_even_share_from_growth_before_it_takes_any() {
    assert_eq!(dealt("- 2 2", "5"), "1 2 2");
    assert_eq!(dealt("1 6 -", "10"), "1 6 3");
    assert_eq!(dealt("1 5 -", "6"), "1 3! 2");
}

#[test]
fn a_running_node_pool_is_left_with_no_node_only_if_its_pool_has_too_few() {
    assert_eq!(dealt("- 1 1", "2"), "0 1 1");
    assert_eq!(dealt("- ? ?", "2"), "0 1 1");
    assert_eq!(dealt("0..1 5..6", "5"), "1 4!");
    assert_eq!(dealt("1 1 1", "2"), "1 1 0!");
}

#[test]
fn a_lower_maximum_spares_the_nodes_that_run_if_it_can() {
    assert_eq!(dealt("1..10=10 1..10=1", "2..12"), "1..10 1..2");
    assert_eq!(dealt("1..10=10 1..10=1", "2..10"), "1..9 1");
    assert_eq!(dealt("1..10=10 1..10=9", "2..12"), "1..6 1..6");
    assert_eq!(dealt("1..4=4 1..4=3 -", "2..8"), "1..3! 1..3! 0..2");
}

#[test]
fn a_node_pool_that_gives_no_maximum_keeps_room_for_a_node() {
    assert_eq!(dealt("?=3 ?=3 ?=0", "0..6"), "0..3 0..2! 0..1");
    assert_eq!(dealt("?=4 ?=3 ?=0", "3..9"), "2..4 1..3 0..2");
}

#[test]
fn node_pools_that_give_only_their_nodes_keep_them() {
    assert_eq!(dealt("?=1 ?=5", "6"), "1 5");
    assert_eq!(dealt("?=8 ?=1 ?=1", "9..12"), "7..8 1..2 1..2");
    assert_eq!(dealt("5..8 ?=1", "6..10"), "5..8 1..2");
    assert_eq!(dealt("3..8 ?=5", "4..20"), "3..8 1..12");
    assert_eq!(dealt("0..8 ?=1 -", "0..9"), "0..5! 0..1 0..3");
}

#[test]
fn an_empty_node_pool_stays_so_until_its_pool_grows() {
    assert_eq!(dealt("3..9 ? ?", "3..9"), "3..9 0 0");
    assert_eq!(dealt("0..5 0..5 ?=0", "0..10"), "0..5 0..5 0");
    assert_eq!(dealt("0..5 0..5 ?", "0..8"), "0..4 0..4 0");
    assert_eq!(dealt("0..5 ? ?", "0..6"), "0..5 0..1 0");
}
