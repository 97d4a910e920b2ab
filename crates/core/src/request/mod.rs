//! From a request as written to one that the planner can trust.

mod claims;
mod machines;
mod pool;
mod removals;
mod spec;

use std::collections::BTreeSet;

pub(crate) use claims::{Existing, Member};
pub(crate) use machines::MachineTable;
pub(crate) use pool::Pool;
use removals::Removals;
pub use spec::{ClusterSpec, NodePoolSpec, PerZoneSpec, PoolSpec};

use crate::conventions::Conventions;
use crate::limits;
use crate::names::{MachineType, Name, Region, ZoneName};
use crate::rules::{self, Machine, Rules};
use crate::violation::Violations;

/// A checked request for one cluster.
#[derive(Debug, Clone)]
pub struct Cluster {
    pub(crate) id: Option<Name>,
    pub(crate) region: Region,
    pub(crate) conventions: Conventions,
    pub(crate) machines: Vec<Machine>,
    /// The main pool, then the others by name, so that the order of a request changes nothing.
    pub(crate) pools: Vec<Pool>,
    pub(crate) unclaimed: Vec<Existing>,
    pub(crate) allowed_zones: Vec<ZoneName>,
    pub(crate) excluded_zones: Vec<ZoneName>,
    pub(crate) removals: Removals,
}

/// Checked pools that have no region yet.
#[derive(Debug, Clone)]
pub struct PoolSet {
    conventions: Conventions,
    machines: Vec<Machine>,
    pools: Vec<Pool>,
}

impl Cluster {
    /// Checks a request, and names every bad field.
    pub fn new(spec: &ClusterSpec, rules: &Rules) -> Result<Self, Violations> {
        let mut violations = Violations::default();
        let id = violations.optional("id", &spec.id);
        let region: Option<Region> = violations.parse("region", &spec.region);
        if spec.pools.is_empty() && spec.existing.is_empty() {
            violations.add("pools", "must not be empty");
        }
        let mut set = PoolSet::check(&spec.pools, rules, &mut violations);
        let unclaimed = claims::distribute(
            &spec.existing,
            region.as_ref(),
            &mut set.pools,
            &set.machines,
            rules,
            &mut violations,
        );
        let allowed_zones = violations.zones("allowed_zones", &spec.allowed_zones);
        let excluded_zones = violations.zones("excluded_zones", &spec.excluded_zones);
        let removals = Removals::check(&spec.remove_pools, &set.pools, &unclaimed, &mut violations);

        let region = violations.finish(region)?;
        Ok(Self {
            id,
            unclaimed,
            allowed_zones,
            excluded_zones,
            removals,
            ..set.into_cluster(region)
        })
    }

    /// The cluster's identifier, if the request gave one.
    pub fn id(&self) -> Option<&Name> {
        self.id.as_ref()
    }

    /// The region to ask.
    pub fn region(&self) -> &Region {
        &self.region
    }

    /// The machine types to ask it about: aliases resolved, each once.
    pub fn machine_types(&self) -> Vec<MachineType> {
        rules::to_look_up(&self.machines, &self.region)
    }

    pub(crate) fn existing(&self) -> impl Iterator<Item = &Existing> {
        let members = self.pools.iter().flat_map(|pool| &pool.members);
        members.map(|member| &member.node_pool).chain(&self.unclaimed)
    }
}

impl PoolSet {
    /// Checks the pools, and names every bad field.
    pub fn new(specs: &[PoolSpec], rules: &Rules) -> Result<Self, Violations> {
        let mut violations = Violations::default();
        if specs.is_empty() {
            violations.add("pools", "must not be empty");
        }
        let set = Self::check(specs, rules, &mut violations);
        violations.finish(Some(set))
    }

    /// A new cluster of these pools.
    pub fn into_cluster(mut self, region: Region) -> Cluster {
        self.pools.sort_by(|left, right| (!left.main, &left.name).cmp(&(!right.main, &right.name)));
        for pool in self.pools.iter().filter(|pool| !pool.is_settled_main()) {
            for &position in &pool.machines {
                self.machines[position].wanted = true;
            }
        }
        Cluster {
            id: None,
            region,
            conventions: self.conventions,
            machines: self.machines,
            pools: self.pools,
            unclaimed: Vec::new(),
            allowed_zones: Vec::new(),
            excluded_zones: Vec::new(),
            removals: Removals::default(),
        }
    }

    fn check(specs: &[PoolSpec], rules: &Rules, violations: &mut Violations) -> Self {
        let specs = violations.at_most("pools", specs, limits::POOLS);
        let conventions = rules.conventions();
        let mut table = MachineTable::new(rules);
        let mut pools = Vec::with_capacity(specs.len());
        let mut names = BTreeSet::new();
        let mut main = None;

        for (index, spec) in specs.iter().enumerate() {
            if spec.main
                && let first = *main.get_or_insert(index)
                && first != index
            {
                violations.add(
                    format_args!("pools[{index}].main"),
                    format_args!("pools[{first}] is the main pool already"),
                );
            }
            let Some(pool) = Pool::check(index, spec, conventions, &mut table, violations) else {
                continue;
            };
            if names.insert(spec.name.trim()) {
                pools.push(pool);
            } else {
                violations.add(
                    format_args!("pools[{index}].name"),
                    format_args!("{:?} is listed twice", pool.name),
                );
            }
        }

        if table.has_more_distinct_than(limits::MACHINE_TYPES) {
            violations.add(
                "pools",
                format_args!(
                    "have more than the limit of {} distinct machine types",
                    limits::MACHINE_TYPES
                ),
            );
        }
        let node_pools: usize =
            pools.iter().map(|pool| pool.node_pool_count().min(limits::POOL_COUNT as usize)).sum();
        if node_pools > limits::NODE_POOLS {
            violations.add(
                "pools",
                format_args!(
                    "make {node_pools} node pools, more than the limit of {}",
                    limits::NODE_POOLS
                ),
            );
        }
        Self { conventions, machines: table.into_machines(), pools }
    }
}
