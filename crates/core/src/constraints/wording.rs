//! Each reason against a zone, in words.

use std::collections::BTreeMap;

use super::{Constraints, Reason, prefix_length_for};
use crate::context::Context;
use crate::facts::Restriction;
use crate::findings::{ANOTHER_TYPE, ANOTHER_TYPE_OR_REGION, Problem, Remedy, Rule};
use crate::limits;
use crate::names::{MachineType, Name, ZoneName, counted, either, list, zone_list};
use crate::region_index::Offer;
use crate::zone_set::ZoneSet;

/// About what a zone takes in a problem, besides the words on why it is unusable.
const BYTES_FOR_A_ZONE: usize = 32;

/// A verb for one zone, and for several.
type Verb = [&'static str; 2];

const BE: Verb = ["is", "are"];
const HAVE: Verb = ["has", "have"];
const LACK: Verb = ["does not offer", "do not offer"];

impl Constraints<'_> {
    fn predicate(&self, reason: Reason, zones: ZoneSet) -> (Verb, String) {
        let (verb, words) = match reason {
            Reason::Unavailable => (BE, "unavailable"),
            Reason::Unreachable => (BE, "not answering"),
            Reason::Restricted => {
                let types = self.lacking_summary(zones);
                return (BE, format!("restricted for this subscription for {types}"));
            }
            Reason::NotOffered => return (LACK, self.lacking_summary(zones)),
            Reason::NoAccelerator => return (LACK, list(&self.request.hardware.accelerator)),
            Reason::OnlyForOtherTypes => (BE, "configured only for certain machine types"),
            Reason::ExcludedByOperator => (BE, "excluded by the operator"),
            Reason::RefusedByPlatform => {
                return (BE, format!("refused by {}", list(self.context.cluster.platform)));
            }
            Reason::ExcludedByPool => (BE, "in the pool's excluded_zones"),
            Reason::ExcludedByCluster => (BE, "in excluded_zones"),
            Reason::NotInPoolZones => (BE, "not in the pool's zones"),
            Reason::NotInAllowedZones => (BE, "not in allowed_zones"),
            Reason::Special => (BE, "a special zone that the request does not name"),
            Reason::NoSubnet => (HAVE, "no subnet"),
            Reason::SubnetsFull => {
                let free = zones.iter().map(|zone| self.context.network.free_in(zone)).max();
                let free = counted(free.unwrap_or(0), "free address");
                let each = match self.footprint.start {
                    1 => String::new(),
                    each => format!(" at {each} each"),
                };
                return (HAVE, format!("{free}, too few for the new nodes{each}"));
            }
        };
        (verb, words.to_owned())
    }

    /// `us-east-1e does not offer m6i.large`
    pub(crate) fn clause(&self, reason: Reason, zones: ZoneSet) -> String {
        let (verb, words) = self.predicate(reason, zones);
        format!("{} {} {words}", self.names(zones), verb[usize::from(zones.len() > 1)])
    }

    /// What could be done about a reason, as the start of a sentence.
    pub(crate) fn remedy(&self, reason: Reason) -> String {
        let remedy = match reason {
            Reason::Unavailable | Reason::Unreachable => "Try again later",
            Reason::Restricted => {
                "Ask the cloud to lift the restriction or choose another machine type"
            }
            Reason::NotOffered | Reason::OnlyForOtherTypes => ANOTHER_TYPE,
            Reason::NoAccelerator => return self.remedy_for_accelerator(),
            Reason::ExcludedByOperator => "Ask the operator or choose another region",
            Reason::RefusedByPlatform => ANOTHER_TYPE_OR_REGION,
            Reason::ExcludedByPool
            | Reason::ExcludedByCluster
            | Reason::NotInPoolZones
            | Reason::NotInAllowedZones
            | Reason::Special => "Allow more zones",
            Reason::NoSubnet => "Add a subnet where there is none",
            Reason::SubnetsFull => return self.remedy_for_subnets(),
        };
        remedy.to_owned()
    }

    fn remedy_for_subnets(&self) -> String {
        // Some zones get a node more than the others.
        let nodes = u64::from(self.request.addresses) + 1;
        let size = prefix_length_for(self.context, nodes.saturating_mul(self.footprint.start));
        let subnet = size
            .map_or("more subnets".to_owned(), |length| format!("a subnet of /{length} or larger"));
        let fewer = if self.request.addresses > 1 { " or lower min_nodes" } else { "" };
        format!("Add {subnet}{fewer}")
    }

    fn remedy_for_accelerator(&self) -> String {
        let offered =
            self.request.hardware.accelerator.as_ref().zip(self.context.facts.cards().ok());
        let most = offered.map(|(wanted, all)| {
            (wanted, all, all.get(&wanted.model).and_then(|zones| zones.values().max()))
        });
        match most {
            Some((wanted, _, Some(most))) if *most < wanted.count => {
                format!("Ask for at most {most}, which is all that a machine takes here")
            }
            Some((_, all, None)) if !all.is_empty() => format!(
                "Choose a card that can be added here ({}) or a machine type that has its own",
                list(all.keys())
            ),
            _ => "Choose another accelerator or region".to_owned(),
        }
    }

    pub(crate) fn names(&self, zones: ZoneSet) -> String {
        zone_list(&self.context.index.names(zones))
    }

    /// `us-east-1c, us-east-1d or us-east-1f`
    pub(crate) fn any_of(&self, zones: ZoneSet) -> String {
        either(self.names(zones).replacen("zones ", "zone ", 1))
    }

    /// The types that any of `zones` lacks.
    pub(crate) fn lacking(&self, zones: ZoneSet) -> impl Iterator<Item = &Offer<'_>> {
        self.offers().filter(move |offer| !(zones - offer.zones).is_empty())
    }

    fn lacking_summary(&self, zones: ZoneSet) -> String {
        let mut lacking = self.lacking(zones);
        let first =
            lacking.next().map(|offer| offer.machine.requested.as_str()).unwrap_or_default();
        match (lacking.next(), lacking.count()) {
            (None, _) => first.to_owned(),
            (Some(second), 0) => format!("{first} and {}", second.machine.requested),
            (_, more) => format!("{first} and {} more of the pool's types", more + 1),
        }
    }

    pub(crate) fn requested_types(&self) -> Vec<MachineType> {
        self.context.cluster.types_of(self.request.hardware)
    }

    /// A problem that lists the `usable` zones, and says of each other zone why it is not.
    pub(crate) fn problem(
        &self,
        rule: Rule,
        pool: Option<&Name>,
        cause: String,
        usable: ZoneSet,
    ) -> Problem {
        let Context { index, zone_list_bytes, .. } = self.context;
        let problem =
            Problem { machine_types: self.requested_types(), ..Problem::new(rule, pool, cause) };
        if zone_list_bytes.get() > limits::ZONE_LIST_BYTES {
            return problem;
        }
        let mut unusable_zones: BTreeMap<ZoneName, String> = BTreeMap::new();
        for (reason, zones) in self.blame(index.all - usable) {
            for zone in zones.iter() {
                let why = match self.predicate(reason, ZoneSet::only(zone)) {
                    (BE, words) => words,
                    ([verb, _], words) => format!("{verb} {words}"),
                };
                unusable_zones.insert(index.zones[zone].name.clone(), why);
            }
        }
        let bytes = unusable_zones.values().map(String::len).sum::<usize>();
        zone_list_bytes.update(|earlier| earlier + bytes + index.zones.len() * BYTES_FOR_A_ZONE);
        Problem { usable_zones: index.names(usable), unusable_zones, ..problem }
    }

    /// Why the region cannot give `subject`, such as `Pool web`, its hardware.
    pub(crate) fn region_problems(&self, subject: &str, pool: Option<&Name>) -> Vec<Problem> {
        let (context, mut problems) = (self.context, Vec::new());
        let (region, conventions) = (context.index.region, context.cluster.conventions);
        let mut report = |rule, offers: &[&Offer<'_>], cause: String, remedy: Remedy| {
            let machine_types =
                offers.iter().map(|offer| offer.machine.requested.clone()).collect();
            problems.push(Problem {
                machine_types,
                ..self.problem(rule, pool, cause, ZoneSet::EMPTY).remedy(remedy)
            });
        };
        let describe =
            |offers: &[&Offer<'_>]| list(offers.iter().map(|offer| offer.machine.describe()));

        let (mut missing, mut restricted, mut unfit) = (Vec::new(), Vec::new(), Vec::new());
        for offer in self.offers() {
            match offer.cloud_name {
                Some(name)
                    if self.request.hardware.accelerator.is_some()
                        && !conventions.takes_accelerators(name) =>
                {
                    unfit.push(offer);
                }
                Some(_) => {}
                None if !offer.machine.is_allowed_in(region) => {
                    let allowed =
                        list(offer.machine.rule.iter().flat_map(|rule| rule.regions.keys()));
                    let allowed = if allowed.is_empty() { "no region" } else { &allowed };
                    let name = &offer.machine.requested;
                    let cause = format!("{subject} cannot have {name} in region {region}");
                    let remark = Remedy::Remark(format!("It is allowed in {allowed}"));
                    report(Rule::TypeNotAllowed, &[offer], cause, remark);
                }
                None if offer.restriction == Some(&Restriction::Region) => restricted.push(offer),
                None => missing.push(offer),
            }
        }

        if !missing.is_empty() {
            let (names, place) = (describe(&missing), context.region_subject());
            let cause = format!("{subject} needs {names}, which {place} does not offer");
            report(Rule::TypeNotInRegion, &missing, cause, ANOTHER_TYPE_OR_REGION.into());
        }
        if !restricted.is_empty() {
            let (names, remedy) = (describe(&restricted), self.remedy(Reason::Restricted));
            let cause = format!(
                "{subject} needs {names}, which is restricted for this subscription in region {region}"
            );
            report(Rule::TypeRestricted, &restricted, cause, remedy.into());
        }
        if !unfit.is_empty() {
            let (names, added) = (describe(&unfit), list(&self.request.hardware.accelerator));
            let series = conventions.card_series.join(" or ");
            let cause = format!("{subject} adds {added} to {names}, which takes no added cards");
            let remedy = format!(
                "Choose a type that starts with {series}, or leave accelerator out if the type has its own"
            );
            report(Rule::TypeTakesNoAccelerator, &unfit, cause, remedy.into());
        }
        problems
    }
}
