//! From how node pools get their zones to the zones and subnets that they have.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;

use super::as_written;
use super::eksctl::Pick;
use crate::facts::{FactSource, Facts, Subnet, Unread};
use crate::field_path::FieldPath;
use crate::findings::{Problem, Rule};
use crate::names::{Name, SubnetId, ZoneName};
use crate::region_index::RegionIndex;
use crate::request::{
    Before, Cluster, Existing, Hardware, Planned, Tool, ZoneSource, are_same_types,
};
use crate::violation::Violations;

/// The cluster with each subnet's zone by name, and each node pool's zones, subnets and past. Its
/// `before` is located too. What follows sees no difference between a file and a request to the API.
pub(super) fn locate<'a>(
    cluster: &'a Cluster,
    facts: &Facts,
) -> Result<Cow<'a, Cluster>, Violations> {
    let is_plain = |node_pool: &Existing| {
        node_pool.subnets.is_empty() && node_pool.layout.zone_source == ZoneSource::Listed
    };
    let layout = &cluster.layout;
    if cluster.planned_subnets.is_empty()
        && layout.before.is_none()
        && layout.control_plane.is_none()
        && cluster.existing().all(is_plain)
    {
        return cluster.with_zone_names(facts);
    }

    let mut located = cluster.clone();
    let mut existing = located.take_existing();
    for subnet in &mut located.planned_subnets {
        let real = subnet.id.as_ref().and_then(|id| in_cloud(id, facts));
        let given = subnet.zone.as_ref().map(|zone| cluster.zone_name(zone, facts));
        let real = real.filter(|_| cluster.conventions.zonal_subnets).map(|real| &real.zone);
        subnet.zone = real.or(given).cloned();
    }
    if should_ask_about_subnets(cluster, facts) {
        let ids = cluster.described_subnet_ids().filter(|id| !cluster.subnets.contains(id));
        located.subnets.extend(ids.cloned());
    }

    if let Some(before) = &layout.before {
        let cluster = locate(&before.cluster, facts).map_err(Violations::in_before)?.into_owned();
        located.layout.before =
            Some(Arc::new(Before { cluster, machines: before.machines.clone() }));
    }

    let index = RegionIndex::new(&cluster.region, &cluster.machines, facts);
    let pick = Pick::new(cluster, &index);
    let locator = Locator { cluster: &located, facts, index, pick };
    let running = located.layout.before.as_deref().map(Running::new);
    for node_pool in &mut existing {
        locator.place(node_pool);
        node_pool.before = running.as_ref().and_then(|running| running.past_of(node_pool, cluster));
    }
    let located = located.with_existing(existing)?;
    Ok(Cow::Owned(match located.with_zone_names(facts)? {
        Cow::Owned(named) => named,
        Cow::Borrowed(_) => located,
    }))
}

/// The node pools of `before` by name.
struct Running<'a> {
    before: &'a Before,
    by_name: HashMap<&'a Name, (&'a Existing, &'a Hardware)>,
}

impl<'a> Running<'a> {
    fn new(before: &'a Before) -> Self {
        let all = as_written(&before.cluster);
        Self {
            before,
            by_name: all.map(|(old, _, hardware)| (&old.name, (old, hardware))).collect(),
        }
    }

    /// What runs under a node pool's name, with its machines as the changed cluster numbers them.
    fn past_of(&self, node_pool: &Existing, changed: &Cluster) -> Option<Box<Existing>> {
        let &(old, hardware) = self.by_name.get(&node_pool.name)?;
        let machines: Vec<_> =
            hardware.machines.iter().map(|&at| self.before.machines[at]).collect();
        // The same names on both sides are no change, whatever their aliases say now.
        let has_same_names = node_pool.asked_as.is_none()
            && are_same_types(
                self.before.cluster.types_as_given(old).iter(),
                changed.types_as_given(node_pool).iter(),
            );
        let hardware = match machines[..] {
            [] => node_pool.hardware.clone(),
            _ if has_same_names => {
                Hardware { machines: node_pool.hardware.machines.clone(), ..hardware.clone() }
            }
            _ => Hardware { machines, ..hardware.clone() },
        };
        Some(Box::new(Existing { hardware, ..old.clone() }))
    }
}

/// With no cloud to ask, a file's word on its subnets' zones is all that a check needs, unless
/// addresses are to be counted. It is then not worth a notice that they were not looked up.
fn should_ask_about_subnets(cluster: &Cluster, facts: &Facts) -> bool {
    facts.subnets().err() != Some(&Unread::NoLiveCloud)
        || cluster.layout.is_new
        || cluster.layout.before.is_some()
        || !cluster.describes_all_subnets()
}

fn in_cloud<'a>(id: &SubnetId, facts: &'a Facts) -> Option<&'a Subnet> {
    facts.subnet(id).filter(|_| facts.source != FactSource::BorrowedAccount)
}

/// The zone of the subnet of this name or ID, in a cluster that is located.
pub(super) fn zone_of<'a>(
    subnet: &SubnetId,
    cluster: &'a Cluster,
    facts: &'a Facts,
) -> Option<&'a ZoneName> {
    match cluster.planned_subnet(subnet) {
        Some((_, planned)) => planned.zone.as_ref(),
        None => in_cloud(subnet, facts).map(|real| &real.zone),
    }
}

/// The subnets that are not in the zones that the request gives them.
pub(super) fn misplaced_subnets(cluster: &Cluster, facts: &Facts) -> Vec<Problem> {
    let problem = |(position, subnet): (usize, &Planned)| {
        let (id, given) = (subnet.id.as_ref()?, subnet.zone.as_ref()?);
        let real = &in_cloud(id, facts)?.zone;
        (cluster.conventions.zonal_subnets && cluster.zone_name(given, facts) != real).then(|| {
            let cause = format!("Subnet {id} is in {real}, not {given}");
            Problem::new(Rule::SubnetInOtherZone, None, cause)
                .remedy(format!("Give it {real}, since zone names differ by account"))
                .field(FieldPath::subnet(position).key("id"))
        })
    };
    cluster.planned_subnets.iter().enumerate().filter_map(problem).collect()
}

struct Locator<'a> {
    /// With its subnets located, and without its node pools.
    cluster: &'a Cluster,
    facts: &'a Facts,
    index: RegionIndex<'a>,
    pick: Option<Pick>,
}

impl Locator<'_> {
    fn place(&self, node_pool: &mut Existing) {
        let mut subnets = std::mem::take(&mut node_pool.subnets);
        let group: Vec<&Planned> = self.cluster.subnets_of(node_pool.layout.subnet_group).collect();
        match node_pool.layout.zone_source {
            ZoneSource::Listed if node_pool.layout.lists_zones() => {}
            ZoneSource::Listed => {
                (node_pool.zones, node_pool.layout.unlocated) = self.zones_of(&subnets);
            }
            ZoneSource::Cluster => {
                self.choose(node_pool, group.iter().map(|subnet| &subnet.name));
            }
            ZoneSource::SomeSubnets => {
                self.choose(node_pool, &subnets);
                let counted = subnets.drain(..).map(|name| self.to_count(name));
                node_pool.layout.candidate_subnets =
                    counted.collect::<Option<_>>().unwrap_or_default();
            }
            ZoneSource::Unknown => (node_pool.zones, subnets) = Default::default(),
        }
        if subnets.is_empty() {
            let is_used = |zone: &ZoneName| {
                node_pool.zones.iter().any(|used| self.cluster.zone_name(used, self.facts) == zone)
            };
            let is_regional = !self.cluster.conventions.zonal_subnets;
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
        for subnet in subnets.into_iter().filter(|_| self.cluster.conventions.zonal_subnets) {
            match zone_of(subnet, self.cluster, self.facts) {
                Some(zone) if zones.contains(zone) => {}
                Some(zone) => zones.push(zone.clone()),
                None => unlocated.push(subnet.clone()),
            }
        }
        (zones, unlocated)
    }

    /// For a node pool that gets some of the zones of `subnets`. If none of them would do, it is
    /// given them all, so that it is checked as one that lists them.
    fn choose<'s>(
        &self,
        node_pool: &mut Existing,
        subnets: impl IntoIterator<Item = &'s SubnetId>,
    ) {
        let (index, layout) = (&self.index, &node_pool.layout);
        let follows_cluster = layout.zone_source == ZoneSource::Cluster;
        let (mut candidates, unlocated) = self.zones_of(subnets);
        node_pool.zones.clear();
        if self.facts.source == FactSource::BorrowedAccount {
            return;
        }
        if let Some(pick) = self.pick.filter(|_| follows_cluster) {
            node_pool.zones = index.names(pick.example());
            return;
        }
        if !unlocated.is_empty() {
            return;
        }
        let open = index.set_of(&candidates) - index.unavailable;
        let is_in = |zone: &ZoneName, zones| !(index.set_of([zone]) & zones).is_empty();
        candidates.retain(|zone| is_in(zone, open));
        let offers = node_pool.hardware.machines.iter().map(|&at| index.offers[at].zones);
        let offered =
            offers.reduce(|all, one| if layout.needs_every_type { all & one } else { all | one });
        let fitting = open & (offered.unwrap_or(open) | index.unreachable);
        if fitting.is_empty() {
            node_pool.zones.clone_from(&candidates);
        } else if follows_cluster {
            node_pool.zones =
                candidates.iter().filter(|zone| is_in(zone, fitting)).cloned().collect();
        }
        node_pool.layout.candidates = candidates;
    }

    /// What a subnet's addresses are counted under. Nothing, if that is reported elsewhere.
    fn to_count(&self, subnet: SubnetId) -> Option<SubnetId> {
        match self.cluster.planned_subnet(&subnet) {
            Some((_, Planned { id: Some(id), .. })) if in_cloud(id, self.facts).is_some() => {
                Some(id.clone())
            }
            Some((_, planned)) => Some(planned.name.clone()),
            None => Some(subnet).filter(|subnet| !self.cluster.is_unknown_key(subnet)),
        }
    }
}

impl Cluster {
    /// Whether an eksctl file names a subnet by what is neither a key of its own nor an ID.
    pub(super) fn is_unknown_key(&self, subnet: &SubnetId) -> bool {
        self.layout.tool == Some(Tool::Eksctl)
            && !subnet.as_str().starts_with("subnet-")
            && self.planned_subnet(subnet).is_none()
    }

    /// The IDs of the subnets that the request describes, and of the control plane's others.
    pub(super) fn described_subnet_ids(&self) -> impl Iterator<Item = &SubnetId> {
        let planned = self.planned_subnets.iter().filter_map(|subnet| subnet.id.as_ref());
        let control_plane = self.layout.control_plane.iter().flatten();
        let others = control_plane.filter(|subnet| self.planned_subnet(subnet).is_none());
        planned.chain(others).collect::<std::collections::BTreeSet<_>>().into_iter()
    }

    /// Whether the request itself gives the zone of every subnet that it has an ID for.
    pub(super) fn describes_all_subnets(&self) -> bool {
        let named = self.existing().flat_map(|node_pool| &node_pool.subnets);
        let mut named = named.chain(self.layout.control_plane.iter().flatten());
        self.subnets.is_empty()
            && self
                .planned_subnets
                .iter()
                .all(|subnet| subnet.id.is_none() || subnet.zone.is_some())
            && named.all(|name| self.planned_subnet(name).is_some() || self.is_unknown_key(name))
    }
}
