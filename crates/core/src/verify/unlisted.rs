//! Machine types that are not among those that the operator offers.

use super::levels::Subject;
use crate::facts::FactSource;
use crate::findings::{Remedy, Rule, Verdict};
use crate::names::MachineType;
use crate::near::edit_distance;
use crate::resolve::Resolved;
use crate::series::Series;

/// The steps for comparing one letter of a name with another name.
const LETTER: usize = 4;
const MOST_EDITS: usize = 2;

/// Static zones take any name for a type, so only the operator's list can show that one is misspelt.
pub(super) fn check(subject: &Subject<'_>, verdict: &mut Verdict) {
    let Resolved { cluster, facts, .. } = subject.owner.resolved;
    let listed = &cluster.settings.machines;
    if listed.is_empty()
        || facts.source != FactSource::Static
        || !subject.is_held_to(Rule::TypeNotListed)
    {
        return;
    }
    let machines = cluster.machines_of(subject.own_nodes());
    for machine in machines.filter(|one| !listed.contains_key(&one.resolved)) {
        let (owner, name) = (subject.owner, &machine.requested);
        let cause = format!(
            "{owner} has the machine type {name}, which is not among the providers file's `machines`"
        );
        let notice = owner.about_types(Rule::TypeNotListed, cause, vec![name.clone()]);
        verdict.add(notice.remedies(nearest(subject, name)));
    }
}

fn nearest(subject: &Subject<'_>, name: &MachineType) -> Option<Remedy> {
    let Resolved { cluster, budget, .. } = subject.owner.resolved;
    let is_allowed = |other: &MachineType| {
        cluster.settings.machine(other.clone()).is_ok_and(|one| one.is_allowed_in(&cluster.region))
    };
    let listed = cluster.settings.machines.values().filter(|other| is_allowed(other));
    budget.spend(cluster.settings.machines.len() * name.as_str().len() * LETTER).then_some(())?;
    let nearest = listed.min_by_key(|other| strsim::osa_distance(other.folded(), name.folded()))?;
    let types = cluster.machines_of(subject.own_nodes()).map(|one| &one.requested);
    let types = types.map(|one| if one == name { nearest } else { one });
    Some(match is_typo(name, nearest) {
        true => Remedy::proposal(
            format!("Use {nearest}, which is the nearest spelling"),
            cluster.retype(subject.owner.entry, types),
        ),
        false => Remedy::remark(format!("The nearest spelling is {nearest}")),
    })
}

/// Nothing here knows a type's size, and another series or other digits most likely mean another.
fn is_typo(name: &MachineType, meant: &MachineType) -> bool {
    let digits =
        |name: &MachineType| String::from_iter(name.as_str().chars().filter(char::is_ascii_digit));
    edit_distance(name.as_str(), meant.as_str(), MOST_EDITS).is_some()
        && Series::of(name) == Series::of(meant)
        && digits(name) == digits(meant)
}
