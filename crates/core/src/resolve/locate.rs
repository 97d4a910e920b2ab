//! From how node pools get their zones to the zones and subnets that they have.

use std::borrow::Cow;
use std::mem::take;
use std::sync::Arc;

use foldhash::HashMap;

use super::pick::Pick;
use super::region::RegionIndex;
use crate::facts::{Subnet, Unread};
use crate::names::{SubnetId, ZoneName, distinct};
use crate::nodes::{Nodes, ValidNodes};
use crate::request::{Cluster, Existing, Location, Planned, are_same_types};
use crate::state::State;
use crate::violation::Violations;

/// The cluster with each zone by name, and each node pool's zones, subnets and past. What follows
/// sees no difference between a file and a request to the API.
pub(super) fn locate<'a>(
    cluster: &'a Cluster,
    index: &RegionIndex<'_>,
) -> Result<Cow<'a, Cluster>, Violations> {
    let is_located = |Existing { location, zones, .. }: &Existing| {
        matches!(location, Location::NonZonal | Location::Zones { .. })
            && zones.iter().all(|zone| index.name_of(zone) == zone)
    };
    if cluster.planned.all.is_empty()
        && cluster.before().is_none()
        && cluster.control_plane.is_none()
        && cluster.tool().subnet_keys.is_none()
        && cluster.existing().all(is_located)
    {
        return Ok(Cow::Borrowed(cluster));
    }

    let mut located = cluster.clone();
    for subnet in &mut located.planned.all {
        let real = subnet.id.as_ref().and_then(|id| index.subnet(id));
        let real = real.filter(|_| cluster.conventions.zonal_subnets).map(|real| &real.zone);
        subnet.zone = real.or(subnet.zone.as_ref().map(|zone| index.name_of(zone))).cloned();
    }
    // With no cloud to ask, a file's word on its subnets' zones is all that a check needs, unless
    // addresses are to be counted. It is then not worth a notice that they were not looked up.
    if index.facts.subnets.as_ref().err() != Some(&Unread::NoLiveCloud)
        || cluster.state.says_what_is_wanted()
        || !cluster.describes_all_subnets()
    {
        let ids = cluster.described_subnet_ids().into_iter();
        located.subnets.extend(ids.filter(|id| !cluster.subnets.contains(id)).cloned());
    }

    let before = cluster.before().map(|before| locate(before, index)).transpose();
    let before = before.map_err(Violations::in_before)?.map(|before| Arc::new(before.into_owned()));
    let running = before.iter().flat_map(|before| before.existing_with_pools());
    let running: HashMap<_, _> =
        running.map(|(old, pool)| (&old.name, (old, old.typed_nodes(pool)))).collect();
    let pick = Pick::new(cluster, index);
    located.revise(|cluster, node_pool, violations| {
        Locator { cluster, index, pick }.place(node_pool, violations);
        if let Some(&(old, nodes)) = running.get(&node_pool.name) {
            node_pool.state = State::Changed(Box::new(past_of(node_pool, old, nodes, cluster)));
        }
    })?;
    if let Some(before) = before.clone() {
        located.state = State::Changed(before);
    }
    Ok(Cow::Owned(located))
}

/// The `old` node pool of the same name, whose machines `typed` gives.
fn past_of(
    node_pool: &Existing,
    old: &Existing,
    typed: &ValidNodes,
    cluster: &Cluster,
) -> Existing {
    // The same names on both sides are no change, whatever their aliases say now.
    let has_same_names = node_pool.asked_as.is_none()
        && are_same_types(cluster.types_as_given(old), cluster.types_as_given(node_pool));
    let Nodes { accelerator, config, .. } =
        if typed.has_types() { typed.clone() } else { node_pool.nodes.clone() };
    let types = if has_same_names || !typed.has_types() { &node_pool.nodes } else { typed };
    let nodes = Nodes { accelerator, config, ..old.nodes.with_types(types.machine_types.clone()) };
    Existing { nodes, ..old.clone() }
}

impl<'a> RegionIndex<'a> {
    /// What the cloud says of a subnet of the cluster's own account.
    pub(crate) fn subnet(&self, id: &SubnetId) -> Option<&'a Subnet> {
        self.facts.subnets.as_ref().ok()?.get(id).filter(|_| !self.is_borrowed())
    }

    /// The zone of the subnet of this name or ID, in a cluster that is located.
    pub(crate) fn zone_of<'c>(
        &self,
        subnet: &SubnetId,
        cluster: &'c Cluster,
    ) -> Option<&'c ZoneName>
    where
        'a: 'c,
    {
        match cluster.planned.find(subnet) {
            Some((_, planned)) => planned.zone.as_ref(),
            None => self.subnet(subnet).map(|real| &real.zone),
        }
    }
}

struct Locator<'a> {
    /// With its subnets located, and without its node pools.
    cluster: &'a Cluster,
    index: &'a RegionIndex<'a>,
    pick: Option<Pick>,
}

impl Locator<'_> {
    fn place(&self, node_pool: &mut Existing, violations: &mut Violations) {
        let (index, mut subnets) = (self.index, take(&mut node_pool.subnets));
        let group = Vec::from_iter(self.cluster.planned.of_group(node_pool.traits.subnet_group));
        let given = take(&mut node_pool.zones);
        match node_pool.location {
            Location::NonZonal | Location::Picked => {}
            Location::Zones { .. } => {
                let zones = Vec::from_iter(given.iter().map(|zone| index.name_of(zone).clone()));
                if let Some(at) = (1..zones.len()).find(|&at| zones[..at].contains(&zones[at])) {
                    let description = format_args!(
                        "has {} twice, by its name and by its ID or suffix",
                        zones[at]
                    );
                    violations.add(node_pool.entry().key("zones"), description);
                }
                node_pool.zones = zones;
            }
            Location::Subnets { .. } => {
                let (zones, unlocated) = self.zones_of(&subnets);
                // A pool is never planned around a part of its node pool's zones.
                if unlocated.is_empty() || !node_pool.state.is_trusted() {
                    node_pool.zones = zones;
                }
                node_pool.location = Location::Subnets { unlocated };
            }
            Location::Cluster { .. } if let Some(pick) = self.pick => {
                node_pool.zones.extend(
                    index.names(pick.example()).into_iter().filter(|_| !index.is_borrowed()),
                );
                node_pool.location = Location::Picked;
            }
            Location::Cluster { .. } => {
                let zones = self.choose(node_pool, group.iter().map(|subnet| &subnet.name));
                node_pool.location = Location::Cluster { zones };
            }
            Location::SomeOf { .. } => {
                let zones = self.choose(node_pool, &subnets);
                let counted = subnets.drain(..).map(|name| self.to_count(name));
                let subnets = counted.collect::<Option<_>>().unwrap_or_default();
                node_pool.location = Location::SomeOf { zones, subnets };
            }
            Location::Unknown => subnets.clear(),
        }
        if subnets.is_empty() {
            let is_regional = !self.cluster.conventions.zonal_subnets;
            let is_used = |zone| node_pool.zones.contains(zone);
            let used =
                group.iter().filter(|subnet| subnet.zone.as_ref().map_or(is_regional, is_used));
            subnets = used.map(|subnet| subnet.name.clone()).collect();
        }
        node_pool.subnets = subnets.into_iter().filter_map(|name| self.to_count(name)).collect();
    }

    /// The zones of some subnets, each once, and the subnets whose zones are unknown.
    fn zones_of<'s>(
        &self,
        subnets: impl IntoIterator<Item = &'s SubnetId>,
    ) -> (Vec<ZoneName>, Vec<SubnetId>) {
        let (mut zones, mut unlocated) = (Vec::new(), Vec::new());
        for subnet in subnets.into_iter().filter(|id| self.cluster.planned.is_zonal(id)) {
            match self.index.zone_of(subnet, self.cluster) {
                Some(zone) => zones.push(zone.clone()),
                None => unlocated.push(subnet.clone()),
            }
        }
        (distinct(zones), unlocated)
    }

    /// The zones of `subnets` that a node pool may get. If none of them would do, it is given them
    /// all, so that it is checked as one that lists them.
    fn choose<'s>(
        &self,
        node_pool: &mut Existing,
        subnets: impl IntoIterator<Item = &'s SubnetId>,
    ) -> Vec<ZoneName> {
        let (index, (mut candidates, unlocated)) = (self.index, self.zones_of(subnets));
        if index.is_borrowed() || !unlocated.is_empty() {
            return Vec::new();
        }
        let open = index.set_of(&candidates) - index.unavailable;
        candidates.retain(|zone| index.is_in(open, zone));
        let offers = node_pool.nodes.machine_types.iter().map(|&at| index.offers[at].zones);
        let offered = offers
            .reduce(|all, one| if node_pool.takes_any_type() { all | one } else { all & one });
        let fitting = open & (offered.unwrap_or(open) | index.unreachable);
        if fitting.is_empty() {
            node_pool.zones.clone_from(&candidates);
        } else if let Location::Cluster { .. } = node_pool.location {
            node_pool.zones = index.outside(index.all - fitting, &candidates);
        }
        candidates
    }

    /// What a subnet's addresses are counted under. Nothing, if that is reported elsewhere.
    fn to_count(&self, subnet: SubnetId) -> Option<SubnetId> {
        match self.cluster.planned.find(&subnet) {
            Some((_, Planned { id: Some(id), .. })) if self.index.subnet(id).is_some() => {
                Some(id.clone())
            }
            Some((_, planned)) => Some(planned.name.clone()),
            None => Some(subnet).filter(|subnet| !self.cluster.is_unknown_key(subnet)),
        }
    }
}
