//! The table of rules, for people.

use zoneplan_core::Rule;

use crate::finding::Level;

/// A line for each rule: its name, its level and what it means.
pub fn list_rules() -> String {
    let width = Rule::ALL.iter().map(|rule| rule.name().len()).max().unwrap_or_default();
    let line = |&rule| format!("{rule:width$}  {:7}  {}", Level::of(rule).word(), headline(rule));
    Rule::ALL.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// All that the table says of one rule, and how to ignore it.
pub fn explain_rule(rule: Rule) -> String {
    format!(
        "{rule} ({})\n\n{}\n\nTo leave it out, pass --ignore {rule}, or end a line of YAML with\n\
         # zoneplan: ignore[{rule}]",
        Level::of(rule).word(),
        rule.explanation()
    )
}

/// The first sentence of its explanation.
pub(crate) fn headline(rule: Rule) -> &'static str {
    rule.explanation().split_inclusive(". ").next().unwrap_or_default().trim_end()
}
