//! A remedy's edits end its finding and add no problem, in clusters that nobody wrote by hand.

use std::cell::RefCell;
use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::{Strategy, any};
use proptest::sample::{select, subsequence};
use zoneplan_core::*;

use crate::checks::east;
use crate::support::{runner, words};
use crate::world::{World, counted, with};

const ZONES: &str = "a b c d e f";
/// The region lacks the last.
const TYPES: [&str; 7] = ["m1", "m2", "m3", "c1", "c2", "c3", "m9"];

#[derive(Debug, Clone)]
struct Region {
    /// Each type's zones, and whether it is sold as spot.
    types: Vec<(Vec<String>, bool)>,
    down: Option<String>,
    short: Option<(String, &'static str)>,
    quota: u32,
    /// The free addresses in each zone, if it has subnets.
    free: Option<Vec<u32>>,
}

#[derive(Debug, Clone)]
struct Group {
    types: Vec<&'static str>,
    zones: Vec<String>,
    nodes: u32,
    spot: bool,
}

#[derive(Debug, Clone)]
enum Form {
    Pools,
    NodePools,
    /// With the cluster's own zones.
    Eksctl(Vec<String>),
}

fn any_region() -> impl Strategy<Value = Region> {
    let types = vec((subsequence(words(ZONES), 2..=6), proptest::bool::weighted(0.7)), 6);
    let down = weighted(0.3, select(words(ZONES)));
    let short = weighted(0.5, (select(words(ZONES)), select(&TYPES[..])));
    (types, down, short, 0..40_u32, weighted(0.3, vec(0..9_u32, 6)))
        .prop_map(|(types, down, short, quota, free)| Region { types, down, short, quota, free })
}

fn any_group() -> impl Strategy<Value = Group> {
    let types = subsequence(&TYPES[..], 1..=2).prop_shuffle();
    let zones = subsequence(words(ZONES), 1..=3).prop_shuffle();
    (types, zones, 0..5_u32, proptest::bool::weighted(0.25))
        .prop_map(|(types, zones, nodes, spot)| Group { types, zones, nodes, spot })
}

fn any_form() -> impl Strategy<Value = Form> {
    (any::<bool>(), weighted(0.3, subsequence(words(ZONES), 2..=4))).prop_map(|drawn| match drawn {
        (_, Some(zones)) => Form::Eksctl(zones),
        (true, None) => Form::Pools,
        (false, None) => Form::NodePools,
    })
}

impl Region {
    fn world(&self) -> World {
        let mut world = east().quota("m", self.quota, 0).quota("c", 99, 0).quota("spot", 99, 0);
        for (name, (zones, spot)) in TYPES.iter().zip(&self.types) {
            world = world.sized(name, 2, &zones.join(" "));
            world.specifications.get_mut(&name.parse().unwrap()).unwrap().spot = Some(*spot);
        }
        for (zone, free) in words(ZONES).iter().zip(self.free.iter().flatten()) {
            world = world.subnet(zone, *free);
        }
        if let Some((zone, name)) = &self.short {
            let entry = ZoneEntry::new(vec![world.cloud.zone(zone)]);
            world.cloud.settings.shortages =
                vec![ZoneEntry { machine_types: vec![name.parse().unwrap()], ..entry }];
        }
        let down = self.down.as_deref().unwrap_or_default();
        World { cloud: world.cloud.mark(down, |zone| zone.unavailable = true), ..world }
    }
}

fn request(world: &World, form: &Form, groups: &[Group]) -> ClusterRequest {
    let written = groups
        .iter()
        .enumerate()
        .map(|(at, group)| format!("g{at}@{}={}", group.zones.join(","), group.types.join(",")));
    let written = Vec::from_iter(written).join(" ");
    let mut request = match form {
        Form::Pools => {
            let pools = groups.iter().enumerate().map(|(at, group)| {
                counted(&format!("g{at}"), &group.types.join(" "), group.zones.len() as u32, [0, 0])
            });
            world.request(&Vec::from_iter(pools), "")
        }
        Form::NodePools => world.fresh(&written),
        Form::Eksctl(zones) => with!(world.eksctl(&zones.join(" "), &written), state: State::New),
    };
    let pools = request.pools.iter_mut().map(|pool| &mut pool.nodes);
    let all = pools.chain(request.existing.iter_mut().map(|node_pool| &mut node_pool.nodes));
    for (nodes, group) in all.zip(groups) {
        (nodes.min_nodes, nodes.spot) = (group.nodes, group.spot);
    }
    ClusterRequest { max_alternatives: 2, ..request }
}

/// A quota's problem may pass to another pool. Any other stays with its own.
fn is_same(one: &Finding, other: &Finding) -> bool {
    match (&one.quota, &other.quota) {
        (Some(own), Some(quota)) => one.rule == other.rule && own.id == quota.id,
        _ => (one.rule, &one.pool, &one.node_pool) == (other.rule, &other.pool, &other.node_pool),
    }
}

#[test]
fn every_remedy_with_edits_ends_its_finding_and_adds_no_problem() {
    let tried = RefCell::new(BTreeMap::<_, usize>::new());
    let cases = (any_region(), any_form(), vec(any_group(), 1..=3));
    let run = runner(1_000).run(&cases, |(region, form, groups)| {
        let world = region.world();
        let request = request(&world, &form, &groups);
        let judge = |request: &ClusterRequest| match form {
            Form::Pools => world.validate(request),
            Form::NodePools | Form::Eksctl(_) => world.report(request).verdict,
        };
        let before = judge(&request);
        for finding in before.findings() {
            for remedy in finding.remedies.iter().filter(|remedy| !remedy.edits().is_empty()) {
                let field = remedy.edits()[0].field.to_string();
                let kind = match field.rsplit('.').next().unwrap() {
                    "zones" => "move",
                    "machine_types" if remedy.message.starts_with("Drop") => "drop",
                    "machine_types" if finding.rule == Rule::Shortage => "avoid",
                    "machine_types" => "alternative",
                    "min_nodes" => "fewer nodes",
                    _ => "other",
                };
                let edited = request.edited(remedy.edits()).unwrap();
                let after = judge(&ClusterRequest { max_alternatives: 0, ..edited });
                let is_new = |one: &&Finding| !before.problems.iter().any(|old| is_same(old, one));
                let added = after.problems.iter().find(is_new);
                assert_eq!(added.map(Finding::message), None, "{remedy:?} for {}", finding.cause);
                let left = after.findings().find(|other| is_same(finding, other));
                assert_eq!(left.map(Finding::message), None, "{remedy:?} for {}", finding.cause);
                *tried.borrow_mut().entry(kind).or_default() += 1;
            }
        }
        Ok(())
    });
    run.unwrap();
    let tried = tried.into_inner();
    for (kind, least) in
        [("alternative", 200), ("drop", 100), ("move", 200), ("avoid", 10), ("fewer nodes", 50)]
    {
        assert!(tried.get(kind).is_some_and(|count| *count >= least), "{kind}: {tried:?}");
    }
}
