//! Keeps the proposals of the rules that pass their trials.

use std::collections::BTreeSet;
use std::mem::take;

use super::counts;
use super::trials::{Trials, edited, ends_by_removal, is_about_types, is_same, lacks_zone_ids};
use crate::findings::{Edit, Finding, Remedy, RemedyKind};
use crate::judge::verdict;
use crate::request::{Cluster, Existing};

/// The most steps in one remedy.
const MOST_STEPS: usize = 3;

/// Drops the proposals that fail. If that leaves a problem no advice, it says what stood in the way.
pub(super) fn try_all(trials: &Trials<'_>, finding: &mut Finding) {
    let (all, mut remark) = (take(&mut finding.remedies), None);
    let had_advice = all.iter().any(Remedy::is_advice);
    for remedy in all {
        match if remedy.is_proposal() { follow(trials, finding, remedy) } else { Ok(remedy) } {
            Ok(remedy) => finding.remedies.push(remedy),
            Err(why) => remark = remark.or(why),
        }
    }
    if had_advice && finding.problem().is_some() && !finding.remedies.iter().any(Remedy::is_advice)
    {
        let another =
            is_about_types(finding).then(|| Remedy::another_type("Choose another machine type"));
        remark
            .map(Remedy::remark)
            .into_iter()
            .chain(another)
            .for_each(|one| finding.add_remedy(one));
    }
}

/// One problem can hide another, so the first way out of an obstacle becomes a further step. A
/// proposal that cannot be tried comes back as it is. One that fails may say why.
fn follow(
    trials: &Trials<'_>,
    finding: &Finding,
    proposal: Remedy,
) -> Result<Remedy, Option<String>> {
    let Trials { cluster, needs, facts, budget, .. } = *trials;
    let (mut remedy, mut why) = (proposal.clone(), None);
    for step in (0..MOST_STEPS).take_while(|_| budget.has_room()) {
        let trial = edited(cluster, budget, &remedy.edits);
        let Some(trial) = trial.filter(|trial| !touches_others(cluster, trial, finding)) else {
            break;
        };
        if needs.clone().and(trial.needs()) != *needs {
            return if step == 0 { Ok(proposal) } else { Err(why) };
        }
        let Ok(found) = verdict(&trial, facts, budget) else { break };
        let obstacle = match trials.obstacle(finding, &found) {
            None => return Ok(Remedy { kind: RemedyKind::Tried, ..remedy }),
            // Only the sender knows them, so this has no edits.
            Some(obstacle) if lacks_zone_ids(obstacle) => {
                return Ok(format!("{}, and give your account's `zone_ids`", remedy.message).into());
            }
            Some(obstacle) => obstacle,
        };
        if step == 0 && !is_same(finding, obstacle) {
            why = Some(match trials.has_the_like_of(obstacle) {
                true => "Its other problems must be solved first".to_owned(),
                false => format!("The usual way out meets another problem: {}", obstacle.cause),
            });
        }

        if ends_by_removal(obstacle) {
            break;
        }
        // A step that is about another pool, or that redoes an earlier one, would make no sense.
        let fits = |Edit { field, .. }: &Edit| {
            field.entry().is_none_or(|entry| Some(entry) == finding.entry)
                && remedy.edits.iter().all(|earlier| earlier.field != *field)
        };
        let is_step = |next: &Remedy| next.is_proposal() && next.edits.iter().all(fits);
        let fewer = || {
            counts::proposal(&Trials::new(&trial, found.findings(), needs, facts, budget), obstacle)
                .filter(is_step)
        };
        let next = obstacle.remedies.iter().find(|next| is_step(next)).cloned();
        let Some(next) = next.or_else(fewer) else { break };
        remedy = remedy.and(&next);
    }
    if budget.has_room() { Err(why) } else { Ok(proposal) }
}

/// Whether a new name claims a running node pool, or a removal takes more than the finding's own.
fn touches_others(cluster: &Cluster, trial: &Cluster, finding: &Finding) -> bool {
    let claims = |cluster: &Cluster| {
        let all = cluster.existing_with_pools();
        BTreeSet::from_iter(
            all.filter_map(|(node_pool, pool)| Some((node_pool.index, pool?.index))),
        )
    };
    let is_removed = |one: &Existing| {
        trial.removals.cover(one)
            && !cluster.removals.cover(one)
            && finding.entry != Some(one.entry())
    };
    !claims(trial).is_subset(&claims(cluster)) || trial.unclaimed.iter().any(is_removed)
}
