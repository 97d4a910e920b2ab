//! A pool that is one node pool across its zones.

use super::Draft;
use super::options::Options;
use super::placement::OpenChoice;
use crate::findings::{Rule, Verdict};
use crate::names::counted;
use crate::request::{Member, Pool};

pub(super) fn lay_out<'a>(pool: &'a Pool, options: &Options<'_>, draft: &mut Draft<'a>) {
    let (index, member) = (options.index(), pool.members.first());
    let current = member.map_or(options.inherited, |member| &member.node_pool.zones);
    // A non-zonal node pool can never gain zones.
    let grows = member.is_none() || (1..pool.required_zones).contains(&current.len());

    let changes = grows || member.is_some_and(|member| member.is_changed);
    if changes && !options.check_region(&mut draft.verdict) {
        return;
    }
    let mut node_pool = match member {
        Some(member) => {
            note_retained(options, member, &mut draft.verdict);
            options.carry_over(member, grows, draft)
        }
        None => {
            options.check_inherited_zones(current, draft);
            options.create(pool.name.clone(), current.to_vec())
        }
    };

    let held = index.set_of(current);
    let open = options.usable - held;
    let count =
        if grows { open.len().min(pool.wanted_zones.saturating_sub(current.len())) } else { 0 };
    let total = current.len() + count;
    if grows && total < pool.required_zones {
        draft.verdict.problems.push(options.too_few_zones(held, pool.required_zones));
        return;
    }
    if total > 0 {
        options.note_if_fewer_zones(total, &mut draft.verdict);
    }

    if options.has_own_zones() {
        let best = options.best_first(held).into_iter().take(count).collect();
        let zones = options.in_listed_order(best).into_iter();
        node_pool.zones.extend(zones.map(|zone| index.zones[zone].name.clone()));
    } else if count > 0 {
        let (forced, demand) = options.demand(held, count);
        draft.unplaced.push(OpenChoice { position: draft.placed.len(), forced, demand });
    }
    draft.add(node_pool, pool, member);
}

fn note_retained(options: &Options<'_>, member: &Member, verdict: &mut Verdict) {
    let (name, zones) = (&member.node_pool.name, &member.node_pool.zones);
    let (has, wants) = (zones.len(), options.pool.wanted_zones);
    let cause = if has == 0 && wants > 0 {
        format!("Node pool {name} stays non-zonal: a running node pool cannot be given zones")
    } else if has > wants && !options.pool.takes_all_old_zones() {
        let has = counted(has as u64, "zone");
        format!(
            "Node pool {name} keeps its {has}, though it needs {wants}: volumes cannot leave a zone"
        )
    } else {
        return options.note_ruled_out(member, verdict);
    };
    verdict.notices.push(options.notice(Rule::ZonesRetained, cause).at(name, zones.clone()));
}
