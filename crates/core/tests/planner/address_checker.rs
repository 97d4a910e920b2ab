//! Knows whether nodes and their pods get addresses, by starting them one at a time. It shares
//! nothing with the planner's arithmetic.

use std::collections::BTreeMap;

use zoneplan_core::*;

use crate::world::World;

/// What a node holds once `pods` pods run, as the VPC CNI would have attached it.
fn held_on_aws(interfaces: NetworkInterfaces, network: &PodNetwork, pods: u32) -> u32 {
    let slot = if network.addressing == Some(PodAddressing::SubnetPrefixes) { 16 } else { 1 };
    let slots_each = interfaces.addresses_each - 1;
    let warm = if slot == 16 { 16 } else { slots_each };
    let (mut attached, mut slots) = (1, 0);
    loop {
        let is_enough = match network.addresses_at_start {
            Some(target) => slots * slot >= target.max(pods) && (slots > 0 || slot == 1),
            None => slots * slot >= pods + warm && (slot == 16 || slots % slots_each == 0),
        };
        if is_enough || slots == interfaces.count * slots_each {
            return attached + slots * slot;
        }
        attached += u32::from(slots == attached * slots_each);
        slots += 1;
    }
}

pub(crate) fn addresses_at_start(
    world: &World,
    request: &ClusterRequest,
    machine_type: &str,
) -> u32 {
    match request.pod_network.addressing {
        Some(PodAddressing::Subnet | PodAddressing::SubnetPrefixes) => {
            let specification = &world.specifications[&machine_type.parse().unwrap()];
            held_on_aws(specification.network_interfaces.unwrap(), &request.pod_network, 0)
        }
        _ => 1,
    }
}

/// Starts every node of a new cluster's plan, and fails if one finds no addresses.
pub(crate) fn launch(world: &World, request: &ClusterRequest, plan: &Plan) {
    let mut subnets: BTreeMap<String, (String, u32)> = BTreeMap::new();
    for subnet in &world.subnets {
        subnets.insert(
            subnet.id.to_string(),
            (subnet.zone.to_string(), subnet.free_addresses.unwrap()),
        );
    }
    for subnet in &request.planned_subnets {
        let size = 1 << (32 - subnet.range.split_once('/').unwrap().1.parse::<u32>().unwrap());
        subnets.insert(subnet.name.clone(), (subnet.zone.clone(), size - 5));
    }
    for node_pool in &plan.node_pools {
        let each = addresses_at_start(world, request, node_pool.nodes.machine_types[0].as_str());
        for zone in node_pool.zones.iter().cycle().take(node_pool.nodes.min_nodes as usize) {
            let has_room = |id: &&SubnetId| {
                let (at, free) = &subnets[id.as_str()];
                at == zone.as_str() && *free >= each
            };
            let subnet = node_pool.subnets.iter().find(has_room);
            let subnet = subnet.unwrap_or_else(|| panic!("{} runs dry in {zone}", node_pool.name));
            subnets.get_mut(subnet.as_str()).unwrap().1 -= each;
        }
    }
    for pool in &request.pools {
        let parts =
            plan.node_pools.iter().filter(|part| part.pool.as_ref().unwrap().as_str() == pool.name);
        assert_eq!(parts.map(|part| part.nodes.min_nodes).sum::<u32>(), pool.nodes.min_nodes);
    }
    if let Some((_, length)) = request.pod_network.range.split_once('/') {
        let nodes: u32 = plan.node_pools.iter().map(|node_pool| node_pool.nodes.min_nodes).sum();
        assert!(
            nodes * 256 <= 1 << (32 - length.parse::<u32>().unwrap()),
            "the pods' range runs dry"
        );
    }
}

/// Whether some choice and order of `count` zones holds the nodes. `most` is what each zone holds.
pub(crate) fn some_order_holds(most: &[u32], count: usize, nodes: u32) -> bool {
    fn search(most: &[u32], order: &[usize], count: usize, nodes: u32) -> bool {
        if order.len() == count {
            let dealt =
                |zone| order.iter().cycle().take(nodes as usize).filter(|at| *at == zone).count();
            return order.iter().all(|zone| dealt(zone).max(1) <= most[*zone] as usize);
        }
        let mut others = (0..most.len()).filter(|zone| !order.contains(zone));
        others.any(|zone| search(most, &[order, &[zone]].concat(), count, nodes))
    }
    search(most, &[], count, nodes)
}
