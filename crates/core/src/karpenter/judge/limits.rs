//! A NodePool's limits, against its smallest type and against the account's quotas.

use super::Judge;
use crate::facts::Facts;
use crate::findings::{Finding, Rule};
use crate::karpenter::filters::Choice;
use crate::karpenter::machine::Machine;
use crate::karpenter::resource_limits::Limit;
use crate::verify::quotas::ceiling;

impl Judge<'_> {
    /// Finds the first limit that leaves no type.
    pub(super) fn check_limits(&self, choice: &Choice<'_>) -> Option<Finding> {
        let (name, mut types) = (self.pool.name(), choice.types.clone());
        for limit @ Limit { field, resource, amount, .. } in &self.pool.limits {
            if limit.switches_off() {
                let cause =
                    format!("NodePool {name} is switched off by its limit of 0 on {resource}");
                return Some(Finding::new(Rule::SwitchedOff, field.clone(), cause));
            }
            let taken = |machine: &Machine| limit.taken_by(machine.known());
            if types.iter().all(|machine| taken(machine) > *amount) {
                let smallest =
                    types.iter().min_by(|one, other| taken(one).total_cmp(&taken(other)));
                return Some(limit_problem(name, limit, smallest?));
            }
            types.retain(|machine| taken(machine) <= *amount);
        }
        None
    }

    pub(super) fn check_quotas(&self, choice: &Choice<'_>, facts: &Facts) -> Option<Finding> {
        let Limit { field, written, amount, .. } = self.pool.cpu_limit()?;
        let types = Vec::from_iter(choice.types.iter().map(|one| (&one.name, one.known())));
        let subject = format!("NodePool {}", self.pool.name());
        ceiling::check(facts, &subject, field, (written, *amount), &types, self.pool.spot_or_not())
    }
}

fn limit_problem(name: &str, limit: &Limit, machine: &Machine) -> Finding {
    let size = match (&*limit.resource, machine.known()) {
        ("memory", Some(known)) => format!("{}Mi", known.memory_mib),
        _ => limit.taken_by(machine.known()).to_string(),
    };
    let Limit { resource, written, .. } = limit;
    let cause = format!(
        "NodePool {name} can launch nothing: its limit on {resource} is {written}, and its smallest type, {}, has {size}",
        machine.name
    );
    let remedy = format!("Raise the limit to at least {size}, or allow smaller types");
    Finding::new(Rule::LimitBelowSmallestType, limit.field.clone(), cause)
        .with_values([resource, written, machine.name.as_str()])
        .remedy(remedy)
}
