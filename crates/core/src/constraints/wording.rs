//! Each reason against a zone in words, and the rule that a node pool breaks if it is there anyway.

use super::zones::{Constraints, Reason};
use crate::field_path::Entry;
use crate::findings::{Finding, Remedy, Rule};
use crate::limits;
use crate::resolve::{Offer, Resolved};
use crate::words::{counted, list, opening_zone_list, zone_choice, zone_list};
use crate::zone_set::ZoneSet;

/// About what a zone takes in a problem, besides the words on why it is unusable.
const BYTES_FOR_A_ZONE: usize = 32;

/// A verb for one zone, and for several.
type Verb = [&'static str; 2];

const BE: Verb = ["is", "are"];
const HAVE: Verb = ["has", "have"];
const LACK: Verb = ["does not offer", "do not offer"];

impl Reason {
    /// The rule that a node pool in such a zone breaks. Unset if the reason only steers new ones.
    pub(crate) fn rule(self) -> Option<Rule> {
        use Reason::*;
        match self {
            Unavailable => Some(Rule::ZoneUnavailable),
            Restricted | NotOffered | NoAccelerator => Some(Rule::TypeNotInZone),
            ExcludedByOperator | RefusedByPlatform | ExcludedByCluster => Some(Rule::ZoneExcluded),
            NoSubnet => Some(Rule::ZoneWithoutSubnet),
            Unreachable | OnlyForOtherTypes | ExcludedByPool | NotInPoolZones
            | NotInAllowedZones | Special | SubnetsFull => None,
        }
    }
}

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
            Reason::NoAccelerator => return (LACK, list(&self.request.nodes.accelerator)),
            Reason::OnlyForOtherTypes => (BE, "configured only for certain machine types"),
            Reason::ExcludedByOperator => (BE, "excluded by the operator"),
            Reason::RefusedByPlatform => {
                return (BE, format!("refused by {}", list(self.resolved.cluster.platform)));
            }
            Reason::ExcludedByPool => (BE, "in the pool's excluded_zones"),
            Reason::ExcludedByCluster => (BE, "in excluded_zones"),
            Reason::NotInPoolZones => (BE, "not in the pool's zones"),
            Reason::NotInAllowedZones => (BE, "not in allowed_zones"),
            Reason::Special => (BE, "a special zone that the request does not name"),
            Reason::NoSubnet => (HAVE, "no subnet"),
            Reason::SubnetsFull => {
                let free = zones.iter().map(|zone| self.resolved.network.free_in(zone)).max();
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

    /// `zone 2 does not offer Standard_D4s_v5`
    pub(crate) fn clause(&self, reason: Reason, zones: ZoneSet) -> String {
        self.about(self.names(zones), reason, zones)
    }

    /// The same, to open a sentence.
    pub(crate) fn opening_clause(&self, reason: Reason, zones: ZoneSet) -> String {
        self.about(opening_zone_list(&self.resolved.index.names(zones)), reason, zones)
    }

    fn about(&self, names: String, reason: Reason, zones: ZoneSet) -> String {
        let (verb, words) = self.predicate(reason, zones);
        format!("{names} {} {words}", verb[usize::from(zones.len() > 1)])
    }

    /// What could be done about a reason, if it is none of the request's own lists. `entry` is whose
    /// nodes they are.
    pub(crate) fn remedies(&self, reason: Reason, entry: Entry) -> Vec<Remedy> {
        let another_type = || Remedy::another_type("Choose another machine type");
        match reason {
            Reason::Unavailable | Reason::Unreachable => vec!["Try again later".into()],
            Reason::Restricted => {
                vec!["Ask the cloud to lift the restriction".into(), another_type()]
            }
            Reason::NotOffered | Reason::OnlyForOtherTypes => vec![another_type()],
            Reason::NoAccelerator => vec![self.remedy_for_accelerator(entry)],
            Reason::ExcludedByOperator => vec!["Ask the operator or choose another region".into()],
            Reason::RefusedByPlatform => {
                vec![Remedy::another_type("Choose another machine type or region")]
            }
            Reason::NoSubnet => vec!["Add a subnet where there is none".into()],
            Reason::SubnetsFull => vec![match self.subnet_length() {
                Some(length) => format!("Add a subnet of /{length} or larger").into(),
                None => "Add more subnets".into(),
            }],
            Reason::ExcludedByPool
            | Reason::ExcludedByCluster
            | Reason::NotInPoolZones
            | Reason::NotInAllowedZones
            | Reason::Special => Vec::new(),
        }
    }

    fn remedy_for_accelerator(&self, entry: Entry) -> Remedy {
        let offered = self
            .request
            .nodes
            .accelerator
            .as_ref()
            .zip(self.resolved.facts.accelerators.as_ref().ok());
        let most = offered.map(|(wanted, all)| {
            (wanted, all, all.get(&wanted.model).and_then(|zones| zones.values().max()))
        });
        match most {
            Some((wanted, _, Some(&most))) if most < wanted.count => Remedy::proposal(
                format!("Ask for at most {most}, which is all that a machine takes here"),
                [entry.set("accelerator.count", most)],
            ),
            Some((_, all, None)) if !all.is_empty() => format!(
                "Choose an accelerator that can be added here ({}) or a machine type that has its own",
                list(all.keys())
            ).into(),
            _ => "Choose another accelerator or region".into(),
        }
    }

    pub(crate) fn names(&self, zones: ZoneSet) -> String {
        zone_list(&self.resolved.index.names(zones))
    }

    /// `us-east-1c, us-east-1d or us-east-1f`
    pub(crate) fn any_of(&self, zones: ZoneSet) -> String {
        zone_choice(&self.resolved.index.names(zones))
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

    /// Has a problem list the `usable` zones, and say of each other zone why it is not.
    pub(crate) fn with_zone_lists(&self, mut problem: Finding, usable: ZoneSet) -> Finding {
        let Resolved { index, zone_list_bytes, .. } = self.resolved;
        if zone_list_bytes.get() > limits::ZONE_LIST_BYTES {
            return problem;
        }
        for (reason, zones) in self.blame(index.all - usable) {
            for zone in zones.iter() {
                let why = match self.predicate(reason, ZoneSet::only(zone)) {
                    (BE, words) => words,
                    ([verb, _], words) => format!("{verb} {words}"),
                };
                problem.unusable_zones.insert(index.zones[zone].name.clone(), why);
            }
        }
        let bytes = problem.unusable_zones.values().map(String::len).sum::<usize>();
        zone_list_bytes.update(|earlier| earlier + bytes + index.zones.len() * BYTES_FOR_A_ZONE);
        Finding { usable_zones: index.names(usable), ..problem }
    }
}
