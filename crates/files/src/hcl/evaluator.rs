//! The instances of a configuration's modules and resources, and the values that they name.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::body::Body;
use super::expression::Budget;
use super::module::{Block, Module};
use super::value::Stop::Unknown;
use super::value::{Handle, Kind, Outcome, Text, Value};

/// The attributes by which others point at a resource.
const IDENTIFIERS: [&str; 3] = ["id", "name", "arn"];

/// What is known without evaluating anything: the modules' files, and a plan.
pub(crate) trait Known {
    /// The module that these calls lead to from the root.
    fn module(&self, calls: &[Rc<str>]) -> Option<Rc<Module>>;
    /// A variable of the root module, as it was given.
    fn variable(&self, name: &str) -> Value;
    /// The keys of the instances of a resource. One without `count` or `for_each` has a null.
    fn keys(&self, address: &str) -> Option<Vec<Value>>;
    /// An attribute of an instance. Unset if nothing may be said of it.
    fn attribute(&self, address: &str, name: &str) -> Option<Value>;
    /// Whether any attribute of an instance is sensitive.
    fn has_sensitive(&self, address: &str) -> bool;
    /// What a provider will make of a resource's arguments, if its habits tell.
    fn derive(&self, kind: &str, name: &str, body: &Body<'_>) -> Outcome;
}

pub(crate) struct Evaluator<'k> {
    pub(super) known: &'k dyn Known,
    pub(crate) budget: Budget,
    instances: RefCell<Vec<Rc<Instance>>>,
    handles: RefCell<HashMap<String, Handle>>,
    values: RefCell<HashMap<(Handle, String), Value>>,
}

/// One instance of a module or a resource.
#[derive(Default)]
pub(super) struct Instance {
    /// As a plan writes it.
    pub(super) address: String,
    /// The module that it is in, and its name there. The root has neither.
    pub(super) parent: Option<(Handle, String)>,
    /// Its `count.index` or `each.key`, or a null.
    pub(super) key: Value,
    /// The calls that lead to it, if it is a module.
    pub(super) calls: Option<Vec<Rc<str>>>,
    module: OnceCell<Option<Rc<Module>>>,
}

impl<'k> Evaluator<'k> {
    pub(crate) const ROOT: Handle = Handle(0);

    /// It gives up after so many `steps`, over all that it is asked.
    pub(crate) fn new(known: &'k dyn Known, steps: usize) -> Self {
        let root = Instance { calls: Some(Vec::new()), ..Instance::default() };
        let (instances, (handles, values)) = (vec![Rc::new(root)].into(), Default::default());
        Self { known, budget: Budget::new(steps), instances, handles, values }
    }

    /// The instance with this `key` of what a module calls `name`, such as `module.eks`.
    pub(crate) fn child(&self, module: Handle, name: &str, key: Value) -> Outcome<Handle> {
        let suffix = match &key.kind {
            Kind::Null => String::new(),
            // A plan escapes some letters otherwise than JSON does.
            Kind::Text(Text::Known(key))
                if key.contains(|it: char| {
                    it == '{' || !(it.is_ascii_graphic() || it.is_alphanumeric() || it == ' ')
                }) =>
            {
                return Err(Unknown);
            }
            _ => format!("[{}]", key.to_json().ok_or(Unknown)?),
        };
        let address = self.address_in(module, name) + &suffix;
        let add = |address: &String| {
            let calls = name.strip_prefix("module.").zip(self.instance(module).calls.clone());
            let calls = calls.map(|(call, outer)| [outer, vec![call.into()]].concat());
            let (address, parent) = (address.clone(), Some((module, name.to_owned())));
            let mut instances = self.instances.borrow_mut();
            instances.push(Rc::new(Instance {
                address,
                parent,
                key,
                calls,
                ..Instance::default()
            }));
            Handle(instances.len() - 1)
        };
        Ok(*self.handles.borrow_mut().entry(address).or_insert_with_key(add))
    }

    pub(crate) fn address(&self, instance: Handle) -> String {
        self.instance(instance).address.clone()
    }

    /// The block that makes an instance: a resource's, or a module's call.
    pub(crate) fn body(&self, instance: Handle) -> Outcome<Body<'_>> {
        let (module, name) = self.instance(instance).parent.clone().ok_or(Unknown)?;
        Ok(self.definition(module, &name)?.for_instance(instance))
    }

    pub(super) fn instance(&self, handle: Handle) -> Rc<Instance> {
        self.instances.borrow()[handle.0].clone()
    }

    pub(super) fn module(&self, handle: Handle) -> Outcome<Rc<Module>> {
        let Instance { calls, module, .. } = &*self.instance(handle);
        module.get_or_init(|| self.known.module(calls.as_ref()?)).clone().ok_or(Unknown)
    }

    /// The block that a module calls `name`.
    pub(crate) fn definition(&self, module: Handle, name: &str) -> Outcome<Body<'_>> {
        let block: Rc<Block> = self.module(module)?.get(name).ok_or(Unknown)?.clone();
        Ok(Body::new(self, module, block))
    }

    fn address_in(&self, module: Handle, name: &str) -> String {
        let outer = &self.instance(module).address;
        if outer.is_empty() { name.to_owned() } else { format!("{outer}.{name}") }
    }

    /// Works a value out once. Terraform had no error in it, so one that is met here means unknown.
    fn once(&self, owner: Handle, name: &str, compute: impl FnOnce() -> Outcome) -> Outcome {
        let key = (owner, name.to_owned());
        if let Some(value) = self.values.borrow().get(&key) {
            return value.clone().known();
        }
        // So a value that depends on itself is unknown.
        self.values.borrow_mut().insert(key.clone(), Value::default());
        let value = self.budget.deeper(compute).unwrap_or_default();
        self.values.borrow_mut().insert(key, value.clone());
        value.known()
    }

    /// What a module calls `name`, such as `var.zones` or `aws_subnet.private`.
    pub(super) fn named(&self, module: Handle, name: &str) -> Outcome {
        self.once(module, name, || {
            let body = self.definition(module, name)?;
            if body.is_secret() {
                return Err(Unknown);
            }
            match name.split_once('.').ok_or(Unknown)? {
                ("var", name) => body.variable(name),
                ("local", _) => body.argument("value"),
                ("output", _) => {
                    // A list of subnets is better pointed at where it is used.
                    let mut value = body.argument("value")?;
                    value.origin.take_if(|_| matches!(value.kind, Kind::List { .. }));
                    Ok(value)
                }
                (kind, _) => self.all_instances(module, name, &body, kind == "module"),
            }
        })
    }

    fn all_instances(&self, module: Handle, name: &str, body: &Body<'_>, is_call: bool) -> Outcome {
        let instance = |key| Ok(Value::new(Kind::Instance(self.child(module, name, key)?)));
        let keys = if !body.has("count") && !body.has("for_each") {
            let null = Value::new(Kind::Null);
            return if body.is_enabled()? { instance(null) } else { Ok(null.loosened()) };
        } else if !is_call {
            self.known.keys(&self.address_in(module, name)).ok_or(Unknown)?
        } else if body.has("count") {
            let count = body.argument("count")?.number()?;
            self.budget.spend(usize::try_from(count).or(Err(Unknown))?.saturating_mul(16))?;
            (0..count).map(Value::from).collect()
        } else {
            self.repeated(module, name)?.entries()?.0
        };
        if body.has("for_each") {
            return keys.into_iter().map(|key| Ok((key.text()?, instance(key)?))).collect();
        }
        let mut indices = keys.iter().map(Value::number).collect::<Outcome<Vec<_>>>()?;
        indices.sort_unstable();
        // With `-target`, a plan may have only some of them.
        let each = |(expected, index)| {
            if index == expected { instance(Value::from(index)) } else { Err(Unknown) }
        };
        (0..).zip(indices).map(each).collect()
    }

    /// The `for_each` of what a module calls `name`, as a map.
    pub(super) fn repeated(&self, module: Handle, name: &str) -> Outcome {
        self.once(module, &format!("for_each of {name}"), || {
            let all = self.definition(module, name)?.argument("for_each")?;
            let Kind::List { items, .. } = &all.kind else { return Ok(all) };
            items.iter().map(|item| Ok((item.text()?, all.member(item)))).collect()
        })
    }

    /// An output of a module, or an attribute of a resource.
    pub(crate) fn member(&self, handle: Handle, name: &str) -> Outcome {
        let instance = self.instance(handle);
        if instance.calls.is_some() {
            return self.named(handle, &format!("output.{name}"));
        }
        self.once(handle, name, || {
            let planned = self.known.attribute(&instance.address, name).ok_or(Unknown)?;
            if planned.to_json().is_some() {
                return Ok(planned);
            }
            let (body, (_, block)) = (self.body(handle)?, instance.parent.as_ref().ok_or(Unknown)?);
            let kind = block.rsplit_once('.').ok_or(Unknown)?.0;
            // The provider gives an argument its type, and may fill in one that is null.
            let written = body.argument(name).ok().filter(|value| !value.is_null());
            let id = || {
                let attribute =
                    IDENTIFIERS.into_iter().find(|it| *it == name && !kind.starts_with("data."))?;
                Some(Text::Id { of: handle, kind: kind.into(), attribute }.into())
            };
            let derived = || match (kind, name) {
                ("terraform_data", "output") => body.attribute("input").ok(),
                _ => body
                    .filled_block(name, &planned)
                    .or_else(|_| self.known.derive(kind, name, &body))
                    .ok(),
            };
            Ok(written.map(Value::loosened).or_else(derived).or_else(id).unwrap_or(planned))
        })
    }
}
