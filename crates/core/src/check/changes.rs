//! What follows from the difference between a cluster and the one that runs.

use std::collections::{BTreeMap, BTreeSet};

use super::node_pool::NodePoolCheck;
use crate::context::Context;
use crate::field_path::FieldPath;
use crate::findings::{Problem, ProblemKind, Remedy, Rule, Verdict};
use crate::names::Name;
use crate::platform::Platform;
use crate::request::{Cluster, Existing, ZoneSource};

impl NodePoolCheck<'_> {
    /// Reports each change that the platform cannot make to the node pool that runs.
    pub(super) fn check_change(&self, verdict: &mut Verdict) {
        let (cluster, now) = (self.context.cluster, self.existing);
        let before = now.before.as_deref().filter(|_| now.replacement.is_none());
        let platform = cluster.platform_that_judges_changes();
        let Some((before, platform)) = before.zip(platform) else { return };
        let field = |key| FieldPath::node_pool(now.index).key(key);
        let refusal = |change: &str, field: FieldPath| {
            let name = &now.name;
            let cause = format!(
                "Node pool {name} needs {change}, which {platform} cannot give a running node pool"
            );
            let problem = Problem::new(Rule::RequiresReplacement, self.pool, cause)
                .remedy("Add a node pool of another name, then remove this one")
                .field(field);
            let machine_types = cluster.types_of(self.hardware);
            self.located(Problem { machine_types, ..problem }, before.zones.clone())
        };
        let mut refuse = |change: &str, field| verdict.problems.push(refusal(change, field));

        let resolved = |hardware| -> BTreeSet<_> {
            cluster.machines_of(hardware).map(|machine| &machine.resolved).collect()
        };
        let is_in_place = before.layout.updates_in_place || now.layout.updates_in_place;
        let is_retyped = !self.hardware.machines.is_empty()
            && resolved(self.hardware) != resolved(&before.hardware);
        // A file does not state this one: it follows from how far the file describes its VPC.
        let is_stated = |key: &&str| *key != "public_address" || cluster.layout.tool.is_none();
        let mut fields =
            self.hardware.config.changes_from(&before.hardware.config).filter(is_stated);
        if is_retyped && !platform.updates_in_place() {
            refuse("another machine type", field("machine_types"));
        } else if is_retyped && is_in_place {
            refuse(
                "another machine type while its nodes are updated in place",
                field("machine_types"),
            );
        } else if let Some(key) = fields.find(|key| !platform.reconfigures_in_place(key)) {
            refuse(&format!("a change of {key}"), field("node_config").key(key));
        }
        if now.spot != before.spot && !platform.updates_in_place() {
            refuse(if now.spot { "spot machines" } else { "on-demand machines" }, field("spot"));
        }
        if let Some(change) = self.change_of_zones(before, platform) {
            let key = if now.layout.lists_zones() { "zones" } else { "subnets" };
            let (problem, mapping) = (refusal(change, field(key)), &self.checker.mapping);
            let zones = self.context.index.set_of(before.zones.iter().chain(&now.zones));
            verdict.problems.push(match mapping.are_mixed([before, now]) {
                true => mapping.qualify(problem, zones),
                false => problem,
            });
        }
    }

    fn change_of_zones(&self, before: &Existing, platform: Platform) -> Option<&'static str> {
        // Zones that a tool chose were chosen once, from what the cluster had then.
        let is_known = |node_pool: &Existing| {
            node_pool.layout.zone_source == ZoneSource::Listed
                && node_pool.layout.unlocated.is_empty()
                && (node_pool.is_zonal() || self.context.cluster.conventions.non_zonal_pools)
                && self.context.can_locate(node_pool)
        };
        let (old, new) = (&before.zones, &self.existing.zones);
        if !is_known(before) || !is_known(self.existing) || old == new {
            None
        } else if old.is_empty() || old.iter().any(|zone| !new.contains(zone)) {
            Some(if new.iter().all(|zone| old.contains(zone)) {
                "fewer zones"
            } else {
                "other zones"
            })
        } else if platform.updates_in_place() {
            (!new.starts_with(old)).then_some("its zones in another order")
        } else {
            (new.len() > old.len()).then_some("more zones")
        }
    }
}

/// Turns the problems that the running cluster has too into notices, since the change does not
/// cause them. A node pool that is created anew would fail, whatever the old one does.
pub(super) fn excuse_old_problems(context: &Context<'_>, old: &[Problem], verdict: &mut Verdict) {
    let cluster = context.cluster;
    let is_no_tighter = context.launches_nothing() && keeps_its_ranges(cluster);
    let mut by_owner = BTreeMap::<_, Vec<&Problem>>::new();
    for problem in old {
        by_owner.entry(owner(problem)).or_default().push(problem);
    }
    let replaced = cluster.existing().filter(|node_pool| node_pool.replacement.is_some());
    let replaced: BTreeSet<&Name> = replaced.map(|node_pool| &node_pool.name).collect();
    let is_old = |problem: &mut Problem| {
        let mut old = by_owner.get(&owner(problem)).into_iter().flatten();
        old.any(|old| is_no_worse(problem, old, is_no_tighter))
            && problem.node_pool.as_ref().is_none_or(|name| !replaced.contains(name))
    };
    let notice = |problem: Problem| problem.into_notice(Remedy::as_before());
    verdict.notices.extend(verdict.problems.extract_if(.., is_old).map(notice));
}

fn owner(problem: &Problem) -> (ProblemKind, Option<Name>, Option<Name>) {
    (problem.kind, problem.pool.clone(), problem.node_pool.clone())
}

fn keeps_its_ranges(cluster: &Cluster) -> bool {
    let ranges = |cluster: &Cluster| {
        let subnets = Vec::from_iter(cluster.planned_subnets.iter().map(|subnet| subnet.range));
        (subnets, cluster.pods.source)
    };
    cluster.layout.before.as_ref().is_some_and(|before| ranges(&before.cluster) == ranges(cluster))
}

/// If the cluster `is_no_tighter`, it has no more nodes than before, in the same ranges.
fn is_no_worse(new: &Problem, old: &Problem, is_no_tighter: bool) -> bool {
    use ProblemKind::*;
    let is_about_zones =
        matches!(new.kind, NotOfferedInCurrentZone | UnknownZone | ZoneUnavailable);
    let is_about_room = matches!(new.rule, Rule::TooFewAddresses | Rule::PodRangeTooSmall);
    // Subnets and machine types are the same in any letter case.
    new.cause.eq_ignore_ascii_case(&old.cause)
        || (is_about_room && is_no_tighter && new.rule == old.rule)
        || (is_about_zones
            && new.zones.iter().all(|zone| old.zones.contains(zone))
            && new.machine_types.iter().all(|name| old.machine_types.contains(name)))
}
