//! Problems, in words that tell the end user what would work.

use super::options::Options;
use crate::names::{MachineType, ZoneName, list};
use crate::naming;
use crate::outcome::{Problem, ProblemReason, Verdict};
use crate::request::Existing;
use crate::site::Offer;
use crate::zone_set::ZoneSet;

impl Options<'_> {
    /// Reports the machine types that the region lacks or does not allow. True if there are none.
    pub(super) fn check_region(&self, verdict: &mut Verdict) -> bool {
        if self.is_in_region() {
            return true;
        }
        let (pool, region) = (&self.pool.name, self.site.region);
        let absent = self.offers().filter(|offer| offer.cloud_name.is_none());
        let (missing, ruled_out): (Vec<&Offer<'_>>, Vec<_>) =
            absent.partition(|offer| offer.machine.is_allowed_in(region));

        for machine in ruled_out.iter().map(|offer| offer.machine) {
            let allowed = list(machine.rule.iter().flat_map(|rule| rule.regions.keys()));
            let allowed = if allowed.is_empty() { "no region" } else { &allowed };
            let name = &machine.requested;
            let message = format!(
                "Pool {pool} cannot have {name} in region {region}. It is allowed in {allowed}."
            );
            let problem = self.problem(ProblemReason::NotAllowedInRegion, message, ZoneSet::EMPTY);
            verdict.problems.push(Problem { machine_types: vec![name.clone()], ..problem });
        }
        if !missing.is_empty() {
            let names = list(missing.iter().map(|offer| describe(offer)));
            let message = format!(
                "Pool {pool} needs {names}, which region {region} does not offer. Choose another machine type or region."
            );
            let problem = self.problem(ProblemReason::NotOfferedInRegion, message, ZoneSet::EMPTY);
            let machine_types =
                missing.iter().map(|offer| offer.machine.requested.clone()).collect();
            verdict.problems.push(Problem { machine_types, ..problem });
        }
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
                    naming::possible_pools(&member.name, &member.zones, self.site.region);
                self.pool.members.len() > 1 || named_so.contains(&pool.as_str())
            };
            (
                members.filter(is_per_zone).min_by_key(|member| &member.name),
                "is per zone",
                "cleared",
            )
        };
        if let Some(Existing { name, .. }) = misfit {
            let message = format!(
                "Pool {pool} runs {name}, a node pool of a pool that {shape}, so per_zone cannot be {change}. \
                 Add a pool of another name, then remove this one."
            );
            verdict.problems.push(self.problem(
                ProblemReason::RequiresReplacement,
                message,
                self.usable(),
            ));
        }
        misfit.is_none()
    }

    /// The pool needs more zones than are usable, even with those that it `held` before.
    pub(super) fn too_few_zones(&self, held: ZoneSet) -> Problem {
        let (site, needed) = (self.site, self.pool.required_zones);
        let usable = self.usable() | held;
        let ordinary =
            (site.all - site.special) | usable | self.own_lists.named | self.cluster_lists.named;
        let offered = (self.offered & ordinary) | held;
        let healthy = (offered - site.unavailable) | held;
        let region = site.region;
        let only = |zones: ZoneSet| match zones.len() {
            0 => "none".to_owned(),
            count => format!("only {count} ({})", list(site.names(zones))),
        };

        let (cause, remedy) = if ordinary.len() < needed {
            (format!("region {region} has {}", only(ordinary)), "Choose another region")
        } else if offered.len() < needed {
            let types = list(self.offers().map(describe));
            let verb =
                if self.pool.machines.len() > 1 { "are offered together" } else { "is offered" };
            (
                format!("in region {region} {types} {verb} in {}", only(offered)),
                "Choose another machine type",
            )
        } else if healthy.len() < needed {
            let down = list(site.names(offered - healthy));
            (format!("with {down} unavailable it can have {}", only(healthy)), "Try again later")
        } else {
            let rest = list(site.names(healthy - usable));
            (
                format!("the request rules out {rest}, which leaves {}", only(usable)),
                "Allow more zones",
            )
        };

        let non_zonal = self.cluster.conventions.non_zonal_pools;
        let settle = match (usable.len(), self.pool.per_zone) {
            (0, None) if non_zonal => {
                ", or set zone_count to 0 for a non-zonal node pool".to_owned()
            }
            (0, _) => String::new(),
            (count, Some(_)) if !non_zonal && count < 3 && self.pool.highly_available => {
                format!(", or set both pool_count and min_zone_count to {count}")
            }
            (count, Some(_)) if !non_zonal => format!(", or lower pool_count to {count}"),
            (count, _) => format!(", or set min_zone_count to {count}"),
        };
        let zones = if needed == 1 { "zone" } else { "zones" };
        let message = format!(
            "Pool {} needs {needed} {zones}, but {cause}. {remedy}{settle}.",
            self.pool.name
        );
        self.problem(ProblemReason::TooFewZones, message, usable)
    }

    pub(super) fn not_offered_in_current_zone(
        &self,
        existing: &Existing,
        lacking: &[&ZoneName],
    ) -> Problem {
        let is_missing =
            |offer: &&Offer<'_>| !self.outside(offer.zones, &existing.zones).is_empty();
        let missing: Vec<&Offer<'_>> = self.offers().filter(is_missing).collect();
        let message = format!(
            "Node pool {} is in {}, where {} is not offered, and a node pool cannot leave a zone. \
             Choose another machine type, or add a new pool.",
            existing.name,
            list(lacking),
            list(missing.iter().map(|offer| describe(offer))),
        );
        Problem {
            machine_types: missing.iter().map(|offer| offer.machine.requested.clone()).collect(),
            ..self.problem(ProblemReason::NotOfferedInCurrentZone, message, self.usable())
        }
    }

    pub(super) fn problem(
        &self,
        reason: ProblemReason,
        message: String,
        usable: ZoneSet,
    ) -> Problem {
        let unusable = (self.site.all - usable).iter();
        Problem {
            machine_types: self.requested_types(),
            required_zones: self.pool.required_zones,
            usable_zones: self.site.names(usable),
            unusable_zones: unusable
                .map(|zone| (self.site.zones[zone].name.clone(), self.why_not(zone)))
                .collect(),
            ..Problem::new(reason, Some(&self.pool.name), message)
        }
    }

    fn why_not(&self, zone: usize) -> String {
        let mut lacking = self.offers().filter(|offer| !offer.zones.contains(zone));
        let reason = if self.site.unavailable.contains(zone) {
            "unavailable"
        } else if let Some(first) = lacking.next() {
            let name: &MachineType = &first.machine.requested;
            return match lacking.count() {
                0 => format!("does not offer {name}"),
                more => format!("does not offer {name} and {more} more of the pool's types"),
            };
        } else if !self.offered.contains(zone) {
            "configured only for certain machine types"
        } else if self.own_lists.excluded.contains(zone) {
            "in the pool's excluded_zones"
        } else if self.cluster_lists.excluded.contains(zone) {
            "in excluded_zones"
        } else if !self.own_lists.admitted.contains(zone) {
            "not in the pool's zones"
        } else if !self.cluster_lists.admitted.contains(zone) {
            "not in allowed_zones"
        } else {
            "a special zone that the request does not name"
        };
        reason.to_owned()
    }
}

fn describe(offer: &Offer<'_>) -> String {
    match offer.machine {
        machine if machine.requested == machine.resolved => machine.requested.to_string(),
        machine => format!("{} ({})", machine.requested, machine.resolved),
    }
}
