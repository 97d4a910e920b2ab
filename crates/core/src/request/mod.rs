//! From a request as written to one that the planner can trust.

mod checked_layout;
mod claims;
mod existing;
mod input;
mod layout;
mod machines;
mod member;
mod needs;
mod nodes;
mod pod_network;
mod pool;
mod pool_set;
mod removals;
mod replaces;
mod revise;
mod size;
mod subnets;

use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use checked_layout::Before;
use checked_layout::{Layout, NodePoolLayout};
pub(crate) use existing::Existing;
use foldhash::HashSet;
pub use input::{ClusterRequest, NodePoolRequest, PerZoneSpec, PoolRequest, ShortageRequest};
pub use layout::{ControlPlane, PlannedSubnet, Replacement, Stage, SubnetGroup, Tool, ZoneSource};
pub(crate) use machines::{MachineTable, Meaning};
pub(crate) use member::{Member, are_same_types};
pub(crate) use needs::TypeNeeds;
pub use nodes::Purchase;
pub(crate) use nodes::{Hardware, NodeCounts, share, validate_config};
pub use pod_network::{PodAddressing, PodNetwork};
pub(crate) use pod_network::{PodSource, Pods};
pub(crate) use pool::Pool;
pub use pool_set::PoolSet;
use removals::Removals;
pub(crate) use size::Size;
pub(crate) use subnets::Planned;
use subnets::{PlannedIndex, SubnetParser};

use crate::conventions::Conventions;
use crate::facts::ZoneIds;
use crate::limits;
use crate::names::{MachineType, Name, Region, SubnetId, ZoneName};
use crate::platform::Platform;
use crate::requirements::Asked;
use crate::rules::{Machine, OperatorLists, Rules};
use crate::violation::Violations;
use crate::zone_entry::ZoneEntry;

/// A validated request for one cluster.
#[derive(Debug, Clone)]
pub struct Cluster {
    pub(crate) id: Option<Name>,
    pub(crate) region: Region,
    pub(crate) conventions: Conventions,
    pub(crate) operator: Option<Arc<OperatorLists>>,
    pub(crate) platform: Option<Platform>,
    /// The pools' types, then those that only existing node pools have.
    pub(crate) machines: Vec<Machine>,
    /// The main pool, then the others by name, so that the order of a request changes nothing.
    pub(crate) pools: Vec<Pool>,
    pub(crate) unclaimed: Vec<Existing>,
    pub(crate) allowed_zones: Vec<ZoneName>,
    pub(crate) excluded_zones: Vec<ZoneName>,
    pub(crate) removals: Removals,
    /// By ID. The planned ones are the cluster's too.
    pub(crate) subnets: Vec<SubnetId>,
    pub(crate) planned_subnets: Vec<Planned>,
    planned_index: PlannedIndex,
    pub(crate) pods: Pods,
    pub(crate) shortages: Vec<ZoneEntry>,
    pub(crate) max_alternatives: usize,
    pub(crate) ignore_quotas: bool,
    pub(crate) zone_ids: ZoneIds,
    /// What it takes of a request's limits, without its node pools.
    pub(crate) size: Size,
    pub(crate) layout: Layout,
}

impl Cluster {
    /// Checks a request, and names every bad field.
    pub fn from_request(request: &ClusterRequest, rules: &Rules) -> Result<Self, Violations> {
        Self::validate_request(request, rules, false)
    }

    /// A cluster that is checked `as_written` may be empty, and has all its types looked up.
    pub(crate) fn validate_request(
        request: &ClusterRequest,
        rules: &Rules,
        as_written: bool,
    ) -> Result<Self, Violations> {
        let size = request.validate_size()?;
        let mut found = Violations::default();
        let (violations, conventions) = (&mut found, rules.conventions());
        let id = violations.optional("id", &request.id);
        let region: Option<Region> = violations.parse("region", &request.region);
        if request.pools.is_empty() && request.existing.is_empty() && !as_written {
            violations.add("pools", "must not be empty");
        }

        let mut table = MachineTable::new(rules);
        let mut set =
            PoolSet::validate(&request.pools, request.platform, rules, &mut table, violations);
        let parser = SubnetParser::new(
            &request.planned_subnets,
            region.as_ref(),
            conventions,
            as_written,
            violations,
        );
        let mut existing = Existing::validate_all(
            &request.existing,
            region.as_ref(),
            conventions,
            if request.stage.says_what_is_wanted() { Meaning::Asked } else { Meaning::Running },
            &mut table,
            &parser,
            violations,
        );
        let mut layout = Layout::default();
        if as_written {
            layout = Layout::validate(request, violations);
            for node_pool in &mut existing {
                let (given, runs) =
                    (&request.existing[node_pool.index], request.stage == Stage::Running);
                node_pool.layout = NodePoolLayout::new(given, node_pool, runs);
            }
            table.validate_size("existing", violations);
        }
        set.machines = table.into_machines();
        let unclaimed = claims::distribute(
            existing,
            region.as_ref(),
            &mut set.pools,
            &set.machines,
            conventions,
            violations,
        );
        if unclaimed.len() > limits::NODE_POOLS {
            let (count, most) = (unclaimed.len(), limits::NODE_POOLS);
            let description = format_args!(
                "has {count} entries that no pool claims, more than the limit of {most}"
            );
            violations.add("existing", description);
        }

        let allowed_zones = violations.zones("allowed_zones", &request.allowed_zones);
        let excluded_zones = violations.zones("excluded_zones", &request.excluded_zones);
        let mut removals = Removals::read(&request.remove_pools, violations);
        removals.match_up(&set.pools, &unclaimed, violations);
        let mut subnets = parser.parse_list("subnets", &request.subnets, violations);
        subnets.retain(|id| parser.planned.iter().all(|planned| !planned.is_called(id)));
        let mut pods = request.pod_network.validate(request.platform, conventions, violations);
        pods.is_assumed &= request.stage != Stage::New;
        let zone_ids = violations.absorb(ZoneIds::new(&request.zone_ids)).unwrap_or_default();
        let shortages = validate_shortages(&request.shortages, violations);
        if request.max_alternatives > limits::ALTERNATIVES {
            let most = limits::ALTERNATIVES;
            violations.add("max_alternatives", format_args!("is more than the limit of {most}"));
        }

        let region = found.finish(region)?;
        let mut cluster = Self {
            id,
            unclaimed,
            allowed_zones,
            excluded_zones,
            removals,
            subnets,
            planned_subnets: parser.planned,
            planned_index: parser.index,
            pods,
            shortages,
            max_alternatives: request.max_alternatives as usize,
            ignore_quotas: request.ignore_quotas,
            zone_ids,
            size,
            layout,
            ..set.into_cluster(region)
        };
        conventions.read_labels(&cluster.region, &mut cluster.allowed_zones);
        conventions.read_labels(&cluster.region, &mut cluster.excluded_zones);
        if cluster.all_subnets().len() > limits::SUBNETS {
            let most = limits::SUBNETS;
            return Err(Violations::of(
                "existing",
                format_args!("have more than the limit of {most} distinct subnets"),
            ));
        }
        Ok(cluster)
    }

    /// The cluster's identifier, if the request gave one.
    pub fn id(&self) -> Option<&Name> {
        self.id.as_ref()
    }

    /// The region to ask.
    pub fn region(&self) -> &Region {
        &self.region
    }

    pub(crate) fn existing(&self) -> impl Iterator<Item = &Existing> + Clone {
        let members = self.pools.iter().flat_map(|pool| &pool.members);
        members.map(|member| &member.node_pool).chain(&self.unclaimed)
    }

    pub(crate) fn existing_mut(&mut self) -> impl Iterator<Item = &mut Existing> {
        let members = self.pools.iter_mut().flat_map(|pool| &mut pool.members);
        members.map(|member| &mut member.node_pool).chain(&mut self.unclaimed)
    }

    /// The planned subnet of this name or ID, with its place in the request.
    pub(crate) fn planned_subnet(&self, name: &SubnetId) -> Option<(usize, &Planned)> {
        self.planned_index.find(name).map(|position| (position, &self.planned_subnets[position]))
    }

    /// The planned subnet of this name.
    pub(crate) fn subnet_named(&self, name: &SubnetId) -> Option<&Planned> {
        self.planned_index.named(name).map(|position| &self.planned_subnets[position])
    }

    /// The planned subnets of a group. There are none without one.
    pub(crate) fn subnets_of(&self, group: Option<SubnetGroup>) -> impl Iterator<Item = &Planned> {
        self.planned_subnets.iter().filter(move |subnet| group.is_some() && subnet.group == group)
    }

    /// Its platform, unless its tool has settled which changes can be made in place.
    pub(crate) fn platform_that_judges_changes(&self) -> Option<Platform> {
        self.platform.filter(|_| self.layout.tool != Some(Tool::Terraform))
    }

    /// Whether non-zonal node pools may stand in for a per-zone pool's missing zones.
    pub(crate) fn fills_with_non_zonal(&self) -> bool {
        self.conventions.non_zonal_pools && self.platform.is_none_or(Platform::mixes_non_zonal)
    }

    /// The IDs of the cluster's subnets, and of its node pools'.
    pub(crate) fn all_subnets(&self) -> BTreeSet<&SubnetId> {
        let used = self.existing().flat_map(Existing::all_subnets);
        // Node pools share their subnets, and the few that differ are quicker to sort.
        let distinct: HashSet<_> = used.chain(&self.subnets).collect();
        distinct.into_iter().filter(|id| self.is_subnet_id(id)).collect()
    }

    /// Whether it is one to ask the cloud about, and not the name of a planned subnet.
    pub(crate) fn is_subnet_id(&self, id: &SubnetId) -> bool {
        !self.subnet_named(id).is_some_and(|planned| planned.is_called(id))
    }

    pub(crate) fn machines_of<'a>(
        &'a self,
        hardware: &'a Hardware,
    ) -> impl Iterator<Item = &'a Machine> + Clone {
        hardware.machines.iter().map(|&position| &self.machines[position])
    }

    pub(crate) fn asked<'a>(&'a self, hardware: &'a Hardware, spot: bool) -> Asked<'a> {
        let Hardware { config, accelerator, .. } = hardware;
        Asked { config, spot, accelerator: accelerator.as_ref(), conventions: &self.conventions }
    }

    /// A node pool's `machine_types`, or with none, those that it says really run.
    pub(crate) fn types_as_given(&self, node_pool: &Existing) -> Vec<MachineType> {
        let asked_as = node_pool.asked_as.clone().filter(|names| !names.is_empty());
        asked_as.unwrap_or_else(|| self.types_of(&node_pool.hardware))
    }

    /// The types as the request spells them.
    pub(crate) fn types_of(&self, hardware: &Hardware) -> Vec<MachineType> {
        self.machines_of(hardware).map(|machine| machine.requested.clone()).collect()
    }
}

fn validate_shortages(requests: &[ShortageRequest], violations: &mut Violations) -> Vec<ZoneEntry> {
    let requests = violations.at_most("shortages", requests, limits::SHORTAGES);
    let check = |(index, request): (usize, &ShortageRequest)| {
        let zone = violations.parse(format_args!("shortages[{index}].zone"), &request.zone);
        let field = format_args!("shortages[{index}].machine_types");
        let patterns =
            violations.at_most(field, &request.machine_types, limits::MACHINE_TYPES_PER_POOL);
        let patterns = patterns.iter().enumerate();
        let machine_types = patterns
            .filter_map(|(at, text)| violations.parse(format_args!("{field}[{at}]"), text))
            .collect();
        Some(ZoneEntry { machine_types, until: request.until, ..ZoneEntry::new(vec![zone?]) })
    };
    requests.iter().enumerate().filter_map(check).collect()
}
