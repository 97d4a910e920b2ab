//! Which pool each existing node pool belongs to.

use std::collections::{BTreeMap, BTreeSet};

use super::pool::Pool;
use super::spec::NodePoolSpec;
use crate::names::{MachineType, Name, Region, ZoneName, list};
use crate::rules::{Machine, Rules};
use crate::violation::Violations;
use crate::{limits, naming};

#[derive(Debug, Clone)]
pub(crate) struct Existing {
    pub(crate) name: Name,
    pub(crate) pool: Option<Name>,
    pub(crate) machine_types: Vec<MachineType>,
    pub(crate) zones: Vec<ZoneName>,
}

/// An existing node pool that a pool claims.
#[derive(Debug, Clone)]
pub(crate) struct Member {
    pub(crate) node_pool: Existing,
    /// Its pool now asks for other machine types.
    pub(crate) retyped: bool,
}

/// Hands each existing node pool to its pool, and returns those that no pool claims.
pub(super) fn distribute(
    specs: &[NodePoolSpec],
    region: Option<&Region>,
    pools: &mut [Pool],
    machines: &[Machine],
    rules: &Rules,
    violations: &mut Violations,
) -> Vec<Existing> {
    let mut unclaimed = Vec::new();
    if specs.is_empty() {
        return unclaimed;
    }
    let names: Vec<Name> = pools.iter().map(|pool| pool.name.clone()).collect();
    let positions: BTreeMap<&str, usize> = names.iter().map(Name::as_str).zip(0..).collect();
    let mut seen = BTreeSet::new();

    for (index, spec) in
        violations.at_most("existing", specs, limits::NODE_POOLS).iter().enumerate()
    {
        let Some(node_pool) = Existing::check(index, spec, violations) else { continue };
        if !seen.insert(node_pool.name.clone()) {
            violations.add(
                format_args!("existing[{index}].name"),
                format_args!("{:?} is listed twice", node_pool.name),
            );
        }
        match node_pool.claimants(region, pools, &positions)[..] {
            [] => unclaimed.push(node_pool),
            [owner] => {
                if node_pool.zones.is_empty() && !rules.conventions().non_zonal_pools {
                    violations.add(
                        format_args!("existing[{index}].zones"),
                        "must not be empty: this provider has no non-zonal node pools",
                    );
                }
                let requested: Vec<&Machine> =
                    pools[owner].machines.iter().map(|&at| &machines[at]).collect();
                let retyped = differ(&node_pool.machine_types, &requested, rules);
                pools[owner].members.push(Member { node_pool, retyped });
            }
            ref several => violations.add(
                format_args!("existing[{index}].pool"),
                format_args!(
                    "must be set, because the name {:?} fits the pools {}",
                    node_pool.name,
                    list(several.iter().map(|&owner| &names[owner]))
                ),
            ),
        }
    }
    unclaimed
}

impl Existing {
    fn check(index: usize, spec: &NodePoolSpec, violations: &mut Violations) -> Option<Self> {
        let name = violations.parse(format_args!("existing[{index}].name"), &spec.name);
        let pool = violations.optional(format_args!("existing[{index}].pool"), &spec.pool);
        let field = format_args!("existing[{index}].machine_types");
        let listed = violations.at_most(field, &spec.machine_types, limits::MACHINE_TYPES_PER_POOL);
        let machine_types = (listed.iter().enumerate())
            .filter_map(|(at, text)| violations.parse(format_args!("{field}[{at}]"), text))
            .collect();
        let zones = violations.zones(format_args!("existing[{index}].zones"), &spec.zones);
        Some(Self { name: name?, pool, machine_types, zones })
    }

    fn claimants(
        &self,
        region: Option<&Region>,
        pools: &[Pool],
        positions: &BTreeMap<&str, usize>,
    ) -> Vec<usize> {
        let named = positions.get(self.pool.as_ref().unwrap_or(&self.name).as_str());
        match (named, &self.pool, region) {
            (Some(&owner), ..) => vec![owner],
            (None, None, Some(region)) => naming::possible_pools(&self.name, &self.zones, region)
                .into_iter()
                .filter_map(|name| positions.get(name).copied())
                .filter(|&owner| pools[owner].per_zone.is_some())
                .collect(),
            _ => Vec::new(),
        }
    }
}

/// Whether a node pool that runs `current` must change to run `requested`.
fn differ(current: &[MachineType], requested: &[&Machine], rules: &Rules) -> bool {
    if current.is_empty() || requested.is_empty() {
        return false;
    }
    // A running type may be written as an alias, or as what one resolved to.
    let is_same = |running: &MachineType, machine: &Machine| {
        *running == machine.requested || *running == machine.resolved
    };
    let mut unmet: Vec<&Machine> = requested.to_vec();
    for running in current {
        let resolved = requested.iter().find(|machine| is_same(running, machine));
        let resolved = resolved
            .map_or_else(|| rules.resolve(running).ok(), |machine| Some(machine.resolved.clone()));
        let is_met = |machine: &Machine| Some(&machine.resolved) == resolved.as_ref();
        if !requested.iter().any(|machine| is_met(machine)) {
            return true;
        }
        unmet.retain(|machine| !is_met(machine) && !is_same(running, machine));
    }
    !unmet.is_empty()
}
