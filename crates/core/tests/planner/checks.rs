//! A short way to write the requests that files give, and what their checks find.

use std::sync::Arc;

use zoneplan_core::*;

use crate::support::{Cloud, texts};
use crate::world::{World, with};

pub(crate) const PUBLIC: SubnetGroup = SubnetGroup::new("availabilityZones", "public subnet");

/// A region with the zones `a` to `f`, of which EKS refuses c. `big` misses e, and `rare` has d and f.
pub(crate) fn aws(region: &'static str) -> World {
    let cloud = Cloud::new(region, ZoneNames::Appended, "a b c d e f");
    let mut world = World::new(cloud.offer("any", "a b c d e f").offer("big", "a b c d f"));
    let conventions = with!(world.cloud.settings.conventions, zone_ids: true);
    world.cloud.settings = ProviderSettings::new(conventions, vec![], vec![]);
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
            tool: Some(&Tool::EKSCTL),
            state: State::MaybeNew,
            subnets: vec![],
        );
        let subnet = |name: &str| {
            let zone = self.cloud.zone(name).to_string();
            PlannedSubnet {
                name: name.into(),
                zone,
                group: Some(PUBLIC),
                ..PlannedSubnet::default()
            }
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
        with!(self.request(&[], node_pools), state: State::New)
    }

    pub(crate) fn changed(&self, platform: Platform, before: &str, after: &str) -> ClusterRequest {
        let cluster = |node_pools| with!(self.request(&[], node_pools), platform: Some(platform));
        with!(cluster(after), state: State::Changed(Arc::new(cluster(before))))
    }

    pub(crate) fn report(&self, request: &ClusterRequest) -> CheckReport {
        self.check(request, false)
    }

    pub(crate) fn validated(&self, request: &ClusterRequest) -> Result<Cluster, Violations> {
        self.cloud.cluster(request, Call::Check)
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
        (self.cloud.settings.excluded, self.cloud.settings.shortages) =
            (entries(excluded), entries(short));
        self
    }
}

pub(crate) fn before(request: &mut ClusterRequest) -> &mut ClusterRequest {
    match &mut request.state {
        State::Changed(before) => Arc::make_mut(before),
        state => panic!("{state:?} has nothing before it"),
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

/// The rules of its problems, and with a `?` of the notices that were problems in the base too.
pub(crate) fn problems_and_excused(verdict: &Verdict) -> Vec<String> {
    let notices = verdict.notices.iter();
    let excused =
        notices.filter(|notice| notice.message().ends_with("It was so before this change."));
    let problems = verdict.problems.iter().map(|problem| problem.rule.to_string());
    problems.chain(excused.map(|notice| format!("?{}", notice.rule))).collect()
}
