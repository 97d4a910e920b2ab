//! A NodePool's limits, against its smallest type and against the account's quotas.

use super::Judge;
use crate::facts::Facts;
use crate::findings::{Finding, Rule};
use crate::karpenter::filters::Choice;
use crate::karpenter::offers::KarpenterOffers;
use crate::karpenter::resource_limits::Limit;
use crate::verify::quotas::ceiling;

impl Judge<'_> {
    pub(super) fn check_limits(&mut self, choice: &Choice) {
        let (offers, name, mut types) = (self.offers, self.pool.name(), choice.types.clone());
        for limit in &self.pool.limits {
            let taken = |index: &usize| limit.taken_by(offers.machine(*index).specification);
            if limit.amount == 0.0 && ["cpu", "memory", "nodes"].contains(&&*limit.resource) {
                let cause = format!(
                    "NodePool {name} is switched off by its limit of 0 on {}",
                    limit.resource
                );
                return self.verdict.add(Finding::new(
                    Rule::SwitchedOff,
                    limit.field.clone(),
                    cause,
                ));
            }

            if types.iter().all(|index| taken(index) > limit.amount) {
                let smallest =
                    types.iter().min_by(|left, right| taken(left).total_cmp(&taken(right)));
                return self.verdict.extend(
                    smallest.map(|&smallest| limit_problem(name, limit, offers, smallest)),
                );
            }
            types.retain(|index| taken(index) <= limit.amount);
        }
    }

    pub(super) fn check_quotas(&mut self, choice: &Choice, facts: &Facts) {
        let Some(Limit { field, written, amount, .. }) = self.pool.cpu_limit() else { return };
        let machines = choice.types.iter().map(|&index| self.offers.machine(index));
        let types = Vec::from_iter(machines.map(|machine| (machine.name, machine.specification)));
        let (subject, markets) =
            (format!("NodePool {}", self.pool.name()), self.pool.spot_or_not());
        self.verdict.extend(ceiling::check(
            facts,
            &subject,
            field,
            (written, *amount),
            &types,
            markets,
        ));
    }
}

fn limit_problem(name: &str, limit: &Limit, offers: &KarpenterOffers, smallest: usize) -> Finding {
    let machine = offers.machine(smallest);
    let size = match (&*limit.resource, machine.specification) {
        ("memory", Some(known)) => format!("{}Mi", known.memory_mib),
        _ => limit.taken_by(machine.specification).to_string(),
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
