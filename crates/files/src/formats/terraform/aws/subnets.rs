//! The subnets that a list of IDs stands for, before or after those IDs are known.

use zoneplan_core::{PlannedSubnet, Rule, ZoneSource, limits};

use super::kinds::SUBNET;
use crate::formats::terraform::address::split_key;
use crate::formats::terraform::arguments::Arguments;
use crate::formats::terraform::clusters::Cluster;
use crate::formats::terraform::plan::{Resource, Side};
use crate::formats::terraform::trace::{self, Trace};
use crate::formats::terraform::value::Block;
use crate::hcl::Value;

/// terraform-aws-modules puts the control plane in these if they are given, and else with the nodes.
const CONTROL_PLANE_VARIABLE: &str = "var.control_plane_subnet_ids";

/// The subnets of the argument `key`, by their names in the cluster's request, and whether all or
/// only some of them are used. The cluster is told of each that the plan describes.
pub(super) fn of(
    arguments: &Arguments<'_>,
    key: &'static str,
    cluster: &mut Cluster<'_>,
) -> (ZoneSource, Vec<String>) {
    let plan = arguments.context.plan;
    if let Some(subnets) = listed(arguments, key) {
        if subnets.is_empty()
            && arguments.evaluated(key).is_some_and(|it| !it.is_null())
            && key == "subnet_ids"
        {
            let cause = format!(
                "{} gets no subnets: its {key} comes to an empty list",
                arguments.resource.short_name()
            );
            cluster.note(Rule::NoZones, arguments.resource, cause);
        }
        let name = |subnet: &Subnet<'_>| match subnet {
            Subnet::New(subnet) => cluster.subnet(subnet, planned(&subnet.latest())),
            Subnet::Id(id) => {
                let found = plan.called(SUBNET, id).find_map(|it| Some((it, with_id(it, id)?)));
                found
                    .map_or_else(|| id.clone(), |(it, values)| cluster.subnet(it, planned(&values)))
            }
        };
        let mut names = Vec::from_iter(subnets.iter().map(name));
        names.sort();
        names.dedup();
        return (if names.is_empty() { ZoneSource::Unknown } else { ZoneSource::Listed }, names);
    }

    let Trace { mut found, is_exact, is_open, has_outsiders, .. } = follow(arguments, key);
    if is_open && !found.is_empty() {
        let is_beside = |subnet: &&Resource<'_>| {
            subnet.at(Side::After).is_some() && plan.is_beside(subnet, arguments.resource)
        };
        found = plan.all(SUBNET).filter(is_beside).take(limits::SUBNETS_IN_A_LIST + 1).collect();
    }
    // Where the way is open, a plan's only subnet is hardly the whole list.
    let fewest = if is_open { 2 } else { 1 };
    if has_outsiders || !(fewest..=limits::SUBNETS_IN_A_LIST).contains(&found.len()) {
        return (ZoneSource::Unknown, Vec::new());
    }
    let names = found.iter().map(|subnet| cluster.subnet(subnet, planned(&subnet.latest())));
    // If the source were a plain list of them, it would have been evaluated.
    let is_exact = is_exact && arguments.context.body(arguments.resource).is_none();
    let uses_all = is_exact || found.len() == 1;
    (if uses_all { ZoneSource::Listed } else { ZoneSource::SomeSubnets }, names.collect())
}

enum Subnet<'p> {
    Id(String),
    New(&'p Resource<'p>),
}

/// Unset unless the plan or its source tells every one.
fn listed<'p>(arguments: &Arguments<'p>, key: &'static str) -> Option<Vec<Subnet<'p>>> {
    if let Ok(ids) = arguments.get(key).texts() {
        return Some(ids.into_iter().map(Subnet::Id).collect());
    }
    let value = arguments.evaluated(key)?;
    let subnet = |id: &Value| match id.known_text() {
        Ok(id) => Some(Subnet::Id(id.to_string())),
        Err(_) => arguments.context.identified(id, SUBNET).map(Subnet::New),
    };
    if value.is_null() {
        Some(Vec::new())
    } else {
        value.members().ok()?.values.iter().map(subnet).collect()
    }
}

/// Tells the cluster of the other instances of the blocks that made a node pool's subnets, so that
/// advice can name them. Another block's subnets may be for another purpose, and have no way out.
pub(super) fn add_alternatives(
    arguments: &Arguments<'_>,
    names: &[String],
    cluster: &mut Cluster<'_>,
) {
    let plan = arguments.context.plan;
    let own = names
        .iter()
        .filter_map(|name| plan.at(SUBNET, name).or_else(|| plan.called(SUBNET, name).next()));
    for own in own.filter(|_| arguments.side == Side::After) {
        if !cluster.subnet_blocks.insert(split_key(own.address).0.to_owned()) {
            continue;
        }
        let network = |subnet: &Resource<'_>| subnet.latest().get("vpc_id").text();
        let others = plan.instances(SUBNET, &own.modules, &own.name.without_key());
        for other in others.take(limits::SUBNETS_IN_A_LIST).filter(|it| network(it) == network(own))
        {
            if cluster.has_room() {
                cluster.subnet(other, planned(&other.latest()));
            }
        }
    }
}

fn follow<'p>(arguments: &Arguments<'p>, key: &'static str) -> Trace<'p> {
    let mut preferred = arguments.references(key);
    preferred.retain(|reference| reference == CONTROL_PLANE_VARIABLE);
    let first = trace::trace(arguments.context.plan, arguments.resource, preferred, SUBNET);
    let is_unset = first.found.is_empty() && !first.is_open && !first.has_outsiders;
    if is_unset { arguments.trace(key, SUBNET) } else { first }
}

/// A subnet that is replaced has its ID only before the plan.
fn with_id<'p>(subnet: &Resource<'p>, id: &str) -> Option<Block<'p>> {
    let mut sides = [Side::After, Side::Before].into_iter().filter_map(|side| subnet.at(side));
    sides.find(|values| values.get("id").is(id))
}

pub(crate) fn planned(values: &Block<'_>) -> PlannedSubnet {
    let text = |key| values.get(key).text();
    PlannedSubnet {
        id: text("id").unwrap_or_default(),
        zone: text("availability_zone").or(text("availability_zone_id")).unwrap_or_default(),
        range: text("cidr_block").unwrap_or_default(),
        public_addresses: values.get("map_public_ip_on_launch").flag(),
        ..PlannedSubnet::default()
    }
}
