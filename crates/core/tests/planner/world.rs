//! A region and an account, which tell a request the facts that it asks for and no others.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use zoneplan_core::*;

use crate::fields;
use crate::support::{Cloud, Offerings, of_types, texts};

/// A copy of a value with other fields, which may be nested: `nodes.spot: true`.
macro_rules! with {
    ($base:expr, $($($field:ident).+: $value:expr),+ $(,)?) => {{
        let mut changed = $base.clone();
        $(changed.$($field).+ = $value;)+
        changed
    }};
}
pub(crate) use with;

#[derive(Clone)]
pub(crate) struct World {
    pub(crate) cloud: Cloud,
    pub(crate) source: FactSource,
    pub(crate) specifications: Specifications,
    pub(crate) quotas: QuotaTable,
    pub(crate) subnets: Vec<Subnet>,
    pub(crate) unreachable: Vec<ZoneName>,
    /// Why its quotas cannot be read, if they cannot.
    pub(crate) unread_quotas: Option<Unread>,
    /// The same for its subnets.
    pub(crate) unread_subnets: Option<Unread>,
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

fn reading<T>(is_asked: bool, unread: Option<&Unread>, read: impl FnOnce() -> T) -> Reading<T> {
    match unread {
        Some(cause) => Err(cause.clone()),
        None => is_asked.then(read).ok_or(Unread::NotAsked),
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
        let usual = cloud.settings.conventions;
        let platform = if usual.non_zonal_pools { Platform::Aks } else { Platform::Eks };
        let conventions =
            with!(usual, managed_platform: Some(platform), zonal_subnets: !usual.non_zonal_pools);
        cloud.settings = ProviderSettings::new(
            conventions,
            vec![Alias::new("alias.{name}", "{name}").unwrap()],
            vec![],
        );
        Self {
            cloud,
            source: FactSource::OwnAccount,
            specifications: BTreeMap::new(),
            quotas: BTreeMap::new(),
            subnets: Vec::new(),
            unreachable: Vec::new(),
            unread_quotas: None,
            unread_subnets: None,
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
        ClusterRequest { subnets, ..self.cloud.request(pools, existing) }
    }

    pub(crate) fn facts(&self, needs: &Needs) -> Facts {
        let Offerings { zones, machine_types } = self.cloud.offerings.clone();
        let mut offered = machine_types.clone();
        offered.retain(|name, _| {
            needs.offerings.contains(name) || needs.optional_offerings.contains(name)
        });
        let availability =
            with!(Availability::from(offered), unreachable: self.unreachable.clone());

        let mut known = self.specifications.clone();
        known.retain(|name, _| {
            needs.specifications.contains(name) || needs.foreign_specifications.contains(name)
        });
        let quotas = reading(!needs.quotas.is_empty(), self.unread_quotas.as_ref(), || Quotas {
            table: Arc::new(self.quotas.clone()),
            rules: Arc::new(ByFirstLetter),
            failure: None,
        });
        let subnets = reading(!needs.subnets.is_empty(), self.unread_subnets.as_ref(), || {
            self.subnets.iter().map(|subnet| (subnet.id.clone(), subnet.clone())).collect()
        });
        let catalogue = reading(needs.catalogue, None, || Catalogue {
            availability: Arc::new(machine_types.into()),
            specifications: Arc::new(self.specifications.clone()),
        });
        Facts {
            now: now(),
            specifications: Ok(Arc::new(known)),
            quotas,
            subnets,
            catalogue,
            ..Facts::new(self.source, zones, availability, Unread::NotAsked)
        }
    }

    pub(crate) fn plan(&self, request: &ClusterRequest) -> Result<Plan, PlanError> {
        let cluster = self.cloud.cluster(request, Call::Plan)?;
        let advised = |findings: Vec<Finding>| {
            let mut verdict = Verdict::default();
            verdict.extend(findings);
            self.advise(&cluster, verdict, &Budget::default())
        };
        let answer = match cluster.plan(&self.facts(&cluster.needs()), &Budget::default()) {
            Ok(plan) => Ok(Plan { notices: advised(plan.notices).notices, ..plan }),
            Err(PlanError::Problems(all)) => Err(PlanError::Problems(advised(all).problems)),
            Err(other) => Err(other),
        };
        fields::check_plan(request, &answer);
        answer
    }

    pub(crate) fn advise(&self, cluster: &Cluster, verdict: Verdict, budget: &Budget) -> Verdict {
        let needs = cluster.advice_needs(&verdict, budget);
        cluster.advise(verdict, &needs, &self.facts(&needs), budget)
    }

    /// With the alternatives that the request asks for.
    pub(crate) fn validate(&self, request: &ClusterRequest) -> Verdict {
        let cluster = self.cloud.cluster(request, Call::Validate).unwrap();
        let (facts, budget) = (self.facts(&cluster.needs()), Budget::default());
        let verdict = self.advise(&cluster, cluster.validate(&facts, &budget).unwrap(), &budget);
        fields::check(request, verdict.findings());
        verdict
    }

    #[track_caller]
    pub(crate) fn problem(&self, request: &ClusterRequest) -> Finding {
        let [only] = self.validate(request).problems.try_into().unwrap();
        only
    }

    pub(crate) fn check(&self, request: &ClusterRequest, not_created: bool) -> CheckReport {
        self.try_check(request.clone(), not_created).unwrap()
    }

    /// The request must be well formed, but the check may still refuse it.
    pub(crate) fn try_check(
        &self,
        mut request: ClusterRequest,
        not_created: bool,
    ) -> Result<CheckReport, PlanError> {
        if not_created {
            request.state = State::New;
        }
        let cluster = self.validated(&request).unwrap();
        let mut report = cluster.check(&self.facts(&cluster.needs()), &Budget::default())?;
        report.verdict = self.advise(&cluster, report.verdict, &Budget::default());
        fields::check(&request, report.verdict.findings().chain(&report.zone_loss));
        Ok(report)
    }
}

/// A pool of `zones` zones, with so many nodes.
pub(crate) fn counted(name: &str, machine_types: &str, zones: u32, nodes: [u32; 2]) -> PoolRequest {
    let [min_nodes, max_nodes] = nodes;
    let nodes = Nodes { min_nodes, max_nodes, ..of_types(machine_types) };
    PoolRequest { name: name.into(), nodes, zone_count: Some(zones), ..PoolRequest::default() }
}

/// A node pool of a plan, once it runs.
pub(crate) fn running(node_pool: &NodePool) -> NodePoolRequest {
    let planned = &node_pool.nodes;
    NodePoolRequest {
        name: node_pool.name.to_string(),
        pool: node_pool.pool.as_ref().unwrap().to_string(),
        nodes: Nodes {
            machine_types: texts(&planned.machine_types),
            min_nodes: planned.min_nodes,
            max_nodes: planned.max_nodes,
            spot: planned.spot,
            config: planned.config.clone(),
            ..Nodes::default()
        },
        zones: texts(&node_pool.zones),
        subnets: texts(&node_pool.subnets),
        has_volumes: node_pool.has_volumes,
        ..NodePoolRequest::default()
    }
}

pub(crate) fn outcome(plan: &Plan) -> Vec<NodePoolRequest> {
    plan.node_pools.iter().map(running).collect()
}
