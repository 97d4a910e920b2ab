//! A cluster's subnets: those that it names by ID, and those that it describes itself.

use std::fmt::Display;

use foldhash::HashMap;
use ipnet::Ipv4Net;

use super::file_input::{PlannedSubnet, SubnetGroup};
use crate::conventions::Conventions;
use crate::field_path::FieldPath;
use crate::limits;
use crate::names::{InvalidValue, Region, SubnetId, ZoneName, distinct};
use crate::violation::Violations;

/// A validated [`PlannedSubnet`].
#[derive(Debug, Clone)]
pub(crate) struct Planned {
    pub(crate) name: SubnetId,
    /// Unset if it spans the region, or if only the cloud knows.
    pub(crate) zone: Option<ZoneName>,
    pub(crate) range: Option<Ipv4Net>,
    pub(crate) id: Option<SubnetId>,
    pub(crate) public_addresses: Option<bool>,
    pub(crate) address: String,
    pub(crate) group: Option<SubnetGroup>,
}

/// The subnets that a request describes, by name and by ID. It reads the fields that refer to subnets.
#[derive(Debug, Clone)]
pub(crate) struct PlannedSubnets {
    conventions: Conventions,
    /// In the request's order.
    pub(crate) all: Vec<Planned>,
    by_name: HashMap<SubnetId, usize>,
    by_id: HashMap<SubnetId, usize>,
}

impl PlannedSubnets {
    /// `need_zones` if new nodes are placed by them, so that they must say where they are.
    pub(super) fn validate(
        requests: &[PlannedSubnet],
        region: Option<&Region>,
        conventions: Conventions,
        need_zones: bool,
        violations: &mut Violations,
    ) -> Self {
        let (all, by_name, by_id) = Default::default();
        let mut planned = Self { conventions, all, by_name, by_id };
        let requests = violations.at_most("planned_subnets", requests, limits::SUBNETS);
        for (index, request) in requests.iter().enumerate() {
            let field = FieldPath::subnet(index);
            let name = SubnetId::planned(&request.name);
            let name = name.map_err(|error| violations.add(field.key("name"), error)).ok();
            if let Some(name) = name.as_ref().filter(|name| planned.named(name).is_some()) {
                violations.add(field.key("name"), format_args!("{name:?} is listed twice"));
            }
            if conventions.zonal_subnets && need_zones && request.zone.trim().is_empty() {
                let description = "must not be empty: each of this provider's subnets is in a zone";
                violations.add(field.key("zone"), description);
            }
            let zone = violations.optional(field.key("zone"), &request.zone);
            let zone = zone.map(|zone| {
                region.and_then(|region| conventions.read_label(region, &zone)).unwrap_or(zone)
            });
            let range = parse_range(field.key("range"), &request.range, violations);
            let id: Option<SubnetId> = violations.optional(field.key("id"), &request.id);
            let Some(name) = name else { continue };
            planned.by_name.insert(name.clone(), planned.all.len());
            if let Some(id) = &id {
                planned.by_id.entry(id.clone()).or_insert(planned.all.len());
            }
            let zone = zone.filter(|zone| !conventions.means_no_zone(zone));
            let PlannedSubnet { public_addresses, group, .. } = *request;
            let address = request.address.clone();
            planned.all.push(Planned { name, zone, range, id, public_addresses, address, group });
        }
        planned
    }

    /// The first that has this name or ID, with its place in the request.
    pub(crate) fn find(&self, name: &SubnetId) -> Option<(usize, &Planned)> {
        let &position = self.by_name.get(name).into_iter().chain(self.by_id.get(name)).min()?;
        Some((position, &self.all[position]))
    }

    pub(crate) fn named(&self, name: &SubnetId) -> Option<&Planned> {
        self.by_name.get(name).map(|&position| &self.all[position])
    }

    /// Those of a group. There are none without one.
    pub(crate) fn of_group(&self, group: Option<SubnetGroup>) -> impl Iterator<Item = &Planned> {
        self.all.iter().filter(move |subnet| group.is_some() && subnet.group == group)
    }

    /// Whether it is one to ask the cloud about, and not the name of a planned subnet.
    pub(crate) fn is_id(&self, id: &SubnetId) -> bool {
        self.named(id).is_none_or(|planned| planned.id.as_ref() == Some(id))
    }

    /// Reads IDs and the names of planned subnets, in order and each once.
    pub(super) fn parse_list(
        &self,
        field: impl Display,
        entries: &[String],
        violations: &mut Violations,
    ) -> Vec<SubnetId> {
        if !entries.is_empty() && !self.takes_ids() && self.all.is_empty() {
            let description = "this provider's subnets do not decide zones: leave them out, or use planned_subnets";
            violations.add(field, description);
            return Vec::new();
        }
        let entries = violations.at_most(&field, entries, limits::SUBNETS_IN_A_LIST);
        let parse = |(index, text): (usize, &String)| {
            self.parse(format_args!("{field}[{index}]"), text, violations)
        };
        distinct(entries.iter().enumerate().filter_map(parse).collect())
    }

    /// Reads an ID, or the name of a planned subnet.
    pub(super) fn parse(
        &self,
        field: impl Display,
        text: &str,
        violations: &mut Violations,
    ) -> Option<SubnetId> {
        if let Some(planned) = SubnetId::planned(text).ok().and_then(|name| self.named(&name)) {
            return Some(planned.name.clone());
        }
        let parsed = text.parse().and_then(|id: SubnetId| {
            let rule = match (id.path(), self.conventions.regional_subnets) {
                _ if !self.takes_ids() => "is not the name of a planned subnet",
                (None, true) => "is no resource ID or planned name: this provider's subnets do not decide zones, and their IDs start with /subscriptions/",
                (Some(_), false) => "is an Azure resource ID, which this provider does not have",
                _ => return Ok(id),
            };
            Err(InvalidValue::because(text.trim(), rule))
        });
        parsed.map_err(|error| violations.add(field, error)).ok()
    }

    /// Whether the subnet lies in one zone, and so tells where its nodes are.
    pub(crate) fn is_zonal(&self, id: &SubnetId) -> bool {
        self.conventions.zonal_subnets || self.named(id).is_some_and(|subnet| subnet.zone.is_some())
    }

    fn takes_ids(&self) -> bool {
        self.conventions.zonal_subnets || self.conventions.regional_subnets
    }
}

/// Reads an IPv4 CIDR that may be left blank.
pub(super) fn parse_range(
    field: impl Display,
    text: &str,
    violations: &mut Violations,
) -> Option<Ipv4Net> {
    let text = Some(text.trim()).filter(|text| !text.is_empty())?;
    let rule = "is not an IPv4 CIDR, such as 10.0.0.0/16";
    text.parse().map_err(|_| violations.add(field, InvalidValue::because(text, rule))).ok()
}
