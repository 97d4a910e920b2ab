//! The most vCPUs that quotas allow a set of machine types, for what scales by vCPUs and not by nodes.

use std::collections::BTreeMap;

use crate::facts::{Facts, Node, QuotaUnit, Quotas, Unread};
use crate::field_path::FieldPath;
use crate::findings::{Finding, Rule};
use crate::names::MachineType;
use crate::specification::Specification;
use crate::words::{counted, list};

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
    let limits: BTreeMap<String, u32> = each.into_iter().flatten().collect();
    let most: u64 = limits.values().copied().map(u64::from).sum();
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
fn most_vcpus(
    types: &[Described<'_>],
    spot: bool,
    quotas: &Quotas,
) -> Option<BTreeMap<String, u32>> {
    let mut tightest = BTreeMap::new();
    let mut shared: Option<BTreeMap<String, u32>> = None;
    for &(name, specification) in types {
        let node = Node { spot, ..Node::new(name, specification?) };
        let mut draws = quotas.rules.draws(node, &quotas.table);
        draws.retain(|draw| {
            quotas.rules.unit(&draw.quota).is_none_or(|unit| unit == QuotaUnit::Vcpus)
        });
        let limits =
            draws.into_iter().map(|draw| Some((quotas.table.get(&draw.quota)?.limit?, draw.quota)));
        let limits: Vec<(u32, String)> = limits.collect::<Option<_>>()?;
        let (limit, id) = limits.iter().min()?;
        tightest.insert(id.clone(), *limit);
        let all = shared
            .get_or_insert_with(|| limits.iter().map(|(limit, id)| (id.clone(), *limit)).collect());
        all.retain(|known, _| limits.iter().any(|(_, id)| id == known));
    }
    // A quota that every type draws on, such as a region's total, bounds the sum of the others.
    let sum: u64 = tightest.values().copied().map(u64::from).sum();
    let bound = shared?
        .into_iter()
        .min_by_key(|(_, limit)| *limit)
        .filter(|(_, limit)| u64::from(*limit) < sum);
    Some(bound.map_or(tightest, |bound| [bound].into()))
}
