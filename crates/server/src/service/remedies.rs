//! From the core's remedies to the API's, whose edits are a JSON Patch (RFC 6902).

use heck::ToLowerCamelCase;
use prost_types::value::Kind;
use prost_types::{ListValue, Struct};
use zoneplan_core::{Edit, Remedy, Step, Value};

use crate::api;

/// Remarks and conditions are no ways out, so only a finding's message has those.
pub(super) fn of(remedies: &[Remedy]) -> Vec<api::Remedy> {
    let convert = |remedy: &Remedy| api::Remedy {
        message: format!("{}.", remedy.message),
        patch: remedy.edits().iter().map(operation).collect(),
    };
    remedies.iter().filter(|remedy| remedy.is_advice()).map(convert).collect()
}

/// `add` also replaces a field. `replace` would fail on one that the caller's JSON leaves out.
fn operation(Edit { field, value }: &Edit) -> api::PatchOperation {
    let step = |step: &Step| match step {
        Step::Key(key) => format!("/{}", key.to_lower_camel_case()),
        Step::Index(index) => format!("/{index}"),
    };
    let value: Option<prost_types::Value> = match value {
        Value::Unset => None,
        Value::Message => Some(Kind::StructValue(Struct::default()).into()),
        Value::Flag(flag) => Some((*flag).into()),
        Value::Count(count) => Some((*count).into()),
        Value::Text(text) => Some(text.as_str().into()),
        Value::Texts(texts) => {
            let values = texts.iter().map(|text| text.as_str().into()).collect();
            Some(Kind::ListValue(ListValue { values }).into())
        }
    };
    let op = if value.is_some() { "add" } else { "remove" };
    api::PatchOperation { op: op.to_owned(), path: field.steps().iter().map(step).collect(), value }
}
