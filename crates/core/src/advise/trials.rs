//! Tries edits to a request, for as long as its budget lasts.

use std::collections::BTreeSet;

use crate::budget::Budget;
use crate::facts::{Facts, Needs};
use crate::field_path::Entry;
use crate::findings::{Edit, Finding, Level, NoticeTopic, ProblemKind, Rule, Verdict};
use crate::judge::verdict;
use crate::names::{MachineType, Name};
use crate::request::Cluster;

/// The cluster of an edited request, paid for from the budget. Unset if that is malformed.
pub(super) fn edited(cluster: &Cluster, budget: &Budget, edits: &[Edit]) -> Option<Cluster> {
    const ENTRY: usize = 8;
    const BYTES_IN_A_STEP: usize = 32;
    budget.spend(
        cluster.sizes.iter().map(|size| size.entries * ENTRY + size.bytes / BYTES_IN_A_STEP).sum(),
    );
    let mut request = cluster.request.edited(edits)?;
    // A search of regions moves a cluster, and leaves its request as it is.
    request.region = cluster.region.to_string();
    Cluster::new(request, cluster.call, &cluster.settings).ok()
}

/// What tells one finding from another while the request changes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Topic {
    rule: Rule,
    owner: [Option<Name>; 2],
    quota: Option<String>,
    first_type: Option<MachineType>,
}

impl Topic {
    fn of(finding: &Finding) -> Self {
        use ProblemKind::*;
        // A quota that is too small passes to whichever pool needs most of it.
        let is_shared = finding.quota.is_some() && finding.rule != Rule::QuotaBelowSurge;
        // A pool can have several findings of these kinds.
        let is_by_type = matches!(finding.problem(), Some(NotOfferedInRegion | NotAllowedInRegion))
            || finding.rule == Rule::TypeNotListed;
        Self {
            rule: finding.rule,
            owner: [&finding.pool, &finding.node_pool]
                .map(|name| name.clone().filter(|_| !is_shared)),
            quota: finding.quota.as_ref().map(|quota| quota.id.clone()),
            first_type: finding.machine_types.first().filter(|_| is_by_type).cloned(),
        }
    }
}

/// Tries edits to one cluster.
pub(super) struct Trials<'a> {
    pub(super) cluster: &'a Cluster,
    /// What `facts` answer.
    pub(super) needs: &'a Needs,
    pub(super) facts: &'a Facts,
    pub(super) budget: &'a Budget,
    /// What the request has as it is, each with whether it is a problem.
    known: BTreeSet<(Topic, bool)>,
    /// The same by where they are written, which a new name does not change.
    places: BTreeSet<(Rule, Option<Entry>)>,
}

impl<'a> Trials<'a> {
    pub(super) fn new<'f>(
        cluster: &'a Cluster,
        found: impl Iterator<Item = &'f Finding>,
        needs: &'a Needs,
        facts: &'a Facts,
        budget: &'a Budget,
    ) -> Self {
        let (known, places) = found.map(|one| (key(one), (one.rule, one.entry))).unzip();
        Self { cluster, needs, facts, budget, known, places }
    }

    /// The verdict after some edits. Unset if there is none.
    pub(super) fn after(&self, edits: &[Edit]) -> Option<Verdict> {
        verdict(&edited(self.cluster, self.budget, edits)?, self.facts, self.budget).ok()
    }

    pub(super) fn ends(&self, finding: &Finding, edits: &[Edit]) -> bool {
        self.after(edits)
            .is_some_and(|found| !found.findings().any(|other| is_same(finding, other)))
    }

    /// What keeps the edits that gave `found` from being a remedy: `finding` again, a new problem,
    /// or a running node pool that loses nodes or leaves its volumes behind unasked.
    pub(super) fn obstacle<'v>(
        &self,
        finding: &Finding,
        found: &'v Verdict,
    ) -> Option<&'v Finding> {
        let is_bad = |other: &Finding| {
            other.problem().is_some()
                || other.rule == Rule::NodePoolShrinks
                || (other.rule == Rule::ZoneVacated && !ends_by_removal(finding))
        };
        found
            .findings()
            .find(|other| is_same(finding, other) || (is_bad(other) && self.is_new(other)))
    }

    /// Whether the request has such a problem already, perhaps under another name.
    pub(super) fn has_the_like_of(&self, problem: &Finding) -> bool {
        self.places.contains(&(problem.rule, problem.entry))
    }

    fn is_new(&self, finding: &Finding) -> bool {
        !self.known.contains(&key(finding))
    }

    /// Whether the type that was `added` to give `found` ends `finding`, and can launch.
    pub(super) fn proves_type(
        &self,
        finding: &Finding,
        added: &MachineType,
        found: &Verdict,
    ) -> bool {
        let is_worse = |other: &Finding| match other.level {
            Level::Problem(_) if lacks_zone_ids(other) => false,
            Level::Problem(_) => self.is_new(other) || is_same(finding, other),
            // A type is not proved by escaping a check.
            Level::Notice(NoticeTopic::Unchecked) => other.entry.is_some() && self.is_new(other),
            Level::Notice(_) => false,
        };
        // The pool's other problems may stay, unless they would keep this very type from launching.
        let still_blocks = |other: &Finding| {
            (matches!(
                other.problem(),
                Some(ProblemKind::QuotaExceeded | ProblemKind::RequiresReplacement)
            ) || (is_about_types(other) && other.machine_types.contains(added))
                || other.rule == Rule::TooFewAddresses)
                && other.pool == finding.pool
                && (other.pool.is_some() || other.node_pool == finding.node_pool)
        };
        !found.findings().any(is_worse) && !found.problems.iter().any(still_blocks)
    }
}

/// A pool that gets past one quota and stops at the next is no further.
pub(super) fn is_same(one: &Finding, other: &Finding) -> bool {
    one.rule == other.rule
        && (Topic::of(one) == Topic::of(other)
            || (one.quota.is_some()
                && (&one.pool, &one.node_pool) == (&other.pool, &other.node_pool)))
}

/// Whether its way out is to remove its own node pool, which that advice then says.
pub(super) fn ends_by_removal(finding: &Finding) -> bool {
    let is_of_node_pool = matches!(finding.entry, Some(Entry::NodePool(_)));
    finding.rule == Rule::Unclaimed
        || (finding.rule == Rule::RequiresReplacement && is_of_node_pool)
}

/// Nearly any placement depends on zone names that nobody has vouched for, and that has its own cure.
pub(super) fn lacks_zone_ids(problem: &Finding) -> bool {
    problem.rule == Rule::DependsOnZoneNames && problem.machine_types.is_empty()
}

fn key(finding: &Finding) -> (Topic, bool) {
    (Topic::of(finding), finding.problem().is_some())
}

/// Whether other machine types might end a problem, or avoid a node pool's shortage.
pub(super) fn is_about_types(finding: &Finding) -> bool {
    use ProblemKind::*;
    !finding.machine_types.is_empty()
        && match finding.problem() {
            Some(kind) => matches!(
                kind,
                TooFewZones
                    | NotOfferedInRegion
                    | NotAllowedInRegion
                    | NotOfferedInCurrentZone
                    | QuotaExceeded
                    | UnsuitableMachineType
            ),
            None => finding.rule == Rule::Shortage && finding.node_pool.is_some(),
        }
}
