//! Whether a secret can flow into an argument, whether or not its value is known.

use std::collections::HashSet;

use super::body::Body;
use super::evaluator::Evaluator;
use super::references::{SENSITIVE, references};
use super::value::{Handle, Kind, Outcome};

/// It is true also where that cannot be told.
pub(crate) fn may_be_secret(body: &Body<'_>, argument: &str) -> bool {
    let mut search = Search { pending: Vec::new(), seen: HashSet::new() };
    search.add(body, argument);
    while let Some((body, steps)) = search.pending.pop() {
        if search.is_secret(&body, &steps) != Ok(false) {
            return true;
        }
    }
    false
}

struct Search<'e> {
    /// References, each with the block that has it.
    pending: Vec<(Body<'e>, Vec<String>)>,
    seen: HashSet<(Handle, Option<Handle>, Vec<String>)>,
}

impl<'e> Search<'e> {
    fn add(&mut self, body: &Body<'e>, argument: &str) {
        let all = body.block.attributes.get(argument).into_iter().flat_map(references);
        let new = all.filter(|steps| self.seen.insert((body.module, body.instance, steps.clone())));
        self.pending.extend(new.map(|steps| (body.clone(), steps)));
    }

    /// Whether a reference is to a secret itself. What it is made of is searched later.
    fn is_secret(&mut self, body: &Body<'e>, steps: &[String]) -> Outcome<bool> {
        let (evaluator, module) = (body.evaluator, body.evaluator.module(body.module)?);
        evaluator.budget.spend(1)?;
        let Some((name, rest)) = steps.split_at_checked(if steps[0] == "data" { 3 } else { 2 })
        else {
            return Ok(steps[0] == SENSITIVE);
        };
        let (kind, last, name) = (&*name[0], &name[1], name.join("."));
        if kind == "each" {
            self.add(body, "for_each");
            return Ok(false);
        } else if !module.defines(&name) {
            return Ok(
                !module.unread_files.is_empty() && !["count", "path", "terraform"].contains(&kind)
            );
        }
        let definition = evaluator.definition(body.module, &name)?;
        match kind {
            "local" => self.add(&definition, "value"),
            "var" if body.module == Evaluator::ROOT => {}
            "var" => self.add(&evaluator.body(body.module)?, last),
            _ => {
                if kind == "data" {
                    // It may be a template, whose result is made of its arguments.
                    definition.block.attributes.keys().for_each(|key| self.add(&definition, key));
                }
                let all = evaluator.named(body.module, &name)?;
                let (keys, instances) =
                    all.entries().map_or_else(|_| (vec![], vec![all]), |it| (it.0, it.1.values));
                evaluator.budget.spend(instances.len())?;
                let is_key =
                    |step: &String| keys.iter().any(|it| it.known_text().as_deref() == Ok(step));
                let rest = &rest[usize::from(rest.first().is_some_and(is_key))..];
                for instance in instances {
                    let is_secret = match instance.kind {
                        Kind::Instance(instance) => self.has_secret(evaluator, instance, rest)?,
                        _ => !instance.is_null(),
                    };
                    if is_secret {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(definition.is_secret())
    }

    /// Whether a resource has a secret, or a module's output that `names` has, or else any output.
    fn has_secret(
        &mut self,
        evaluator: &'e Evaluator<'e>,
        instance: Handle,
        names: &[String],
    ) -> Outcome<bool> {
        if evaluator.instance(instance).calls.is_none() {
            return Ok(evaluator.known.has_sensitive(&evaluator.address(instance)));
        }
        let module = evaluator.module(instance)?;
        let mut outputs = Vec::from_iter(names.iter().map(|name| format!("output.{name}")));
        outputs.retain(|name| module.defines(name));
        if outputs.is_empty() {
            outputs.extend(
                module.names().filter(|name| name.starts_with("output.")).map(str::to_owned),
            );
        }
        for name in outputs {
            let output = evaluator.definition(instance, &name)?;
            self.add(&output, "value");
            if output.is_secret() {
                return Ok(true);
            }
        }
        Ok(!module.unread_files.is_empty())
    }
}
