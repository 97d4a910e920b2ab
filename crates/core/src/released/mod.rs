//! What exists only for programs that were written against an earlier release.

mod specs;

pub use specs::{ClusterSpec, NodePoolSpec, PoolSpec};

use crate::budget::Budget;
use crate::context::Scope;
use crate::discovery::Discovery;
use crate::facts::{Availability, FactSource, Facts};
use crate::findings::{Problem, Verdict};
use crate::offerings::{Discovered, Offerings, Zone};
use crate::outcome::{Plan, PlanError};
use crate::request::{Cluster, PoolRequest, PoolSet};
use crate::rules::Rules;
use crate::violation::Violations;

/// Whose view of the region the offerings are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Vantage {
    /// The cluster's own account.
    OwnAccount,
    /// Another account, in which the same zone names may mean other zones.
    BorrowedAccount,
}

/// Why there is no plan.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The request contradicts itself, in a way that only the region's zone IDs could show.
    #[error(transparent)]
    Malformed(#[from] Violations),
    /// The pools cannot be placed.
    #[error("{}", .0.iter().map(|problem| problem.message.as_str()).collect::<Vec<_>>().join("\n"))]
    Problems(Vec<Problem>),
}

/// As [`Cluster::plan`], from offerings alone.
pub fn plan(cluster: &Cluster, offerings: &Offerings) -> Result<Plan, Refusal> {
    cluster.plan(&facts(FactSource::OwnAccount, offerings)).map_err(|error| match error {
        PlanError::Problems(problems) => Refusal::Problems(problems),
        other => Refusal::Malformed(violations(other)),
    })
}

/// As [`Cluster::validate`], from the offerings of [`Cluster::machine_types`] alone.
pub fn validate(
    cluster: &Cluster,
    offerings: &Offerings,
    vantage: Vantage,
) -> Result<Verdict, Violations> {
    let source = match vantage {
        Vantage::OwnAccount => FactSource::OwnAccount,
        Vantage::BorrowedAccount => FactSource::BorrowedAccount,
    };
    crate::plan::judge(cluster, &facts(source, offerings), Scope::Changes, &Budget::default())
        .map_err(violations)
}

impl Cluster {
    /// As [`from_request`](Self::from_request).
    pub fn new(spec: &ClusterSpec, rules: &Rules) -> Result<Self, Violations> {
        Self::from_request(&spec.clone().into(), rules)
    }
}

impl PoolSet {
    /// As [`from_request`](Self::from_request), with no platform.
    pub fn new(specs: &[PoolSpec], rules: &Rules) -> Result<Self, Violations> {
        let pools: Vec<PoolRequest> = specs.iter().cloned().map(Into::into).collect();
        Self::from_request(&pools, None, rules)
    }
}

impl Discovery {
    /// As [`discover`](Self::discover), from offerings alone.
    pub fn answer(
        &self,
        offerings: &Offerings,
        include_special: bool,
    ) -> (Vec<Zone>, Vec<Discovered>) {
        self.discover(&facts(FactSource::OwnAccount, offerings), include_special)
    }
}

fn facts(source: FactSource, offerings: &Offerings) -> Facts {
    Facts::new(source, offerings.zones.clone(), Availability::from(offerings.machine_types.clone()))
}

/// Offerings have no unreachable zones, so they give no outage.
fn violations(error: PlanError) -> Violations {
    match error {
        PlanError::Malformed(violations) => violations,
        other => Violations::of("request", other),
    }
}
