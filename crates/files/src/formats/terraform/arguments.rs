//! A resource's values beside the way they are written, which tells what an unknown one means.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::document::ResourceBlock;
use super::plan::{Plan, Resource, Side};
use super::trace::{self, Trace};
use super::value::{Attribute, Block, Entries, Hidden, parse};

/// The arguments of a resource, or of a block inside one, before or after the plan.
#[derive(Clone)]
pub(super) struct Arguments<'p> {
    pub(super) plan: &'p Plan<'p>,
    pub(super) resource: &'p Resource<'p>,
    pub(super) side: Side,
    /// They are a block's, and not the resource's own.
    pub(super) is_nested: bool,
    values: Block<'p>,
    /// Unset if the plan does not show how they are written, as for a `dynamic` block.
    expressions: Option<Entries<'p>>,
    /// What a check needed and could not read, here or in any block reached from here.
    hidden: Rc<RefCell<BTreeMap<&'static str, Hidden>>>,
}

impl<'p> Arguments<'p> {
    /// Unset if the resource does not exist on that side.
    pub(super) fn of(plan: &'p Plan<'p>, resource: &'p Resource<'p>, side: Side) -> Option<Self> {
        let (values, hidden) = (resource.at(side)?, Rc::default());
        let expressions = plan.block_of(resource).map(ResourceBlock::arguments);
        Some(Self { plan, resource, side, is_nested: false, values, expressions, hidden })
    }

    /// Those of a resource that this one uses, such as its launch template.
    pub(super) fn of_other(&self, resource: &'p Resource<'p>, side: Side) -> Option<Self> {
        Some(Self { hidden: self.hidden.clone(), ..Self::of(self.plan, resource, side)? })
    }

    /// An argument without which nothing is lost, or whose absence the check reports itself.
    pub(super) fn get(&self, key: &'static str) -> Attribute<'p> {
        self.values.get(key)
    }

    /// An argument that the check is less without, so that it is reported if it is hidden.
    pub(super) fn needed(&self, key: &'static str) -> Attribute<'p> {
        let attribute = self.get(key);
        if let Err(hidden) = attribute.texts()
            && !self.is_left_out(key)
        {
            self.hidden.borrow_mut().insert(key, hidden);
        }
        attribute
    }

    /// A value that the cloud will choose is unknown too, but has no expression.
    pub(super) fn is_left_out(&self, key: &'static str) -> bool {
        self.get(key).hidden() == Some(Hidden::Unknown)
            && self.expressions.as_ref().is_some_and(|written| !written.contains_key(key))
    }

    pub(super) fn is_set(&self) -> bool {
        self.values.is_set()
    }

    pub(super) fn block(&self, key: &'static str) -> Self {
        self.nested(key, 0, self.values.block(key))
    }

    pub(super) fn blocks(&self, key: &'static str) -> Vec<Self> {
        let blocks = self.values.blocks(key).enumerate();
        blocks.map(|(index, values)| self.nested(key, index, values)).collect()
    }

    fn nested(&self, key: &str, index: usize, values: Block<'p>) -> Self {
        let expressions = self.expressions.as_ref().and_then(|written| match written.get(key) {
            Some(blocks) => parse::<Vec<Entries<'p>>>(Some(blocks))?.into_iter().nth(index),
            None => self.values.get(key).entries().is_empty().then(Entries::new),
        });
        Self { is_nested: true, values, expressions, hidden: self.hidden.clone(), ..*self }
    }

    pub(super) fn references(&self, key: &'static str) -> Vec<String> {
        trace::references(self.expressions.as_ref().and_then(|written| written.get(key).copied()))
    }

    /// The resources of a `kind` that an argument's value can come from.
    pub(super) fn trace(&self, key: &'static str, kind: &'static str) -> Trace<'p> {
        trace::trace(self.plan, self.resource, self.references(key), kind)
    }

    /// The one resource of a `kind` that an argument stands for, by its value or else by reference.
    pub(super) fn target(&self, key: &'static str, kind: &'static str) -> Option<&'p Resource<'p>> {
        let (plan, Trace { found, is_open, .. }) = (self.plan, self.trace(key, kind));
        let Some(text) = self.get(key).text() else {
            let is_certain = found.len() == 1 && !is_open && self.get(key).hidden().is_some();
            return is_certain.then(|| found[0]);
        };
        // One name may be in use in several accounts and regions.
        let region = self.resource.latest().get("region").text();
        let is_traced =
            |other: &Resource<'_>| found.iter().any(|traced| traced.address == other.address);
        plan.called(kind, &text)
            .filter(|other| {
                let is_beside = plan.provider_of(other) == plan.provider_of(self.resource)
                    && other.latest().get("region").text() == region;
                is_beside || is_traced(other)
            })
            .min_by_key(|other| (other.is_data, !is_traced(other)))
    }

    /// The needed arguments that could not be read for this reason.
    pub(super) fn hidden(&self, why: Hidden) -> Vec<&'static str> {
        self.hidden.borrow().iter().filter(|(_, it)| **it == why).map(|(key, _)| *key).collect()
    }
}
