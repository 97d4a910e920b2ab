//! What a snapshot can prove: it is sure of old machine types, and not of new ones.

use std::collections::BTreeSet;
use std::time::SystemTime;

use crate::findings::{Remedy, Verdict};
use crate::names::MachineType;
use crate::series::Series;

/// The condition of a problem that a newer snapshot may not have.
pub(crate) const UNLESS_ARRIVED: &str =
    "This holds unless the region has such a type by now, which --live tells";

/// A name that is more generations ahead is a slip, as `c52.xlarge` is of `c5.2xlarge`.
const MOST_AHEAD: u32 = 4;

/// Whether a type that a snapshot's region lacks may be there by now. Regions keep gaining the two
/// newest generations of each line, and hardly any older ones. A size that its series lacks is misspelt.
pub(crate) fn may_have_arrived<'a>(
    name: &MachineType,
    known: impl Iterator<Item = &'a MachineType> + Clone,
    retired: &[&str],
    is_unrecorded: bool,
) -> bool {
    let series = Series::of(name);
    // GCP makes custom types to order, so no snapshot lists them.
    if name.folded().contains("custom-") {
        return true;
    }
    // A region that was not recorded may have kept what the others have retired.
    if series.is_among(retired) {
        return is_unrecorded;
    }
    let (mut generations, mut has_series, mut has_name) = (BTreeSet::new(), false, false);
    for other in known.clone().filter(|other| other.folded().contains(series.line)) {
        let theirs = Series::of(other);
        generations.extend((theirs.line == series.line).then_some(theirs.generation));
        has_series |= theirs == series;
        has_name |= other == name;
    }
    let mut newest = generations.iter().rev();
    let is_recent = newest.next().is_none_or(|&last| {
        (*newest.next().unwrap_or(&last)..=last.saturating_add(MOST_AHEAD))
            .contains(&series.generation)
    });
    let has_size = || known.map(size).any(|other| other.is_some() && other == size(name));
    is_recent && (has_name || (!has_series && series.generation > 0 && has_size()))
}

/// `xlarge`, `standard-4`, or the `4` of `Standard_D4s_v5`.
fn size(name: &MachineType) -> Option<&str> {
    let name = name.folded();
    match name.strip_prefix("standard_") {
        Some(rest) => rest.split(|letter: char| !letter.is_ascii_digit()).find(|it| !it.is_empty()),
        None => name.split_once('.').or(name.split_once('-')).map(|(_, size)| size),
    }
}

impl Verdict {
    /// Gives each finding that rests on a snapshot its date.
    pub fn add_dates(&mut self, recorded_at: Option<SystemTime>) {
        let Some(time) = recorded_at else { return };
        let all = self.problems.iter_mut().chain(&mut self.notices);
        for finding in all.filter(|finding| finding.rule.rests_on_offerings()) {
            finding.add_remedy(Remedy::remark(format!("The snapshot is of {}", day_of(time))));
        }
    }
}

/// `2026-12-07`
pub fn day_of(time: SystemTime) -> String {
    let time = humantime::format_rfc3339_seconds(time).to_string();
    time.split('T').next().unwrap_or_default().to_owned()
}
