//! The findings about a quota that has too little room.

use std::collections::BTreeMap;

use super::ledger::Ledger;
use crate::capacity::Workload;
use crate::facts::{QuotaUnit, Unread};
use crate::field_path::FieldPath;
use crate::findings::{Finding, QuotaNeed, Remedy, Rule};
use crate::names::Name;
use crate::resolve::Resolved;
use crate::words::{counted, list};

/// The problem if a quota is exceeded at the minimum, or else the notice if it is at the maximum.
pub(super) fn exceeded(
    resolved: &Resolved<'_>,
    [at_min, at_max]: [&Ledger<'_>; 2],
    position: usize,
    quota: &QuotaNeed,
) -> Option<Finding> {
    if at_min.totals.exceeds(position) {
        let (largest, subject) = who_needs(at_min, position)?;
        let cause = format!("{subject} {}", shortfall(resolved, quota, quota.needed));
        let remark = "No other of its machine types makes up for that";
        let problem = largest
            .finding(resolved, Rule::QuotaExceeded, cause)
            .remedies((largest.kind.machine_types.len() > 1).then(|| Remedy::remark(remark)))
            .about_quota(quota, quota.needed)
            .remedies((quota.unit == Some(QuotaUnit::Gigabytes)).then_some("Use smaller disks"));
        Some(problem)
    } else if at_max.totals.exceeds(position) {
        let (largest, subject) = who_needs(at_max, position)?;
        let shortfall = shortfall(resolved, quota, quota.needed_at_max);
        let cause = format!("{subject} {shortfall}, to reach the maximum of nodes");
        let notice = largest.at(resolved, "max_nodes", Rule::QuotaBelowMax, cause);
        Some(notice.about_quota(quota, quota.needed_at_max))
    } else {
        None
    }
}

/// The problem of nodes that would not fit even if nothing else were in use.
pub(super) fn over_limit(
    resolved: &Resolved<'_>,
    ledger: &Ledger<'_>,
    position: usize,
    quota @ QuotaNeed { needed, limit, .. }: &QuotaNeed,
) -> Option<Finding> {
    let ((largest, subject), called) = (who_needs(ledger, position)?, called(resolved, quota));
    let cause = format!("{subject} {needed} of {called}, whose whole limit is {limit}");
    Some(largest.finding(resolved, Rule::QuotaExceeded, cause).about_quota(quota, *needed))
}

pub(super) fn unread(cause: &Unread) -> Finding {
    let what = format!("Quotas were not checked: {cause}");
    Finding::new(Rule::QuotaUnchecked, FieldPath::WHOLE, what).for_want_of(cause)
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
    workload.at(resolved, "max_surge", Rule::QuotaBelowSurge, cause).about_quota(quota, needed)
}

/// The workload whose pool needs most of a quota, and the start of a sentence about all that need any.
fn who_needs<'a>(ledger: &Ledger<'a>, quota: usize) -> Option<(&'a Workload<'a>, String)> {
    let mut by_owner: BTreeMap<&Name, (u64, &Workload<'_>)> = BTreeMap::new();
    for booking in ledger.bookings.iter().filter(|booking| booking.need(quota) > 0) {
        let workload = booking.claim.workload;
        let (sum, _) = by_owner.entry(workload.owner().1).or_insert((0, workload));
        *sum = sum.saturating_add(booking.need(quota));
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
    let (QuotaNeed { limit, used, .. }, called) = (quota, called(resolved, quota));
    format!("{needed} more of {called}, where {used} of {limit} are in use")
}

fn called(resolved: &Resolved<'_>, QuotaNeed { id, name, .. }: &QuotaNeed) -> String {
    let name = if name == id { id.clone() } else { format!("\"{name}\" ({id})") };
    format!("the quota {name} in {}", resolved.index.region)
}

impl Finding {
    fn about_quota(self, quota: &QuotaNeed, needed: u64) -> Self {
        let limit = needed.saturating_add(quota.used.into());
        Self { quota: Some(Box::new(quota.clone())), ..self }
            .remedy(format!("Ask for a limit of at least {limit}"))
    }
}
