//! What the platforms make of their settings, whichever file those come from.

use zoneplan_core::{PodAddressing, PodNetwork};

use crate::yaml::{self, Diagnostics, Field};

/// The kubelet's own limit on pods.
pub(super) const DEFAULT_MAX_PODS: u32 = 110;
const AKS_POD_RANGE: &str = "10.244.0.0/16";

/// The Amazon VPC CNI, as its add-on's `configurationValues` set it up, in JSON or YAML. They may
/// be blank. Unset if they cannot be read.
pub(super) fn vpc_cni(configuration: &str) -> Option<PodNetwork> {
    let (values, diagnostics) = (yaml::parse(configuration).ok()?, Diagnostics::default());
    let env = Field::root(&values, &diagnostics).get("env");
    let mut network = PodNetwork { is_assumed: values.is_null(), ..PodNetwork::default() };
    // With custom networking, pods take from subnets that only the cluster knows.
    if !env.get("AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG").is_true() {
        let has_prefixes = env.get("ENABLE_PREFIX_DELEGATION").is_true();
        network.addressing =
            Some(if has_prefixes { PodAddressing::SubnetPrefixes } else { PodAddressing::Subnet });
        let targets = ["MINIMUM_IP_TARGET", "WARM_IP_TARGET"].map(|key| env.get(key).number());
        network.addresses_at_start = targets.into_iter().flatten().max().filter(|&most| most > 0);
    }
    diagnostics.finish().0.is_empty().then_some(network)
}

/// AKS's network plugin, with its mode and the pods' range. Either of those may be blank.
pub(super) fn aks_pod_network(plugin: &str, mode: &str, range: &str) -> PodNetwork {
    if plugin.eq_ignore_ascii_case("kubenet") || mode.eq_ignore_ascii_case("overlay") {
        return pod_range(if range.is_empty() { AKS_POD_RANGE } else { range }, 24);
    }
    let addressing = plugin.eq_ignore_ascii_case("azure").then_some(PodAddressing::Subnet);
    PodNetwork { addressing, ..PodNetwork::default() }
}

/// Pods in a range of their own. An IPv6 range is never short, so it is not counted.
pub(super) fn pod_range(range: &str, node_prefix_length: u32) -> PodNetwork {
    let mut network = PodNetwork::default();
    if !range.is_empty() && !is_ipv6(range) {
        network.addressing = Some(PodAddressing::Range);
        (network.range, network.node_prefix_length) = (range.to_owned(), node_prefix_length);
    }
    network
}

pub(super) fn is_ipv6(range: &str) -> bool {
    range.parse::<ipnet::Ipv6Net>().is_ok()
}

/// Gardener and GKE give each node room for twice its pods.
pub(super) fn node_prefix_length(max_pods: u32) -> u32 {
    32 - (2 * max_pods.clamp(1, 1 << 30)).next_power_of_two().ilog2()
}

/// A number of nodes, or a share of `nodes` such as `33%`, rounded up. Unset if it is neither.
pub(super) fn surge(text: &str, nodes: u32) -> Option<u32> {
    match text.strip_suffix('%') {
        Some(percent) => {
            Some(percent.trim().parse::<u32>().ok()?.saturating_mul(nodes).div_ceil(100))
        }
        None => text.strip_suffix(".0").unwrap_or(text).parse().ok(),
    }
}

/// A `maxSurge` of Gardener or AKS, which both add one node unless it says otherwise.
pub(super) fn max_surge(field: Field<'_>, nodes: u32) -> u32 {
    let read = |text: &str| {
        surge(text, nodes).or_else(|| field.mistyped("a whole number or a percentage"))
    };
    field.text().and_then(|text| read(&text.value)).unwrap_or(1)
}

/// On GCP, only N1 takes added accelerators. Files name the built-in ones of other series too.
pub(super) fn takes_accelerators(machine_type: &str) -> bool {
    machine_type.starts_with("n1-") || machine_type.starts_with("custom-")
}

/// Whether a family of images, such as `WINDOWS_CORE_2022_x86_64`, is Windows.
pub(super) fn is_windows(family: &str) -> bool {
    family.to_ascii_lowercase().starts_with("windows")
}

/// `us-west-2` for `us-west-2a`, and for the Local Zone `us-west-2-lax-1a`.
pub(super) fn aws_region_of(zone: &str) -> Option<&str> {
    zone.find(|letter: char| letter.is_ascii_digit()).map(|digit| &zone[..=digit])
}
