//! A small request can make a plan that is too large to send back, or even to hold.

use super::Draft;
use crate::limits;
use crate::names::{MachineType, Name, SubnetId, ZoneName};
use crate::outcome::{Action, NodePool};
use crate::placed::Placed;
use crate::request::Size;

impl Draft<'_> {
    pub(super) fn check_size(&mut self) {
        let (cluster, network) = (self.context.cluster, &self.context.network);
        let (count, most) = (self.placed.len() + self.removals.len(), limits::EXISTING);
        if count > most {
            let description = format_args!(
                "and the new node pools are {count}, more than the limit of {most} that can be sent back: remove some first"
            );
            self.violations.add("existing", description);
        }

        let of_subnets =
            if cluster.planned_subnets.is_empty() { "subnets" } else { "planned_subnets" };
        let with_subnets = self.placed.iter().filter(|placed| {
            placed.subnets.len() > 0 && !placed.subnets.is_ambiguous(network, placed.existing)
        });
        let most = limits::SUBNETS_IN_A_LIST;
        // A check does not give back what it only looks at.
        let is_in_answer = |placed: &Placed<'_>| {
            !self.context.scope.is_as_written() || placed.node_pool.action != Action::Keep
        };
        if let Some(placed) =
            with_subnets.clone().find(|one| one.subnets.len() > most && is_in_answer(one))
        {
            let (name, count) = (&placed.node_pool.name, placed.subnets.len());
            let description = format_args!(
                "would give node pool {name} {count} subnets, more than the limit of {most} that can be sent back: give fewer subnets"
            );
            return self.violations.add(of_subnets, description);
        }

        let added = with_subnets.flat_map(|placed| placed.subnets.added(network));
        let added = Size::of_list(added.map(SubnetId::as_str));
        let listed =
            self.placed.iter().flat_map(|placed| placed.existing).flat_map(|old| &old.subnets);
        let node_pools = self.placed.iter().map(|placed| &placed.node_pool).chain(&self.removals);
        let rest = cluster.size
            + node_pools.map(size_of).sum()
            + Size::of_list(listed.map(SubnetId::as_str));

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

fn size_of(node_pool: &NodePool) -> Size {
    let NodePool { name, pool, machine_types, resolved_machine_types, zones, subnets, .. } =
        node_pool;
    let names = [name.as_str(), pool.as_ref().map_or("", Name::as_str)];
    let types = machine_types.iter().chain(resolved_machine_types).map(MachineType::as_str);
    let places = zones.iter().map(ZoneName::as_str).chain(subnets.iter().map(SubnetId::as_str));
    Size::of_nodes(names, &node_pool.node_config, node_pool.accelerator.as_ref())
        + Size::of_list(types.chain(places))
}
