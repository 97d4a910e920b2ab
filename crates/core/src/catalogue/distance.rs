//! How far a stand-in is from what the person who pays had chosen.
//!
//! No price is known here. But clouds charge for what a machine is, so a distance counts roughly the
//! percent by which it is more machine, and adds a little for each way in which it is merely other.

use super::candidates::Candidate;
use crate::conventions::TypeNames;
use crate::series::{Letters, Series};
use crate::specification::Specification;

// What each part adds to a machine, where a GiB of memory adds 1.
const VCPU: f64 = 6.0;
const CORE: f64 = 5.0;
const LOCAL_DISK_GB: f64 = 1.0 / 40.0;
const NETWORK_MBPS: f64 = 3.0 / 1000.0;

// Percent more machine.
const EACH_NEWER_GENERATION: f64 = 5.0;
const EACH_EXTRA: f64 = 10.0;
const SPECIAL_LINE: f64 = 20.0;
const TWICE_THE_ACCELERATOR_MEMORY: f64 = 50.0;

// Differences, on the same scale.
const OTHER_LINE: u32 = 12;
const EACH_OLDER_GENERATION: u32 = 6;
const OTHER_VARIANT: u32 = 6;
const UNASKED_LOCAL_DISK: u32 = 5;
const NOT_BARE_METAL: u32 = 5;
const EACH_OTHER_LETTER: u32 = 3;

/// Measures from one type.
pub(super) struct Distance<'a> {
    series: Series<'a>,
    specification: &'a Specification,
    extras: Letters,
    special_lines: &'static [&'static str],
}

impl<'a> Distance<'a> {
    pub(super) fn from((name, specification): Candidate<'a>, names: TypeNames) -> Self {
        let (extras, special_lines) = (Letters::of(names.extras), names.special_lines);
        Self { series: Series::of(name), specification, extras, special_lines }
    }

    /// Sorts the nearest first.
    pub(super) fn to(&self, (name, candidate): Candidate<'_>) -> (bool, bool, u32, u32) {
        let series = Series::of(name);
        // Being less machine earns nothing: the nearest is wanted, and not the cheapest.
        let excess = self.excess(series, candidate).max(0.0).round() as u32;
        (
            candidate.obsolete == Some(true),
            candidate.burstable != self.specification.burstable,
            excess.saturating_add(self.differences(series, candidate)),
            series.generation.abs_diff(self.series.generation),
        )
    }

    fn excess(&self, series: Series<'_>, candidate: &Specification) -> f64 {
        let generations = f64::from(series.generation) - f64::from(self.series.generation);
        let extras = series.letters.added_to(self.series.letters, self.extras);
        let is_special =
            series.line != self.series.line && self.special_lines.contains(&series.line);
        let memory = |of: &Specification| Some(f64::from(of.accelerator.as_ref()?.memory_mib?));
        let memories = memory(candidate).zip(memory(self.specification));
        100.0 * (size(candidate, self.specification) / size(self.specification, candidate) - 1.0)
            + EACH_NEWER_GENERATION * generations
            + EACH_EXTRA * f64::from(extras)
            + SPECIAL_LINE * f64::from(is_special)
            + TWICE_THE_ACCELERATOR_MEMORY * memories.map_or(0.0, |(new, old)| new / old - 1.0)
    }

    fn differences(&self, series: Series<'_>, candidate: &Specification) -> u32 {
        let (from, original) = (self.series, self.specification);
        let older = from.generation.saturating_sub(series.generation).min(u8::MAX.into());
        OTHER_LINE * u32::from(series.line != from.line)
            + EACH_OLDER_GENERATION * older
            + OTHER_VARIANT * u32::from(series.variant != from.variant)
            + UNASKED_LOCAL_DISK * u32::from(candidate.local_disk && !original.local_disk)
            + NOT_BARE_METAL * u32::from(original.bare_metal && !candidate.bare_metal)
            + EACH_OTHER_LETTER * series.letters.differences(from.letters)
    }
}

/// How much machine it is, by the facts that are known of `other` too.
fn size(machine: &Specification, other: &Specification) -> f64 {
    let if_comparable = |fact: fn(&Specification) -> Option<u32>| {
        fact(other).and(fact(machine)).map_or(0.0, f64::from)
    };
    // A size with some of its vCPUs turned off is paid for whole.
    let vcpus = f64::from(machine.vcpus.max(machine.charged_vcpus.unwrap_or(0)));
    let cores = other.cores.and(machine.cores).map_or(vcpus / 2.0, f64::from);
    VCPU * vcpus
        + CORE * cores
        + f64::from(machine.memory_mib) / 1024.0
        + LOCAL_DISK_GB * if_comparable(|machine| machine.local_disk_gb)
        + NETWORK_MBPS * if_comparable(|machine| machine.network_mbps)
}
