//! Finds the machine types that end one finding, and words them.

use super::target::Target;
use super::trials::{Trials, is_about_types};
use crate::catalogue::Originals;
use crate::facts::Catalogue;
use crate::findings::{Edit, Finding, ProblemKind, Remedy, RemedyKind, Rule, Verdict};
use crate::names::MachineType;
use crate::offerings::MachineOffering;
use crate::request::{Cluster, Derived};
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
    pub(super) trials: &'a Trials<'a>,
    pub(super) index: &'a RegionIndex<'a>,
}

impl<'a> Search<'a> {
    /// Adds what a pool of several types would fit without: any one of those at fault, or all.
    pub(super) fn drop_types(&self, problem: &mut Finding) {
        let Trials { cluster, budget, .. } = *self.trials;
        let is_open = problem.problem().is_some() && is_about_types(problem) && budget.has_room();
        let Some(target) = is_open.then(|| Target::of(cluster, problem, budget)).flatten() else {
            return;
        };
        let named = &problem.machine_types[..];
        // Lists usually give the favourite first.
        let singly = named.chunks(1).rev().filter(|_| named.len() > 1);
        let choices = singly
            .chain([named])
            .filter(|dropped| dropped.len() < target.nodes.machine_types.len());
        let found = choices.take_while(|_| budget.has_room()).find_map(|dropped| {
            let edits = target.edits(dropped, None);
            let passes = self.trials.obstacle(problem, &self.trials.after(&edits)?).is_none();
            passes.then(|| tried(format!("Drop {} from its machine types", list(dropped)), edits))
        });
        problem.remedies.splice(..0, found);
    }

    pub(super) fn solve(&self, problem: &mut Finding) {
        let Trials { cluster, facts, budget, .. } = *self.trials;
        let Some(catalogue) = self.catalogue(problem) else { return };
        let Some(target) = Target::of(cluster, problem, budget) else { return };
        let Some(originals) = target.originals(problem, facts) else {
            return self.explain_unknown_types(problem, &target, catalogue);
        };
        let prove = |problem: &mut Finding, further: &[Edit]| {
            self.prove(problem, &target, &originals, catalogue, further, |_, _| true)
        };
        let Some(edits) = prove(problem, &[]) else {
            if let Some((pool, anew)) = target.pool.zip(target.replacement(problem))
                && let Some(edits) = prove(problem, &anew)
            {
                let names = originals.choice(&problem.alternatives);
                let advice =
                    format!("A new pool with `replaces: {}` would fit with {names}", pool.name);
                self.conclude(problem, tried(advice, edits));
                // They are no alternatives for the pool as it is.
                return problem.alternatives.clear();
            }
            let is_one_of_several = cluster.pools.len() + cluster.unclaimed.len() > 1;
            let remark = match problem.quota {
                Some(_) if is_one_of_several => {
                    "No machine type of a like size for one pool alone would make room"
                }
                _ => "No machine type of a like size would fit instead",
            };
            return self.conclude(problem, Remedy::remark(remark));
        };
        let names = originals.choice(&problem.alternatives);
        let advice = match problem.problem() {
            Some(ProblemKind::NotOfferedInCurrentZone) => format!("Keep the zones and use {names}"),
            _ => format!("It would fit with {names}"),
        };
        self.conclude(problem, tried(advice, edits));
    }

    pub(super) fn avoid(&self, notice: &mut Finding, avoided: &Avoided<'_>) {
        let Trials { cluster, facts, budget, .. } = *self.trials;
        let Some(catalogue) = self.catalogue(notice) else { return };
        let Some(target) = Target::of(cluster, notice, budget) else { return };
        let Some(originals) = target.originals(notice, facts) else {
            let remark = "No other machine types could be tried: the size of its own is unknown";
            return notice.add_remedy(Remedy::remark(remark));
        };
        let (replacement, zones) = (target.replacement(notice), self.index.set_of(&notice.zones));
        let (entry, pool) = (Some(target.entry), target.pool.map(|pool| &pool.name));
        let avoids = |machine: &Machine, found: &Verdict| {
            // The type may be short in another of the pool's zones.
            let is_short = |other: &Finding| {
                (other.rule == Rule::Shortage && other.machine_types.contains(&machine.requested))
                    && (other.entry == entry || (pool.is_some() && other.pool.as_ref() == pool))
            };
            (avoided.listed_for_type(machine).short & zones).is_empty()
                && !found.notices.iter().any(is_short)
        };
        let further = replacement.as_deref().unwrap_or_default();
        let Some(edits) = self.prove(notice, &target, &originals, catalogue, further, avoids)
        else {
            return self
                .conclude(notice, Remedy::remark("No machine type of a like size would avoid it"));
        };
        let names = originals.choice(&notice.alternatives);
        let advice = match (replacement, pool) {
            (None, _) => tried(format!("Use {names} to avoid it"), edits),
            (_, Some(pool)) => tried(
                format!("A new pool with `replaces: {pool}` would avoid it with {names}"),
                edits,
            ),
            // Its trial took the running node pool out, which a shortage is no cause for.
            (_, None) => {
                format!("A new node pool in the same zones would avoid it with {names}").into()
            }
        };
        self.conclude(notice, advice);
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

    /// Gives a finding the best stand-ins that pass a trial, as many as the request asks for. Each is
    /// tried with the `further` edits. If there is any, this gives the edits of the first.
    fn prove(
        &self,
        finding: &mut Finding,
        target: &Target<'_>,
        originals: &Originals<'_>,
        catalogue: &Catalogue,
        further: &[Edit],
        passes: impl Fn(&Machine, &Verdict) -> bool,
    ) -> Option<Vec<Edit>> {
        let (&Trials { cluster, budget, .. }, mut first) = (self.trials, None);
        let running = target.running_types(finding);
        for candidate in originals.stand_ins(catalogue, budget) {
            if self.has_enough(finding) || !budget.spend(CANDIDATE + cluster.machines.len() / 8) {
                break;
            }
            let machine = self.on_offer(candidate.0);
            let Some(machine) = machine.filter(|_| !running.contains(&candidate.0)) else {
                continue;
            };
            let offer = self.index.offer(&machine);
            if self.has_the_zones(finding, offer.zones)
                && let Some(edits) = self.try_type(finding, target, &machine, further, &passes)
            {
                let zones = self.index.names(self.index.open_to(&offer, ZoneSet::EMPTY));
                let offering = originals.offering(candidate, zones);
                finding
                    .alternatives
                    .push(MachineOffering { machine_type: machine.requested.clone(), ..offering });
                first.get_or_insert(edits);
            }
        }
        first
    }

    /// The edits that put a type in the place of a finding's, if it would do. They are left empty
    /// if they are not all that it takes.
    fn try_type(
        &self,
        finding: &Finding,
        target: &Target<'_>,
        machine: &Machine,
        further: &[Edit],
        passes: impl Fn(&Machine, &Verdict) -> bool,
    ) -> Option<Vec<Edit>> {
        let edits =
            [&target.edits(&finding.machine_types, Some(&machine.requested)), further].concat();
        let found = self.trials.after(&edits)?;
        let is_proved =
            self.trials.proves_type(finding, &machine.requested, &found) && passes(machine, &found);
        is_proved.then(|| {
            if self.trials.obstacle(finding, &found).is_none() { edits } else { Vec::new() }
        })
    }

    /// A type of the cloud's under the name that the operator offers it by, if the request could have it.
    fn on_offer(&self, real: &MachineType) -> Option<Machine> {
        let Cluster { settings, request, region, .. } = self.trials.cluster;
        let listed =
            if settings.machines.is_empty() { real } else { settings.machines.get(real)? };
        // Other tools know no aliases.
        let name = if request.derived == Derived::Everything { real } else { listed };
        settings.permitted(name, real, region)
    }

    fn has_enough(&self, finding: &Finding) -> bool {
        finding.alternatives.len() == self.trials.cluster.request.max_alternatives as usize
    }

    /// Adds what the search has found, and says so if the budget cut it short.
    fn conclude(&self, finding: &mut Finding, found: Remedy) {
        let is_cut_short = !self.has_enough(finding) && !self.trials.budget.has_room();
        let which = if finding.alternatives.is_empty() {
            "No other machine types were"
        } else {
            "Further machine types were not"
        };
        if found.is_advice() || !is_cut_short {
            name_types(finding, found);
        }
        if is_cut_short {
            finding.add_remedy(Remedy::remark(format!("{which} tried, {SPENT}")));
        }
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

    fn explain_unknown_types(
        &self,
        problem: &mut Finding,
        target: &Target<'_>,
        catalogue: &Catalogue,
    ) {
        let Trials { cluster, facts, budget, .. } = *self.trials;
        let resolved = problem.machine_types.iter().flat_map(|name| cluster.settings.resolve(name));
        let unknown = Vec::from_iter(resolved.filter(|name| facts.specification(name).is_none()));
        let may_be_misspelt = problem.problem() == Some(ProblemKind::NotOfferedInRegion);
        let steps = SPELLING * catalogue.availability.offered.len();
        let tried_names = unknown.iter().filter(|_| may_be_misspelt && budget.spend(steps));
        let explanations =
            Vec::from_iter(tried_names.filter_map(|name| {
                catalogue.explain_unknown(name, cluster.conventions.type_names)
            }));
        if let Some(name) = unknown.first().filter(|_| explanations.is_empty()) {
            let remark =
                format!("No other machine types could be tried: the size of {name} is unknown");
            problem.add_remedy(Remedy::remark(remark));
        }
        for (explanation, meant) in explanations {
            let meant = meant.filter(|_| problem.machine_types.len() == 1);
            let found = meant.and_then(|name| self.on_offer(name)).and_then(|machine| {
                let edits = self.try_type(problem, target, &machine, &[], |_, _| true)?;
                Some(tried(format!("Use {}", machine.requested), edits))
            });
            found.into_iter().for_each(|advice| name_types(problem, advice));
            problem.add_remedy(Remedy::remark(explanation));
        }
    }
}

fn tried(message: String, edits: Vec<Edit>) -> Remedy {
    let kind = if edits.is_empty() { RemedyKind::Advice } else { RemedyKind::Tried };
    Remedy { edits, ..Remedy::new(kind, message) }
}

/// Advice that names types takes the place of that which only asks for another.
fn name_types(finding: &mut Finding, found: Remedy) {
    let mut remedies = finding.remedies.iter_mut();
    match remedies.find(|remedy| remedy.kind == RemedyKind::AnotherType && found.is_advice()) {
        Some(vague) => *vague = found,
        None => finding.add_remedy(found),
    }
}
