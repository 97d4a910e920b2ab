//! A pool's problems, in words that tell the end user what would work.

use super::options::Options;
use super::replacement;
use crate::constraints::{Cause, Reason};
use crate::findings::{ANOTHER_TYPE, Problem, Rule, Verdict};
use crate::names::{ZoneName, counted, list, zone_list};
use crate::naming;
use crate::request::{Existing, Member};
use crate::zone_set::ZoneSet;

/// Why a pool has too few zones, the zones to blame, and the start of a sentence on what to do.
struct Shortfall {
    cause: String,
    zones: ZoneSet,
    remedy: String,
}

impl Options<'_> {
    /// Reports the hardware that the region lacks or does not allow. True if there is none.
    pub(super) fn check_region(&self, verdict: &mut Verdict) -> bool {
        if self.constraints.is_in_region() {
            return true;
        }
        let (pool, required_zones) = (&self.pool.name, self.pool.required_zones);
        let problems = self.constraints.region_problems(&format!("Pool {pool}"), Some(pool));
        verdict
            .problems
            .extend(problems.into_iter().map(|problem| Problem { required_zones, ..problem }));
        false
    }

    /// Reports running node pools that have the other shape than their pool. True if there are none.
    pub(super) fn check_shape(&self, verdict: &mut Verdict) -> bool {
        let pool = &self.pool.name;
        let mut members = self.pool.members.iter().map(|member| &member.node_pool);
        let (misfit, shape, change) = if self.pool.per_zone.is_some() {
            (
                members.find(|member| member.name == *pool || member.zones.len() > 1),
                "spans zones",
                "set",
            )
        } else {
            let is_per_zone = |member: &&Existing| {
                let named_so =
                    naming::possible_pools(&member.name, &member.zones, self.index().region);
                self.pool.members.len() > 1 || named_so.contains(&pool.as_str())
            };
            (
                members.filter(is_per_zone).min_by_key(|member| &member.name),
                "is per zone",
                "cleared",
            )
        };
        if let Some(running @ Existing { name, zones, .. }) = misfit {
            let cause = format!(
                "Pool {pool} runs {name}, a node pool of a pool that {shape}, so per_zone cannot be {change}"
            );
            let problem = self
                .problem(Rule::RequiresReplacement, cause, self.usable)
                .remedy(replacement::advice(pool, running));
            verdict.problems.push(problem.at(name, zones.clone()));
        }
        misfit.is_none()
    }

    /// The pool needs more zones than are usable, even with those that it `held` before.
    pub(super) fn too_few_zones(&self, held: ZoneSet, needed: usize) -> Problem {
        let usable = self.usable | held;
        let Shortfall { cause, zones, remedy } =
            self.among_named_zones(usable, needed).unwrap_or_else(|| self.in_region(held, needed));

        let conventions = self.cluster().conventions;
        let fills = self.cluster().fills_with_non_zonal();
        let nodes = self.pool.counts.filter(|_| held.is_empty()).map_or(0, |counts| counts.min);
        let fewer = match (usable.len(), self.pool.per_zone) {
            // Fewer zones would each get more nodes.
            _ if !self.constraints.holds(usable, nodes) => String::new(),
            (0, None) if conventions.non_zonal_pools => {
                ", or set zone_count to 0 for a non-zonal node pool".to_owned()
            }
            (0, Some(_)) if conventions.non_zonal_pools && !fills => {
                ", or set zone_redundant_mode to DISABLED for non-zonal node pools".to_owned()
            }
            (0, _) => String::new(),
            (count, Some(_)) if !fills && count < 3 && self.pool.highly_available => {
                format!(", or set both pool_count and min_zone_count to {count}")
            }
            (count, Some(_)) if !fills => format!(", or lower pool_count to {count}"),
            (count, _) => format!(", or set min_zone_count to {count}"),
        };
        let (pool, count) = (&self.pool.name, counted(needed as u64, "zone"));
        let cause = format!("Pool {pool} needs {count}, but {cause}");
        let wanted = self.constraints.passing(|reason| reason.cause() == Cause::Request) | held;
        let problem = Problem {
            unwanted_zones: self.index().all - wanted,
            zones: self.index().names(zones),
            required_zones: needed,
            ..self.problem(Rule::TooFewZones, cause, usable).remedy(remedy + &fewer)
        };
        let with_room = self.constraints.passing(|reason| reason != Reason::SubnetsFull) | held;
        if with_room.len() < needed {
            return problem;
        }
        // Only addresses are lacking. Its kind stays, since it still lists the usable zones.
        let problem = Problem { rule: Rule::TooFewAddresses, ..problem };
        self.cluster().pods.other_cni().into_iter().fold(problem, Problem::remedy)
    }

    /// Where the request names enough zones, the cause is what is wrong with those.
    fn among_named_zones(&self, usable: ZoneSet, needed: usize) -> Option<Shortfall> {
        let (constraints, request) = (&self.constraints, self.constraints.request);
        let (lists, reason, field) = if self.has_own_zones() {
            (request.pool_lists, Reason::NotInPoolZones, "the pool's zones")
        } else {
            (request.cluster_lists, Reason::NotInAllowedZones, "allowed_zones")
        };
        lists.listed.as_ref().filter(|_| (lists.named | usable).len() >= needed)?;
        let faulty = lists.named - usable;
        let (first, _) = constraints.blame(faulty).next()?;
        let clauses: Vec<String> = constraints
            .blame(faulty)
            .map(|(reason, zones)| constraints.clause(reason, zones))
            .collect();

        let others = constraints.passing(|other| other != reason) - usable;
        let remedy = match needed - usable.len() {
            missing if others.len() < missing => constraints.remedy(first),
            1 => format!("Add {} to {field}", constraints.any_of(others)),
            missing => format!("Add {missing} of {} to {field}", constraints.names(others)),
        };
        let cause = format!("{}, which leaves {}", clauses.join(" and "), self.only(usable));
        Some(Shortfall { cause, zones: faulty, remedy })
    }

    /// The first step, from the region's zones down to the usable ones, that leaves too few.
    fn in_region(&self, held: ZoneSet, needed: usize) -> Shortfall {
        let (constraints, index) = (&self.constraints, self.index());
        let usable = self.usable | held;
        let ordinary = (index.all - constraints.ruled_out_by(Reason::Special)) | held;
        let offered = (constraints.offered() & ordinary) | held;
        let healthy = (offered - index.closed()) | held;
        let shortfall = |cause, zones, remedy| Shortfall { cause, zones, remedy };

        if ordinary.len() < needed {
            let cause =
                format!("{} has {}", constraints.context.region_subject(), self.only(ordinary));
            shortfall(cause, ZoneSet::EMPTY, "Choose another region".to_owned())
        } else if offered.len() < needed {
            self.too_few_offerings(ordinary, offered, needed)
        } else if healthy.len() < needed {
            let down = offered - healthy;
            let cause = format!(
                "with {} unavailable it can have {}",
                constraints.names(down),
                self.only(healthy)
            );
            shortfall(cause, down, constraints.remedy(Reason::Unavailable))
        } else {
            let (mut clauses, mut by_request, mut remedy) =
                (Vec::new(), ZoneSet::EMPTY, String::new());
            for (reason, zones) in constraints.blame(healthy - usable) {
                remedy = constraints.remedy(reason);
                match reason.cause() {
                    Cause::Request => by_request |= zones,
                    _ => clauses.push(constraints.clause(reason, zones)),
                }
            }
            if !by_request.is_empty() {
                clauses.push(format!("the request rules out {}", constraints.names(by_request)));
            }
            let cause = format!("{}, which leaves {}", clauses.join(" and "), self.only(usable));
            shortfall(cause, healthy - usable, remedy)
        }
    }

    fn too_few_offerings(&self, ordinary: ZoneSet, offered: ZoneSet, needed: usize) -> Shortfall {
        let (constraints, region) = (&self.constraints, self.index().region);
        let restricted = (constraints.ruled_out_by(Reason::Restricted) & ordinary) - offered;
        let special = constraints.offered() - ordinary;
        let types = list(constraints.offers().map(|offer| offer.machine.describe()));
        let cards: String =
            self.pool.hardware.accelerator.iter().map(|cards| format!(" with {cards}")).collect();
        let verb = if self.pool.hardware.machines.len() > 1 {
            "are offered together"
        } else {
            "is offered"
        };
        let opening = format!("in region {region} {types}{cards} {verb} in");

        let (cause, remedy) = if !restricted.is_empty() {
            let (zones, left) = (constraints.names(restricted), self.only(offered));
            let cause = format!(
                "{types} is restricted for this subscription in {zones}, which leaves {left}"
            );
            (cause, constraints.remedy(Reason::Restricted))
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
            (cause, "Name that in the pool's zones or choose another machine type".to_owned())
        } else {
            let has_types =
                (ordinary - constraints.ruled_out_by(Reason::NotOffered)).len() >= needed;
            let reason = if has_types && !cards.is_empty() {
                Reason::NoAccelerator
            } else {
                Reason::NotOffered
            };
            (format!("{opening} {}", self.only(offered)), constraints.remedy(reason))
        };
        Shortfall { cause, zones: ordinary - offered, remedy }
    }

    /// `only 2 (us-east-1c, us-east-1f)`, or where zones are numbers, `only zone 2`.
    fn only(&self, zones: ZoneSet) -> String {
        match (zones.len(), self.constraints.names(zones)) {
            (0, _) => "no zone".to_owned(),
            (count, names) if count == 1 || names.starts_with("zones ") => format!("only {names}"),
            (count, names) => format!("only {count} ({names})"),
        }
    }

    pub(super) fn not_offered_in_current_zone(
        &self,
        member: &Member,
        zones: Vec<ZoneName>,
    ) -> Problem {
        let name = &member.node_pool.name;
        let change = if member.is_changed { "" } else { " so it cannot be given more zones," };
        let ending = format!("{change} and a node pool cannot leave a zone");
        let fits_elsewhere = self.usable.len() >= self.pool.required_zones.max(1);
        let remedy = match fits_elsewhere {
            true => "Choose another machine type, or add a new pool",
            false => ANOTHER_TYPE,
        };
        let problem =
            self.not_offered_in(&format!("Node pool {name}"), zones, &ending).remedy(remedy);
        Problem { node_pool: Some(name.clone()), ..problem }
    }

    /// The problem with `zones` that the pool must have, and that lack its hardware.
    pub(super) fn not_offered_in(
        &self,
        subject: &str,
        zones: Vec<ZoneName>,
        ending: &str,
    ) -> Problem {
        let constraints = &self.constraints;
        let here = self.index().set_of(&zones);
        let mut missing: Vec<_> = constraints.lacking(here).map(|offer| offer.machine).collect();
        let mut what = list(missing.iter().map(|machine| machine.describe()));
        if missing.is_empty() {
            // The zone lacks the cards, or has left the region.
            missing.extend(constraints.offers().map(|offer| offer.machine));
            what = list(missing.iter().map(|machine| machine.describe()));
            what.extend(
                self.pool.hardware.accelerator.iter().map(|cards| format!(" with {cards}")),
            );
        }
        let is_restricted = !(constraints.ruled_out_by(Reason::Restricted) & here).is_empty();
        let state = if is_restricted { "restricted for this subscription" } else { "not offered" };
        let cause =
            format!("{subject} is in {}, where {what} is {state},{ending}", zone_list(&zones));
        let machine_types = missing.iter().map(|machine| machine.requested.clone()).collect();
        Problem { machine_types, zones, ..self.problem(Rule::TypeNotInZone, cause, self.usable) }
    }

    pub(super) fn problem(&self, rule: Rule, cause: String, usable: ZoneSet) -> Problem {
        let problem = self.constraints.problem(rule, Some(&self.pool.name), cause, usable);
        Problem { required_zones: self.pool.required_zones, ..problem }
    }
}
