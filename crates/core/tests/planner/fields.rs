//! Knows where a finding may point. The helpers that plan, validate and check hold every answer to
//! it, so it covers `every_rule` and the seeded properties too.

use zoneplan_core::*;

/// The rules that may be about no one part of a request.
const OF_THE_WHOLE: [Rule; 4] =
    [Rule::QuotaUnchecked, Rule::ZoneNamesUnchecked, Rule::ZoneLoss, Rule::FindingsLeftOut];

pub(crate) fn check<'a>(request: &ClusterRequest, findings: impl IntoIterator<Item = &'a Finding>) {
    for finding in findings {
        check_one(finding, OF_THE_WHOLE.contains(&finding.rule), |list| length(request, list));
    }
}

pub(crate) fn check_plan(request: &ClusterRequest, answer: &Result<Plan, PlanError>) {
    if let Ok(Plan { notices: findings, .. }) | Err(PlanError::Problems(findings)) = answer {
        check(request, findings);
    }
}

pub(crate) fn check_karpenter(request: &KarpenterRequest, verdict: &Verdict) {
    let length = |list: &[Step]| match list {
        [Step::Key(key)] if key == "requirements" => Some(request.requirements.len()),
        [Step::Key(key)] if key == "limits" => Some(request.limits.len()),
        [Step::Key(key)] if key == "subnets" => Some(request.subnets.len()),
        [Step::Key(key), Step::Index(at), Step::Key(own)]
            if key == "requirements" && own == "values" =>
        {
            Some(request.requirements.get(*at)?.values.len())
        }
        _ => None,
    };
    for finding in verdict.findings() {
        let may_be_whole =
            OF_THE_WHOLE.contains(&finding.rule) || finding.rule == Rule::OfferingsUnchecked;
        check_one(finding, may_be_whole, length);
    }
}

fn check_one(finding: &Finding, may_be_whole: bool, length: impl Fn(&[Step]) -> Option<usize>) {
    let Finding { rule, field, related, cause, .. } = finding;
    assert!(may_be_whole || *field != FieldPath::WHOLE, "{rule} has no field: {cause}");
    for field in related.iter().map(|(field, _)| field).chain([field]) {
        for (depth, step) in field.steps().iter().enumerate() {
            if let Step::Index(index) = step {
                let exists = length(&field.steps()[..depth]).is_some_and(|length| *index < length);
                assert!(exists, "{rule} is at {field}, which the request lacks: {cause}");
            }
        }
    }
}

/// Unset if the request has no such list.
fn length(request: &ClusterRequest, list: &[Step]) -> Option<usize> {
    Some(match list {
        [Step::Key(key)] => match &**key {
            "pools" => request.pools.len(),
            "existing" => request.existing.len(),
            "before" => request.state.before()?.existing.len(),
            "allowed_zones" => request.allowed_zones.len(),
            "excluded_zones" => request.excluded_zones.len(),
            "remove_pools" => request.remove_pools.len(),
            "subnets" => request.subnets.len(),
            "planned_subnets" => request.planned_subnets.len(),
            "shortages" => request.shortages.len(),
            "control_plane" => match &request.control_plane {
                ControlPlane::Subnets(all) | ControlPlane::SomeSubnets(all) => all.len(),
                ControlPlane::AnySubnets | ControlPlane::Unknown => return None,
            },
            _ => return None,
        },
        [Step::Key(key), Step::Index(at), Step::Key(own)] => match (&**key, &**own) {
            ("pools", "machine_types") => request.pools.get(*at)?.nodes.machine_types.len(),
            ("pools", "zones") => request.pools.get(*at)?.zones.len(),
            ("pools", "excluded_zones") => request.pools.get(*at)?.excluded_zones.len(),
            ("existing", "machine_types") => request.existing.get(*at)?.nodes.machine_types.len(),
            ("existing", "zones") => request.existing.get(*at)?.zones.len(),
            ("existing", "subnets") => request.existing.get(*at)?.subnets.len(),
            _ => return None,
        },
        _ => return None,
    })
}
