//! What the provider will make of a resource's arguments, where a plan leaves that unknown.

use super::kinds::{CLUSTER, SUBNET, ZONES};
use crate::formats::terraform::plan::{Plan, Resource};
use crate::hcl::Stop::Unknown;
use crate::hcl::{Body, Items, Kind, Outcome, Text, Value};

/// A way to spell a zone: its attribute in a subnet, and in the data source that lists zones.
type Spelling = (&'static str, &'static str);

const NAME: Spelling = ("availability_zone", "names");
const ID: Spelling = ("availability_zone_id", "zone_ids");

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
                conditions
                    .push((if name.ends_with("-id") { [ID, NAME] } else { [NAME, ID] }, zones));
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
        let (subnet, mut passes) = (subnet.ok_or(Unknown)?, true);
        for (spelling, zones) in &conditions {
            passes &= zones.contains(&zone_of(plan, subnet, *spelling).ok_or(Unknown)?.into());
        }
        if passes {
            values.push(id);
        }
    }
    Ok(Items { values, is_ordered: false }.into())
}

/// A subnet's zone in the `wanted` spelling. A new subnet has only the one that it was given.
fn zone_of<'p>(
    plan: &Plan<'p>,
    subnet: &Resource<'p>,
    [wanted, other]: [Spelling; 2],
) -> Option<String> {
    let values = subnet.latest();
    let translate = |list: &Resource<'_>| {
        let (given, list) = (values.get(other.0).text()?, list.latest());
        let position = list.get(other.1).texts().ok()?.iter().position(|zone| *zone == given)?;
        list.get(wanted.1).texts().ok()?.into_iter().nth(position)
    };
    let mut lists = plan.all(ZONES).filter(|list| plan.is_beside(list, subnet));
    values.get(wanted.0).text().or_else(|| lists.find_map(translate))
}
