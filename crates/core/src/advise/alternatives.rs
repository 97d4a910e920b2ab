//! Machine types that would solve a problem or avoid a shortage, and the facts that it takes to find them.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::search::Search;
use super::target::Target;
use super::trials::{Trials, is_about_types};
use crate::budget::Budget;
use crate::facts::{Facts, Needs};
use crate::findings::{ProblemKind, Verdict};
use crate::request::Cluster;
use crate::resolve::{Avoided, RegionIndex};

/// The steps for finding which limits one stand-in draws on.
const LIMITS_OF_A_TYPE: usize = 30;

/// The search for other machine types, after a refusal or a notice of a shortage.
///
/// Gather its `needs`, then its [`quota_needs`](Self::quota_needs) if it has any, and
/// [`add`](Self::add) what it finds to the verdict.
#[derive(Debug)]
pub struct Alternatives<'a> {
    cluster: &'a Cluster,
    /// The request's own needs, and the region's catalogue.
    pub needs: Needs,
}

impl<'a> Alternatives<'a> {
    /// Unset unless the request asks for alternatives, and another type might solve a problem or
    /// avoid a shortage.
    pub fn new(cluster: &'a Cluster, verdict: &Verdict) -> Option<Self> {
        let open = verdict.findings().take_while(|_| cluster.request.max_alternatives > 0);
        let names = open.filter(|finding| is_about_types(finding)).flat_map(|finding| {
            use ProblemKind::*;
            let is_foreign =
                matches!(finding.problem(), Some(NotOfferedInRegion | NotAllowedInRegion));
            finding.machine_types.iter().map(move |name| (name, is_foreign))
        });
        let names = Some(foldhash::HashSet::from_iter(names)).filter(|names| !names.is_empty())?;
        let mut needs = Needs { catalogue: true, ..cluster.needs() };
        for (name, is_foreign) in names {
            let list = if is_foreign {
                &mut needs.foreign_specifications
            } else {
                &mut needs.specifications
            };
            list.extend(cluster.settings.resolve(name));
        }
        Some(Self { cluster, needs: needs.tidied() })
    }

    /// Its needs with the quotas of the candidates, if the cloud must be asked for more of them.
    pub fn quota_needs(&self, verdict: &Verdict, facts: &Facts, budget: &Budget) -> Option<Needs> {
        let (catalogue, quotas) = (facts.catalogue.as_ref().ok()?, facts.quotas.as_ref().ok()?);
        let (mut further, mut asked) = (Vec::new(), BTreeSet::new());
        // What this does not reach, the rest of the budget could not try either.
        let half = budget.spent() + Budget::STEPS.saturating_sub(budget.spent()) / 2;
        let open = verdict.findings().take_while(|_| budget.spent() <= half && budget.has_room());
        for finding in open.filter(|finding| is_about_types(finding)) {
            let Some(target) = Target::of(self.cluster, finding, budget) else { continue };
            let Some(originals) = target.originals(finding, facts) else { continue };
            for (name, _) in originals.stand_ins(catalogue, budget) {
                budget.spend(LIMITS_OF_A_TYPE);
                let unread =
                    |id: &String| quotas.table.get(id).is_none_or(|quota| quota.limit.is_none());
                let mut limits = quotas.rules.limits_to_read(name, target.nodes.spot).into_iter();
                if limits.any(|id| unread(&id) && asked.insert(id)) {
                    further.push((name.clone(), target.nodes.spot));
                }
            }
        }
        let mut needs = (!further.is_empty()).then(|| self.needs.clone())?;
        needs.quotas.extend(further);
        Some(needs.tidied())
    }

    /// Gives each problem its alternatives and a sentence about them, and then each shortage.
    /// Those that the rest of the budget does not cover say that none were tried.
    pub fn add(&self, verdict: &mut Verdict, facts: &Facts, budget: &Budget) {
        let (cluster, facts) = (self.cluster, &*self.cluster.in_own_zone_names(facts));
        let Some(trials) = Trials::new(cluster, facts, budget) else { return };
        let index = RegionIndex::new(&cluster.region, &cluster.conventions, &[], facts);
        let avoided = LazyCell::new(|| Avoided::of(cluster, &index));
        let search = Search { trials, index: &index };
        for problem in verdict.problems.iter_mut().filter(|problem| is_about_types(problem)) {
            search.solve(problem);
        }
        for notice in verdict.notices.iter_mut().filter(|notice| is_about_types(notice)) {
            search.avoid(notice, &avoided);
        }
    }
}
