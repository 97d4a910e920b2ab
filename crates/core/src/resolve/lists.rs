//! A request's lists of zones, read against the region's.

use super::region::RegionIndex;
use crate::names::ZoneName;
use crate::zone_set::ZoneSet;

/// What one list of wanted zones and one of excluded zones say.
pub(crate) struct Selection {
    /// The listed zones that the region has, in order. Unset if the list says nothing.
    pub(crate) listed: Option<Vec<usize>>,
    /// The zones that the list leaves out, if it says anything.
    pub(crate) left_out: ZoneSet,
    /// Zones asked for outright, which may therefore be special.
    pub(crate) named: ZoneSet,
    pub(crate) excluded: ZoneSet,
    /// Wanted zones that the region lacks.
    pub(crate) unknown: Vec<ZoneName>,
    /// Excluded zones that it lacks.
    pub(crate) unmatched: Vec<ZoneName>,
    /// Excluded zones that may be IDs, where the region's are not known.
    pub(crate) unclear: Vec<ZoneName>,
    /// The lists hold names, which mean other zones in the cluster's own account.
    pub(crate) left_unchecked: bool,
}

impl Selection {
    pub(crate) const ANYWHERE: &Self = &Self::EMPTY;

    const EMPTY: Self = Self {
        listed: None,
        left_out: ZoneSet::EMPTY,
        named: ZoneSet::EMPTY,
        excluded: ZoneSet::EMPTY,
        unknown: Vec::new(),
        unmatched: Vec::new(),
        unclear: Vec::new(),
        left_unchecked: false,
    };

    /// Unset if both lists are empty. A zone that `is_occupied` may be listed though it has gone.
    pub(super) fn read(
        index: &RegionIndex<'_>,
        wanted: &[ZoneName],
        excluded: &[ZoneName],
        is_occupied: impl Fn(&ZoneName) -> bool,
    ) -> Option<Self> {
        if wanted.is_empty() && excluded.is_empty() {
            return None;
        }
        let ((listed, mut unknown), (excluded, missing)) =
            (find(index, wanted), find(index, excluded));
        let mut selection = Self { excluded: excluded.into_iter().collect(), ..Self::EMPTY };
        if index.is_borrowed() {
            selection.left_unchecked = !unknown.is_empty() || !missing.is_empty();
            if !unknown.is_empty() {
                return Some(Self { named: index.all, ..selection });
            }
        } else {
            unknown.retain(|zone| !is_occupied(zone));
            selection.unknown = unknown;
            (selection.unmatched, selection.unclear) =
                missing.into_iter().partition(|zone| index.can_rule_out(zone));
        }
        // A list of nothing but unknown zones is one mistake, and not also too few zones.
        let is_mistaken = !selection.unknown.is_empty() || !selection.unclear.is_empty();
        if wanted.is_empty() || (listed.is_empty() && is_mistaken) {
            return Some(selection);
        }
        let named = listed.iter().copied().collect();
        Some(Self { listed: Some(listed), left_out: index.all - named, named, ..selection })
    }
}

/// The zones that the entries stand for, each once, and the entries that stand for none.
fn find(index: &RegionIndex<'_>, entries: &[ZoneName]) -> (Vec<usize>, Vec<ZoneName>) {
    let (mut found, mut missing) = (Vec::new(), Vec::new());
    for entry in entries {
        match index.find(entry) {
            Some(zone) if found.contains(&zone) => {}
            Some(zone) => found.push(zone),
            None => missing.push(entry.clone()),
        }
    }
    (found, missing)
}
