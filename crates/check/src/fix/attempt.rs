//! What is wrong with one cluster, and which edits are yet to be tried on it.

use std::collections::{BTreeMap, BTreeSet};

use zoneplan_core::{CheckReport, Name, Rule, State, ZoneName};
use zoneplan_files::{Editor, NotFixable, Subject};

use super::change::Change;
use crate::checker::Checker;
use crate::finding::{Finding, Level};

/// A broken rule, with its node pool and one of its zones.
type Flaw = (Rule, Option<String>, Option<ZoneName>);

pub(super) struct Attempt {
    /// What is reported as a problem, and how often.
    reported: BTreeMap<Flaw, usize>,
    /// The same, with what is ignored, is uncertain or was in the base.
    all: BTreeMap<Flaw, usize>,
    report: CheckReport,
    /// Why none of its zones may be changed.
    obstacle: Option<&'static str>,
    /// How many of its proposals did not help.
    tried: usize,
    /// Why other zones were not written, by node pool.
    refusals: BTreeMap<Option<String>, String>,
}

impl Attempt {
    /// Unset if the subject is no cluster, or cannot be judged.
    pub(super) async fn judged(
        checker: &Checker,
        subject: &Subject,
        judge: impl AsyncFn(&Subject) -> Option<CheckReport>,
    ) -> Option<Self> {
        let stage = checker.stage(subject, &subject.cluster()?.request);
        let mut report = judge(subject).await?;
        let findings = Finding::take_all(&mut report, subject);
        let goes_by_name = report.passed_by_name > 0
            || findings.iter().any(|finding| finding.rule() == Some(Rule::DependsOnZoneNames));
        let obstacle = if stage == State::Running {
            Some("the cluster is running, and its node pools cannot change their zones")
        } else {
            let needs_ids = report.has_unvouched_names || !checker.options.zone_ids.is_empty();
            (goes_by_name && needs_ids)
                .then_some("--zone-ids does not list the zones of its region")
        };

        let (mut reported, mut all) = (BTreeMap::new(), BTreeMap::new());
        for finding in &findings {
            let broken = finding.of_rule().filter(|found| Level::of(found.rule) == Level::Problem);
            let Some(zoneplan_core::Finding { rule, node_pool, zones, .. }) = broken else {
                continue;
            };
            let is_reported =
                finding.problem().is_some() && !checker.ignoring.borrow().covers(finding);
            for zone in zones.iter().cloned().map(Some).chain(zones.is_empty().then_some(None)) {
                let flaw = (*rule, node_pool.as_ref().map(Name::to_string), zone);
                if is_reported {
                    *reported.entry(flaw.clone()).or_default() += 1;
                }
                *all.entry(flaw).or_default() += 1;
            }
        }
        Some(Self { reported, all, report, obstacle, tried: 0, refusals: BTreeMap::new() })
    }

    pub(super) fn has_problems(&self) -> bool {
        !self.reported.is_empty()
    }

    /// The next edits to try together: the cluster's own zones with the node pools that must follow,
    /// then all the node pools at once, and then each alone.
    pub(super) fn propose(
        &mut self,
        subject: &Subject,
        editor: &Editor<'_>,
    ) -> Option<Vec<Change>> {
        if self.obstacle.is_some() || !self.has_problems() {
            return None;
        }
        let owners: BTreeSet<_> = self.reported.keys().map(|(_, owner, _)| owner).collect();
        let mut change = |owner: Option<&str>, zones: &[ZoneName]| {
            let zones = Vec::from_iter(zones.iter().map(ZoneName::to_string));
            let refuse =
                |why: NotFixable| self.refusals.insert(owner.map(str::to_owned), why.to_string());
            Change::new(subject, editor, owner, &zones).map_err(refuse).ok()
        };
        let of_cluster = self.report.cluster_zones.as_ref().and_then(|zones| change(None, zones));
        let suggestions = self.report.suggestions.iter();
        let node_pools: Vec<Change> = suggestions
            .filter_map(|node_pool| change(Some(node_pool.name.as_str()), &node_pool.zones))
            .collect();

        let with_cluster = of_cluster.as_ref().filter(|_| owners.contains(&None)).map(|leading| {
            let follows =
                |other: &&Change| other.removed.iter().any(|zone| leading.removed.contains(zone));
            Vec::from_iter([leading].into_iter().chain(node_pools.iter().filter(follows)))
        });
        let wanted =
            Vec::from_iter(node_pools.iter().filter(|change| owners.contains(&change.owner)));
        let together = (wanted.len() > 1).then(|| wanted.clone());
        let alone = wanted.iter().map(|&change| vec![change]);
        let proposal = with_cluster.into_iter().chain(together).chain(alone).nth(self.tried)?;
        Some(proposal.into_iter().cloned().collect())
    }

    /// Adopts `after`, the cluster with `changes`, if it has fewer problems and no new one.
    pub(super) fn advance(&mut self, after: Option<Self>, changes: &[Change]) -> bool {
        let why = match after {
            None => "the cluster could not be checked with other zones".to_owned(),
            Some(after) => {
                match added(&self.all, &after.all).or(added(&self.reported, &after.reported)) {
                    Some((rule, None, _)) => format!("other zones would break the rule {rule}"),
                    Some((rule, Some(name), _)) => {
                        format!("with other zones, {name} would break the rule {rule}")
                    }
                    None if after.reported == self.reported => {
                        "other zones would not solve it".to_owned()
                    }
                    None => {
                        *self = after;
                        return true;
                    }
                }
            }
        };
        self.tried += 1;
        self.refusals.extend(changes.iter().map(|change| (change.owner.clone(), why.clone())));
        false
    }

    /// Why each problem is still there.
    pub(super) fn reasons(
        &self,
        file_has_errors: bool,
    ) -> BTreeMap<(Rule, Option<String>), String> {
        let reason = |owner: &Option<String>| {
            let mut unfixed = self.report.unfixed.iter();
            let unfixed = unfixed.find(|(name, _)| Some(name.as_str()) == owner.as_deref());
            let errors = "the file has errors, and is left as it is until they are gone";
            let refusal = self.refusals.get(owner).or(unfixed.map(|(_, why)| why));
            self.obstacle
                .or(file_has_errors.then_some(errors))
                .or(refusal.map(String::as_str))
                .unwrap_or("no change to a list of zones is known to solve it")
        };
        self.reported
            .keys()
            .map(|(rule, owner, _)| ((*rule, owner.clone()), reason(owner).to_owned()))
            .collect()
    }
}

/// A flaw that `after` has more often than `before`.
fn added<'a>(before: &BTreeMap<Flaw, usize>, after: &'a BTreeMap<Flaw, usize>) -> Option<&'a Flaw> {
    after.iter().find(|(flaw, count)| before.get(*flaw) < Some(count)).map(|(flaw, _)| flaw)
}
