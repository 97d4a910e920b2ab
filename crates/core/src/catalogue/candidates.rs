//! The types of a catalogue that a request could have.

use crate::facts::Catalogue;
use crate::names::{MachineType, Region, ZoneName};
use crate::offerings::MachineOffering;
use crate::settings::{Machine, ProviderSettings};
use crate::specification::Specification;

pub(crate) type Candidate<'a> = (&'a MachineType, &'a Specification);

impl Catalogue {
    /// The offered types whose specifications are known and pass a test, by name.
    pub(super) fn entries_that(
        &self,
        test: impl Fn(&Candidate<'_>) -> bool,
    ) -> impl Iterator<Item = Candidate<'_>> {
        self.specifications.iter().filter(test).filter_map(|(name, specification)| {
            Some((self.availability.offered.get_key_value(name)?.0, specification))
        })
    }
}

pub(super) fn offering(
    (name, specification): Candidate<'_>,
    zones: Vec<ZoneName>,
    settings: &ProviderSettings,
) -> MachineOffering {
    MachineOffering {
        machine_type: name.clone(),
        zones,
        specification: specification.clone(),
        drawbacks: Vec::new(),
        hourly_price: settings.price(name),
    }
}

/// A catalogue's type as a request would have it, unless the operator's rules make it another or
/// keep it out of the region.
pub(crate) fn permitted(
    name: &MachineType,
    settings: &ProviderSettings,
    region: &Region,
) -> Option<Machine> {
    let machine = settings.machine(name.clone()).ok()?;
    (machine.resolved == *name && machine.is_allowed_in(region)).then_some(machine)
}
