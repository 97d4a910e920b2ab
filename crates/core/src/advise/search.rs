//! Finds the machine types that end one finding, and words them.

use super::target::Target;
use super::trials::Trials;
use crate::catalogue::{Originals, permitted};
use crate::facts::Catalogue;
use crate::findings::{Finding, ProblemKind, Remedy, RemedyKind, Rule};
use crate::names::MachineType;
use crate::request::ClusterRequest;
use crate::resolve::{Avoided, RegionIndex};
use crate::settings::Machine;
use crate::words::list;
use crate::zone_set::ZoneSet;

const SPENT: &str = "because the request has used up its budget of work";

/// The steps for looking up where one stand-in is offered.
const CANDIDATE: usize = 100;
/// The steps for comparing a name with one of the catalogue's.
const SPELLING: usize = 40;

pub(super) struct Search<'a> {
    pub(super) trials: Trials<'a>,
    pub(super) index: &'a RegionIndex<'a>,
}

impl<'a> Search<'a> {
    pub(super) fn solve(&self, problem: &mut Finding) {
        let Trials { cluster, facts, budget, .. } = self.trials;
        let target = budget.has_room().then(|| Target::of(cluster, problem, budget)).flatten();
        if let Some(remedy) = target.as_ref().and_then(|target| self.dropping(problem, target)) {
            problem.remedies.insert(0, remedy);
        }
        let Some(catalogue) = self.catalogue(problem) else { return };
        let found = target.and_then(|target| Some((target.originals(problem, facts)?, target)));
        let Some((originals, target)) = found else {
            return self.explain_unknown_types(problem, catalogue);
        };
        let edit =
            |problem: &Finding, name: &MachineType| target.edit(&problem.machine_types, Some(name));
        self.prove(problem, &originals, catalogue, |problem, Machine { requested, .. }| {
            let change = |request: &mut ClusterRequest| request.apply(&edit(problem, requested));
            self.trials.verdict_if_solved(problem, Some(requested), change).is_some()
        });

        let Some(best) = problem.alternatives.first() else {
            let is_one_of_several = cluster.pools.len() + cluster.unclaimed.len() > 1;
            return self.conclude(
                problem,
                Remedy::remark(match problem.quota {
                    Some(_) if is_one_of_several => {
                        "No machine type of a like size for one pool alone would make room"
                    }
                    _ => "No machine type of a like size would fit instead",
                }),
            );
        };
        let (edits, names) =
            (edit(problem, &best.machine_type), originals.choice(&problem.alternatives));
        problem.remedies.retain(|remedy| remedy.kind != RemedyKind::AnotherType);
        let advice = match (problem.problem(), problem.remedies.iter().any(Remedy::is_advice)) {
            (Some(ProblemKind::NotOfferedInCurrentZone), true) => {
                format!("Or keep the zones and use {names}")
            }
            (Some(ProblemKind::NotOfferedInCurrentZone), false) => {
                format!("Keep the zones and use {names}")
            }
            _ => format!("It would fit with {names}"),
        };
        self.conclude(problem, Remedy { edits, ..advice.into() });
    }

    pub(super) fn avoid(&self, notice: &mut Finding, avoided: &Avoided<'_>) {
        let Trials { cluster, facts, budget, .. } = self.trials;
        let Some(catalogue) = self.catalogue(notice) else { return };
        let Some(target) = Target::of(cluster, notice, budget) else { return };
        let Some(originals) = target.originals(notice, facts) else {
            let remark = "No other machine types could be tried: the size of its own is unknown";
            return notice.add_remedy(Remedy::remark(remark));
        };
        let (must_be_replaced, zones) =
            (target.must_be_replaced(notice), self.index.set_of(&notice.zones));
        self.prove(notice, &originals, catalogue, |notice, machine @ Machine { requested, .. }| {
            let change = |request: &mut ClusterRequest| {
                request.apply(&target.edit(&notice.machine_types, Some(requested)));
                if must_be_replaced {
                    target.replace(request, self.index);
                }
            };
            // The type may be short in another of the pool's zones.
            let is_short = |other: &Finding| {
                (other.rule == Rule::Shortage && other.pool == notice.pool)
                    && other.machine_types.contains(requested)
                    && (other.node_pool == notice.node_pool || target.pool.is_some())
            };
            (avoided.listed_for_type(machine).short & zones).is_empty()
                && (self.trials.verdict_if_solved(notice, Some(requested), change))
                    .is_some_and(|verdict| !verdict.notices.iter().any(is_short))
        });

        let names = originals.choice(&notice.alternatives);
        let remedy = match (notice.alternatives.first(), target.pool) {
            (None, _) => Remedy::remark("No machine type of a like size would avoid it"),
            (Some(best), _) if !must_be_replaced => Remedy {
                edits: target.edit(&notice.machine_types, Some(&best.machine_type)),
                ..format!("Use {names} to avoid it").into()
            },
            (_, Some(pool)) => {
                format!("A new pool with `replaces: {}` would avoid it with {names}", pool.name)
                    .into()
            }
            (_, None) => {
                format!("A new node pool in the same zones would avoid it with {names}").into()
            }
        };
        self.conclude(notice, remedy);
    }

    /// The types to try. If there are none, the finding says why.
    fn catalogue(&self, finding: &mut Finding) -> Option<&'a Catalogue> {
        let remark = match self.trials.facts.catalogue.as_ref() {
            _ if !self.trials.budget.has_room() => {
                format!("No other machine types were tried, {SPENT}")
            }
            Ok(catalogue) => return Some(catalogue),
            Err(cause) => format!("No other machine types could be tried: {cause}"),
        };
        finding.add_remedy(Remedy::remark(remark));
        None
    }

    /// Gives a finding the best stand-ins that pass a trial, as many as the request asks for.
    fn prove(
        &self,
        finding: &mut Finding,
        originals: &Originals<'_>,
        catalogue: &Catalogue,
        passes: impl Fn(&Finding, &Machine) -> bool,
    ) {
        let Trials { cluster, budget, .. } = self.trials;
        for candidate in originals.stand_ins(catalogue, budget) {
            if self.has_enough(finding) || !budget.spend(CANDIDATE + cluster.machines.len() / 8) {
                break;
            }
            let Some(machine) = permitted(candidate.0, &cluster.settings, &cluster.region) else {
                continue;
            };
            let offer = self.index.offer(&machine);
            if self.has_the_zones(finding, offer.zones) && passes(finding, &machine) {
                let zones = self.index.names(self.index.open_to(&offer, ZoneSet::EMPTY));
                finding.alternatives.push(originals.offering(candidate, zones));
            }
        }
    }

    fn has_enough(&self, finding: &Finding) -> bool {
        finding.alternatives.len() == self.trials.cluster.request.max_alternatives as usize
    }

    /// Adds what the search has found, and says so if the budget cut it short.
    fn conclude(&self, finding: &mut Finding, found: Remedy) {
        if self.has_enough(finding) || self.trials.budget.has_room() {
            finding.add_remedy(found);
        } else if finding.alternatives.is_empty() {
            finding
                .add_remedy(Remedy::remark(format!("No other machine types were tried, {SPENT}")));
        } else {
            finding.add_remedy(found);
            finding.add_remedy(Remedy::remark(format!(
                "Further machine types were not tried, {SPENT}"
            )));
        }
    }

    /// What a pool of several types would fit without: those at fault, or else any one.
    fn dropping(&self, problem: &Finding, target: &Target<'_>) -> Option<Remedy> {
        let named = &problem.machine_types[..];
        // Lists usually give the favourite first.
        let singly = named.chunks(1).rev().filter(|_| named.len() > 1);
        let choices = singly
            .chain([named])
            .filter(|dropped| dropped.len() < target.nodes.machine_types.len());
        choices.take_while(|_| self.trials.budget.has_room()).find_map(|dropped| {
            let edits = target.edit(dropped, None);
            self.trials.verdict_if_solved(problem, None, |request| request.apply(&edits))?;
            Some(Remedy {
                edits,
                ..format!("Drop {} from its machine types", list(dropped)).into()
            })
        })
    }

    /// A quick test that spares most trials that would fail.
    fn has_the_zones(&self, finding: &Finding, offered: ZoneSet) -> bool {
        // A rule may list zones that only its own types have, which this index lacks.
        let is_complete = self.trials.cluster.machines.iter().all(|machine| machine.rule.is_none());
        match finding.problem() {
            Some(ProblemKind::TooFewZones) if is_complete => {
                (offered - finding.unwanted_zones).len() >= finding.required_zones
            }
            Some(ProblemKind::NotOfferedInCurrentZone) | None => {
                (self.index.set_of(&finding.zones) - offered).is_empty()
            }
            _ => true,
        }
    }

    fn explain_unknown_types(&self, problem: &mut Finding, catalogue: &Catalogue) {
        let Trials { cluster, facts, budget, .. } = self.trials;
        let resolved = problem.machine_types.iter().flat_map(|name| cluster.settings.resolve(name));
        let unknown = Vec::from_iter(resolved.filter(|name| facts.specification(name).is_none()));
        let may_be_misspelt = problem.problem() == Some(ProblemKind::NotOfferedInRegion);
        let steps = SPELLING * catalogue.availability.offered.len();
        let tried = unknown.iter().filter(|_| may_be_misspelt && budget.spend(steps));
        let explanations =
            Vec::from_iter(tried.filter_map(|name| {
                catalogue.explain_unknown(name, cluster.conventions.type_names)
            }));
        if let Some(name) = unknown.first().filter(|_| explanations.is_empty()) {
            let remark =
                format!("No other machine types could be tried: the size of {name} is unknown");
            problem.add_remedy(Remedy::remark(remark));
        }
        explanations.into_iter().for_each(|explanation| problem.add_remedy(explanation));
    }
}
