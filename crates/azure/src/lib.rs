//! The Azure provider of zoneplan.
