//! Other subnets, for a node pool whose file names its subnets and not its zones.

use std::cmp::Reverse;

use crate::findings::{Edit, Value};
use crate::names::{SubnetId, ZoneName};
use crate::request::{Existing, Planned};
use crate::resolve::Resolved;
use crate::words::list;

/// A node pool's subnets, where its file describes each and has a name for it.
pub(super) struct NamedSubnets<'a> {
    all: &'a [Planned],
    existing: &'a Existing,
    own: Vec<&'a Planned>,
}

impl<'a> NamedSubnets<'a> {
    pub(super) fn of(resolved: &'a Resolved<'a>, existing: &'a Existing) -> Option<Self> {
        let planned = &resolved.cluster.planned;
        let named = |name| {
            Some(planned.find(name)?.1).filter(|it| !it.address.is_empty() && it.zone.is_some())
        };
        let own = existing.subnets.iter().map(named).collect::<Option<Vec<_>>>()?;
        (!own.is_empty()).then_some(Self { all: &planned.all, existing, own })
    }

    /// The subnet in a zone that is most like its own, and so the likeliest to have the same routes.
    pub(super) fn like_own(&self, zone: &ZoneName) -> Option<&'a Planned> {
        let model = self.own[0];
        let likeness = |other: &&'a Planned| {
            let letters = other.address.bytes().zip(model.address.bytes());
            (letters.take_while(|(one, other)| one == other).count(), Reverse(&other.address))
        };
        let alike = self
            .all
            .iter()
            .filter(|it| it.public_addresses == model.public_addresses && !it.address.is_empty());
        alike.filter(|it| it.zone.as_ref() == Some(zone)).max_by_key(likeness)
    }

    /// Its subnets once it is in `zones`, the edit that gives it those, and the advice to do so.
    pub(super) fn moved(&self, zones: &[ZoneName]) -> (Vec<SubnetId>, Edit, String) {
        let is_kept = |subnet: &&Planned| subnet.zone.as_ref().is_some_and(|it| zones.contains(it));
        let (kept, left): (Vec<_>, Vec<_>) = self.own.iter().copied().partition(is_kept);
        let new = zones.iter().filter(|zone| !self.existing.zones.contains(zone));
        let new = Vec::from_iter(new.filter_map(|zone| Some((self.like_own(zone)?, zone))));
        let left = list(left.iter().map(|subnet| &subnet.address));
        let advice = match new.is_empty() {
            true => format!("Take {left} out of its subnets"),
            false => {
                let new = new.iter().map(|(subnet, zone)| format!("{} ({zone})", subnet.address));
                format!("Use {} instead of {left}", list(new))
            }
        };
        let subnets = kept.into_iter().chain(new.into_iter().map(|(subnet, _)| subnet));
        let subnets = Vec::from_iter(subnets.map(|subnet| subnet.name.clone()));
        let edit = self.existing.entry().set("subnets", Value::texts(&subnets));
        (subnets, edit, advice)
    }
}
