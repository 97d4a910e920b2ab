//! A pool that is one node pool for each zone.

use super::draft::{Draft, PoolDraft, Refusal};
use super::membership::Membership;
use super::options::Options;
use crate::capacity::Placed;
use crate::names::Name;
use crate::naming::{self, Naming};
use crate::request::PerZoneSpec;

pub(super) fn lay_out<'a>(
    layout: PerZoneSpec,
    own: &mut PoolDraft<'a>,
    draft: &mut Draft<'a>,
) -> Result<(), Refusal<'a>> {
    let (options, pool) = (&own.options, own.options.pool);
    let ideal = Membership::new(pool, options, layout, true, &draft.taken);
    let (membership, withheld) = if layout.allow_replacement || pool.members.is_empty() {
        (ideal, None)
    } else {
        (Membership::new(pool, options, layout, false, &draft.taken), Some(ideal))
    };
    for member in &membership.dropped {
        if member.node_pool.pool.is_some() || layout.allow_replacement {
            draft.remove(&member.node_pool, Some(&pool.name));
        } else {
            draft.surplus.push((&member.node_pool, &pool.name));
        }
    }
    for member in &membership.kept {
        options.cluster().removals.refuse(&member.node_pool.name, pool, &mut draft.violations);
    }
    own.launches =
        !membership.new.is_empty() || membership.kept.iter().any(|member| member.is_changed);
    if own.launches && !options.constraints.is_in_region() {
        return Err(Refusal::NotInRegion);
    }

    let first = draft.placed.len();
    draft.placed.extend(membership.kept.iter().map(|one| Placed::carried_over(pool, one, false)));
    for (name, zone) in membership.new.iter().cloned() {
        draft.placed.push(Placed::created(pool, name, Vec::from_iter(zone)));
    }
    draft.placed[first..].sort_by_cached_key(|Placed { name, zones, .. }| {
        let goes_last = layout.naming != Naming::Slot && zones.is_empty();
        (goes_last, naming::number(&pool.name, name).unwrap_or(usize::MAX), name.clone())
    });
    require_zonal(options, layout, &membership, withheld.as_ref())?;
    own.withheld = withheld.and_then(|ideal| replacements(&membership, &ideal));
    if options.shares_zones() {
        offer_to_move(options, &membership, first, draft);
    }
    Ok(())
}

/// Records which of the new node pools, from `first` on, could as well be in other zones.
fn offer_to_move(
    options: &Options<'_>,
    membership: &Membership<'_>,
    first: usize,
    draft: &mut Draft<'_>,
) {
    let index = options.index();
    let new = membership.new.iter().flat_map(|(_, zone)| zone);
    let chosen = index.set_of(new.filter(|zone| !options.inherited.contains(zone)));
    let (_, demand) = options.demand(index.set_of(membership.zones()) - chosen, chosen.len());
    if (1..demand.zones.len()).contains(&demand.count) {
        draft.movable.push(demand);
        for placed in &mut draft.placed[first..] {
            placed.is_movable = !(index.set_of(&placed.zones) & demand.zones).is_empty();
        }
    }
}

/// Refuses a membership with too few zonal node pools. `withheld` is what replacement would make of it.
fn require_zonal<'a>(
    options: &Options<'_>,
    layout: PerZoneSpec,
    membership: &Membership<'_>,
    withheld: Option<&Membership<'_>>,
) -> Result<(), Refusal<'a>> {
    let (pool, zonal) = (options.pool, membership.zones().count());
    let may_fill = options.cluster().fills_with_non_zonal()
        || layout.non_zonal
        || membership.kept.iter().any(|member| !member.node_pool.is_zonal());
    let needed = if may_fill { pool.required_zones } else { pool.node_pool_count() };
    if zonal >= needed {
        Ok(())
    } else if withheld.is_some_and(|ideal| ideal.zones().count() >= needed) {
        Err(Refusal::TooFewZonal { zonal, needed })
    } else {
        let held = membership.kept.iter().flat_map(|member| &member.node_pool.zones);
        Err(Refusal::TooFewZones { held: options.index().set_of(held), needed })
    }
}

/// The node pools that the `ideal` would drop besides, and those that it would add.
fn replacements(membership: &Membership<'_>, ideal: &Membership<'_>) -> Option<[Vec<Name>; 2]> {
    let is_kept = |name: &&Name| membership.kept.iter().any(|one| one.node_pool.name == **name);
    let old = ideal.dropped.iter().map(|member| &member.node_pool.name).filter(is_kept);
    let new = ideal.new.iter().filter(|new| !membership.new.contains(new)).map(|(name, _)| name);
    (ideal.kept.len() < membership.kept.len())
        .then(|| [old.cloned().collect(), new.cloned().collect()])
}
