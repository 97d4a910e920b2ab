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
use crate::hcl::{self, Module};

/// The name of something that differs. Only in the user's own modules are arguments compared.
pub(super) fn difference<'a>(
    module: &Module,
    planned: &Planned<'a>,
    is_own: bool,
) -> Option<String> {
    let mut differing = Vec::new();
    let mut compare = |name: String, arguments: &dyn Fn() -> Entries<'a>| {
        let is_same = match module.get(&name) {
            Some(block) => {
                !is_own
                    || arguments().iter().all(|(key, it)| {
                        block.has_blocks(key) || agrees(module, block.attributes.get(key), it)
                    })
            }
            None => module.defines(&name) || module.is_inexact,
        };
        differing.extend((!is_same).then_some(name));
    };
    for (name, block) in
        planned.resources.iter().filter(|(name, _)| !name.starts_with("ephemeral."))
    {
        compare(name.to_string(), &|| block.arguments());
    }
    for (name, call) in &planned.module_calls {
        compare(format!("module.{name}"), &|| call.expressions.clone());
    }
    for (name, output) in &planned.outputs {
        compare(format!("output.{name}"), &|| {
            output.expression.map(|it| ("value".to_owned(), it)).into_iter().collect()
        });
    }
    let added = module.names().filter(|name| match name.split_once('.') {
        _ if module.is_inexact => false,
        Some(("module", call)) => !planned.module_calls.contains_key(call),
        Some(("data" | "local" | "output" | "var", _)) => false,
        _ => !planned.resources.contains_key(name),
    });
    differing.into_iter().chain(added.map(str::to_owned)).min()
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
        && let Some(value) = hcl::constant(written).ok().and_then(|value| value.to_json())
    {
        return constant == value;
    }
    // Other names are those of a `for`, or of something that a plan does not list.
    let is_defined = |steps: &Vec<String>| {
        (2..=3).any(|at| steps.get(..at).is_some_and(|it| module.defines(&it.join("."))))
    };
    let own = Vec::from_iter(hcl::references(written).into_iter().filter(is_defined));
    let listed = expression.references.iter().map(|text| address::names_and_keys(text));
    let listed = Vec::from_iter(listed.filter(is_defined));
    // A plan lists each reference with its prefixes, though not always to its end.
    let (own_starts, listed_starts) = (starts(&own), starts(&listed));
    own.iter().all(|steps| listed_starts.contains(&steps[..steps.len().min(3)]))
        && listed.iter().all(|steps| own_starts.contains(&steps[..steps.len().min(4)]))
}

fn starts(references: &[Vec<String>]) -> HashSet<&[String]> {
    references.iter().flat_map(|steps| (2..=steps.len().min(4)).map(|end| &steps[..end])).collect()
}
