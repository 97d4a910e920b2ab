//! Labels that could not be checked, and labels with too few values.

use std::collections::BTreeSet;

use super::Judge;
use crate::findings::{Finding, Rule};
use crate::karpenter::filters::Choice;
use crate::karpenter::labels::{INSTANCE_TYPE, Value};
use crate::karpenter::request::Karpenter;
use crate::karpenter::requirement::{Condition, Requirement, Test};
use crate::karpenter::spelling;
use crate::words::list;
use crate::zone_set::ZoneSet;

impl Judge<'_> {
    /// Reports a label that is known of none of the types that are left, and an unmet `minValues`.
    pub(super) fn check_label(&mut self, key: &str, condition: &Condition, choice: &Choice) {
        let (name, first) = (self.pool.name(), &condition.0[0]);
        let Some(column) = self.offers.column(key).filter(|_| self.offers.source.is_some()) else {
            return self.check_other_min_values(key, condition, choice);
        };
        let (mut distinct, mut unknown) = (BTreeSet::new(), 0);
        let wants_several = condition.0.iter().any(|requirement| requirement.min_values > 1);
        for &index in &choice.types {
            match column.value(index) {
                Value::AnyOf(values) if wants_several => {
                    distinct.extend(values.iter().filter(|value| condition.allows(Some(value))))
                }
                Value::AnyOf(_) => break,
                Value::Unknown => unknown += 1,
            }
        }
        if unknown == choice.types.len() {
            self.verdict.add(spelling::unchecked(name, first));
        }
        if self.offers.karpenter == Karpenter::AutoMode
            && (key == INSTANCE_TYPE || key.ends_with("-family"))
            && condition.named().next().is_some()
        {
            let cause = format!(
                "NodePool {name} was not checked against the families that EKS Auto Mode supports, which change often"
            );
            self.verdict.add(Finding::new(Rule::LabelUnchecked, first.field.clone(), cause));
        }
        let strictest =
            condition.0.iter().max_by_key(|requirement| requirement.min_values).unwrap_or(first);
        if wants_several && distinct.len() + unknown < strictest.min_values {
            let found = list(distinct.iter().take(6));
            self.verdict.add(self.min_values_problem(strictest, distinct.len(), &found));
        }
    }

    /// For a label that no type's properties tell: it has at most the values listed, or the zones.
    fn check_other_min_values(&mut self, key: &str, condition: &Condition, choice: &Choice) {
        let offered = choice.types.iter().map(|&index| self.offers.zones_of(index));
        let offered = offered.fold(ZoneSet::EMPTY, |all, zones| all | zones);
        let is_on_place = self.offers.karpenter.place_keys().contains(&key);
        let unmet = condition.0.iter().find_map(|requirement| {
            let mut values = match requirement.test {
                Test::In(_) => requirement.values.clone(),
                _ if is_on_place => self.zones.values(key, offered)?,
                _ => return None,
            };
            values.sort();
            (values.len() < requirement.min_values)
                .then(|| self.min_values_problem(requirement, values.len(), &list(&values)))
        });
        self.verdict.extend(unmet);
    }

    fn min_values_problem(&self, requirement: &Requirement, count: usize, found: &str) -> Finding {
        let cause = format!(
            "NodePool {} needs {} values of {}, and in {} its requirements leave {count}: {found}",
            self.pool.name(),
            requirement.min_values,
            requirement.short_key(),
            self.offers.describe(),
        );
        let more = if self.offers.column(&requirement.key).is_some() { "types" } else { "values" };
        let remedy = format!("Lower minValues to {}, or allow more {more}", count.max(1));
        Finding::new(Rule::MinValuesUnmet, requirement.field.key("min_values"), cause)
            .with_values([requirement.min_values, count])
            .with_values([&*requirement.key, found])
            .remedy(remedy)
    }
}
