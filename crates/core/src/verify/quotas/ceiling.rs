//! The most vCPUs that quotas allow a set of machine types, for what scales by vCPUs and not by nodes.

use std::collections::BTreeMap;

use crate::capacity::counts::sum;
use crate::facts::{Draw, Facts, Node, QuotaUnit, Quotas, Unread};
use crate::field_path::FieldPath;
use crate::findings::{Finding, Rule};
use crate::names::MachineType;
use crate::specification::Specification;
use crate::words::{counted, list};

/// Limits by their quotas' IDs.
type Limits = BTreeMap<String, u32>;

type Described<'a> = (&'a MachineType, Option<&'a Specification>);

/// Says so if `subject` cannot have the `wanted` vCPUs, as written and as a number, in any of
/// its `markets`: on demand (false), or as spot machines.
pub(crate) fn check(
    facts: &Facts,
    subject: &str,
    field: &FieldPath,
    (written, wanted): (&str, f64),
    types: &[Described<'_>],
    markets: impl Iterator<Item = bool>,
) -> Option<Finding> {
    let unchecked = |cause: &str| {
        let cause = format!("{subject} was not checked against its quota: {cause}");
        Some(Finding::new(Rule::QuotaUnchecked, field.clone(), cause))
    };
    let quotas = match facts.quotas.as_ref() {
        Ok(quotas) => quotas,
        Err(Unread::Failed(cause)) => return unchecked(cause),
        Err(_) => return None,
    };
    let Some(each) =
        markets.map(|spot| most_vcpus(types, spot, quotas)).collect::<Option<Vec<_>>>()
    else {
        return unchecked("the cloud reports no limit for some of its types");
    };
    let limits: Limits = each.into_iter().flatten().collect();
    let most = sum(limits.values().copied());
    (!limits.is_empty() && wanted > most as f64).then(|| {
        let ids = if limits.len() > 4 { counted(limits.len() as u64, "quota") } else { list(limits.keys()) };
        let cause = format!(
            "{subject} cannot reach its limit of {written} vCPUs: the account's quotas allow its types {most} ({ids})"
        );
        Finding::new(Rule::QuotaBelowMax, field.clone(), cause)
    })
}

/// The most vCPUs that the quotas allow some types, and those quotas. Unset if any is not known.
///
/// What is in use is left out, since the subject's own nodes are among it.
fn most_vcpus(types: &[Described<'_>], spot: bool, quotas: &Quotas) -> Option<Limits> {
    let Quotas { rules, table, .. } = quotas;
    let (mut tightest, mut shared) = (Limits::new(), None);
    for &(name, specification) in types {
        let mut limits = Limits::new();
        for Draw { quota, .. } in
            rules.draws(Node { spot, ..Node::new(name, specification?) }, table)
        {
            if rules.unit(&quota).is_none_or(|unit| unit == QuotaUnit::Vcpus) {
                limits.insert(quota.clone(), table.get(&quota)?.limit?);
            }
        }
        let (id, limit) = limits.iter().min_by_key(|(_, limit)| **limit)?;
        tightest.insert(id.clone(), *limit);
        shared.get_or_insert_with(|| limits.clone()).retain(|id, _| limits.contains_key(id));
    }
    // A quota that every type draws on, such as a region's total, bounds the sum of the others.
    let bound = shared?.into_iter().min_by_key(|(_, limit)| *limit);
    let bound = bound.filter(|(_, limit)| u64::from(*limit) < sum(tightest.values().copied()));
    Some(bound.map_or(tightest, |bound| [bound].into()))
}
