//! A validated node pool that exists.

use std::collections::BTreeSet;

use super::checked_layout::NodePoolLayout;
use super::input::NodePoolRequest;
use super::layout::{Replacement, ZoneSource};
use super::machines::{MachineTable, Meaning};
use super::nodes::{Hardware, NodeCounts, Purchase};
use super::subnets::SubnetParser;
use crate::conventions::{Conventions, SubnetCni};
use crate::limits;
use crate::names::{MachineType, Name, Region, SubnetId, ZoneName};
use crate::violation::Violations;

#[derive(Debug, Clone)]
pub(crate) struct Existing {
    /// Its place in the request.
    pub(crate) index: usize,
    pub(crate) name: Name,
    pub(crate) pool: Option<Name>,
    /// With no machines if the request does not say.
    pub(crate) hardware: Hardware,
    /// Its `machine_types`, if `hardware` has what they were resolved to.
    pub(crate) asked_as: Option<Vec<MachineType>>,
    pub(crate) zones: Vec<ZoneName>,
    pub(crate) subnets: Vec<SubnetId>,
    pub(crate) counts: Option<NodeCounts>,
    pub(crate) nodes: Option<u32>,
    pub(crate) spot: bool,
    pub(crate) purchase: Option<Purchase>,
    pub(crate) max_surge: u32,
    pub(crate) pod_subnet: Option<SubnetId>,
    pub(crate) self_managed: bool,
    pub(crate) has_volumes: bool,
    /// What runs under its name, where it is itself yet to be launched.
    pub(crate) before: Option<Box<Existing>>,
    pub(crate) replacement: Option<Replacement>,
    pub(crate) layout: NodePoolLayout,
    /// Its subnets tell in which zones it is.
    pub(crate) has_zonal_subnets: bool,
}

impl Existing {
    pub(super) fn validate_all<'a>(
        requests: &'a [NodePoolRequest],
        region: Option<&Region>,
        conventions: Conventions,
        meaning: Meaning,
        table: &mut MachineTable<'a>,
        parser: &SubnetParser,
        violations: &mut Violations,
    ) -> Vec<Self> {
        let (mut all, mut names) = (Vec::new(), BTreeSet::new());
        let requests = violations.at_most("existing", requests, limits::EXISTING);
        for (index, request) in requests.iter().enumerate() {
            let Some(mut existing) =
                Self::validate(index, request, conventions, meaning, table, parser, violations)
            else {
                continue;
            };
            if !names.insert(request.name.trim()) {
                let description = format_args!("{:?} is listed twice", existing.name);
                violations.add(format_args!("existing[{index}].name"), description);
            }
            if let Some(region) = region {
                conventions.read_labels(region, &mut existing.zones);
            }
            existing.zones.retain(|zone| !conventions.means_no_zone(zone));
            if existing.has_volumes && !existing.is_zonal() && !conventions.non_zonal_pools {
                let description =
                    "must not be empty, since has_volumes is set: they tell where its volumes are";
                violations.add(format_args!("existing[{index}].zones"), description);
            }
            all.push(existing);
        }
        all
    }

    fn validate<'a>(
        index: usize,
        request: &'a NodePoolRequest,
        conventions: Conventions,
        meaning: Meaning,
        table: &mut MachineTable<'a>,
        parser: &SubnetParser,
        violations: &mut Violations,
    ) -> Option<Self> {
        let field = format_args!("existing[{index}]");
        let name = violations.parse(format_args!("{field}.name"), &request.name);
        let pool = violations.optional(format_args!("{field}.pool"), &request.pool);
        let mut add = |key, names, meaning| {
            let (field, most) = (format_args!("{field}.{key}"), limits::MACHINE_TYPES_PER_POOL);
            table.add_all(field, names, meaning, most, violations)
        };
        let written = add("machine_types", &request.machine_types, meaning);
        let resolved =
            add("resolved_machine_types", &request.resolved_machine_types, Meaning::Resolved);
        let (machines, asked_as) = match resolved.is_empty() {
            true => (written, None),
            false => {
                (resolved, Some(written.iter().map(|&at| table.requested(at).clone()).collect()))
            }
        };
        let zones = violations.zones(format_args!("{field}.zones"), &request.zones);
        let subnets =
            parser.parse_list(format_args!("{field}.subnets"), &request.subnets, violations);
        let pod_subnet = Some(request.pod_subnet.trim()).filter(|text| !text.is_empty());
        let pod_subnet = pod_subnet.and_then(|text| {
            let field = format_args!("{field}.pod_subnet");
            if conventions.subnet_cni != Some(SubnetCni::Azure) {
                violations.add(field, "is only for Azure CNI");
            }
            parser.parse(field, text, violations)
        });
        let accelerator = request.accelerator.as_ref();
        let hardware = Hardware::validate(
            field,
            machines,
            accelerator,
            &request.node_config,
            conventions,
            violations,
        );
        if let Some(Purchase::Mixed { on_demand_percent: percent @ 101.., .. }) = request.purchase {
            let description = format_args!("has {percent}% on demand, which is more than all");
            violations.add(format_args!("{field}.purchase"), description);
        }
        let counts = NodeCounts::validate(field, request.min_nodes, request.max_nodes, violations);
        Some(Self {
            index,
            name: name?,
            pool,
            hardware,
            asked_as,
            zones,
            has_zonal_subnets: subnets.iter().any(|id| parser.is_zonal(id)),
            subnets,
            counts,
            nodes: request.nodes,
            spot: request.spot,
            purchase: request.purchase,
            max_surge: request.max_surge,
            pod_subnet,
            self_managed: request.self_managed,
            has_volumes: request.has_volumes,
            before: None,
            layout: NodePoolLayout::default(),
            replacement: request.replacement,
        })
    }

    /// Whether it is in zones, even if only its subnets could tell in which.
    pub(crate) fn is_zonal(&self) -> bool {
        !self.zones.is_empty()
            || self.has_zonal_subnets
            || self.layout.zone_source != ZoneSource::Listed
    }

    /// Its nodes' subnets, and its pods'.
    pub(crate) fn all_subnets(&self) -> impl Iterator<Item = &SubnetId> {
        self.subnets.iter().chain(&self.pod_subnet)
    }

    /// Whether it runs already, and a change gives it no more nodes and no others.
    pub(crate) fn launches_nothing(&self) -> bool {
        let most = |node_pool: &Self| node_pool.counts.map(|counts| counts.max);
        self.before.as_deref().is_some_and(|before| {
            self.replacement.is_none()
                && self.running_nodes() <= before.running_nodes()
                && most(self) <= most(before)
                && (&self.hardware, self.spot, self.purchase)
                    == (&before.hardware, before.spot, before.purchase)
                && (&self.zones, &self.subnets, &self.pod_subnet)
                    == (&before.zones, &before.subnets, &before.pod_subnet)
        })
    }

    /// Whether its nodes are spot machines, if it says.
    pub(crate) fn stated_spot(&self) -> Option<bool> {
        self.hardware.stated_spot(self.spot)
    }

    /// The nodes that it has, if it says.
    pub(crate) fn running_nodes(&self) -> Option<u32> {
        self.nodes.or(self.counts.map(|counts| counts.min))
    }
}
