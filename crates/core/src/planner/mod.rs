//! Chooses zones for the pools of a valid request.

pub(crate) mod cost;
mod cover;
mod draft;
mod explain;
mod membership;
mod options;
mod per_zone;
mod placement;
mod platform_rules;
mod rank;
mod replacement;
mod running;
mod shortages;
mod size;
mod spanning;
mod successors;

use std::collections::BTreeMap;

pub(crate) use draft::Draft;
pub(crate) use platform_rules::check_as_written as check_platform_rules;
pub(crate) use replacement::advice as advice_to_replace;
pub(crate) use running::note_unchecked_accelerator;

use crate::context::Context;
use crate::findings::{Problem, ProblemKind, Remedy, Rule};
use crate::launch;
use crate::names::Name;
use crate::outcome::PlanError;
use crate::zone_set::ZoneSet;

/// How often pools are placed anew because a zone's addresses ran out.
const MOST_ROUNDS: usize = 16;

/// What steers a draft's choice of zones, beyond the request.
#[derive(Default)]
struct Preferences {
    /// Zones that have a shortage, or too few addresses for a pool's maximum, come last.
    avoids_weak_zones: bool,
    /// Zones that serve the whole cluster, and are fewer than per-zone pools would take by name.
    favoured: ZoneSet,
    /// For each pool, the zones whose addresses ran out before its turn.
    full: BTreeMap<Name, ZoneSet>,
}

/// Avoiding weak zones and sharing zones are preferences. The zones that they lead to can give a
/// name that is taken or a subnet that is full, and then they yield, so that neither costs a yes.
pub(crate) fn best_draft<'a>(context: &'a Context<'a>) -> Result<Draft<'a>, PlanError> {
    context.budget.spend(cost::of_context(context));
    let mut best = fitted_draft(context, true, true);
    if !other_zones_may_solve(context, &best.verdict.problems) {
        return best.conclude();
    }
    let has_weak_zones = context.avoided.has_shortages() || context.network.is_narrowing;
    let avoiding = [true, false].into_iter().take(1 + usize::from(has_weak_zones));
    let plainer = avoiding.flat_map(|avoids| [(avoids, true), (avoids, false)]).skip(1);
    let plainer = plainer.take_while(|_| context.budget.has_room());
    let mut drafts = plainer.map(|(avoids, shares)| fitted_draft(context, avoids, shares));
    if let Some(sound) = drafts.find(|draft| draft.verdict.problems.is_empty()) {
        return sound.conclude();
    }
    if !context.budget.has_room() {
        const UNFINISHED: &str = "Not every choice of zones was tried, because the request is too large: give the pool its zones, or plan fewer pools at once";
        let is_open = |rule| matches!(rule, Rule::TooFewAddresses | Rule::GeneratedName);
        for problem in best.verdict.problems.iter_mut().filter(|problem| is_open(problem.rule)) {
            problem.add_remedy(Remedy::Remark(UNFINISHED.to_owned()));
        }
    }
    best.conclude()
}

fn other_zones_may_solve(context: &Context<'_>, problems: &[Problem]) -> bool {
    use ProblemKind::*;
    let mut kinds = problems.iter().map(|problem| problem.kind);
    kinds.clone().any(|kind| kind == BadNodePoolName || context.network.is_narrowing)
        && !kinds.any(|kind| {
            matches!(kind, QuotaExceeded | NotOfferedInRegion | NotAllowedInRegion | UnknownZone)
        })
}

/// Places the pools, and again without each zone that turns out too full for one of them.
fn fitted_draft<'a>(
    context: &'a Context<'a>,
    avoids_weak_zones: bool,
    shares_zones: bool,
) -> Draft<'a> {
    let mut preferences = Preferences { avoids_weak_zones, ..Preferences::default() };
    let mut rounds = 1..MOST_ROUNDS;
    loop {
        preferences.favoured = ZoneSet::EMPTY;
        let mut draft = Draft::lay_out(context, &preferences);
        if shares_zones && let Some(fewer) = draft.fewer_zones() {
            context.budget.spend(draft.placement_cost());
            preferences.favoured = fewer;
            draft = Draft::lay_out(context, &preferences);
        }
        draft.place(preferences.favoured);
        let overfull = launch::arrange(context, &mut draft.placed);
        let has_room = context.budget.spend(draft.placement_cost());

        if overfull.is_empty() || !has_room || rounds.next().is_none() {
            let findings = draft.findings();
            draft.check();
            context.budget.spend(draft.check_cost(draft.findings() - findings));
            return draft;
        }
        for (pool, zones) in overfull {
            *preferences.full.entry(pool).or_default() |= zones;
        }
    }
}
