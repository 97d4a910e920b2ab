//! What a pool's nodes are, and how many.

use std::fmt::Display;

use crate::conventions::Conventions;
use crate::names;
use crate::node_config::NodeConfig;
use crate::specification::Accelerator;
use crate::violation::Violations;

/// What a zone must offer for a node.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Hardware {
    /// Positions in the cluster's machines.
    pub(crate) machines: Vec<usize>,
    pub(crate) accelerator: Option<Accelerator>,
    pub(crate) config: NodeConfig,
}

impl Hardware {
    /// A `spot` that is false may only be left out, unless the types are given with it.
    pub(super) fn stated_spot(&self, spot: bool) -> Option<bool> {
        (spot || !self.machines.is_empty()).then_some(spot)
    }

    pub(super) fn validate(
        parent: impl Display,
        machines: Vec<usize>,
        accelerator: Option<&Accelerator>,
        config: &NodeConfig,
        conventions: Conventions,
        violations: &mut Violations,
    ) -> Self {
        let accelerator = accelerator.and_then(|accelerator| {
            validate_accelerator(
                format_args!("{parent}.accelerator"),
                accelerator,
                conventions,
                violations,
            )
        });
        let field = format_args!("{parent}.node_config");
        Self {
            machines,
            accelerator,
            config: validate_config(field, config, conventions, violations),
        }
    }
}

/// Refuses what means nothing on the provider.
pub(crate) fn validate_config(
    field: impl Display,
    config: &NodeConfig,
    conventions: Conventions,
    violations: &mut Violations,
) -> NodeConfig {
    for (key, is_set, is_known, what) in [
        ("efa", config.efa, conventions.efa, "Elastic Fabric Adapter"),
        ("ebs_optimized", config.ebs_optimized, conventions.ebs_optimization, "EBS"),
        ("system", config.system, conventions.system_pools, "system node pools"),
    ] {
        if is_set && !is_known {
            let description = format_args!("this provider has no {what}: leave it out");
            violations.add(format_args!("{field}.{key}"), description);
        }
    }
    let disk_type = config.disk_type.trim();
    if !disk_type.is_empty()
        && let Err(error) = names::identifier(disk_type, "disk type", "-._", 63)
    {
        violations.add(format_args!("{field}.disk_type"), error);
    }
    NodeConfig { disk_type: disk_type.to_owned(), ..*config }
}

fn validate_accelerator(
    field: impl Display,
    accelerator: &Accelerator,
    conventions: Conventions,
    violations: &mut Violations,
) -> Option<Accelerator> {
    if conventions.card_series.is_empty() {
        let description = "this provider adds no cards to a machine: leave it out, and choose a machine type that has its own";
        violations.add(field, description);
        return None;
    }
    if !accelerator.count.is_power_of_two() {
        let description =
            format_args!("must be 1, 2, 4 or another power of two, not {}", accelerator.count);
        violations.add(format_args!("{field}.count"), description);
    }
    let model = names::identifier(&accelerator.model, "card's type", "-._", 63);
    let model = model.map_err(|error| violations.add(format_args!("{field}.type"), error)).ok()?;
    Some(Accelerator::new(&model.to_ascii_lowercase(), accelerator.count))
}

/// How a node pool's nodes are bought, if they are neither all on demand nor all spot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purchase {
    /// Some on demand and the rest as spot, as an Auto Scaling group divides them.
    Mixed {
        /// The first so many nodes are on demand.
        on_demand_base: u32,
        /// The share of the others that is on demand, rounded up.
        on_demand_percent: u32,
    },
    /// From capacity that is already held, such as a Capacity Block. They draw on no quota.
    Reserved,
}

/// `min` is at most `max`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct NodeCounts {
    pub(crate) min: u32,
    pub(crate) max: u32,
}

impl NodeCounts {
    /// Unset if neither count is given.
    pub(super) fn validate(
        parent: impl Display,
        min: u32,
        max: u32,
        violations: &mut Violations,
    ) -> Option<Self> {
        if (1..min).contains(&max) {
            let description = format_args!("is {max}, which is less than min_nodes, {min}");
            violations.add(format_args!("{parent}.max_nodes"), description);
        }
        (min > 0 || max > 0).then_some(Self { min, max: max.max(min) })
    }

    /// What the part at `position` gets, of `parts` that share these.
    pub(crate) fn share(self, position: usize, parts: usize) -> Self {
        Self { min: share(self.min, position, parts), max: share(self.max, position, parts) }
    }
}

/// Deals `total` out evenly, with the remainder to the first parts.
pub(crate) fn share(total: u32, position: usize, parts: usize) -> u32 {
    if position >= parts {
        return 0;
    }
    let (position, parts) = (position as u32, parts as u32);
    total / parts + u32::from(position < total % parts)
}
