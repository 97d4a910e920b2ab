//! A plan, and its source if that is read: what an unknown value is, and where a value is written.

use std::sync::Arc;

use serde_json::value::RawValue;
use typed_arena::Arena;

use super::address::Step;
use super::plan::{Plan, Resource};
use super::source::Sourced;
use crate::file::{File, Owner, Span};
use crate::hcl::{Body, Evaluator, Handle, Kind, Origin, Text, Value};

#[derive(Clone, Copy)]
pub(super) struct Context<'p> {
    pub(super) plan: &'p Plan<'p>,
    /// The plan's own, without its text.
    pub(super) file: &'p Arc<File>,
    pub(super) source: Option<Evaluation<'p>>,
}

#[derive(Clone, Copy)]
pub(super) struct Evaluation<'p> {
    pub(super) sourced: &'p Sourced<'p>,
    pub(super) evaluator: &'p Evaluator<'p>,
    /// Values from the source, in the form that the plan's have.
    pub(super) filled: &'p Arena<Box<RawValue>>,
}

impl<'p> Context<'p> {
    /// A resource as it is written.
    pub(super) fn body(self, resource: &Resource<'_>) -> Option<Body<'p>> {
        self.source?.evaluator.body(self.instance(resource)?).ok()
    }

    /// The resource of a `kind` whose ID a value is.
    pub(super) fn identified(self, value: &Value, kind: &'p str) -> Option<&'p Resource<'p>> {
        let Kind::Text(Text::Id { of, .. }) = value.kind else { return None };
        self.plan.at(kind, &self.source?.evaluator.address(of))
    }

    /// A resource's place: `origin`, or else where the user's files make it, or else its address.
    pub(super) fn span(self, resource: &Resource<'_>, origin: Option<&Origin>) -> Span {
        let instance = self.source.zip(self.instance(resource));
        let origins = instance.map(|(source, it)| Body::declarations(source.evaluator, it));
        let declarations = Vec::from_iter(origins.iter().flatten().map(Origin::span));
        let span = origin.map(Origin::span).or_else(|| declarations.first().cloned());
        let owner =
            Owner { address: resource.address.to_owned(), declarations, is_unchanged: false };
        span.unwrap_or_else(|| Span::of_file(self.file)).owned_by(owner)
    }

    fn instance(self, resource: &Resource<'_>) -> Option<Handle> {
        let evaluator = self.source?.evaluator;
        let child = |module, kind: &str, Step { name, key }: &Step| {
            let key = serde_json::from_str(key.as_deref().unwrap_or("null")).ok()?;
            evaluator.child(module, &format!("{kind}.{name}"), Value::from_json(&key, true)).ok()
        };
        let module = resource
            .modules
            .iter()
            .try_fold(Evaluator::ROOT, |it, call| child(it, "module", call))?;
        let mode = if resource.is_data { "data." } else { "" };
        child(module, &format!("{mode}{}", resource.kind), &resource.name)
    }
}
