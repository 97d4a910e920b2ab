//! Which of a node pool's nodes are new to the quotas, and what those that they replace give back.

use std::rc::Rc;

use super::draws::{Amounts, DrawTable, Draws};
use crate::capacity::{Bound, Running, Workload};
use crate::nodes::{NodeCounts, Purchase, ValidNodes};
use crate::resolve::Resolved;

/// The nodes that a node pool launches, either on demand or as spot machines.
pub(super) struct Claim<'a> {
    pub(super) workload: &'a Workload<'a>,
    pub(super) draws: Rc<Draws>,
    /// Without the nodes that stay as they are, which keep the charge that they have.
    launched: NodeCounts,
    pub(super) surge: u32,
    /// What the nodes that are replaced give back, at least and at most. The two differ where
    /// they may be of several types.
    pub(super) least_credit: Amounts,
    pub(super) most_credit: Amounts,
}

impl<'a> Claim<'a> {
    /// Fails with the end of a sentence if any of the types cannot be matched to a quota.
    pub(super) fn all_of(
        resolved: &Resolved<'_>,
        table: &mut DrawTable<'a>,
        workload: &'a Workload<'a>,
    ) -> Result<Vec<Self>, String> {
        let (kind, counts) = (&workload.kind, workload.counts);
        let machines = launchable(resolved, workload);
        let mut claims = Vec::new();
        for spot in [false, true] {
            let part = |nodes| kind.part_of(nodes, spot);
            if part(u32::MAX) == 0 {
                continue;
            }
            let max = if workload.is_sized { counts.max } else { counts.min };
            let mut claim = Self {
                workload,
                draws: table.draws(&machines, kind, spot)?,
                launched: NodeCounts { min: part(counts.min), max: part(max) },
                surge: part(counts.min.saturating_add(workload.max_surge)) - part(counts.min),
                least_credit: Amounts::default(),
                most_credit: Amounts::default(),
            };
            match &workload.today {
                _ if !workload.is_sized => claim.launched = NodeCounts::default(),
                Some(today) => claim.count_running(resolved, table, today, spot)?,
                None => {}
            }
            claims.push(claim);
        }
        Ok(claims)
    }

    pub(super) fn nodes(&self, bound: Bound) -> u64 {
        u64::from(if bound == Bound::Min { self.launched.min } else { self.launched.max })
    }

    fn count_running(
        &mut self,
        resolved: &Resolved<'_>,
        table: &mut DrawTable<'a>,
        today: &'a Running<'a>,
        spot: bool,
    ) -> Result<(), String> {
        let (old, new) = (&today.kind, &self.workload.kind);
        let was_spot = if old.purchase.or(new.purchase).is_some() { spot } else { old.spot };
        let nodes = old.part_of(today.nodes, was_spot);
        if nodes == 0 {
            return Ok(());
        }
        let names = |kind| resolved.cluster.machines_of(kind).map(|machine| &machine.resolved);
        let is_kept = |name| names(new).any(|kept| kept == name);
        let drawn = table.draws(&old.machine_types, old, was_spot)?;
        // A change that the quotas see, such as a larger disk, replaces every node.
        let may_stay = !today.goes_first
            && was_spot == spot
            && old.accelerator == new.accelerator
            && table.draws(&old.machine_types, new, spot)?.most == drawn.most;

        if may_stay && names(old).all(is_kept) {
            let NodeCounts { min, max } = self.launched;
            self.launched =
                NodeCounts { min: min.saturating_sub(nodes), max: max.saturating_sub(nodes) };
            return Ok(());
        }
        // A node that stays gives back nothing, which is as if a new one took just its place.
        let may_some_stay = may_stay && names(old).any(is_kept);
        let least =
            if may_some_stay { drawn.least.least(&self.draws.least) } else { drawn.least.clone() };
        (self.least_credit, self.most_credit) = (least.times(nodes), drawn.most.times(nodes));
        Ok(())
    }
}

impl ValidNodes {
    /// How many of so many nodes are spot machines, or else how many are on demand.
    fn part_of(&self, nodes: u32, spot: bool) -> u32 {
        let on_demand = match self.purchase {
            None if self.spot => 0,
            None => nodes,
            Some(Purchase::Reserved) => return 0,
            Some(Purchase::Mixed { on_demand_base, on_demand_percent }) => {
                let above = u64::from(nodes.saturating_sub(on_demand_base));
                let share = (above * u64::from(on_demand_percent)).div_ceil(100);
                nodes.min(on_demand_base) + share as u32
            }
        };
        if spot { nodes - on_demand } else { on_demand }
    }
}

/// Its types without those that none of its zones offers, unless that leaves none.
fn launchable(resolved: &Resolved<'_>, workload: &Workload<'_>) -> Vec<usize> {
    let (index, all) = (&resolved.index, &workload.kind.machine_types);
    if all.len() == 1 {
        return all.to_vec();
    }
    let zones = index.set_of(&workload.placed.zones);
    let can_launch = |machine: &usize| {
        let offer = &index.offers[*machine];
        let is_offered =
            zones.is_empty() || !(zones & (offer.zones | index.unreachable)).is_empty();
        !offer.machine.wanted || (offer.cloud_name.is_some() && is_offered)
    };
    let some: Vec<usize> = all.iter().copied().filter(can_launch).collect();
    if some.is_empty() { all.to_vec() } else { some }
}
