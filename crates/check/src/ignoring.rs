//! The rules that a run leaves out: everywhere, or where a comment says so.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use zoneplan_core::Rule;
use zoneplan_files::File;

use crate::finding::Finding;

pub(crate) struct Ignoring {
    everywhere: Vec<Rule>,
    /// By the file's name, each rule with each line on which it is ignored.
    by_comment: HashMap<String, HashSet<(Rule, u32)>>,
}

impl Ignoring {
    pub(crate) fn new(everywhere: Vec<Rule>) -> Self {
        Self { everywhere, by_comment: HashMap::new() }
    }

    /// Takes in a file's comments, and gives an error for each name in them that is no rule's.
    pub(crate) fn read_comments(&mut self, file: &Arc<File>) -> Vec<Finding> {
        let (mut ignored, mut errors) = (HashSet::new(), Vec::new());
        for comment in zoneplan_files::ignores(file) {
            let error = |cause, remedy| Finding::error(&comment.span, cause, remedy);
            if comment.rules.is_empty() {
                let form = "Write it as `# zoneplan: ignore[RULE, ...]`";
                errors.push(error("the comment names no rule".into(), Some(form)));
            }
            for name in &comment.rules {
                match name.parse::<Rule>() {
                    Ok(rule) => ignored.extend(comment.lines.clone().map(|line| (rule, line))),
                    Err(unknown) => errors.push(error(unknown.to_string(), None)),
                }
            }
        }
        self.by_comment.insert(file.name().to_owned(), ignored);
        errors
    }

    pub(crate) fn covers(&self, finding: &Finding) -> bool {
        let Some(rule) = finding.rule() else { return false };
        let by_comment = || {
            let (span, (line, _)) = finding.span.as_ref().zip(finding.line_and_column())?;
            self.by_comment.get(span.file().name())?.get(&(rule, line))
        };
        self.everywhere.contains(&rule) || by_comment().is_some()
    }
}
