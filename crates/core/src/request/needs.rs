//! What must be looked up for a cluster, and no more.

use foldhash::HashSet;

use super::{Cluster, Existing, Hardware, PodSource, Purchase};
use crate::facts::Needs;
use crate::limits;
use crate::names::MachineType;
use crate::rules::{self, Machine};

impl Cluster {
    /// The machine types whose offerings a plan needs: aliases resolved, each once.
    pub fn machine_types(&self) -> Vec<MachineType> {
        rules::to_look_up(self.machines.iter().filter(|machine| machine.wanted), &self.region)
    }

    /// What [`plan`](Self::plan) needs.
    pub fn needs_to_plan(&self) -> Needs {
        let mut needs = Needs::new(self.region.clone(), self.machine_types());
        needs.subnets = self.all_subnets().into_iter().cloned().collect();
        let has_sizes =
            self.planned_subnets.iter().any(|subnet| subnet.range.is_some() || subnet.id.is_some());
        if matches!(self.pods.source, PodSource::VpcCni { .. })
            && (has_sizes || !needs.subnets.is_empty())
        {
            needs
                .specifications
                .extend(self.machines.iter().map(|machine| machine.resolved.clone()));
        }
        let mut types = TypeNeeds::new(self);
        for pool in &self.pools {
            let (hardware, members) = (&pool.hardware, || pool.members.iter());
            let is_counted = pool.is_counted() && !self.ignore_quotas;
            let is_looked_up = !pool.is_unchanged_main();
            needs.cards |= is_looked_up && hardware.accelerator.is_some();
            if is_counted {
                types.quotas(hardware, pool.spot);
                for member in members().filter(|member| member.has_own_types) {
                    types.quotas(&member.node_pool.hardware, pool.spot || member.node_pool.spot);
                }
            } else if (is_looked_up && hardware.machines.len() > 1)
                || members().any(|member| member.retyped)
            {
                types.specifications(hardware);
            }
            if self.asked(hardware, pool.spot).is_anything() && (is_looked_up || pool.changes()) {
                types.specifications(hardware);
            }
            for member in members().filter(|member| member.retyped) {
                types.specifications(&member.node_pool.hardware);
            }
        }
        types.add_to(&mut needs);
        needs.tidied()
    }

    /// What [`validate`](Self::validate) needs: a plan's needs, and the types that only run.
    pub fn needs_to_validate(&self) -> Needs {
        let mut needs = self.needs_to_plan();
        needs.optional_offerings = rules::to_look_up(self.running_machines(), &self.region);
        needs.optional_offerings.retain(|name| needs.offerings.binary_search(name).is_err());
        needs
    }

    /// The types that a plan does not look up, as far as one request may ask about them.
    pub(crate) fn running_machines(&self) -> impl Iterator<Item = &Machine> {
        self.machines.iter().filter(|machine| !machine.wanted).take(limits::MACHINE_TYPES)
    }
}

/// What is needed of a cluster's machine types, by their positions, since many node pools share them.
pub(crate) struct TypeNeeds<'a> {
    cluster: &'a Cluster,
    specifications: HashSet<usize>,
    quotas: HashSet<(usize, bool)>,
    added_accelerator_quotas: bool,
}

impl<'a> TypeNeeds<'a> {
    pub(crate) fn new(cluster: &'a Cluster) -> Self {
        let (specifications, quotas) = Default::default();
        Self { cluster, specifications, quotas, added_accelerator_quotas: false }
    }

    pub(crate) fn specifications(&mut self, hardware: &Hardware) {
        self.specifications.extend(&hardware.machines);
    }

    pub(crate) fn quotas(&mut self, hardware: &Hardware, spot: bool) {
        self.specifications(hardware);
        self.added_accelerator_quotas |= hardware.accelerator.is_some();
        self.quotas.extend(hardware.machines.iter().map(|&machine| (machine, spot)));
    }

    /// What a check needs to hold a node pool to its quotas. False if it is not held to them.
    pub(crate) fn quotas_as_written(
        &mut self,
        existing: &Existing,
        hardware: &Hardware,
        is_launched: bool,
    ) -> bool {
        let launches = !is_launched && existing.running_nodes().is_some();
        let surges = existing.max_surge > 0 && !self.cluster.layout.may_be_new;
        if self.cluster.ignore_quotas || !(launches || surges) {
            return false;
        }
        let is_mixed = matches!(existing.purchase, Some(Purchase::Mixed { .. }));
        for spot in [false, true].into_iter().filter(|spot| is_mixed || *spot == existing.spot) {
            self.quotas(hardware, spot);
        }
        true
    }

    /// In the request's order, so that of two spellings the same one is always kept.
    pub(crate) fn add_to(self, needs: &mut Needs) {
        for (at, Machine { resolved, .. }) in self.cluster.machines.iter().enumerate() {
            let markets =
                [false, true].into_iter().filter(|&spot| self.quotas.contains(&(at, spot)));
            needs.quotas.extend(markets.map(|spot| (resolved.clone(), spot)));
            needs
                .specifications
                .extend(self.specifications.contains(&at).then(|| resolved.clone()));
        }
        needs.added_accelerator_quotas |= self.added_accelerator_quotas;
    }
}
