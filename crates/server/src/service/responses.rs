//! From the core's answers to the API's messages.

use std::collections::BTreeMap;

use zoneplan_core::{
    Action, Discovered, MachineType, Name, NodePool, Notice, NoticeKind, Plan, Problem,
    ProblemReason, Zone, ZoneName,
};
use zoneplan_provider::{Lookup, Origin};

use crate::v1;

pub(super) fn plan(plan: Plan, source: v1::Source) -> v1::PlanPoolsResponse {
    v1::PlanPoolsResponse {
        node_pools: plan.node_pools.iter().map(node_pool).collect(),
        removals: plan.removals.iter().map(node_pool).collect(),
        zones: plan.zones.iter().map(zone).collect(),
        discovered_zones: discovered(&plan.discovered),
        notices: plan.notices.into_iter().map(notice).collect(),
        source: Some(source),
    }
}

pub(super) fn source(origin: &Origin, lookup: &Lookup) -> v1::Source {
    let (kind, account) = match origin {
        Origin::Static => (v1::SourceKind::Static, None),
        Origin::Snapshot => (v1::SourceKind::Snapshot, None),
        Origin::Account(name) => (v1::SourceKind::Live, Some(name)),
        Origin::Borrowed(_) => (v1::SourceKind::Live, None),
    };
    v1::Source {
        kind: kind.into(),
        account: name(account),
        fetched_at: lookup.fetched_at.map(Into::into),
        stale: lookup.stale,
        borrowed: matches!(origin, Origin::Borrowed(_)),
    }
}

pub(super) fn discovered(discovered: &[Discovered]) -> BTreeMap<String, v1::ZoneList> {
    let entry = |entry: &Discovered| {
        (entry.machine_type.as_str().to_owned(), v1::ZoneList { zones: zone_names(&entry.zones) })
    };
    discovered.iter().map(entry).collect()
}

pub(super) fn zone(zone: &Zone) -> v1::Zone {
    v1::Zone {
        name: zone.name.as_str().to_owned(),
        id: zone.id.as_ref().map_or("", ZoneName::as_str).to_owned(),
        special: zone.special,
        unavailable: zone.unavailable,
    }
}

fn node_pool(node_pool: &NodePool) -> v1::NodePool {
    let action = match node_pool.action {
        Action::Create => v1::Action::Create,
        Action::Keep => v1::Action::Keep,
        Action::Update => v1::Action::Update,
        Action::Remove => v1::Action::Remove,
    };
    v1::NodePool {
        name: node_pool.name.as_str().to_owned(),
        pool: name(node_pool.pool.as_ref()),
        machine_types: type_names(&node_pool.machine_types),
        zones: zone_names(&node_pool.zones),
        action: action.into(),
        resolved_machine_types: type_names(&node_pool.resolved_machine_types),
    }
}

pub(super) fn problem(problem: Problem) -> v1::Problem {
    let reason = match problem.reason {
        ProblemReason::TooFewZones => v1::ProblemReason::TooFewZones,
        ProblemReason::NotOfferedInRegion => v1::ProblemReason::NotOfferedInRegion,
        ProblemReason::NotAllowedInRegion => v1::ProblemReason::NotAllowedInRegion,
        ProblemReason::NotOfferedInCurrentZone => v1::ProblemReason::NotOfferedInCurrentZone,
        ProblemReason::UnknownZone => v1::ProblemReason::UnknownZone,
        ProblemReason::BadNodePoolName => v1::ProblemReason::BadNodePoolName,
        ProblemReason::RequiresReplacement => v1::ProblemReason::RequiresReplacement,
    };
    v1::Problem {
        reason: reason.into(),
        pool: name(problem.pool.as_ref()),
        message: problem.message,
        machine_types: type_names(&problem.machine_types),
        required_zones: u32::try_from(problem.required_zones).unwrap_or(u32::MAX),
        usable_zones: zone_names(&problem.usable_zones),
        unusable_zones: problem
            .unusable_zones
            .into_iter()
            .map(|(zone, why)| (zone.as_str().to_owned(), why))
            .collect(),
    }
}

pub(super) fn notice(notice: Notice) -> v1::Notice {
    let kind = match notice.kind {
        NoticeKind::OfferingWithdrawn => v1::NoticeKind::OfferingWithdrawn,
        NoticeKind::NonZonalFill => v1::NoticeKind::NonZonalFill,
        NoticeKind::ZoneNamesUnchecked => v1::NoticeKind::ZoneNamesUnchecked,
        NoticeKind::ZonesRetained => v1::NoticeKind::ZonesRetained,
        NoticeKind::Unclaimed => v1::NoticeKind::Unclaimed,
        NoticeKind::FewerZones => v1::NoticeKind::FewerZones,
        NoticeKind::Unmatched => v1::NoticeKind::Unmatched,
    };
    v1::Notice { kind: kind.into(), pool: name(notice.pool.as_ref()), message: notice.message }
}

fn name(name: Option<&Name>) -> String {
    name.map_or("", Name::as_str).to_owned()
}

pub(super) fn zone_names(zones: &[ZoneName]) -> Vec<String> {
    zones.iter().map(|zone| zone.as_str().to_owned()).collect()
}

fn type_names(types: &[MachineType]) -> Vec<String> {
    types.iter().map(|name| name.as_str().to_owned()).collect()
}
