//! What only a file can tell, once it is validated.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{
    Cluster, ClusterRequest, ControlPlane, Existing, NodePoolRequest, Stage, SubnetGroup, Tool,
    ZoneSource,
};
use crate::limits;
use crate::names::{SubnetId, ZoneName};
use crate::rules::Machine;
use crate::violation::Violations;

#[derive(Debug, Clone, Default)]
pub(crate) struct Layout {
    pub(crate) tool: Option<Tool>,
    pub(crate) tool_picks_zones: bool,
    /// The whole cluster is known to be yet to be created.
    pub(crate) is_new: bool,
    /// It is unknown whether the cluster runs.
    pub(crate) may_be_new: bool,
    /// Unset if any of the cluster's zones will do. Empty if it is unknown where it is.
    pub(crate) control_plane: Option<Vec<SubnetId>>,
    /// The control plane may be in only some of those subnets.
    pub(crate) control_plane_is_choice: bool,
    /// The zones that subnets are given by ID, and which are therefore the same in every account.
    pub(crate) subnet_zone_ids: Vec<ZoneName>,
    pub(crate) zoned: Option<bool>,
    pub(crate) before: Option<Arc<Before>>,
}

/// The cluster as it runs, if the request is a change to it.
#[derive(Debug, Clone)]
pub(crate) struct Before {
    pub(crate) cluster: Cluster,
    /// Where each of its machines is among those of the changed cluster.
    pub(crate) machines: Vec<usize>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct NodePoolLayout {
    pub(crate) zone_source: ZoneSource,
    pub(crate) subnet_group: Option<SubnetGroup>,
    pub(crate) needs_every_type: bool,
    pub(crate) has_made_up_name: bool,
    pub(crate) no_system_components: bool,
    pub(crate) updates_in_place: bool,
    /// The zones that it lists by ID. Unset if it lists no zones.
    pub(crate) zone_ids: Option<Vec<ZoneName>>,
    /// The nodes that were seen in each of its zones.
    pub(crate) nodes_by_zone: Vec<u32>,
    /// The machines that those nodes have. They prove nothing about others that are tried.
    pub(crate) seen_machines: Vec<usize>,
    /// Once it is located, the zones from which its own are chosen.
    pub(crate) candidates: Vec<ZoneName>,
    /// Once it is located, the subnets of which it has some, if it is not known which.
    pub(crate) candidate_subnets: Vec<SubnetId>,
    /// Once it is located, those of its subnets whose zones are unknown.
    pub(crate) unlocated: Vec<SubnetId>,
}

impl Before {
    /// Adds to `machines`, which are the changed cluster's, those that only `cluster` has.
    pub(crate) fn new(cluster: Cluster, machines: &mut Vec<Machine>) -> Self {
        let names = |machine: &Machine| (machine.requested.clone(), machine.resolved.clone());
        let positions: BTreeMap<_, usize> = machines.iter().map(names).zip(0..).collect();
        let position = |machine: &Machine| {
            positions.get(&names(machine)).copied().unwrap_or_else(|| {
                machines.push(machine.clone());
                machines.len() - 1
            })
        };
        Self { machines: cluster.machines.iter().map(position).collect(), cluster }
    }
}

impl ClusterRequest {
    /// Whether the cluster's zones are whichever its [`Tool`] picks when it creates the cluster.
    pub fn leaves_zones_to_its_tool(&self) -> bool {
        let is_local = |zone: &str| {
            let given = zone.parse::<ZoneName>().ok().zip(self.region.parse().ok());
            given.is_none_or(|(zone, region)| zone.is_spelt_as_special(&region))
        };
        let mut subnets = self.planned_subnets.iter();
        self.tool == Some(Tool::Eksctl)
            && self.control_plane == ControlPlane::AnySubnets
            && self.subnets.is_empty()
            && subnets.all(|subnet| subnet.id.is_empty() && is_local(&subnet.zone))
    }
}

impl Layout {
    /// Leaves `before` unset.
    pub(super) fn validate(request: &ClusterRequest, violations: &mut Violations) -> Self {
        let mut subnets = |entries: &[String]| {
            let entries = violations.at_most("control_plane", entries, limits::SUBNETS);
            let parse = |(index, text): (usize, &String)| {
                let name = SubnetId::planned(text);
                name.map_err(|error| violations.add(format_args!("control_plane[{index}]"), error))
                    .ok()
            };
            entries.iter().enumerate().filter_map(parse).collect()
        };
        let control_plane = match &request.control_plane {
            ControlPlane::AnySubnets => None,
            ControlPlane::Subnets(entries) | ControlPlane::SomeSubnets(entries) => {
                Some(subnets(entries))
            }
            ControlPlane::Unknown => Some(Vec::new()),
        };
        let subnet_zones = request.planned_subnets.iter().flat_map(|subnet| subnet.zone.parse());
        Self {
            tool: request.tool,
            tool_picks_zones: request.leaves_zones_to_its_tool(),
            is_new: request.stage == Stage::New,
            may_be_new: request.stage == Stage::MaybeNew,
            control_plane,
            control_plane_is_choice: matches!(request.control_plane, ControlPlane::SomeSubnets(_)),
            subnet_zone_ids: subnet_zones.filter(ZoneName::is_spelt_as_id).collect(),
            zoned: request.zoned,
            before: None,
        }
    }
}

impl NodePoolLayout {
    /// `parsed` is the same node pool. If it is known to run, its `nodes` are ones that were seen.
    pub(super) fn new(request: &NodePoolRequest, parsed: &Existing, is_running: bool) -> Self {
        let (zones, machines) = (&parsed.zones[..], &parsed.hardware.machines);
        let nodes_by_zone = match (&request.nodes_by_zone[..], zones, request.nodes) {
            ([], [_], Some(nodes)) if is_running => vec![nodes],
            (seen, ..) if seen.len() == zones.len() => seen.to_vec(),
            _ => Vec::new(),
        };
        let ids = zones.iter().filter(|zone| zone.is_spelt_as_id());
        Self {
            zone_source: request.zone_source,
            subnet_group: request.subnet_group,
            needs_every_type: request.needs_every_type
                || request.zone_source == ZoneSource::Cluster,
            has_made_up_name: request.has_made_up_name,
            no_system_components: request.no_system_components,
            updates_in_place: request.updates_in_place,
            zone_ids: (!zones.is_empty()).then(|| ids.cloned().collect()),
            seen_machines: if nodes_by_zone.is_empty() { Vec::new() } else { machines.to_vec() },
            nodes_by_zone,
            ..Self::default()
        }
    }

    /// Whether the request lists its zones, so that other zones could be written in their place.
    pub(crate) fn lists_zones(&self) -> bool {
        self.zone_ids.is_some()
    }
}
