//! A managed node group or an Auto Scaling group, as a node pool.

use zoneplan_core::{Architecture, NodePoolRequest, Purchase, Rule, ZoneSource};

use super::{subnets, templates};
use crate::formats::defaults;
use crate::formats::terraform::arguments::Arguments;
use crate::formats::terraform::clusters::Cluster;
use crate::formats::terraform::plan::Side;
use crate::subject::ReadNotice;

/// What EKS takes if neither a group nor its template gives a type.
const DEFAULT_TYPE: &str = "t3.medium";

pub(super) fn node_group(group: &Arguments<'_>, cluster: &mut Cluster<'_>) -> NodePoolRequest {
    let (zone_source, subnets) = subnets::of(group, "subnet_ids", cluster);
    subnets::add_alternatives(group, &subnets, cluster);
    let mut node_pool = NodePoolRequest { zone_source, subnets, ..NodePoolRequest::default() };
    let capacity = group.needed("capacity_type");
    node_pool.nodes.spot = capacity.is("SPOT");
    node_pool.nodes.purchase = capacity.is("CAPACITY_BLOCK").then_some(Purchase::Reserved);
    set_counts(&group.block("scaling_config"), "desired_size", 1, &mut node_pool);

    let reference = group.block("launch_template");
    let blocks = group.get("launch_template");
    let has_template = match blocks.hidden() {
        Some(_) => group.written_blocks("launch_template").is_none_or(|all| !all.is_empty()),
        None => !blocks.entries().is_empty(),
    };
    let template = has_template.then(|| templates::named_by(&reference, ["id", "name"])).flatten();
    template.iter().for_each(|template| templates::apply(template, &mut node_pool.nodes));
    // Whether the plan shows that no template gives this argument.
    let lacks = |key| match &template {
        Some(template) => template
            .get(key)
            .texts()
            .map_or_else(|_| template.is_left_out(key), |texts| texts.is_empty()),
        None => !has_template,
    };

    let listed = group.get("instance_types").texts().unwrap_or_default();
    let from_template = template.as_ref().and_then(|template| template.get("instance_type").text());
    node_pool.nodes.machine_types = match from_template {
        Some(from_template) => {
            if !listed.is_empty() && group.side == Side::After && group.resource.is_created() {
                let cause = format!(
                    "Node pool {} has instance_types, and its launch template has an instance_type too",
                    group.resource.short_name()
                );
                let notice =
                    ReadNotice::new(Rule::TypeGivenTwice, cluster.span(group.resource), cause);
                cluster.builder.notices.push(notice.remedy("Take one of the two out"));
            }
            vec![from_template]
        }
        None if group.is_left_out("instance_types") && lacks("instance_type") => {
            vec![DEFAULT_TYPE.to_owned()]
        }
        None => listed,
    };
    let image = group.needed("ami_type").text();
    if cluster.windows_group.is_none() && image.as_deref().is_some_and(defaults::is_windows) {
        cluster.windows_group = Some(cluster.span(group.resource));
    }
    node_pool.nodes.config.architecture = match image {
        Some(image) if image.contains("ARM_64") => Some(Architecture::Arm64),
        Some(image) => image.contains("x86_64").then_some(Architecture::Amd64),
        // Whatever the type, EKS defaults to an x86 image.
        None => (group.is_left_out("ami_type") && lacks("image_id")).then_some(Architecture::Amd64),
    };
    node_pool
}

pub(super) fn scaling_group(group: &Arguments<'_>, cluster: &mut Cluster<'_>) -> NodePoolRequest {
    let mut node_pool = NodePoolRequest::default();
    node_pool.traits.self_managed = true;
    let zones = group.get("availability_zones").texts().unwrap_or_default();
    match subnets::of(group, "vpc_zone_identifier", cluster) {
        (ZoneSource::Unknown, _) if !zones.is_empty() => node_pool.zones = zones,
        subnets => (node_pool.zone_source, node_pool.subnets) = subnets,
    }
    subnets::add_alternatives(group, &node_pool.subnets, cluster);

    let policy = group.block("mixed_instances_policy");
    let (mixed, distribution) =
        (policy.block("launch_template"), policy.block("instances_distribution"));
    let template = match policy.is_set() {
        true => templates::named_by(
            &mixed.block("launch_template_specification"),
            ["launch_template_id", "launch_template_name"],
        ),
        false => templates::named_by(&group.block("launch_template"), ["id", "name"]),
    };
    if distribution.is_set() {
        let on_demand_base = distribution.needed("on_demand_base_capacity").number().unwrap_or(0);
        let on_demand_percent =
            distribution.needed("on_demand_percentage_above_base_capacity").number().unwrap_or(100);
        node_pool.nodes.purchase = Some(Purchase::Mixed { on_demand_base, on_demand_percent });
    }
    template.iter().for_each(|template| templates::apply(template, &mut node_pool.nodes));

    let overrides = mixed.blocks("override");
    let sources = if overrides.is_empty() { template.as_slice() } else { &overrides };
    // With a type unknown, or one on an image of its own, nothing is certain about the others.
    let types = sources.iter().map(|source| {
        let has_own_template = source.block("launch_template_specification").is_set();
        source.get("instance_type").text().filter(|_| !has_own_template)
    });
    node_pool.nodes.machine_types = types.collect::<Option<_>>().unwrap_or_default();

    let weights = overrides.iter().filter_map(|entry| entry.needed("weighted_capacity").number());
    let weight = weights.max().unwrap_or(1).max(1);
    if weight > 1 && group.side == Side::After {
        let cause = format!(
            "Node pool {} had its quotas and addresses checked only for the fewest nodes that it can have: it counts in units of weight",
            group.resource.short_name()
        );
        cluster.note(Rule::QuotaUnchecked, group.resource, cause);
    }
    set_counts(group, "desired_capacity", weight, &mut node_pool);
    node_pool
}

/// `weight` is how many units of the counts one node stands for.
fn set_counts(
    sizes: &Arguments<'_>,
    desired: &'static str,
    weight: u32,
    node_pool: &mut NodePoolRequest,
) {
    let nodes = |key| sizes.needed(key).number().map(|units| units.div_ceil(weight));
    (node_pool.nodes.min_nodes, node_pool.nodes.max_nodes) =
        (nodes("min_size").unwrap_or(0), nodes("max_size").unwrap_or(0));
    // A group whose minimum rises above its size grows to it.
    node_pool.running_nodes = nodes(desired).map(|nodes| nodes.max(node_pool.nodes.min_nodes));
}
