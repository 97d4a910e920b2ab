//! A subnet or a quota gets one notice, however many node pools it is too small for.

use std::collections::HashMap;

use zoneplan_core::{Remedy, Rule, list_at_most};

use crate::finding::Finding;

/// The other node pools that a notice names. It counts the rest.
const MOST_NAMED: usize = 10;

/// Keeps each notice that tells of another subnet or quota than those before it.
pub(crate) fn one_for_each_resource(findings: Vec<Finding>) -> Vec<Finding> {
    let mut first_about: HashMap<(Rule, bool, String), usize> = HashMap::new();
    let mut kept: Vec<(Finding, Vec<String>)> = Vec::new();
    for finding in findings {
        let notice = finding.of_rule().filter(|found| found.problem().is_none());
        let keys = Vec::from_iter(notice.into_iter().flat_map(|notice| {
            let subnets = notice.subnets.iter().map(ToString::to_string);
            let all = subnets.chain(notice.quota.iter().map(|quota| quota.id.clone()));
            all.map(|resource| (notice.rule, notice.excuse.is_some(), resource))
        }));
        let name = notice.and_then(|notice| notice.node_pool.as_ref().or(notice.pool.as_ref()));
        match keys.first().zip(name).filter(|_| keys.iter().all(|it| first_about.contains_key(it)))
        {
            Some((key, name)) => kept[first_about[key]].1.push(name.to_string()),
            None => {
                keys.into_iter().for_each(|key| _ = first_about.entry(key).or_insert(kept.len()));
                kept.push((finding, Vec::new()));
            }
        }
    }
    kept.into_iter().map(|(finding, others)| name_others(finding, &others)).collect()
}

fn name_others(mut finding: Finding, others: &[String]) -> Finding {
    if let Some(notice) = finding.of_rule_mut().filter(|_| !others.is_empty()) {
        let remark = format!("The same goes for {}", list_at_most(MOST_NAMED, others));
        notice.remedies.push(Remedy::remark(remark));
    }
    finding
}
