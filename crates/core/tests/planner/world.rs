//! A region and an account, which tell a request the facts that it asks for and no others.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use zoneplan_core::*;

use crate::support::Cloud;

/// A copy of a value with other fields, for the types that have no literals here.
macro_rules! with {
    ($base:expr, $($field:ident: $value:expr),+ $(,)?) => {{
        let mut changed = $base.clone();
        $(changed.$field = $value;)+
        changed
    }};
}
pub(crate) use with;

pub(crate) struct World {
    pub(crate) cloud: Cloud,
    pub(crate) source: FactSource,
    pub(crate) specifications: Specifications,
    pub(crate) quotas: QuotaTable,
    pub(crate) subnets: Vec<Subnet>,
    pub(crate) unreachable: Vec<ZoneName>,
}

/// Each type draws its vCPUs on the quota of its first letter, and on `all` if the account has that.
/// So does its disk on `disk`, and a public address on `addresses`.
#[derive(Debug)]
struct ByFirstLetter;

impl QuotaRules for ByFirstLetter {
    fn draws(&self, node: Node<'_>, table: &QuotaTable) -> Vec<Draw> {
        let own = if node.spot { "spot" } else { &node.machine_type.as_str()[..1] };
        let others = [("disk", node.disk_gib), ("addresses", node.public_address.into())];
        let draws = [(own, node.vcpus()), ("all", node.vcpus())].into_iter().chain(others);
        let draws = draws.filter(|(quota, _)| table.contains_key(*quota));
        draws.map(|(quota, amount)| Draw::new(quota, amount)).collect()
    }
}

pub(crate) fn now() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_hours(500_000)
}

impl World {
    /// Its zones have the IDs `use1-az1` and so on, and it has a managed platform.
    pub(crate) fn new(mut cloud: Cloud) -> Self {
        let identified = cloud.offerings.zones.iter().zip(1..).map(
            |(zone, number)| with!(zone, id: Some(format!("use1-az{number}").parse().unwrap())),
        );
        cloud.offerings.zones = Zones::new(identified).unwrap();
        let usual = cloud.rules.conventions();
        let platform = if usual.non_zonal_pools { Platform::Aks } else { Platform::Eks };
        let conventions =
            with!(usual, managed_platform: Some(platform), zonal_subnets: !usual.non_zonal_pools);
        cloud.rules =
            Rules::new(conventions, vec![Alias::new("alias.{name}", "{name}").unwrap()], vec![]);
        Self {
            cloud,
            source: FactSource::OwnAccount,
            specifications: BTreeMap::new(),
            quotas: BTreeMap::new(),
            subnets: Vec::new(),
            unreachable: Vec::new(),
        }
    }

    /// Offers an amd64 type with 4 GiB for each vCPU.
    pub(crate) fn sized(mut self, name: &str, vcpus: u32, zones: &str) -> Self {
        let specification = Specification::new(vcpus, vcpus.saturating_mul(4096));
        let specification =
            with!(specification, architecture: Some(Architecture::Amd64), spot: Some(true));
        self.specifications.insert(name.parse().unwrap(), specification);
        Self { cloud: self.cloud.offer(name, zones), ..self }
    }

    pub(crate) fn quota(mut self, id: &str, limit: u32, used: u32) -> Self {
        self.quotas.insert(id.into(), Quota::new(id, Some(limit), used));
        self
    }

    /// Adds `subnet-a` for the zone `a`.
    pub(crate) fn subnet(mut self, zone: &str, free: u32) -> Self {
        let id = format!("subnet-{zone}").parse().unwrap();
        self.subnets.push(Subnet::new(id, self.cloud.zone(zone), "vpc-1", Some(free)));
        self
    }

    /// `existing` is written as for [`Cloud::request`]. The cluster has all the subnets.
    pub(crate) fn request(&self, pools: &[PoolRequest], existing: &str) -> ClusterRequest {
        let subnets = self.subnets.iter().map(|subnet| subnet.id.to_string()).collect();
        with!(ClusterRequest::from(self.cloud.request(&[], existing)), pools: pools.to_vec(), subnets: subnets)
    }

    pub(crate) fn facts(&self, needs: &Needs) -> Facts {
        let Offerings { zones, machine_types } = self.cloud.offerings.clone();
        let mut offered = machine_types.clone();
        offered.retain(|name, _| {
            needs.offerings.contains(name) || needs.optional_offerings.contains(name)
        });
        let availability =
            with!(Availability::from(offered), unreachable: self.unreachable.clone());
        let mut facts = Facts::new(self.source, zones, availability).with_time(now());

        let mut known = self.specifications.clone();
        known.retain(|name, _| {
            needs.specifications.contains(name) || needs.foreign_specifications.contains(name)
        });
        facts = facts.with_specifications(Ok(Arc::new(known)));
        if !needs.quotas.is_empty() {
            facts = facts.with_quotas(Ok(Quotas::new(
                Arc::new(self.quotas.clone()),
                Arc::new(ByFirstLetter),
            )));
        }
        if !needs.subnets.is_empty() {
            facts = facts.with_subnets(Ok(self.subnets.clone()));
        }
        if needs.catalogue {
            let all = Catalogue::new(
                Arc::new(machine_types.into()),
                Arc::new(self.specifications.clone()),
            );
            facts = facts.with_catalogue(Ok(all));
        }
        facts
    }

    pub(crate) fn plan(&self, request: &ClusterRequest) -> Result<Plan, PlanError> {
        let cluster = Cluster::from_request(request, &self.cloud.rules)?;
        cluster.plan(&self.facts(&cluster.needs_to_plan()))
    }

    /// With the alternatives that the request asks for.
    pub(crate) fn validate(&self, request: &ClusterRequest) -> Verdict {
        let cluster = Cluster::from_request(request, &self.cloud.rules).unwrap();
        let (facts, budget) = (self.facts(&cluster.needs_to_validate()), Budget::default());
        let mut verdict = cluster.validate_within(&facts, &budget).unwrap();
        if let Some(search) = cluster.alternatives_for(&self.cloud.rules, &verdict) {
            search.add_within(&mut verdict, &self.facts(search.needs()), &budget);
        }
        verdict
    }

    #[track_caller]
    pub(crate) fn problem(&self, request: &ClusterRequest) -> Problem {
        let [only] = self.validate(request).problems.try_into().unwrap();
        only
    }

    pub(crate) fn check(&self, request: &ClusterRequest, not_created: bool) -> CheckReport {
        self.try_check(request.clone(), not_created).unwrap()
    }

    /// The request must be well formed, but the check may still refuse it.
    pub(crate) fn try_check(
        &self,
        request: ClusterRequest,
        not_created: bool,
    ) -> Result<CheckReport, PlanError> {
        let check =
            Check::new(request, not_created, &Replacements::default(), &self.cloud.rules).unwrap();
        check.run(&self.facts(&check.needs()))
    }
}

/// A pool of `zones` zones, with so many nodes.
pub(crate) fn counted(name: &str, machine_types: &str, zones: u32, nodes: [u32; 2]) -> PoolRequest {
    let pool = PoolRequest::from(crate::support::pool(name, machine_types));
    with!(pool, zone_count: Some(zones), nodes.min_nodes: nodes[0], nodes.max_nodes: nodes[1])
}

/// A node pool of a plan, once it runs.
pub(crate) fn running(node_pool: &NodePool) -> NodePoolRequest {
    with!(
        NodePoolRequest::default(),
        name: node_pool.name.to_string(),
        pool: node_pool.pool.as_ref().unwrap().to_string(),
        nodes.machine_types: crate::support::texts(&node_pool.nodes.machine_types),
        zones: crate::support::texts(&node_pool.zones),
        subnets: crate::support::texts(&node_pool.subnets),
        nodes.min_nodes: node_pool.nodes.min_nodes,
        nodes.max_nodes: node_pool.nodes.max_nodes,
        nodes.spot: node_pool.nodes.spot,
        nodes.config: node_pool.nodes.config.clone(),
        has_volumes: node_pool.has_volumes,
    )
}

pub(crate) fn outcome(plan: &Plan) -> Vec<NodePoolRequest> {
    plan.node_pools.iter().map(running).collect()
}

pub(crate) fn topics(notices: &[Notice]) -> Vec<NoticeTopic> {
    notices.iter().map(|notice| notice.topic).collect()
}
