//! What narrows a NodePool's choice, and why nothing is left if nothing is.

use super::offers::KarpenterOffers;
use crate::field_path::FieldPath;
use crate::findings::Remedy;
use crate::words::{counted, list};
use crate::zone_set::ZoneSet;

/// One thing that keeps some types or zones out.
pub(super) struct Filter {
    pub(super) field: FieldPath,
    /// As it is written: `instance-family In [p5]`.
    pub(super) description: String,
    /// For each type, whether it passes. Unset if they all do.
    pub(super) types: Option<Vec<bool>>,
    pub(super) zones: ZoneSet,
    /// The zones that it keeps only if the account names them as the snapshot does.
    pub(super) by_name: ZoneSet,
}

impl Filter {
    pub(super) fn of_types(
        field: FieldPath,
        description: String,
        types: Vec<bool>,
        offers: &KarpenterOffers,
    ) -> Self {
        Self { types: Some(types), ..Self::of_zones(field, description, offers.all_zones()) }
    }

    pub(super) fn of_zones(field: FieldPath, description: String, zones: ZoneSet) -> Self {
        Self { field, description, types: None, zones, by_name: ZoneSet::EMPTY }
    }
}

/// The types that pass some filters, and the zones in which any of them can then be had.
pub(super) struct Choice {
    pub(super) types: Vec<usize>,
    pub(super) zones: ZoneSet,
}

impl KarpenterOffers {
    pub(super) fn choice<'f>(&self, filters: impl IntoIterator<Item = &'f Filter>) -> Choice {
        let (mut types, mut open) = (Vec::from_iter(0..self.len()), self.all_zones());
        for filter in filters {
            open = open & filter.zones;
            if let Some(passes) = &filter.types {
                types.retain(|&index| passes[index]);
            }
        }
        types.retain(|&index| !(self.zones_of(index) & open).is_empty());
        let zones = types.iter().fold(ZoneSet::EMPTY, |all, &index| all | self.zones_of(index));
        Choice { types, zones: zones & open }
    }

    /// Of filters that leave nothing, some that do so together and of which none can be spared.
    pub(super) fn conflict<'f>(&self, filters: &[&'f Filter]) -> Vec<&'f Filter> {
        let mut conflict = filters.to_vec();
        for index in (0..conflict.len()).rev() {
            let spared = conflict.remove(index);
            if !self.choice(conflict.iter().copied()).types.is_empty() {
                conflict.insert(index, spared);
            }
        }
        conflict
    }

    /// `instance-family In [p5] leaves 2 types, and none meets arch In [arm64]`
    pub(super) fn explain(&self, conflict: &[&Filter]) -> String {
        let place = self.describe();
        let Some((last, others)) = conflict.split_last() else {
            return format!("there is no type in {place}");
        };
        if others.is_empty() {
            return format!("no type in {place} meets {}", last.description);
        }
        let subject =
            others.iter().map(|filter| &*filter.description).collect::<Vec<_>>().join(" and ");
        if self.source.is_none() {
            return format!("{subject} and {} rule each other out", last.description);
        }
        let left = self.choice(others.iter().copied()).types.len();
        let verb = if others.len() == 1 { "leaves" } else { "leave" };
        format!(
            "{subject} {verb} {} in {place}, and none meets {}",
            counted(left as u64, "type"),
            last.description
        )
    }

    /// What taking out each one of a `conflict` would allow, the smallest step first.
    pub(super) fn relaxations(&self, filters: &[&Filter], conflict: &[&Filter]) -> Vec<Remedy> {
        let without = |spared: &&Filter| {
            let others = filters.iter().copied().filter(|filter| !std::ptr::eq(*filter, *spared));
            (self.choice(others).types, spared.description.clone())
        };
        let mut allowed: Vec<_> = conflict
            .iter()
            .rev()
            .map(without)
            .filter(|(types, _)| !types.is_empty() && self.source.is_some())
            .collect();
        allowed.sort_by_key(|(types, _)| types.len());
        let word = |(types, spared): (Vec<usize>, String)| {
            format!("Without {spared}, it would allow {}", self.names(&types)).into()
        };
        allowed.into_iter().take(2).map(word).collect()
    }

    /// `p5.48xlarge and p5.4xlarge`, or for many, `412 types`.
    pub(super) fn names(&self, types: &[usize]) -> String {
        let name = |index: &usize| self.machine(*index).name;
        match types {
            [] => "no type".to_owned(),
            [only] => name(only).to_string(),
            [first @ .., last] if types.len() <= 4 => {
                format!("{} and {}", list(first.iter().map(name)), name(last))
            }
            _ => counted(types.len() as u64, "type"),
        }
    }
}
