//! Zones for a log line, as in `main=a,b,c gpu=c`.

use zoneplan_core::{Discovered, Facts, Needs, NodePool, ZoneName};

pub(super) fn discovered(discovered: &[Discovered]) -> String {
    summary(discovered.iter().map(|entry| (entry.machine_type.as_str(), &*entry.zones)))
}

pub(super) fn node_pools(node_pools: &[NodePool]) -> String {
    summary(node_pools.iter().map(|node_pool| (node_pool.name.as_str(), &*node_pool.zones)))
}

/// Facts may hold more types than the request asked about.
pub(super) fn offered(facts: &Facts, needs: &Needs) -> String {
    let offered = &facts.availability.offered;
    let asked = needs.offerings.iter().filter_map(|name| offered.get_key_value(name));
    summary(asked.map(|(name, zones)| (name.as_str(), &**zones)))
}

fn summary<'a>(entries: impl Iterator<Item = (&'a str, &'a [ZoneName])>) -> String {
    let mut text = String::with_capacity(entries.size_hint().0 * 80);
    for (name, zones) in entries {
        if !text.is_empty() {
            text.push(' ');
        }
        text.push_str(name);
        text.push('=');
        for (index, zone) in zones.iter().enumerate() {
            if index > 0 {
                text.push(',');
            }
            text.push_str(zone.as_str());
        }
    }
    text
}
