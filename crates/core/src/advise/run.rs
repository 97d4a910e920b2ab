//! Gives each finding of a verdict the remedies that pass their trials.

use std::cell::LazyCell;

use super::search::Search;
use super::trials::{Trials, is_about_types};
use super::{counts, proposals};
use crate::budget::Budget;
use crate::facts::{Facts, Needs};
use crate::findings::{Remedy, Verdict};
use crate::judge;
use crate::request::Cluster;
use crate::resolve::{Avoided, RegionIndex};

impl Cluster {
    /// Drops the advice that fails when tried, and adds the counts and machine types that would do.
    /// It goes finding by finding, so where the budget ends, the first have all their remedies.
    ///
    /// `facts` answer `needs`, which are its [`advice_needs`](Self::advice_needs) or fewer.
    pub fn advise(
        &self,
        mut verdict: Verdict,
        needs: &Needs,
        facts: &Facts,
        budget: &Budget,
    ) -> Verdict {
        if !verdict.has_advice_to_try() {
            return verdict;
        }
        let facts = &*self.in_own_zone_names(facts);
        // A refused plan has lost its notices, which a trial must not take for new ones.
        let is_refused = !verdict.problems.is_empty() && budget.has_room();
        let whole = is_refused.then(|| judge::verdict(self, facts, budget).ok()).flatten();
        let notices = &whole.as_ref().unwrap_or(&verdict).notices;
        let trials =
            Trials::new(self, verdict.problems.iter().chain(notices), needs, facts, budget);
        let index = RegionIndex::new(&self.region, &self.conventions, &[], facts);
        let avoided = LazyCell::new(|| Avoided::of(self, &index));
        let search = Search { trials: &trials, index: &index };
        for finding in verdict.problems.iter_mut().chain(&mut verdict.notices) {
            if let Some(fewer) = counts::proposal(&trials, finding) {
                finding.add_remedy(fewer);
            }
            proposals::try_all(&trials, finding);
            search.drop_types(finding);
            match finding.problem() {
                _ if !self.seeks_alternatives(finding) => {}
                Some(_) => search.solve(finding),
                None => search.avoid(finding, &avoided),
            }
            finding.drop_edits(|edit| !self.is_open_to_edits(&edit.field));
        }
        verdict
    }
}

impl Verdict {
    /// Whether [advice](Cluster::advise) could change it.
    pub fn has_advice_to_try(&self) -> bool {
        self.findings().any(|finding| {
            finding.remedies.iter().any(Remedy::is_proposal)
                || is_about_types(finding)
                || !counts::of(finding).is_empty()
        })
    }
}
