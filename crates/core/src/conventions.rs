//! How one cloud spells things, and what its node pools can be.

use crate::limits;
use crate::names::{InvalidValue, MachineType, Name, Region, ZoneName};

/// What sets one cloud apart, as far as planning goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Conventions {
    /// How zones are named.
    pub zone_names: ZoneNames,
    /// A node pool may be in no zone at all.
    pub non_zonal_pools: bool,
    /// A node pool's name is a lower-case letter and up to eleven more letters or digits.
    pub short_pool_names: bool,
    /// The cloud knows machine types only in lower case.
    pub lowercase_machine_types: bool,
}

/// How a zone's name follows from its region and its suffix.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum ZoneNames {
    /// No pattern.
    #[default]
    AsWritten,
    /// `eu-west-1a`, with a dash only where the region ends in a letter: `cn-beijing-a`.
    Appended,
    /// `europe-west3-a`.
    Dashed,
    /// `1`, which nodes carry as `eastus-1`.
    Numbered,
}

impl Conventions {
    /// The zone that a suffix stands for. A full name stays as it is.
    pub fn zone_name(&self, region: &Region, suffix: &ZoneName) -> Result<ZoneName, InvalidValue> {
        let is_full = suffix.as_str().contains('-') || starts_with_region(suffix, region);
        let ends_in_digit = region.as_str().ends_with(|last: char| last.is_ascii_digit());
        match self.zone_names {
            ZoneNames::Appended if !is_full && ends_in_digit => format!("{region}{suffix}").parse(),
            ZoneNames::Appended | ZoneNames::Dashed if !is_full => {
                format!("{region}-{suffix}").parse()
            }
            _ => Ok(suffix.clone()),
        }
    }

    /// The machine type as the cloud would spell it, as far as that is known without asking.
    pub(crate) fn spell(&self, machine_type: &MachineType) -> MachineType {
        if self.lowercase_machine_types {
            machine_type.to_lowercase()
        } else {
            machine_type.clone()
        }
    }

    /// Whether `zone` is spelt as a zone of `region`.
    pub(crate) fn is_zone_of(&self, region: &Region, zone: &ZoneName) -> bool {
        match self.zone_names {
            ZoneNames::AsWritten => true,
            ZoneNames::Numbered => zone.is_number(),
            ZoneNames::Appended | ZoneNames::Dashed => {
                starts_with_region(zone, region) && zone.as_str() != region.as_str()
            }
        }
    }

    /// Whether `zone` is spelt as a zone of this or any other region, and so is not an ID.
    pub(crate) fn is_zone_name(&self, region: &Region, zone: &ZoneName) -> bool {
        let lettered = matches!(self.zone_names, ZoneNames::Appended | ZoneNames::Dashed)
            && zone.as_str().contains('-')
            && matches!(zone.as_str().as_bytes(), [.., b'-' | b'0'..=b'9', b'a'..=b'z']);
        lettered || self.is_zone_of(region, zone)
    }

    /// The value of the zone label on a node in `zone`.
    pub(crate) fn zone_label(&self, region: &Region, zone: &ZoneName) -> String {
        match self.zone_names {
            ZoneNames::Numbered => format!("{region}-{zone}"),
            _ => zone.to_string(),
        }
    }

    /// The rule that a generated name breaks, if any.
    pub(crate) fn objection_to(&self, node_pool: &Name) -> Option<String> {
        let name = node_pool.as_str().as_bytes();
        let plain = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
        let is_short = name.len() <= 12 && name[0].is_ascii_lowercase() && name.iter().all(plain);
        if self.short_pool_names && !is_short {
            Some("is not a lower-case letter and up to 11 more lower-case letters or digits".into())
        } else if name.len() > limits::NAME_BYTES {
            Some(format!("is longer than {} bytes", limits::NAME_BYTES))
        } else {
            None
        }
    }
}

fn starts_with_region(zone: &ZoneName, region: &Region) -> bool {
    zone.as_str().starts_with(region.as_str())
}
