//! Machine types that would solve a problem or avoid a shortage, and the facts that it takes to find them.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::OnceLock;

use foldhash::{HashSet, HashSetExt};

use super::shortages;
use super::stand_in::Originals;
use super::trials::Trials;
use crate::budget::Budget;
use crate::check::{self, Check};
use crate::constraints::Avoided;
use crate::context::Scope;
use crate::facts::{Facts, Needs};
use crate::findings::{Notice, Problem, ProblemKind, Verdict};
use crate::names::MachineType;
use crate::plan;
use crate::request::Cluster;
use crate::rules::Rules;

/// The steps for finding which limits one stand-in draws on.
const LIMITS_OF_A_TYPE: usize = 30;

/// The search for other machine types, after a refusal or a notice of a shortage.
///
/// Gather its [`needs`](Self::needs), then its [`quota_needs_within`](Self::quota_needs_within) if
/// it has any, and [`add_within`](Self::add_within) the verdict.
#[derive(Debug)]
pub struct Alternatives<'a> {
    pub(super) cluster: &'a Cluster,
    /// Set if the cluster is checked as it is written.
    check: Option<&'a Check>,
    pub(super) rules: &'a Rules,
    /// The types to replace that the region has, and those that only other regions may know.
    local: Vec<MachineType>,
    foreign: Vec<MachineType>,
    needs: OnceLock<Needs>,
}

impl Cluster {
    /// Unset unless the request asks for alternatives, and another type might solve a problem or
    /// avoid a shortage.
    pub fn alternatives_for<'a>(
        &'a self,
        rules: &'a Rules,
        verdict: &Verdict,
    ) -> Option<Alternatives<'a>> {
        Alternatives::new(self, None, rules, &verdict.problems, &verdict.notices)
    }

    /// As [`alternatives_for`](Self::alternatives_for), for problems alone.
    pub fn alternatives<'a>(
        &'a self,
        rules: &'a Rules,
        problems: &[Problem],
    ) -> Option<Alternatives<'a>> {
        Alternatives::new(self, None, rules, problems, &[])
    }
}

impl Check {
    /// As [`Cluster::alternatives_for`].
    pub fn alternatives_for<'a>(
        &'a self,
        rules: &'a Rules,
        verdict: &Verdict,
    ) -> Option<Alternatives<'a>> {
        Alternatives::new(&self.cluster, Some(self), rules, &verdict.problems, &verdict.notices)
    }

    /// As [`Cluster::alternatives`].
    pub fn alternatives<'a>(
        &'a self,
        rules: &'a Rules,
        problems: &[Problem],
    ) -> Option<Alternatives<'a>> {
        Alternatives::new(&self.cluster, Some(self), rules, problems, &[])
    }
}

impl<'a> Alternatives<'a> {
    fn new(
        cluster: &'a Cluster,
        check: Option<&'a Check>,
        rules: &'a Rules,
        problems: &[Problem],
        notices: &[Notice],
    ) -> Option<Self> {
        if cluster.max_alternatives == 0 {
            return None;
        }
        let (mut local, mut foreign) = (HashSet::new(), HashSet::new());
        for problem in problems.iter().filter(|problem| is_about_types(problem)) {
            match problem.kind {
                ProblemKind::NotOfferedInRegion | ProblemKind::NotAllowedInRegion => {
                    foreign.extend(&problem.machine_types)
                }
                _ => local.extend(&problem.machine_types),
            }
        }
        let shortages = notices.iter().filter(|notice| shortages::is_of_a_node_pool(notice));
        local.extend(shortages.flat_map(|notice| &notice.machine_types));
        if local.is_empty() && foreign.is_empty() {
            return None;
        }
        let [local, foreign] = [local, foreign].map(|names: HashSet<&MachineType>| {
            names.into_iter().filter_map(|name| rules.resolve(name).ok()).collect()
        });
        Some(Self { cluster, check, rules, local, foreign, needs: OnceLock::new() })
    }

    /// The request's own needs, and the region's catalogue.
    pub fn needs(&self) -> &Needs {
        self.needs.get_or_init(|| {
            let needs = self.check.map_or_else(|| self.cluster.needs_to_plan(), Check::needs);
            let mut needs = Needs { catalogue: true, ..needs };
            needs.specifications.extend_from_slice(&self.local);
            needs.foreign_specifications.extend_from_slice(&self.foreign);
            needs.tidied()
        })
    }

    /// The same, with the quotas of the candidates, if the cloud must be asked for more of them.
    pub fn quota_needs_within(
        &self,
        facts: &Facts,
        verdict: &Verdict,
        budget: &Budget,
    ) -> Option<Needs> {
        let (catalogue, quotas) = (facts.catalogue().ok()?, facts.quotas().ok()?);
        let (mut further, mut asked) = (Vec::new(), BTreeSet::new());
        let problems = verdict.problems.iter().filter(|problem| is_about_types(problem));
        let shortages =
            verdict.notices.iter().filter_map(|notice| shortages::as_problem(notice, self.cluster));
        // What this does not reach, the rest of the budget could not try either.
        let half = budget.spent() + Budget::STEPS.saturating_sub(budget.spent()) / 2;
        for problem in problems.map(Cow::Borrowed).chain(shortages.map(Cow::Owned)) {
            if budget.spent() > half || !budget.has_room() {
                break;
            }
            let spot = self.cluster.hardware_in(&problem).is_some_and(|(_, spot)| spot);
            let Some(originals) = self.originals(&problem, facts, budget) else { continue };
            for (name, _) in originals.stand_ins_within(catalogue, budget) {
                budget.spend(LIMITS_OF_A_TYPE);
                let unread =
                    |id: &String| quotas.table.get(id).is_none_or(|quota| quota.limit.is_none());
                let mut limits = quotas.rules.limits_to_read(name, spot).into_iter();
                if limits.any(|id| unread(&id) && asked.insert(id)) {
                    further.push((name.clone(), spot));
                }
            }
        }
        (!further.is_empty()).then(|| {
            let mut needs = self.needs().clone();
            needs.quotas.extend(further);
            needs.tidied()
        })
    }

    /// As [`quota_needs_within`](Self::quota_needs_within), for problems alone.
    pub fn quota_needs(&self, facts: &Facts, problems: &[Problem]) -> Option<Needs> {
        let verdict = Verdict { problems: problems.to_vec(), ..Verdict::default() };
        self.quota_needs_within(facts, &verdict, &Budget::default())
    }

    /// Gives each problem its alternatives and a sentence about them, and then each shortage.
    /// Those that the rest of the budget does not cover say that none were tried.
    pub fn add_within(&self, verdict: &mut Verdict, facts: &Facts, budget: &Budget) {
        self.add(&mut verdict.problems, &mut verdict.notices, facts, budget);
    }

    /// As [`add_within`](Self::add_within), for problems alone.
    pub fn add_to(&self, problems: &mut [Problem], facts: &Facts) {
        self.add(problems, &mut [], facts, &Budget::default());
    }

    fn add(
        &self,
        problems: &mut [Problem],
        notices: &mut [Notice],
        facts: &Facts,
        budget: &Budget,
    ) {
        let facts = &*self.cluster.in_own_zone_names(facts);
        let Some(trials) = Trials::new(self, facts, budget) else { return };
        for problem in problems.iter_mut().filter(|problem| is_about_types(problem)) {
            trials.solve(problem);
        }
        let avoided = LazyCell::new(|| Avoided::new(self.cluster, facts, &trials.index));
        for notice in notices.iter_mut().filter(|notice| shortages::is_of_a_node_pool(notice)) {
            trials.avoid(notice, &avoided);
        }
    }

    /// Unset if any of the problem's types has no specification.
    pub(super) fn originals<'f>(
        &'f self,
        problem: &Problem,
        facts: &'f Facts,
        budget: &Budget,
    ) -> Option<Originals<'f>> {
        budget.spend(2 * (self.cluster.pools.len() + self.cluster.unclaimed.len()));
        let (hardware, spot) = self.cluster.hardware_in(problem)?;
        let resolved =
            problem.machine_types.iter().filter_map(|name| self.rules.resolve(name).ok());
        Originals::new(resolved, self.cluster.asked(hardware, spot), facts, self.rules)
    }

    pub(super) fn judge(
        &self,
        cluster: &Cluster,
        facts: &Facts,
        budget: &Budget,
    ) -> Option<Verdict> {
        match self.check {
            Some(check) => check::judge(cluster, facts, check.scope, budget).ok(),
            None => plan::judge(cluster, facts, Scope::Changes, budget).ok(),
        }
    }
}

pub(super) fn is_about_types(problem: &Problem) -> bool {
    use ProblemKind::*;
    !problem.machine_types.is_empty()
        && matches!(
            problem.kind,
            TooFewZones
                | NotOfferedInRegion
                | NotAllowedInRegion
                | NotOfferedInCurrentZone
                | QuotaExceeded
                | UnsuitableMachineType
        )
}
