//! eksctl's `ClusterConfig`.

mod network;
mod pods;

use network::Network;
use zoneplan_core::{FieldPath, NodePoolRequest, Platform, Purchase, State, Tool};

use super::pins;
use crate::builder::{ClusterBuilder, EachDocument};
use crate::format::{Document, Format};
use crate::kind::ObjectKind;
use crate::position::{Position, Text};
use crate::subject::Pin;
use crate::yaml::{Field, Spelling};

const DEFAULT_TYPE: &str = "m5.large";
const DEFAULT_NODES: u32 = 2;

const KIND: ObjectKind = ObjectKind {
    api_version: "eksctl.io/v1alpha5",
    kind: "ClusterConfig",
    has_body: |root| {
        root.get("nodeGroups").is_present() || root.get("managedNodeGroups").is_present()
    },
};

pub(super) static FORMAT: Format = Format {
    name: "eksctl",
    description: "eksctl's ClusterConfig",
    node_pool_noun: "node group",
    telling_words: &["eksctl.io/"],
    kind: Some(KIND),
    spelling: Spelling::Exact("eksctl"),
    start: |_| {
        Box::new(EachDocument {
            format: &FORMAT,
            claims: |document| KIND.matches(document.identity),
            read,
        })
    },
};

/// A node group, with what its cluster says of it.
#[derive(Clone, Copy)]
struct Group<'t> {
    fields: Field<'t>,
    is_managed: bool,
    is_on_outpost: bool,
}

fn read(document: Document<'_>) -> ClusterBuilder {
    let (root, metadata) = (document.root, document.root.get("metadata"));
    let region = document.region(metadata.get("region"));
    let provider = Text::new("aws", region.position);
    let mut cluster =
        ClusterBuilder::of(document, [metadata.get("name").required(), provider, region]);
    cluster.request.platform = Some(Platform::Eks);
    cluster.request.tool = Some(&Tool::EKSCTL);
    cluster.request.state = State::MaybeNew;

    let zones = root.get("availabilityZones").zones();
    let network = Network::read(root, &zones.entries, &mut cluster);
    cluster.request.pod_network = pods::network(root, &mut cluster);
    let mut cluster_pins = Vec::new();
    for (key, is_managed) in [("nodeGroups", false), ("managedNodeGroups", true)] {
        for fields in root.get(key).items() {
            let is_on_outpost = network.is_on_outpost || fields.get("outpostARN").is_present();
            let group = Group { fields, is_managed, is_on_outpost };
            let node_pool = group.read(&network, &mut cluster);
            // A group with no zones of its own moves with the cluster's.
            if node_pool.zones.is_empty() {
                let pins = group.pins().chain(pins::by_name(fields, &zones, ""));
                cluster_pins.extend(pins.map(|Pin { zone, cause }| Pin {
                    zone,
                    cause: format!("node group {} would move, and {cause}", node_pool.name),
                }));
            }
            cluster.request.existing.push(node_pool);
        }
    }
    cluster.allow_edits(FieldPath::new("planned_subnets"), zones, cluster_pins);
    cluster
}

impl Group<'_> {
    fn read(self, network: &Network, cluster: &mut ClusterBuilder) -> NodePoolRequest {
        let fields = self.fields;
        // eksctl makes up a name where there is none.
        let name = fields.get("name").text();
        let has_made_up_name = name.is_none();
        let number = cluster.request.existing.len() + 1;
        let name = name.unwrap_or_else(|| Text::new(format!("unnamed-{number}"), fields.position));
        let types = self.machine_types(name.position);

        let (path, mut node_pool) = cluster.node_pool(name);
        node_pool.traits.has_made_up_name = has_made_up_name;
        node_pool.traits.needs_every_type = true;
        node_pool.traits.self_managed = !self.is_managed;
        node_pool.nodes.machine_types = cluster.texts(path.key("machine_types"), types);
        self.read_sizes(&path, &mut node_pool, cluster);
        self.read_purchase(&path, &mut node_pool, cluster);
        self.read_node_config(&path, &mut node_pool, cluster);

        let zones = network.place(self, &path, &mut node_pool, cluster);
        let pins = self.pins().chain(pins::by_name(fields, &zones, "")).collect();
        node_pool.zones = cluster.texts(path.key("zones"), zones.entries.clone());
        cluster.allow_edits(path.key("zones"), zones, pins);
        node_pool
    }

    /// Empty if the file does not tell. `name` is where the default is reported.
    fn machine_types(self, name: Position) -> Vec<Text> {
        let group = self.fields;
        let mut types = group.get("instanceTypes").texts();
        types.extend(group.get("instancesDistribution").get("instanceTypes").texts());
        let is_chosen_elsewhere =
            group.get("instanceSelector").has_entries() | group.get("launchTemplate").has_entries();
        match group.get("instanceType").text() {
            // An Outpost has the types that were ordered with it, whatever its region offers.
            _ if self.is_on_outpost => Vec::new(),
            _ if !types.is_empty() => types,
            Some(named) if !named.is("mixed") => vec![named],
            None if !is_chosen_elsewhere => vec![Text::new(DEFAULT_TYPE, name)],
            _ => Vec::new(),
        }
    }

    fn read_sizes(
        self,
        path: &FieldPath,
        node_pool: &mut NodePoolRequest,
        cluster: &mut ClusterBuilder,
    ) {
        let group = self.fields;
        for pair in
            [["minSize", "maxSize"], ["minSize", "desiredCapacity"], ["desiredCapacity", "maxSize"]]
        {
            group.require_order(pair);
        }
        let min = cluster.field(path, "min_nodes", group.get("minSize")).number();
        let max = cluster.field(path, "max_nodes", group.get("maxSize")).number();
        let desired = cluster.field(path, "nodes", group.get("desiredCapacity")).number();
        let nodes = desired.or(min).unwrap_or(DEFAULT_NODES.min(max.unwrap_or(DEFAULT_NODES)));
        node_pool.running_nodes = Some(nodes);
        node_pool.nodes.min_nodes = min.unwrap_or(nodes);
        node_pool.nodes.max_nodes = max.unwrap_or(nodes);
    }

    fn read_purchase(
        self,
        path: &FieldPath,
        node_pool: &mut NodePoolRequest,
        cluster: &mut ClusterBuilder,
    ) {
        let (group, distribution) = (self.fields, self.fields.get("instancesDistribution"));
        node_pool.nodes.spot = cluster.field(path, "spot", group.get("spot")).is_true();
        let base = distribution.optional().get("onDemandBaseCapacity").number().unwrap_or(0);
        let percent = distribution.get("onDemandPercentageAboveBaseCapacity");
        match (base, cluster.field(path, "spot", percent).number().unwrap_or(100)) {
            (_, 100) => {}
            (_, 101..) => percent.error("must be at most 100"),
            (0, 0) => node_pool.nodes.spot = true,
            (on_demand_base, on_demand_percent) => {
                node_pool.nodes.purchase =
                    Some(Purchase::Mixed { on_demand_base, on_demand_percent });
            }
        }
        if group.optional().get("instanceMarketOptions").get("marketType").is("capacity-block") {
            node_pool.nodes.purchase = Some(Purchase::Reserved);
        }
    }

    fn read_node_config(
        self,
        path: &FieldPath,
        node_pool: &mut NodePoolRequest,
        cluster: &mut ClusterBuilder,
    ) {
        let (group, path, config) =
            (self.fields.optional(), path.key("node_config"), &mut node_pool.nodes.config);
        let mut flag = |name, key| {
            let field = cluster.field(&path, name, group.get(key));
            if field.is_present() { field.flag() } else { Some(false) }
        };
        let flags = [flag("efa", "efaEnabled"), flag("ebs_optimized", "ebsOptimized")];
        config.is_stated = flags.iter().all(Option::is_some);
        [config.efa, config.ebs_optimized] = flags.map(Option::unwrap_or_default);
        config.max_pods =
            cluster.field(&path, "max_pods", group.get("maxPodsPerNode")).number().unwrap_or(0);
        let image = group.get("amiFamily");
        cluster.note_eks_image(image.peek().unwrap_or_default(), cluster.span(image.position));
    }

    fn pins(self) -> impl Iterator<Item = Pin> {
        let group = self.fields.optional();
        let reservation = group.get("capacityReservation").get("capacityReservationTarget");
        let placement = pins::on_any_zone(group.get("placement"), "placement group");
        pins::on_any_zone(reservation, "capacity reservation").into_iter().chain(placement)
    }
}
