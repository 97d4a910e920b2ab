//! The outline of what `show -json` prints, with every value left in the text until it is needed.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::value::{Entries, parse};

/// A plan, or with `values` instead of changes, a state.
#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct Document<'a> {
    pub(super) format_version: Option<&'a str>,
    pub(super) terraform_version: Option<&'a str>,
    pub(super) errored: bool,
    /// False if some changes are deferred, or `-target` left them out.
    pub(super) complete: Option<bool>,
    #[serde(borrow)]
    pub(super) resource_changes: Vec<ResourceChange<'a>>,
    pub(super) values: Option<State<'a>>,
    pub(super) prior_state: PriorState<'a>,
    pub(super) variables: HashMap<String, VariableValue<'a>>,
    pub(super) configuration: Configuration<'a>,
}

/// What tells a plan from other JSON. OpenTofu uses the same keys.
#[derive(Deserialize)]
pub(super) struct Versions<'a> {
    pub(super) format_version: Option<&'a str>,
    pub(super) terraform_version: Option<&'a str>,
}

#[derive(Deserialize)]
pub(super) struct ResourceChange<'a> {
    #[serde(borrow)]
    pub(super) address: Cow<'a, str>,
    #[serde(rename = "type")]
    pub(super) kind: &'a str,
    pub(super) deposed: Option<&'a RawValue>,
    pub(super) change: Change<'a>,
}

#[derive(Deserialize)]
pub(super) struct Change<'a> {
    #[serde(borrow)]
    pub(super) actions: Vec<&'a str>,
    pub(super) before: Option<&'a RawValue>,
    pub(super) after: Option<&'a RawValue>,
    pub(super) after_unknown: Option<&'a RawValue>,
    pub(super) before_sensitive: Option<&'a RawValue>,
    pub(super) after_sensitive: Option<&'a RawValue>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct PriorState<'a> {
    #[serde(borrow)]
    pub(super) values: State<'a>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct State<'a> {
    #[serde(borrow)]
    pub(super) root_module: StateModule<'a>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct StateModule<'a> {
    #[serde(borrow)]
    pub(super) resources: Vec<StateResource<'a>>,
    pub(super) child_modules: Vec<StateModule<'a>>,
}

#[derive(Deserialize)]
pub(super) struct StateResource<'a> {
    #[serde(borrow)]
    pub(super) address: Cow<'a, str>,
    pub(super) mode: &'a str,
    #[serde(rename = "type")]
    pub(super) kind: &'a str,
    pub(super) deposed_key: Option<&'a RawValue>,
    pub(super) values: Option<&'a RawValue>,
    pub(super) sensitive_values: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub(super) struct VariableValue<'a> {
    #[serde(borrow)]
    pub(super) value: Option<&'a RawValue>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct Configuration<'a> {
    #[serde(borrow)]
    pub(super) provider_config: HashMap<String, ProviderConfig<'a>>,
    pub(super) root_module: Module<'a>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct ProviderConfig<'a> {
    #[serde(borrow)]
    pub(super) expressions: Entries<'a>,
}

/// A module as it is written, once for all its instances.
#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct Module<'a> {
    #[serde(borrow, deserialize_with = "by_address")]
    pub(super) resources: HashMap<&'a str, ResourceBlock<'a>>,
    pub(super) module_calls: HashMap<&'a str, ModuleCall<'a>>,
    pub(super) outputs: HashMap<&'a str, Output<'a>>,
    pub(super) variables: HashMap<&'a str, Variable>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct ResourceBlock<'a> {
    address: &'a str,
    pub(super) provider_config_key: &'a str,
    expressions: Option<&'a RawValue>,
    pub(super) for_each_expression: Option<&'a RawValue>,
}

impl<'a> ResourceBlock<'a> {
    pub(super) fn arguments(&self) -> Entries<'a> {
        parse(self.expressions).unwrap_or_default()
    }
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct ModuleCall<'a> {
    #[serde(borrow)]
    pub(super) expressions: Entries<'a>,
    pub(super) for_each_expression: Option<&'a RawValue>,
    pub(super) module: Module<'a>,
}

#[derive(Deserialize)]
pub(super) struct Output<'a> {
    #[serde(borrow)]
    pub(super) expression: Option<&'a RawValue>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct Variable {
    pub(super) sensitive: bool,
}

/// A plan keeps an expression's value if it is a constant, and else only what it refers to.
#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct Expression<'a> {
    #[serde(borrow)]
    pub(super) constant_value: Option<&'a RawValue>,
    pub(super) references: Vec<String>,
}

fn by_address<'de: 'a, 'a, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<HashMap<&'a str, ResourceBlock<'a>>, D::Error> {
    let blocks = Vec::<ResourceBlock<'a>>::deserialize(deserializer)?;
    Ok(blocks.into_iter().map(|block| (block.address, block)).collect())
}
