//! The fewest further zones with which every pool gets its number of zones.

use std::cmp::Reverse;

use crate::zone_set::ZoneSet;

/// Up to this many candidates, every subset is considered.
const EXACT_UP_TO: usize = 16;

/// A pool needs `count` of these zones.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Demand {
    pub(crate) zones: ZoneSet,
    pub(crate) count: usize,
}

impl Demand {
    /// What is left of it in a cluster that has `used` anyway.
    pub(super) fn beyond(self, used: ZoneSet) -> Self {
        Self {
            zones: self.zones - used,
            count: self.count.saturating_sub((self.zones & used).len()),
        }
    }

    pub(crate) fn is_met_by(self, chosen: ZoneSet) -> bool {
        (self.zones & chosen).len() >= self.count
    }
}

/// `candidates` holds the zones of all demands, best first; together they meet every demand.
/// Of equally few zones, those with the most `preferred` ones win.
pub(super) fn fewest(
    demands: &[Demand],
    mut candidates: Vec<usize>,
    preferred: ZoneSet,
) -> ZoneSet {
    candidates.sort_by_key(|&zone| !preferred.contains(zone));
    if candidates.len() <= EXACT_UP_TO {
        let others = candidates.iter().filter(|&&zone| !preferred.contains(zone)).count();
        exact(demands, &candidates, others)
    } else {
        greedy(demands, &candidates)
    }
}

/// The steps that [`fewest`] takes at most.
pub(super) fn cost(demands: usize, candidates: usize) -> usize {
    if candidates <= EXACT_UP_TO {
        (demands + 64) * (1 << candidates) / 256 + demands * candidates
    } else {
        demands * candidates * candidates / 8
    }
}

/// Candidates whose subsets fit in one word.
const LOW: usize = u64::BITS.ilog2() as usize;

/// For each of those candidates, the subsets in a word that have it.
const SUBSETS_WITH: [u64; LOW] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

/// Keeps a bit for each subset of the candidates, and lets each demand strike out 64 at a time.
/// The cost is 1,024 steps a demand at most, whatever the offerings.
/// The last `others` of the candidates are not preferred.
fn exact(demands: &[Demand], candidates: &[usize], others: usize) -> ZoneSet {
    // The best candidate is the highest bit, so that of two equal subsets the larger number wins.
    let bits = || candidates.iter().rev().enumerate();
    let subsets = 1_usize << candidates.len();
    let mut feasible = vec![u64::MAX >> 64_usize.saturating_sub(subsets); subsets.div_ceil(64)];

    for demand in demands {
        let mask = candidates
            .iter()
            .fold(0_usize, |mask, &zone| mask << 1 | usize::from(demand.zones.contains(zone)));
        // The subsets of a word that hold at least so many of the demand's low candidates.
        let mut at_least = [0; EXACT_UP_TO + 1];
        at_least[0] = u64::MAX;
        for bit in (0..LOW).filter(|bit| mask >> bit & 1 == 1) {
            for count in (1..LOW + 1).rev() {
                at_least[count] |= at_least[count - 1] & SUBSETS_WITH[bit];
            }
        }
        for (high, word) in feasible.iter_mut().enumerate().filter(|(_, word)| **word != 0) {
            let met = (high & mask >> LOW).count_ones() as usize;
            *word &= at_least[demand.count.saturating_sub(met)];
        }
    }

    let is_feasible = |subset: &usize| feasible[subset / 64] >> (subset % 64) & 1 == 1;
    let best = (0..subsets).filter(is_feasible).min_by_key(|&subset| {
        (subset.count_ones(), Reverse(((subset >> others).count_ones(), subset)))
    });
    let best = best.unwrap_or(subsets - 1);
    bits().filter(|(bit, _)| best >> bit & 1 == 1).map(|(_, &zone)| zone).collect()
}

/// Takes the zone that helps the most pools until all are served, then drops what is not needed.
fn greedy(demands: &[Demand], candidates: &[usize]) -> ZoneSet {
    let mut chosen = ZoneSet::EMPTY;
    let mut unmet = demands.to_vec();
    loop {
        unmet.retain(|demand| !demand.is_met_by(chosen));
        let helps = |zone: usize| unmet.iter().filter(|demand| demand.zones.contains(zone)).count();
        let open = candidates.iter().copied().filter(|&zone| !chosen.contains(zone));
        match open.min_by_key(|&zone| Reverse(helps(zone))) {
            Some(zone) if !unmet.is_empty() => chosen |= ZoneSet::only(zone),
            _ => break,
        }
    }
    for &zone in candidates.iter().rev() {
        let without = chosen - ZoneSet::only(zone);
        if without != chosen && demands.iter().all(|demand| demand.is_met_by(without)) {
            chosen = without;
        }
    }
    chosen
}
