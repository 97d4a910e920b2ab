//! A cluster's life as a provisioner leads it: one edit at a time, and a new plan after every step.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use proptest::collection::vec;
use zoneplan_core::*;

use crate::harm_checker;
use crate::support::{Cloud, runner, show};
use crate::world::{World, outcome, running, with};

const ZONES: [&str; 4] = ["1", "2", "3", "4"];
const TYPES: [&str; 3] = ["t0", "t1", "t2"];

/// What kind of edit it is, and three numbers from which it takes its pool and its values.
type Edit = (u32, [u32; 3]);

/// How often each thing that a rule is about came up.
type Seen = RefCell<BTreeMap<&'static str, usize>>;

struct Life<'a> {
    request: ClusterRequest,
    is_azure: bool,
    down: Option<&'static str>,
    /// A type, and the zone that has stopped offering it.
    withdrawn: Option<(&'static str, &'static str)>,
    pools_made: u32,
    seen: &'a Seen,
}

fn pick<T: Copy>(choices: &[T], number: u32) -> T {
    choices[number as usize % choices.len()]
}

impl<'a> Life<'a> {
    fn new(id: u32, seen: &'a Seen) -> Self {
        let is_azure = id.is_multiple_of(3);
        let managed = if is_azure { Platform::Aks } else { Platform::Eks };
        let platform = pick(&[None, Some(Platform::Gardener), Some(managed)], id / 3);
        let subnet = |zone: &str| {
            let range = format!(
                "10.{zone}.0.0/{}",
                pick(&[27, 24, 24], id / 9 + zone.parse::<u32>().unwrap())
            );
            PlannedSubnet {
                name: format!("s{zone}"),
                zone: zone.into(),
                range,
                ..PlannedSubnet::default()
            }
        };
        let has_subnets = !is_azure && (id / 27).is_multiple_of(2);
        let request = ClusterRequest {
            id: id.to_string(),
            region: "east".into(),
            platform,
            ignore_quotas: true,
            planned_subnets: ZONES.into_iter().filter(|_| has_subnets).map(subnet).collect(),
            pod_network: PodNetwork {
                addressing: Some(PodAddressing::Other),
                ..PodNetwork::default()
            },
            ..ClusterRequest::default()
        };
        Self { request, is_azure, down: None, withdrawn: None, pools_made: 0, seen }
    }

    fn world(&self) -> World {
        let style = if self.is_azure { ZoneNames::Numbered } else { ZoneNames::AsWritten };
        let cloud = Cloud::new("east", style, &ZONES.join(" "));
        let cloud = cloud.mark(self.down.unwrap_or_default(), |zone| zone.unavailable = true);
        TYPES.into_iter().fold(World::new(cloud), |world, name| {
            let zones = ZONES.into_iter().filter(|zone| self.withdrawn != Some((name, zone)));
            world.sized(name, 2, &Vec::from_iter(zones).join(" "))
        })
    }

    fn new_pool(&mut self, [shape, min, extra]: [u32; 3]) -> PoolRequest {
        self.pools_made += 1;
        let layout = PerZoneSpec { pool_count: 1 + shape / 3 % 3, ..PerZoneSpec::default() };
        with!(
            PoolRequest::default(),
            name: format!("p{}x", self.pools_made),
            nodes.machine_types: vec![pick(&TYPES, min).into()],
            main: self.request.pools.iter().all(|pool| !pool.main) && shape % 9 == 0,
            per_zone: (shape % 3 > 0).then_some(layout),
            nodes.min_nodes: min % 9,
            nodes.max_nodes: min % 9 + 1 + extra % 9,
        )
    }

    fn edit(&mut self, (kind, numbers @ [which, x, y]): Edit) {
        let (new, zone) = (self.new_pool(numbers), pick(&ZONES, x));
        let ClusterRequest { pools, existing, remove_pools, excluded_zones, .. } =
            &mut self.request;
        remove_pools.clear();
        if pools.len() < 2 || (kind == 0 && pools.len() < 5) {
            return pools.push(new);
        }
        let at = which as usize % pools.len();
        let pool = &mut pools[at];
        match (kind, &mut pool.per_zone) {
            (1 | 2, _) => {
                (pool.nodes.min_nodes, pool.nodes.max_nodes) =
                    (new.nodes.min_nodes, new.nodes.max_nodes)
            }
            (3..=5, Some(layout)) => layout.pool_count = 1 + x % 4,
            (3, None) => pool.zone_count = Some(1 + x % 3),
            (6, Some(layout)) => {
                layout.allow_replacement = true;
                pool.zones =
                    ZONES.into_iter().filter(|other| *other != zone).map(Into::into).collect();
            }
            (7, _) => pool.nodes.machine_types = new.nodes.machine_types,
            (8, _) if x % 2 == 0 => pool.nodes.spot ^= true,
            (8, _) => pool.nodes.config.disk_gib = 20 + y % 2,
            (9 | 10, _) => {
                let old = pools.remove(at).name;
                let replaces = if kind == 9 { old.clone() } else { String::new() };
                pools.extend((kind == 9 || x % 2 == 0).then(|| with!(new, replaces: replaces)));
                remove_pools.push(old);
            }
            (11, _) => *excluded_zones = Vec::from_iter((y % 2 == 0).then(|| zone.into())),
            (12, _) => self.down = (y % 2 == 0).then_some(zone),
            (13, _) => self.withdrawn = (y % 2 == 0).then_some((pick(&TYPES, y / 2), zone)),
            (14, _) => {
                let own = existing.iter_mut().filter(|old| old.pool == pool.name);
                own.for_each(|old| old.has_volumes ^= true);
            }
            // Someone resizes one node pool by hand, and the pool's totals follow.
            (_, Some(_)) => {
                if let Some(old) = existing.iter_mut().find(|old| old.pool == pool.name) {
                    let (min, max) = (x % 4, x % 4 + y % 4);
                    (old.nodes.min_nodes, old.nodes.max_nodes) =
                        (old.nodes.min_nodes + min, old.nodes.max_nodes + max);
                    (pool.nodes.min_nodes, pool.nodes.max_nodes) =
                        (pool.nodes.min_nodes + min, pool.nodes.max_nodes + max);
                }
            }
            (_, None) => pool.nodes.max_nodes += 1,
        }
    }

    fn count(&self, what: &'static str) {
        *self.seen.borrow_mut().entry(what).or_default() += 1;
    }

    /// Makes an edit, and takes it back if it is refused.
    fn change(&mut self, edit: Edit) {
        let earlier = self.request.clone();
        self.edit(edit);
        let world = self.world();
        match world.plan(&self.request) {
            Ok(_) => self.apply(&world, edit.1[2]),
            Err(PlanError::Problems(problems)) => {
                problems.iter().for_each(|problem| self.count(problem.rule.name()));
                self.request = earlier;
            }
            Err(other) => panic!("{other}"),
        }
    }

    /// Takes one step of each plan, in any order but with removals last, until nothing is left to do.
    fn apply(&mut self, world: &World, order: u32) {
        for _ in 0..30 {
            let plan = world.plan(&self.request).expect("a change that has begun can be finished");
            self.hold_to_the_rules(world, &plan);
            let existing = &mut self.request.existing;
            let mut steps = outcome(&plan);
            steps.retain(|step| !existing.contains(step));
            if !steps.is_empty() {
                let step = steps.swap_remove(order as usize % steps.len());
                existing.retain(|old| old.name != step.name);
                existing.push(step);
            } else if !plan.removals.is_empty() {
                let gone = &plan.removals[order as usize % plan.removals.len()];
                existing.retain(|old| old.name != gone.name.as_str());
            } else {
                return;
            }
        }
        panic!("the change never ends");
    }

    fn hold_to_the_rules(&self, world: &World, plan: &Plan) {
        let request = &self.request;
        harm_checker::check(request, plan);

        let again = world.plan(&with!(request, existing: outcome(plan))).unwrap();
        let is_kept = |node_pool: &NodePool| node_pool.action == Action::Keep;
        assert!(
            again.removals.is_empty() && again.node_pools.iter().all(is_kept),
            "{}",
            show(&again)
        );
        assert_eq!(outcome(&again), outcome(plan));

        let is_touched = |node_pool: &&NodePool| {
            let old = harm_checker::running(request, node_pool).filter(|_| is_kept(node_pool));
            old.is_none_or(|old| {
                node_pool.nodes.min_nodes > old.nodes.min_nodes
                    || node_pool.nodes.max_nodes > old.nodes.max_nodes
            })
        };
        let touched = Vec::from_iter(plan.node_pools.iter().filter(is_touched).map(running));
        let built = with!(request, existing: outcome(plan), pools: vec![], remove_pools: vec![]);
        let before = State::Changed(Arc::new(with!(built, existing: request.existing.clone())));
        for checked in [with!(built, state: before), built] {
            for problem in world.check(&checked, false).verdict.problems {
                let name = problem.node_pool.as_ref().map(Name::as_str);
                assert!(
                    touched.iter().all(|one| Some(&*one.name) != name),
                    "{}",
                    problem.message()
                );
            }
        }
        plan.notices.iter().for_each(|notice| self.count(notice.rule.name()));
    }
}

#[test]
fn no_plan_harms_what_runs_wherever_the_last_was_interrupted() {
    let (seen, edit) = (Seen::default(), (0..17_u32, [0..1_000_u32, 0..1_000, 0..1_000]));
    let run = runner(120).run(&(0..1_000_u32, vec(edit, 30)), |(id, edits)| {
        let mut life = Life::new(id, &seen);
        edits.into_iter().for_each(|edit| life.change(edit));
        Ok(())
    });
    run.unwrap();
    let seen = seen.into_inner();
    for rule in [
        Rule::ZoneVacated,
        Rule::VolumeStranded,
        Rule::NodePoolShrinks,
        Rule::ZoneUnavailable,
        Rule::TypeNotInZone,
        Rule::RequiresReplacement,
    ] {
        assert!(seen.get(rule.name()).is_some_and(|count| *count >= 10), "{rule}: {seen:?}");
    }
}
