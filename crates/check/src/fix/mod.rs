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
use zoneplan_core::CheckReport;
use zoneplan_files::{Editor, File, Found, Readers, Subject};

use crate::checker::Checker;
use crate::finding::Level;
use crate::outcome::{About, Outcome};
use crate::output::plain_path;

/// The fix of one file. Save its [`new_text`](Self::new_text), and then [`finish`](Self::finish).
pub struct Fix<'a> {
    checker: &'a Checker,
    original: Arc<File>,
    /// With the changes that have helped.
    latest: Arc<File>,
    has_errors: bool,
    /// Those that had problems, by their index among what the file holds.
    clusters: BTreeMap<usize, Progress>,
}

/// How far a cluster has come.
struct Progress {
    attempt: Attempt,
    changes: Vec<Change>,
    /// Where it starts in the original text, and in the latest.
    starts: [usize; 2],
}

impl<'a> Fix<'a> {
    /// Tries changes until no cluster has a proposal left. `judge` gives nothing if it fails.
    pub async fn find(
        checker: &'a Checker,
        file: &Arc<File>,
        judge: impl AsyncFn(&Subject) -> Option<CheckReport>,
    ) -> Self {
        let mut has_errors = !checker.open(file).findings.is_empty();
        let mut clusters = BTreeMap::new();
        for (index, found) in Readers::new(checker.options.reading.clone()).read(file).enumerate() {
            has_errors |= matches!(found, Found::Error(_));
            if let Found::Subject(subject) = &found
                && let Some(attempt) = Attempt::judged(checker, subject, &judge).await
                && attempt.has_problems()
            {
                let starts = [start(subject); 2];
                clusters.insert(index, Progress { attempt, changes: Vec::new(), starts });
            }
        }
        let mut fix =
            Self { checker, original: file.clone(), latest: file.clone(), has_errors, clusters };
        if !has_errors && !fix.clusters.is_empty() {
            while fix.trial(&judge).await {}
        }
        fix
    }

    /// Judges the text with each cluster's next proposal, and keeps those that help. False if there is none.
    async fn trial(&mut self, judge: impl AsyncFn(&Subject) -> Option<CheckReport>) -> bool {
        let (checker, file) = (self.checker, self.latest.clone());
        let (editor, mut proposals) = (Editor::for_file(&file), BTreeMap::new());
        for (index, found) in Readers::new(checker.options.reading.clone()).read(&file).enumerate()
        {
            if let (Found::Subject(subject), Some(cluster)) = (found, self.clusters.get_mut(&index))
            {
                cluster.starts[1] = start(&subject);
                let proposal = cluster.attempt.propose(&subject, &editor);
                proposals.extend(proposal.map(|changes| (index, changes)));
            }
        }
        if proposals.is_empty() {
            return false;
        }
        let trial = self.edited(&editor, proposals.values().flatten());
        // Taking out a zone's line moves the comments below it.
        checker.ignoring.borrow_mut().read_comments(&trial);

        let mut helpful = Vec::new();
        for (index, found) in Readers::new(checker.options.reading.clone()).read(&trial).enumerate()
        {
            let Some(changes) = proposals.remove(&index) else { continue };
            let after = match &found {
                Found::Subject(subject) => Attempt::judged(checker, subject, &judge).await,
                _ => None,
            };
            if let Some(cluster) = self.clusters.get_mut(&index)
                && cluster.attempt.advance(after, &changes)
            {
                cluster.changes.extend_from_slice(&changes);
                helpful.extend(changes);
            }
        }
        if !helpful.is_empty() {
            self.latest = self.edited(&editor, &helpful);
        }
        true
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
