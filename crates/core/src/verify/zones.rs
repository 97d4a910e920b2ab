//! Whether the zones that some nodes are in will do.

use std::collections::BTreeMap;

use super::levels::{Role, Subject};
use super::owner::Owner;
use super::{offerings, platform, shortages, unknown_zones};
use crate::capacity::Placed;
use crate::constraints::{Cause, Constraints, Reason, ZoneRequest};
use crate::findings::{Edit, Finding, ProblemKind, Remedy, RemedyKind, Rule, Value, Verdict};
use crate::names::{Name, ZoneName};
use crate::nodes::NO_NODES;
use crate::outcome::Action;
use crate::place::{PoolDraft, Refusal};
use crate::request::{Existing, Location, Pool};
use crate::words::{list, short_list};
use crate::zone_set::ZoneSet;

const CANNOT_LEAVE: &str = "A running node pool cannot leave a zone";

/// Some nodes in their zones.
pub(super) struct Whereabouts<'a> {
    subject: &'a Subject<'a>,
    constraints: &'a Constraints<'a>,
    /// Those of their zones that the region has.
    here: ZoneSet,
    required_zones: usize,
}

/// What the check of some nodes leaves open.
#[derive(Default)]
pub(super) struct Doubts {
    pub(super) unanswered_zones: ZoneSet,
    /// In an account with other names for the zones, they could have a problem.
    pub(super) depends_on_names: bool,
}

impl<'a> Whereabouts<'a> {
    /// A node pool by its own wishes: any one of its types will do, unless it needs them all.
    pub(super) fn check_node_pool(
        subject: &Subject<'_>,
        existing: &Existing,
        verdict: &mut Verdict,
    ) -> Doubts {
        let resolved = subject.owner.resolved;
        // What was not looked up is not said to be lacking.
        let is_known = resolved.cluster.machines_of(subject.nodes).all(|machine| machine.wanted);
        let nodes = if is_known { subject.nodes } else { &NO_NODES };
        let constraints =
            Constraints::new(resolved, ZoneRequest::of_existing(resolved, existing, nodes));
        let is_located = resolved.can_locate(existing) && existing.location != Location::Picked;
        let zones = existing.zones.iter().filter(|_| is_located);
        Whereabouts::check(subject, &constraints, zones, existing.zones.len(), verdict)
    }

    /// A running node pool that its pool changes or grows. Gives the zones that did not answer.
    pub(super) fn check_member(
        subject: &Subject<'_>,
        own: &PoolDraft<'_>,
        verdict: &mut Verdict,
    ) -> ZoneSet {
        let Role::Changed { running, pool, placed } = subject.role else { return ZoneSet::EMPTY };
        if placed.action == Action::Keep || !pool.nodes.has_types() {
            return Self::check_node_pool(subject, running, verdict).unanswered_zones;
        }
        let zones = placed.zones.iter().filter(|_| subject.owner.resolved.can_locate(running));
        let (constraints, required) = (&own.options.constraints, pool.required_zones);
        Whereabouts::check(subject, constraints, zones, required, verdict).unanswered_zones
    }

    /// A pool's new node pools. Gives the zones that did not answer, and that might change its lot.
    pub(super) fn check_pool(
        subject: &Subject<'_>,
        own: &PoolDraft<'_>,
        parts: &[Placed<'_>],
        verdict: &mut Verdict,
    ) -> ZoneSet {
        let (constraints, required) = (&own.options.constraints, own.options.pool.required_zones);
        let zones =
            parts.iter().filter(|part| part.existing.is_none()).flat_map(|part| &part.zones);
        let doubts = Whereabouts::check(subject, constraints, zones, required, verdict);
        let silent = constraints.resolved.index.silent();
        match own.refusal {
            _ if !constraints.is_in_region() => silent & constraints.permitted(),
            Some(Refusal::TooFewZones { .. }) => {
                doubts.unanswered_zones | (silent & constraints.permitted())
            }
            Some(_) => doubts.unanswered_zones,
            None => doubts.unanswered_zones | (silent & constraints.request.pool_lists.named),
        }
    }

    fn check(
        subject: &'a Subject<'a>,
        constraints: &'a Constraints<'a>,
        zones: impl Iterator<Item = &'a ZoneName> + Clone,
        required_zones: usize,
        verdict: &mut Verdict,
    ) -> Doubts {
        let index = constraints.resolved.index;
        let this = Self { subject, constraints, here: index.set_of(zones.clone()), required_zones };
        if this.here.len() < zones.clone().count() {
            this.check_that_they_exist(zones.filter(|zone| index.by_name(zone).is_none()), verdict);
        }
        if !constraints.is_in_region() {
            for problem in offerings::region_problems(subject, constraints) {
                let zones = subject.existing().map(|existing| existing.zones.clone());
                verdict.add(
                    this.with_lists(problem, ZoneSet::EMPTY).in_zones(zones.unwrap_or_default()),
                );
            }
            return Doubts { unanswered_zones: index.silent(), ..Doubts::default() };
        }
        if let Role::Written(existing) = subject.role {
            this.note_what_is_unknown(existing, verdict);
            this.note_other_candidates(existing, verdict);
            offerings::note_partial(subject, constraints, this.here, verdict);
        }
        let depends_on_names = this.check_reasons(verdict);
        shortages::check_written(subject, constraints.listed, this.here, verdict);
        Doubts { unanswered_zones: index.silent() & this.here, depends_on_names }
    }

    /// Whether nodes of its types were seen running in a zone.
    fn was_seen_in(&self, zone: &ZoneName) -> bool {
        self.subject.existing().is_some_and(
            |Existing { zones, nodes, nodes_by_zone, former_types, .. }| {
                zones.iter().zip(nodes_by_zone).any(|(seen, nodes)| seen == zone && *nodes > 0)
                    && nodes.machine_types == self.subject.nodes.machine_types
                    && former_types.is_empty()
            },
        )
    }

    fn check_that_they_exist(
        &self,
        missing: impl Iterator<Item = &'a ZoneName>,
        verdict: &mut Verdict,
    ) {
        let (Subject { owner, .. }, resolved) = (self.subject, self.constraints.resolved);
        let (mut unknown, mut misnamed, mut special) = (Vec::new(), Vec::new(), Vec::new());
        let is_unlisted = |zone: &ZoneName| {
            unknown_zones::may_be_unlisted(resolved.facts.source, resolved.index.region, zone)
        };
        // Another region's zones are told once, for the node pool that has them.
        for zone in missing.filter(|zone| !resolved.index.is_foreign(zone)) {
            if is_unlisted(zone) && !self.subject.needs_listed_zones() {
                special.push(zone.clone());
            } else if !resolved.may_have(zone) {
                unknown.push(zone.clone());
            } else if !self.was_seen_in(zone) {
                misnamed.push(zone.clone());
            }
        }
        if !special.is_empty() {
            let names = list(&special);
            let cause = format!(
                "{owner} was not checked in {names}: only a live cloud knows special zones"
            );
            let notice = owner.about_zones(Rule::ZonesUnchecked, cause, special, Vec::new());
            self.subject.report(verdict, Finding { machine_types: self.subject.types(), ..notice });
        }
        for zones in [unknown, misnamed].into_iter().filter(|zones| !zones.is_empty()) {
            let remedy = zones
                .iter()
                .all(is_unlisted)
                .then_some("Only a live cloud knows special zones: ask one, as with --live");
            let problem = unknown_zones::of(owner, zones, self.subject.types()).remedies(remedy);
            verdict.add(self.with_lists(problem, self.constraints.usable()));
        }
    }

    /// Says whether they could have a problem in an account with other names for the zones.
    fn check_reasons(&self, verdict: &mut Verdict) -> bool {
        let (constraints, existing) = (self.constraints, self.subject.existing());
        let (resolved, index) = (constraints.resolved, constraints.resolved.index);
        // So it is with nearly every pool, whose zones were chosen by these very constraints.
        if resolved.uncertain.is_empty() && (self.here - constraints.usable()).is_empty() {
            return false;
        }
        let lacking = index.all - constraints.offered();
        // A node pool that gets only some of its candidates fails only if all of them lack its types.
        let candidates =
            index.set_of(existing.into_iter().flat_map(|one| one.location.candidates()));
        let (zones, count) =
            if candidates.is_empty() { (self.here, 1) } else { (candidates, candidates.len()) };
        let given = resolved.given_by(existing, zones);
        let is_certain = given.fewest_in(lacking) >= count;
        let proven = given.by_name.filter(|zone| self.was_seen_in(&index.zones[zone].name));

        for (reason, mut zones) in constraints.against(self.here) {
            if !is_certain && matches!(reason.cause(), Cause::Health | Cause::Offering) {
                zones = zones - proven;
            }
            // A node pool that is bound to certain subnets is held to those instead.
            let is_told = reason != Reason::NoSubnet || constraints.request.subnet_zones.is_none();
            let rule = reason.rule().filter(|&rule| self.subject.is_held_to(rule));
            let Some(rule) = rule.filter(|_| is_told && !zones.is_empty()) else { continue };
            let (finding, named) = (self.finding(rule, reason, zones), zones & given.by_name);
            let is_in_doubt = reason.cause() == Cause::Offering && !is_certain && !named.is_empty();
            verdict.add(if is_in_doubt { resolved.qualify(finding, named) } else { finding });
        }
        let unproven = resolved.given_by(existing, zones - proven);
        !unproven.by_name.is_empty() && unproven.most_in(lacking) >= count
    }

    fn finding(&self, rule: Rule, reason: Reason, zones: ZoneSet) -> Finding {
        let (constraints, Subject { owner, role, .. }) = (self.constraints, self.subject);
        let whose = match role {
            Role::Pool { pool, .. } => {
                format!("pool {}, which replaces {}", pool.name, list(&pool.replaces))
            }
            _ => format!("node pool {}", list(owner.node_pool)),
        };
        let purpose =
            if reason == Reason::RefusedByPlatform { " for a cluster's own subnets" } else { "" };
        let cause = format!("{}{purpose} ({whose})", constraints.opening_clause(reason, zones));
        let lacking = constraints.lacking(zones).filter(|_| reason.cause() == Cause::Offering);
        let mut types = Vec::from_iter(lacking.map(|offer| offer.machine.requested.clone()));
        if types.is_empty() {
            types = self.subject.types();
        }
        let finding =
            owner.about_zones(rule, cause, constraints.resolved.index.names(zones), types);
        match finding.problem() {
            Some(_) => self
                .with_lists(finding, constraints.usable())
                .remedies(self.remedies(reason, zones)),
            None => finding,
        }
    }

    fn remedies(&self, reason: Reason, zones: ZoneSet) -> Vec<Remedy> {
        let (constraints, usable) = (self.constraints, self.constraints.usable());
        let (index, is_lacking) = (constraints.resolved.index, reason.cause() == Cause::Offering);
        let running = self.subject.existing().map_or(&[][..], Existing::running_zones);
        let (is_running, others) =
            (!(zones & index.set_of(running)).is_empty(), usable - self.here);
        let without_subnet = (constraints.usable_with_new_subnets() - self.here)
            & constraints.ruled_out_by(Reason::NoSubnet);
        let (cluster, owner) = (constraints.resolved.cluster, self.subject.owner);
        let usual = constraints.remedies(reason, owner.entry);
        let advice: Remedy = match self.subject.role {
            Role::Pool { .. } => {
                let edit = owner.entry.set("replaces", Value::text(""));
                return [
                    usual,
                    vec![Remedy::proposal("Leave out `replaces` and move the data", [edit])],
                ]
                .concat();
            }
            Role::Changed { pool, placed, .. } if is_running => {
                let remark = Remedy::remark(
                    match placed.action == Action::Update && !placed.is_changed {
                        true => {
                            "It cannot be given more zones, since a running node pool cannot leave one"
                        }
                        false => CANNOT_LEAVE,
                    },
                );
                let as_it_runs = counts_as_they_run(pool).filter(|_| placed.action == Action::Keep);
                let wait = Remedy::proposal(
                    "Leave the pool as it runs until the zone is back",
                    as_it_runs.into_iter().flatten(),
                );
                let anew = Remedy::proposal(
                    "Add a pool of another name in other zones, and move the data",
                    cluster.start_anew(pool, false),
                );
                return [vec![remark], if is_lacking { usual } else { vec![wait] }, vec![anew]]
                    .concat();
            }
            // It has no edits, since a request that describes what runs would no longer be true.
            _ if is_running && !others.is_empty() => {
                format!("{CANNOT_LEAVE}, but a new one could be in {}", constraints.any_of(others))
                    .into()
            }
            _ if !others.is_empty() => Remedy::new(
                RemedyKind::OtherZones,
                format!("Use {} instead", constraints.any_of(others)),
            ),
            _ if !is_running && is_lacking && !without_subnet.is_empty() => {
                let zones = constraints.any_of(without_subnet);
                format!("Give the cluster a subnet in {zones}, and use that").into()
            }
            _ => return usual,
        };
        vec![advice]
    }

    fn with_lists(&self, problem: Finding, usable: ZoneSet) -> Finding {
        let problem = self.constraints.with_zone_lists(problem, usable);
        Finding { required_zones: self.required_zones, ..problem }
    }

    fn note_what_is_unknown(&self, existing: &Existing, verdict: &mut Verdict) {
        let (Subject { owner, nodes, .. }, Existing { zones, location, .. }) =
            (self.subject, existing);
        let cluster = owner.resolved.cluster;
        let must_be_zonal = existing.is_zonal() || !cluster.conventions.non_zonal_pools;
        let cause = if !nodes.has_types() {
            return verdict.add(offerings::without_types(owner).in_zones(zones.clone()));
        } else if !zones.is_empty() && !location.unlocated().is_empty() {
            let subnets = short_list(location.unlocated());
            format!("{owner} was not checked in {subnets}: no zone is known there")
        } else if zones.is_empty()
            && location.candidates().is_empty()
            && *location != Location::Picked
            && must_be_zonal
            && !platform::lacks_zones(cluster, existing)
        {
            format!("{owner} was checked only against its region: its zones are not known")
        } else {
            return;
        };
        verdict.add(Finding {
            machine_types: self.subject.types(),
            ..owner.finding(Rule::ZonesUnchecked, cause)
        });
    }

    /// For a node pool that gets some of several zones: says which of them lack its types.
    fn note_other_candidates(&self, existing: &Existing, verdict: &mut Verdict) {
        let (constraints, owner, name) = (self.constraints, self.subject.owner, &existing.name);
        let index = constraints.resolved.index;
        let zones =
            index.set_of(existing.location.candidates()) - self.here - constraints.offered();
        let Some(rule) = Reason::NotOffered.rule().filter(|_| !zones.is_empty()) else { return };
        let lacking =
            constraints.lacking(zones).map(|offer| offer.machine.requested.clone()).collect();
        let (clause, zones) =
            (constraints.opening_clause(Reason::NotOffered, zones), index.names(zones));
        verdict.add(if let Location::Cluster { .. } = existing.location {
            let tool = owner.resolved.cluster.tool().name;
            let cause = format!("{clause}, so {tool} silently keeps node pool {name} out");
            owner.about_zones(Rule::EksctlSkipsZone, cause, zones, lacking)
        } else {
            let problem =
                owner.about_zones(rule, format!("{clause} (node pool {name})"), zones, lacking);
            problem.only_if("This is a problem if it uses a subnet there, which is not known")
        });
    }
}

/// Takes back a pool's growth. Unset if its node pools do not tell their counts.
fn counts_as_they_run(pool: &Pool) -> Option<Vec<Edit>> {
    let counts = pool.members.iter().map(|member| pool.counts_of(&member.node_pool));
    let (min, max) = counts
        .collect::<Option<Vec<_>>>()?
        .iter()
        .fold((0, 0), |(min, max), one| (one.min.saturating_add(min), one.max.saturating_add(max)));
    let (entry, running) = (pool.entry(), pool.members.len());
    let mut edits = vec![entry.set("min_nodes", min), entry.set("max_nodes", max)];
    if running < pool.node_pool_count() {
        edits.push(entry.set("per_zone.pool_count", running as u32));
    }
    Some(edits)
}

/// Holds a node pool to the subnets that its file gives those of its sort.
pub(super) fn check_subnet_group(owner: &Owner<'_>, existing: &Existing, verdict: &mut Verdict) {
    let (Existing { name, zones, location, traits, .. }, resolved) = (existing, owner.resolved);
    let Some((group, rule)) = traits.subnet_group.zip(Reason::NoSubnet.rule()) else { return };
    let (noun, list) = (group.noun, group.list);
    let located = resolved.cluster.planned.of_group(Some(group)).map(|subnet| subnet.zone.as_ref());
    let Some(with_subnet) = located.collect::<Option<Vec<_>>>() else { return };
    if matches!(location, Location::Cluster { .. } | Location::Picked) && with_subnet.is_empty() {
        let cause = format!("The cluster has no {noun}s for node pool {name}");
        let remedy = format!("Add some to {list}, or put the node pool in other subnets");
        return verdict.add(owner.finding(rule, cause).with_values([noun]).remedy(remedy));
    }
    // A zone that the region lacks is a problem of its own.
    let may_exist = |zone: &ZoneName| {
        zone.is_spelt_as_special(resolved.index.region) || resolved.index.by_name(zone).is_some()
    };
    for zone in zones.iter().filter(|zone| !with_subnet.contains(zone) && may_exist(zone)) {
        let cause = format!("The cluster has no {noun} in {zone} (node pool {name})");
        let problem =
            owner.about_zones(rule, cause, vec![zone.clone()], Vec::new()).with_values([noun]);
        verdict.add(problem.remedy(format!("Add the zone to {list}, or use a zone from there")));
    }
}

/// For each node pool, the places of its problems that other zones might solve.
pub(crate) fn problems_in_zones(problems: &[Finding]) -> BTreeMap<&Name, Vec<usize>> {
    use ProblemKind::*;
    let mut places = BTreeMap::<_, Vec<_>>::new();
    for (at, problem) in problems.iter().enumerate() {
        if let (
            Some(name),
            Some(UnknownZone | ZoneUnavailable | NotOfferedInCurrentZone | BadSubnet),
        ) = (&problem.node_pool, problem.problem())
        {
            places.entry(name).or_default().push(at);
        }
    }
    places
}
