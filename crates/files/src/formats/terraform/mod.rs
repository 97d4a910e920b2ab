//! What `terraform show -json` and `tofu show -json` print for a plan or a state.
//!
//! A plan holds secrets in the clear, so nothing of it is quoted. Findings are at resources'
//! addresses, and with the source at lines too.

mod address;
mod agreement;
mod aks;
mod arguments;
mod aws;
mod clusters;
mod context;
mod description;
mod document;
mod fields;
mod gke;
mod instances;
mod manifests;
mod plan;
mod source;
mod stacks;
mod trace;
mod value;

use std::sync::Arc;

use clusters::Clusters;
use context::{Context, Evaluation};
use document::{Document, TOO_DEEP, Versions};
use plan::{Plan, Side};
use serde_json::error::Category;
use source::Sourced;
pub(crate) use stacks::Stacks;
use typed_arena::Arena;
use value::Block;
use zoneplan_core::Rule;

use crate::builder::ClusterBuilder;
use crate::file::{File, Span};
use crate::format::Options;
use crate::hcl::Evaluator;
use crate::limits::{MODULE_DEPTH, SOURCE_STEPS};
use crate::subject::{Found, ReadError, ReadNotice};
pub(super) use description::FORMAT;

const SHOW_PLAN: &str = "Pass what `terraform show -json PLAN` or `tofu show -json PLAN` prints";
const SAVE_PLAN: &str = "Save the plan with `plan -out PLAN`, and pass what `terraform show -json PLAN` or `tofu show -json PLAN` prints";
const SHOW_STATE: &str = "Pass what `terraform show -json` or `tofu show -json` prints";
const SHOW_FORMAT_1: &str =
    "Upgrade zoneplan, or run `show -json PLAN` with a Terraform or OpenTofu 1.x";
const NAME_SOURCE: &str = "Pass --source with the file that `plan -out` wrote";
const UNWRAP: &str = "Pass only what `show -json` prints, without a wrapper's log. With setup-terraform, set `terraform_wrapper: false`";

/// How `show -json` starts its one line.
const START: &str = "{\"format_version\":";

/// Why a file that is Terraform's cannot be read, and what to pass instead.
struct Refusal(String, &'static str);

/// What a plan or a state holds.
#[derive(Default)]
pub(crate) struct Read {
    pub(crate) found: Vec<Found>,
    /// Documents for the other readers.
    pub(crate) manifests: Vec<Arc<File>>,
    /// Their region, if the plan tells it.
    pub(crate) region: Option<String>,
    clusters: Vec<ClusterBuilder>,
}

/// Unset if the file is none of Terraform's.
pub(crate) fn read(file: &Arc<File>, options: &Options, stacks: &mut Stacks) -> Option<Read> {
    let error = |Refusal(cause, remedy)| {
        Found::Error(ReadError {
            cause,
            remedy: Some(remedy.to_owned()),
            span: Span::of_file(file),
        })
    };
    let document = match parse(file.text())? {
        Ok(document) => document,
        Err(refusal) => return Some(Read { found: vec![error(refusal)], ..Read::default() }),
    };
    let plan =
        Plan::new(&document, &[aws::KINDS, aks::KINDS, gke::KINDS, manifests::KINDS].concat());
    // What is found may be kept until the run ends, and must not keep the plan's text.
    let context =
        Context { plan: &plan, file: &Arc::new(File::new(file.name(), "")), source: None };
    let mut read = with_source(context, file, options);

    if document.errored {
        let cause = "planning failed, so the plan lacks some of its resources".to_owned();
        read.found.push(error(Refusal(cause, "Fix what `plan` reported, and plan again")));
    } else if document.complete == Some(false) {
        let cause = "The plan leaves some resources for later, and those were not checked";
        read.found.push(Found::Notice(ReadNotice::new(
            Rule::HiddenInPlan,
            Span::of_file(file),
            cause,
        )));
    }
    for (kind, planned) in
        [(aws::SUBNET, aws::planned as fn(&Block<'_>) -> _), (aks::SUBNET, aks::planned)]
    {
        for (resource, values) in plan.all(kind).filter_map(|it| Some((it, it.at(Side::After)?))) {
            let zone_id = values.get("availability_zone_id").text();
            stacks.add_subnet(planned(&values), zone_id, context.span(resource, None));
        }
    }
    if read.is_empty() {
        read.found.push(Found::Skipped);
    }
    read.found.extend(read.clusters.drain(..).filter_map(|cluster| stacks.offer(cluster)));
    Some(read)
}

impl Read {
    fn of(context: Context<'_>, options: &Options) -> Self {
        let mut clusters = Clusters::new(context, options);
        aws::read(&mut clusters);
        aks::read(&mut clusters);
        gke::read(&mut clusters);
        let (manifests, mut found) = manifests::read(context);
        found.extend(clusters.notices.drain(..).map(Found::Notice));
        let clusters =
            Vec::from_iter(clusters.finish().filter_map(|cluster| {
                cluster.map_err(|error| found.push(Found::Error(error))).ok()
            }));
        let mut regions = clusters.iter().map(|cluster| &cluster.request.region);
        let region = regions.next().filter(|first| regions.all(|other| other == *first)).cloned();
        Self { found, manifests, region, clusters }
    }

    fn is_empty(&self) -> bool {
        self.found.is_empty() && self.manifests.is_empty() && self.clusters.is_empty()
    }
}

/// Reads a plan with the first source that agrees with it, or else with none, and says which.
fn with_source(context: Context<'_>, file: &File, options: &Options) -> Read {
    let Some(sources) = options.sources.as_ref().filter(|_| context.plan.document.values.is_none())
    else {
        return Read::of(context, options);
    };
    let mut objections = Vec::new();
    for source in sources.of(file) {
        let (sourced, filled) = (&Sourced::new(context.plan, &*source, aws::derive), &Arena::new());
        let evaluator = &Evaluator::new(sourced, SOURCE_STEPS + file.text().len());
        let source_name = source.name();
        let mut read = Read::of(
            Context { source: Some(Evaluation { sourced, evaluator, filled }), ..context },
            options,
        );
        if read.is_empty() {
            return read;
        } else if let Some(objection) = sourced.objection() {
            objections.push(format!("not {source_name}, where {objection}"));
            continue;
        }
        let mut remarks = vec![format!("Read the source of {} in {source_name}.", file.name())];
        remarks.extend(
            sourced
                .unread()
                .iter()
                .map(|it| format!("Did not read {it}, so what it defines is unknown.")),
        );
        if evaluator.budget.is_exceeded() {
            remarks.push(
                "Its source reached the limit of depth or steps, so some values are unknown."
                    .to_owned(),
            );
        }
        read.found.splice(
            ..0,
            [Found::Ignores(sourced.ignores())]
                .into_iter()
                .chain(remarks.into_iter().map(Found::Remark)),
        );
        return read;
    }
    let mut read = Read::of(context, options);
    if !read.is_empty() {
        let cause = format!("No source of {} was read: {}", file.name(), objections.join("; "));
        read.found.push(match sources.are_named() {
            true => Found::Notice(
                ReadNotice::new(Rule::HiddenInPlan, Span::of_file(context.file), cause)
                    .remedy(NAME_SOURCE),
            ),
            false => Found::Remark(format!("{cause}. {NAME_SOURCE}.")),
        });
    }
    read
}

/// Unset if the text is none of Terraform's.
fn parse(text: &str) -> Option<Result<Document<'_>, Refusal>> {
    let text = text.trim_start();
    if let Some((cause, remedy)) = lookalike(text) {
        return Some(Err(Refusal(cause.to_owned(), remedy)));
    }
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
