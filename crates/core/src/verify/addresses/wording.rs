//! The findings about subnets that have too little room, each with the ways out that would fit.

use std::collections::BTreeMap;

use crate::capacity::{Demand, Load, Room, Site, Workload};
use crate::constraints::{Footprint, SubnetUse};
use crate::field_path::FieldPath;
use crate::findings::{Finding, Remedy, Rule, Value};
use crate::names::{Name, ZoneName};
use crate::request::Planned;
use crate::resolve::{Resolved, prefix_length_for};
use crate::verify::owner::Owner;
use crate::words::{counted, list, short_list, zone_list};

/// The limits on a node's pods that are worth suggesting. AKS allows no others.
const MAX_PODS: std::ops::RangeInclusive<u32> = 10..=250;

/// A site that does not hold what a node pool asks of it.
#[derive(Clone, Copy)]
pub(super) struct Overflow<'a> {
    pub(super) workload: &'a Workload<'a>,
    pub(super) site: &'a Site,
    pub(super) demand: Demand,
    /// The addresses of all that did not fit there, so that a larger subnet holds those too.
    pub(super) unserved: u64,
}

/// What is left once each node pool has had its turn, and where some did not fit.
pub(super) struct Outcome<'a> {
    pub(super) resolved: &'a Resolved<'a>,
    pub(super) load: Load,
    pub(super) room: Room,
    pub(super) overflows: Vec<Overflow<'a>>,
}

/// A node pool's overflows, of which there is at least one.
pub(super) struct Shortfall<'a> {
    resolved: &'a Resolved<'a>,
    workload: &'a Workload<'a>,
    load: Load,
    /// What the other node pools have left.
    room: &'a Room,
    overflows: &'a [Overflow<'a>],
}

/// For some subnets, by their places, the prefix length that they would need.
pub(super) type Sizes = BTreeMap<usize, u32>;

impl Outcome<'_> {
    pub(super) fn sizes(&self) -> Sizes {
        let mut sizes = Sizes::new();
        for (shortfall, length) in
            self.shortfalls().filter_map(|one| one.length().map(|length| (one, length)))
        {
            for at in shortfall.positions() {
                sizes.entry(at).and_modify(|known| *known = length.min(*known)).or_insert(length);
            }
        }
        sizes
    }

    /// One for each node pool's subnets, and one for its pods' own.
    pub(super) fn shortfalls(&self) -> impl Iterator<Item = Shortfall<'_>> {
        let (resolved, load, room) = (self.resolved, self.load, &self.room);
        let groups = self.overflows.chunk_by(|one, other| {
            std::ptr::eq(one.workload, other.workload) && one.site.used_for == other.site.used_for
        });
        groups.map(move |overflows| Shortfall {
            resolved,
            workload: overflows[0].workload,
            load,
            room,
            overflows,
        })
    }
}

impl<'a> Shortfall<'a> {
    /// What tells it from the others of the same load.
    pub(super) fn subject(&self) -> (&'a Name, SubnetUse) {
        (&self.workload.placed.name, self.overflows[0].site.used_for)
    }

    /// With the ways out of `larger`, which is this shortfall or the same with pods.
    pub(super) fn problem(&self, larger: &Shortfall<'_>, sizes: &Sizes) -> Finding {
        let (rule, each) = (Rule::TooFewAddresses, larger.overflows[0].demand.each);
        let remark = (each > self.overflows[0].demand.each)
            .then(|| Remedy::remark(format!("With the default CNI, each node takes {each}")));
        let other_cni = self.resolved.cluster.pods.other_cni().filter(|_| each > 1);
        self.finding(rule)
            .remedies(remark)
            .remedies(larger.remedies(rule, sizes))
            .remedies(other_cni)
    }

    pub(super) fn notice(&self, rule: Rule, sizes: &Sizes) -> Finding {
        self.finding(rule).uncertain().remedies(self.remedies(rule, sizes))
    }

    fn finding(&self, rule: Rule) -> Finding {
        let (cause, zones, workload) = (self.cause(rule), self.zones(), self.workload);
        let key = match rule {
            Rule::AddressesBelowMax => Some("max_nodes"),
            Rule::AddressesBelowSurge => Some("max_surge"),
            _ if !zones.is_empty() => None,
            _ if workload.placed.counts.is_some() => Some("min_nodes"),
            _ => Some("subnets"),
        };
        let mut finding = match key {
            Some(key) => workload.at(self.resolved, key, rule, cause).in_zones(zones),
            None => workload.in_zones(self.resolved, rule, cause, zones),
        };
        finding.related.splice(..0, self.planned_range());
        let figures = [self.sum(|one| one.demand.addresses()), self.free()];
        let subnets = self.positions().map(|at| self.resolved.network.known[at].id.clone());
        finding.subnets = subnets.collect();
        Finding { node_pool: Some(self.subject().0.clone()), ..finding.with_values(figures) }
    }

    fn free(&self) -> u64 {
        self.sum(|one| self.room.nodes(&one.site.subnets, 1))
    }

    /// The first of the subnets, with its place in the request, if it is a planned one.
    fn planned(&self) -> Option<(usize, &Planned)> {
        let site = Some(self.overflows[0].site).filter(|site| site.is_planned)?;
        self.resolved.cluster.planned.find(self.resolved.network.known[site.subnets[0]].id)
    }

    /// Whether that subnet is in a cloud already, where others may have taken some of its range.
    fn is_known_only_by_range(&self) -> bool {
        self.planned().is_some_and(|(_, subnet)| subnet.id.is_some())
    }

    /// Where that subnet gets its size. A file may give only the range that it is cut from.
    fn planned_range(&self) -> Option<(FieldPath, String)> {
        let (position, subnet) = self.planned()?;
        let label = format!("subnet {} is a /{}", subnet.name, subnet.range?.prefix_len());
        Some((FieldPath::subnet(position).key("range"), label))
    }

    fn zones(&self) -> Vec<ZoneName> {
        let zones = &self.workload.placed.zones;
        let positions = self.overflows.iter().filter_map(|overflow| overflow.site.position);
        positions.map(|position| zones[position].clone()).collect()
    }

    fn sum(&self, figure: impl Fn(&Overflow<'_>) -> u64) -> u64 {
        self.overflows.iter().map(figure).fold(0, u64::saturating_add)
    }

    fn subnets(&self) -> impl Iterator<Item = &str> {
        let ids = self.positions().map(|at| self.resolved.network.known[at].id);
        ids.map(|id| id.path().map_or(id.as_str(), |path| path.subnet))
    }

    fn cause(&self, rule: Rule) -> String {
        let (name, Overflow { site, demand, .. }) = (&self.workload.placed.name, self.overflows[0]);
        let (nodes, addresses) =
            (self.sum(|one| one.demand.nodes), self.sum(|one| one.demand.addresses()));
        let free = counted(self.free(), "free address");
        let bound = if self.is_known_only_by_range() { "at most " } else { "" };
        let place = match (site.position, site.subnets.len()) {
            (Some(_), _) => format!("{}, where its subnets have", zone_list(&self.zones())),
            (None, 1) => format!("subnet {}, which has", list(self.subnets())),
            (None, count) => format!("{count} subnets, which have"),
        };
        let verb =
            if site.is_planned && rule != Rule::AddressesBelowSurge { "puts" } else { "adds" };
        let counts = self.workload.counts;
        let opening = match rule {
            Rule::AddressesBelowMax if counts.min == counts.max => {
                format!("cannot fill up with pods: it {verb}")
            }
            Rule::AddressesBelowMax => format!("cannot reach its maximum: that {verb}"),
            Rule::AddressesBelowSurge => format!("cannot surge: an upgrade {verb}"),
            _ => verb.to_owned(),
        };
        let (when, takers) = match (self.load, site.used_for) {
            (Load::Full, SubnetUse::Pods) => ("when full ", "their pods take"),
            (_, SubnetUse::Pods) => ("", "their pods take"),
            (Load::Full, _) => ("full of pods ", "they take"),
            _ => ("with what they hold for pods ", "they take"),
        };
        let (each, nodes) = (demand.each, counted(nodes, "node"));
        let figures = if self.sum(|one| one.demand.extra) > 0 {
            format!(", and its nodes are to take {each} each, which is {addresses} more in all")
        } else if each > 1 {
            format!(", and {when}{takers} {addresses}, at {each} a node")
        } else {
            String::new()
        };
        format!("Node pool {name} {opening} {nodes} in {place} {bound}{free} left{figures}")
    }

    /// `sizes` are those of the subnets that are too small for the maximum.
    fn remedies(&self, rule: Rule, sizes: &Sizes) -> Vec<Remedy> {
        let fewer_pods = self.fewer_pods().filter(|_| rule != Rule::AddressesBelowSurge);
        let larger = self.larger_subnets(sizes).unwrap_or_else(|| "Use more subnets".into());
        [larger].into_iter().chain(fewer_pods).collect()
    }

    /// The prefix length of subnets that would hold it.
    fn length(&self) -> Option<u32> {
        let Resolved { cluster, network, .. } = self.resolved;
        let size = |Overflow { site, demand, unserved, .. }: &Overflow<'_>| {
            if !site.is_planned {
                // A node pool that moves to another subnet takes its running nodes along.
                let moved = if site.position.is_none() { site.running.into() } else { 0 };
                return unserved.saturating_add(demand.each.saturating_mul(moved));
            }
            let taken = site.subnets.iter().map(|&at| network.known[at].free - self.room.left(at));
            let all = taken.fold(*unserved, u64::saturating_add);
            // Each of several subnets may be left with a little less than a node's addresses.
            let count = site.subnets.len() as u64;
            all.div_ceil(count).saturating_add(if count > 1 { demand.each - 1 } else { 0 })
        };
        prefix_length_for(&cluster.conventions, self.overflows.iter().map(size).max()?)
    }

    fn positions(&self) -> impl Iterator<Item = usize> {
        self.overflows.iter().flat_map(|overflow| &overflow.site.subnets).copied()
    }

    fn larger_subnets(&self, sizes: &Sizes) -> Option<Remedy> {
        let (Resolved { cluster, network, .. }, site) = (self.resolved, self.overflows[0].site);
        let length = self
            .positions()
            .filter_map(|at| sizes.get(&at).copied())
            .fold(self.length()?, u32::min);
        // Where subnets are zonal, as on AWS, one that has nodes in it keeps its size.
        let has_nodes = cluster.is_created() && self.workload.today.is_some();
        let is_fixed =
            self.is_known_only_by_range() || (has_nodes && cluster.conventions.zonal_subnets);
        let (size, names) = (format!("/{length} or larger"), short_list(self.subnets()));
        let message = match (site.is_planned, site.position, self.overflows.len()) {
            (true, ..) if is_fixed => {
                format!("Use a new {size} in place of {names}, which cannot be resized")
            }
            (true, ..) if self.subnets().count() == 1 => format!("Make subnet {names} a {size}"),
            (true, ..) => format!("Make each of those subnets a {size}"),
            (false, None, _) => format!("Use a new subnet of {size}"),
            (false, Some(_), 1) => format!("Add a subnet of {size} there"),
            (false, Some(_), _) => format!("Add a subnet of {size} in each of those zones"),
        };
        let planned = self.positions().filter_map(|at| cluster.planned.find(network.known[at].id));
        let resizable = planned.filter(|(_, subnet)| subnet.id.is_none() && !is_fixed);
        let places = resizable.map(|(place, _)| place);
        Some(Remedy::proposal(message, cluster.give_ranges(places, length).unwrap_or_default()))
    }

    fn fewer_pods(&self) -> Option<Remedy> {
        let (resolved, kind) = (self.resolved, &self.workload.kind);
        let too_many = |max_pods: u32| {
            let used_for = self.overflows[0].site.used_for;
            let each = self.load.each(Footprint::of(resolved, kind, max_pods, used_for));
            let holds =
                |one: &Overflow<'_>| self.room.holds(one.site, Demand { each, ..one.demand });
            !self.overflows.iter().all(holds)
        };
        // The limit of a node pool that runs cannot be changed.
        if self.overflows.iter().any(|one| one.site.running > 0) || too_many(*MAX_PODS.start()) {
            return None;
        }
        let limits = Vec::from_iter(MAX_PODS);
        let most = limits[limits.partition_point(|&max_pods| !too_many(max_pods)) - 1];
        let entry = Owner::of_workload(resolved, self.workload).entry;
        let config = (!resolved.cluster.request.nodes_of(entry).config.is_given())
            .then(|| entry.set("node_config", Value::Message));
        let edits = config.into_iter().chain([entry.set("node_config.max_pods", most)]);
        Some(Remedy::proposal(format!("Allow at most {most} pods on a node"), edits))
    }
}
