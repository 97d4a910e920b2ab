//! Checks a request, and names every bad field.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use super::claims;
use super::cluster::{Call, Cluster};
use super::existing::{Existing, Surroundings};
use super::file_input::ControlPlane;
use super::input::{ClusterRequest, ShortageRequest};
use super::machines::{MachineTable, Meaning};
use super::pool::Pool;
use super::removals::Removals;
use super::subnets::PlannedSubnets;
use crate::conventions::Conventions;
use crate::facts::ZoneIds;
use crate::limits;
use crate::names::{Region, SubnetId};
use crate::settings::ProviderSettings;
use crate::state::State;
use crate::violation::Violations;
use crate::zone_entry::ZoneEntry;

impl Cluster {
    /// Checks a request, and names every bad field.
    pub fn new(
        request: ClusterRequest,
        call: Call,
        settings: &Arc<ProviderSettings>,
    ) -> Result<Self, Violations> {
        let (request, mut table) = (Arc::new(request), MachineTable::new(settings));
        let state = if call == Call::Check { request.state.without_past() } else { State::Trusted };
        let mut cluster = validate(&request, call, state, settings, &mut table)?;
        let before = request.state.before().filter(|_| call == Call::Check).map(|before| {
            let state = if before.state.is_unsure() { State::MaybeNew } else { State::Running };
            validate(before, call, state, settings, &mut table).map_err(Violations::in_before)
        });
        cluster.machines = std::mem::take(&mut table.machines);
        cluster.want_machines();
        if let Some(before) = before.transpose()? {
            let machines = cluster.machines.clone();
            cluster.state = State::Changed(Arc::new(Self { machines, ..before }));
        }
        Ok(cluster)
    }

    /// Marks the types without whose offerings there is no answer.
    fn want_machines(&mut self) {
        let pools = self.pools.iter().filter(|pool| !pool.is_unchanged_main());
        // A node pool that has types of its own grows with those.
        let counted = pools.clone().filter(|pool| pool.nodes.counts().is_some());
        let own = counted.flat_map(|pool| &pool.members).filter(|member| member.has_own_types);
        let own = BTreeSet::from_iter(own.flat_map(|member| &member.node_pool.nodes.machine_types));
        let own = own.into_iter().take(limits::MACHINE_TYPES);
        let written = if self.state.is_trusted() { 0..0 } else { 0..self.machines.len() };
        for at in
            pools.flat_map(|pool| &pool.nodes.machine_types).chain(own).copied().chain(written)
        {
            self.machines[at].wanted = true;
        }
    }
}

/// Leaves the cluster's machines in `table`.
fn validate<'a>(
    request: &'a Arc<ClusterRequest>,
    call: Call,
    state: State<Arc<Cluster>>,
    settings: &Arc<ProviderSettings>,
    table: &mut MachineTable<'a>,
) -> Result<Cluster, Violations> {
    let sizes = request.validate_size()?;
    let (mut found, earlier_types) = (Violations::default(), table.distinct());
    let (violations, conventions) = (&mut found, &settings.conventions);
    let id = violations.optional("id", &request.id);
    let region: Option<Region> = violations.parse("region", &request.region);
    if request.pools.is_empty() && request.existing.is_empty() && state.is_trusted() {
        violations.add("pools", "must not be empty");
    }
    let limit_types = |field, table: &MachineTable<'_>, violations: &mut Violations| {
        let most = limits::MACHINE_TYPES;
        if table.distinct() - earlier_types > most {
            let description =
                format_args!("have more than the limit of {most} distinct machine types");
            violations.add(field, description);
        }
    };

    let mut pools = validate_pools(request, conventions, table, violations);
    limit_types("pools", table, violations);
    if let Some(platform) = request.platform.filter(|platform| !platform.runs_on(conventions)) {
        violations.add("platform", format_args!("{platform} does not run on this provider"));
    }
    let (given, place) = (&request.planned_subnets, region.as_ref());
    let planned =
        PlannedSubnets::validate(given, place, *conventions, state.is_trusted(), violations);
    let around = Surroundings {
        settings,
        region: place,
        planned: &planned,
        state: state.without_past(),
        meaning: if request.state.says_what_is_wanted() {
            Meaning::Asked
        } else {
            Meaning::Running
        },
    };
    let existing = validate_existing(request, &around, table, violations);
    let control_plane = validate_control_plane(&request.control_plane, violations);
    if !state.is_trusted() {
        limit_types("existing", table, violations);
    }
    let unclaimed =
        claims::distribute(existing, place, &mut pools, &table.machines, conventions, violations);
    if unclaimed.len() > limits::NODE_POOLS {
        let (count, most) = (unclaimed.len(), limits::NODE_POOLS);
        let description =
            format_args!("has {count} entries that no pool claims, more than the limit of {most}");
        violations.add("existing", description);
    }

    let mut allowed_zones = violations.zones("allowed_zones", &request.allowed_zones);
    let mut excluded_zones = violations.zones("excluded_zones", &request.excluded_zones);
    let mut removals = Removals::read(&request.remove_pools, violations);
    removals.match_up(&pools, &unclaimed, violations);
    let mut subnets = planned.parse_list("subnets", &request.subnets, violations);
    subnets.retain(|id| planned.is_id(id));
    let mut pods = request.pod_network.validate(request.platform, conventions, violations);
    pods.is_assumed &= !request.state.is_new();
    let zone_ids = violations.absorb(ZoneIds::new(&request.zone_ids)).unwrap_or_default();
    let shortages = validate_shortages(&request.shortages, violations);
    if request.max_alternatives > limits::ALTERNATIVES {
        let most = limits::ALTERNATIVES;
        violations.add("max_alternatives", format_args!("is more than the limit of {most}"));
    }

    let region = found.finish(region)?;
    conventions.read_labels(&region, &mut allowed_zones);
    conventions.read_labels(&region, &mut excluded_zones);
    pools.sort_by(|left, right| (!left.main, &left.name).cmp(&(!right.main, &right.name)));
    let cluster = Cluster {
        request: request.clone(),
        call,
        settings: settings.clone(),
        conventions: *conventions,
        state,
        id,
        region: region.clone(),
        platform: request.platform,
        machines: Vec::new(),
        pools,
        unclaimed,
        allowed_zones,
        excluded_zones,
        removals,
        subnets,
        planned,
        control_plane,
        pods,
        shortages,
        zone_ids,
        sizes,
        names: OnceLock::new(),
    };
    if cluster.all_subnets().len() > limits::SUBNETS {
        let most = limits::SUBNETS;
        let description = format_args!("have more than the limit of {most} distinct subnets");
        return Err(Violations::of("existing", description));
    }
    Ok(cluster.in_region(region))
}

fn validate_pools<'a>(
    request: &'a ClusterRequest,
    conventions: &Conventions,
    table: &mut MachineTable<'a>,
    violations: &mut Violations,
) -> Vec<Pool> {
    let requests = violations.at_most("pools", &request.pools, limits::POOLS);
    let (mut pools, mut names, mut main) =
        (Vec::with_capacity(requests.len()), BTreeSet::new(), None);
    for (index, request) in requests.iter().enumerate() {
        if request.main
            && let first = *main.get_or_insert(index)
            && first != index
        {
            let description = format_args!("pools[{first}] is the main pool already");
            violations.add(format_args!("pools[{index}].main"), description);
        }
        match Pool::validate(index, request, conventions, table, violations) {
            Some(pool) if !names.insert(request.name.trim()) => {
                let description = format_args!("{:?} is listed twice", pool.name);
                violations.add(format_args!("pools[{index}].name"), description);
            }
            pool => pools.extend(pool),
        }
    }
    let each = pools.iter().map(|pool| pool.node_pool_count().min(limits::POOL_COUNT as usize));
    let (count, most) = (each.sum::<usize>(), limits::NODE_POOLS);
    if count > most {
        let description = format_args!("make {count} node pools, more than the limit of {most}");
        violations.add("pools", description);
    }
    pools
}

fn validate_existing<'a>(
    request: &'a ClusterRequest,
    around: &Surroundings<'_>,
    table: &mut MachineTable<'a>,
    violations: &mut Violations,
) -> Vec<Existing> {
    let requests = violations.at_most("existing", &request.existing, limits::EXISTING);
    let mut names = BTreeSet::new();
    let validate = |(index, request)| {
        let existing = Existing::validate(index, request, around, table, violations)?;
        if !names.insert(requests[index].name.trim()) {
            let description = format_args!("{:?} is listed twice", existing.name);
            violations.add(format_args!("existing[{index}].name"), description);
        }
        Some(existing)
    };
    requests.iter().enumerate().filter_map(validate).collect()
}

fn validate_control_plane(
    given: &ControlPlane,
    violations: &mut Violations,
) -> Option<Vec<SubnetId>> {
    let entries = match given {
        ControlPlane::AnySubnets => return None,
        ControlPlane::Subnets(entries) | ControlPlane::SomeSubnets(entries) => &entries[..],
        ControlPlane::Unknown => &[],
    };
    let entries = violations.at_most("control_plane", entries, limits::SUBNETS);
    let parse = |(index, text): (usize, &String)| {
        let refuse = |error| violations.add(format_args!("control_plane[{index}]"), error);
        SubnetId::planned(text).map_err(refuse).ok()
    };
    Some(entries.iter().enumerate().filter_map(parse).collect())
}

fn validate_shortages(requests: &[ShortageRequest], violations: &mut Violations) -> Vec<ZoneEntry> {
    let requests = violations.at_most("shortages", requests, limits::SHORTAGES);
    let check = |(index, request): (usize, &ShortageRequest)| {
        let zone = violations.parse(format_args!("shortages[{index}].zone"), &request.zone);
        let field = format_args!("shortages[{index}].machine_types");
        let machine_types =
            violations.parse_all(field, &request.machine_types, limits::MACHINE_TYPES_PER_POOL);
        Some(ZoneEntry { zones: vec![zone?], region: None, machine_types, until: request.until })
    };
    requests.iter().enumerate().filter_map(check).collect()
}
