//! Holds one NodePool to what its Karpenter can launch.

mod arrivals;
mod labels;
mod limits;
mod zone_states;

use std::collections::BTreeSet;

use super::filters::{Choice, Filter};
use super::labels::{ARCHITECTURE, OS};
use super::machine::Machine;
use super::offers::KarpenterOffers;
use super::pool::KarpenterPool;
use super::requirement::{Condition, Requirement};
use super::spelling::{self, Misspelt};
use super::zones::ZoneLabels;
use crate::facts::{FactSource, Facts, Needs};
use crate::field_path::FieldPath;
use crate::findings::{Finding, Rule, Verdict};
use crate::outcome::CheckReport;
use crate::verify::recording::UNLESS_ARRIVED;
use crate::verify::zone_names;
use crate::zone_set::ZoneSet;

impl KarpenterPool {
    /// What [`check`](Self::check) can use of the cluster's own account, if `offers` are from that.
    pub fn needs(&self, offers: &KarpenterOffers) -> Option<Needs> {
        let region =
            offers.region.clone().filter(|_| offers.source == Some(FactSource::OwnAccount))?;
        let mut needs = Needs::new(region, Vec::new());
        let both = [self].into_iter().chain(self.before.as_deref());
        needs.subnet_selectors = both.flat_map(|pool| pool.request.subnets.clone()).collect();
        if self.cpu_limit().is_some() {
            for machine in offers.choice(&Judge::new(self, offers, None).filters).types {
                needs.quotas.extend(self.spot_or_not().map(|spot| (machine.name.clone(), spot)));
            }
        }
        Some(needs.tidied())
    }

    /// Finds every problem. `facts` answer its [`needs`](Self::needs), if it has any.
    pub fn check(&self, offers: &KarpenterOffers, facts: Option<&Facts>) -> CheckReport {
        let judge = |pool: &Self| Judge::new(pool, offers, facts).finish(facts);
        let mut verdict = judge(self);
        let before = self.before.as_deref().filter(|_| !verdict.problems.is_empty());
        let before = before.filter(|before| !self.grows_from(before));
        if let Some(before) = before.map(judge) {
            verdict.excuse(|new| before.problems.iter().any(|old| new.is_within(old)));
        }
        CheckReport { verdict, ..CheckReport::default() }
    }
}

struct Judge<'a> {
    pool: &'a KarpenterPool,
    offers: &'a KarpenterOffers,
    zones: ZoneLabels<'a>,
    filters: Vec<Filter>,
    misspelt: Vec<Misspelt>,
    verdict: Verdict,
}

impl<'a> Judge<'a> {
    fn new(pool: &'a KarpenterPool, offers: &'a KarpenterOffers, facts: Option<&Facts>) -> Self {
        let (zones, name) = (ZoneLabels::new(pool, offers), pool.name());
        let (mut filters, mut misspelt, mut verdict) = (Vec::new(), Vec::new(), Verdict::default());
        let mut unknown = Vec::new();
        for condition @ Condition(all) in &pool.conditions {
            if let Some(column) = offers.column(condition.key()) {
                let (field, types) = (all[0].field.clone(), column.meeting(condition));
                filters.push(Filter::of_types(field, condition.to_string(), types));
                misspelt.extend(
                    all.iter().flat_map(|one| spelling::misspelt(offers, name, one, column)),
                );
            } else if offers.karpenter.place_keys().contains(&condition.key()) {
                filters.extend(zones.filter(condition, &mut verdict));
            } else {
                unknown.push(condition);
            }
        }
        filters.extend(image(pool, offers));
        filters.extend(zones.subnets(facts, &mut verdict));
        let mut judge = Self { pool, offers, zones, filters, misspelt, verdict };
        for condition in unknown {
            let would_narrow = |meant: &str| judge.would_narrow(condition, meant);
            let notice = spelling::unknown_key(offers, name, &condition.0[0], would_narrow);
            judge.verdict.extend(notice);
        }
        judge
    }

    /// Whether a condition under the label `meant` would leave it fewer types or zones, but some.
    /// If not, respelling the label would do nothing or do harm.
    fn would_narrow(&self, condition: &Condition, meant: &str) -> bool {
        let (field, description) = (FieldPath::WHOLE, String::new());
        let filter = match self.offers.column(meant) {
            Some(column) => Filter::of_types(field, description, column.meeting(condition)),
            None => Filter::of_zones(
                field,
                description,
                self.zones.meeting(meant, condition),
                ZoneSet::EMPTY,
            ),
        };
        let all = self.offers.choice(&self.filters);
        let left = self.offers.choice(self.filters.iter().chain([&filter]));
        let is_new = self.pool.condition(meant).is_none();
        !left.types.is_empty()
            && (is_new || left.types.len() < all.types.len() || left.zones != all.zones)
    }

    fn finish(mut self, facts: Option<&Facts>) -> Verdict {
        let choice = self.offers.choice(&self.filters);
        if choice.types.is_empty() {
            let problem = self.empty_problem(Rule::LaunchesNothing, "can launch nothing", None);
            let may_launch = self.may_gain_a_type();
            self.verdict.add(if may_launch { problem.only_if(UNLESS_ARRIVED) } else { problem });
            // Its remedies have those spellings that are part of the cause.
            return self.verdict;
        }
        self.verdict.extend(self.misspelt.iter().map(|misspelt| misspelt.notice.clone()));
        self.check_named_zones(&choice);
        let of_limits = self.check_limits(&choice);
        if of_limits.as_ref().is_none_or(|found| found.rule != Rule::SwitchedOff) {
            self.check_zone_states(&choice);
        }
        for condition in &self.pool.conditions {
            self.check_label(condition, &choice);
        }
        self.verdict.extend(of_limits);
        self.verdict.extend(facts.and_then(|facts| self.check_quotas(&choice, facts)));
        self.verdict
    }

    /// Why nothing is left, anywhere or in the one zone that `zone` keeps.
    fn empty_problem(&self, rule: Rule, effect: &str, zone: Option<&Filter>) -> Finding {
        let (offers, filters) = (self.offers, Vec::from_iter(self.filters.iter().chain(zone)));
        let conflict = offers.conflict(&filters);
        let cause =
            format!("NodePool {} {effect}: {}", self.pool.name(), offers.explain(&conflict));
        let field = zone.or(conflict.last().copied()).map(|filter| filter.field.clone());
        let mut problem = Finding::new(rule, field.unwrap_or(FieldPath::WHOLE), cause)
            .with_values(BTreeSet::from_iter(conflict.iter().map(|filter| self.essence(filter))));
        for filter in conflict.iter().filter(|filter| filter.field != problem.field) {
            problem.related.push((filter.field.clone(), "part of the conflict".to_owned()));
        }

        let is_in_conflict = |field| conflict.iter().any(|filter| filter.field == field);
        let misspelt =
            self.misspelt.iter().filter(|one| one.notice.field.ancestors().any(is_in_conflict));
        problem = problem.remedies(misspelt.map(|misspelt| misspelt.remedy.clone()));
        if problem.remedies.is_empty() {
            let mut others = conflict.clone();
            others.retain(|filter| zone.is_none_or(|zone| zone.field != filter.field));
            problem = problem.remedies(offers.relaxations(&filters, &others));
        }

        // If the zones were the other ones that they might be, something would be left.
        let by_name = conflict.iter().fold(ZoneSet::EMPTY, |all, filter| all | filter.by_name);
        let elsewhere = offers.choice(filters.into_iter().filter(|one| one.by_name.is_empty()));
        if by_name.is_empty() || (elsewhere.zones & self.zones.uncertain).is_empty() {
            return problem;
        }
        let named = zone.and_then(|zone| zone.zones).unwrap_or(by_name);
        zone_names::qualify(problem, named.iter().map(|place| &offers.zones[place]))
    }

    /// What tells a filter from another, in whatever order its requirements are written.
    fn essence(&self, filter: &Filter) -> String {
        let own = self.pool.conditions.iter().filter(|one| one.0[0].field == filter.field);
        let words = BTreeSet::from_iter(own.flat_map(|one| &one.0).flat_map(Requirement::words));
        let passing = filter.types.iter().flatten().filter(|passes| **passes).count();
        format!("{words:?} {:?} {passing}", filter.zones)
    }

    fn check_named_zones(&mut self, choice: &Choice<'_>) {
        let empty = self.zones.named().filter(|(place, ..)| !choice.zones.contains(*place));
        for (place, Condition(all), name, field) in empty {
            let whole = self.filters.iter().find(|filter| filter.field == all[0].field);
            let uncertain = whole.map_or(ZoneSet::EMPTY, |filter| filter.by_name);
            let description = format!("{} In [{name}]", all[0].short_key());
            let zone = Filter::of_zones(field, description, ZoneSet::only(place), uncertain);
            let effect = format!("can launch nothing in {name}");
            let problem = self.empty_problem(Rule::ZoneLeftEmpty, &effect, Some(&zone));
            self.verdict.add(problem.remedy(format!("Take {name} out of the list")));
        }
    }
}

/// An image is of one system, and Windows runs only on x86.
fn image(pool: &KarpenterPool, offers: &KarpenterOffers) -> Option<Filter> {
    let (system, image) = match pool.request.is_windows? {
        true => ("windows", "its class's Windows image"),
        false => ("linux", "its class's Linux image"),
    };
    let refusal = pool.condition(OS).filter(|condition| !condition.allows(Some(system)));
    let architectures = offers.column(ARCHITECTURE)?;
    let is_arm =
        |one: &Machine| architectures.value(one).as_ref().is_some_and(|all| all == &["arm64"]);
    let runs = |machine| refusal.is_none() && (system == "linux" || !is_arm(machine));
    let description = refusal.map_or(image.to_owned(), |refusal| format!("{refusal} with {image}"));
    let types = offers.types.iter().map(runs).collect();
    Some(Filter::of_types(FieldPath::new("image"), description, types))
}
