//! An entry in a list of zones to keep away from: an operator's exclusion, or anyone's shortage.

use std::str::FromStr;
use std::time::SystemTime;

use crate::names::{InvalidValue, MachineType, Region, ZoneName};

/// Some zones, for some machine types and for some time.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ZoneEntry {
    /// By name, ID or node label.
    pub zones: Vec<ZoneName>,
    /// Unset: every region that has such zones.
    pub region: Option<Region>,
    /// Empty: every type.
    pub machine_types: Vec<TypePattern>,
    /// Unset: until it is taken out.
    pub until: Option<SystemTime>,
}

impl ZoneEntry {
    /// These zones, for every type and for good.
    pub fn new(zones: Vec<ZoneName>) -> Self {
        Self { zones, region: None, machine_types: Vec::new(), until: None }
    }

    pub(crate) fn holds(&self, region: &Region, now: SystemTime) -> bool {
        self.region.as_ref().is_none_or(|named| named == region)
            && self.until.is_none_or(|until| now < until)
    }
}

/// A machine type, or the start of one followed by `*`. Letter case makes no difference.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TypePattern {
    /// In lower case, and without the `*`.
    pub(crate) start: String,
    /// It ends in `*`.
    pub(crate) is_open: bool,
}

impl TypePattern {
    /// Whether it stands for this type.
    pub fn matches(&self, machine_type: &MachineType) -> bool {
        let rest = machine_type.folded().strip_prefix(&self.start);
        rest.is_some_and(|rest| self.is_open || rest.is_empty())
    }
}

impl FromStr for TypePattern {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let text = text.trim();
        let (start, is_open) = text.strip_suffix('*').map_or((text, false), |start| (start, true));
        if start.contains('*') {
            return Err(InvalidValue::because(text, "may have \"*\" only at its end"));
        }
        let start = match start {
            "" if is_open => String::new(),
            _ => start.parse::<MachineType>()?.folded().to_owned(),
        };
        Ok(Self { start, is_open })
    }
}
