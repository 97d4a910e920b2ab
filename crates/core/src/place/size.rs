//! A small request can make a plan that is too large to send back, or even to hold.

use super::draft::Draft;
use crate::capacity::Placed;
use crate::limits;
use crate::names::{MachineType, Name, SubnetId, ZoneName};
use crate::outcome::Action;
use crate::request::Size;
use crate::resolve::Resolved;

impl Draft<'_> {
    pub(super) fn check_size(&mut self) {
        let (cluster, network) = (self.resolved.cluster, &self.resolved.network);
        let (count, most) = (self.placed.len() + self.removed.len(), limits::EXISTING);
        if count > most {
            let description = format_args!(
                "and the new node pools are {count}, more than the limit of {most} that can be sent back: remove some first"
            );
            self.violations.add("existing", description);
        }

        let of_subnets = if cluster.planned.all.is_empty() { "subnets" } else { "planned_subnets" };
        let with_subnets = self.placed.iter().filter(|placed| {
            placed.subnets.len() > 0 && !placed.subnets.is_ambiguous(network, placed.existing)
        });
        let most = limits::SUBNETS_IN_A_LIST;
        // A check does not give back what it only looks at.
        let is_in_answer = |one: &Placed<'_>| one.action != Action::Keep || one.written().is_none();
        if let Some(placed) =
            with_subnets.clone().find(|one| one.subnets.len() > most && is_in_answer(one))
        {
            let (name, count) = (&placed.name, placed.subnets.len());
            let description = format_args!(
                "would give node pool {name} {count} subnets, more than the limit of {most} that can be sent back: give fewer subnets"
            );
            return self.violations.add(of_subnets, description);
        }

        let added = with_subnets.flat_map(|placed| placed.subnets.added(network));
        let added = Size::of_list(added.map(SubnetId::as_str));
        let node_pools = self.placed.iter().chain(&self.removed);
        let rest = cluster.sizes[1] + node_pools.map(|one| size_of(self.resolved, one)).sum();

        let (Size { entries, bytes }, most) = (rest + added, limits::ENTRIES);
        let (amount, limit, is_by_subnets) = if entries > most {
            (format!("{entries} entries"), most.to_string(), added.entries > rest.entries)
        } else if bytes > limits::REQUEST_BYTES {
            let limit = format!("{} MiB", limits::REQUEST_BYTES >> 20);
            (format!("up to {bytes} bytes"), limit, added.bytes > rest.bytes)
        } else {
            return;
        };
        let field = match cluster.pools.is_empty() {
            _ if is_by_subnets => of_subnets,
            true => "existing",
            false => "pools",
        };
        let description = format_args!(
            "would make a plan that cannot be sent back: with its node pools, the request would have {amount}, more than the limit of {limit}"
        );
        self.violations.add(field, description);
    }
}

/// Without the subnets that it gets from the cluster.
fn size_of<'a>(resolved: &'a Resolved<'a>, placed: &Placed<'a>) -> Size {
    let names = [placed.name.as_str(), placed.pool_name.map_or("", Name::as_str)];
    let types = placed.types(resolved.cluster).chain(placed.real_types(resolved));
    let subnets = placed.existing.into_iter().flat_map(|existing| &existing.subnets);
    let places = placed.zones.iter().map(ZoneName::as_str).chain(subnets.map(SubnetId::as_str));
    Size::of_nodes(names, &placed.nodes)
        + Size::of_list(types.map(MachineType::as_str).chain(places))
}
