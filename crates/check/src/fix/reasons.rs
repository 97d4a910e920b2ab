//! Why a fix left problems, kept for the check that follows it.

use std::collections::{BTreeMap, HashMap};

use zoneplan_core::{Name, Rule};
use zoneplan_files::{File, Subject};

use crate::finding::Finding;

/// By the name of the file and the byte at which the cluster starts.
#[derive(Default)]
pub(crate) struct Reasons(HashMap<String, HashMap<usize, Left>>);

/// What a fix left in one cluster.
pub(super) struct Left {
    /// By rule and node pool.
    pub(super) reasons: BTreeMap<(Rule, Option<String>), String>,
    /// Its other problems were solved in a text that could not be saved.
    pub(super) is_unwritten: bool,
}

impl Reasons {
    pub(super) fn insert(&mut self, file: &File, start: usize, left: Left) {
        self.0.entry(file.name().to_owned()).or_default().insert(start, left);
    }

    pub(crate) fn add_to(&self, findings: &mut [Finding], subject: &Subject) {
        let in_file = self.0.get(subject.document.file().name());
        let Some(left) = in_file.and_then(|clusters| clusters.get(&start(subject))) else { return };
        for finding in findings {
            if let Some(problem) = finding.problem() {
                let key = (problem.rule, problem.node_pool.as_ref().map(Name::to_string));
                let unwritten =
                    || left.is_unwritten.then(|| "the file could not be written".into());
                finding.not_fixed = left.reasons.get(&key).cloned().or_else(unwritten);
            }
        }
    }
}

pub(super) fn start(subject: &Subject) -> usize {
    subject.document.position().map_or(0, |position| position.bytes().start)
}
