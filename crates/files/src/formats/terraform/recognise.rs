//! Tells a plan or a state from other text, and from what people pass for one by mistake.

use serde_json::error::Category;

use super::description::FORMAT;
use super::document::{Document, TOO_DEEP, Versions};
use crate::formats::karpenter::mentions_karpenter;
use crate::limits::MODULE_DEPTH;

const SHOW_PLAN: &str = "Pass what `terraform show -json PLAN` or `tofu show -json PLAN` prints";
const SAVE_PLAN: &str = "Save the plan with `plan -out PLAN`, and pass what `terraform show -json PLAN` or `tofu show -json PLAN` prints";
const SHOW_STATE: &str = "Pass what `terraform show -json` or `tofu show -json` prints";
const SHOW_FORMAT_1: &str =
    "Upgrade zoneplan, or run `show -json PLAN` with a Terraform or OpenTofu 1.x";
const UNWRAP: &str = "Pass only what `show -json` prints, without a wrapper's log. With setup-terraform, set `terraform_wrapper: false`";

/// How `show -json` starts its one line.
const START: &str = "{\"format_version\":";

/// Why a file that is Terraform's cannot be read, and what to pass instead.
pub(super) struct Refusal(pub(super) String, pub(super) &'static str);

/// Unset if the text is none of Terraform's.
pub(super) fn parse(text: &str) -> Option<Result<Document<'_>, Refusal>> {
    let text = text.trim_start();
    if let Some((cause, remedy)) = lookalike(text) {
        return Some(Err(Refusal(cause.to_owned(), remedy)));
    }
    parse_whole(text).or_else(|| {
        let has = |word: &&str| text.contains(word);
        let is_within = ["\"terraform_version", "\"format_version"].iter().all(has)
            && (FORMAT.telling_words.iter().any(has) || mentions_karpenter(text));
        let cause = "the plan is behind other text, or inside an array or another value";
        is_within.then(|| Err(Refusal(cause.to_owned(), UNWRAP)))
    })
}

fn parse_whole(text: &str) -> Option<Result<Document<'_>, Refusal>> {
    if !text.starts_with('{') || !text.contains("\"terraform_version\"") {
        return None;
    }
    let parsed = Document::parse(text);
    // Another major version may have another shape.
    let versions = match parsed {
        Ok(Document { format_version, terraform_version, .. }) => {
            Some(Versions { format_version, terraform_version })
        }
        Err(_) => serde_json::from_str(text).ok(),
    };
    let Some(Versions { format_version, terraform_version }) = versions else {
        let error = parsed.err().filter(|_| text.contains("\"format_version\""))?;
        return Some(Err(malformed(&error)));
    };
    terraform_version?;
    Some(match format_version.and_then(|version| version.split('.').next()) {
        Some("0" | "1") => parsed.map_err(|error| malformed(&error)),
        Some(_) => Err(Refusal("the plan is in a later format than 1".to_owned(), SHOW_FORMAT_1)),
        None if text.contains("\"lineage\"") => {
            Err(Refusal("this is a raw state file".to_owned(), SHOW_STATE))
        }
        // Other files name a version too, such as a `.tfvars.json`.
        None => return None,
    })
}

/// What people pass for a plan that is none.
fn lookalike(text: &str) -> Option<(&'static str, &'static str)> {
    let first_line = &text[..text.floor_char_boundary(4096)].lines().next()?;
    let is_log = first_line.starts_with("{\"@") && first_line.contains(".ui\"");
    let starts_plan =
        |line: &str| line.starts_with(START) && line.contains("\"terraform_version\"");
    if text.starts_with("PK\u{3}\u{4}") && text.contains("tfplan") {
        Some(("this is a binary plan", SHOW_PLAN))
    } else if is_log {
        Some(("this is the log of `plan -json`, which has no resources' values", SAVE_PLAN))
    } else if !text.starts_with(START) && text.lines().any(starts_plan) {
        Some(("the plan has other text before it", UNWRAP))
    } else {
        None
    }
}

/// The parser's own message may quote a value, which may be a secret.
fn malformed(error: &serde_json::Error) -> Refusal {
    if error.to_string().starts_with(TOO_DEEP) {
        let cause = format!("the plan's modules nest deeper than the limit of {MODULE_DEPTH}");
        return Refusal(cause, "Call fewer modules from each other");
    }
    let what = match error.classify() {
        Category::Eof => "ends early",
        Category::Data => "has a value of the wrong type",
        Category::Syntax | Category::Io => "is not one JSON document",
    };
    let (line, column) = (error.line(), error.column());
    Refusal(format!("the plan {what}, at line {line}, column {column}"), SHOW_PLAN)
}
