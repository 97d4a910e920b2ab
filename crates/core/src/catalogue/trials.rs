//! Proves other machine types by planning the cluster with them, for as long as the budget lasts.

use std::collections::BTreeSet;

use super::alternatives::{Alternatives, is_about_types};
use super::stand_in::Originals;
use super::{MachineOffering, permitted};
use crate::budget::Budget;
use crate::facts::{Catalogue, Facts};
use crate::findings::{
    ANOTHER_TYPE, ANOTHER_TYPE_OR_REGION, NoticeTopic, Problem, ProblemKind, Remedy, Rule, Verdict,
};
use crate::names::{MachineType, Name, list};
use crate::region_index::RegionIndex;
use crate::request::Cluster;
use crate::rules::Machine;
use crate::zone_set::ZoneSet;

pub(super) const NOT_TRIED: &str =
    "No other machine types were tried, because the request has used up its budget of work";

/// The steps for looking up where one stand-in is offered.
const CANDIDATE: usize = 100;
/// The steps for comparing a name with one of the catalogue's.
const SPELLING: usize = 40;

/// What tells one finding from another, whatever its figures and words.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Finding {
    Problem(ProblemKind, Option<Name>, Option<Name>, Option<MachineType>),
    Unsuitable(Rule, Option<Name>, Option<Name>),
    Quota(String),
    Unchecked(Option<Name>, Option<Name>),
}

impl Finding {
    fn of(problem: &Problem) -> Self {
        // A pool can have several of these, each about other types.
        let is_by_type = matches!(
            problem.kind,
            ProblemKind::NotOfferedInRegion | ProblemKind::NotAllowedInRegion
        );
        match &problem.quota {
            Some(quota) => Self::Quota(quota.id.clone()),
            None if problem.kind == ProblemKind::UnsuitableMachineType => {
                Self::Unsuitable(problem.rule, problem.pool.clone(), problem.node_pool.clone())
            }
            None => {
                let machine_type = problem.machine_types.first().filter(|_| is_by_type).cloned();
                Self::Problem(
                    problem.kind,
                    problem.pool.clone(),
                    problem.node_pool.clone(),
                    machine_type,
                )
            }
        }
    }
}

/// The problems, and the pools that went unchecked: a type is not proved by escaping a check.
fn findings(verdict: &Verdict) -> impl Iterator<Item = Finding> {
    let unchecked = verdict.notices.iter().filter(|notice| {
        notice.topic == NoticeTopic::Unchecked
            && (notice.pool.is_some() || notice.node_pool.is_some())
    });
    let unchecked =
        unchecked.map(|notice| Finding::Unchecked(notice.pool.clone(), notice.node_pool.clone()));
    // Nearly any type's zones depend on names that nobody has vouched for, and that has its own cure.
    let is_cured_by_ids = |problem: &Problem| {
        problem.rule == Rule::DependsOnZoneNames && problem.machine_types.is_empty()
    };
    let problems = verdict.problems.iter().filter(move |problem| !is_cured_by_ids(problem));
    problems.map(Finding::of).chain(unchecked)
}

pub(super) struct Trials<'a> {
    pub(super) search: &'a Alternatives<'a>,
    pub(super) facts: &'a Facts,
    pub(super) index: RegionIndex<'a>,
    pub(super) budget: &'a Budget,
    /// What the request has as it is.
    known: BTreeSet<Finding>,
}

/// The stand-ins that passed their trials.
pub(super) struct Proved {
    pub(super) offerings: Vec<MachineOffering>,
    /// The budget ran out before the request had as many as it asks for.
    pub(super) is_partial: bool,
}

impl Proved {
    /// Says that there may be more.
    pub(super) fn remark(&self) -> Option<Remedy> {
        const REST: &str = "Further machine types were not tried, because the request has used up its budget of work";
        (self.is_partial && !self.offerings.is_empty()).then(|| Remedy::Remark(REST.to_owned()))
    }
}

impl<'a> Trials<'a> {
    /// Unset if the request has no verdict by these facts.
    pub(super) fn new(
        search: &'a Alternatives<'a>,
        facts: &'a Facts,
        budget: &'a Budget,
    ) -> Option<Self> {
        let mut known = BTreeSet::new();
        if budget.has_room() {
            known.extend(findings(&search.judge(search.cluster, facts, budget)?));
        }
        let index = RegionIndex::new(&search.cluster.region, &[], facts);
        Some(Self { search, facts, index, budget, known })
    }

    /// The types to try, or the remark on why none can be.
    pub(super) fn catalogue(&self) -> Result<&'a Catalogue, Remedy> {
        match self.facts.catalogue() {
            _ if !self.budget.has_room() => Err(Remedy::Remark(NOT_TRIED.to_owned())),
            Ok(catalogue) => Ok(catalogue),
            Err(cause) => {
                Err(Remedy::Remark(format!("No other machine types could be tried: {cause}")))
            }
        }
    }

    pub(super) fn solve(&self, problem: &mut Problem) {
        if let Some(dropped) = self.types_to_drop(problem) {
            problem.add_best_remedy(format!("Drop {dropped} from its machine types"));
        }
        let catalogue = match self.catalogue() {
            Ok(catalogue) => catalogue,
            Err(remark) => return problem.add_remedy(remark),
        };
        let Some(originals) = self.search.originals(problem, self.facts, self.budget) else {
            return self.explain_unknown_types(problem, catalogue);
        };
        let cluster = self.search.cluster;
        let solves_it = |machine| {
            self.verdict_if_solved(problem, &cluster.with_substitute(problem, machine)).is_some()
        };
        let found = self.proved(problem, &originals, catalogue, solves_it);

        let names = originals.choice(&found.offerings);
        let is_one_of_several = cluster.pools.len() + cluster.unclaimed.len() > 1;
        if !found.offerings.is_empty() {
            let vague = [ANOTHER_TYPE, ANOTHER_TYPE_OR_REGION].map(Remedy::from);
            problem.remedies.retain(|remedy| !vague.contains(remedy));
        }
        let has_advice = problem.remedies.iter().any(|remedy| matches!(remedy, Remedy::Advice(_)));
        problem.add_remedy(match (found.offerings.len(), problem.kind) {
            (0, _) if found.is_partial => Remedy::Remark(NOT_TRIED.to_owned()),
            (0, ProblemKind::QuotaExceeded) if is_one_of_several => Remedy::Remark(
                "No machine type of a like size for one pool alone would make room".to_owned(),
            ),
            (0, _) => Remedy::Remark("No machine type of a like size would fit instead".to_owned()),
            (_, ProblemKind::NotOfferedInCurrentZone) => {
                let keep = if has_advice { "Or keep" } else { "Keep" };
                format!("{keep} the zones and use {names}").into()
            }
            _ => format!("It would fit with {names}").into(),
        });
        found.remark().into_iter().for_each(|remark| problem.add_remedy(remark));
        problem.alternatives = found.offerings;
    }

    /// The best stand-ins that pass a trial, as many as the request asks for.
    pub(super) fn proved(
        &self,
        problem: &Problem,
        originals: &Originals<'_>,
        catalogue: &Catalogue,
        passes: impl Fn(Machine) -> bool,
    ) -> Proved {
        let (cluster, mut found) = (self.search.cluster, Vec::new());
        for entry in originals.stand_ins_within(catalogue, self.budget) {
            let steps = CANDIDATE + cluster.machines.len() / 8;
            if found.len() == cluster.max_alternatives || !self.budget.spend(steps) {
                break;
            }
            let Some(machine) = permitted(entry.0, self.search.rules, &cluster.region) else {
                continue;
            };
            let offer = self.index.offer(&machine, self.facts);
            if !self.has_the_zones(problem, offer.zones) {
                continue;
            }
            let zones = self.index.open_to(&offer, ZoneSet::EMPTY);
            if passes(machine) {
                found.push(originals.offering(entry, self.index.names(zones)));
            }
        }
        let is_partial = found.len() < cluster.max_alternatives && !self.budget.has_room();
        Proved { offerings: found, is_partial }
    }

    /// What a pool of several types would fit without: those at fault, or else any one.
    fn types_to_drop(&self, problem: &Problem) -> Option<String> {
        let (cluster, named) = (self.search.cluster, &problem.machine_types[..]);
        let (hardware, _) = self.budget.has_room().then(|| cluster.hardware_in(problem))??;
        let count = hardware.machines.len();
        let fits_without = |dropped: &&[MachineType]| {
            dropped.len() < count
                && self.budget.has_room()
                && self
                    .verdict_if_solved(problem, &cluster.with_types(problem, dropped, None))
                    .is_some()
        };
        // Lists usually give the favourite first.
        let singly = named.chunks(1).rev().filter(|_| named.len() > 1);
        singly.chain([named]).find(fits_without).map(list)
    }

    /// A quick test that spares most trials that would fail.
    fn has_the_zones(&self, problem: &Problem, offered: ZoneSet) -> bool {
        // A rule may list zones that only its own types have, which this index lacks.
        let is_complete = self.search.cluster.machines.iter().all(|machine| machine.rule.is_none());
        match problem.kind {
            ProblemKind::TooFewZones if is_complete => {
                (offered - problem.unwanted_zones).len() >= problem.required_zones
            }
            ProblemKind::NotOfferedInCurrentZone => {
                (self.index.set_of(&problem.zones) - offered).is_empty()
            }
            _ => true,
        }
    }

    /// The trial's verdict, if the problem is gone and nothing worse has come.
    pub(super) fn verdict_if_solved(&self, problem: &Problem, trial: &Cluster) -> Option<Verdict> {
        let solved = Finding::of(problem);
        let verdict = self.search.judge(trial, self.facts, self.budget);
        let added = trial.machines.get(self.search.cluster.machines.len());
        let is_about_added = |other: &Problem| {
            is_about_types(other)
                && added.is_some_and(|machine| other.machine_types.contains(&machine.requested))
        };
        // The pool's other problems may stay, unless they would keep this very type from launching.
        let still_blocks = |other: &Problem| {
            (matches!(other.kind, ProblemKind::QuotaExceeded | ProblemKind::RequiresReplacement)
                || is_about_added(other)
                || other.rule == Rule::TooFewAddresses)
                && other.pool == problem.pool
                && (other.pool.is_some() || other.node_pool == problem.node_pool)
        };
        verdict.filter(|verdict| {
            findings(verdict).all(|finding| finding != solved && self.known.contains(&finding))
                && !verdict.problems.iter().any(still_blocks)
        })
    }

    fn explain_unknown_types(&self, problem: &mut Problem, catalogue: &Catalogue) {
        let rules = self.search.rules;
        let resolved = problem.machine_types.iter().filter_map(|name| rules.resolve(name).ok());
        let unknown =
            Vec::from_iter(resolved.filter(|name| self.facts.specification(name).is_none()));
        let may_be_misspelt = problem.kind == ProblemKind::NotOfferedInRegion;
        let steps = SPELLING * catalogue.availability.offered.len();
        let explanations: Vec<String> = unknown
            .iter()
            .filter(|_| may_be_misspelt && self.budget.spend(steps))
            .filter_map(|name| catalogue.explain_unknown(name, rules.conventions().type_names))
            .collect();
        if let Some(name) = unknown.first().filter(|_| explanations.is_empty()) {
            let remark =
                format!("No other machine types could be tried: the size of {name} is unknown");
            problem.add_remedy(Remedy::Remark(remark));
        }
        explanations.into_iter().for_each(|explanation| problem.add_remedy(explanation));
    }
}
