//! A short way to write the requests that files give, and what their checks find.

use zoneplan_core::*;

use crate::support::{Cloud, texts};
use crate::world::{World, with};

pub(crate) const PUBLIC: SubnetGroup = SubnetGroup::new("availabilityZones", "public subnet");

/// A region with the zones `a` to `f`, of which EKS refuses c. `big` misses e, and `rare` has d and f.
pub(crate) fn aws(region: &'static str) -> World {
    let cloud = Cloud::new(region, ZoneNames::Appended, "a b c d e f");
    let mut world = World::new(cloud.offer("any", "a b c d e f").offer("big", "a b c d f"));
    let conventions = with!(world.cloud.rules.conventions(), zone_ids: true);
    world.cloud.rules = Rules::new(conventions, vec![], vec![]);
    world.cloud = world.cloud.offer("rare", "d f");
    world
}

pub(crate) fn east() -> World {
    aws("us-east-1")
}

impl World {
    /// An eksctl file with these `availabilityZones`. `groups` are written as for [`Cloud::request`].
    pub(crate) fn eksctl(&self, zones: &str, groups: &str) -> ClusterRequest {
        let mut request = with!(
            self.request(&[], groups),
            platform: Some(Platform::Eks),
            tool: Some(Tool::Eksctl),
            state: Stage::MaybeNew,
            subnets: vec![],
        );
        let subnet = |name: &str| {
            let zone = self.cloud.zone(name).to_string();
            with!(PlannedSubnet::default(), name: name.into(), zone: zone, group: Some(PUBLIC))
        };
        request.planned_subnets = zones.split_whitespace().map(subnet).collect();
        if !zones.is_empty() {
            request.control_plane = ControlPlane::Subnets(crate::support::words(zones));
        }
        for group in &mut request.existing {
            group.traits.needs_every_type = true;
            group.traits.subnet_group = (!zones.is_empty()).then_some(PUBLIC);
            if group.zones.is_empty() {
                group.zone_source = ZoneSource::Cluster;
            }
        }
        request
    }

    /// Node pools that are to be created, on no platform.
    pub(crate) fn fresh(&self, node_pools: &str) -> ClusterRequest {
        with!(self.request(&[], node_pools), state: Stage::New)
    }

    pub(crate) fn changed(&self, platform: Platform, before: &str, after: &str) -> ClusterRequest {
        let cluster = |node_pools| with!(self.request(&[], node_pools), platform: Some(platform));
        with!(cluster(after), state: Stage::Changed(Box::new(cluster(before))))
    }

    pub(crate) fn report(&self, request: &ClusterRequest) -> CheckReport {
        self.check(request, false)
    }

    /// A request's problems, once other machine types have been tried.
    pub(crate) fn with_alternatives(&self, request: &ClusterRequest) -> Vec<Problem> {
        let check = self.validated(request).unwrap();
        let mut problems = self.report(request).verdict.problems;
        if let Some(search) = check.alternatives(&self.cloud.rules, &problems) {
            search.add_to(&mut problems, &self.facts(search.needs()));
        }
        problems
    }

    pub(crate) fn validated(&self, request: &ClusterRequest) -> Result<Check, Violations> {
        Check::new(request.clone(), false, &Replacements::default(), &self.cloud.rules)
    }

    /// The [`findings`] of a request.
    pub(crate) fn found(&self, request: &ClusterRequest) -> Vec<String> {
        findings(&self.report(request).verdict)
    }

    /// The operator excludes some zones, and reports a shortage in others.
    pub(crate) fn avoiding(mut self, excluded: &str, short: &str) -> Self {
        let entries = |zones: &str| {
            let entry = |zone| ZoneEntry::new(vec![self.cloud.zone(zone)]);
            zones.split_whitespace().map(entry).collect()
        };
        self.cloud.rules =
            self.cloud.rules.clone().with_zone_lists(entries(excluded), entries(short));
        self
    }
}

pub(crate) fn before(request: &mut ClusterRequest) -> &mut ClusterRequest {
    match &mut request.state {
        Stage::Changed(before) => before,
        stage => panic!("{stage:?} has nothing before it"),
    }
}

/// The last letter of each zone.
pub(crate) fn letters(zones: &[ZoneName]) -> String {
    texts(zones).iter().filter_map(|zone| zone.chars().last()).collect()
}

/// Each as `rule@zones field`, with a `?` before a notice.
pub(crate) fn findings(verdict: &Verdict) -> Vec<String> {
    let show = |mark, rule: Rule, zones: &[ZoneName], field: &FieldPath| {
        let about = format!("{mark}{rule}@{}", letters(zones));
        format!("{} {field}", about.trim_end_matches('@')).trim_end().to_owned()
    };
    let problems = verdict.problems.iter().map(|it| show("", it.rule, &it.zones, &it.field));
    let notices = verdict.notices.iter().map(|it| show("?", it.rule, &it.zones, &it.field));
    problems.chain(notices).collect()
}

/// Each as `name@zones`.
pub(crate) fn suggested(report: &CheckReport) -> Vec<String> {
    let show = |node_pool: &NodePool| format!("{}@{}", node_pool.name, letters(&node_pool.zones));
    report.suggestions.iter().map(show).collect()
}

pub(crate) const NONE: [&str; 0] = [];
