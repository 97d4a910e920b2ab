//! A cluster that may be running may be among what is in use, but cannot exceed a whole limit.

use super::claims::Claim;
use super::draws::DrawTable;
use super::ledger::{Booking, Ledger};
use super::wording;
use crate::capacity::Workload;
use crate::facts::Unread;
use crate::findings::Verdict;
use crate::nodes::NodeCounts;
use crate::resolve::Resolved;

pub(super) fn check(resolved: &Resolved<'_>, workloads: &[Workload<'_>], verdict: &mut Verdict) {
    let at_minimum = |workload: &Workload<'_>| {
        let existing = workload.placed.existing.filter(|one| one.state.is_unsure())?;
        existing.counts().map(|counts| counts.min).filter(|&min| min > 0)
    };
    let new = Vec::from_iter(workloads.iter().filter_map(|workload| {
        let (min, placed, kind) = (at_minimum(workload)?, workload.placed, workload.kind.clone());
        let counts = NodeCounts { min, max: min };
        Some(Workload { placed, kind, counts, max_surge: 0, today: None, is_sized: true })
    }));
    let quotas = match &resolved.facts.quotas {
        _ if new.is_empty() => return,
        Ok(quotas) => quotas,
        Err(cause @ Unread::Failed(_)) => return verdict.add(wording::unread(cause)),
        Err(_) => return,
    };
    let mut table = DrawTable::new(resolved, quotas);
    let claims = new.iter().flat_map(|workload| Claim::all_of(resolved, &mut table, workload));
    let claims = Vec::from_iter(claims.flatten());
    let limits = Vec::from_iter(quotas.table.values().map(|it| it.limit.unwrap_or(0).into()));
    let bookings = claims.iter().map(|claim| Booking::new(claim, &claim.most_credit));
    let ledger = Ledger::at_min(&limits, bookings);
    for position in (0..limits.len()).filter(|&position| ledger.totals.exceeds(position)) {
        let need = super::need(quotas, position, [&ledger; 2]);
        verdict.extend(wording::over_limit(resolved, &ledger, position, &need));
    }
}
