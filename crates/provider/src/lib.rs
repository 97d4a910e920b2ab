//! Where zoneplan's offerings come from: the provider trait, its cache and accounts.
