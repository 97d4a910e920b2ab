//! Where machine types are offered, with no pools to place.

use crate::facts::{Facts, Needs};
use crate::limits;
use crate::names::{MachineType, Region};
use crate::offerings::{Discovered, Zone};
use crate::region_index::RegionIndex;
use crate::request::{MachineTable, Meaning};
use crate::rules::{self, Machine, Rules};
use crate::violation::Violations;
use crate::zone_set::ZoneSet;

/// A checked question about some machine types in one region.
#[derive(Debug, Clone)]
pub struct Discovery {
    region: Region,
    machines: Vec<Machine>,
}

impl Discovery {
    /// Checks the question.
    pub fn new(region: &str, machine_types: &[String], rules: &Rules) -> Result<Self, Violations> {
        let mut violations = Violations::default();
        let region = violations.parse("region", region);
        let mut table = MachineTable::new(rules);
        table.add_all(
            "machine_types",
            machine_types,
            Meaning::Asked,
            limits::MACHINE_TYPES,
            &mut violations,
        );
        let mut machines = table.into_machines();
        for machine in &mut machines {
            machine.wanted = true;
        }
        violations.finish(region.map(|region| Self { region, machines }))
    }

    /// The region to ask.
    pub fn region(&self) -> &Region {
        &self.region
    }

    /// The machine types to ask it about.
    pub fn machine_types(&self) -> Vec<MachineType> {
        rules::to_look_up(&self.machines, &self.region)
    }

    /// What to look up.
    pub fn needs(&self) -> Needs {
        Needs::new(self.region.clone(), self.machine_types())
    }

    /// The region's zones, and those of each machine type.
    pub fn discover(&self, facts: &Facts, include_special: bool) -> (Vec<Zone>, Vec<Discovered>) {
        let facts = facts.named_as(&self.region, &[]);
        let index = RegionIndex::new(&self.region, &self.machines, &facts);
        let shown = if include_special { index.special } else { ZoneSet::EMPTY };
        (index.zones_of(index.all), index.discovered(shown))
    }
}
