//! What a snapshot can say about zones whose names differ between accounts.

use crate::context::Context;
use crate::facts::FactSource;
use crate::findings::{Notice, Problem, Remedy, Rule, Verdict};
use crate::names::{ZoneName, list};
use crate::offerings::Zone;
use crate::request::Existing;
use crate::zone_set::ZoneSet;

/// Says that a problem holds only if `zones` have the same names in the cluster's account.
/// Its kind stays, for callers that know no rules.
pub(crate) fn qualify<'z>(problem: Problem, zones: impl Iterator<Item = &'z Zone>) -> Problem {
    Problem { rule: Rule::DependsOnZoneNames, ..problem }.remedy(condition(zones))
}

fn condition<'z>(zones: impl Iterator<Item = &'z Zone>) -> Remedy {
    let same = zones.filter_map(|zone| zone.id.as_ref().map(|id| format!("{} is {id}", zone.name)));
    let condition = match list(same) {
        same if same.is_empty() => "your account names its zones as the snapshot does".into(),
        same => format!("{same} in your account"),
    };
    Remedy::Condition(format!(
        "This holds if {condition}, which `aws ec2 describe-availability-zones` tells"
    ))
}

/// How far the facts' zone names can be trusted to be those of the cluster's account.
pub(super) struct Mapping<'a> {
    context: &'a Context<'a>,
    /// The zones that may have each other's names.
    pub(super) uncertain: ZoneSet,
}

/// Some zones, of which those that are given by name may be any of `free`.
#[derive(Clone, Copy)]
pub(super) struct GivenZones {
    exact: ZoneSet,
    pub(super) by_name: ZoneSet,
    free: ZoneSet,
}

impl GivenZones {
    /// How many of them are among `zones` under every mapping.
    pub(super) fn fewest_in(self, zones: ZoneSet) -> usize {
        (self.exact & zones).len() + self.by_name.len().saturating_sub((self.free - zones).len())
    }

    /// How many of them are among `zones` under some mapping.
    pub(super) fn most_in(self, zones: ZoneSet) -> usize {
        (self.exact & zones).len() + self.by_name.len().min((self.free & zones).len())
    }
}

impl<'a> Mapping<'a> {
    pub(super) fn new(context: &'a Context<'a>) -> Self {
        let Context { cluster, facts, index, .. } = context;
        let is_recorded = facts.source == FactSource::Snapshot && cluster.conventions.zone_ids;
        // Choosing a snapshot vouches for its names in a plan. Zones that a check is given come from elsewhere.
        let is_open = facts.has_unvouched_names(index.region)
            || (context.scope.is_as_written() && index.region.maps_zones_by_account());
        if !is_recorded || !is_open {
            return Self { context, uncertain: ZoneSet::EMPTY };
        }
        let known = facts.zone_ids(&cluster.zone_ids);
        let is_unknown = |at: usize| !known.settles(&index.zones[at]);
        Self { context, uncertain: (index.all - index.special).filter(is_unknown) }
    }

    /// `ids` are those of `zones` that were given by ID.
    pub(super) fn given(&self, zones: ZoneSet, ids: &[ZoneName]) -> GivenZones {
        let by_id: ZoneSet =
            ids.iter().filter_map(|id| self.context.index.find(id, false)).collect();
        let by_name = (zones & self.uncertain) - by_id;
        let exact = zones - by_name;
        GivenZones { exact, by_name, free: self.uncertain - exact }
    }

    /// Some of a node pool's zones, as far as its own spelling of them tells which they are.
    pub(super) fn given_by(&self, node_pool: &Existing, zones: ZoneSet) -> GivenZones {
        let of_subnets = &self.context.cluster.layout.subnet_zone_ids;
        self.given(zones, node_pool.layout.zone_ids.as_ref().unwrap_or(of_subnets))
    }

    /// Whether the cluster's account may have a zone of this name, although the facts have none.
    pub(super) fn may_have(&self, zone: &ZoneName) -> bool {
        !self.uncertain.is_empty() && self.context.index.region.may_have_zone(zone)
    }

    /// Whether some of these node pools give such zones by ID and some by name, so that only the
    /// snapshot says which are the same.
    pub(super) fn are_mixed<'e>(&self, node_pools: impl IntoIterator<Item = &'e Existing>) -> bool {
        let (mut has_ids, mut has_names) = (false, false);
        for node_pool in node_pools {
            let given = self.given_by(node_pool, self.context.index.set_of(&node_pool.zones));
            has_ids |= !(given.exact & self.uncertain).is_empty();
            has_names |= !given.by_name.is_empty();
        }
        has_ids && has_names
    }

    pub(super) fn qualify(&self, problem: Problem, zones: ZoneSet) -> Problem {
        qualify(problem, zones.iter().map(|at| &self.context.index.zones[at]))
    }

    /// [Qualifies](Self::qualify) a problem with zones that the facts lack, if the account may not.
    pub(super) fn qualify_unknown(&self, problem: Problem) -> Problem {
        let may_exist = problem.zones.iter().all(|zone| self.may_have(zone));
        if may_exist { self.qualify(problem, ZoneSet::EMPTY) } else { problem }
    }

    /// [Qualifies](Self::qualify) a problem that needs `count` of the given zones to be among
    /// `bad`, unless they are under every mapping.
    pub(super) fn qualify_unless_certain(
        &self,
        problem: Problem,
        given: GivenZones,
        bad: ZoneSet,
        count: usize,
    ) -> Problem {
        if given.fewest_in(bad) >= count || (given.by_name & bad).is_empty() {
            problem
        } else {
            self.qualify(problem, given.by_name & bad)
        }
    }

    /// The same for all that placement has found, which takes each name at its word.
    pub(super) fn qualify_planned(&self, verdict: &mut Verdict) {
        if self.uncertain.is_empty() {
            return;
        }
        let Context { cluster, index, .. } = self.context;
        let before = cluster.layout.before.iter().flat_map(|before| before.cluster.existing());
        let is_mixed = self.are_mixed(cluster.existing().chain(before));
        let problems = std::mem::take(&mut verdict.problems).into_iter();
        verdict.problems.extend(problems.map(|problem| match problem.rule {
            Rule::TooFewZones | Rule::ControlPlaneZones | Rule::TypeNotInZone => {
                self.qualify_shortfall(problem)
            }
            Rule::UnknownZone => self.qualify_unknown(problem),
            Rule::VolumeStranded if is_mixed => {
                let zones = index.set_of(&problem.zones);
                self.qualify(problem, zones)
            }
            _ => problem,
        }));
        let depends_on_names = |notice: &&mut Notice| {
            notice.rule == Rule::OfferingWithdrawn || (is_mixed && notice.rule == Rule::ZoneVacated)
        };
        for notice in verdict.notices.iter_mut().filter(depends_on_names) {
            let zones = index.set_of(&notice.zones) & self.uncertain;
            if !zones.is_empty() {
                notice.add_remedy(condition(zones.iter().map(|at| &index.zones[at])));
            }
        }
    }

    /// For zones that lack a pool's types, or a list that is too short for want of them.
    fn qualify_shortfall(&self, problem: Problem) -> Problem {
        let Context { cluster, index, .. } = self.context;
        let pool = cluster.pools.iter().find(|pool| problem.pool.as_ref() == Some(&pool.name));
        let offers = pool.into_iter().flat_map(|pool| self.context.offers(&pool.hardware));
        let lacking = index.all - offers.fold(index.all, |all, offer| all & offer.zones);
        if problem.rule == Rule::TypeNotInZone {
            let given = self.given(index.set_of(&problem.zones), &[]);
            return self.qualify_unless_certain(problem, given, lacking, 1);
        }
        let own_list = pool.map(|pool| &pool.zones).filter(|zones| !zones.is_empty());
        let listed = own_list.unwrap_or(&cluster.allowed_zones);
        let zones: ZoneSet = listed.iter().filter_map(|zone| index.find(zone, true)).collect();
        let bad = lacking | index.refused_by(cluster.platform);
        match (zones.len() + 1).checked_sub(problem.required_zones) {
            Some(count) if (zones & bad).len() >= count => {
                self.qualify_unless_certain(problem, self.given(zones, listed), bad, count)
            }
            _ => problem,
        }
    }
}
