//! How many addresses one node takes.

use crate::names::MachineType;
use crate::nodes::ValidNodes;
use crate::request::PodSource;
use crate::resolve::Resolved;
use crate::specification::Specification;

/// Both clouds hand out blocks of this size: AWS's prefixes, and Azure's batches of a pod subnet.
const BLOCK: u64 = 16;
/// The VPC CNI and kube-proxy count as pods, and use the node's own address.
const HOST_PODS: u64 = 2;
const USUAL_MAX_PODS: u64 = 110;
/// EKS allows this many pods with prefixes, on a machine of over 30 vCPUs.
const LARGE_MAX_PODS: u64 = 250;
const AZURE_CNI_MAX_PODS: u64 = 30;

/// The addresses that a node takes of one subnet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Footprint {
    /// When it starts. Of a pool's several types, the one that takes fewest counts.
    pub(crate) start: u64,
    /// When it is full of pods. Here the type that takes most counts.
    pub(crate) full: u64,
}

/// What a subnet is to a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SubnetUse {
    NodeAndPods,
    /// Its pods have another.
    Node,
    Pods,
}

impl Footprint {
    pub(super) const NODE_ALONE: Self = Self { start: 1, full: 1 };

    /// Where `max_pods` is zero, the platform's default holds.
    pub(crate) fn of(
        resolved: &Resolved<'_>,
        nodes: &ValidNodes,
        max_pods: u32,
        used_for: SubnetUse,
    ) -> Self {
        let max_pods = Some(u64::from(max_pods)).filter(|pods| *pods > 0);
        match (resolved.cluster.pods.source, used_for) {
            (_, SubnetUse::Pods) => Self {
                start: BLOCK,
                full: max_pods.unwrap_or(USUAL_MAX_PODS).next_multiple_of(BLOCK),
            },
            (PodSource::AzureCni, SubnetUse::NodeAndPods) => {
                let all = 1 + max_pods.unwrap_or(AZURE_CNI_MAX_PODS);
                Self { start: all, full: all }
            }
            (PodSource::VpcCni { prefixes, at_start }, SubnetUse::NodeAndPods) => {
                let cni = VpcCni { prefixes, at_start: at_start.map(u64::from), max_pods };
                let each = types(resolved, nodes).map(|(_, size)| cni.footprint(size));
                let either = |one: Self, other: Self| Self {
                    start: one.start.min(other.start),
                    full: one.full.max(other.full),
                };
                each.reduce(either).unwrap_or(Self::NODE_ALONE)
            }
            _ => Self::NODE_ALONE,
        }
    }

    /// A type of which too little is known, so that it is counted as taking less than it does.
    pub(crate) fn unknown_type<'a>(
        resolved: &'a Resolved<'_>,
        nodes: &'a ValidNodes,
    ) -> Option<&'a MachineType> {
        let is_needed =
            matches!(resolved.cluster.pods.source, PodSource::VpcCni { prefixes: false, .. });
        let mut types = types(resolved, nodes).take_while(|_| is_needed);
        types.find(|(_, size)| size.and_then(interfaces).is_none()).map(|(name, _)| name)
    }
}

/// The types without those that the region lacks, which never launch.
fn types<'a>(
    resolved: &'a Resolved<'_>,
    nodes: &'a ValidNodes,
) -> impl Iterator<Item = (&'a MachineType, Option<&'a Specification>)> {
    let offers =
        resolved.offers(nodes).filter(|offer| !offer.machine.wanted || offer.cloud_name.is_some());
    offers.map(|offer| (&offer.machine.resolved, offer.specification))
}

/// How many interfaces a type has, and how many addresses or prefixes each holds beside its own.
fn interfaces(specification: &Specification) -> Option<(u64, u64)> {
    let known =
        specification.network_interfaces.filter(|all| all.count > 0 && all.addresses_each > 1)?;
    Some((known.count.into(), u64::from(known.addresses_each) - 1))
}

/// The Amazon VPC CNI, as its `eni-and-ip-target.md` and `prefix-and-ip-target.md` describe it.
struct VpcCni {
    prefixes: bool,
    at_start: Option<u64>,
    max_pods: Option<u64>,
}

impl VpcCni {
    fn footprint(&self, specification: Option<&Specification>) -> Footprint {
        let (count, slots_each) = match specification.and_then(interfaces) {
            Some(known) => known,
            None if self.prefixes => (1, u64::from(u32::MAX)),
            None => return Footprint::NODE_ALONE,
        };
        // A slot holds an address or a prefix. Unless it has a target, the CNI keeps a spare unit.
        let (slot, spare_unit) = if self.prefixes { (BLOCK, 1) } else { (1, slots_each) };
        let addresses = |pods: u64| {
            let slots = match self.at_start {
                Some(target) => target.max(pods).div_ceil(slot),
                None => pods.div_ceil(slot).next_multiple_of(spare_unit) + spare_unit,
            };
            let slots = slots.clamp(u64::from(self.prefixes), count * slots_each);
            slots * slot + slots.div_ceil(slots_each).max(1)
        };
        let max_pods = self.max_pods.unwrap_or(match specification {
            _ if !self.prefixes => count * slots_each + HOST_PODS,
            Some(large) if large.vcpus > 30 => LARGE_MAX_PODS,
            _ => USUAL_MAX_PODS,
        });
        Footprint { start: addresses(0), full: addresses(max_pods.saturating_sub(HOST_PODS)) }
    }
}
