//! The order in which a cluster prefers zones that are otherwise equal.
//!
//! These hashes decide where new clusters go, and replicas of different releases must agree on
//! them: their test vectors never change.

use sha2::{Digest, Sha256};

use crate::limits;
use crate::names::Name;
use crate::offerings::Zone;
use crate::zone_set::ZoneSet;

/// Ranks of a region's zones for one cluster, hashed only when a choice depends on them.
pub(super) struct Ranks<'a> {
    cluster: &'a str,
    zones: &'a [Zone],
    known: ZoneSet,
    ranks: [u64; limits::ZONES],
}

impl<'a> Ranks<'a> {
    pub(super) fn new(cluster: Option<&'a Name>, zones: &'a [Zone]) -> Self {
        let cluster = cluster.map_or("", Name::as_str);
        Self { cluster, zones, known: ZoneSet::EMPTY, ranks: [0; limits::ZONES] }
    }

    /// The zones in the cluster's order, best first.
    pub(super) fn order(&mut self, zones: ZoneSet) -> Vec<usize> {
        self.sorted(zones, 1)
    }

    /// The best `count` zones in one pool's own order.
    pub(super) fn pick(&mut self, pool: &Name, zones: ZoneSet, count: usize) -> ZoneSet {
        if count == 0 {
            return ZoneSet::EMPTY;
        } else if zones.len() <= count {
            return zones;
        }
        // An odd multiplier shuffles the ranks for the price of one hash, not one for each zone.
        let shuffle = hash(self.cluster, pool.as_str()) | 1;
        self.sorted(zones, shuffle).into_iter().take(count).collect()
    }

    fn sorted(&mut self, zones: ZoneSet, shuffle: u64) -> Vec<usize> {
        for position in (zones - self.known).iter() {
            let zone = &self.zones[position];
            self.ranks[position] =
                hash(self.cluster, zone.id.as_ref().unwrap_or(&zone.name).as_str());
        }
        self.known |= zones;
        let mut order: Vec<usize> = zones.iter().collect();
        order.sort_by_key(|&zone| self.ranks[zone].wrapping_mul(shuffle));
        order
    }
}

/// The first eight bytes of SHA-256 over both parts. No name holds the zero byte between them.
fn hash(cluster: &str, subject: &str) -> u64 {
    let digest =
        Sha256::new().chain_update(cluster).chain_update([0]).chain_update(subject).finalize();
    u64::from_be_bytes(std::array::from_fn(|index| digest[index]))
}

#[cfg(test)]
mod tests;
