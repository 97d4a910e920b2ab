//! `--fix`: writes zones that work into a file's text, where checking again shows that they do.
//!
//! Each trial holds one proposal for every cluster that has any left. So a file is read a few
//! times, and not once for each of its clusters.

mod attempt;
mod change;
mod reasons;

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use attempt::Attempt;
use change::Change;
pub(crate) use reasons::Reasons;
use reasons::{Left, start};
use similar::TextDiff;
use zoneplan_core::{CheckReport, Rule, State};
use zoneplan_files::{Editor, File, Found, Readers, Subject};

use crate::checker::Checker;
use crate::finding::{Finding, Level};
use crate::outcome::{About, Outcome};
use crate::output::plain_path;

/// The fix of one file. For each [`next_trial`](Self::next_trial), read its text, judge what the
/// fix [`wants`](Self::wants), and [`record`](Self::record) everything. Then save its
/// [`new_text`](Self::new_text) and [`finish`](Self::finish).
pub struct Fix<'a> {
    checker: &'a Checker,
    original: Arc<File>,
    /// With the changes that have helped, apart from those of the trial under way.
    latest: Arc<File>,
    /// The first trial is the file as it is.
    trials: usize,
    has_errors: bool,
    /// Those that had problems, by their index among what the file holds.
    clusters: BTreeMap<usize, Progress>,
    /// The changes that the trial under way makes to each of them.
    proposals: BTreeMap<usize, Vec<Change>>,
    helpful: Vec<Change>,
}

/// How far a cluster has come.
struct Progress {
    attempt: Attempt,
    changes: Vec<Change>,
    /// Where it starts in the original text, and in the latest.
    starts: [usize; 2],
}

impl<'a> Fix<'a> {
    /// A fix that has tried nothing yet.
    pub fn new(checker: &'a Checker, file: &Arc<File>) -> Self {
        Self {
            checker,
            original: file.clone(),
            latest: file.clone(),
            trials: 0,
            has_errors: !checker.open(file).findings.is_empty(),
            clusters: BTreeMap::new(),
            proposals: BTreeMap::new(),
            helpful: Vec::new(),
        }
    }

    /// The next text to judge. Unset once no cluster has a proposal left.
    pub fn next_trial(&mut self) -> Option<Arc<File>> {
        self.trials += 1;
        if self.trials == 1 {
            return Some(self.original.clone());
        }
        if self.has_errors || self.clusters.is_empty() {
            return None;
        }
        if !self.helpful.is_empty() {
            self.latest = self.edited(&Editor::for_file(&self.latest), &self.helpful);
        }
        self.helpful.clear();
        self.proposals.clear();

        let editor = Editor::for_file(&self.latest);
        let mut readers = Readers::new(self.checker.options.reading.clone());
        for (index, found) in readers.read(&self.latest).enumerate() {
            if let (Found::Subject(subject), Some(cluster)) = (found, self.clusters.get_mut(&index))
            {
                cluster.starts[1] = start(&subject);
                let proposal = cluster.attempt.propose(&subject, &editor);
                self.proposals.extend(proposal.map(|changes| (index, changes)));
            }
        }
        self.proposals.first_key_value()?;
        let trial = self.edited(&editor, self.proposals.values().flatten());
        // Taking out a zone's line moves the comments below it.
        self.checker.ignoring.borrow_mut().read_comments(&trial);
        Some(trial)
    }

    /// The cluster to judge, if what the trial holds at `index` is one that matters.
    pub fn wants<'f>(&self, index: usize, found: &'f Found) -> Option<&'f Subject> {
        let Found::Subject(subject) = found else { return None };
        let is_on_trial = self.trials == 1 || self.proposals.contains_key(&index);
        (is_on_trial && subject.cluster().is_some()).then_some(subject)
    }

    /// Takes in what the trial holds at `index`, with its report if it was judged.
    pub fn record(&mut self, index: usize, found: &Found, report: Option<CheckReport>) {
        let judged = self.wants(index, found).zip(report);
        let after = judged.map(|(subject, report)| (self.attempt(subject, report), start(subject)));
        if self.trials == 1 {
            self.has_errors |= matches!(found, Found::Error(_));
            if let Some((attempt, start)) = after.filter(|(attempt, _)| attempt.has_problems()) {
                let progress = Progress { attempt, changes: Vec::new(), starts: [start; 2] };
                self.clusters.insert(index, progress);
            }
        } else if let Some(changes) = self.proposals.remove(&index)
            && let Some(cluster) = self.clusters.get_mut(&index)
            && cluster.attempt.advance(after.map(|(attempt, _)| attempt), &changes)
        {
            cluster.changes.extend_from_slice(&changes);
            self.helpful.extend(changes);
        }
    }

    /// The text with every change that helps. Unset if none does.
    pub fn new_text(&self) -> Option<&str> {
        Some(self.latest.text()).filter(|new| *new != self.original.text())
    }

    /// Says what was changed. A later check of the file says why each remaining problem was left.
    pub fn finish(self, saved: io::Result<()>) -> Outcome {
        let is_written = saved.is_ok() && !self.checker.options.dry_run;
        let level = if is_written { Level::Fixed } else { Level::WouldFix };
        let (mut findings, mut reasons) = (Vec::new(), self.checker.reasons.borrow_mut());
        for Progress { attempt, changes, starts } in self.clusters.into_values() {
            let is_unwritten = saved.is_err() && !changes.is_empty();
            let left = Left { reasons: attempt.reasons(self.has_errors), is_unwritten };
            reasons.insert(&self.original, starts[usize::from(is_written)], left);
            findings.extend(changes.iter().map(|change| change.finding(level)));
        }
        let name = self.original.name();
        match saved {
            Ok(()) => Outcome::new(About::Other, findings),
            Err(error) => Outcome::error(format_args!("{name} cannot be fixed: {error}")),
        }
    }

    fn edited<'c>(
        &self,
        editor: &Editor<'_>,
        changes: impl IntoIterator<Item = &'c Change>,
    ) -> Arc<File> {
        let edits = changes.into_iter().map(|change| change.edit.clone());
        Arc::new(File::new(self.original.name(), editor.apply(edits)))
    }

    fn attempt(&self, subject: &Subject, mut report: CheckReport) -> Attempt {
        let (checker, findings) = (self.checker, Finding::take_all(&mut report, subject));
        let stage = subject.cluster().map(|cluster| checker.stage(subject, &cluster.request));
        let goes_by_name = report.passed_by_name > 0
            || findings.iter().any(|finding| finding.rule() == Some(Rule::DependsOnZoneNames));
        let obstacle = if stage == Some(State::Running) {
            Some("the cluster is running, and its node pools cannot change their zones")
        } else {
            let lacks_ids = goes_by_name && !checker.options.zone_ids.is_empty();
            lacks_ids.then_some("--zone-ids does not list the zones of its region")
        };
        Attempt::new(&findings, &checker.ignoring.borrow(), report, obstacle)
    }
}

/// A unified diff between two texts of a file, as `git apply` takes it.
pub fn diff(name: &str, old: &str, new: &str) -> String {
    let [before, after] = ["a", "b"].map(|side| {
        let path = format!("{side}/{}", plain_path(name).trim_start_matches('/'));
        // git reads a quoted name with these escapes, and none can then start a line of its own.
        if path.contains(['\n', '\r', '\t', '"', '\\']) { format!("{path:?}") } else { path }
    });
    TextDiff::from_lines(old, new).unified_diff().header(&before, &after).to_string()
}
