//! The subnets that a list of IDs stands for, before or after those IDs are known.

use zoneplan_core::{PlannedSubnet, ZoneSource, limits};

use super::kinds::SUBNET;
use crate::formats::terraform::arguments::Arguments;
use crate::formats::terraform::clusters::Cluster;
use crate::formats::terraform::plan::{Resource, Side};
use crate::formats::terraform::trace::{self, Trace};
use crate::formats::terraform::value::Block;

/// terraform-aws-modules puts the control plane in these if they are given, and else with the nodes.
const CONTROL_PLANE_VARIABLE: &str = "var.control_plane_subnet_ids";

/// The subnets of the argument `key`, by their names in the cluster's request, and whether all or
/// only some of them are used. The cluster is told of each that the plan describes.
pub(super) fn of(
    arguments: &Arguments<'_>,
    key: &'static str,
    cluster: &mut Cluster,
) -> (ZoneSource, Vec<String>) {
    let plan = arguments.plan;
    if let Ok(ids) = arguments.get(key).texts() {
        for id in &ids {
            for subnet in plan.called(SUBNET, id) {
                if let Some(values) = with_id(subnet, id) {
                    cluster.subnet(subnet, planned(&values));
                }
            }
        }
        return (if ids.is_empty() { ZoneSource::Unknown } else { ZoneSource::Listed }, ids);
    }

    let Trace { mut found, is_exact, is_open, has_outsiders } = follow(arguments, key);
    if is_open && !found.is_empty() {
        let provider = plan.provider_of(arguments.resource);
        let region = arguments.resource.latest().get("region").text();
        let is_beside = |subnet: &&Resource<'_>| {
            plan.provider_of(subnet) == provider
                && subnet
                    .at(Side::After)
                    .is_some_and(|values| values.get("region").text() == region)
        };
        found = plan.all(SUBNET).filter(is_beside).take(limits::SUBNETS_IN_A_LIST + 1).collect();
    }
    // Where the way is open, a plan's only subnet is hardly the whole list.
    let fewest = if is_open { 2 } else { 1 };
    if has_outsiders || !(fewest..=limits::SUBNETS_IN_A_LIST).contains(&found.len()) {
        return (ZoneSource::Unknown, Vec::new());
    }
    let names = found.iter().map(|subnet| cluster.subnet(subnet, planned(&subnet.latest())));
    let uses_all = is_exact || found.len() == 1;
    (if uses_all { ZoneSource::Listed } else { ZoneSource::SomeSubnets }, names.collect())
}

fn follow<'p>(arguments: &Arguments<'p>, key: &'static str) -> Trace<'p> {
    let mut preferred = arguments.references(key);
    preferred.retain(|reference| reference == CONTROL_PLANE_VARIABLE);
    let first = trace::trace(arguments.plan, arguments.resource, preferred, SUBNET);
    let is_unset = first.found.is_empty() && !first.is_open && !first.has_outsiders;
    if is_unset { arguments.trace(key, SUBNET) } else { first }
}

/// A subnet that is replaced has its ID only before the plan.
fn with_id<'p>(subnet: &Resource<'p>, id: &str) -> Option<Block<'p>> {
    let mut sides = [Side::After, Side::Before].into_iter().filter_map(|side| subnet.at(side));
    sides.find(|values| values.get("id").is(id))
}

fn planned(values: &Block<'_>) -> PlannedSubnet {
    let text = |key| values.get(key).text();
    PlannedSubnet {
        id: text("id").unwrap_or_default(),
        zone: text("availability_zone").or(text("availability_zone_id")).unwrap_or_default(),
        range: text("cidr_block").unwrap_or_default(),
        public_addresses: values.get("map_public_ip_on_launch").flag(),
        ..PlannedSubnet::default()
    }
}
