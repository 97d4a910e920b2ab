//! The edits that make more zones usable, where only the request itself stands in the way.

use super::zones::{Cause, Constraints, Reason};
use crate::field_path::FieldPath;
use crate::findings::{Remedy, Value};
use crate::names::ZoneName;
use crate::request::Pool;
use crate::resolve::prefix_length_for;
use crate::words::list;
use crate::zone_set::ZoneSet;

impl Constraints<'_> {
    /// Makes `missing` of the `candidates` usable for a pool, or with none for the cluster.
    pub(crate) fn more_zones(
        &self,
        pool: Option<&Pool>,
        candidates: ZoneSet,
        missing: usize,
    ) -> Option<Remedy> {
        let (cluster, index) = (self.resolved.cluster, self.resolved.index);
        // A subnet that is in a cloud is no part of the request.
        let plans_subnets = cluster.described_subnet_ids().is_empty() && cluster.subnets.is_empty();
        let open = self.passing(|reason| match reason.cause() {
            Cause::Request => false,
            Cause::Network => !plans_subnets,
            Cause::Health | Cause::Offering | Cause::Policy => true,
        });
        let without_room = index.all - self.passing(|reason| reason.cause() == Cause::Network);
        let excluded = self.ruled_out_by(Reason::ExcludedByPool)
            | self.ruled_out_by(Reason::ExcludedByCluster);
        let mut best = Vec::from_iter(((candidates & open) - self.usable()).iter());
        // Somebody had a reason for an exclusion, and a subnet is more work than an entry in a list.
        best.sort_by_key(|&zone| {
            [excluded, self.listed.short, without_room].map(|weak| weak.contains(zone))
        });
        let zones: ZoneSet =
            best.get(..missing).filter(|_| !index.is_borrowed())?.iter().copied().collect();

        let against =
            |reason| Some(zones & self.ruled_out_by(reason)).filter(|zones| !zones.is_empty());
        let (request, mut steps) = (&cluster.request, Vec::new());
        if let Some(pool) = pool {
            let (own, entry) = (&request.pools[pool.index], pool.entry());
            if let Some(added) = against(Reason::NotInPoolZones).or(against(Reason::Special)) {
                // Without a list, it may have any zone that is usable.
                let kept = if own.zones.is_empty() { self.usable() | zones } else { added };
                let message = format!("Add {} to the pool's zones", self.names(added));
                steps.push(Remedy::proposal(
                    message,
                    [entry.set("zones", self.with(&own.zones, kept))],
                ));
            }
            steps.extend(against(Reason::ExcludedByPool).map(|zones| {
                let message =
                    format!("Take {} out of the pool's excluded_zones", self.names(zones));
                Remedy::proposal(
                    message,
                    [entry.set("excluded_zones", self.without(&own.excluded_zones, zones))],
                )
            }));
        }
        steps.extend(against(Reason::NotInAllowedZones).map(|added| {
            let all = self.with(&request.allowed_zones, added);
            Remedy::proposal(
                format!("Add {} to allowed_zones", self.names(added)),
                [FieldPath::WHOLE.set("allowed_zones", all)],
            )
        }));
        steps.extend(against(Reason::ExcludedByCluster).map(|zones| {
            let rest = self.without(&request.excluded_zones, zones);
            let message = format!("Take {} out of excluded_zones", self.names(zones));
            Remedy::proposal(message, [FieldPath::WHOLE.set("excluded_zones", rest)])
        }));
        if !(zones & without_room).is_empty() {
            steps.push(self.new_subnets(zones & without_room)?);
        }
        steps.into_iter().reduce(|all, next| all.and(&next))
    }

    fn with(&self, entries: &[String], zones: ZoneSet) -> Value {
        let names = self.resolved.index.names(zones);
        Value::texts(entries.iter().map(String::as_str).chain(names.iter().map(ZoneName::as_str)))
    }

    fn without(&self, entries: &[String], zones: ZoneSet) -> Value {
        let index = self.resolved.index;
        Value::zones_without(entries, |given| {
            index.look_up(given).is_some_and(|zone| zones.contains(zone))
        })
    }

    /// The prefix length of a subnet that holds a zone's nodes at their most and full of pods, or
    /// else as they start.
    pub(super) fn subnet_length(&self) -> Option<u32> {
        let (conventions, request) = (&self.resolved.cluster.conventions, self.request);
        // Some zones get a node more than the others.
        let at_start = (u64::from(request.addresses) + 1).saturating_mul(self.footprint.start);
        let at_most = u64::from(request.most_nodes).saturating_mul(self.footprint.full);
        [at_most.max(at_start), at_start]
            .into_iter()
            .find_map(|size| prefix_length_for(conventions, size))
    }

    fn new_subnets(&self, zones: ZoneSet) -> Option<Remedy> {
        let (cluster, zones) = (self.resolved.cluster, self.resolved.index.names(zones));
        // Other pools may go there too, so it is as large as any that the cluster has.
        let others = cluster
            .planned
            .all
            .iter()
            .flat_map(|subnet| subnet.range)
            .map(|range| range.prefix_len().into());
        let (length, first) =
            (others.fold(self.subnet_length()?, u32::min), cluster.planned.all.len());
        let mut edits = Vec::new();
        for (at, zone) in (first..).zip(&zones) {
            let (subnet, name) = (FieldPath::subnet(at), format!("nodes-{}", at + 1));
            let fields =
                [subnet.set("name", Value::Text(name)), subnet.set("zone", Value::text(zone))];
            edits.extend([subnet.becomes(Value::Message)].into_iter().chain(fields));
        }
        edits.extend(cluster.give_ranges(first..first + zones.len(), length)?);
        let each = if zones.len() > 1 { "each of " } else { "" };
        Some(Remedy::proposal(
            format!("Add a subnet of /{length} or larger in {each}{}", list(&zones)),
            edits,
        ))
    }
}
