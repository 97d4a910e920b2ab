//! Tries edits to a request, for as long as its budget lasts.

use std::collections::BTreeSet;

use crate::budget::Budget;
use crate::facts::Facts;
use crate::findings::{Finding, Level, NoticeTopic, ProblemKind, Rule, Verdict};
use crate::judge::verdict;
use crate::names::{MachineType, Name};
use crate::request::{Cluster, ClusterRequest};

/// The cluster of a changed request, paid for from the budget.
pub(super) fn edited(
    cluster: &Cluster,
    budget: &Budget,
    change: impl FnOnce(&mut ClusterRequest),
) -> Option<Cluster> {
    const ENTRY: usize = 8;
    const BYTES_IN_A_STEP: usize = 32;
    budget.spend(
        cluster.sizes.iter().map(|size| size.entries * ENTRY + size.bytes / BYTES_IN_A_STEP).sum(),
    );
    let mut request = ClusterRequest::clone(&cluster.request);
    change(&mut request);
    Cluster::new(request, cluster.call, &cluster.settings).ok()
}

/// What tells one finding from another while its machine types change.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Topic {
    Quota(String),
    Other {
        level: Level,
        owner: [Option<Name>; 2],
        rule: Option<Rule>,
        first_type: Option<MachineType>,
    },
}

impl Topic {
    fn of(finding: &Finding) -> Self {
        use ProblemKind::*;
        if let Some(quota) = &finding.quota {
            return Self::Quota(quota.id.clone());
        }
        // A pool can have several problems of these kinds.
        let is_by_type = matches!(finding.problem(), Some(NotOfferedInRegion | NotAllowedInRegion));
        Self::Other {
            level: finding.level,
            owner: [finding.pool.clone(), finding.node_pool.clone()],
            rule: (finding.problem() == Some(UnsuitableMachineType)).then_some(finding.rule),
            first_type: finding.machine_types.first().filter(|_| is_by_type).cloned(),
        }
    }

    /// The problems, and the pools that went unchecked: a type is not proved by escaping a check.
    fn all_of(verdict: &Verdict) -> impl Iterator<Item = Self> {
        let counts = |finding: &&Finding| match finding.level {
            // Nearly any type's zones depend on names that nobody has vouched for, and that has its own cure.
            Level::Problem(_) => {
                finding.rule != Rule::DependsOnZoneNames || !finding.machine_types.is_empty()
            }
            Level::Notice(NoticeTopic::Unchecked) => {
                finding.pool.is_some() || finding.node_pool.is_some()
            }
            Level::Notice(_) => false,
        };
        verdict.findings().filter(counts).map(Self::of)
    }
}

/// Tries other machine types in one cluster.
pub(super) struct Trials<'a> {
    pub(super) cluster: &'a Cluster,
    pub(super) facts: &'a Facts,
    pub(super) budget: &'a Budget,
    /// What the request has as it is.
    known: BTreeSet<Topic>,
}

impl<'a> Trials<'a> {
    /// Unset if the request has no verdict by these facts.
    pub(super) fn new(cluster: &'a Cluster, facts: &'a Facts, budget: &'a Budget) -> Option<Self> {
        let mut known = BTreeSet::new();
        if budget.has_room() {
            known.extend(Topic::all_of(&verdict(cluster, facts, budget).ok()?));
        }
        Some(Self { cluster, facts, budget, known })
    }

    /// The verdict after a change, if `finding` is no problem then and nothing worse has come.
    /// `added` is the type that the change brings.
    pub(super) fn verdict_if_solved(
        &self,
        finding: &Finding,
        added: Option<&MachineType>,
        change: impl FnOnce(&mut ClusterRequest),
    ) -> Option<Verdict> {
        let trial = edited(self.cluster, self.budget, change)?;
        let (found, solved) = (verdict(&trial, self.facts, self.budget).ok()?, Topic::of(finding));
        // The pool's other problems may stay, unless they would keep this very type from launching.
        let still_blocks = |other: &Finding| {
            (matches!(
                other.problem(),
                Some(ProblemKind::QuotaExceeded | ProblemKind::RequiresReplacement)
            ) || (is_about_types(other)
                && added.is_some_and(|name| other.machine_types.contains(name)))
                || other.rule == Rule::TooFewAddresses)
                && other.pool == finding.pool
                && (other.pool.is_some() || other.node_pool == finding.node_pool)
        };
        let is_solved =
            Topic::all_of(&found).all(|topic| topic != solved && self.known.contains(&topic));
        (is_solved && !found.problems.iter().any(still_blocks)).then_some(found)
    }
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
