//! What to say of a machine type that is known nowhere.

use std::collections::BTreeMap;

use crate::conventions::TypeNames;
use crate::facts::Catalogue;
use crate::names::MachineType;
use crate::near::edit_distance;
use crate::series::Series;
use crate::words::list;

const MOST_EDITS: usize = 2;
const MOST_NAMES: usize = 3;

impl Catalogue {
    /// A sentence that says that `name` is retired, or gives its nearest spellings, if any comes near.
    /// With it comes the spelling, if there is only one: several may differ much in size.
    pub(crate) fn explain_unknown(
        &self,
        name: &MachineType,
        names: TypeNames,
    ) -> Option<(String, Option<&MachineType>)> {
        let series = Series::of(name);
        if series.is_among(names.retired) {
            let later = list(self.successors(name, series));
            let retired = format!("The series of {name} has been retired");
            let hint = format!("{retired}; later ones of its line have other sizes, as in {later}");
            return Some((if later.is_empty() { retired } else { hint }, None));
        }
        match self.nearest_spellings(name, series)[..] {
            [] => None,
            [only] => Some((format!("The nearest spelling is {only}"), Some(only))),
            ref several => Some((format!("The nearest spellings are {}", list(several)), None)),
        }
    }

    /// One type of each of the next series in the line: the one that is spelt most like `name`.
    fn successors(&self, name: &MachineType, series: Series<'_>) -> Vec<&MachineType> {
        let mut nearest = BTreeMap::new();
        for other in self.availability.offered.keys() {
            let later = Series::of(other);
            if later.line == series.line && later.generation > series.generation {
                let scored = (strsim::osa_distance(name.folded(), other.folded()), other);
                let best = nearest.entry(later).or_insert(scored);
                *best = scored.min(*best);
            }
        }
        nearest.into_values().map(|(_, other)| other).take(MOST_NAMES).collect()
    }

    /// A name that starts as some offered type does gets only types of that line: one other letter
    /// would turn a GPU type into a storage type.
    fn nearest_spellings(&self, name: &MachineType, series: Series<'_>) -> Vec<&MachineType> {
        let offered = self.availability.offered.keys();
        let is_of_line = |other: &MachineType| Series::of(other).line == series.line;
        let has_line = offered.clone().any(is_of_line);
        let name = name.folded();
        let mut scored: Vec<(usize, &MachineType)> = offered
            .filter(|other| !has_line || is_of_line(other))
            .filter_map(|other| Some((edit_distance(name, other.folded(), MOST_EDITS)?, other)))
            .collect();
        scored.sort_unstable();
        let nearest = scored.chunk_by(|left, right| left.0 == right.0).next().unwrap_or_default();
        nearest.iter().map(|(_, other)| *other).take(MOST_NAMES).collect()
    }
}
