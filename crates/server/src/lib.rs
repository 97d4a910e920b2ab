//! zoneplan
