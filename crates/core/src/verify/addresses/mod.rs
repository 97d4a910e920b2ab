//! Whether there are addresses for new nodes and their pods.

mod pod_range;
mod public;
mod subnets;
mod wording;

use crate::capacity::{Placed, Workload};
use crate::findings::{Finding, Rule, Verdict};
use crate::resolve::Resolved;

pub(super) fn check<'a>(
    resolved: &'a Resolved<'a>,
    placed: &'a [Placed<'a>],
    workloads: &'a [Workload<'a>],
    verdict: &mut Verdict,
) {
    if !resolved.network.known.is_empty() {
        public::check(resolved, placed, verdict);
        subnets::check(resolved, placed, workloads, verdict);
    }
    pod_range::check(resolved, placed, workloads, verdict);
}

/// A pool's problem of too few zones, where only addresses are lacking. Its kind stays, since it
/// still lists the usable zones.
pub(super) fn for_want_of_addresses(resolved: &Resolved<'_>, problem: Finding) -> Finding {
    Finding { rule: Rule::TooFewAddresses, ..problem }.remedies(resolved.cluster.pods.other_cni())
}
