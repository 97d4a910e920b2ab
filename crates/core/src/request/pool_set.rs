//! Pools that are checked against each other, and have no region yet.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::input::PoolRequest;
use super::machines::MachineTable;
use super::pod_network::Pods;
use super::pool::Pool;
use super::removals::Removals;
use super::{Cluster, Size};
use crate::conventions::Conventions;
use crate::limits;
use crate::names::Region;
use crate::platform::Platform;
use crate::rules::{Machine, OperatorLists, Rules};
use crate::violation::Violations;

/// Checked pools that have no region yet.
#[derive(Debug, Clone)]
pub struct PoolSet {
    conventions: Conventions,
    operator: Option<Arc<OperatorLists>>,
    platform: Option<Platform>,
    pub(super) machines: Vec<Machine>,
    pub(super) pools: Vec<Pool>,
    size: Size,
}

impl PoolSet {
    /// Checks the pools, and names every bad field.
    pub fn from_request(
        requests: &[PoolRequest],
        platform: Option<Platform>,
        rules: &Rules,
    ) -> Result<Self, Violations> {
        let size = Size::of_pools(requests);
        size.validate("pools")?;
        let mut violations = Violations::default();
        if requests.is_empty() {
            violations.add("pools", "must not be empty");
        }
        let mut table = MachineTable::new(rules);
        let set = Self::validate(requests, platform, rules, &mut table, &mut violations);
        violations.finish(Some(Self { machines: table.into_machines(), size, ..set }))
    }

    /// A new cluster of these pools.
    pub fn into_cluster(mut self, region: Region) -> Cluster {
        self.pools.sort_by(|left, right| (!left.main, &left.name).cmp(&(!right.main, &right.name)));
        for pool in &mut self.pools {
            self.conventions.read_labels(&region, &mut pool.zones);
            self.conventions.read_labels(&region, &mut pool.excluded_zones);
            if !pool.is_unchanged_main() {
                for &position in &pool.hardware.machines {
                    self.machines[position].wanted = true;
                }
            }
        }
        // A node pool that has types of its own grows with those.
        let counted =
            self.pools.iter().filter(|pool| pool.counts.is_some() && !pool.is_unchanged_main());
        let own = counted.flat_map(|pool| &pool.members).filter(|member| member.has_own_types);
        let own = BTreeSet::from_iter(own.flat_map(|member| &member.node_pool.hardware.machines));
        for &position in own.into_iter().take(limits::MACHINE_TYPES) {
            self.machines[position].wanted = true;
        }
        Cluster {
            id: None,
            region,
            conventions: self.conventions,
            operator: self.operator,
            platform: self.platform,
            machines: self.machines,
            pools: self.pools,
            unclaimed: Vec::new(),
            allowed_zones: Vec::new(),
            excluded_zones: Vec::new(),
            removals: Removals::default(),
            subnets: Vec::new(),
            planned_subnets: Vec::new(),
            planned_index: Default::default(),
            pods: Pods::default(),
            shortages: Vec::new(),
            max_alternatives: 0,
            ignore_quotas: false,
            zone_ids: Default::default(),
            size: self.size,
            layout: Default::default(),
        }
    }

    /// Leaves the machines in `table`.
    pub(super) fn validate<'a>(
        requests: &'a [PoolRequest],
        platform: Option<Platform>,
        rules: &Rules,
        table: &mut MachineTable<'a>,
        violations: &mut Violations,
    ) -> Self {
        let requests = violations.at_most("pools", requests, limits::POOLS);
        let conventions = rules.conventions();
        let mut pools = Vec::with_capacity(requests.len());
        let mut names = BTreeSet::new();
        let mut main = None;

        for (index, request) in requests.iter().enumerate() {
            if request.main
                && let first = *main.get_or_insert(index)
                && first != index
            {
                violations.add(
                    format_args!("pools[{index}].main"),
                    format_args!("pools[{first}] is the main pool already"),
                );
            }
            let Some(pool) = Pool::validate(index, request, conventions, table, violations) else {
                continue;
            };
            if names.insert(request.name.trim()) {
                pools.push(pool);
            } else {
                violations.add(
                    format_args!("pools[{index}].name"),
                    format_args!("{:?} is listed twice", pool.name),
                );
            }
        }

        table.validate_size("pools", violations);
        let node_pools: usize =
            pools.iter().map(|pool| pool.node_pool_count().min(limits::POOL_COUNT as usize)).sum();
        if node_pools > limits::NODE_POOLS {
            let most = limits::NODE_POOLS;
            let description =
                format_args!("make {node_pools} node pools, more than the limit of {most}");
            violations.add("pools", description);
        }
        if let Some(platform) = platform.filter(|platform| !platform.runs_on(conventions)) {
            violations.add("platform", format_args!("{platform} does not run on this provider"));
        }
        Self {
            conventions,
            operator: rules.operator.clone(),
            platform,
            machines: Vec::new(),
            pools,
            size: Size::default(),
        }
    }
}
