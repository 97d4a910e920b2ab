//! What each series can do. Compute Engine's API does not say, so this is from Google's comparison
//! of machine series. What the tables lack is unknown.

use std::collections::BTreeMap;

use zoneplan_core::{DiskSupport, MachineType, Specification};

const DISKS: [&str; 4] = ["pd-standard", "pd-balanced", "pd-ssd", "hyperdisk-balanced"];

/// `n2` of `n2-standard-4`. Only N1's custom types go without.
pub(crate) fn series(name: &MachineType) -> &str {
    name.folded().split('-').next().filter(|series| *series != "custom").unwrap_or("n1")
}

/// Adds what follows from the type's series.
pub(crate) fn describe(name: &MachineType, specification: &mut Specification) {
    specification.boot_disks = boot_disks(name, specification.bare_metal).into();
    specification.spot = match series(name) {
        // Google's word on these has changed, or differs among their types.
        "a4x" | "h3" | "h4d" | "m2" | "m3" | "m4" | "x4" => None,
        _ if specification.bare_metal || specification.boot_disks.is_empty() => None,
        _ => Some(true),
    };
}

fn boot_disks(name: &MachineType, bare_metal: bool) -> BTreeMap<String, DiskSupport> {
    const YES: Option<bool> = Some(true);
    const NO: Option<bool> = Some(false);
    // For each of `DISKS` in turn. Where sources disagree, it is unknown.
    let takes = match series(name) {
        _ if bare_metal || name.folded().starts_with("a3-ultragpu") => [NO, NO, NO, YES],
        "a4" | "a4x" | "c4" | "c4a" | "c4d" | "g4" | "h4d" | "m4" | "n4" | "n4a" | "n4d" | "x4" => {
            [NO, NO, NO, YES]
        }
        "a3" | "c3" | "c3d" | "m3" | "z3" => [NO, YES, YES, YES],
        "h3" => [NO, YES, NO, YES],
        "g2" => [None, YES, YES, None],
        "m1" | "m2" => [None, YES, YES, YES],
        "c2" | "e2" | "f1" | "g1" | "n1" | "n2" | "t2a" | "t2d" => [YES, YES, YES, NO],
        "a2" | "c2d" | "n2d" => [YES, YES, YES, None],
        _ => [None; 4],
    };
    let known = |(disk, takes): (&str, Option<bool>)| Some((disk.to_owned(), takes?.into()));
    DISKS.into_iter().zip(takes).filter_map(known).collect()
}

#[cfg(test)]
mod tests;
