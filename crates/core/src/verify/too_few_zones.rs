//! A pool that has too few zones, in words that tell the end user what would work.

use super::addresses;
use super::owner::Owner;
use crate::constraints::{Cause, Reason};
use crate::findings::{Finding, Remedy, RemedyKind, Rule, Value};
use crate::place::Options;
use crate::words::{are_numbers, counted, list, zone_list};
use crate::zone_set::ZoneSet;

/// Why a pool has too few zones, the zones to blame, and what to do.
struct Shortfall {
    cause: String,
    zones: ZoneSet,
    remedies: Vec<Remedy>,
}

/// The pool needs more zones than are usable, even with those that it `held` before.
pub(super) fn problem(options: &Options<'_>, held: ZoneSet, needed: usize) -> Finding {
    let (Options { pool, constraints, .. }, usable) =
        (options, options.constraints.usable() | held);
    let Shortfall { cause, zones, mut remedies } = options
        .among_named_zones(usable, needed)
        .unwrap_or_else(|| options.in_region(held, needed));
    let ordinary = options.index().all - constraints.ruled_out_by(Reason::Special) - held;
    if let Some(more) = constraints.more_zones(Some(pool), ordinary, needed - usable.len()) {
        // It keeps all that the pool asks for, and names the subnets that other advice only asks for.
        remedies.retain(|remedy| remedy.kind == RemedyKind::AnotherType);
        remedies.insert(0, more);
    }
    remedies.extend(options.way_to_need(usable.len()));

    let (resolved, index) = (constraints.resolved, options.index());
    let (owner, types) = (Owner::of_pool(resolved, pool), resolved.cluster.types_of(&pool.nodes));
    let cause = format!("{owner} needs {}, but {cause}", counted(needed as u64, "zone"));
    let problem =
        owner.about_zones(Rule::TooFewZones, cause, index.names(zones), types).remedies(remedies);
    let wanted = constraints.passing(|reason| reason.cause() == Cause::Request) | held;
    let problem = constraints.with_zone_lists(problem.with_values([needed]), usable);
    let problem = Finding { unwanted_zones: index.all - wanted, required_zones: needed, ..problem };
    match (constraints.passing(|reason| reason != Reason::SubnetsFull) | held).len() < needed {
        true => resolved.qualify_shortfall(problem, Some(pool)),
        false => addresses::for_want_of_addresses(resolved, problem),
    }
}

impl Options<'_> {
    /// How the pool could do with so many zones.
    fn way_to_need(&self, zones: usize) -> Option<Remedy> {
        let (cluster, entry, count) = (self.cluster(), self.pool.entry(), zones as u32);
        let (has_non_zonal, fills) =
            (cluster.conventions.non_zonal_pools, cluster.fills_with_non_zonal());
        // A minimum above the new count would be malformed.
        let minimum =
            cluster.request.pools[self.pool.index].min_zone_count.filter(|&least| least > count);
        let no_minimum = minimum.map(|_| entry.set("min_zone_count", Value::Unset));
        let (fewer_pools, at_least) =
            (entry.set("per_zone.pool_count", count), entry.set("min_zone_count", count));
        let lowered =
            |message: String, edit| Remedy::proposal(message, [edit].into_iter().chain(no_minimum));
        Some(match (zones, self.pool.per_zone) {
            (0, None) if has_non_zonal => lowered(
                "Set zone_count to 0 for a non-zonal node pool".into(),
                entry.set("zone_count", 0),
            ),
            (0, Some(_)) if has_non_zonal && !fills => lowered(
                "Set zone_redundant_mode to DISABLED for non-zonal node pools".into(),
                entry.set(
                    "per_zone.zone_redundant_mode",
                    Value::text("ZONE_REDUNDANT_MODE_DISABLED"),
                ),
            ),
            (0, _) => return None,
            // That would remove some that run.
            (_, Some(_)) if !fills && zones < self.pool.members.len() => return None,
            (_, Some(_)) if !fills && count < 3 && self.pool.highly_available => Remedy::proposal(
                format!("Set both pool_count and min_zone_count to {count}"),
                [fewer_pools, at_least],
            ),
            (_, Some(_)) if !fills => lowered(format!("Lower pool_count to {count}"), fewer_pools),
            _ => Remedy::proposal(format!("Set min_zone_count to {count}"), [at_least]),
        })
    }

    fn remedies(&self, reason: Reason) -> Vec<Remedy> {
        self.constraints.remedies(reason, self.pool.entry())
    }

    /// Where the request names enough zones, the cause is what is wrong with those.
    fn among_named_zones(&self, usable: ZoneSet, needed: usize) -> Option<Shortfall> {
        let (constraints, request) = (&self.constraints, self.constraints.request);
        let lists = if self.has_own_zones() { request.pool_lists } else { request.cluster_lists };
        lists.listed.as_ref().filter(|_| (lists.named | usable).len() >= needed)?;
        let faulty = lists.named - usable;
        let (first, _) = constraints.blame(faulty).next()?;
        let clauses: Vec<String> = constraints
            .blame(faulty)
            .map(|(reason, zones)| constraints.clause(reason, zones))
            .collect();
        let cause = format!("{}, which leaves {}", clauses.join(" and "), self.only(usable));
        Some(Shortfall { cause, zones: faulty, remedies: self.remedies(first) })
    }

    /// The first step, from the region's zones down to the usable ones, that leaves too few.
    fn in_region(&self, held: ZoneSet, needed: usize) -> Shortfall {
        let (constraints, index) = (&self.constraints, self.index());
        let usable = constraints.usable() | held;
        let ordinary = (index.all - constraints.ruled_out_by(Reason::Special)) | held;
        let offered = (constraints.offered() & ordinary) | held;
        let healthy = (offered - index.closed()) | held;
        let shortfall = |cause, zones, remedies| Shortfall { cause, zones, remedies };

        if ordinary.len() < needed {
            let cause = format!("{} has {}", index.subject(), self.only(ordinary));
            shortfall(cause, ZoneSet::EMPTY, vec!["Choose another region".into()])
        } else if offered.len() < needed {
            self.too_few_offerings(ordinary, offered, needed)
        } else if healthy.len() < needed {
            let down = offered - healthy;
            let cause = format!(
                "with {} unavailable it can have {}",
                constraints.names(down),
                self.only(healthy)
            );
            shortfall(cause, down, self.remedies(Reason::Unavailable))
        } else {
            let (mut clauses, mut by_request, mut remedies) =
                (Vec::new(), ZoneSet::EMPTY, Vec::new());
            for (reason, zones) in constraints.blame(healthy - usable) {
                match reason.cause() {
                    Cause::Request => by_request |= zones,
                    _ => {
                        clauses.push(constraints.clause(reason, zones));
                        remedies = self.remedies(reason);
                    }
                }
            }
            if !by_request.is_empty() {
                clauses.push(format!("the request rules out {}", constraints.names(by_request)));
            }
            let cause = format!("{}, which leaves {}", clauses.join(" and "), self.only(usable));
            shortfall(cause, healthy - usable, remedies)
        }
    }

    fn too_few_offerings(&self, ordinary: ZoneSet, offered: ZoneSet, needed: usize) -> Shortfall {
        let (constraints, region) = (&self.constraints, self.index().region);
        let restricted = (constraints.ruled_out_by(Reason::Restricted) & ordinary) - offered;
        let special = constraints.offered() - ordinary;
        let types = list(constraints.offers().map(|offer| offer.machine.describe()));
        let accelerators = self.pool.nodes.with_accelerator();
        let verb = if self.pool.nodes.machine_types.len() > 1 {
            "are offered together"
        } else {
            "is offered"
        };
        let opening = format!("in region {region} {types}{accelerators} {verb} in");

        let (cause, remedies) = if !restricted.is_empty() {
            let (zones, left) = (constraints.names(restricted), self.only(offered));
            let cause = format!(
                "{types} is restricted for this subscription in {zones}, which leaves {left}"
            );
            (cause, self.remedies(Reason::Restricted))
        } else if !special.is_empty() && (offered.is_empty() || (offered | special).len() >= needed)
        {
            let besides = if offered.is_empty() {
                "only".to_owned()
            } else {
                format!("{}, besides", self.only(offered))
            };
            let noun = if special.len() > 1 { "zones" } else { "zone" };
            let cause = format!(
                "{opening} {besides} the special {noun} {}",
                list(self.index().names(special))
            );
            let named = constraints.more_zones(Some(self.pool), special, needed - offered.len());
            (cause, self.remedies(Reason::NotOffered).into_iter().chain(named).collect())
        } else {
            let has_types =
                (ordinary - constraints.ruled_out_by(Reason::NotOffered)).len() >= needed;
            let reason = if has_types && !accelerators.is_empty() {
                Reason::NoAccelerator
            } else {
                Reason::NotOffered
            };
            (format!("{opening} {}", self.only(offered)), self.remedies(reason))
        };
        Shortfall { cause, zones: ordinary - offered, remedies }
    }

    /// `only 2 (us-east-1c, us-east-1f)`, or where zones are numbers, `only zone 2`.
    fn only(&self, zones: ZoneSet) -> String {
        match &self.index().names(zones)[..] {
            [] => "no zone".to_owned(),
            zones if zones.len() == 1 || are_numbers(zones) => format!("only {}", zone_list(zones)),
            zones => format!("only {} ({})", zones.len(), zone_list(zones)),
        }
    }
}
