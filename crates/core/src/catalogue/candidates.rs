//! The types of a catalogue that a request could have.

use crate::facts::Catalogue;
use crate::names::{MachineType, ZoneName};
use crate::offerings::MachineOffering;
use crate::settings::ProviderSettings;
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
