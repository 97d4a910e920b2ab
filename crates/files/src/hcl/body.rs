//! A block as one instance has it: its arguments' values, and the blocks inside it.

use std::rc::Rc;

use hcl_edit::Span as _;
use hcl_edit::expr::Expression;

use super::evaluator::Evaluator;
use super::expression::{Budget, Scope, evaluate};
use super::module::Block;
use super::text_file::Origin;
use super::types::Converter;
use super::value::Stop::Unknown;
use super::value::{Handle, Kind, Outcome, Text, Value};

#[derive(Clone)]
pub(crate) struct Body<'e> {
    pub(crate) evaluator: &'e Evaluator<'e>,
    pub(super) module: Handle,
    /// Whose `each` and `count` it sees.
    pub(super) instance: Option<Handle>,
    pub(super) block: Rc<Block>,
    /// The `dynamic` blocks around it, each with its iterator's key and value.
    iterators: Vec<(String, Value, Value)>,
}

impl<'e> Body<'e> {
    pub(super) fn new(evaluator: &'e Evaluator<'e>, module: Handle, block: Rc<Block>) -> Self {
        Self { evaluator, module, instance: None, block, iterators: Vec::new() }
    }

    pub(super) fn for_instance(self, instance: Handle) -> Self {
        Self { instance: Some(instance), ..self }
    }

    /// What stands for a block that is not there.
    pub(crate) fn empty(&self) -> Self {
        self.around(&Rc::default())
    }

    fn around(&self, block: &Rc<Block>) -> Self {
        Self { block: block.clone(), ..self.clone() }
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.block.attributes.contains_key(name)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.block.attributes.is_empty() && self.block.blocks.is_empty()
    }

    /// Whether it declares a variable or an output whose value must not be read.
    pub(super) fn is_secret(&self) -> bool {
        let is_true =
            |name| self.has(name) && self.argument(name).and_then(|it| it.flag()) != Ok(false);
        is_true("sensitive") || is_true("ephemeral")
    }

    /// False if OpenTofu's `lifecycle` switches its resource or module off.
    pub(super) fn is_enabled(&self) -> Outcome<bool> {
        let lifecycle = self.blocks("lifecycle")?.into_iter().find(|it| it.has("enabled"));
        lifecycle.map_or(Ok(true), |it| it.argument("enabled")?.flag())
    }

    /// An argument as it is written, to search in and never to show.
    pub(crate) fn written(&self, name: &str) -> Option<String> {
        self.block.attributes.get(name).map(Expression::to_string)
    }

    /// The attribute that a resource's only block of some type gives it, with what the plan lacks.
    pub(super) fn filled_block(&self, name: &str, planned: &Value) -> Outcome {
        let ([body], Kind::List { items, .. }) = (&self.blocks(name)?[..], &planned.kind) else {
            return Err(Unknown);
        };
        let [Value { kind: Kind::Map(entries), .. }] = &items[..] else { return Err(Unknown) };
        let fill = |(key, value): (&Text, &Value)| {
            let written = || body.argument(key.known().ok()?).ok().filter(|it| !it.is_null());
            (
                key.clone(),
                value.clone().known().ok().or_else(written).unwrap_or_default().loosened(),
            )
        };
        Ok(Value::from_iter([entries.iter().map(fill).collect::<Value>()]))
    }

    /// One that is not there is null.
    pub(crate) fn argument(&self, name: &str) -> Outcome {
        self.block
            .attributes
            .get(name)
            .map_or_else(|| Ok(Value::new(Kind::Null)), |it| evaluate(it, self))
    }

    /// An attribute of its resource.
    pub(crate) fn attribute(&self, name: &str) -> Outcome {
        self.evaluator.member(self.instance.ok_or(Unknown)?, name)
    }

    /// Where the user's own files have an argument itself.
    pub(crate) fn origin_of(&self, name: &str) -> Option<Origin> {
        self.origin(self.block.attributes.get(name)?.span()?.start)
    }

    /// Where the user's own files make its instance, from the inside out: the block, its entry in
    /// a `for_each`, and the same for each call of a module.
    pub(crate) fn declarations(evaluator: &Evaluator<'_>, instance: Handle) -> Vec<Origin> {
        let parent = |&inner: &Handle| Some(evaluator.instance(inner).parent.as_ref()?.0);
        let bodies =
            std::iter::successors(Some(instance), parent).flat_map(|it| evaluator.body(it));
        let places = |body: Body<'_>| {
            let entry =
                body.has("for_each").then(|| body.reference(&["each", "value"]).ok()?.origin);
            [body.block.origin.clone(), entry.flatten()]
        };
        bodies.flat_map(places).flatten().collect()
    }

    /// The blocks of one type, with the dynamic ones made.
    pub(crate) fn blocks(&self, name: &str) -> Outcome<Vec<Self>> {
        // Some providers take a list of objects for their blocks.
        if self.has(name) {
            return Err(Unknown);
        }
        let mut all = Vec::new();
        for (kind, label, block) in &self.block.blocks {
            if kind == name {
                all.push(self.around(block));
            } else if kind == "dynamic" && label.as_deref() == Some(name) {
                let iterator = block.attributes.get("iterator").and_then(Expression::as_variable);
                let iterator = iterator.map_or(name, |iterator| iterator.as_str());
                let (.., content) = block.blocks.first().ok_or(Unknown)?;
                let (keys, items) = self.around(block).argument("for_each")?.entries()?;
                self.budget().spend(keys.len())?;
                for (key, value) in keys.into_iter().zip(items.in_order()?) {
                    let mut body = self.around(content);
                    body.iterators.push((iterator.to_owned(), key, value));
                    all.push(body);
                }
            }
        }
        Ok(all)
    }

    /// The value of the variable that this block declares.
    pub(super) fn variable(&self, name: &str) -> Outcome {
        let given = match self.module {
            Evaluator::ROOT => Some(self.evaluator.known.variable(name)),
            module => {
                let call = self.evaluator.body(module)?;
                call.has(name).then(|| call.argument(name)).transpose()?
            }
        };
        let is_nullable = !self.has("nullable") || self.argument("nullable")?.flag()?;
        let value = match given.filter(|given| is_nullable || !given.is_null()) {
            Some(given) => self.converted(&given)?,
            None => self.converted(&self.argument("default")?)?,
        };
        Ok(if self.module == Evaluator::ROOT { self.as_written(name, value) } else { value })
    }

    fn converted(&self, value: &Value) -> Outcome {
        let Some(declared) = self.block.attributes.get("type") else { return Ok(value.clone()) };
        let converted = Converter::new(&|default| evaluate(default, self)).convert(value, declared);
        self.budget().spend(if declared.is_variable() { 0 } else { converted.size })?;
        Ok(converted)
    }

    /// A plan does not say where a root variable came from. So it gets the lines of a file only if
    /// that has the same value, and no other file could have given it.
    fn as_written(&self, name: &str, planned: Value) -> Value {
        let (Ok(module), Some(json)) = (self.evaluator.module(self.module), planned.to_json())
        else {
            return planned;
        };
        let alike = |body: Self, name| {
            let value = self.converted(&body.has(name).then(|| body.argument(name))?.ok()?).ok()?;
            Some(value).filter(|value| value.to_json().as_ref() == Some(&json))
        };
        let files = |is_loaded| {
            let files = module.variable_files.iter().filter(move |(_, it)| *it == is_loaded);
            files.filter_map(|(block, _)| alike(self.around(block), name))
        };
        let mut found = Vec::from_iter(files(true));
        if found.is_empty() {
            found.extend(files(false).chain(alike(self.clone(), "default")));
        }
        <[Value; 1]>::try_from(found).map_or(planned, |[only]| only)
    }
}

impl Scope for Body<'_> {
    fn reference(&self, names: &[&str]) -> Outcome {
        let iterator = self.iterators.iter().rfind(|(name, ..)| name == names[0]);
        let instance = || Ok(self.evaluator.instance(self.instance.ok_or(Unknown)?));
        match (names, iterator) {
            ([_, "key"], Some((_, key, _))) => key.clone().known(),
            ([_, "value"], Some((.., value))) => value.clone().known(),
            (["count", "index"] | ["each", "key"], None) => Ok(instance()?.key.clone()),
            (["each", "value"], None) => {
                let instance = instance()?;
                let (module, name) = instance.parent.as_ref().ok_or(Unknown)?;
                self.evaluator.repeated(*module, name)?.at(&instance.key).or(Err(Unknown))
            }
            _ => self.evaluator.named(self.module, &names.join(".")),
        }
    }

    fn member(&self, instance: Handle, name: &str) -> Outcome {
        self.evaluator.member(instance, name)
    }

    fn origin(&self, offset: usize) -> Option<Origin> {
        Some(Origin { offset, ..self.block.origin.clone()? })
    }

    fn budget(&self) -> &Budget {
        &self.evaluator.budget
    }
}
