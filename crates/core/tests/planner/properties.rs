//! Random regions and random sequences of updates, held to the checker.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use zoneplan_core::{
    Action, ClusterRequest, FieldPath, Finding, Level, Naming, NodePool, NodePoolRequest, Nodes,
    NoticeTopic, PerZoneSpec, Plan, PlanError, Platform, PoolRequest, ShortageRequest, ZoneEntry,
    ZoneNames,
};

use crate::checker::Checker;
use crate::support::{Cloud, pool, runner, show, words};
use crate::world::{World, outcome, running, with};

const TYPES: &str = "t0 t1 t2 t3";
/// A pool's shape goes with its name, because a running pool cannot change it.
const POOLS: &str = "main web db gpu job user infra";

#[derive(Debug, Clone)]
struct Step {
    offered: Vec<Option<Vec<String>>>,
    down: Vec<String>,
    special: Vec<String>,
    pools: Vec<Option<PoolRequest>>,
    allowed: Vec<String>,
    excluded: Vec<String>,
    removed: Vec<String>,
    /// For each pool, the one that it replaces.
    replaced: Vec<Option<String>>,
    excluded_by_operator: Vec<String>,
    shortages: Vec<ShortageRequest>,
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

fn any_pool(name: String, zones: usize) -> impl Strategy<Value = PoolRequest> {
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
            PoolRequest {
                name: name.clone(),
                nodes: Nodes { machine_types, ..Nodes::default() },
                replaces: String::new(),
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
        vec(weighted(0.5, select(words(POOLS))), words(POOLS).len()),
    );
    let shortage = (select(zone_names(zones)), subsequence(words(TYPES), 0..=2)).prop_map(
        |(zone, machine_types)| ShortageRequest {
            zone,
            machine_types,
            ..ShortageRequest::default()
        },
    );
    let avoided = (rarely(zones, 0.1, 1..=1), weighted(0.4, vec(shortage, 1..=4)));
    (offered, health, pools, lists, avoided, any::<u32>()).prop_map(
        |(
            offered,
            (down, special),
            pools,
            (allowed, excluded, removed, replaced),
            avoided,
            applied,
        )| Step {
            offered,
            down,
            special,
            pools,
            allowed,
            excluded,
            removed,
            replaced,
            excluded_by_operator: avoided.0,
            shortages: avoided.1.unwrap_or_default(),
            applied,
        },
    )
}

/// What stays the same all through a cluster's life.
#[derive(Debug, Clone, Copy)]
struct Setting {
    id: u32,
    zones: usize,
    non_zonal: bool,
    platform: Option<Platform>,
}

fn any_setting(zones: usize) -> impl Strategy<Value = Setting> {
    (any::<u32>(), any::<bool>(), 0..5).prop_map(move |(id, non_zonal, platform)| {
        let managed = if non_zonal { Platform::Aks } else { Platform::Eks };
        let platform = [Platform::Gardener, managed].get(platform as usize).copied();
        Setting { id, zones, non_zonal, platform }
    })
}

impl Step {
    fn world(&self, Setting { zones, non_zonal, .. }: Setting) -> World {
        let style = if non_zonal { ZoneNames::Numbered } else { ZoneNames::AsWritten };
        let mut cloud = Cloud::new("east", style, &zone_names(zones).join(" "))
            .mark(&self.down.join(" "), |zone| zone.unavailable = true)
            .mark(&self.special.join(" "), |zone| zone.special = true);
        for (name, zones) in words(TYPES).iter().zip(&self.offered) {
            if let Some(zones) = zones {
                cloud = cloud.offer(name, &zones.join(" "));
            }
        }
        let mut world = World::new(cloud);
        let excluded = self.excluded_by_operator.iter().map(|zone| zone.parse().unwrap()).collect();
        world.cloud.settings.excluded = vec![ZoneEntry::new(excluded)];
        world
    }

    fn request(&self, setting: Setting, existing: &[NodePoolRequest]) -> ClusterRequest {
        let is_zonal = |pool: &PoolRequest| {
            pool.zone_count != Some(0) && !pool.per_zone.is_some_and(|layout| layout.non_zonal)
        };
        // A platform refuses most of what is drawn, so most of its clusters are held to its rules.
        let is_strict = setting.platform.is_some() && !setting.id.is_multiple_of(8);
        let has_non_zonal =
            setting.non_zonal && !(is_strict && setting.platform == Some(Platform::Gardener));
        let pools = self.pools.iter().flatten().filter(|pool| has_non_zonal || is_zonal(pool));
        let mut pools: Vec<PoolRequest> = pools.cloned().collect();
        for pool in pools.iter_mut().filter(|_| is_strict) {
            pool.nodes.machine_types = vec![words(TYPES).remove(pool.name.len() % 4)];
        }
        // A pool that stays may gain zones, and what replaces it would then get others.
        let staying: Vec<String> = pools.iter().map(|pool| pool.name.clone()).collect();
        for (pool, replaced) in pools.iter_mut().zip(&self.replaced) {
            pool.replaces =
                replaced.clone().filter(|old| !staying.contains(old)).unwrap_or_default();
        }
        let removed =
            self.removed.iter().filter(|name| pools.iter().all(|pool| pool.name != **name));
        ClusterRequest {
            id: setting.id.to_string(),
            region: "east".into(),
            platform: setting.platform,
            existing: existing.to_vec(),
            allowed_zones: self.allowed.clone(),
            excluded_zones: self.excluded.clone(),
            shortages: self.shortages.clone(),
            remove_pools: removed.cloned().collect(),
            pools,
            ..ClusterRequest::default()
        }
    }
}

#[track_caller]
fn assert_only_keeps(world: &World, request: &ClusterRequest) {
    let plan = world.plan(request).unwrap();
    assert!(
        plan.removals.is_empty()
            && plan.node_pools.iter().all(|node_pool| node_pool.action == Action::Keep)
    );
    assert_eq!(plan.node_pools.len(), request.existing.len());
    assert!(outcome(&plan).iter().all(|node_pool| request.existing.contains(node_pool)));
}

/// Some of the per-zone changes are made, removals only after all the rest, and the plan is asked for again.
fn assert_half_applied_plan_is_finished(
    world: &World,
    request: &ClusterRequest,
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
    let finished = world.plan(&half).unwrap();
    assert!(outcome(&finished) == outcome(plan), "{}, then {}", show(plan), show(&finished));
}

/// Zones by ID or node label, types by alias, and node pools claimed by their names change nothing.
fn assert_spelling_changes_nothing(
    world: &World,
    request: &ClusterRequest,
    plan: &Plan,
    seed: u32,
) {
    let has_labels = world.cloud.settings.conventions.non_zonal_pools;
    let mut turn = seed as usize;
    let mut respell = |zone: &mut String| {
        turn += 1;
        match turn % 3 {
            0 => *zone = format!("use1-az{zone}"),
            1 if has_labels => *zone = format!("east-{zone}"),
            _ => {}
        }
    };
    let mut other = request.clone();
    let shortages = other.shortages.iter_mut().map(|shortage| &mut shortage.zone);
    other
        .allowed_zones
        .iter_mut()
        .chain(&mut other.excluded_zones)
        .chain(shortages)
        .for_each(&mut respell);
    for pool in &mut other.pools {
        pool.zones.iter_mut().chain(&mut pool.excluded_zones).for_each(&mut respell);
        pool.nodes.machine_types[0].insert_str(0, "alias.");
    }
    for old in &mut other.existing {
        old.zones.iter_mut().for_each(&mut respell);
        // A node pool that is claimed by its name alone is not removed so readily.
        let loses_none = plan.removals.iter().all(|gone| running(gone).pool != old.pool);
        if loses_none && request.pools.iter().any(|pool| pool.name == old.pool) {
            old.pool.clear();
        }
    }
    let gist = |plan: &Plan| -> Vec<NodePool> {
        let all = plan.node_pools.iter().chain(&plan.removals);
        all.map(|node_pool| with!(node_pool, nodes.machine_types: vec![])).collect()
    };
    assert_eq!(gist(&world.plan(&other).unwrap()), gist(plan));
}

/// A shortage decides only which zones are new.
fn assert_shortages_cost_nothing(world: &World, request: &ClusterRequest) {
    let shape = |request: &ClusterRequest| {
        let plan = world.plan(request).ok()?;
        let all = plan.node_pools.iter().chain(&plan.removals);
        let mut shape: Vec<_> = all
            .map(|node_pool| {
                let old = request.existing.iter().find(|old| old.name == node_pool.name.as_str());
                let kept =
                    running(node_pool).zones[..old.map_or(0, |old| old.zones.len())].to_vec();
                let name = old.map(|old| old.name.clone());
                (node_pool.pool.clone(), name, node_pool.action as u8, kept, node_pool.zones.len())
            })
            .collect();
        shape.sort();
        Some(shape)
    };
    assert_eq!(shape(request), shape(&with!(request, shortages: vec![])));
}

/// A plan and apart from it its notices, whose fields name their pools and node pools instead of
/// counting them.
fn by_name(request: &ClusterRequest, mut plan: Plan) -> (Plan, Vec<(Finding, Vec<String>)>) {
    let pools = request
        .pools
        .iter()
        .enumerate()
        .map(|(at, pool)| (FieldPath::pool(at), format!("pools[{}]", pool.name)));
    let existing = request
        .existing
        .iter()
        .enumerate()
        .map(|(at, old)| (FieldPath::node_pool(at), format!("existing[{}]", old.name)));
    let names = Vec::from_iter(pools.chain(existing));
    let named = |field: &FieldPath| {
        let own = names.iter().find(|(entry, _)| field.steps().starts_with(entry.steps()));
        own.map_or(field.to_string(), |(entry, name)| {
            field.to_string().replacen(&entry.to_string(), name, 1)
        })
    };
    let notices = std::mem::take(&mut plan.notices).into_iter().map(|notice| {
        let related = notice.related.iter().map(|(field, part)| format!("{} {part}", named(field)));
        let fields = Vec::from_iter([named(&notice.field)].into_iter().chain(related));
        // Its private fields count entries too, so only the public ones are copied.
        let rest = with!(
                    Finding::new(notice.rule, FieldPath::WHOLE, notice.cause),
                    level: notice.level,
                    remedies: notice.remedies,
                    pool: notice.pool,
                    node_pool: notice.node_pool,
                    zones: notice.zones,
                    machine_types: notice.machine_types,
                    required_zones: notice.required_zones,
                    usable_zones: notice.usable_zones,
                    unusable_zones: notice.unusable_zones,
                    alternatives: notice.alternatives,
                    quota: notice.quota,
        );
        (rest, fields)
    });
    (plan, notices.collect())
}

/// How many plans were checked, and how many of them had something for a rule to hold.
#[derive(Debug, Default)]
struct Seen {
    plans: Cell<usize>,
    replacements: Cell<usize>,
    vacated_zones: Cell<usize>,
}

/// Runs a cluster through its steps.
fn live_through(steps: &[Step], setting: Setting, seen: &Seen) {
    let mut existing = Vec::new();
    for step in steps {
        let (world, request) = (step.world(setting), step.request(setting, &existing));
        if request.pools.is_empty() {
            continue;
        }
        let checker = Checker {
            request: &request,
            offerings: &world.cloud.offerings,
            has_non_zonal_pools: setting.non_zonal,
            excluded_by_operator: &step.excluded_by_operator,
        };
        let answer = world.plan(&request);
        if existing.is_empty() {
            assert_eq!(answer.is_ok(), checker.new_cluster_fits(), "{answer:?}");
        }
        assert_shortages_cost_nothing(&world, &request);

        let mut shuffled = request.clone();
        shuffled.pools.reverse();
        shuffled.existing.reverse();
        assert_eq!(
            world.plan(&shuffled).ok().map(|plan| by_name(&shuffled, plan)),
            answer.clone().ok().map(|plan| by_name(&request, plan))
        );

        let mut verdict = world.validate(&request);
        let plan = match answer {
            Ok(plan) => plan,
            Err(refusal) => {
                assert_eq!(refusal, PlanError::Problems(verdict.problems));
                continue;
            }
        };
        // Validation also looks at the running node pools that a plan does not.
        verdict.notices.retain(|notice| {
            notice.level != Level::Notice(NoticeTopic::OfferingWithdrawn)
                || plan.notices.contains(notice)
        });
        assert_eq!((&verdict.problems, &verdict.notices), (&vec![], &plan.notices));
        checker.check(&plan);
        assert_half_applied_plan_is_finished(&world, &request, &plan, step.applied);
        assert_spelling_changes_nothing(&world, &request, &plan, step.applied >> 8);
        if existing.is_empty() {
            let written =
                with!(request, existing: outcome(&plan), pools: vec![], remove_pools: vec![]);
            assert_eq!(world.check(&written, true).verdict.problems, []);
        }

        existing = outcome(&plan);
        let mut again = with!(request, existing: existing.clone());
        assert_only_keeps(&world, &again);
        for layout in again.pools.iter_mut().flat_map(|pool| &mut pool.per_zone) {
            layout.allow_replacement = false;
        }
        for other in steps {
            assert_only_keeps(&other.world(setting), &again);
        }
        let replaces = request.pools.iter().any(|pool| !checker.inherited(pool).is_empty());
        let vacates = plan
            .notices
            .iter()
            .any(|notice| notice.level == Level::Notice(NoticeTopic::ZoneVacated));
        seen.plans.update(|count| count + 1);
        seen.replacements.update(|count| count + usize::from(replaces));
        seen.vacated_zones.update(|count| count + usize::from(vacates));
    }
}

#[test]
fn every_plan_in_a_clusters_life_is_sound() {
    const CASES: u32 = 900;
    let lives = (2..=9_usize).prop_flat_map(|zones| (vec(any_step(zones), 6), any_setting(zones)));
    let seen = Seen::default();
    let run = runner(CASES).run(&lives, |(steps, setting)| {
        live_through(&steps, setting, &seen);
        Ok(())
    });
    run.unwrap();
    assert!(
        seen.plans.get() > CASES as usize
            && seen.replacements.get() > 50
            && seen.vacated_zones.get() > 50,
        "too few of the requests could be planned: {seen:?}"
    );
}

/// Scarce machine types, on which taking the most useful zone first often costs a zone.
#[test]
fn scarce_offerings_are_covered_by_the_fewest_zones() {
    for (zones, cases) in [(6, 100), (9, 100), (16, 2)] {
        let pools = vec((subsequence(zone_names(zones), 2..=4), 1..=2_u32), 4..=zones + 4);
        let run = runner(cases).run(&(pools, any::<u32>()), |(pools, id)| {
            let mut cloud = Cloud::new("east", ZoneNames::AsWritten, &zone_names(zones).join(" "));
            let mut request = with!(cloud.request(&[], ""), id: id.to_string());
            for (number, (offered, count)) in pools.into_iter().enumerate() {
                let name = format!("t{number}");
                cloud = cloud.offer(&name, &offered.join(" "));
                request.pools.push(PoolRequest { zone_count: Some(count), ..pool(&name, &name) });
            }
            let world = World::new(cloud);
            let checker = Checker {
                request: &request,
                offerings: &world.cloud.offerings,
                has_non_zonal_pools: false,
                excluded_by_operator: &[],
            };
            checker.check(&world.plan(&request).unwrap());
            Ok(())
        });
        run.unwrap();
    }
}
