//! The GCP provider of zoneplan.
