//! What is wrong with a cluster, and what its owner should know.

mod kinds;
mod released;
mod remedy;
mod rule;

use std::collections::BTreeMap;

pub use kinds::{NoticeTopic, ProblemKind};
pub use released::{NoticeKind, ProblemReason};
pub use remedy::Remedy;
pub(crate) use remedy::{ANOTHER_TYPE, ANOTHER_TYPE_OR_REGION};
pub use rule::{Rule, RuleKind, UnknownRule};

use crate::facts::QuotaUnit;
use crate::field_path::FieldPath;
use crate::limits;
use crate::names::{MachineType, Name, ZoneName, counted};
use crate::offerings::MachineOffering;
use crate::zone_set::ZoneSet;

/// Whether a cluster can be placed: it can if there are no problems.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// Every problem.
    pub problems: Vec<Problem>,
    /// What else the caller should know.
    pub notices: Vec<Notice>,
    /// The quotas that the pools draw on, if they give node counts.
    pub quotas: Vec<QuotaNeed>,
}

/// Why a pool cannot be placed.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// The rule that is broken.
    pub rule: Rule,
    /// The kind of problem.
    pub kind: ProblemKind,
    /// `kind`, in the terms of the first release.
    pub reason: ProblemReason,
    /// Unset if the problem is the whole cluster's.
    pub pool: Option<Name>,
    /// What is wrong, as one sentence without its full stop.
    pub cause: String,
    /// The ways out, best first.
    pub remedies: Vec<Remedy>,
    /// The cause and the remedies as one text, for the end user.
    pub message: String,
    /// In a check, the field of the request that it is about. Otherwise the whole request.
    pub field: FieldPath,
    /// Other fields that have a part in it, each with a few words on which.
    pub related: Vec<(FieldPath, String)>,
    /// The machine types concerned, as requested.
    pub machine_types: Vec<MachineType>,
    /// How many zones the pool needs.
    pub required_zones: usize,
    /// The zones that it could have.
    pub usable_zones: Vec<ZoneName>,
    /// For each other zone of the region, why not.
    pub unusable_zones: BTreeMap<ZoneName, String>,
    /// The node pool at fault, where there is one.
    pub node_pool: Option<Name>,
    /// The zones at fault.
    pub zones: Vec<ZoneName>,
    /// Best first. Any one of them in place of `machine_types` solves this problem.
    pub alternatives: Vec<MachineOffering>,
    /// The quota that is exceeded.
    pub quota: Option<QuotaNeed>,
    /// The types concerned are those of the existing `node_pool`, and not those of `pool`.
    pub(crate) is_about_existing: bool,
    /// Zones that the request's lists keep from the pool, whatever its types.
    pub(crate) unwanted_zones: ZoneSet,
}

/// Something that the caller should know about a plan that is sound.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Notice {
    /// The rule that gives it.
    pub rule: Rule,
    /// What it is about.
    pub topic: NoticeTopic,
    /// `topic`, in the terms of the first release.
    pub kind: NoticeKind,
    /// Unset if it concerns no one pool.
    pub pool: Option<Name>,
    /// What to know, as one sentence without its full stop.
    pub cause: String,
    /// The ways out, best first.
    pub remedies: Vec<Remedy>,
    /// The cause and the remedies as one text, for the end user.
    pub message: String,
    /// In a check, the field of the request that it is about. Otherwise the whole request.
    pub field: FieldPath,
    /// Other fields that have a part in it, each with a few words on which.
    pub related: Vec<(FieldPath, String)>,
    /// The node pool concerned, where there is one.
    pub node_pool: Option<Name>,
    /// The zones concerned.
    pub zones: Vec<ZoneName>,
    /// The machine types concerned.
    pub machine_types: Vec<MachineType>,
    /// For a shortage: types that have none in `zones`, best first.
    pub alternatives: Vec<MachineOffering>,
}

/// One of an account's limits, and what a request adds to its use.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct QuotaNeed {
    /// As the cloud's API calls it.
    pub id: String,
    /// As a person finds it in the cloud's console.
    pub name: String,
    /// What it counts, if the cloud says.
    pub unit: Option<QuotaUnit>,
    /// In that unit.
    pub limit: u32,
    /// What the account's machines take now.
    pub used: u32,
    /// What the request adds at `min_nodes`.
    pub needed: u64,
    /// What it adds at `max_nodes`.
    pub needed_at_max: u64,
}

impl Problem {
    pub(crate) fn new(rule: Rule, pool: Option<&Name>, mut cause: String) -> Self {
        // A request can have tens of thousands of problems.
        cause.shrink_to_fit();
        let RuleKind::Problem(kind) = rule.kind() else {
            unreachable!("{rule} gives only notices")
        };
        Self {
            rule,
            kind,
            reason: kind.into(),
            pool: pool.cloned(),
            message: remedy::message(&cause, &[]),
            cause,
            remedies: Vec::new(),
            field: FieldPath::default(),
            related: Vec::new(),
            machine_types: Vec::new(),
            required_zones: 0,
            usable_zones: Vec::new(),
            unusable_zones: BTreeMap::new(),
            node_pool: None,
            zones: Vec::new(),
            alternatives: Vec::new(),
            quota: None,
            is_about_existing: false,
            unwanted_zones: ZoneSet::EMPTY,
        }
    }

    pub(crate) fn remedy(mut self, remedy: impl Into<Remedy>) -> Self {
        self.add_remedy(remedy);
        self
    }

    pub(crate) fn add_remedy(&mut self, remedy: impl Into<Remedy>) {
        remedy::add(&mut self.remedies, remedy.into());
        self.message = remedy::message(&self.cause, &self.remedies);
    }

    /// The same as a notice under the same rule, with why it is no problem.
    pub(crate) fn into_notice(self, condition: Remedy) -> Notice {
        let Self {
            rule,
            pool,
            cause,
            remedies,
            field,
            related,
            node_pool,
            zones,
            machine_types,
            ..
        } = self;
        let notice = Notice::new(rule, pool.as_ref(), cause);
        Notice { remedies, field, related, node_pool, zones, machine_types, ..notice }
            .remedy(condition)
    }

    pub(crate) fn field(self, field: FieldPath) -> Self {
        Self { field, ..self }
    }

    /// The same with this way out, and no other.
    pub(crate) fn only_remedy(self, remedy: impl Into<Remedy>) -> Self {
        Self { remedies: Vec::new(), ..self }.remedy(remedy)
    }

    pub(crate) fn add_best_remedy(&mut self, remedy: impl Into<Remedy>) {
        self.remedies.insert(0, remedy.into());
        self.message = remedy::message(&self.cause, &self.remedies);
    }

    pub(crate) fn at(self, node_pool: &Name, zones: Vec<ZoneName>) -> Self {
        Self { node_pool: Some(node_pool.clone()), zones, ..self }
    }
}

impl Notice {
    /// Under a problem's rule, it says that the problem is not certain.
    pub fn new(rule: Rule, pool: Option<&Name>, cause: String) -> Self {
        let topic = match rule.kind() {
            RuleKind::Notice(topic) => topic,
            RuleKind::Problem(_) => NoticeTopic::Unchecked,
        };
        Self {
            rule,
            topic,
            kind: topic.into(),
            pool: pool.cloned(),
            message: remedy::message(&cause, &[]),
            cause,
            remedies: Vec::new(),
            field: FieldPath::default(),
            related: Vec::new(),
            node_pool: None,
            zones: Vec::new(),
            machine_types: Vec::new(),
            alternatives: Vec::new(),
        }
    }

    /// Adds a way out.
    #[must_use]
    pub fn remedy(mut self, remedy: impl Into<Remedy>) -> Self {
        self.add_remedy(remedy);
        self
    }

    pub(crate) fn add_remedy(&mut self, remedy: impl Into<Remedy>) {
        remedy::add(&mut self.remedies, remedy.into());
        self.message = remedy::message(&self.cause, &self.remedies);
    }

    pub(crate) fn field(self, field: FieldPath) -> Self {
        Self { field, ..self }
    }

    pub(crate) fn at(self, node_pool: &Name, zones: Vec<ZoneName>) -> Self {
        Self { node_pool: Some(node_pool.clone()), zones, ..self }
    }

    pub(crate) fn about(self, machine_types: Vec<MachineType>) -> Self {
        Self { machine_types, ..self }
    }
}

impl Verdict {
    /// Keeps as many findings as an answer may list, problems first. The last counts the others.
    pub fn shorten(&mut self) {
        let (problems, notices) = (self.problems.len(), self.notices.len());
        let messages = self.problems.iter().map(|problem| &problem.message);
        let messages = messages.chain(self.notices.iter().map(|notice| &notice.message));
        let totals = messages.scan(0, |bytes, message| {
            *bytes += message.len();
            Some(*bytes)
        });
        let fitting = totals
            .take(limits::FINDINGS)
            .take_while(|&bytes| bytes <= limits::MESSAGE_BYTES)
            .count();
        if fitting == problems + notices {
            return;
        }
        let kept = fitting.min(limits::FINDINGS - 1);
        self.problems.truncate(kept);
        self.problems.shrink_to_fit();
        self.notices.truncate(kept - self.problems.len());
        let more = |count: usize, noun| counted(count as u64, noun);
        let cause = format!(
            "This answer leaves out {} and {}, since it would be too long",
            more(problems - self.problems.len(), "more problem"),
            more(notices - self.notices.len(), "more notice"),
        );
        self.note(Rule::FindingsLeftOut, None, cause);
    }

    pub(crate) fn refuse(&mut self, rule: Rule, pool: Option<&Name>, cause: String) {
        self.problems.push(Problem::new(rule, pool, cause));
    }

    pub(crate) fn note(&mut self, rule: Rule, pool: Option<&Name>, cause: String) {
        self.notices.push(Notice::new(rule, pool, cause));
    }
}
