//! Plans and advice about addresses, for clusters that nobody wrote by hand.

use std::cell::RefCell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::Strategy;
use regex_lite::Regex;
use zoneplan_core::*;

use crate::address_checker::{addresses_at_start, launch, some_order_holds};
use crate::addresses::{aws, planned, pods};
use crate::support::runner;
use crate::world::{counted, with};

const ZONES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

fn any_network() -> impl Strategy<Value = PodNetwork> {
    let addressing = select(&[PodAddressing::Subnet, PodAddressing::SubnetPrefixes][..]);
    let cni = (addressing, proptest::option::of(0..20_u32))
        .prop_map(|(addressing, target)| with!(pods(addressing), addresses_at_start: target));
    prop_oneof![1 => Just(PodNetwork::default()), 3 => cni]
}

#[test]
fn a_single_pool_is_refused_only_if_no_order_of_zones_holds_it() {
    let shape = (1..=4_u32, any::<bool>(), proptest::option::of(1..=4_u32));
    let cases =
        (vec((0..6_u32, any::<u32>()), 2..=6), shape, 1..16_u32, any_network(), any::<u8>());
    let answers = RefCell::new([0; 2]);
    let run =
        runner(2_000).run(&cases, |(zones, (count, is_per_zone, least), nodes, network, id)| {
            let mut pool = counted("p", "t3.small", count, [nodes, 0]);
            if is_per_zone {
                (pool.zone_count, pool.per_zone) =
                    (None, Some(PerZoneSpec { pool_count: count, ..PerZoneSpec::default() }));
            } else {
                pool.min_zone_count = least.filter(|least| *least <= count);
            }
            let mut world = aws();
            let request =
                with!(world.request(&[pool.clone()], ""), pod_network: network, id: id.to_string());
            let each = addresses_at_start(&world, &request, "t3.small");
            for (zone, (most, odd)) in ZONES.iter().zip(&zones) {
                world = world.subnet(zone, most * each + odd % each);
            }
            let request = with!(request, subnets: world.request(&[], "").subnets);

            let most: Vec<u32> = zones.iter().map(|(most, _)| *most).collect();
            let mut counts = pool.min_zone_count.unwrap_or(count)..=count;
            let fits = counts.any(|count| some_order_holds(&most, count as usize, nodes));
            let plan = world.plan(&request);
            assert_eq!(plan.is_ok(), fits, "{plan:?}");
            plan.iter().for_each(|plan| launch(&world, &request, plan));
            answers.borrow_mut()[usize::from(fits)] += 1;
            Ok(())
        });
    run.unwrap();
    assert!(answers.borrow().iter().all(|&count| count > 500), "{answers:?}");
}

#[test]
fn every_plan_for_several_pools_launches() {
    let pool = (select(&["t3.small", "m5.large", "m5.4xlarge"][..]), 1..=3_u32, 1..8_u32);
    let subnet = (select(&ZONES[..4]), 24..=28_u32);
    let range = (19..=22_u32)
        .prop_map(|length| with!(pods(PodAddressing::Range), range: format!("10.0.0.0/{length}")));
    let cases = (vec(pool, 1..4), vec(subnet, 3..8), prop_oneof![4 => any_network(), 1 => range]);
    let (world, plans) = (aws(), RefCell::new(0));
    let run = runner(1_000).run(&cases, |(pools, subnets, network)| {
        let mut request = with!(world.request(&[], ""), pod_network: network);
        for (number, (machine_type, zones, nodes)) in pools.into_iter().enumerate() {
            request.pools.push(counted(&format!("p{number}"), machine_type, zones, [nodes, 0]));
        }
        for (number, (zone, length)) in subnets.into_iter().enumerate() {
            request.planned_subnets.push(planned(
                &format!("s{number}"),
                &format!("r-1{zone}"),
                length,
            ));
        }
        if let Ok(plan) = world.plan(&request) {
            launch(&world, &request, &plan);
            *plans.borrow_mut() += 1;
        }
        Ok(())
    });
    run.unwrap();
    assert!((300..900).contains(&*plans.borrow()), "{plans:?}");
}

/// The request with one way out taken, and which it is. Its node pool `at` has the finding.
fn follow(
    request: &ClusterRequest,
    at: usize,
    advice: &str,
    figure: u32,
) -> (usize, ClusterRequest) {
    let mut changed = request.clone();
    let node_pool = &mut changed.existing[at];
    let ways = ["or larger", "ask for at most", "set a maximum of", "pods on a node", "surge by"];
    let way = ways.iter().position(|words| advice.to_lowercase().contains(words)).expect(advice);
    match way {
        0 => {
            for subnet in &mut changed.planned_subnets {
                let length: u32 = subnet.range.split_once('/').unwrap().1.parse().unwrap();
                subnet.range = format!("10.0.0.0/{}", length.min(figure));
            }
        }
        1 => node_pool.nodes.min_nodes = figure,
        2 => node_pool.nodes.max_nodes = figure,
        3 => node_pool.nodes.config.max_pods = figure,
        _ => node_pool.nodes.max_surge = figure,
    }
    (way, changed)
}

#[test]
fn each_way_out_of_a_full_subnet_works() {
    let node_pool =
        (select(&["t3.small", "m5.large"][..]), 1..=2_usize, 1..14_u32, 0..5_u32, 0..9_u32);
    let cases = (vec(node_pool, 1..3), vec(23..=27_u32, 2), any_network());
    let (world, tried) = (aws(), RefCell::new([0; 5]));
    let figure = Regex::new(r"[ /](\d+)( |$)").unwrap();
    let findings = |request: &ClusterRequest| {
        let Verdict { problems, notices, .. } = world.check(request, true).verdict;
        let problems = problems.into_iter().map(|one| (one.rule, one.node_pool, one.remedies));
        Vec::from_iter(
            problems.chain(notices.into_iter().map(|one| (one.rule, one.node_pool, one.remedies))),
        )
    };
    let run = runner(600).run(&cases, |(node_pools, lengths, network)| {
        let mut request = with!(world.request(&[], ""), pod_network: network);
        request.planned_subnets =
            vec![planned("one", "r-1a", lengths[0]), planned("two", "r-1b", lengths[1])];
        for (number, (machine_type, zones, min, more, max_surge)) in
            node_pools.into_iter().enumerate()
        {
            let written = format!("p{number}@{}={machine_type}", ZONES[..zones].join(","));
            let node_pool = &world.request(&[], &written).existing[0];
            request.existing.push(
                with!(node_pool, nodes.min_nodes: min, nodes.max_nodes: min + more, nodes.max_surge: max_surge),
            );
        }
        for (rule, name, remedies) in findings(&request) {
            let at = name.as_ref().unwrap().as_str()[1..].parse().unwrap();
            // Moves have a property of their own.
let advice = remedies.iter().filter(|one| one.is_advice() && !one.message.starts_with("Put it"));
for advice in advice.map(|remedy| remedy.message.clone()) {
                let (way, changed) = follow(
                    &request,
                    at,
                    &advice,
                    figure.captures(&advice).expect(&advice)[1].parse().unwrap(),
                );
                let after = findings(&changed);
                assert!(
                    !after.iter().any(|one| (one.0, &one.1) == (rule, &name)),
                    "{advice}: {after:?}"
                );
                tried.borrow_mut()[way] += 1;
            }
        }
        Ok(())
    });
    run.unwrap();
    assert!(tried.borrow().iter().all(|&count| count > 10), "{tried:?}");
}
