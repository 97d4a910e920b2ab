//! What the provider will make of a resource's arguments, where a plan leaves that unknown.

use super::kinds::{CLUSTER, SUBNET, ZONES};
use crate::formats::terraform::plan::Plan;
use crate::hcl::Stop::Unknown;
use crate::hcl::{Body, Items, Kind, Outcome, Text, Value};

pub(crate) fn derive(plan: &Plan<'_>, kind: &str, name: &str, body: &Body<'_>) -> Outcome {
    match (kind, name) {
        (CLUSTER, "id") => body.attribute("name"),
        ("data.aws_subnets", "ids") => filtered(plan, body),
        _ => Err(Unknown),
    }
}

/// The EKS module narrows a group's subnets to some zones this way. Any other filter is unknown.
fn filtered(plan: &Plan<'_>, body: &Body<'_>) -> Outcome {
    let (mut given, mut conditions) = (None, Vec::new());
    for filter in body.blocks("filter")? {
        let values = filter.argument("values")?.items()?.values;
        match &*filter.argument("name")?.known_text()? {
            "subnet-id" if given.is_none() => given = Some(values),
            name @ ("availability-zone" | "availability-zone-id") => {
                let zones = values.iter().map(Value::known_text).collect::<Outcome<Vec<_>>>()?;
                // A filter with no values is dropped or refused, and one may have wildcards.
                if zones.is_empty() || zones.iter().any(|zone| zone.contains(['*', '?'])) {
                    return Err(Unknown);
                }
                conditions.push((name.ends_with("-id"), zones));
            }
            _ => return Err(Unknown),
        }
    }
    let mut values = Vec::new();
    for id in given.filter(|ids| !ids.is_empty() && !body.has("tags")).ok_or(Unknown)? {
        let subnet = match &id.kind {
            Kind::Text(Text::Id { of, .. }) => plan.at(SUBNET, &body.evaluator.address(*of)),
            _ => plan.called(SUBNET, &id.known_text()?).next(),
        };
        let subnet = subnet.ok_or(Unknown)?;
        let zone = |by_id: bool| {
            let [own, other] = if by_id { [1, 0] } else { [0, 1] };
            let text = |at: usize| {
                subnet.latest().get(["availability_zone", "availability_zone_id"][at]).text()
            };
            let mut lists = plan.all(ZONES).filter(|list| plan.is_beside(list, subnet));
            text(own).or_else(|| {
                lists.find_map(|list| {
                    let texts =
                        |at: usize| list.latest().get(["names", "zone_ids"][at]).texts().ok();
                    let position =
                        texts(other)?.iter().position(|it| Some(it) == text(other).as_ref())?;
                    texts(own)?.into_iter().nth(position)
                })
            })
        };
        let passes =
            conditions.iter().map(|(by_id, zones)| Some(zones.contains(&zone(*by_id)?.into())));
        if !passes.collect::<Option<Vec<_>>>().ok_or(Unknown)?.contains(&false) {
            values.push(id);
        }
    }
    Ok(Items { values, is_ordered: false }.into())
}
