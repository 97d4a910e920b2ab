//! Zones that offer a NodePool's types, but that are down, excluded or short of them.

use super::Judge;
use crate::constraints::Reason;
use crate::field_path::FieldPath;
use crate::findings::Finding;
use crate::karpenter::filters::Choice;
use crate::karpenter::labels::ZONE;
use crate::resolve::Listed;
use crate::verify::shortages;
use crate::zone_set::ZoneSet;

impl Judge<'_> {
    pub(super) fn check_zone_states(&mut self, choice: &Choice<'_>) {
        let (offers, name) = (self.offers, self.pool.name());
        // A requirement that also names a zone which the facts lack has no filter.
        let keys = offers.karpenter.place_keys().iter();
        let conditions = keys.filter_map(|key| self.pool.condition(key));
        let all =
            conditions.fold(choice.zones, |all, one| all & self.zones.meeting(one.key(), one));
        // Of zones that it has by names which may mean others here, nothing can be said.
        let is_by_name = self.pool.condition(ZONE).is_some()
            || self.filters.iter().any(|filter| !filter.by_name.is_empty());
        let own = all - self.zones.uncertain.filter(|_| is_by_name);

        let (mut listed, mut supplied) = (Listed::default(), ZoneSet::EMPTY);
        for machine in &choice.types {
            let (of_type, zones) = (machine.listed, machine.zones & own);
            listed = listed.and(Listed { excluded: of_type.excluded & zones, ..of_type });
            supplied |= zones - of_type.short;
        }
        // It goes round a zone that is down, unless it names that zone or has no other.
        let mut down = own & offers.unavailable;
        let has_no_other = down == all;
        if !has_no_other {
            down = down & self.zones.named().map(|(place, ..)| place).collect();
        }

        let wait = "Pods that need such a zone stay pending until it is back";
        let keep_out = "Keep it out with a requirement on the zone";
        for (reason, zones, state, remedy) in [
            (Reason::Unavailable, down, "unavailable", wait),
            (Reason::ExcludedByOperator, listed.excluded, "excluded by the operator", keep_out),
        ] {
            let Some(rule) = reason.rule().filter(|_| !zones.is_empty()) else { continue };
            let verb = if zones.len() > 1 { "are" } else { "is" };
            let place = self.zones.list(zones);
            let cause = format!("NodePool {name} launches in {place}, which {verb} {state}");
            let finding = Finding::new(rule, self.field_of(zones), cause).remedy(remedy);
            let finding = finding.with_values(has_no_other.then_some("no other"));
            self.verdict.add(finding.in_zones(self.zones.names(zones)));
        }
        // One type that is not short is enough for it.
        let short = own - supplied;
        if !short.is_empty() {
            let place = self.zones.list(short);
            let opening = format!("NodePool {name} has no type to fall back on in {place}");
            let notice = shortages::notice(self.field_of(short), &opening, listed, short);
            self.verdict.add(notice.in_zones(self.zones.names(short)).remedy("Allow more types"));
        }
    }

    fn field_of(&self, zones: ZoneSet) -> FieldPath {
        let named = self.zones.named().find(|(place, ..)| zones.contains(*place));
        named.map_or(FieldPath::new("requirements"), |(.., field)| field)
    }
}
