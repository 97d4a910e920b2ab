//! The rules that a run leaves out: everywhere, or where a comment says so.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use zoneplan_core::Rule;
use zoneplan_files::{File, Ignore, Span};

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

    /// Takes in comments, and gives an error for each name in them that is no rule's.
    pub(crate) fn add(&mut self, comments: &[Ignore]) -> Vec<Finding> {
        let mut errors = Vec::new();
        for comment in comments {
            let ignored = self.by_comment.entry(comment.span.file().name().to_owned()).or_default();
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
        errors
    }

    /// The same for all the comments of a file, in the place of those that it had before a fix.
    pub(crate) fn read_comments(&mut self, file: &Arc<File>) -> Vec<Finding> {
        self.by_comment.remove(file.name());
        self.add(&zoneplan_files::ignores(file))
    }

    /// A comment on a resource covers its values, wherever those are written.
    pub(crate) fn covers(&self, finding: &Finding) -> bool {
        let Some(rule) = finding.rule() else { return false };
        let related = finding.related.iter().map(|(span, _)| span);
        let owners = finding.span.iter().chain(related).filter_map(Span::owner);
        let own =
            owners.filter(|it| Some(&*it.address) == finding.span.as_ref().and_then(Span::address));
        let mut spans = finding.span.iter().chain(own.flat_map(|owner| &owner.lines));
        let comment = |span: &Span| {
            self.by_comment.get(span.file().name())?.get(&(rule, span.position()?.line_of_use()))
        };
        self.everywhere.contains(&rule) || spans.any(|span| comment(span).is_some())
    }
}
