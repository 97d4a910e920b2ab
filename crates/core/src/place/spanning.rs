//! A pool that is one node pool across its zones.

use super::draft::{Draft, OpenChoice, PoolDraft, Refusal};
use crate::capacity::Placed;

pub(super) fn lay_out<'a>(
    own: &mut PoolDraft<'a>,
    draft: &mut Draft<'a>,
) -> Result<(), Refusal<'a>> {
    let (options, pool) = (&own.options, own.options.pool);
    let (index, member) = (options.index(), pool.members.first());
    let current = member.map_or(options.inherited, |member| &member.node_pool.zones);
    // A non-zonal node pool can never gain zones.
    let grows = member.is_none() || (1..pool.required_zones).contains(&current.len());
    own.launches = grows || member.is_some_and(|member| member.is_changed);
    if own.launches && !options.constraints.is_in_region() {
        return Err(Refusal::NotInRegion);
    }
    let position = draft.placed.len();
    draft.placed.push(match member {
        Some(member) => Placed::carried_over(pool, member, grows),
        None => Placed::created(pool, pool.name.clone(), current.to_vec()),
    });
    if !grows {
        return Ok(());
    }

    let held = index.set_of(current);
    let count = (options.constraints.usable() - held)
        .len()
        .min(pool.wanted_zones.saturating_sub(current.len()));
    if current.len() + count < pool.required_zones {
        return Err(Refusal::TooFewZones { held, needed: pool.required_zones });
    }
    if options.has_own_zones() {
        let best = options.best_first(held).into_iter().take(count).collect();
        let zones = options.in_listed_order(best).into_iter();
        draft.placed[position].zones.extend(zones.map(|zone| index.zones[zone].name.clone()));
    } else if count > 0 {
        let (forced, demand) = options.demand(held, count);
        draft.unplaced.push(OpenChoice { position, forced, demand });
    }
    Ok(())
}
