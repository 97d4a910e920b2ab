//! Subnets that one stack makes and another uses, where both are given in one run.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use zoneplan_core::{ClusterRequest, ControlPlane, FieldPath, PlannedSubnet, State, limits};

use super::context::Context;
use super::plan::Side;
use super::value::Block;
use crate::builder::ClusterBuilder;
use crate::file::Span;
use crate::subject::Found;

#[derive(Default)]
pub(crate) struct Stacks {
    /// Each subnet that exists, by its ID in lower case, with its zone's ID if that is known.
    subnets: HashMap<String, (PlannedSubnet, Option<String>, Span)>,
    waiting: Vec<ClusterBuilder>,
    /// The names of the files that have nothing to check.
    unused: Vec<String>,
}

impl Stacks {
    /// Keeps the subnets of a plan or a state, which are resources of this `kind`.
    pub(super) fn add_subnets(
        &mut self,
        context: Context<'_>,
        kind: &'static str,
        describe: fn(&Block<'_>) -> PlannedSubnet,
    ) {
        for (resource, values) in
            context.plan.all(kind).filter_map(|it| Some((it, it.at(Side::After)?)))
        {
            let Some(id) = values.get("id").text() else { continue };
            let subnet =
                PlannedSubnet { address: resource.address.to_owned(), ..describe(&values) };
            let (zone_id, span) =
                (values.get("availability_zone_id").text(), context.span(resource, None));
            self.subnets.entry(id.to_lowercase()).or_insert((subnet, zone_id, span));
        }
    }

    /// Counts a file as skipped at the end, unless a cluster takes a subnet from it.
    pub(super) fn skip_unless_used(&mut self, name: &str) {
        self.unused.push(name.to_owned());
    }

    /// The finished cluster, unless it must wait for a later file to describe one of its subnets.
    pub(super) fn offer(&mut self, cluster: ClusterBuilder) -> Option<Found> {
        if undescribed(&cluster.request).is_empty() {
            return Some(cluster.finish_even_if_empty(BTreeMap::new()));
        }
        self.waiting.push(cluster);
        None
    }

    pub(crate) fn finish(mut self) -> impl Iterator<Item = Found> {
        let (mut found, mut used) = (Vec::new(), HashSet::new());
        for mut cluster in std::mem::take(&mut self.waiting) {
            for file in self.describe_subnets(&mut cluster) {
                let remark = format!("Took subnets of cluster {} from {file}.", cluster.name);
                found.push(Found::Remark(remark));
                used.insert(file);
            }
            found.push(cluster.finish_even_if_empty(BTreeMap::new()));
        }
        let skipped = self.unused.iter().filter(|name| !used.contains(name.as_str()));
        found.extend(skipped.map(|_| Found::Skipped));
        found.into_iter()
    }

    /// Gives a cluster the subnets that its own plan lacks, and says which files had them.
    fn describe_subnets(&self, cluster: &mut ClusterBuilder) -> BTreeSet<&str> {
        let mut files = BTreeSet::new();
        let room = limits::SUBNETS.saturating_sub(cluster.request.planned_subnets.len());
        for name in undescribed(&cluster.request).into_iter().take(room) {
            let Some((subnet, zone_id, span)) = self.subnets.get(&name.to_lowercase()) else {
                continue;
            };
            cluster.locate(FieldPath::subnet(cluster.request.planned_subnets.len()), span.clone());
            files.insert(span.file().name());
            let (ids, mut zone) = (&mut cluster.request.zone_ids, subnet.zone.clone());
            // The network may be another account's, whose zones have other names.
            if let Some(id) = zone_id {
                if !ids.values().any(|known| known == id) {
                    ids.entry(zone).or_insert_with(|| id.clone());
                }
                zone = id.clone();
            }
            cluster.request.planned_subnets.push(PlannedSubnet { name, zone, ..subnet.clone() });
        }
        let ClusterRequest { planned_subnets, zone_ids, state, .. } = &mut cluster.request;
        if let State::Changed(before) = state {
            let before = Arc::make_mut(before);
            (before.planned_subnets, before.zone_ids) = (planned_subnets.clone(), zone_ids.clone());
        }
        files
    }
}

/// The subnets that a cluster uses before or after the plan, and that its own plan lacks.
fn undescribed(request: &ClusterRequest) -> Vec<String> {
    let before =
        if let State::Changed(before) = &request.state { &before.existing[..] } else { &[] };
    let of_nodes = request
        .existing
        .iter()
        .chain(before)
        .flat_map(|it| it.subnets.iter().chain([&it.pod_subnet]));
    let of_control_plane =
        if let ControlPlane::Subnets(all) = &request.control_plane { &all[..] } else { &[] };
    let mut seen =
        HashSet::<_>::from_iter(request.planned_subnets.iter().map(|subnet| &subnet.name));
    of_nodes
        .chain(of_control_plane)
        .filter(|name| !name.is_empty() && seen.insert(name))
        .cloned()
        .collect()
}
