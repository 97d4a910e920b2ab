//! Gives the pools that have a choice their zones, so that the cluster uses as few as it can.

use super::cover::{self, Demand};
use super::draft::{Draft, OpenChoice};
use super::rank::Ranks;
use crate::capacity::Placed;
use crate::zone_set::ZoneSet;

impl Draft<'_> {
    /// Zones that serve all pools, if they are fewer than with per-zone pools placed by name.
    ///
    /// Ties go by name and not by rank. Then planning again, with some of the per-zone node pools
    /// created, finds the same zones for the rest.
    pub(super) fn fewer_zones(&self) -> Option<ZoneSet> {
        if self.movable.is_empty() {
            return None;
        }
        let by_name = |zones: ZoneSet| zones.iter().collect();
        let as_laid_out = self.covered(self.decided(|_| true), self.demands(), by_name);
        let demands = self.demands().chain(self.movable.iter().copied());
        let fewest = self.covered(self.decided(|placed| !placed.is_movable), demands, by_name);
        (fewest.len() < as_laid_out.len()).then_some(fewest)
    }

    pub(super) fn choose_zones(&mut self, favoured: ZoneSet) {
        let resolved = self.resolved;
        let mut ranks = Ranks::new(resolved.cluster.id(), &resolved.index.zones);
        let decided = self.decided(|_| true) | favoured;
        self.used = self.covered(decided, self.demands(), |zones| ranks.order(zones));

        let vacated = self.vacated();
        for OpenChoice { position, forced, demand } in &self.unplaced {
            let placed = &mut self.placed[*position];
            let open = demand.zones & self.used;
            let preferred = if placed.existing.is_none() { open & vacated } else { ZoneSet::EMPTY };
            let first = ranks.pick(&placed.name, preferred, demand.count);
            let rest = ranks.pick(&placed.name, open - preferred, demand.count - first.len());
            let zones = (*forced | first | rest).iter();
            placed.zones.extend(zones.map(|zone| resolved.index.zones[zone].name.clone()));
        }
    }

    /// The zones that some node pools have, and those that are forced on the others.
    fn decided(&self, counts: impl Fn(&Placed<'_>) -> bool) -> ZoneSet {
        let placed = self.placed.iter().filter(|placed| counts(placed));
        let zones = self.resolved.index.set_of(placed.flat_map(|placed| &placed.zones));
        self.unplaced.iter().fold(zones, |zones, choice| zones | choice.forced)
    }

    fn demands(&self) -> impl Iterator<Item = Demand> {
        let control_plane = self.control_plane.filter(|demand| demand.is_met_by(demand.zones));
        self.unplaced.iter().map(|choice| choice.demand).chain(control_plane)
    }

    /// The zones of the node pools that are removed. New ones prefer them, so that volumes can follow.
    fn vacated(&self) -> ZoneSet {
        self.resolved.zones_of(self.removed.iter().map(|old| &old.zones))
    }

    /// `decided`, and the fewest further zones that meet every demand. `order` breaks the last ties.
    fn covered(
        &self,
        decided: ZoneSet,
        demands: impl Iterator<Item = Demand>,
        order: impl FnOnce(ZoneSet) -> Vec<usize>,
    ) -> ZoneSet {
        let unmet: Vec<Demand> = demands
            .map(|demand| demand.beyond(decided))
            .filter(|demand| demand.count > 0)
            .collect();
        let candidates = unmet.iter().fold(ZoneSet::EMPTY, |all, demand| all | demand.zones);
        let is_new = |choice: &&OpenChoice| self.placed[choice.position].existing.is_none();
        let new = self.unplaced.iter().filter(is_new).map(|choice| &choice.demand);
        let open_to_new = new.chain(&self.movable).fold(ZoneSet::EMPTY, |all, one| all | one.zones);
        self.resolved.budget.spend(cover::cost(unmet.len(), candidates.len()));
        decided | cover::fewest(&unmet, order(candidates), self.vacated() & open_to_new)
    }
}
