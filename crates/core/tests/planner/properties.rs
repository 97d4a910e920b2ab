//! Random regions and random sequences of updates, held to the checker.

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use zoneplan_core::{
    Action, Cluster, ClusterSpec, Naming, NodePool, NodePoolSpec, PerZoneSpec, Plan, PoolSpec,
    Refusal, Vantage, ZoneNames, validate,
};

use crate::checker::Checker;
use crate::support::{Cloud, pool, texts, words};

const TYPES: &str = "t0 t1 t2 t3";
/// A pool's shape goes with its name, because a running pool cannot change it.
const POOLS: &str = "main web db gpu job user infra";

#[derive(Debug, Clone)]
struct Step {
    offered: Vec<Option<Vec<String>>>,
    down: Vec<String>,
    special: Vec<String>,
    pools: Vec<Option<PoolSpec>>,
    allowed: Vec<String>,
    excluded: Vec<String>,
    removed: Vec<String>,
    /// Which of the plan's changes are made before it is planned again.
    applied: u32,
}

fn zone_names(count: usize) -> Vec<String> {
    (1..=count).map(|zone| zone.to_string()).collect()
}

fn rarely(
    zones: usize,
    chance: f64,
    size: std::ops::RangeInclusive<usize>,
) -> impl Strategy<Value = Vec<String>> {
    weighted(chance, subsequence(zone_names(zones), size).prop_shuffle())
        .prop_map(Option::unwrap_or_default)
}

fn any_pool(name: String, zones: usize) -> impl Strategy<Value = PoolSpec> {
    let namings = select(vec![Naming::Slot, Naming::Position, Naming::Zone]);
    let layout = (1..=4_u32, prop::bool::weighted(0.15), namings, any::<bool>());
    let counts = (prop::bool::weighted(0.25), weighted(0.2, 0..=3_u32), weighted(0.3, 1..=2_u32));
    let lists = (rarely(zones, 0.3, 2..=zones), rarely(zones, 0.1, 1..=1));
    (subsequence(words(TYPES), 1..=2), counts, lists, layout).prop_map(
        move |(machine_types, counts, lists, layout)| {
            let (pool_count, non_zonal, naming, allow_replacement) = layout;
            let is_per_zone = name == "user" || name == "infra";
            let high_availability = counts.0 && (!is_per_zone || (pool_count >= 3 && !non_zonal));
            let zone_count = counts.1.filter(|_| !is_per_zone);
            PoolSpec {
                name: name.clone(),
                machine_types,
                main: name == "main",
                high_availability,
                zone_count,
                min_zone_count: counts.2.filter(|_| high_availability && zone_count.is_none()),
                zones: lists.0,
                excluded_zones: lists.1,
                per_zone: is_per_zone.then_some(PerZoneSpec {
                    pool_count,
                    non_zonal,
                    naming,
                    allow_replacement,
                }),
            }
        },
    )
}

fn any_step(zones: usize) -> impl Strategy<Value = Step> {
    let offered = vec(weighted(0.98, subsequence(zone_names(zones), zones.div_ceil(2)..=zones)), 4);
    let pools: Vec<_> =
        words(POOLS).into_iter().map(|name| weighted(0.5, any_pool(name, zones))).collect();
    let health = (rarely(zones, 0.2, 1..=1), rarely(zones, 0.1, 1..=1));
    let lists = (
        rarely(zones, 0.1, zones - 1..=zones),
        rarely(zones, 0.1, 1..=1),
        subsequence(words(POOLS), 0..=4),
    );
    (offered, health, pools, lists, any::<u32>()).prop_map(
        |(offered, (down, special), pools, (allowed, excluded, removed), applied)| Step {
            offered,
            down,
            special,
            pools,
            allowed,
            excluded,
            removed,
            applied,
        },
    )
}

impl Step {
    fn cloud(&self, zones: usize, non_zonal: bool) -> Cloud {
        let style = if non_zonal { ZoneNames::Numbered } else { ZoneNames::AsWritten };
        let mut cloud = Cloud::new("east", style, &zone_names(zones).join(" "))
            .mark(&self.down.join(" "), |zone| zone.unavailable = true)
            .mark(&self.special.join(" "), |zone| zone.special = true);
        for (name, zones) in words(TYPES).iter().zip(&self.offered) {
            if let Some(zones) = zones {
                cloud = cloud.offer(name, &zones.join(" "));
            }
        }
        cloud
    }

    fn request(&self, id: u32, existing: &[NodePoolSpec], non_zonal: bool) -> ClusterSpec {
        let is_zonal = |pool: &PoolSpec| {
            pool.zone_count != Some(0) && !pool.per_zone.is_some_and(|layout| layout.non_zonal)
        };
        let pools: Vec<PoolSpec> = self
            .pools
            .iter()
            .flatten()
            .filter(|pool| non_zonal || is_zonal(pool))
            .cloned()
            .collect();
        ClusterSpec {
            id: id.to_string(),
            region: "east".into(),
            existing: existing.to_vec(),
            allowed_zones: self.allowed.clone(),
            excluded_zones: self.excluded.clone(),
            remove_pools: self
                .removed
                .iter()
                .filter(|name| pools.iter().all(|pool| pool.name != **name))
                .cloned()
                .collect(),
            pools,
        }
    }
}

fn running(node_pool: &NodePool) -> NodePoolSpec {
    NodePoolSpec {
        name: node_pool.name.to_string(),
        pool: node_pool.pool.as_ref().unwrap().to_string(),
        machine_types: texts(&node_pool.machine_types),
        zones: texts(&node_pool.zones),
    }
}

fn outcome(plan: &Plan) -> Vec<NodePoolSpec> {
    plan.node_pools.iter().map(running).collect()
}

#[track_caller]
fn assert_only_keeps(cloud: &Cloud, request: &ClusterSpec) {
    let plan = cloud.try_plan(request).unwrap();
    assert!(
        plan.removals.is_empty()
            && plan.node_pools.iter().all(|node_pool| node_pool.action == Action::Keep)
    );
    assert_eq!(plan.node_pools.len(), request.existing.len());
    assert!(outcome(&plan).iter().all(|node_pool| request.existing.contains(node_pool)));
}

/// Some of the per-zone changes are made, removals only after all the rest, and the plan is asked for again.
fn assert_half_applied_plan_is_finished(
    cloud: &Cloud,
    request: &ClusterSpec,
    plan: &Plan,
    applied: u32,
) {
    let is_applied = |index: usize| applied >> (index % 32) & 1 == 1;
    let is_per_zone = |node_pool: &NodePool| {
        ["user", "infra"].contains(&node_pool.pool.as_ref().unwrap().as_str())
    };
    let mut half = request.clone();
    let mut all_ready = true;
    for (index, node_pool) in plan.node_pools.iter().enumerate() {
        if is_applied(index) || !is_per_zone(node_pool) {
            half.existing.retain(|old| old.name != node_pool.name.as_str());
            half.existing.push(running(node_pool));
        } else {
            all_ready &= node_pool.action == Action::Keep;
        }
    }
    for (index, gone) in plan.removals.iter().enumerate().filter(|_| all_ready) {
        half.existing.retain(|old| old.name != gone.name.as_str() || !is_applied(16 + index));
    }
    assert_eq!(outcome(&cloud.try_plan(&half).unwrap()), outcome(plan));
}

/// Runs a cluster through its steps, and says how many of them could be planned.
fn live_through(steps: &[Step], zones: usize, non_zonal: bool, id: u32) -> usize {
    let (mut existing, mut planned) = (Vec::new(), 0);
    for step in steps {
        let (cloud, request) =
            (step.cloud(zones, non_zonal), step.request(id, &existing, non_zonal));
        if request.pools.is_empty() {
            continue;
        }
        let checker = Checker {
            request: &request,
            offerings: &cloud.offerings,
            has_non_zonal_pools: non_zonal,
        };
        let answer = cloud.try_plan(&request);
        if existing.is_empty() {
            assert_eq!(answer.is_ok(), checker.new_cluster_fits());
        }

        let mut shuffled = request.clone();
        shuffled.pools.reverse();
        shuffled.existing.reverse();
        assert_eq!(cloud.try_plan(&shuffled).ok(), answer.clone().ok());

        let cluster = Cluster::new(&request, &cloud.rules).unwrap();
        let verdict = validate(&cluster, &cloud.look_up(&cluster), Vantage::OwnAccount).unwrap();
        let plan = match answer {
            Ok(plan) => plan,
            Err(refusal) => {
                assert_eq!(refusal, Refusal::Problems(verdict.problems));
                continue;
            }
        };
        assert_eq!((&verdict.problems, &verdict.notices), (&vec![], &plan.notices));
        checker.check(&plan);
        assert_half_applied_plan_is_finished(&cloud, &request, &plan, step.applied);

        existing = outcome(&plan);
        let mut again = ClusterSpec { existing: existing.clone(), ..request };
        assert_only_keeps(&cloud, &again);
        for layout in again.pools.iter_mut().flat_map(|pool| &mut pool.per_zone) {
            layout.allow_replacement = false;
        }
        for other in steps {
            assert_only_keeps(&other.cloud(zones, non_zonal), &again);
        }
        planned += 1;
    }
    planned
}

#[test]
fn every_plan_in_a_clusters_life_is_sound() {
    const CASES: u32 = 600;
    let lives = (2..=9_usize)
        .prop_flat_map(|zones| (vec(any_step(zones), 6), Just(zones), any::<bool>(), any::<u32>()));
    let planned = std::cell::Cell::new(0);
    let run = runner(CASES).run(&lives, |(steps, zones, non_zonal, id)| {
        planned.set(planned.get() + live_through(&steps, zones, non_zonal, id));
        Ok(())
    });
    run.unwrap();
    assert!(
        planned.get() > CASES as usize,
        "too few of the requests could be planned: {planned:?}"
    );
}

/// Scarce machine types, on which taking the most useful zone first often costs a zone.
#[test]
fn scarce_offerings_are_covered_by_the_fewest_zones() {
    for (zones, cases) in [(6, 100), (9, 100), (16, 2)] {
        let pools = vec((subsequence(zone_names(zones), 2..=4), 1..=2_u32), 4..=zones + 4);
        let run = runner(cases).run(&(pools, any::<u32>()), |(pools, id)| {
            let mut cloud = Cloud::new("east", ZoneNames::AsWritten, &zone_names(zones).join(" "));
            let mut request = ClusterSpec { id: id.to_string(), ..cloud.request(&[], "") };
            for (number, (offered, count)) in pools.into_iter().enumerate() {
                let name = format!("t{number}");
                cloud = cloud.offer(&name, &offered.join(" "));
                request.pools.push(PoolSpec { zone_count: Some(count), ..pool(&name, &name) });
            }
            let checker = Checker {
                request: &request,
                offerings: &cloud.offerings,
                has_non_zonal_pools: false,
            };
            checker.check(&cloud.try_plan(&request).unwrap());
            Ok(())
        });
        run.unwrap();
    }
}

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })
}
