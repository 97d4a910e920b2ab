//! EKS clusters, their managed node groups, and the Auto Scaling groups that are tagged for one.

mod derived;
mod groups;
mod kinds;
mod locations;
mod subnets;
mod templates;

use locations::Locations;
use zoneplan_core::{ControlPlane, FieldPath, Platform, Replacement, Rule, ZoneSource};

use super::arguments::Arguments;
use super::clusters::{Change, Cluster, Clusters};
use super::plan::{Plan, Resource, Side};
use crate::formats::defaults;
use crate::subject::ReadNotice;
pub(super) use derived::derive;
use kinds::{ADD_ON, CLUSTER, NODE_GROUP, SCALING_GROUP};
pub(super) use kinds::{KINDS, SUBNET};
pub(super) use subnets::planned;

pub(super) fn read(clusters: &mut Clusters<'_>) {
    let plan = clusters.context.plan;
    let mut reader = Reader { plan, locations: Locations::new(clusters.context), clusters };
    plan.managed(CLUSTER).for_each(|cluster| reader.read_cluster(cluster));
    plan.managed(NODE_GROUP).for_each(|group| reader.read_node_group(group));
    plan.managed(SCALING_GROUP).for_each(|group| reader.read_scaling_group(group));
    plan.managed(ADD_ON).for_each(|add_on| reader.read_add_on(add_on));
}

struct Reader<'p, 'c> {
    plan: &'p Plan<'p>,
    locations: Locations<'p>,
    clusters: &'c mut Clusters<'p>,
}

impl<'p> Reader<'p, '_> {
    /// The cluster whose own resource this is, or else the one outside the plan that it calls `name`.
    fn cluster(&mut self, resource: &'p Resource<'p>, name: Option<String>) -> &mut Cluster<'p> {
        let own = (resource.kind == CLUSTER).then(|| resource.latest().get("name").text());
        let (name, region) = (own.flatten().or(name), self.locations.region(resource));
        let entry = self.clusters.entry("aws", resource, name, region);
        let request = &mut entry.builder.request;
        if request.control_plane == ControlPlane::AnySubnets {
            request.control_plane = ControlPlane::Unknown;
            request.zone_ids = self.locations.zone_ids(resource, &request.region);
        }
        entry
    }

    /// The cluster of an EKS resource that has a `cluster_name`.
    fn owner(&mut self, member: &Arguments<'p>) -> &mut Cluster<'p> {
        let name = member.get("cluster_name").text();
        // A name that is hidden until apply comes from a cluster of this plan.
        let around = || name.is_none().then(|| self.around(member.resource))?;
        let cluster = member.target("cluster_name", CLUSTER).or_else(around);
        let cluster = self.cluster(cluster.unwrap_or(member.resource), name);
        cluster.builder.request.platform = Some(Platform::Eks);
        cluster
    }

    /// The cluster of the nearest module around a resource, or else the only one beside it.
    fn around(&self, resource: &Resource<'p>) -> Option<&'p Resource<'p>> {
        let mut beside = self.plan.managed(CLUSTER).filter(|it| self.plan.is_beside(it, resource));
        self.plan
            .around(CLUSTER, resource)
            .or_else(|| beside.next().filter(|_| beside.next().is_none()))
    }

    fn read_cluster(&mut self, resource: &'p Resource<'p>) {
        let arguments = Arguments::of(self.clusters.context, resource, Side::After);
        let cluster = self.cluster(resource, None);
        cluster.builder.request.platform = Some(Platform::Eks);
        let Some(arguments) = arguments else { return };

        let is_ipv6 = arguments.block("kubernetes_network_config").get("ip_family").is("ipv6");
        if !is_ipv6 && arguments.get("bootstrap_self_managed_addons").flag() != Some(false) {
            cluster.builder.request.pod_network = defaults::vpc_cni("").unwrap_or_default();
        }
        if !arguments.block("outpost_config").is_set() {
            let vpc = arguments.block("vpc_config");
            let is_hidden =
                vpc.get("subnet_ids").hidden().is_some() && vpc.evaluated("subnet_ids").is_none();
            cluster.builder.request.control_plane = match subnets::of(&vpc, "subnet_ids", cluster) {
                // EKS refuses a lone subnet at once, so there are literal IDs that the plan does not show.
                (_, subnets) if subnets.len() == 1 && is_hidden => ControlPlane::Unknown,
                (ZoneSource::Listed, subnets) => ControlPlane::Subnets(subnets),
                (ZoneSource::SomeSubnets, subnets) => ControlPlane::SomeSubnets(subnets),
                _ => ControlPlane::Unknown,
            };
            let written = &vpc.record.borrow().written;
            let span = written
                .last()
                .map_or_else(|| cluster.span(resource), |it| it.span(vpc.context, resource, None));
            cluster.builder.locate(FieldPath::new("control_plane"), span);
        }
    }

    fn read_add_on(&mut self, resource: &'p Resource<'p>) {
        let Some(add_on) = Arguments::of(self.clusters.context, resource, Side::After) else {
            return;
        };
        if !add_on.get("addon_name").is("vpc-cni") {
            return;
        }
        let cluster = add_on.target("cluster_name", CLUSTER).or_else(|| {
            self.around(resource).filter(|_| add_on.get("cluster_name").text().is_none())
        });
        let Some(cluster) = cluster else { return };
        let is_ipv6 =
            cluster.latest().block("kubernetes_network_config").get("ip_family").is("ipv6");
        let network = match add_on.get("configuration_values").texts() {
            _ if is_ipv6 => None,
            Ok(values) => defaults::vpc_cni(&values.concat()),
            Err(_) => defaults::vpc_cni(""),
        };
        if let Err(why) = add_on.get("configuration_values").texts()
            && !is_ipv6
            && !add_on.is_left_out("configuration_values")
        {
            let cause = format!(
                "The settings of the VPC CNI are {why}, so addresses were counted for its defaults"
            );
            self.owner(&add_on).note(Rule::HiddenInPlan, resource, cause);
        }
        self.owner(&add_on).builder.request.pod_network = network.unwrap_or_default();
    }

    fn change(&self, resource: &'p Resource<'p>) -> Change<'p> {
        // An update rolls the nodes one by one, and so never needs both sets at once.
        Change::new(resource.short_name(), Replacement::AfterRemoval, |side| {
            Arguments::of(self.clusters.context, resource, side)
        })
    }

    fn read_node_group(&mut self, resource: &'p Resource<'p>) {
        let change = self.change(resource);
        if let Some(group) = change.latest() {
            self.owner(group).add(change, groups::node_group);
        }
    }

    fn read_scaling_group(&mut self, resource: &'p Resource<'p>) {
        let (change, plan) = (self.change(resource), self.plan);
        let Some(group) = change.latest() else { return };
        let (name, is_hidden) = match group.get("tag").hidden() {
            Some(_) => (None, true),
            None => tagged_for(&group.unpaired_blocks("tag")),
        };
        let written = is_hidden.then(|| group.written_blocks("tag")).flatten();
        let (name, is_hidden) =
            written.filter(|_| name.is_none()).map_or((name, is_hidden), |tags| tagged_for(&tags));
        let region = self.locations.region(resource);
        let cluster = match &name {
            Some(name) => plan.called(CLUSTER, name).find(|cluster| {
                plan.provider_of(cluster) == plan.provider_of(resource)
                    && self.locations.region(cluster) == region
            }),
            None => plan.around(CLUSTER, resource).filter(|_| is_hidden),
        };
        if cluster.is_some() || name.is_some() {
            self.cluster(cluster.unwrap_or(resource), name).add(change, groups::scaling_group);
        } else if is_hidden && change.after.is_some() {
            let cause = format!(
                "Auto Scaling group {} was not checked: the plan does not show whether it is tagged for a cluster",
                change.name
            );
            match plan.managed(CLUSTER).next() {
                Some(cluster) => {
                    self.cluster(cluster, None).note(Rule::HiddenInPlan, resource, cause)
                }
                None => {
                    let span = self.clusters.context.span(resource, None);
                    self.clusters.notices.push(ReadNotice::new(Rule::HiddenInPlan, span, cause));
                }
            }
        }
    }
}

/// The cluster that tags name, and whether one that is hidden might name one.
fn tagged_for(tags: &[Arguments<'_>]) -> (Option<String>, bool) {
    const BY_VALUE: &str = "eks:cluster-name";
    let name = tags.iter().find_map(|tag| match &*tag.get("key").text()? {
        BY_VALUE => tag.get("value").text(),
        key => key.strip_prefix("kubernetes.io/cluster/").map(str::to_owned),
    });
    let is_hidden = |tag: &Arguments<'_>| {
        tag.get(if tag.get("key").is(BY_VALUE) { "value" } else { "key" }).hidden().is_some()
    };
    (name, tags.iter().any(is_hidden))
}
