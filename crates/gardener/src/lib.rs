//! Gardener's bindings as the accounts of zoneplan.
