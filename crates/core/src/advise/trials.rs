//! Tries edits to a request, for as long as its budget lasts.

use std::collections::BTreeSet;
use std::mem::take;

use super::counts;
use crate::budget::Budget;
use crate::facts::{Facts, Needs};
use crate::findings::{
    Edit, Finding, Level, NoticeTopic, ProblemKind, Remedy, RemedyKind, Rule, Verdict,
};
use crate::judge::verdict;
use crate::names::{MachineType, Name};
use crate::request::Cluster;

/// The most steps in one remedy.
const MOST_STEPS: usize = 3;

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
    needs: &'a Needs,
    pub(super) facts: &'a Facts,
    pub(super) budget: &'a Budget,
    /// What the request has as it is, each with whether it is a problem.
    known: BTreeSet<(Topic, bool)>,
}

impl<'a> Trials<'a> {
    pub(super) fn new(
        cluster: &'a Cluster,
        found: &Verdict,
        needs: &'a Needs,
        facts: &'a Facts,
        budget: &'a Budget,
    ) -> Self {
        Self { cluster, needs, facts, budget, known: found.findings().map(key).collect() }
    }

    /// The verdict after some edits. Unset if there is none.
    pub(super) fn after(&self, edits: &[Edit]) -> Option<Verdict> {
        verdict(&edited(self.cluster, self.budget, edits)?, self.facts, self.budget).ok()
    }

    pub(super) fn ends(&self, finding: &Finding, edits: &[Edit]) -> bool {
        self.after(edits)
            .is_some_and(|found| !found.findings().any(|other| is_same(finding, other)))
    }

    /// What keeps the edits that gave `found` from being a remedy: a new problem, or `finding` again.
    pub(super) fn obstacle<'v>(
        &self,
        finding: &Finding,
        found: &'v Verdict,
    ) -> Option<&'v Finding> {
        found.findings().find(|other| {
            is_same(finding, other) || (other.problem().is_some() && self.is_new(other))
        })
    }

    fn is_new(&self, finding: &Finding) -> bool {
        !self.known.contains(&key(finding))
    }

    /// Drops the proposals that fail. If that leaves no advice, a remark says what stood in the way.
    pub(super) fn try_proposals(&self, finding: &mut Finding) {
        let mut obstacle = None;
        for remedy in take(&mut finding.remedies) {
            match if remedy.is_proposal() { self.try_proposal(finding, remedy) } else { Ok(remedy) }
            {
                Ok(remedy) => finding.remedies.push(remedy),
                Err(cause) => obstacle = obstacle.or(cause),
            }
        }
        if let Some(cause) = obstacle.filter(|_| !finding.remedies.iter().any(Remedy::is_advice)) {
            finding.add_remedy(Remedy::remark(format!(
                "What would end it brings another problem: {cause}"
            )));
        }
    }

    /// One problem can hide another, so the first way out of an obstacle becomes a further step.
    /// A proposal that cannot be tried comes back as it is. One that fails gives the cause of the
    /// problem that it brings, if that is why.
    fn try_proposal(&self, finding: &Finding, proposal: Remedy) -> Result<Remedy, Option<String>> {
        let (mut remedy, mut cause) = (proposal.clone(), None);
        for step in (0..MOST_STEPS).take_while(|_| self.budget.has_room()) {
            let Some(trial) = edited(self.cluster, self.budget, &remedy.edits) else { break };
            if self.needs.clone().and(trial.needs()) != *self.needs {
                return if step == 0 { Ok(proposal) } else { Err(cause) };
            }
            let Ok(found) = verdict(&trial, self.facts, self.budget) else { break };
            let Some(obstacle) = self.obstacle(finding, &found) else {
                return Ok(Remedy { kind: RemedyKind::Tried, ..remedy });
            };
            if step == 0 && !is_same(finding, obstacle) {
                cause = Some(obstacle.cause.clone());
            }
            // A step that is about another pool, or that redoes an earlier one, would make no sense.
            let fits = |Edit { field, .. }: &Edit| {
                field.entry().is_none_or(|entry| Some(entry) == finding.entry)
                    && remedy.edits.iter().all(|earlier| earlier.field != *field)
            };
            let is_step = |next: &Remedy| next.is_proposal() && next.edits.iter().all(fits);
            let fewer = || {
                let trials = Trials::new(&trial, &found, self.needs, self.facts, self.budget);
                counts::proposal(&trials, obstacle).filter(is_step)
            };
            let next = obstacle.remedies.iter().find(|next| is_step(next)).cloned();
            let Some(next) = next.or_else(fewer) else { break };
            remedy = remedy.and(&next);
        }
        if self.budget.has_room() { Err(cause) } else { Ok(proposal) }
    }

    /// Whether the type that was `added` to give `found` ends `finding`, and can launch.
    pub(super) fn proves_type(
        &self,
        finding: &Finding,
        added: &MachineType,
        found: &Verdict,
    ) -> bool {
        let is_worse = |other: &Finding| match other.level {
            // Nearly any type's zones depend on names that nobody has vouched for, and that has its own cure.
            Level::Problem(_)
                if other.rule == Rule::DependsOnZoneNames && other.machine_types.is_empty() =>
            {
                false
            }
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
fn is_same(one: &Finding, other: &Finding) -> bool {
    one.rule == other.rule
        && (Topic::of(one) == Topic::of(other)
            || (one.quota.is_some()
                && (&one.pool, &one.node_pool) == (&other.pool, &other.node_pool)))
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
