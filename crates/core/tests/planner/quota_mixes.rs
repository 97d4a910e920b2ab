//! Pools of several types that change and grow, against a search of every way to launch them.

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::strategy::Strategy;
use zoneplan_core::*;

use crate::support::{lettered, runner, words};
use crate::world::{World, counted, with};

const TYPES: [&str; 6] = ["m2", "m8", "c1", "c4", "g2", "g6"];
/// AWS has a quota for each family. Azure has `all` besides.
const QUOTAS: [&str; 4] = ["m", "c", "g", "all"];

type Vcpus = [u32; 4];

#[derive(Debug, Clone)]
struct Change {
    types: Vec<&'static str>,
    nodes: u32,
    today: Option<(Vec<&'static str>, u32)>,
}

fn any_change() -> impl Strategy<Value = Change> {
    let today = weighted(0.6, (subsequence(&TYPES[..], 1..=2), 0..4_u32));
    (subsequence(&TYPES[..], 1..=3), 1..7_u32, today).prop_map(|(types, nodes, today)| Change {
        types,
        nodes,
        today,
    })
}

/// Every way for so many nodes to be of these types.
fn mixes(types: &[&'static str], nodes: u32) -> Vec<Vec<&'static str>> {
    let Some((first, rest)) = types.split_first() else {
        return if nodes == 0 { vec![vec![]] } else { vec![] };
    };
    let with_first = |count| {
        mixes(rest, nodes - count)
            .into_iter()
            .map(move |mix| [vec![*first; count as usize], mix].concat())
    };
    (0..=nodes).flat_map(with_first).collect()
}

fn vcpus(nodes: &[&str]) -> Vcpus {
    QUOTAS.map(|quota| {
        let drawing = nodes.iter().filter(|name| quota == "all" || name.starts_with(quota));
        drawing.map(|name| name[1..].parse::<u32>().unwrap()).sum()
    })
}

/// What a pool may need, given the nodes that really run. Those whose type is still wanted stay.
fn possible_needs(change: &Change, running: &[&'static str]) -> Vec<Vcpus> {
    let (staying, replaced): (Vec<&str>, Vec<&str>) =
        running.iter().partition(|name| change.types.contains(name));
    let freed = vcpus(&replaced);
    let launches = mixes(&change.types, change.nodes.saturating_sub(staying.len() as u32));
    let need = |mix: &Vec<&str>| std::array::from_fn(|at| vcpus(mix)[at].saturating_sub(freed[at]));
    launches.iter().map(need).collect()
}

/// For each way in which the running nodes may be mixed, whether some launch fits what is `left`.
fn outcomes(changes: &[Change], left: &BTreeSet<Vcpus>) -> BTreeSet<bool> {
    let Some((change, rest)) = changes.split_first() else { return [!left.is_empty()].into() };
    let (types, nodes) = change.today.clone().unwrap_or_default();
    let outcomes_if = |running: &Vec<&'static str>| {
        let mut after = BTreeSet::new();
        for need in possible_needs(change, running) {
            let fitting = left.iter().filter(|free| (0..4).all(|at| need[at] <= free[at]));
            after.extend(fitting.map(|free| std::array::from_fn(|at| free[at] - need[at])));
        }
        outcomes(rest, &after)
    };
    mixes(&types, nodes).iter().flat_map(outcomes_if).collect()
}

fn world(free: Vcpus, has_total: bool) -> World {
    let sized = |world: World, name: &&str| world.sized(name, name[1..].parse().unwrap(), "a b c");
    let quotas = QUOTAS.into_iter().zip(free).take(3 + usize::from(has_total));
    let world = TYPES.iter().fold(World::new(lettered()), sized);
    quotas.fold(world, |world, (id, free)| world.quota(id, 100 + free, 100))
}

fn request(world: &World, changes: &[Change]) -> ClusterRequest {
    let mut request = world.request(&[], "");
    for (number, change) in changes.iter().enumerate() {
        let name = format!("p{number}");
        request.pools.push(counted(&name, &change.types.join(" "), 1, [change.nodes, 0]));
        if let Some((types, nodes)) = &change.today {
            let old = &world.request(&[], &format!("{name}@a")).existing[0];
            request
                .existing
                .push(with!(old, nodes.machine_types: words(&types.join(" ")), running_nodes: Some(*nodes)));
        }
    }
    request
}

#[test]
fn a_yes_always_fits_and_a_no_never_does_on_either_clouds_quotas() {
    let free = [0..16_u32, 0..16, 0..16, 0..36];
    let cases = (vec(any_change(), 1..=3), free, any::<bool>());
    let answers = RefCell::new([0; 3]);
    let run = runner(2_500).run(&cases, |(changes, mut free, has_total)| {
        let mut world = world(free, has_total);
        let request = request(&world, &changes);
        let verdict = world.validate(&request);
        if !has_total {
            free[3] = u32::MAX;
        }
        let truth = outcomes(&changes, &[free].into());
        let is_unchecked = verdict.notices.iter().any(|notice| notice.rule == Rule::QuotaUnchecked);
        let answer = if !verdict.problems.is_empty() {
            assert_eq!(truth, [false].into(), "{verdict:#?}");
            for quota in verdict.problems.iter().map(|problem| problem.quota.as_ref().unwrap()) {
                world = world.quota(&quota.id, quota.used + quota.needed as u32, quota.used);
            }
            assert_eq!(world.validate(&request).problems, [], "the limits to ask for are too low");
            0
        } else if is_unchecked {
            let is_plain =
                |change: &Change| change.today.as_ref().is_none_or(|old| old.0.len() == 1);
            assert!(changes.len() > 1 || !is_plain(&changes[0]), "one pool can always be decided");
            1
        } else {
            assert_eq!(truth, [true].into(), "{verdict:#?}");
            2
        };
        answers.borrow_mut()[answer] += 1;
        Ok(())
    });
    run.unwrap();
    let [refused, unchecked, accepted] = answers.into_inner();
    assert!(
        refused > 500 && accepted > 500 && unchecked < 300,
        "{refused}, {unchecked}, {accepted}"
    );
}
