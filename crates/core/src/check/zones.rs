//! Whether a node pool's zones exist, are open, and offer its machines.

use super::node_pool::{NodePoolCheck, capitalised};
use crate::constraints::{Cause, Constraints, Reason};
use crate::facts::FactSource;
use crate::findings::{Notice, Problem, Remedy, Rule, Verdict};
use crate::names::{MachineType, ZoneName, list};
use crate::request::ZoneSource;
use crate::zone_set::ZoneSet;

impl NodePoolCheck<'_> {
    /// The zones in which nodes of its types were seen running.
    fn seen_zones(&self) -> impl Iterator<Item = &ZoneName> {
        let layout = &self.existing.layout;
        let is_same = layout.seen_machines == self.hardware.machines;
        let counted = self.existing.zones.iter().zip(&layout.nodes_by_zone);
        counted.filter(move |(_, nodes)| is_same && **nodes > 0).map(|(zone, _)| zone)
    }

    /// The zones in which it runs already, and which it therefore cannot leave.
    pub(super) fn running_zones(&self) -> &[ZoneName] {
        match &self.existing.before {
            _ if self.context.is_new(self.existing) => &[],
            Some(before) => &before.zones,
            None => &self.existing.zones,
        }
    }

    pub(super) fn check_zones_exist(&self, constraints: &Constraints<'_>, verdict: &mut Verdict) {
        let (context, name, mapping) = (self.context, &self.existing.name, &self.checker.mapping);
        let (mut unknown, mut misnamed, mut special) = (Vec::new(), Vec::new(), Vec::new());
        for zone in &self.existing.zones {
            // The planner reports those of another region.
            if context.index.by_name(zone).is_some() || context.is_foreign(zone) {
                continue;
            }
            // Only an account that has opted in to a special zone lists it, so a file may lack it.
            if context.facts.source != FactSource::OwnAccount
                && zone.is_spelt_as_special(context.index.region)
            {
                special.push(zone.clone());
            } else if !mapping.may_have(zone) {
                unknown.push(zone.clone());
            } else if self.seen_zones().all(|seen| seen != zone) {
                misnamed.push(zone.clone());
            }
        }
        if !special.is_empty() {
            let cause = format!(
                "Node pool {name} was not checked in {}: only a live cloud knows special zones",
                list(&special)
            );
            self.note(Rule::ZonesUnchecked, cause, special, verdict);
        }
        let problem = |zones: Vec<ZoneName>| {
            (!zones.is_empty()).then(|| {
                let opening = format!("Node pool {name} is in");
                let Problem { rule, cause, remedies, .. } =
                    context.unknown_zones(&opening, self.pool, zones.clone());
                let problem = constraints.problem(rule, self.pool, cause, constraints.usable());
                self.located(remedies.into_iter().fold(problem, Problem::remedy), zones)
            })
        };
        verdict.problems.extend(problem(unknown));
        verdict.problems.extend(problem(misnamed).map(|found| mapping.qualify_unknown(found)));
    }

    /// Says whether it could have a problem in an account with other names for the zones.
    pub(super) fn check_zones(
        &self,
        constraints: &Constraints<'_>,
        here: ZoneSet,
        verdict: &mut Verdict,
    ) -> bool {
        let (checker, existing, index) = (self.checker, self.existing, &self.context.index);
        let lacking = index.all - constraints.offered();
        // A node pool that gets only some of its candidates fails only if all of them lack its types.
        let candidates = index.set_of(&existing.layout.candidates);
        let (zones, count) =
            if candidates.is_empty() { (here, 1) } else { (candidates, candidates.len()) };
        let given = checker.mapping.given_by(existing, zones);
        let is_certain = given.fewest_in(lacking) >= count;
        let proven = index.set_of(self.seen_zones()) & given.by_name;

        for (reason, zones) in constraints.blame(if is_certain { here } else { here - proven }) {
            let problem = match (reason, reason.cause()) {
                (Reason::Unavailable, _) => {
                    self.problem(constraints, Rule::ZoneUnavailable, reason, zones)
                }
                (Reason::OnlyForOtherTypes, _) => continue,
                (_, Cause::Offering) => {
                    let problem = self.problem(constraints, Rule::TypeNotInZone, reason, zones);
                    match zones & given.by_name {
                        named if is_certain || named.is_empty() => problem,
                        named => checker.mapping.qualify(problem, named),
                    }
                }
                _ => continue,
            };
            verdict.problems.push(problem);
        }
        let without_subnet = here & constraints.ruled_out_by(Reason::NoSubnet);
        if self.context.is_new(existing)
            && self.subnet_zones.is_none()
            && existing.subnets.is_empty()
            && !without_subnet.is_empty()
        {
            let rule = Rule::ZoneWithoutSubnet;
            verdict.problems.push(self.problem(
                constraints,
                rule,
                Reason::NoSubnet,
                without_subnet,
            ));
        }
        let unproven = checker.mapping.given_by(existing, zones - proven);
        !unproven.by_name.is_empty() && unproven.most_in(lacking) >= count
    }

    fn problem(
        &self,
        constraints: &Constraints<'_>,
        rule: Rule,
        reason: Reason,
        zones: ZoneSet,
    ) -> Problem {
        let (index, name) = (&self.context.index, &self.existing.name);
        let cause =
            format!("{} (node pool {name})", capitalised(constraints.clause(reason, zones)));
        let problem = constraints.problem(rule, self.pool, cause, constraints.usable());
        let here = index.set_of(&self.existing.zones);
        let is_running = !(zones & index.set_of(self.running_zones())).is_empty();
        let others = constraints.usable() - here;
        let without_subnet = (constraints.usable_with_new_subnets() - here)
            & constraints.ruled_out_by(Reason::NoSubnet);
        let problem = match (others.is_empty(), is_running) {
            (false, false) => problem.remedy(format!("Use {} instead", constraints.any_of(others))),
            (false, true) => problem.remedy(format!(
                "A running node pool cannot leave a zone, but a new one could be in {}",
                constraints.any_of(others)
            )),
            (true, false) if reason.cause() == Cause::Offering && !without_subnet.is_empty() => {
                let zones = constraints.any_of(without_subnet);
                problem.remedy(format!("Give the cluster a subnet in {zones}, and use that"))
            }
            (true, _) => problem.remedy(constraints.remedy(reason)),
        };
        self.located(problem, index.names(zones))
    }

    /// For a node pool that gets some of several zones: says which of them lack its types.
    pub(super) fn note_other_candidates(
        &self,
        constraints: &Constraints<'_>,
        verdict: &mut Verdict,
    ) {
        let (index, existing) = (&self.context.index, self.existing);
        let others = index.set_of(&existing.layout.candidates) - index.set_of(&existing.zones);
        let zones = others - constraints.offered();
        if zones.is_empty() {
            return;
        }
        let lacking = constraints.lacking(zones).map(|offer| offer.machine.requested.clone());
        let lacking: Vec<MachineType> = lacking.collect();
        let (name, clause) = (&existing.name, constraints.clause(Reason::NotOffered, zones));
        let notice = if existing.layout.zone_source == ZoneSource::Cluster {
            let cause = format!("{clause}, so eksctl silently keeps node pool {name} out");
            Notice::new(Rule::EksctlSkipsZone, self.pool, capitalised(cause))
        } else {
            let cause = format!("{} (node pool {name})", capitalised(clause));
            let condition = "This is a problem if it uses a subnet there, which is not known";
            Notice::new(Rule::TypeNotInZone, self.pool, cause)
                .remedy(Remedy::Condition(condition.into()))
        };
        verdict.notices.push(notice.at(name, index.names(zones)).about(lacking));
    }
}
