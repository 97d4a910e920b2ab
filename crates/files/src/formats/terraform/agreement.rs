//! Whether a module's files are those that a plan was made from, as far as the plan shows.
//!
//! A plan has no locals, operators or functions, so it cannot prove that they are.

use hcl_edit::expr::Expression;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::address;
use super::document::{self, Module as Planned};
use super::trace;
use super::value::{Entries, parse};
use crate::hcl::{self, Module};

/// The name of something that differs. Only in the user's own modules are arguments compared.
pub(super) fn difference(module: &Module, planned: &Planned<'_>, is_own: bool) -> Option<String> {
    let resources = planned.resources.iter().filter(|(name, _)| name.matches('.').count() == 1);
    let resources =
        resources.map(|(name, block)| (name.to_string(), is_own.then(|| block.arguments())));
    let calls = planned.module_calls.iter();
    let calls = calls
        .map(|(name, call)| (format!("module.{name}"), is_own.then(|| call.expressions.clone())));
    let outputs = planned.outputs.iter().map(|(name, output)| {
        let value = output.expression.map(|expression| ("value".to_owned(), expression));
        (format!("output.{name}"), is_own.then(|| Entries::from_iter(value)))
    });
    let changed =
        resources.chain(calls).chain(outputs).filter(|(name, arguments)| match module.get(name) {
            Some(block) => {
                arguments.iter().flatten().any(|(key, &planned)| match block.attributes.get(key) {
                    Some(written) => !agrees(module, written, planned),
                    // A nested block is a list, or for some providers an object of arguments.
                    None => parse::<document::Expression<'_>>(Some(planned))
                        .is_some_and(|it| it.is_given()),
                })
            }
            None => !module.defines(name) && !module.is_inexact,
        });
    let added = module.names().filter(|name| match name.split_once('.') {
        _ if module.is_inexact => false,
        Some(("module", call)) => !planned.module_calls.contains_key(call),
        Some(("data" | "local" | "output" | "var", _)) => false,
        _ => !planned.resources.contains_key(name),
    });
    changed.map(|(name, _)| name).chain(added.map(str::to_owned)).min()
}

fn agrees(module: &Module, written: &Expression, planned: &RawValue) -> bool {
    let Some(expression) = parse::<document::Expression<'_>>(Some(planned)) else { return true };
    if let Some(constant) = parse::<Json>(expression.constant_value)
        && let Some(value) = hcl::constant(written).ok().and_then(|value| value.to_json())
    {
        return constant == value;
    }
    // Other names are those of a `for`, or of something that a plan does not list.
    let is_defined = |steps: &Vec<String>| {
        (2..=3).any(|at| steps.get(..at).is_some_and(|it| module.defines(&it.join("."))))
    };
    let own = Vec::from_iter(hcl::references(written).into_iter().filter(is_defined));
    let listed =
        trace::references(Some(planned)).into_iter().map(|text| address::names_and_keys(&text));
    let listed = Vec::from_iter(listed.filter(is_defined));
    let all_in = |some: &[Vec<String>], others: &[Vec<String>]| {
        some.iter()
            .all(|one| others.iter().any(|other| one.starts_with(other) || other.starts_with(one)))
    };
    own.len().max(listed.len()) > COMPARED_REFERENCES
        || (all_in(&own, &listed) && all_in(&listed, &own))
}

/// Each is compared with each other.
const COMPARED_REFERENCES: usize = 1_000;
