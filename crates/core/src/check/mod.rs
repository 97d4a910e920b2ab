//! What is wrong with node pools whose zones are already chosen.
//!
//! `locate` first gives each node pool the zones and subnets that it will have, however its file
//! says so. `checker` then holds that cluster to the rules, and `suggestions` looks for other zones.

mod changes;
mod checker;
mod control_plane;
mod eksctl;
mod fields;
mod layout;
mod locate;
mod needs;
mod node_pool;
mod planned;
mod replacements;
mod suggestions;
mod survivors;
mod trial;
mod unvouched;
pub(crate) mod zone_names;
mod zones;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use checker::checked_plan;
use checker::{Checker, checked_draft, problems_in_zones};
use fields::Fields;
use locate::locate;
pub use replacements::Replacements;
use suggestions::Suggestions;
use survivors::Census;

use crate::budget::Budget;
use crate::context::{Context, Scope};
use crate::facts::Facts;
use crate::findings::{Notice, Verdict};
use crate::names::{MachineType, Name, ZoneName};
use crate::outcome::{NodePool, PlanError};
use crate::request::{Before, Cluster, ClusterRequest, Existing, Hardware, Stage};
use crate::rules::Rules;
use crate::violation::Violations;

/// A valid request to take a cluster's `existing` as written, and plan its pools beside them.
#[derive(Debug, Clone)]
pub struct Check {
    pub(crate) cluster: Cluster,
    pub(crate) scope: Scope,
    /// Findings name its fields.
    request: ClusterRequest,
    /// The types that node pools had before any was replaced, by their place in the request.
    replaced: BTreeMap<usize, Vec<MachineType>>,
    keeps_impaired_zones: bool,
}

/// What a [`Check`] found.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct CheckReport {
    /// The problems, notices and quotas.
    pub verdict: Verdict,
    /// Zones that would work: for the pools, and for node pools that are yet to be created. A node
    /// pool has fewer than it is written with only if no other zone works.
    pub suggestions: Vec<NodePool>,
    /// Zones that would work for the cluster's own subnets, if those are yet to be made and have a
    /// problem. `suggestions` then count on them.
    pub cluster_zones: Option<Vec<ZoneName>>,
    /// The node pools that `suggestions` leave in a zone with a problem, each with the reason.
    pub unfixed: Vec<(Name, String)>,
    /// The cluster's nodes. Unset without counts.
    pub nodes: Option<u32>,
    /// How many outlive the loss of the fullest zone. Unset too if a node pool's zones are unknown.
    pub nodes_after_zone_loss: Option<u32>,
    /// Set if those are fewer than half, and needlessly so. It is no part of `verdict`, since the
    /// two counts say the same to a program.
    pub zone_loss: Option<Notice>,
    /// How many node pools have no problem only if the account names its zones as the snapshot does.
    pub passed_by_name: usize,
}

impl CheckReport {
    /// For what has findings, and no zones or nodes of its own.
    pub(crate) fn of(verdict: Verdict) -> Self {
        Self {
            verdict,
            suggestions: Vec::new(),
            cluster_zones: None,
            unfixed: Vec::new(),
            nodes: None,
            nodes_after_zone_loss: None,
            zone_loss: None,
            passed_by_name: 0,
        }
    }
}

impl Check {
    /// Validates the request. `not_created` sets its stage to [`Stage::New`].
    pub fn new(
        mut request: ClusterRequest,
        not_created: bool,
        replacements: &Replacements,
        rules: &Rules,
    ) -> Result<Self, Violations> {
        match request.stage {
            Stage::Changed(_) if not_created => {
                let description = "must be empty with not_created, which says that nothing runs";
                return Err(Violations::of("before", description));
            }
            _ if not_created => request.stage = Stage::New,
            _ => {}
        }
        let replaced = replace_types(&mut request, replacements, rules);
        let mut cluster = validate(&request, rules)?;
        for node_pool in
            cluster.existing_mut().filter(|node_pool| replaced.contains_key(&node_pool.index))
        {
            node_pool.layout.seen_machines.clear();
        }
        let scope = Scope::AsWritten { not_created: request.stage.says_what_is_wanted() };
        if let Stage::Changed(before) = std::mem::take(&mut request.stage) {
            let before = validate(&before, rules).map_err(Violations::in_before)?;
            cluster.layout.before = Some(Arc::new(Before::new(before, &mut cluster.machines)));
        }
        Ok(Self { cluster, scope, request, replaced, keeps_impaired_zones: false })
    }

    /// Suggests nothing in the place of a zone that is unavailable, since that may pass.
    #[must_use]
    pub fn keeping_impaired_zones(self) -> Self {
        Self { keeps_impaired_zones: true, ..self }
    }

    /// The cluster, with its types replaced.
    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// Finds every problem, and the zones that would solve those that zones can.
    pub fn run(&self, facts: &Facts) -> Result<CheckReport, PlanError> {
        self.run_within(facts, &Budget::default())
    }

    /// As [`run`](Self::run), as one part of a request's work.
    pub fn run_within(&self, facts: &Facts, budget: &Budget) -> Result<CheckReport, PlanError> {
        let facts = &*self.cluster.in_own_zone_names(facts);
        let cluster = locate(&self.cluster, facts)?;
        let context = Context::new(&cluster, facts, self.scope, budget);
        let (draft, passed_by_name) = checked_draft(&context, &self.cluster, &self.replaced)?;
        let mut verdict = draft.verdict;
        if !verdict.problems.is_empty() || !verdict.notices.is_empty() {
            let fields = Fields::new(&self.request, &cluster, facts);
            budget.until_stopped(&mut verdict.problems).for_each(|one| fields.set_in_problem(one));
            budget.until_stopped(&mut verdict.notices).for_each(|one| fields.set_in_notice(one));
        }
        if let (Some(requested), Some(located)) =
            (&self.cluster.layout.before, &cluster.layout.before)
            && !verdict.problems.is_empty()
        {
            let running = Context::new(&located.cluster, facts, Scope::RUNNING, budget);
            let old = checked_draft(&running, &requested.cluster, &BTreeMap::new())?.0.verdict;
            changes::excuse_old_problems(&context, &old.problems, &mut verdict);
        }

        let checker = Checker::new(&context, &draft.cluster_lists);
        let suggested = Suggestions::new(
            &checker,
            &self.cluster,
            &draft.placed,
            &verdict,
            self.keeps_impaired_zones,
        );
        if budget.is_stopped() {
            return Err(PlanError::Stopped);
        }
        let census = Census::new(&draft.placed);
        Ok(CheckReport {
            verdict,
            suggestions: suggested.node_pools,
            cluster_zones: suggested.cluster_zones,
            unfixed: suggested.unfixed,
            nodes: census.nodes(),
            nodes_after_zone_loss: census.survivors(),
            zone_loss: census.zone_loss(),
            passed_by_name,
        })
    }
}

fn validate(request: &ClusterRequest, rules: &Rules) -> Result<Cluster, Violations> {
    let mut cluster = Cluster::validate_request(request, rules, true)?;
    cluster.machines.iter_mut().for_each(|machine| machine.wanted = true);
    Ok(cluster)
}

/// Gives the types that each changed node pool had.
fn replace_types(
    request: &mut ClusterRequest,
    replacements: &Replacements,
    rules: &Rules,
) -> BTreeMap<usize, Vec<MachineType>> {
    let mut replaced = BTreeMap::new();
    for pool in &mut request.pools {
        if replacements.apply(&mut pool.machine_types).is_some() {
            pool.node_config.architecture = None;
        }
    }
    for (index, node_pool) in request.existing.iter_mut().enumerate() {
        let as_asked = replacements.apply(&mut node_pool.machine_types);
        if as_asked.is_some() {
            node_pool.resolved_machine_types.clear();
        }
        if let Some(old) =
            as_asked.or_else(|| replacements.apply(&mut node_pool.resolved_machine_types))
        {
            // Its image would change with its type, and a notice says so.
            node_pool.node_config.architecture = None;
            let resolved = old.iter().filter_map(|name| rules.resolve(&name.parse().ok()?).ok());
            replaced.insert(index, resolved.collect());
        }
    }
    replaced
}

/// The findings alone, for a cluster on trial.
pub(crate) fn judge(
    cluster: &Cluster,
    facts: &Facts,
    scope: Scope,
    budget: &Budget,
) -> Result<Verdict, PlanError> {
    let located = locate(cluster, facts)?;
    let context = Context::new(&located, facts, scope, budget);
    Ok(checked_draft(&context, cluster, &BTreeMap::new())?.0.verdict)
}

/// Each existing node pool, with its pool's name and its hardware.
fn as_written(cluster: &Cluster) -> impl Iterator<Item = (&Existing, Option<&Name>, &Hardware)> {
    let claimed = cluster.pools.iter().flat_map(|pool| {
        let members = pool.members.iter().map(|member| &member.node_pool);
        members.map(move |existing| (existing, Some(&pool.name), pool.hardware_of(existing)))
    });
    claimed.chain(
        cluster
            .unclaimed
            .iter()
            .map(|existing| (existing, existing.pool.as_ref(), &existing.hardware)),
    )
}
