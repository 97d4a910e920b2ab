//! The findings about a quota that has too little room.

use std::collections::BTreeMap;

use super::claims::Claim;
use crate::capacity::Workload;
use crate::facts::QuotaUnit;
use crate::findings::{Finding, QuotaNeed, Remedy, Rule};
use crate::names::Name;
use crate::resolve::Resolved;
use crate::words::{counted, list};

pub(super) fn exceeded<'a>(
    resolved: &Resolved<'_>,
    needs: impl Iterator<Item = (&'a Claim<'a>, u64)>,
    quota: &QuotaNeed,
) -> Option<Finding> {
    let (largest, subject) = who_needs(needs)?;
    let cause = format!("{subject} {}", shortfall(resolved, quota, quota.needed));
    let mut problem = largest.finding(resolved, Rule::QuotaExceeded, cause);
    if largest.kind.machine_types.len() > 1 {
        let remark = "No other of its machine types makes up for that";
        problem.add_remedy(Remedy::remark(remark));
    }
    let limit = quota.needed.saturating_add(quota.used.into());
    let smaller = if quota.unit == Some(QuotaUnit::Gigabytes) { " or smaller disks" } else { "" };
    problem.add_remedy(format!("Ask for a limit of at least {limit}, or for fewer nodes{smaller}"));
    Some(Finding { quota: Some(Box::new(quota.clone())), ..problem })
}

pub(super) fn below_max<'a>(
    resolved: &Resolved<'_>,
    needs: impl Iterator<Item = (&'a Claim<'a>, u64)>,
    quota: &QuotaNeed,
) -> Option<Finding> {
    let (largest, subject) = who_needs(needs)?;
    let shortfall = shortfall(resolved, quota, quota.needed_at_max);
    let cause = format!("{subject} {shortfall}, to reach the maximum of nodes");
    let notice = largest.at(resolved, "max_nodes", Rule::QuotaBelowMax, cause);
    Some(notice.remedy(limit_for(quota, quota.needed_at_max)))
}

/// `needed` is what the whole request adds during the upgrade.
pub(super) fn below_surge(
    resolved: &Resolved<'_>,
    workload: &Workload<'_>,
    quota: &QuotaNeed,
    needed: u64,
) -> Finding {
    let ((noun, name), nodes) = (workload.owner(), counted(workload.max_surge.into(), "node"));
    let mut cause = format!(
        "{noun} {name} cannot add {nodes} in an upgrade: that needs {}",
        shortfall(resolved, quota, needed - quota.needed)
    );
    if quota.needed > 0 {
        cause += &format!(" and the new nodes take {}", quota.needed);
    }
    workload
        .at(resolved, "max_surge", Rule::QuotaBelowSurge, cause)
        .remedy(limit_for(quota, needed))
}

/// The workload whose pool needs most of a quota, and the start of a sentence about all that need any.
fn who_needs<'a>(
    needs: impl Iterator<Item = (&'a Claim<'a>, u64)>,
) -> Option<(&'a Workload<'a>, String)> {
    let mut by_owner: BTreeMap<&Name, (u64, &Workload<'_>)> = BTreeMap::new();
    for (Claim { workload, .. }, need) in needs {
        let (sum, _) = by_owner.entry(workload.owner().1).or_insert((0, workload));
        *sum = sum.saturating_add(need);
    }
    let &(_, largest) = by_owner.values().rev().max_by_key(|(need, _)| *need)?;
    let (noun, name) = largest.owner();
    let subject = match by_owner.len() {
        1 => format!("{noun} {name} needs"),
        2..=4 => format!("{noun}s {} together need", list(by_owner.keys())),
        count => format!("{noun} {name} and {} others together need", count - 1),
    };
    Some((largest, subject))
}

fn shortfall(resolved: &Resolved<'_>, quota: &QuotaNeed, needed: u64) -> String {
    let QuotaNeed { id, name, limit, used, .. } = quota;
    let called = if name == id { id.clone() } else { format!("\"{name}\" ({id})") };
    format!(
        "{needed} more of the quota {called} in {}, where {used} of {limit} are in use",
        resolved.index.region
    )
}

fn limit_for(quota: &QuotaNeed, needed: u64) -> String {
    format!("That takes a limit of {}", needed.saturating_add(quota.used.into()))
}
