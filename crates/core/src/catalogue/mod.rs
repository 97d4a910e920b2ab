//! A region's machine types: which can stand in for another, and which meet some needs.

mod alternatives;
mod distance;
mod drawbacks;
mod search;
mod shortages;
mod spelling;
mod stand_in;
mod trials;

pub use alternatives::Alternatives;
pub use search::{FoundTypes, TypeSearch, TypeSearchRequest};

use crate::facts::Catalogue;
use crate::names::{MachineType, Region, ZoneName};
use crate::offerings::MachineOffering;
use crate::rules::{Machine, Rules};
use crate::specification::Specification;

type Entry<'a> = (&'a MachineType, &'a Specification);

impl Catalogue {
    /// The offered types whose specifications are known and pass a test, by name.
    fn entries_that(&self, test: impl Fn(&Entry<'_>) -> bool) -> impl Iterator<Item = Entry<'_>> {
        self.specifications.iter().filter(test).filter_map(|(name, specification)| {
            Some((self.availability.offered.get_key_value(name)?.0, specification))
        })
    }
}

fn offering(
    (name, specification): Entry<'_>,
    zones: Vec<ZoneName>,
    rules: &Rules,
) -> MachineOffering {
    MachineOffering {
        machine_type: name.clone(),
        zones,
        specification: specification.clone(),
        drawbacks: Vec::new(),
        hourly_price: rules.price(name),
    }
}

/// A catalogue's type as a request would have it, unless the operator's rules make it another or
/// keep it out of the region.
fn permitted(name: &MachineType, rules: &Rules, region: &Region) -> Option<Machine> {
    let machine = rules.machine(name.clone()).ok()?;
    (machine.resolved == *name && machine.is_allowed_in(region)).then_some(machine)
}
