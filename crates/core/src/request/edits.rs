//! A request as it would be once a remedy is followed.

use super::input::ClusterRequest;
use crate::field_path::Entry;
use crate::findings::{Edit, List};

impl ClusterRequest {
    /// Makes edits that were found for this request.
    pub fn apply(&mut self, edits: &[Edit]) {
        for Edit { entry, list, values } in edits.iter().cloned() {
            match (entry, list) {
                (Entry::Pool(at), List::MachineTypes) => {
                    self.pools[at].nodes.machine_types = values
                }
                (Entry::Pool(at), List::Zones) => self.pools[at].zones = values,
                (Entry::Pool(_), List::Subnets) => {}
                (Entry::NodePool(at), List::MachineTypes) => {
                    let node_pool = &mut self.existing[at];
                    node_pool.nodes.machine_types = values;
                    node_pool.resolved_machine_types.clear();
                    // Nodes that were seen prove nothing about other types.
                    node_pool.nodes_by_zone = vec![0; node_pool.zones.len()];
                }
                (Entry::NodePool(at), List::Zones) => self.existing[at].zones = values,
                (Entry::NodePool(at), List::Subnets) => self.existing[at].subnets = values,
            }
        }
    }
}
