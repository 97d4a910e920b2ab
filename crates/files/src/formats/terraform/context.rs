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

    /// A resource's place: the first of `origins`, or else where the user's files make it, or else
    /// its address alone.
    pub(super) fn span<'o>(
        self,
        resource: &Resource<'_>,
        origins: impl IntoIterator<Item = &'o Origin>,
    ) -> Span {
        let instance = self.source.zip(self.instance(resource));
        let declared = instance.map(|(source, it)| Body::declarations(source.evaluator, it));
        let mut lines = Vec::from_iter(origins.into_iter().map(Origin::span));
        lines.extend(declared.iter().flatten().map(Origin::span));
        let span = lines.first().cloned().unwrap_or_else(|| Span::of_file(self.file));
        span.owned_by(Owner { address: resource.address.to_owned(), lines, is_unchanged: false })
    }

    /// The `region` or `zone` of a resource's provider. Its other arguments may be credentials.
    pub(super) fn provider_location(
        self,
        resource: &Resource<'p>,
        argument: &str,
    ) -> Option<String> {
        let written = || {
            let name = format!("provider.{}", self.plan.provider_of(resource));
            let provider = self.source?.evaluator.definition(Evaluator::ROOT, &name).ok()?;
            Some(provider.argument(argument).ok()?.known_text().ok()?.to_string())
        };
        self.plan.provider_location(resource, argument).or_else(written)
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
