//! The AWS provider of zoneplan.
