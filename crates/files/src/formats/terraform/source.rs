//! A plan with the `.tf` files that it was made from, as the evaluator needs them.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use serde_json::Value as Json;

use super::agreement;
use super::document::Module as Planned;
use super::plan::Plan;
use super::value::parse;
use crate::hcl::{Body, Known, Module, Outcome, Value};
use crate::ignores::Ignore;
use crate::source::{ModuleFolder, Source, join};

/// What a cloud's provider will make of a resource's arguments. See [`Known::derive`].
pub(super) type Derive = fn(&Plan<'_>, &str, &str, &Body<'_>) -> Outcome;

pub(super) struct Sourced<'p> {
    plan: &'p Plan<'p>,
    source: &'p dyn Source,
    derive: Derive,
    /// Unset if only comparing them can tell whether the plan was made from it.
    is_of_plan: Option<bool>,
    /// Each folder is parsed once, when it is first needed.
    modules: RefCell<BTreeMap<ModuleFolder, Result<Rc<Module>, String>>>,
    /// The first sign that the plan was made from other files.
    difference: OnceCell<String>,
}

impl<'p> Sourced<'p> {
    pub(super) fn new(
        plan: &'p Plan<'p>,
        source: &'p dyn Source,
        is_of_plan: Option<bool>,
        derive: Derive,
    ) -> Self {
        Self {
            plan,
            source,
            derive,
            is_of_plan,
            modules: RefCell::default(),
            difference: OnceCell::new(),
        }
    }

    pub(super) fn differs(&self, how: String) {
        if self.is_of_plan.is_none() {
            self.difference.get_or_init(|| how);
        }
    }

    /// Says why it must not be used, by its root module and all else that has been read of it.
    pub(super) fn agrees(&self) -> Result<(), String> {
        if self.is_of_plan == Some(false) {
            return Err("there is a plan of another time".to_owned());
        }
        self.module(&[]);
        self.modules.borrow()[&ModuleFolder::Own(PathBuf::new())].clone()?;
        self.difference.get().cloned().map_or(Ok(()), Err)
    }

    /// The files and modules that were needed and not read, each with the reason.
    pub(super) fn unread(&self) -> Vec<String> {
        let unread = |module: &Result<Rc<Module>, String>| match module {
            Ok(module) => module.unread(),
            Err(why) => vec![why.clone()],
        };
        self.modules.borrow().values().flat_map(unread).collect()
    }

    pub(super) fn ignores(&self) -> Vec<Ignore> {
        self.modules.borrow().values().flatten().flat_map(|it| it.ignores.clone()).collect()
    }

    fn load(
        &self,
        folder: &ModuleFolder,
        key: &str,
        planned: &Planned<'_>,
    ) -> Result<Rc<Module>, String> {
        let files = self.source.files(key, folder)?;
        let is_own = matches!(folder, ModuleFolder::Own(_));
        let module = Module::parse(files, is_own);
        if let Some(name) =
            agreement::difference(&module, planned, is_own && self.is_of_plan.is_none())
        {
            let within = if key.is_empty() { String::new() } else { format!(" in module {key}") };
            self.difference.get_or_init(|| format!("{name}{within} is not as the plan has it"));
        }
        Ok(module.into())
    }
}

impl Known for Sourced<'_> {
    /// The plan says where modules are, so the files cannot lead anywhere else.
    fn module(&self, calls: &[Rc<str>]) -> Option<Rc<Module>> {
        let (mut planned, mut own) =
            (&self.plan.document.configuration.root_module, Some(PathBuf::new()));
        for call in calls {
            let call = planned.module_calls.get(&**call)?;
            // A module is the user's own only if all its callers are too.
            let is_local =
                ["./", "../", ".\\", "..\\"].iter().any(|start| call.source.starts_with(start));
            own = own
                .filter(|_| is_local)
                .map(|outer| join(outer, call.source.replace('\\', "/").as_ref()));
            planned = &call.module;
        }
        let key = calls.join(".");
        let folder = own.map_or_else(|| ModuleFolder::Downloaded(key.clone()), ModuleFolder::Own);
        let mut modules = self.modules.borrow_mut();
        modules
            .entry(folder)
            .or_insert_with_key(|folder| self.load(folder, &key, planned))
            .clone()
            .ok()
    }

    fn variable(&self, name: &str) -> Value {
        let json = self.plan.variable(name).and_then(|raw| parse::<Json>(Some(raw)));
        json.map(|json| Value::from_json(&json, true)).unwrap_or_default()
    }

    fn keys(&self, address: &str) -> Option<Vec<Value>> {
        let key = |key| Some(Value::from_json(&serde_json::from_str(key).ok()?, true));
        let keys = self.plan.every.keys(address).map(key).collect::<Option<Vec<_>>>()?;
        // A plan that leaves some for later has none of those.
        (!keys.is_empty() || self.plan.document.complete != Some(false)).then_some(keys)
    }

    fn attribute(&self, address: &str, name: &str) -> Option<Value> {
        let attribute =
            Some(self.plan.every.values(address)?.get(name)).filter(|it| !it.has_sensitive())?;
        Some(Value::from_json(&attribute.to_json(Value::UNKNOWN)?, false))
    }

    fn has_sensitive(&self, address: &str) -> bool {
        self.plan.every.values(address).is_some_and(|values| values.has_sensitive())
    }

    fn derive(&self, kind: &str, name: &str, body: &Body<'_>) -> Outcome {
        (self.derive)(self.plan, kind, name, body)
    }
}
