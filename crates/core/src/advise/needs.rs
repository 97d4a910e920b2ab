//! The facts that it takes to try a verdict's remedies, and to find other machine types.

use std::collections::BTreeSet;

use super::target::Target;
use super::trials::{edited, is_about_types};
use crate::budget::Budget;
use crate::facts::{Facts, Needs};
use crate::findings::{Finding, ProblemKind, Verdict};
use crate::request::Cluster;

/// The steps for finding which limits one stand-in draws on.
const LIMITS_OF_A_TYPE: usize = 30;

impl Cluster {
    /// The facts for [`advise`](Self::advise).
    pub fn advice_needs(&self, verdict: &Verdict, budget: &Budget) -> Needs {
        let mut needs = self.needs();
        // A spent budget asks no cloud.
        for finding in verdict.findings().take_while(|_| budget.has_room()) {
            if self.seeks_alternatives(finding) {
                use ProblemKind::*;
                needs.catalogue = true;
                let list = match finding.problem() {
                    Some(NotOfferedInRegion | NotAllowedInRegion) => {
                        &mut needs.foreign_specifications
                    }
                    _ => &mut needs.specifications,
                };
                list.extend(
                    finding.machine_types.iter().flat_map(|name| self.settings.resolve(name)),
                );
            }
        }
        let remedies = verdict.findings().flat_map(|finding| &finding.remedies);
        let proposals = budget.for_a_part(8, remedies.filter(|remedy| remedy.is_proposal()));
        let trials = proposals.filter_map(|proposal| edited(self, budget, &proposal.edits));
        trials.fold(needs.tidied(), |all, trial| all.and(trial.needs()))
    }

    /// Those `needs` with the quotas of other machine types, if the cloud must be asked for more.
    pub fn further_advice_needs(
        &self,
        verdict: &Verdict,
        needs: &Needs,
        facts: &Facts,
        budget: &Budget,
    ) -> Option<Needs> {
        let (catalogue, quotas) = (facts.catalogue.as_ref().ok()?, facts.quotas.as_ref().ok()?);
        let (mut further, mut asked) = (Vec::new(), BTreeSet::new());
        for finding in budget.for_a_part(2, verdict.findings().filter(|one| is_about_types(one))) {
            let Some(target) = Target::of(self, finding, budget) else { continue };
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
        let mut needs = (!further.is_empty()).then(|| needs.clone())?;
        needs.quotas.extend(further);
        Some(needs.tidied())
    }

    pub(super) fn seeks_alternatives(&self, finding: &Finding) -> bool {
        self.request.max_alternatives > 0 && is_about_types(finding)
    }
}
