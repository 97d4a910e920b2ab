//! The check of a cluster whose region nobody knows. It gets every rule that needs no offerings.

use std::sync::Arc;

use crate::facts::{Availability, FactSource, Facts, Unread};
use crate::findings::{Finding, Level, NoticeTopic, ProblemKind, Rule, Verdict};
use crate::limits;
use crate::names::ZoneName;
use crate::offerings::{Offered, Zone, Zones};
use crate::request::Cluster;

impl Cluster {
    /// Stands for the region of a cluster whose file has a placeholder there.
    pub const UNKNOWN_REGION: &str = "unknown";

    /// Facts in which each zone that it names offers each of its types. If there is a `snapshot`
    /// of another region, that still tells which types exist, and what they are made of.
    pub fn own_facts(&self, snapshot: Option<Facts>) -> Facts {
        let (Self { conventions, region, .. }, before) = (self, self.before());
        let given = self.own_zones().chain(self.listed_zones());
        let given = given.chain(before.into_iter().flat_map(Self::own_zones));
        let may_exist = |zone: &ZoneName| {
            region.as_str() == Self::UNKNOWN_REGION
                || zone.is_spelt_as_id()
                || conventions.is_zone_of(region, zone)
        };
        let names = given.flat_map(|zone| conventions.zone_name(region, zone)).filter(may_exist);
        let mut names = crate::names::distinct(names.collect());
        names.truncate(limits::ZONES);
        let zones = Zones::new(names.iter().cloned().map(Zone::new)).unwrap_or_default();

        let (specifications, recorded_at) = match snapshot {
            Some(facts) => (facts.specifications, facts.recorded_at),
            None => (Err(Unread::NoLiveCloud), None),
        };
        let types = self.machines.iter().map(|machine| &machine.resolved);
        let types = types.filter(|name| specifications.iter().all(|all| all.contains_key(name)));
        let everywhere: Arc<[ZoneName]> = names.into();
        let offered = Offered::from_iter(types.map(|name| (name.clone(), everywhere.clone())));
        let offered = Availability::from(offered);
        let facts = Facts::new(FactSource::Request, zones, offered, Unread::NoLiveCloud);
        Facts { specifications, recorded_at, ..facts }
    }
}

impl Verdict {
    /// Takes out what would hold only if the region had no other zones than the request names.
    pub(crate) fn allow_for_other_zones(&mut self) {
        let counts_zones = |finding: &Finding| {
            matches!(
                finding.level,
                Level::Problem(ProblemKind::TooFewZones)
                    | Level::Notice(NoticeTopic::FewerZones | NoticeTopic::NonZonalFill)
            )
        };
        for list in [&mut self.problems, &mut self.notices] {
            list.retain(|finding| !counts_zones(finding));
            let unknown = list.iter_mut().filter(|finding| finding.rule == Rule::UnknownZone);
            unknown.for_each(|finding| finding.remedies.clear());
        }
    }
}
