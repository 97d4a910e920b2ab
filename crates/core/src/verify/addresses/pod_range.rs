//! Whether the pods' own range has a part for each node.

use ipnet::Ipv4Net;

use crate::capacity::{Bound, Placed, Workload, outgoing};
use crate::field_path::{Entry, FieldPath};
use crate::findings::{Finding, Remedy, Rule, Value, Verdict};
use crate::platform::Platform;
use crate::request::{Cluster, PodSource};
use crate::resolve::Resolved;
use crate::verify::owner::Owner;
use crate::words::counted;

/// A part of this size holds 16 pods, and a node with fewer is of little use.
const LONGEST_USEFUL_PART: u32 = 27;

pub(super) fn check(
    resolved: &Resolved<'_>,
    placed: &[Placed<'_>],
    workloads: &[Workload<'_>],
    verdict: &mut Verdict,
) {
    let PodSource::Range { range, node_prefix_length } = resolved.cluster.pods.source else {
        return;
    };
    if !workloads.iter().any(|workload| workload.is_judged() || workload.max_surge > 0) {
        return;
    }
    let parts = 1 << (node_prefix_length - range.prefix_len());
    let outgoing = outgoing(resolved.cluster, placed).into_iter().filter_map(|old| old.size());
    let outgoing: u64 = outgoing.map(u64::from).sum();
    let [at_min, at_max] = [Bound::Min, Bound::Max].map(|bound| {
        outgoing + workloads.iter().map(|one| u64::from(one.nodes_held(bound))).sum::<u64>()
    });
    let largest = workloads.iter().filter(|one| one.is_judged()).max_by_key(|one| one.counts.max);
    let largest = largest.map(|one| Owner::of_workload(resolved, one).entry);
    let range = Range {
        cluster: resolved.cluster,
        range,
        part: node_prefix_length.into(),
        parts,
        at_max,
        largest,
    };

    if at_max > parts && range.is_on_aks() {
        let subject = "AKS counts every node pool at its maximum, which is";
        return range.report(Rule::PodRangeTooSmall, subject, at_max, verdict);
    } else if at_min > parts {
        return range.report(Rule::PodRangeTooSmall, "the cluster has", at_min, verdict);
    } else if at_max > parts {
        range.report(Rule::PodRangeBelowMax, "the cluster may grow to", at_max, verdict);
    }
    let largest_surge = workloads.iter().rev().max_by_key(|workload| workload.max_surge);
    if let Some(workload) = largest_surge.filter(|one| at_min + u64::from(one.max_surge) > parts) {
        let noun = if workload.counting_pool().is_some() { "pool" } else { "node pool" };
        let nodes = at_min + u64::from(workload.max_surge);
        let subject = format!("an upgrade of {noun} {} takes the cluster to", workload.owner().1);
        let cause = range.cause(&subject, nodes);
        let notice = workload.at(resolved, "max_surge", Rule::AddressesBelowSurge, cause);
        verdict.add(notice.remedies(range.larger(nodes.max(at_max))));
    }
}

struct Range<'a> {
    cluster: &'a Cluster,
    range: Ipv4Net,
    /// The prefix length of each node's part.
    part: u32,
    parts: u64,
    /// The cluster's nodes at its maximum, which a larger range is to hold.
    at_max: u64,
    /// What has most of them.
    largest: Option<Entry>,
}

impl Range<'_> {
    fn is_on_aks(&self) -> bool {
        self.cluster.platform == Some(Platform::Aks)
    }

    /// Gardener refuses any change to the range, or to the size of its parts.
    fn is_fixed(&self) -> bool {
        self.cluster.platform == Some(Platform::Gardener) && self.cluster.is_created()
    }

    fn report(&self, rule: Rule, subject: &str, nodes: u64, verdict: &mut Verdict) {
        let cause = self.cause(subject, nodes);
        let most = nodes.max(self.at_max);
        let remedies = self.larger(most).into_iter().chain(self.smaller_parts(most));
        let finding = Finding::new(rule, FieldPath::new("pod_network").key("range"), cause);
        let finding = Finding {
            entry: self.largest,
            ..finding.with_values([self.parts, nodes]).remedies(remedies)
        };
        verdict.add(if self.cluster.pods.is_assumed { finding.uncertain() } else { finding });
    }

    fn cause(&self, subject: &str, nodes: u64) -> String {
        let (Self { range, part, .. }, parts) = (self, counted(self.parts, "node"));
        format!("The pods' range {range} holds {parts} at a /{part} each, and {subject} {nodes}")
    }

    fn larger(&self, nodes: u64) -> Option<Remedy> {
        let length = self.part.checked_sub(nodes.next_power_of_two().ilog2())?;
        Some(match self.is_fixed() {
            true => format!(
                "Move to a new cluster with a range of /{length} or larger, since Gardener cannot change it"
            ).into(),
            false => {
                let wider = Ipv4Net::new(self.range.addr(), length as u8).ok()?.trunc();
                let edit = FieldPath::WHOLE.set("pod_network.range", Value::text(wider));
                Remedy::proposal(format!("Use a range of /{length} or larger"), [edit])
            }
        })
    }

    /// AKS has parts of one size. Elsewhere a part is to have two addresses for each pod.
    fn smaller_parts(&self, nodes: u64) -> Option<Remedy> {
        let length = u32::from(self.range.prefix_len()) + nodes.next_power_of_two().ilog2();
        (length <= LONGEST_USEFUL_PART && !self.is_on_aks() && !self.is_fixed()).then(|| {
            let message =
                format!("Give each node a /{length}, and at most {} pods", 1_u64 << (31 - length));
            Remedy::proposal(
                message,
                [FieldPath::WHOLE.set("pod_network.node_prefix_length", length)],
            )
        })
    }
}
