//! What was not checked, as one line of the summary for each cause.

use zoneplan_core::{Excuse, Rule};

use super::printed::{Printed, plain_path, sentences};
use crate::finding::{Finding, Level};

/// The causes past these most likely quote a file, and would bury the rest.
const MOST_CAUSES: usize = 50;

#[derive(Default)]
pub(super) struct Unchecked(Vec<Cause>);

struct Cause {
    rule: Rule,
    why: String,
    /// The place and the words of its first notice.
    first: String,
    count: usize,
}

impl Unchecked {
    /// Counts a finding instead of having it printed, if it only says that something was not checked.
    pub(super) fn take(&mut self, finding: &Finding) -> bool {
        let notice = finding.of_rule().filter(|_| finding.level == Level::Notice);
        let Some(notice) = notice.filter(|notice| notice.rule.is_unchecked()) else { return false };
        // The summary has a line of its own on how to turn that on.
        if notice.excuse == Some(Excuse::CheckIsOff) {
            return true;
        }
        let (rule, why, is_full) = (notice.rule, notice.why(), self.0.len() >= MOST_CAUSES);
        match self.0.iter_mut().rfind(|cause| cause.rule == rule && (is_full || cause.why == why)) {
            Some(cause) => cause.count += 1,
            None => {
                let place =
                    finding.span.iter().map(|span| format!("{}:", plain_path(&span.to_string())));
                let first = Vec::from_iter(place.chain(sentences(finding))).join(" ");
                self.0.push(Cause { rule, why: why.to_owned(), first, count: 1 });
            }
        }
        true
    }

    pub(super) fn lines(&self, to: &Printed) -> String {
        let line = |Cause { rule, first, count, .. }: &Cause| {
            let times =
                if *count == 1 { "once".to_owned() } else { format!("{count} times, first") };
            format!("Not checked ({rule}) {times} at {}\n", to.one_line(first))
        };
        let has_more = self.0.iter().any(|cause| cause.count > 1);
        String::from_iter(self.0.iter().map(line))
            + if has_more { "--verbose lists each.\n" } else { "" }
    }
}
