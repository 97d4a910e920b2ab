//! Where machine types are offered, with no pools to place.

use crate::conventions::Conventions;
use crate::facts::{Facts, Needs};
use crate::limits;
use crate::names::Region;
use crate::offerings::{Discovered, Zone};
use crate::request::{MachineTable, Meaning};
use crate::resolve::RegionIndex;
use crate::settings::{self, Machine, ProviderSettings};
use crate::violation::Violations;
use crate::zone_set::ZoneSet;

/// A checked question about some machine types in one region.
#[derive(Debug, Clone)]
pub struct Discovery {
    region: Region,
    conventions: Conventions,
    machines: Vec<Machine>,
}

impl Discovery {
    /// Checks the question.
    pub fn new(
        region: &str,
        machine_types: &[String],
        settings: &ProviderSettings,
    ) -> Result<Self, Violations> {
        let mut violations = Violations::default();
        let region = violations.parse("region", region);
        let (mut table, most) = (MachineTable::new(settings), limits::MACHINE_TYPES);
        table.add_all("machine_types", machine_types, Meaning::Asked, most, &mut violations);
        table.machines.iter_mut().for_each(|machine| machine.wanted = true);
        let region = violations.finish(region)?;
        Ok(Self { region, conventions: settings.conventions, machines: table.machines })
    }

    /// What to look up.
    pub fn needs(&self) -> Needs {
        Needs::new(self.region.clone(), settings::to_look_up(&self.machines, &self.region))
    }

    /// The region's zones, and those of each machine type.
    pub fn discover(&self, facts: &Facts, include_special: bool) -> (Vec<Zone>, Vec<Discovered>) {
        let facts = facts.named_as(&self.region, &[]);
        let index = RegionIndex::new(&self.region, &self.conventions, &self.machines, &facts);
        let shown = if include_special { index.special } else { ZoneSet::EMPTY };
        (index.zones_of(index.all), index.discovered(shown))
    }
}
