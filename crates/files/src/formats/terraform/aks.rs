//! AKS clusters and their node pools.

use zoneplan_core::{NodePoolRequest, PlannedSubnet, Platform, Replacement, ZoneSource};

use super::arguments::Arguments;
use super::clusters::{Change, Cluster, Clusters};
use super::plan::{Resource, Side};
use super::value::Block;
use crate::formats::{aks, defaults};

const CLUSTER: &str = "azurerm_kubernetes_cluster";
const NODE_POOL: &str = "azurerm_kubernetes_cluster_node_pool";
pub(super) const SUBNET: &str = "azurerm_subnet";

pub(super) const KINDS: &[&str] = &[CLUSTER, NODE_POOL, SUBNET];

/// The provider first makes a temporary node pool beside the one that it changes.
const ROTATION: Replacement = Replacement::BeforeRemoval;

pub(super) fn read(clusters: &mut Clusters<'_>) {
    let (context, plan) = (clusters.context, clusters.context.plan);
    for resource in plan.managed(CLUSTER) {
        let name = resource.latest().block("default_node_pool").get("name").text();
        let side = |side| Some(Arguments::of(context, resource, side)?.block("default_node_pool"));
        let change = Change::new(name.unwrap_or_else(|| resource.short_name()), ROTATION, side);
        in_plan(resource, clusters).add(change, node_pool);
    }
    for resource in plan.managed(NODE_POOL) {
        let change = Change::new(resource.own_name(), ROTATION, |side| {
            Arguments::of(context, resource, side)
        });
        let Some(arguments) = change.latest() else { continue };
        let cluster = match arguments.target("kubernetes_cluster_id", CLUSTER) {
            Some(cluster) => in_plan(cluster, clusters),
            None => outside_plan(arguments, clusters),
        };
        cluster.add(change, node_pool);
    }
}

fn in_plan<'p, 'c>(
    resource: &'p Resource<'p>,
    clusters: &'c mut Clusters<'p>,
) -> &'c mut Cluster<'p> {
    let values = resource.latest();
    // A location may be written as people read it: `West Europe`.
    let region =
        values.get("location").text().map(|location| location.replace(' ', "").to_lowercase());
    let cluster = clusters.entry("azure", resource, values.get("name").text(), region);
    describe(cluster, values.get("id").text());

    let network = values.block("network_profile");
    let text = |key| network.get(key).text().unwrap_or_default();
    if network.is_set() {
        let (plugin, mode) = (text("network_plugin"), text("network_plugin_mode"));
        cluster.builder.request.pod_network =
            defaults::aks_pod_network(&plugin, &mode, &text("pod_cidr"));
    }
    cluster
}

/// The ID of a cluster holds its name, and not its region.
fn outside_plan<'p, 'c>(
    pool: &Arguments<'p>,
    clusters: &'c mut Clusters<'p>,
) -> &'c mut Cluster<'p> {
    let id = pool.get("kubernetes_cluster_id").text();
    let name = id.as_ref().and_then(|id| id.rsplit('/').next()).map(str::to_owned);
    let cluster = clusters.entry("azure", pool.resource, name, None);
    describe(cluster, id);
    cluster
}

fn describe(cluster: &mut Cluster<'_>, id: Option<String>) {
    cluster.builder.request.platform = Some(Platform::Aks);
    cluster.builder.target.subscription = id.as_deref().and_then(aks::subscription);
}

fn node_pool(arguments: &Arguments<'_>, cluster: &mut Cluster<'_>) -> NodePoolRequest {
    let mut node_pool = NodePoolRequest::default();
    node_pool.nodes.machine_types = Vec::from_iter(arguments.get("vm_size").text());
    match arguments.get("zones").texts() {
        Ok(zones) => node_pool.zones = zones,
        Err(_) => node_pool.zone_source = ZoneSource::Unknown,
    }
    node_pool.nodes.spot = arguments.needed("priority").is("Spot");
    node_pool.subnets = Vec::from_iter(subnet(arguments, "vnet_subnet_id", cluster));
    node_pool.pod_subnet = subnet(arguments, "pod_subnet_id", cluster).unwrap_or_default();

    // Provider 3 spells it the second way.
    let scales = ["auto_scaling_enabled", "enable_auto_scaling"]
        .into_iter()
        .any(|key| arguments.needed(key).is_true());
    let count = if scales { arguments.get("node_count") } else { arguments.needed("node_count") };
    let (nodes, running) = (&mut node_pool.nodes, count.number());
    node_pool.running_nodes = running;
    let bound = |key| if scales { arguments.needed(key).number() } else { running }.unwrap_or(0);
    (nodes.min_nodes, nodes.max_nodes) = (bound("min_count"), bound("max_count"));
    if let Some(surge) = arguments.block("upgrade_settings").needed("max_surge").text() {
        nodes.max_surge = defaults::surge(&surge, running.unwrap_or(nodes.min_nodes)).unwrap_or(0);
    }

    let config = &mut nodes.config;
    config.system = arguments.resource.kind == CLUSTER || arguments.needed("mode").is("System");
    config.max_pods = arguments.needed("max_pods").number().unwrap_or(0);
    if arguments.needed("os_disk_type").is("Ephemeral") {
        config.disk_type = "Ephemeral".to_owned();
        config.disk_gib = arguments.needed("os_disk_size_gb").number().unwrap_or(0);
    }
    node_pool
}

/// The name that the subnet of an argument has in the cluster's request.
fn subnet(
    arguments: &Arguments<'_>,
    key: &'static str,
    cluster: &mut Cluster<'_>,
) -> Option<String> {
    let Some(resource) = arguments.target(key, SUBNET) else { return arguments.needed(key).text() };
    let values = resource.at(arguments.side).or_else(|| resource.at(Side::Before))?;
    Some(cluster.subnet(resource, planned(&values)))
}

pub(super) fn planned(values: &Block<'_>) -> PlannedSubnet {
    let id = values.get("id").text().unwrap_or_default();
    // A subnet with several IPv4 ranges has more room than any one of them tells.
    let mut ranges = values.get("address_prefixes").texts().unwrap_or_default();
    ranges.retain(|range| !defaults::is_ipv6(range));
    let range = ranges.pop().filter(|_| ranges.is_empty()).unwrap_or_default();
    PlannedSubnet { id, range, ..PlannedSubnet::default() }
}
