//! What follows from the zones that a tool picks for a cluster whose file gives it none.

use super::owner::Owner;
use super::shortages;
use super::zones::problems_in_zones;
use crate::constraints::Reason;
use crate::field_path::FieldPath;
use crate::findings::{Finding, Rule, Verdict};
use crate::request::{Existing, Location};
use crate::resolve::{Pick, Resolved};
use crate::words::list;
use crate::zone_set::ZoneSet;

const GIVE_ZONES: &str = "Give the cluster availabilityZones";

/// The file may be meant only for adding node pools, for which nothing is picked. What follows from
/// the pick is therefore a problem only if the cluster is known to be new.
pub(super) fn check(resolved: &Resolved<'_>, verdict: &mut Verdict) {
    let Some(pick) = resolved.pick else { return };
    let (picked, mut problems) =
        (Picked { resolved, pick, tool: resolved.cluster.tool().name }, Vec::new());
    if !pick.is_possible() {
        problems.push(picked.too_few_zones());
    } else if !resolved.index.is_borrowed() {
        problems.extend(picked.too_many_named());
        verdict.extend(problems.is_empty().then(|| picked.left_to_chance()).flatten());
        problems.extend(picked.outside_candidates(&verdict.problems));
        picked.note_avoided_candidates(verdict);
    }
    let condition = format!(
        "This holds only for `{} create cluster`, and not if the cluster runs",
        picked.tool
    );
    let is_new = resolved.cluster.state.is_new();
    verdict
        .extend(problems.into_iter().map(|one| if is_new { one } else { one.only_if(&condition) }));
}

struct Picked<'a> {
    resolved: &'a Resolved<'a>,
    pick: Pick,
    tool: &'static str,
}

impl<'a> Picked<'a> {
    fn listing(&self) -> impl Iterator<Item = &'a Existing> {
        Pick::node_pools(self.resolved.cluster).filter(|node_pool| node_pool.lists_zones())
    }

    fn names(&self, zones: ZoneSet) -> String {
        list(self.resolved.index.names(zones))
    }

    fn too_few_zones(&self) -> Finding {
        let (Resolved { cluster, index, .. }, Self { pick, tool, .. }) = (self.resolved, self);
        let (mut scarce, mut related) = (Vec::new(), Vec::new());
        for node_pool in Pick::node_pools(cluster) {
            for offer in self.resolved.offers(&node_pool.nodes) {
                let (name, zones) = (&offer.machine.requested, offer.zones);
                if !zones.is_empty()
                    && !(pick.suitable - zones).is_empty()
                    && !scarce.contains(&name)
                {
                    let label =
                        format!("{name} is offered in {}", self.names(zones & pick.suitable));
                    related.push((node_pool.entry().key("machine_types"), label));
                    scarce.push(name);
                }
            }
        }
        let usable_zones = index.names(pick.candidates);
        let found = match (usable_zones.first(), list(scarce)) {
            (_, types) if types.is_empty() => "the region has fewer".to_owned(),
            (Some(zone), types) => format!("only {zone} does, because of {types}"),
            (None, types) => format!("none does, because of {types}"),
        };
        let cause = format!(
            "{tool} needs {} zones that offer every type in the file, and {found}",
            pick.needed
        );
        let problem = Finding::new(Rule::EksctlTooFewZones, FieldPath::new("region"), cause)
            .remedy(format!("{GIVE_ZONES}, with one for each type among them"));
        Finding { related, required_zones: pick.needed, usable_zones, ..problem }
    }

    fn too_many_named(&self) -> Option<Finding> {
        let (Pick { named, count, .. }, mut seen) = (self.pick, ZoneSet::EMPTY);
        let (node_pool, position) = (self.listing())
            .flat_map(|node_pool| (0..node_pool.zones.len()).map(move |at| (node_pool, at)))
            .find(|&(node_pool, at)| {
                seen |= self.resolved.index.set_of([&node_pool.zones[at]]) & named;
                seen.len() > count
            })?;
        let cause = format!(
            "The node pools name {} zones, and {} picks only {count}",
            named.len(),
            self.tool
        );
        let field = node_pool.entry().key("zones").index(position);
        let problem = Finding::new(Rule::EksctlPicksOtherZones, field, cause);
        Some(problem.remedy(format!("{GIVE_ZONES} with {}", self.names(named))))
    }

    /// One notice for the cluster, at the first node pool that it concerns.
    fn left_to_chance(&self) -> Option<Finding> {
        let (Pick { named, count, candidates, .. }, index) = (self.pick, self.resolved.index);
        let first = self.listing().find(|one| !(index.set_of(&one.zones) & named).is_empty());
        let first = first.filter(|_| candidates.len() > count)?;
        let (tool, all, names) = (self.tool, candidates.len(), self.names(named));
        let cause = format!(
            "{tool} picks {count} of {all} zones at random for a new cluster, and may leave out {names}"
        );
        Some(self.of(first, cause, named).uncertain().remedy(format!("{GIVE_ZONES} with {names}")))
    }

    /// `known` has the node pools' own problems. One cause for a zone is enough.
    fn outside_candidates(&self, known: &[Finding]) -> Vec<Finding> {
        let (resolved, index, blamed) =
            (self.resolved, self.resolved.index, problems_in_zones(known));
        let (tool, bad) = (self.tool, index.all - self.pick.candidates);
        let problem = |node_pool: &Existing| {
            let (name, here) = (&node_pool.name, index.set_of(&node_pool.zones));
            let told = blamed.get(name).into_iter().flatten().flat_map(|&at| &known[at].zones);
            let outside =
                Some((here & bad) - index.set_of(told)).filter(|zones| !zones.is_empty())?;
            let cause = format!(
                "Node pool {name} would have no subnet in {}: {tool} picks the cluster's zones from {}",
                self.names(outside),
                self.names(self.pick.candidates)
            );
            let problem = self
                .of(node_pool, cause, outside)
                .remedy("Use those, or give the cluster availabilityZones");
            Some(resolved.qualify_unless_certain(
                problem,
                resolved.given_by(Some(node_pool), here),
                bad,
                1,
            ))
        };
        self.listing().filter_map(problem).collect()
    }

    fn of(&self, node_pool: &Existing, cause: String, zones: ZoneSet) -> Finding {
        let (owner, zones) =
            (Owner::of_existing(self.resolved, node_pool, None), self.resolved.index.names(zones));
        owner.about_zones(Rule::EksctlPicksOtherZones, cause, zones, Vec::new())
    }

    /// The tool knows nothing of the operator's exclusions and shortages.
    fn note_avoided_candidates(&self, verdict: &mut Verdict) {
        let (Resolved { cluster, avoided, index, .. }, candidates) =
            (self.resolved, self.pick.candidates);
        let following =
            cluster.existing().filter(|node_pool| node_pool.location == Location::Picked);
        let listed =
            following.map(|one| avoided.listed_for(&one.nodes)).reduce(|all, one| all.and(one));
        let listed = listed.unwrap_or_default();
        let (excluded, short) = (listed.excluded & candidates, listed.short & candidates);
        let remedy = match candidates - excluded - short {
            others if others.len() > 1 => format!("{GIVE_ZONES} from among {}", self.names(others)),
            _ => GIVE_ZONES.to_owned(),
        };
        let opening =
            |zones| format!("{} may pick {} for a new cluster", self.tool, self.names(zones));
        let (field, short) = (FieldPath::new("region"), short - excluded);
        if let Some(rule) = Reason::ExcludedByOperator.rule().filter(|_| !excluded.is_empty()) {
            let cause = format!("{}, which the operator excludes", opening(excluded));
            verdict.add(
                Finding::new(rule, field.clone(), cause)
                    .in_zones(index.names(excluded))
                    .remedy(&*remedy),
            );
        }
        if !short.is_empty() {
            let notice = shortages::notice(field, &opening(short), listed, short);
            verdict.add(notice.in_zones(index.names(short)).remedy(remedy));
        }
    }
}
