//! A validated pool.

use super::existing::Existing;
use super::input::{PerZoneSpec, PoolRequest};
use super::machines::{MachineTable, Meaning};
use super::member::Member;
use crate::conventions::Conventions;
use crate::field_path::Entry;
use crate::limits;
use crate::names::{Name, ZoneName};
use crate::nodes::{NodeCounts, ValidNodes};
use crate::violation::Violations;

/// The zones that a main or highly available pool wants.
const HIGHLY_AVAILABLE: u32 = 3;

#[derive(Debug, Clone)]
pub(crate) struct Pool {
    /// Its place in the request.
    pub(crate) index: usize,
    pub(crate) name: Name,
    pub(crate) main: bool,
    pub(crate) highly_available: bool,
    pub(crate) nodes: ValidNodes,
    pub(crate) zones: Vec<ZoneName>,
    pub(crate) excluded_zones: Vec<ZoneName>,
    pub(crate) per_zone: Option<PerZoneSpec>,
    /// It gives `zone_count` or `pool_count`.
    pub(crate) has_zone_count: bool,
    pub(crate) wanted_zones: usize,
    /// At most `wanted_zones`.
    pub(crate) required_zones: usize,
    /// The existing node pools that it claims.
    pub(crate) members: Vec<Member>,
    pub(crate) replaces: Option<Name>,
    /// It is new in a running cluster, which has nothing of the name that it replaces.
    pub(crate) replaces_nothing: bool,
    /// The zones that its new node pools take over, in order. Empty once what it replaces is gone.
    pub(crate) inherited_zones: Vec<ZoneName>,
}

impl Pool {
    /// Gives a pool wherever it has a name, so that the checks across pools can go on.
    pub(super) fn validate<'a>(
        index: usize,
        spec: &'a PoolRequest,
        conventions: &Conventions,
        table: &mut MachineTable<'a>,
        violations: &mut Violations,
    ) -> Option<Self> {
        let name = violations.parse(format_args!("pools[{index}].name"), &spec.name);
        let machines = table.add_all(
            format_args!("pools[{index}].machine_types"),
            &spec.nodes.machine_types,
            Meaning::Asked,
            limits::MACHINE_TYPES_PER_POOL,
            violations,
        );
        let mut zones = violations.zones(format_args!("pools[{index}].zones"), &spec.zones);
        if spec.per_zone.is_some_and(|layout| layout.non_zonal) {
            zones.clear();
        }
        let excluded_zones =
            violations.zones(format_args!("pools[{index}].excluded_zones"), &spec.excluded_zones);

        let replaces = violations.optional(format_args!("pools[{index}].replaces"), &spec.replaces);
        if replaces.is_some() && replaces == name {
            let description = "is the pool's own name: a replacement needs another";
            violations.add(format_args!("pools[{index}].replaces"), description);
        }

        let field = format_args!("pools[{index}]");
        let nodes = spec.nodes.validate(field, machines, conventions, violations);

        let mut refuse = |field: &str, description: String| {
            violations.add(format_args!("pools[{index}].{field}"), description)
        };
        let (wanted, required) = match spec.per_zone {
            None => spanning_zones(spec, conventions, &mut refuse),
            Some(layout) => per_zone_zones(spec, layout, conventions, &mut refuse),
        };
        Some(Self {
            index,
            name: name?,
            main: spec.main,
            highly_available: spec.main || spec.high_availability,
            nodes,
            zones,
            excluded_zones,
            per_zone: spec.per_zone,
            has_zone_count: spec.zone_count.is_some() || spec.per_zone.is_some(),
            wanted_zones: wanted as usize,
            required_zones: required as usize,
            members: Vec::new(),
            replaces,
            replaces_nothing: false,
            inherited_zones: Vec::new(),
        })
    }

    pub(crate) fn entry(&self) -> Entry {
        Entry::Pool(self.index)
    }

    /// Whether its nodes are held to quotas.
    pub(crate) fn is_counted(&self) -> bool {
        self.nodes.counts().is_some() || self.nodes.max_surge > 0
    }

    pub(crate) fn node_pool_count(&self) -> usize {
        self.per_zone.map_or(1, |layout| layout.pool_count as usize)
    }

    /// A member's counts, if they can be told. Beside node pools that give counts, one that gives
    /// none and shows no nodes had a share of zero.
    pub(crate) fn counts_of(&self, member: &Existing) -> Option<NodeCounts> {
        let has_counts = || self.members.iter().any(|other| other.node_pool.counts().is_some());
        let shows_no_nodes = member.running_nodes.unwrap_or(0) == 0;
        member.counts().or_else(|| (shows_no_nodes && has_counts()).then(NodeCounts::default))
    }

    /// How many nodes a member has, if that can be told.
    pub(crate) fn size_of(&self, member: &Existing) -> Option<u32> {
        member.running_nodes.or_else(|| Some(self.counts_of(member)?.min))
    }

    /// Whether a member is known to have less than these counts.
    pub(crate) fn grows(&self, member: &Existing, wanted: NodeCounts) -> bool {
        match self.counts_of(member) {
            Some(old) => wanted.min > old.min || wanted.max > old.max,
            None => member.running_nodes.is_some_and(|nodes| wanted.min > nodes),
        }
    }

    /// Whether it gets node pools or nodes of a new kind, wherever they go. What a running node
    /// pool does not say is as its pool says.
    pub(crate) fn changes(&self) -> bool {
        let changes = |Member { node_pool, is_changed, .. }: &Member| {
            let config = &node_pool.nodes.config;
            *is_changed || (config.is_given() && *config != self.nodes.config)
        };
        self.members.len() < self.node_pool_count() || self.members.iter().any(changes)
    }

    /// The first member that it gives other machine types or another accelerator.
    pub(crate) fn retyped(&self) -> Option<&Existing> {
        self.members.iter().find(|member| member.retyped).map(|member| &member.node_pool)
    }

    /// An untouched main pool is not looked up, so that no change in offerings can block an edit.
    /// One that leaves out its types is, since nothing shows that they are unchanged.
    pub(crate) fn is_unchanged_main(&self) -> bool {
        let is_unchanged = |Member { node_pool, is_changed, .. }: &Member| {
            !is_changed
                && node_pool.nodes.has_types()
                && self.nodes.counts().is_none_or(|wanted| !self.grows(node_pool, wanted))
                && (!node_pool.is_zonal() || node_pool.zones.len() >= self.required_zones)
        };
        self.main
            && self.per_zone.is_none()
            && matches!(&self.members[..], [only] if is_unchanged(only))
    }

    /// Whether it has as many zones as what it replaces, for want of a count of its own.
    pub(crate) fn takes_all_old_zones(&self) -> bool {
        self.replaces.is_some() && !self.has_zone_count
    }
}

type Refuse<'a> = dyn FnMut(&str, String) + 'a;

const ALWAYS_ZONAL: &str = "asks for non-zonal node pools, which this provider does not have";

fn spanning_zones(
    spec: &PoolRequest,
    conventions: &Conventions,
    refuse: &mut Refuse<'_>,
) -> (u32, u32) {
    if spec.nodes.machine_types.is_empty() {
        refuse("machine_types", "must not be empty, unless per_zone is set".into());
    }
    if spec.zone_count == Some(0) && !conventions.non_zonal_pools {
        refuse("zone_count", format!("0 {ALWAYS_ZONAL}"));
    }
    let usual = if spec.main || spec.high_availability { HIGHLY_AVAILABLE } else { 1 };
    // A replacement's count is that of the old zones, which its minimum may not be held against.
    let of_replacement = spec.min_zone_count.filter(|_| !spec.replaces.trim().is_empty());
    let wanted = spec.zone_count.unwrap_or(usual.max(of_replacement.unwrap_or(0)));
    (wanted, minimum(spec, wanted, refuse).unwrap_or(wanted))
}

fn per_zone_zones(
    spec: &PoolRequest,
    layout: PerZoneSpec,
    conventions: &Conventions,
    refuse: &mut Refuse<'_>,
) -> (u32, u32) {
    let count = layout.pool_count;
    let highly_available = spec.main || spec.high_availability;
    let usual = if highly_available { HIGHLY_AVAILABLE } else { 0 };
    let required =
        minimum(spec, if highly_available { usual } else { count }, refuse).unwrap_or(usual);

    if spec.zone_count.is_some() {
        refuse("zone_count", "cannot be set with per_zone: use per_zone.pool_count".into());
    }
    if !(1..=limits::POOL_COUNT).contains(&count) {
        refuse(
            "per_zone.pool_count",
            format!("must be from 1 to {}, not {count}", limits::POOL_COUNT),
        );
    } else if required > count {
        refuse(
            "per_zone.pool_count",
            format!("is {count}, but the pool needs {required} zonal node pools"),
        );
    }
    if layout.non_zonal && !conventions.non_zonal_pools {
        refuse("per_zone.zone_redundant_mode", format!("DISABLED {ALWAYS_ZONAL}"));
    } else if layout.non_zonal && required > 0 {
        refuse(
            "per_zone.zone_redundant_mode",
            format!("is DISABLED, but the pool needs {required} zonal node pool(s)"),
        );
    }

    if conventions.non_zonal_pools {
        (usual.min(count).max(required), required)
    } else {
        (count, count)
    }
}

fn minimum(spec: &PoolRequest, wanted: u32, refuse: &mut Refuse<'_>) -> Option<u32> {
    let minimum = spec.min_zone_count?;
    if (1..=wanted).contains(&minimum) {
        return Some(minimum);
    }
    refuse(
        "min_zone_count",
        format!("must be from 1 to the pool's {wanted} zone(s), not {minimum}"),
    );
    None
}

/// Each existing node pool, with the pool that claims it.
pub(super) fn with_claimants<'a>(
    pools: &'a [Pool],
    unclaimed: &'a [Existing],
) -> impl Iterator<Item = (&'a Existing, Option<&'a Pool>)> + Clone {
    let claimed = (pools.iter())
        .flat_map(|pool| pool.members.iter().map(move |one| (&one.node_pool, Some(pool))));
    claimed.chain(unclaimed.iter().map(|existing| (existing, None)))
}
