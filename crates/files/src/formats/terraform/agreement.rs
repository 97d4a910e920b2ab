//! Whether a module's files are those that a plan was made from, as far as the plan shows.
//!
//! A plan has no locals, operators or functions, so it cannot prove that they are.

use std::collections::HashSet;

use hcl_edit::expr::Expression;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::address;
use super::document::{self, Module as Planned};
use super::value::{Entries, parse};
use crate::hcl::{self, Module, Value};

/// The name of something that differs. Arguments are compared only if it `may_be_edited`.
pub(super) fn difference<'a>(
    module: &Module,
    planned: &Planned<'a>,
    may_be_edited: bool,
) -> Option<String> {
    let mut differing = Vec::new();
    let mut compare = |name: String, arguments: &dyn Fn() -> Entries<'a>| {
        let is_same = match may_be_edited.then(|| module.get(&name)).flatten() {
            Some(block) => arguments().iter().all(|(key, it)| {
                block.has_blocks(key) || agrees(module, block.attributes.get(key), it)
            }),
            // A data source may be inside a `check`.
            None => module.defines(&name) || module.is_inexact || name.starts_with("data."),
        };
        differing.extend((!is_same).then_some(name));
    };
    for (name, block) in
        planned.resources.iter().filter(|(name, _)| !name.starts_with("ephemeral."))
    {
        compare(name.to_string(), &|| {
            with_repetition(block.arguments(), [block.count_expression, block.for_each_expression])
        });
    }
    for (name, call) in &planned.module_calls {
        compare(format!("module.{name}"), &|| {
            with_repetition(
                call.expressions.clone(),
                [call.count_expression, call.for_each_expression],
            )
        });
    }
    for (name, output) in &planned.outputs {
        compare(format!("output.{name}"), &|| {
            output.expression.map(|it| ("value".to_owned(), it)).into_iter().collect()
        });
    }
    let added = module.names().filter(|name| match name.split_once('.') {
        _ if module.is_inexact => false,
        Some(("module", call)) => !planned.module_calls.contains_key(call),
        Some(("data" | "local" | "output" | "provider" | "var", _)) => false,
        _ => !planned.resources.contains_key(name),
    });
    differing.into_iter().chain(added.map(str::to_owned)).min()
}

fn with_repetition<'a>(mut arguments: Entries<'a>, more: [Option<&'a RawValue>; 2]) -> Entries<'a> {
    let more = ["count", "for_each"].into_iter().zip(more);
    arguments.extend(more.filter_map(|(name, it)| Some((name.to_owned(), it?))));
    arguments
}

fn agrees(module: &Module, written: Option<&Expression>, planned: &RawValue) -> bool {
    // Nested blocks are a list, or an object that is no expression.
    let expression =
        parse::<document::Expression<'_>>(Some(planned).filter(|it| it.get().starts_with('{')));
    let Some(expression) =
        expression.filter(|it| it.constant_value.is_some() || !it.references.is_empty())
    else {
        return true;
    };
    let Some(written) = written else { return false };
    if let Some(constant) = parse::<Json>(expression.constant_value)
        && let Ok(value) = hcl::constant(written)
    {
        return Value::from_json(&constant, true).looks_like(&value) != Some(false);
    }
    // Other names are those of a `for`, or of something that a plan does not list.
    let is_defined = |steps: &Vec<String>| {
        (2..=3).any(|at| steps.get(..at).is_some_and(|it| module.defines(&it.join("."))))
    };
    let own = Vec::from_iter(hcl::references(written).into_iter().filter(is_defined));
    let listed = expression
        .references
        .iter()
        .map(|text| address::names_and_keys(text.trim_start_matches("resource.")));
    let listed = Vec::from_iter(listed.filter(is_defined));
    // A plan lists each reference with its prefixes, though not always to its end.
    let (own_starts, listed_starts) = (starts(&own), starts(&listed));
    own.iter().all(|steps| listed_starts.contains(&steps[..steps.len().min(3)]))
        && listed.iter().all(|steps| own_starts.contains(&steps[..steps.len().min(4)]))
}

fn starts(references: &[Vec<String>]) -> HashSet<&[String]> {
    references.iter().flat_map(|steps| (2..=steps.len().min(4)).map(|end| &steps[..end])).collect()
}
