//! Holds one NodePool to what its Karpenter can launch.

mod labels;
mod limits;
mod zone_states;

use std::collections::BTreeSet;

use super::filters::{Choice, Filter};
use super::labels::{ARCHITECTURE, OS, REGION, Value};
use super::offers::KarpenterOffers;
use super::pool::KarpenterPool;
use super::requirement::{Condition, Requirement};
use super::spelling::{self, Misspelt};
use super::zones::ZoneLabels;
use crate::facts::{FactSource, Facts, Needs};
use crate::field_path::FieldPath;
use crate::findings::{Finding, Remedy, Rule, Verdict};
use crate::outcome::CheckReport;
use crate::verify::zone_names;
use crate::words::list;
use crate::zone_set::ZoneSet;

impl KarpenterPool {
    /// What [`check`](Self::check) can use of the cluster's own account, if `offers` are from that.
    pub fn needs(&self, offers: &KarpenterOffers) -> Option<Needs> {
        let region =
            offers.region.clone().filter(|_| offers.source == Some(FactSource::OwnAccount))?;
        let (mut needs, both) =
            (Needs::new(region, Vec::new()), [self].into_iter().chain(self.before.as_deref()));
        needs.subnet_selectors = both.flat_map(|pool| pool.request.subnets.clone()).collect();
        if self.cpu_limit().is_some() {
            for index in Judge::new(self, offers, None).choice().types {
                needs.quotas.extend(
                    self.spot_or_not().map(|spot| (offers.machine(index).name.clone(), spot)),
                );
            }
        }
        Some(needs.tidied())
    }

    /// Finds every problem. `facts` answer its [`needs`](Self::needs), if it has any.
    pub fn check(&self, offers: &KarpenterOffers, facts: Option<&Facts>) -> CheckReport {
        let judge = |pool: &Self| Judge::new(pool, offers, facts).finish(facts);
        let mut verdict = judge(self);
        if offers.source.is_none() {
            let cause = format!(
                "NodePool {} was checked only for contradictions: the machine types of its region are not known",
                self.name()
            );
            let notice = Finding::new(Rule::OfferingsUnchecked, FieldPath::WHOLE, cause);
            verdict.add(notice.remedy("Pass --region with --live"));
        }
        if let Some(before) =
            self.before.as_deref().filter(|_| !verdict.problems.is_empty()).map(judge)
        {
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
    misspelt: Vec<Misspelt<'a>>,
    verdict: Verdict,
}

impl<'a> Judge<'a> {
    fn new(pool: &'a KarpenterPool, offers: &'a KarpenterOffers, facts: Option<&Facts>) -> Self {
        let zones = ZoneLabels::new(pool, offers);
        let mut judge = Self {
            pool,
            offers,
            zones,
            filters: Vec::new(),
            misspelt: Vec::new(),
            verdict: Verdict::default(),
        };
        for (key, condition) in &pool.conditions {
            judge.add_condition(key, condition);
        }
        judge.filters.extend(judge.image());
        judge.filters.extend(judge.zones.subnets(facts, &mut judge.verdict));
        judge
    }

    fn add_condition(&mut self, key: &str, condition: &'a Condition) {
        let (offers, first) = (self.offers, &condition.0[0]);
        if let Some(column) = offers.column(key) {
            self.filters.push(Filter::of_types(
                first.field.clone(),
                condition.to_string(),
                column.meeting(condition),
                offers,
            ));
            self.misspelt.extend(
                condition.0.iter().flat_map(|requirement| Misspelt::find(requirement, column)),
            );
        } else if offers.karpenter.place_keys().contains(&key) {
            self.filters.extend(self.zones.filter(key, condition, &mut self.verdict));
        } else {
            self.verdict.extend(spelling::unknown_key(offers, self.pool.name(), first));
        }
    }

    /// An image is of one system, and Windows runs only on x86.
    fn image(&self) -> Option<Filter> {
        let (system, description) = match self.pool.request.is_windows? {
            true => ("windows", "its class's Windows image"),
            false => ("linux", "its class's Linux image"),
        };
        let is_allowed =
            self.pool.condition(OS).is_none_or(|condition| condition.allows(Some(system)));
        let architectures = self.offers.column(ARCHITECTURE)?;
        let runs = |index| {
            system == "linux"
                || *architectures.value(index) != Value::AnyOf(vec!["arm64".to_owned()])
        };
        let types = (0..self.offers.len()).map(|index| is_allowed && runs(index)).collect();
        let description = match self.pool.condition(OS).filter(|_| !is_allowed) {
            Some(condition) => format!("{condition} with {description}"),
            None => description.to_owned(),
        };
        Some(Filter::of_types(FieldPath::new("image"), description, types, self.offers))
    }

    fn choice(&self) -> Choice {
        self.offers.choice(&self.filters)
    }

    fn finish(mut self, facts: Option<&Facts>) -> Verdict {
        let choice = self.choice();
        if choice.types.is_empty() {
            let problem = self.empty_problem(Rule::LaunchesNothing, "can launch nothing", None);
            self.verdict.add(problem);
            // Its remedies have those spellings that are part of the cause.
            return self.verdict;
        }
        self.verdict.extend(self.misspelt.iter().map(|misspelt| misspelt.notice(self.pool.name())));
        self.check_named_zones(&choice);
        self.check_zone_states(&choice);
        for (key, condition) in &self.pool.conditions {
            self.check_label(key, condition, &choice);
        }
        self.check_limits(&choice);
        if let Some(facts) = facts {
            self.check_quotas(&choice, facts);
        }
        self.verdict
    }

    /// Why nothing is left, anywhere or in the one zone that `zone` keeps.
    fn empty_problem(&self, rule: Rule, effect: &str, zone: Option<&Filter>) -> Finding {
        let (offers, filters) = (self.offers, Vec::from_iter(self.filters.iter().chain(zone)));
        let conflict = offers.conflict(&filters);
        let (cause, mut places) = (
            format!("NodePool {} {effect}: {}", self.pool.name(), offers.explain(&conflict)),
            conflict.iter().rev(),
        );
        let field = zone.or_else(|| places.next().copied()).map(|filter| filter.field.clone());
        let mut problem = Finding::new(rule, field.unwrap_or(FieldPath::WHOLE), cause);
        let essence = |filter: &&Filter| {
            let conditions = self.pool.conditions.iter().map(|(_, condition)| &condition.0);
            let own = conditions.filter(|all| all[0].field == filter.field).flatten();
            let words = BTreeSet::from_iter(own.flat_map(Requirement::words));
            let passing = filter.types.iter().flatten().filter(|passes| **passes).count();
            list(
                words
                    .into_iter()
                    .map(String::from)
                    .chain(filter.zones.iter().chain([passing]).map(|figure| figure.to_string())),
            )
        };
        problem = problem.with_values(BTreeSet::from_iter(conflict.iter().map(essence)));
        problem.related = places
            .rev()
            .filter(|filter| filter.field != problem.field)
            .map(|filter| (filter.field.clone(), "part of the conflict".to_owned()))
            .collect();

        let is_in_conflict = |misspelt: &&Misspelt<'_>| {
            conflict
                .iter()
                .any(|filter| misspelt.field.ancestors().any(|field| field == filter.field))
        };
        let mut remedies: Vec<Remedy> =
            self.misspelt.iter().filter(is_in_conflict).map(Misspelt::remedy).collect();
        if remedies.is_empty() {
            let relaxable = conflict
                .iter()
                .copied()
                .filter(|filter| zone.is_none_or(|zone| !std::ptr::eq(zone, *filter)));
            remedies = offers.relaxations(&filters, &Vec::from_iter(relaxable));
        }
        let problem = problem.remedies(remedies);

        // If the zones were the other ones that they might be, something would be left.
        let by_name = conflict.iter().fold(ZoneSet::EMPTY, |all, filter| all | filter.by_name);
        let elsewhere =
            offers.choice(filters.iter().copied().filter(|filter| filter.by_name.is_empty()));
        if by_name.is_empty() || (elsewhere.zones & self.zones.uncertain).is_empty() {
            return problem;
        }
        let named = zone.map_or(by_name, |zone| zone.zones);
        zone_names::qualify(problem, named.iter().map(|place| &offers.zones[place]))
    }

    fn check_named_zones(&mut self, choice: &Choice) {
        let keys = self.offers.karpenter.place_keys().iter().filter(|key| **key != REGION);
        for (key, condition) in keys.filter_map(|key| Some((*key, self.pool.condition(key)?))) {
            let is_by_name = self
                .filters
                .iter()
                .any(|filter| filter.field == condition.0[0].field && !filter.by_name.is_empty());
            for (name, field) in condition.named() {
                let Some(place) =
                    self.zones.find(key, name).filter(|&place| !choice.zones.contains(place))
                else {
                    continue;
                };
                let only = ZoneSet::only(place);
                let by_name = only.filter(|_| is_by_name) & self.zones.uncertain;
                let zone = Filter {
                    by_name,
                    ..Filter::of_zones(
                        field,
                        format!("{} In [{name}]", condition.0[0].short_key()),
                        only,
                    )
                };
                let problem = self.empty_problem(
                    Rule::ZoneLeftEmpty,
                    &format!("can launch nothing in {name}"),
                    Some(&zone),
                );
                self.verdict.add(problem.remedy(format!("Take {name} out of the list")));
            }
        }
    }
}
