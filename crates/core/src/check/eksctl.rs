//! The zones that eksctl picks for a cluster whose file gives it none.

use super::Checker;
use crate::context::Context;
use crate::field_path::FieldPath;
use crate::findings::{Notice, Problem, Remedy, Rule, Verdict};
use crate::names::{Region, list};
use crate::platform::Platform;
use crate::region_index::RegionIndex;
use crate::request::{Cluster, Existing, Tool, ZoneSource};
use crate::zone_set::ZoneSet;

const GIVE_ZONES: &str = "Give the cluster availabilityZones";

/// eksctl takes `count` zones at random from those that offer every type in the file.
#[derive(Clone, Copy)]
pub(super) struct Pick {
    pub(super) candidates: ZoneSet,
    pub(super) count: usize,
    /// The zones that it would consider, if they offered every type.
    suitable: ZoneSet,
}

/// eksctl looks for the types of a node group in a Local Zone there, and not in the region's own.
fn ordinary_groups(cluster: &Cluster) -> impl Iterator<Item = &Existing> + Clone {
    cluster.existing().filter(|group| !is_local(group, &cluster.region))
}

pub(super) fn is_local(group: &Existing, region: &Region) -> bool {
    group.zones.iter().any(|zone| zone.is_spelt_as_special(region))
}

impl Pick {
    pub(super) fn new(cluster: &Cluster, index: &RegionIndex<'_>) -> Option<Self> {
        cluster.layout.tool_picks_zones.then(|| {
            let suitable =
                index.all - index.special - index.unavailable - index.refused_by(cluster.platform);
            let machines = ordinary_groups(cluster).flat_map(|group| &group.hardware.machines);
            // A type that the region lacks is a problem of its own.
            let offers =
                machines.map(|&at| index.offers[at].zones).filter(|zones| !zones.is_empty());
            let candidates = offers.fold(suitable, |all, zones| all & zones);
            let count = Tool::Eksctl.picked_zones(cluster.region.as_str());
            Self { candidates, count, suitable }
        })
    }

    pub(super) fn is_possible(self) -> bool {
        self.candidates.len() >= Platform::Eks.control_plane_zones()
    }

    /// One pick. Any other would do as well.
    pub(super) fn example(self) -> ZoneSet {
        self.candidates.iter().take(self.count).collect()
    }

    /// The candidates that node groups list.
    pub(super) fn named(self, context: &Context<'_>) -> ZoneSet {
        let groups = ordinary_groups(context.cluster).filter(|group| group.layout.lists_zones());
        context.index.set_of(groups.flat_map(|group| &group.zones)) & self.candidates
    }

    /// The file may be meant for `eksctl create nodegroup`, which picks nothing. What follows from
    /// the pick is therefore a problem only if the cluster is known to be new.
    pub(super) fn check(self, checker: &Checker<'_>, verdict: &mut Verdict) {
        let context = checker.context;
        let mut problems = Vec::new();
        if !self.is_possible() {
            problems.push(self.too_few_zones(context));
        } else if !context.is_borrowed() {
            problems.extend(self.too_many_named(context));
            if problems.is_empty() {
                verdict.notices.extend(self.left_to_chance(context));
            }
            problems.extend(self.outside_candidates(checker, verdict));
            verdict.notices.extend(self.avoided_candidates(context));
        }
        if context.cluster.layout.is_new {
            return verdict.problems.extend(problems);
        }
        let condition = "This holds only for `eksctl create cluster`, and not if the cluster runs";
        let notice = |problem: Problem| problem.into_notice(Remedy::Condition(condition.into()));
        verdict.notices.extend(problems.into_iter().map(notice));
    }

    fn too_few_zones(self, context: &Context<'_>) -> Problem {
        let (index, needed) = (&context.index, Platform::Eks.control_plane_zones());
        let is_scarce = |&at: &usize| {
            let zones = index.offers[at].zones;
            !zones.is_empty() && !(self.suitable - zones).is_empty()
        };
        let (mut scarce, mut related) = (Vec::new(), Vec::new());
        for group in ordinary_groups(context.cluster) {
            for &at in group.hardware.machines.iter().filter(|at| is_scarce(at)) {
                let name = &context.cluster.machines[at].requested;
                if !scarce.contains(&name) {
                    let zones = list(index.names(index.offers[at].zones & self.suitable));
                    let field = FieldPath::node_pool(group.index).key("machine_types");
                    related.push((field, format!("{name} is offered in {zones}")));
                    scarce.push(name);
                }
            }
        }
        let found = match (index.names(self.candidates).first(), list(scarce)) {
            (_, types) if types.is_empty() => "the region has fewer".to_owned(),
            (Some(zone), types) => format!("only {zone} does, because of {types}"),
            (None, types) => format!("none does, because of {types}"),
        };
        let cause =
            format!("eksctl needs {needed} zones that offer every type in the file, and {found}");
        let problem = Problem::new(Rule::EksctlTooFewZones, None, cause)
            .remedy(format!("{GIVE_ZONES}, with one for each type among them"))
            .field(FieldPath::new("region"));
        Problem {
            related,
            required_zones: needed,
            usable_zones: index.names(self.candidates),
            ..problem
        }
    }

    fn too_many_named(self, context: &Context<'_>) -> Option<Problem> {
        let (index, named) = (&context.index, self.named(context));
        let mut seen = ZoneSet::EMPTY;
        let (group, position) = ordinary_groups(context.cluster)
            .filter(|group| group.layout.lists_zones())
            .flat_map(|group| (0..group.zones.len()).map(move |position| (group, position)))
            .find(|&(group, position)| {
                seen |= index.set_of([&group.zones[position]]) & named;
                seen.len() > self.count
            })?;
        let cause = format!(
            "The node pools name {} zones, and eksctl picks only {}",
            named.len(),
            self.count
        );
        let problem = Problem::new(Rule::EksctlPicksOtherZones, None, cause)
            .remedy(format!("{GIVE_ZONES} with {}", list(index.names(named))));
        Some(problem.field(FieldPath::node_pool(group.index).key("zones").index(position)))
    }

    /// One notice for the cluster, at the first node group that it concerns.
    fn left_to_chance(self, context: &Context<'_>) -> Option<Notice> {
        let named = context.index.names(self.named(context));
        let group = ordinary_groups(context.cluster).find(|group| {
            group.layout.lists_zones() && group.zones.iter().any(|zone| named.contains(zone))
        });
        let group = group.filter(|_| self.candidates.len() > self.count)?;
        let cause = format!(
            "eksctl picks {} of {} zones at random for a new cluster, and may leave out {}",
            self.count,
            self.candidates.len(),
            list(&named)
        );
        let notice = Notice::new(Rule::EksctlPicksOtherZones, None, cause);
        Some(notice.remedy(format!("{GIVE_ZONES} with {}", list(&named))).at(&group.name, named))
    }

    /// `verdict` has the node groups' own problems. One cause for a zone is enough.
    fn outside_candidates(self, checker: &Checker<'_>, verdict: &Verdict) -> Vec<Problem> {
        let (context, blamed) = (checker.context, super::problems_in_zones(verdict));
        let (index, bad) = (&context.index, context.index.all - self.candidates);
        let problem = |group: &Existing| {
            let known =
                blamed.get(&group.name).into_iter().flatten().flat_map(|problem| &problem.zones);
            let here = index.set_of(&group.zones);
            let outside = (here & bad) - index.set_of(known);
            (group.layout.lists_zones() && !outside.is_empty()).then(|| {
                let (name, zones) = (&group.name, index.names(outside));
                let cause = format!(
                    "Node pool {name} would have no subnet in {}: eksctl picks the cluster's zones from {}",
                    list(&zones),
                    list(index.names(self.candidates))
                );
                let problem = Problem::new(Rule::EksctlPicksOtherZones, None, cause)
                    .remedy("Use those, or give the cluster availabilityZones")
                    .at(name, zones);
                checker.mapping.qualify_unless_certain(problem, checker.mapping.given_by(group, here), bad, 1)
            })
        };
        ordinary_groups(context.cluster).filter_map(problem).collect()
    }

    /// eksctl knows nothing of the operator's exclusions and shortages.
    fn avoided_candidates(self, context: &Context<'_>) -> Vec<Notice> {
        let follows = |group: &&Existing| group.layout.zone_source == ZoneSource::Cluster;
        let listed = (context.cluster.existing().filter(follows))
            .map(|group| context.avoided.listed_for(&group.hardware))
            .reduce(|all, one| all.and(one))
            .unwrap_or_default();
        let (excluded, short) = (listed.excluded & self.candidates, listed.short & self.candidates);
        let shortage = format!("where {} reports a shortage", listed.reporter(short));
        let others = self.candidates - excluded - short;
        let notice = |(rule, zones, why): (Rule, ZoneSet, &str)| {
            let zones = context.index.names(zones);
            let cause = format!("eksctl may pick {} for a new cluster, {why}", list(&zones));
            let remedy = match list(context.index.names(others)) {
                names if others.len() > 1 => format!("{GIVE_ZONES} from among {names}"),
                _ => GIVE_ZONES.to_owned(),
            };
            let notice = Notice::new(rule, None, cause).remedy(remedy);
            Notice { zones, ..notice.field(FieldPath::new("region")) }
        };
        [
            (Rule::ZoneExcluded, excluded, "which the operator excludes"),
            (Rule::Shortage, short - excluded, &shortage),
        ]
        .into_iter()
        .filter(|(_, zones, _)| !zones.is_empty())
        .map(notice)
        .collect()
    }
}
