//! Why a zone cannot take some nodes: one ordered list, which placing and verifying both read.

mod footprint;
mod opening;
mod wording;
mod zones;

pub(crate) use footprint::{Footprint, SubnetUse};
pub(crate) use zones::{Cause, Constraints, Reason, ZoneRequest};
