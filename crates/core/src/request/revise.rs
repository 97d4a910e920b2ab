//! A validated cluster, changed by what the facts tell or by a machine type on trial.

use std::borrow::Cow;

use super::{Cluster, Existing, Hardware, Member, Pool, Replacement, claims};
use crate::facts::{FactSource, Facts};
use crate::findings::Problem;
use crate::names::{MachineType, ZoneName};
use crate::offerings::Zone;
use crate::rules::Machine;
use crate::violation::Violations;

impl Cluster {
    /// The facts with each zone under the name by which this cluster is answered.
    pub(crate) fn in_own_zone_names<'a>(&self, facts: &'a Facts) -> Cow<'a, Facts> {
        facts.named_for(&self.region, &self.zone_ids, |known| {
            // A list that serves every region has names that say nothing of this one.
            let is_local = |zone: &ZoneName| !self.conventions.is_foreign(&self.region, zone);
            let short = self.shortages.iter().flat_map(|shortage| &shortage.zones);
            let before = self.layout.before.iter().flat_map(|before| before.cluster.own_zones());
            let mut given = self.own_zones().chain(self.listed_zones()).chain(short).chain(before);
            // A tool's file takes names, whether or not it has any yet.
            self.layout.tool.is_some() || given.any(|zone| known.lacks(zone) && is_local(zone))
        })
    }

    /// The zones of its node pools and planned subnets, as the request gives them.
    pub(crate) fn own_zones(&self) -> impl Iterator<Item = &ZoneName> {
        let planned = self.planned_subnets.iter().flat_map(|subnet| &subnet.zone);
        self.existing().flat_map(|node_pool| &node_pool.zones).chain(planned)
    }

    /// The zones in its and its pools' lists, as the request gives them.
    pub(crate) fn listed_zones(&self) -> impl Iterator<Item = &ZoneName> {
        let of_pools = self.pools.iter().flat_map(|pool| [&pool.zones, &pool.excluded_zones]);
        of_pools.chain([&self.allowed_zones, &self.excluded_zones]).flatten()
    }

    /// The cluster with its node pools' zones by name, where they were given by ID, suffix or subnet.
    pub(crate) fn with_zone_names(&self, facts: &Facts) -> Result<Cow<'_, Self>, Violations> {
        if facts.source == FactSource::BorrowedAccount
            || self.existing().all(|node_pool| self.zones_by_name(node_pool, facts).is_none())
        {
            return Ok(Cow::Borrowed(self));
        }
        let mut renamed = self.clone();
        let mut existing = renamed.take_existing();
        let mut violations = Violations::default();
        for node_pool in &mut existing {
            let Some(zones) = self.zones_by_name(node_pool, facts) else { continue };
            if let Some(twice) = (1..zones.len()).find(|&at| zones[..at].contains(&zones[at])) {
                violations.add(
                    format_args!("existing[{}].zones", node_pool.index),
                    format_args!("has {} twice, by its name and by its ID or suffix", zones[twice]),
                );
            }
            node_pool.zones = zones;
        }

        violations.finish(Some(()))?;
        renamed.with_existing(existing).map(Cow::Owned)
    }

    /// Takes its node pools out, in the request's order.
    pub(crate) fn take_existing(&mut self) -> Vec<Existing> {
        let mut existing = std::mem::take(&mut self.unclaimed);
        let members = self.pools.iter_mut().flat_map(|pool| pool.members.drain(..));
        existing.extend(members.map(|member| member.node_pool));
        existing.sort_by_key(|node_pool| node_pool.index);
        existing
    }

    /// Puts [them](Self::take_existing) back. A per-zone pool claims by name and zone, so the claims
    /// are made again.
    pub(crate) fn with_existing(mut self, existing: Vec<Existing>) -> Result<Self, Violations> {
        let mut violations = Violations::default();
        self.unclaimed = claims::distribute(
            existing,
            Some(&self.region),
            &mut self.pools,
            &self.machines,
            self.conventions,
            &mut violations,
        );
        self.removals.match_up(&self.pools, &self.unclaimed, &mut violations);
        violations.finish(Some(self))
    }

    /// The name of a zone that may be given by its ID or suffix.
    pub(crate) fn zone_name<'a>(&self, given: &'a ZoneName, facts: &'a Facts) -> &'a ZoneName {
        // A borrowed account has other names for the same IDs.
        if facts.source == FactSource::BorrowedAccount
            || facts.zones.iter().any(|zone| zone.name == *given)
        {
            return given;
        }
        let is_suffix_of = |name: &ZoneName| {
            name.as_str().ends_with(given.as_str())
                && self.conventions.zone_name(&self.region, given).as_ref() == Ok(name)
        };
        let is_meant = |zone: &&Zone| zone.id.as_ref() == Some(given) || is_suffix_of(&zone.name);
        facts.zones.iter().find(is_meant).map_or(given, |zone| &zone.name)
    }

    /// The hardware that a problem is about, and whether it is for spot machines.
    pub(crate) fn hardware_in(&self, problem: &Problem) -> Option<(&Hardware, bool)> {
        let is_meant = |existing: &&Existing| problem.node_pool.as_ref() == Some(&existing.name);
        if problem.is_about_existing {
            return self
                .existing()
                .find(is_meant)
                .map(|existing| (&existing.hardware, existing.spot));
        }
        let pool = self.pools.iter().find(|pool| problem.pool.as_ref() == Some(&pool.name))?;
        Some((&pool.hardware, pool.spot))
    }

    /// The cluster with `machine` in place of the types that a problem names.
    pub(crate) fn with_substitute(&self, problem: &Problem, machine: Machine) -> Self {
        self.with_types(problem, &problem.machine_types, Some(machine))
    }

    /// The cluster with other types in the pool or node pool that a problem is about.
    pub(crate) fn with_types(
        &self,
        problem: &Problem,
        dropped: &[MachineType],
        added: Option<Machine>,
    ) -> Self {
        let mut cluster = self.clone();
        let position = added.is_some().then_some(cluster.machines.len());
        cluster.machines.extend(added.map(|machine| Machine { wanted: true, ..machine }));
        let Self { machines, pools, unclaimed, .. } = &mut cluster;
        let substitute = |hardware: &mut Hardware| {
            hardware.machines.retain(|&at| !dropped.contains(&machines[at].requested));
            hardware.machines.extend(position);
        };

        if problem.is_about_existing {
            let members = pools.iter_mut().flat_map(|pool| &mut pool.members);
            let existing = members.map(|member| &mut member.node_pool).chain(unclaimed);
            existing
                .filter(|existing| problem.node_pool.as_ref() == Some(&existing.name))
                .for_each(|existing| substitute(&mut existing.hardware));
        } else if let Some(pool) =
            pools.iter_mut().find(|pool| problem.pool.as_ref() == Some(&pool.name))
        {
            substitute(&mut pool.hardware);
            let members = std::mem::take(&mut pool.members).into_iter();
            pool.members = members.map(|old| Member::new(old.node_pool, pool, machines)).collect();
        }
        cluster
    }

    /// Whether what a problem is about runs, on a platform that cannot give it another type.
    pub(crate) fn must_replace(&self, problem: &Problem) -> bool {
        let has_members =
            |pool: &Pool| problem.pool.as_ref() == Some(&pool.name) && !pool.members.is_empty();
        let is_meant = |node_pool: &Existing| problem.node_pool.as_ref() == Some(&node_pool.name);
        let runs = || match &self.layout.before {
            _ if !problem.is_about_existing => self.pools.iter().any(has_members),
            Some(before) => before.cluster.existing().any(is_meant),
            None => true,
        };
        self.platform.is_some_and(|platform| !platform.updates_in_place())
            && !self.layout.is_new
            && runs()
    }

    /// The cluster in which what a problem is about is created anew, in the zones that it has.
    pub(crate) fn with_replacement(mut self, problem: &Problem, facts: &Facts) -> Self {
        if problem.is_about_existing {
            let meant =
                self.existing_mut().filter(|old| problem.node_pool.as_ref() == Some(&old.name));
            meant.for_each(|old| old.replacement = Some(Replacement::BeforeRemoval));
            return self;
        }
        let Some(at) = self.pools.iter().position(|pool| problem.pool.as_ref() == Some(&pool.name))
        else {
            return self;
        };
        let members = std::mem::take(&mut self.pools[at].members);
        let zones = members.iter().flat_map(|Member { node_pool, .. }| {
            self.zones_by_name(node_pool, facts).unwrap_or_else(|| node_pool.zones.clone())
        });
        self.pools[at].zones = zones.collect();
        self
    }

    /// A node pool's zones by name, if it gave them in another way.
    fn zones_by_name(&self, node_pool: &Existing, facts: &Facts) -> Option<Vec<ZoneName>> {
        let name = |given: &ZoneName| self.zone_name(given, facts).clone();
        if node_pool.zones.is_empty() {
            let mut zones = Vec::new();
            for id in node_pool.subnets.iter().filter(|_| node_pool.is_zonal()) {
                let zone = match self.subnet_named(id).filter(|planned| planned.is_called(id)) {
                    Some(planned) => name(planned.zone.as_ref()?),
                    None => facts.subnet(id)?.zone.clone(),
                };
                if !zones.contains(&zone) {
                    zones.push(zone);
                }
            }
            return Some(zones).filter(|zones| !zones.is_empty());
        }
        let zones = node_pool.zones.iter();
        zones
            .clone()
            .any(|given| self.zone_name(given, facts) != given)
            .then(|| zones.map(name).collect())
    }
}
