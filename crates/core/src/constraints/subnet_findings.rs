//! What is wrong with a cluster's subnets themselves, whichever nodes go there.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::Network;
use crate::context::Context;
use crate::facts::Unread;
use crate::findings::{Notice, Problem, Rule, Verdict};
use crate::names::{SubnetId, list};
use crate::request::Existing;
use crate::violation::Violations;

impl Network<'_> {
    /// Reports subnets that do not exist, that are of several VPCs, or that nobody can be asked about.
    pub(crate) fn check_subnets(
        &self,
        context: &Context<'_>,
        verdict: &mut Verdict,
        violations: &mut Violations,
    ) {
        let cluster = context.cluster;
        self.check_planned_zones(context, verdict);
        let ids = cluster.all_subnets();
        // Those of a node pool that also gives its zones decide nothing in a plan.
        let decides = |existing: &&Existing| {
            existing.all_subnets().any(|id| ids.contains(id))
                && (existing.zones.is_empty()
                    || context.scope.is_as_written()
                    || cluster.conventions.regional_subnets)
        };
        let mut node_pools = cluster.existing().filter(decides).peekable();
        if cluster.subnets.is_empty() && node_pools.peek().is_none() {
            return;
        }
        let borrowed = context.is_borrowed().then_some(&Unread::BorrowedAccount);
        if let Some(cause) = borrowed.or(context.facts.subnets().err()) {
            return report_unread(context, node_pools.next(), cause, verdict, violations);
        }

        let own = cluster.subnets.iter().filter(|id| ids.contains(id));
        verdict.problems.extend(self.unknown_subnets(context, own, "The cluster"));
        verdict.problems.extend(node_pools.filter_map(|one| self.unknown_subnets_of(context, one)));

        let all: Vec<_> = ids.iter().filter_map(|id| self.find(id)).collect();
        let networks: BTreeSet<&str> = all.iter().filter_map(|subnet| subnet.network).collect();
        if networks.len() > 1 {
            let members = |network: &&str| {
                let inside = all.iter().filter(|subnet| subnet.network == Some(network));
                format!("{network} has {}", list(inside.map(|subnet| subnet.id)))
            };
            let members = networks.iter().map(members).collect::<Vec<_>>().join("; ");
            let noun =
                if cluster.conventions.regional_subnets { "virtual networks" } else { "VPCs" };
            let count = networks.len();
            let cause =
                format!("The subnets are of {count} {noun}, and a cluster is in one: {members}");
            verdict.refuse(Rule::SeveralNetworks, None, cause);
        }
    }

    /// The problem with a node pool's subnets that the cloud, if it was asked, does not have.
    pub(crate) fn unknown_subnets_of(
        &self,
        context: &Context<'_>,
        node_pool: &Existing,
    ) -> Option<Problem> {
        let Existing { name, pool, .. } = node_pool;
        context.facts.subnets().ok().filter(|_| !context.is_borrowed())?;
        let ids = node_pool.all_subnets().filter(|id| context.cluster.is_subnet_id(id));
        let problem = self.unknown_subnets(context, ids, format_args!("Node pool {name}"))?;
        Some(Problem { pool: pool.clone(), ..problem.at(name, Vec::new()) })
    }

    fn unknown_subnets<'i>(
        &self,
        context: &Context<'_>,
        ids: impl Iterator<Item = &'i SubnetId>,
        owner: impl Display,
    ) -> Option<Problem> {
        let (unknown, region) =
            (list(ids.filter(|id| self.find(id).is_none())), context.index.region);
        (!unknown.is_empty()).then(|| {
            let cause = format!(
                "{owner} has the subnet {unknown}, which this account does not have in region {region}"
            );
            Problem::new(Rule::UnknownSubnet, None, cause)
        })
    }

    /// A check reports these with the rest of a cluster's layout.
    fn check_planned_zones(&self, context: &Context<'_>, verdict: &mut Verdict) {
        for subnet in
            self.known.iter().filter(|subnet| subnet.is_planned && !context.scope.is_as_written())
        {
            if let Some(zone) =
                subnet.zone.as_ref().filter(|zone| context.index.by_name(zone).is_none())
            {
                let subject = format!("Subnet {} is in", subnet.id);
                verdict.problems.push(context.unknown_zones(&subject, None, vec![zone.clone()]));
            }
        }
    }
}

fn report_unread(
    context: &Context<'_>,
    node_pool: Option<&Existing>,
    cause: &Unread,
    verdict: &mut Verdict,
    violations: &mut Violations,
) {
    let decide_zones = !context.cluster.conventions.regional_subnets;
    if context.is_borrowed() && decide_zones {
        // The notice on zone names covers them.
        return;
    }
    if !decide_zones && *cause == Unread::NoLiveCloud && context.launches_nothing() {
        return;
    }
    if context.scope.is_as_written() || !decide_zones {
        let cause = format!("The subnets were not checked: {cause}");
        return verdict.notices.push(Notice::new(Rule::SubnetsUnchecked, None, cause));
    }
    let field = match node_pool.filter(|_| context.cluster.subnets.is_empty()) {
        Some(existing) => format!("existing[{}].subnets", existing.index),
        None => "subnets".to_owned(),
    };
    violations.add(field, format_args!("cannot be looked up, because {cause}: give zones instead"));
}
