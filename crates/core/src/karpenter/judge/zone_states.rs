//! Zones that offer a NodePool's types, but that are down, excluded or short of them.

use super::Judge;
use crate::constraints::Reason;
use crate::field_path::FieldPath;
use crate::findings::Finding;
use crate::karpenter::filters::Choice;
use crate::karpenter::labels::{ZONE, ZONE_ID};
use crate::resolve::Listed;
use crate::verify::shortages;
use crate::zone_set::ZoneSet;

impl Judge<'_> {
    pub(super) fn check_zone_states(&mut self, choice: &Choice) {
        let (offers, name) = (self.offers, self.pool.name());
        let (mut listed, mut supplied) = (Listed::default(), ZoneSet::EMPTY);
        for &index in &choice.types {
            let (own, zones) = (offers.listed_for(index), offers.zones_of(index) & choice.zones);
            listed = listed.and(Listed { excluded: own.excluded & zones, ..own });
            supplied |= zones - own.short;
        }
        // It goes round a zone that is down, unless it names that zone or has no other.
        let down = choice.zones & offers.unavailable;
        let down = if down == choice.zones {
            down
        } else {
            self.named_zones().fold(ZoneSet::EMPTY, |all, (zone, _)| all | (zone & down))
        };

        let reasons = [
            (
                Reason::Unavailable,
                down,
                "unavailable",
                "Pods that need such a zone stay pending until it is back",
            ),
            (
                Reason::ExcludedByOperator,
                listed.excluded,
                "excluded by the operator",
                "Keep it out with a requirement on the zone",
            ),
        ];
        for (reason, zones, state, remedy) in reasons {
            let Some(rule) = reason.rule().filter(|_| !zones.is_empty()) else { continue };
            let verb = if zones.len() > 1 { "are" } else { "is" };
            let cause = format!(
                "NodePool {name} launches in {}, which {verb} {state}",
                self.zones.list(zones)
            );
            let finding = Finding::new(rule, self.field_of(zones), cause).remedy(remedy);
            self.verdict.add(finding.in_zones(offers.zone_names(zones)));
        }
        // One type that is not short is enough for it.
        let short = choice.zones - supplied;
        if !short.is_empty() {
            let opening = format!(
                "NodePool {name} has no type to fall back on in {}",
                self.zones.list(short)
            );
            let notice = shortages::notice(self.field_of(short), &opening, listed, short);
            self.verdict.add(notice.in_zones(offers.zone_names(short)).remedy("Allow more types"));
        }
    }

    /// Each zone that its requirements name, with where they do.
    fn named_zones(&self) -> impl Iterator<Item = (ZoneSet, FieldPath)> {
        [ZONE, ZONE_ID].into_iter().flat_map(move |key| {
            let named =
                self.pool.condition(key).into_iter().flat_map(|condition| condition.named());
            named.filter_map(move |(name, field)| {
                Some((ZoneSet::only(self.zones.find(key, name)?), field))
            })
        })
    }

    fn field_of(&self, zones: ZoneSet) -> FieldPath {
        let named = self.named_zones().find(|(zone, _)| !(*zone & zones).is_empty());
        named.map_or(FieldPath::new("requirements"), |(_, field)| field)
    }
}
