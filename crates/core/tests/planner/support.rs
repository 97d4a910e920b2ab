//! A short way to write regions, requests and plans.

use std::sync::Arc;

use proptest::test_runner::{Config, RngSeed, TestRunner};
use zoneplan_core::*;

use crate::fields;

/// A region's zones, and where its machine types are offered.
#[derive(Clone, Default)]
pub(crate) struct Offerings {
    pub(crate) zones: Zones,
    pub(crate) machine_types: Offered,
}

#[derive(Clone)]
pub(crate) struct Cloud {
    pub(crate) region: &'static str,
    pub(crate) settings: ProviderSettings,
    pub(crate) offerings: Offerings,
}

pub(crate) fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

pub(crate) fn conventions(zone_names: ZoneNames) -> Conventions {
    Conventions {
        zone_names,
        non_zonal_pools: zone_names == ZoneNames::Numbered,
        short_pool_names: zone_names == ZoneNames::Numbered,
        lowercase_machine_types: zone_names == ZoneNames::Appended,
        ..Conventions::default()
    }
}

/// Zones `r-1a` to `r-1f`, with the IDs `az-a` and so on. `big` misses e, and `rare` has c and f.
pub(crate) fn lettered() -> Cloud {
    let cloud = Cloud::new("r-1", ZoneNames::Appended, "a b c d e f");
    cloud.offer("any", "a b c d e f").offer("big", "a b c d f").offer("rare", "c f")
}

/// Zones 1 to 4 and non-zonal pools, with `vm` offered in `zones`.
pub(crate) fn numbered(zones: &str) -> Cloud {
    Cloud::new("east", ZoneNames::Numbered, "1 2 3 4").offer("vm", zones)
}

impl Cloud {
    pub(crate) fn new(region: &'static str, zone_names: ZoneNames, zones: &str) -> Self {
        let settings = ProviderSettings::new(conventions(zone_names), vec![], vec![]);
        let mut cloud = Self { region, settings, offerings: Offerings::default() };
        let zones = zones.split_whitespace().map(|suffix| {
            let mut zone = Zone::new(cloud.zone(suffix));
            zone.id = Some(format!("az-{suffix}").parse().unwrap());
            zone
        });
        cloud.offerings.zones = Zones::new(zones).unwrap();
        cloud
    }

    pub(crate) fn zone(&self, suffix: &str) -> ZoneName {
        let region = self.region.parse().unwrap();
        self.settings.conventions.zone_name(&region, &suffix.parse().unwrap()).unwrap()
    }

    pub(crate) fn offer(mut self, machine_type: &str, zones: &str) -> Self {
        let zones = zones.split_whitespace().map(|suffix| self.zone(suffix)).collect();
        self.offerings.machine_types.insert(machine_type.parse().unwrap(), zones);
        self
    }

    pub(crate) fn mark(mut self, suffixes: &str, change: fn(&mut Zone)) -> Self {
        let mut zones = self.offerings.zones.to_vec();
        for name in suffixes.split_whitespace().map(|suffix| self.zone(suffix)) {
            change(zones.iter_mut().find(|zone| zone.name == name).unwrap());
        }
        self.offerings.zones = Zones::new(zones).unwrap();
        self
    }

    pub(crate) fn aliases(mut self, aliases: &[(&str, &str)]) -> Self {
        let aliases = aliases.iter().map(|(from, to)| Alias::new(from, to).unwrap()).collect();
        self.settings = ProviderSettings::new(self.settings.conventions, aliases, vec![]);
        self
    }

    /// `existing` is written as plans are shown: `user1@1 usernz2`, with `pool/` before a name to claim it.
    pub(crate) fn request(&self, pools: &[PoolRequest], existing: &str) -> ClusterRequest {
        let existing = existing.split_whitespace().map(|entry| {
            let (pool, entry) = entry.split_once('/').unwrap_or(("", entry));
            let (entry, types) = entry.split_once('=').unwrap_or((entry, ""));
            let (name, zones) = entry.split_once('@').unwrap_or((entry, ""));
            NodePoolRequest {
                name: name.into(),
                pool: pool.into(),
                nodes: of_types(&types.replace(',', " ")),
                zones: zones
                    .split_terminator(',')
                    .map(|zone| self.zone(zone).to_string())
                    .collect(),
                ..NodePoolRequest::default()
            }
        });
        ClusterRequest {
            id: "shop".into(),
            region: self.region.into(),
            pools: pools.to_vec(),
            existing: existing.collect(),
            ..ClusterRequest::default()
        }
    }

    pub(crate) fn cluster(
        &self,
        request: &ClusterRequest,
        call: Call,
    ) -> Result<Cluster, Violations> {
        Cluster::new(request.clone(), call, &Arc::new(self.settings.clone()))
    }

    /// All its offerings, and nothing else.
    pub(crate) fn facts(&self, source: FactSource) -> Facts {
        let Offerings { zones, machine_types } = self.offerings.clone();
        Facts::new(source, zones, Availability::from(machine_types), Unread::NotAsked)
    }

    /// The offerings that the cluster asks for, and no others.
    fn look_up(&self, cluster: &Cluster) -> Facts {
        let (Offerings { zones, mut machine_types }, needs) =
            (self.offerings.clone(), cluster.needs());
        machine_types.retain(|name, _| needs.offerings.contains(name));
        Facts::new(
            FactSource::OwnAccount,
            zones,
            Availability::from(machine_types),
            Unread::NotAsked,
        )
    }

    pub(crate) fn try_plan(&self, spec: &ClusterRequest) -> Result<Plan, PlanError> {
        let cluster = self.cluster(spec, Call::Plan)?;
        let answer = cluster.plan(&self.look_up(&cluster), &Budget::default());
        fields::check_plan(spec, &answer);
        answer
    }

    pub(crate) fn plan(&self, pools: &[PoolRequest], existing: &str) -> Plan {
        self.try_plan(&self.request(pools, existing)).unwrap()
    }

    pub(crate) fn problems(&self, spec: &ClusterRequest) -> Vec<Finding> {
        match self.try_plan(spec) {
            Err(PlanError::Problems(problems)) => problems,
            other => panic!("expected problems, got {other:?}"),
        }
    }

    pub(crate) fn problem(&self, pools: &[PoolRequest], existing: &str) -> Finding {
        let [only] = self.problems(&self.request(pools, existing)).try_into().unwrap();
        only
    }

    pub(crate) fn bad_fields(&self, spec: &ClusterRequest) -> Vec<String> {
        match self.try_plan(spec) {
            Err(PlanError::Malformed(faults)) => {
                faults.as_slice().iter().map(|fault| fault.field.clone()).collect()
            }
            other => panic!("expected a malformed request, got {other:?}"),
        }
    }
}

pub(crate) fn of_types(machine_types: &str) -> Nodes {
    Nodes { machine_types: words(machine_types), ..Nodes::default() }
}

pub(crate) fn pool(name: &str, machine_types: &str) -> PoolRequest {
    PoolRequest { name: name.into(), nodes: of_types(machine_types), ..PoolRequest::default() }
}

pub(crate) fn main_pool(machine_types: &str) -> PoolRequest {
    PoolRequest { main: true, ..pool("main", machine_types) }
}

pub(crate) fn spread_out(spec: PoolRequest) -> PoolRequest {
    PoolRequest { high_availability: true, ..spec }
}

pub(crate) fn pinned(zones: &str, spec: PoolRequest) -> PoolRequest {
    PoolRequest { zones: vec![zones.into()], ..spec }
}

pub(crate) fn per_zone(pool_count: u32, change: impl FnOnce(&mut PerZoneSpec)) -> PoolRequest {
    let mut layout = PerZoneSpec { pool_count, ..PerZoneSpec::default() };
    change(&mut layout);
    PoolRequest { per_zone: Some(layout), ..pool("user", "vm") }
}

/// `+` is created, `~` updated, `-` removed, and no mark kept.
pub(crate) fn show(plan: &Plan) -> String {
    let entries = plan.node_pools.iter().chain(&plan.removals).map(|node_pool| {
        let mark = match node_pool.action {
            Action::Create => "+",
            Action::Update => "~",
            Action::Remove => "-",
            Action::Keep => "",
        };
        let zones: Vec<_> =
            node_pool.zones.iter().map(|zone| zone.as_str().trim_start_matches("r-1")).collect();
        format!("{mark}{}@{}", node_pool.name, zones.join(",")).trim_end_matches('@').to_owned()
    });
    entries.collect::<Vec<_>>().join(" ")
}

pub(crate) fn kinds(plan: &Plan) -> Vec<NoticeTopic> {
    topics(&plan.notices)
}

pub(crate) fn topics(notices: &[Finding]) -> Vec<NoticeTopic> {
    let topic = |notice: &Finding| match notice.level {
        Level::Notice(topic) => topic,
        Level::Problem(_) => panic!("{notice:?} is no notice"),
    };
    notices.iter().map(topic).collect()
}

pub(crate) fn texts(names: &[impl ToString]) -> Vec<String> {
    names.iter().map(ToString::to_string).collect()
}

pub(crate) fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 2_000,
        max_shrink_time: 5_000,
        ..Config::default()
    })
}
