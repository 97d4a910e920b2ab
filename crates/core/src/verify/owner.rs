//! The pool or node pool that a finding is about, and the fields that the request has for it.

use std::fmt;

use crate::capacity::{Placed, Workload};
use crate::field_path::{Entry, FieldPath};
use crate::findings::{Finding, Rule};
use crate::names::{MachineType, Name, SubnetId, ZoneName};
use crate::offerings::Zone;
use crate::request::{Existing, Pool};
use crate::resolve::Resolved;

/// The further zones that a finding points at. Its message names them all.
const MOST_RELATED: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Owner<'a> {
    pub(super) resolved: &'a Resolved<'a>,
    /// What its sender would change.
    pub(super) entry: Entry,
    /// What gives its machine types.
    types_of: Entry,
    pub(super) pool: Option<&'a Name>,
    pub(super) node_pool: Option<&'a Name>,
}

impl<'a> Owner<'a> {
    pub(super) fn of_pool(resolved: &'a Resolved<'a>, pool: &'a Pool) -> Self {
        let entry = pool.entry();
        Self { resolved, entry, types_of: entry, pool: Some(&pool.name), node_pool: None }
    }

    /// A node pool as the request writes it, with the `pool` that claims it.
    pub(super) fn of_existing(
        resolved: &'a Resolved<'a>,
        existing: &'a Existing,
        pool: Option<&'a Pool>,
    ) -> Self {
        let entry = existing.entry();
        let types_of = pool.filter(|_| !existing.nodes.has_types()).map_or(entry, Pool::entry);
        let pool = existing.pool_name(pool.map(|pool| &pool.name));
        Self { resolved, entry, types_of, pool, node_pool: Some(&existing.name) }
    }

    /// A node pool as its pool makes it, or as it is if it has none.
    pub(super) fn of_placed(resolved: &'a Resolved<'a>, placed: &'a Placed<'a>) -> Self {
        let (of_pool, own) = (placed.pool.map(Pool::entry), placed.existing.map(Existing::entry));
        let entry = of_pool.or(own).expect("a node pool is made by a pool, or exists");
        let has_types = placed.pool.is_some_and(|pool| pool.nodes.has_types());
        let types_of = own.filter(|_| !has_types).unwrap_or(entry);
        Self { resolved, entry, types_of, pool: placed.pool_name, node_pool: Some(&placed.name) }
    }

    /// Whatever gives a workload's counts.
    pub(super) fn of_workload(resolved: &'a Resolved<'a>, workload: &Workload<'a>) -> Self {
        let (placed, mut owner) = (workload.placed, Self::of_placed(resolved, workload.placed));
        if let Some(existing) = placed.existing.filter(|_| placed.counts.is_none()) {
            owner = Self::of_existing(resolved, existing, placed.pool);
        }
        Self { node_pool: owner.node_pool.filter(|_| !workload.is_part()), ..owner }
    }

    /// A finding at its name.
    pub(super) fn finding(&self, rule: Rule, cause: String) -> Finding {
        self.at("name", rule, cause)
    }

    /// A finding at one of its fields.
    pub(super) fn at(&self, key: &'static str, rule: Rule, cause: String) -> Finding {
        self.with_field(self.entry.key(key), rule, cause)
    }

    pub(super) fn with_field(&self, field: FieldPath, rule: Rule, cause: String) -> Finding {
        let (pool, node_pool) = (self.pool.cloned(), self.node_pool.cloned());
        Finding {
            pool,
            node_pool,
            entry: Some(self.entry),
            types_of: Some(self.types_of),
            ..Finding::new(rule, field, cause)
        }
    }

    /// A finding at the first of some types. If it has none of them, its first will do.
    pub(super) fn about_types(
        &self,
        rule: Rule,
        cause: String,
        types: Vec<MachineType>,
    ) -> Finding {
        let [written, ..] = self.lists(self.types_of);
        let is_meant = |text: &String| text.parse().is_ok_and(|name| types.contains(&name));
        let field = match types.is_empty() || written.is_empty() {
            true => self.entry.key("name"),
            false => {
                let position = written.iter().position(is_meant).unwrap_or(0);
                self.types_of.key("machine_types").index(position)
            }
        };
        Finding { machine_types: types, ..self.with_field(field, rule, cause) }
    }

    /// A finding at the first of some zones, or at its first subnet there. If it lists neither,
    /// the finding is [at its types](Self::about_types).
    pub(super) fn about_zones(
        &self,
        rule: Rule,
        cause: String,
        zones: Vec<ZoneName>,
        types: Vec<MachineType>,
    ) -> Finding {
        let (Resolved { cluster, index, .. }, [_, listed, subnets]) =
            (self.resolved, self.lists(self.entry));
        let mut fields = zone_fields(self.resolved, self.entry.key("zones"), listed, &zones);
        if listed.is_empty() {
            let is_there = |text: &str| {
                let subnet = SubnetId::planned(text).ok();
                subnet
                    .and_then(|id| index.zone_of(&id, cluster))
                    .is_some_and(|at| zones.contains(at))
            };
            fields = matching(self.entry.key("subnets"), subnets, is_there);
        }
        let (mut finding, mut fields) = (self.about_types(rule, cause, types), fields.into_iter());
        let of_types = finding.field.clone();
        finding.field = fields.next().unwrap_or(finding.field);
        finding
            .related
            .extend(fields.filter(|_| zones.len() > 1).map(|at| (at, "and here".into())));
        // Subnets are often shared, and written far from the type that does not suit them.
        if listed.is_empty() && finding.field != of_types && rule == Rule::TypeNotInZone {
            finding.related.push((of_types, "its machine type".into()));
        }
        finding.in_zones(zones)
    }

    /// An entry's machine types, zones and subnets, as the request spells them.
    pub(super) fn lists(&self, entry: Entry) -> [&'a [String]; 3] {
        let request = &self.resolved.cluster.request;
        match entry {
            Entry::Pool(at) => {
                [&request.pools[at].nodes.machine_types, &request.pools[at].zones, &[]]
            }
            Entry::NodePool(at) => {
                let node_pool = &request.existing[at];
                [&node_pool.nodes.machine_types, &node_pool.zones, &node_pool.subnets]
            }
        }
    }
}

impl<'a> Workload<'a> {
    /// A finding at its types.
    pub(super) fn finding(&self, resolved: &'a Resolved<'a>, rule: Rule, cause: String) -> Finding {
        Owner::of_workload(resolved, self).about_types(
            rule,
            cause,
            resolved.cluster.types_of(&self.kind),
        )
    }

    /// A finding at one of its counts.
    pub(super) fn at(
        &self,
        resolved: &'a Resolved<'a>,
        key: &'static str,
        rule: Rule,
        cause: String,
    ) -> Finding {
        let machine_types = resolved.cluster.types_of(&self.kind);
        Finding { machine_types, ..Owner::of_workload(resolved, self).at(key, rule, cause) }
    }

    /// A finding about this very node pool, at some of its zones.
    pub(super) fn in_zones(
        &self,
        resolved: &'a Resolved<'a>,
        rule: Rule,
        cause: String,
        zones: Vec<ZoneName>,
    ) -> Finding {
        let owner =
            Owner { node_pool: Some(&self.placed.name), ..Owner::of_workload(resolved, self) };
        owner.about_zones(rule, cause, zones, resolved.cluster.types_of(&self.kind))
    }
}

/// `Pool web` or `Node pool web1`, to open a sentence.
impl fmt::Display for Owner<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.node_pool, self.pool) {
            (Some(name), _) => write!(formatter, "Node pool {name}"),
            (None, Some(name)) => write!(formatter, "Pool {name}"),
            (None, None) => formatter.write_str("The cluster"),
        }
    }
}

/// The first entries of a list, such as `1,2`, that mean any of `zones`.
pub(super) fn zone_fields(
    resolved: &Resolved<'_>,
    list: FieldPath,
    entries: &[String],
    zones: &[ZoneName],
) -> Vec<FieldPath> {
    let index = resolved.index;
    let zone = |name: &ZoneName| match index.by_name(name) {
        Some(at) => index.zones[at].clone(),
        None => Zone::new(name.clone()),
    };
    let zones = Vec::from_iter(zones.iter().take_while(|_| !entries.is_empty()).map(zone));
    matching(list, entries, |text| {
        let mut given = text.split(',').flat_map(str::parse);
        given.any(|given| zones.iter().any(|zone| index.means(&given, zone)))
    })
}

fn matching(list: FieldPath, entries: &[String], test: impl Fn(&str) -> bool) -> Vec<FieldPath> {
    let entries = entries.iter().enumerate().filter(|(_, text)| test(text));
    entries.take(1 + MOST_RELATED).map(|(index, _)| list.index(index)).collect()
}

/// The first entry of a pool's list, or with no pool of the cluster's, that means any of `zones`.
pub(super) fn listed_zone(
    resolved: &Resolved<'_>,
    pool: Option<&Pool>,
    is_excluded: bool,
    zones: &[ZoneName],
) -> FieldPath {
    let (list, entries) = zone_list_of(resolved, pool, is_excluded);
    zone_fields(resolved, list.clone(), entries, zones).into_iter().next().unwrap_or(list)
}

/// That list, with its entries as the request spells them.
pub(super) fn zone_list_of<'a>(
    resolved: &Resolved<'a>,
    pool: Option<&Pool>,
    is_excluded: bool,
) -> (FieldPath, &'a [String]) {
    let request = &resolved.cluster.request;
    match (pool, is_excluded) {
        (Some(pool), false) => (pool.entry().key("zones"), &request.pools[pool.index].zones),
        (Some(pool), true) => {
            (pool.entry().key("excluded_zones"), &request.pools[pool.index].excluded_zones)
        }
        (None, false) => (FieldPath::new("allowed_zones"), &request.allowed_zones),
        (None, true) => (FieldPath::new("excluded_zones"), &request.excluded_zones),
    }
}
