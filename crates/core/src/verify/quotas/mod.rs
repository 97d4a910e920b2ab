//! Whether an account's quotas have room for a cluster's new nodes.

pub(crate) mod ceiling;
mod claims;
mod draws;
mod ledger;
mod proof;
mod wording;

use std::collections::{BTreeMap, BTreeSet};

use claims::Claim;
use draws::{Amounts, DrawTable};
use ledger::Ledger;

use crate::capacity::Workload;
use crate::facts::{Quota, Quotas, Unread};
use crate::field_path::FieldPath;
use crate::findings::{Finding, QuotaNeed, Rule, Verdict};
use crate::names::Name;
use crate::resolve::Resolved;
use crate::words::list;

pub(super) fn check<'a>(
    resolved: &'a Resolved<'a>,
    workloads: &'a [Workload<'a>],
    verdict: &mut Verdict,
) {
    check_new_nodes(resolved, workloads, verdict);
    note_unknown_growth(resolved, workloads, verdict);
}

/// One notice for each pool whose growth would have been checked, had it been known.
fn note_unknown_growth<'a>(
    resolved: &'a Resolved<'a>,
    workloads: &[Workload<'a>],
    verdict: &mut Verdict,
) {
    let rule = if !resolved.cluster.request.ignore_quotas && resolved.facts.quotas.as_ref().is_ok()
    {
        Rule::QuotaUnchecked
    } else if resolved.network.known.iter().any(|subnet| !subnet.is_planned) {
        Rule::SubnetsUnchecked
    } else {
        return;
    };
    let is_guessed = |one: &&Workload<'_>| {
        one.is_sized && one.today.as_ref().is_some_and(|today| today.is_guessed)
    };
    let mut guessed = Vec::from_iter(workloads.iter().filter(is_guessed));
    guessed.dedup_by_key(|workload| workload.owner());
    for workload in guessed {
        let (noun, name) = workload.owner();
        let cause = format!(
            "{noun} {name} was not checked for growth: it is not known how many nodes it has now"
        );
        let list = if resolved.cluster.before().is_some() { "before" } else { "existing" };
        verdict.add(
            workload
                .finding(resolved, rule, cause)
                .remedy(format!("Give nodes, or the old min_nodes, in {list}")),
        );
    }
}

fn check_new_nodes<'a>(
    resolved: &'a Resolved<'a>,
    workloads: &'a [Workload<'a>],
    verdict: &mut Verdict,
) {
    let (cluster, facts) = (resolved.cluster, resolved.facts);
    let is_counted = |workload: &&Workload<'_>| {
        let is_running = !cluster.state.is_unsure() || workload.counting_pool().is_some();
        workload.is_sized || (workload.max_surge > 0 && is_running)
    };
    let counted: Vec<&Workload<'_>> = workloads.iter().filter(is_counted).collect();
    if cluster.request.ignore_quotas
        || (counted.is_empty() && !cluster.pools.iter().any(|pool| pool.is_counted()))
    {
        return;
    }
    let quotas = match facts
        .quotas
        .as_ref()
        .and_then(|quotas| facts.specifications.as_ref().map(|_| quotas))
    {
        Ok(quotas) => quotas,
        // Every running cluster has a surge, and offline that is not worth a notice for each.
        Err(Unread::NoLiveCloud) if cluster.launches_nothing() => return,
        Err(cause) => {
            let cause = format!("Quotas were not checked: {cause}");
            return verdict.add(Finding::new(Rule::QuotaUnchecked, FieldPath::WHOLE, cause));
        }
    };

    let mut unchecked = Unchecked { resolved, notices: BTreeMap::new() };
    let claims = claims(resolved, quotas, &counted, &mut unchecked);
    let room = |quota: &Quota| u64::from(quota.limit.unwrap_or(0).saturating_sub(quota.used));
    let free: Vec<u64> = quotas.table.values().map(room).collect();
    let at_min = ledger(&free, &claims, &mut unchecked);
    report(resolved, quotas, &claims, &at_min, verdict);
    verdict.extend(unchecked.notices.into_values());
}

/// One notice for each pool, however many node pools it has.
struct Unchecked<'a> {
    resolved: &'a Resolved<'a>,
    notices: BTreeMap<Name, Finding>,
}

impl Unchecked<'_> {
    fn note(&mut self, workload: &Workload<'_>, cause: &str) {
        let (noun, name) = workload.owner();
        self.notices.entry(name.clone()).or_insert_with(|| {
            let cause = format!("{noun} {name} was not checked against its quota: {cause}");
            workload.finding(self.resolved, Rule::QuotaUnchecked, cause)
        });
    }
}

fn claims<'a>(
    resolved: &'a Resolved<'a>,
    quotas: &'a Quotas,
    workloads: &[&'a Workload<'a>],
    unchecked: &mut Unchecked<'_>,
) -> Vec<Claim<'a>> {
    let (mut table, mut claims) = (DrawTable::new(resolved, quotas), Vec::new());
    for workload in workloads {
        match Claim::all_of(resolved, &mut table, workload) {
            Ok(parts) => claims.extend(parts),
            Err(cause) => unchecked.note(workload, &cause),
        }
    }
    for claim in claims.iter().filter(|claim| !claim.draws.unreported.is_empty()) {
        let untold = format!("the cloud reports no limit for {}", list(&claim.draws.unreported));
        unchecked.note(claim.workload, quotas.failure.as_ref().unwrap_or(&untold));
    }
    claims
}

/// Passes only if it fits with the least quota freed. Fails only if it does not fit with the most.
fn ledger<'a>(
    free: &'a [u64],
    claims: &'a [Claim<'a>],
    unchecked: &mut Unchecked<'_>,
) -> Ledger<'a> {
    let mut ledger = Ledger::at_min(free, claims, |claim| &claim.least_credit);
    let mut unsure =
        claims.iter().filter(|claim| claim.least_credit != claim.most_credit).peekable();
    if !ledger.fits() && unsure.peek().is_some() {
        ledger = Ledger::at_min(free, claims, |claim| &claim.most_credit);
        for claim in unsure {
            unchecked.note(claim.workload, "it is not known which of its types run today");
        }
    }
    for &position in &ledger.undecided {
        let cause = "it shares quotas with other pools of several types, and fits only if each launches the right ones";
        unchecked.note(claims[position].workload, cause);
    }
    ledger
}

fn report(
    resolved: &Resolved<'_>,
    quotas: &Quotas,
    claims: &[Claim<'_>],
    at_min: &Ledger<'_>,
    verdict: &mut Verdict,
) {
    let (at_max, table) = (at_min.at_max(), Vec::from_iter(quotas.table.iter()));
    let choices = claims.iter().flat_map(|claim| &claim.draws.choices);
    let drawn_on: BTreeSet<usize> = choices.flat_map(Amounts::quotas).collect();
    let mut needs = BTreeMap::new();
    for position in drawn_on {
        let ((id, quota), needed) = (table[position], at_min.totals.needed(position));
        let need = QuotaNeed {
            id: id.clone(),
            name: quota.name.clone(),
            unit: quotas.rules.unit(id),
            limit: quota.limit.unwrap_or(0),
            used: quota.used,
            needed,
            needed_at_max: at_max.totals.needed(position).max(needed),
        };
        if at_min.totals.exceeds(position) {
            verdict.extend(wording::exceeded(resolved, at_min.needs_of(position), &need));
        } else if at_max.totals.exceeds(position) {
            verdict.extend(wording::below_max(resolved, at_max.needs_of(position), &need));
        }
        needs.insert(position, need);
    }

    // Node pools are upgraded one at a time, so their surges do not add up.
    let mut told = BTreeSet::new();
    for claim in claims.iter().filter(|claim| claim.surge > 0) {
        let surging = at_min.totals.with_surge(claim);
        for (&position, need) in &needs {
            if surging.exceeds(position)
                && !at_min.totals.exceeds(position)
                && told.insert((claim.workload.owner().1, position))
            {
                let needed = surging.needed(position);
                verdict.add(wording::below_surge(resolved, claim.workload, need, needed));
            }
        }
    }
    verdict.quotas.extend(needs.into_values());
}
