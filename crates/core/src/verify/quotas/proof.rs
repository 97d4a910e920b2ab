//! Shows that pools of several types cannot fit, whichever types they launch.

use std::collections::BTreeMap;

use super::claims::Claim;
use super::draws::Amounts;
use super::ledger::{Booking, Ledger, Totals};
use crate::capacity::Bound;

/// How many choices are weighed in all. A claim that is not ruled out by then stays undecided.
const MOST_CHOICES: usize = 50_000;

pub(super) struct Proof<'a> {
    /// With only the claims that have no choice.
    totals: Totals<'a>,
    /// The others, by their choices: their nodes, and their credit.
    groups: BTreeMap<&'a [Amounts], (u64, Amounts)>,
    /// The sets of quotas that have been weighed, and whether each is too small.
    weighed: BTreeMap<Vec<usize>, bool>,
    choices_left: usize,
}

impl<'a> Proof<'a> {
    pub(super) fn new(ledger: &Ledger<'a>) -> Self {
        let mut groups: BTreeMap<&[Amounts], (u64, Amounts)> = BTreeMap::new();
        let open = ledger.bookings.iter().filter(|one| one.claim.draws.choices.len() > 1);
        for Booking { claim, credit, .. } in open {
            let (nodes, sum) = groups.entry(&claim.draws.choices).or_default();
            *nodes += claim.nodes(Bound::Min);
            credit.iter().for_each(|(quota, amount)| sum.add(quota, amount));
        }
        let totals = ledger.totals.clone();
        Self { totals, groups, weighed: BTreeMap::new(), choices_left: MOST_CHOICES }
    }

    /// Whether the quotas that this claim draws on are certain to be too small.
    pub(super) fn rules_out(&mut self, claim: &Claim<'_>) -> bool {
        let (draws, (nodes, credit)) = (&claim.draws, &self.groups[&claim.draws.choices[..]]);
        let rooms = draws.choices.iter().map(|choice| self.room(choice, credit));
        if rooms.fold(0, u64::saturating_add) < *nodes {
            return true;
        }
        let mut chosen: Vec<usize> = draws.choices.iter().flat_map(Amounts::quotas).collect();
        chosen.retain(|quota| draws.least.of(*quota) == 0);
        chosen.sort_unstable();
        chosen.dedup();
        let shared = draws.least.quotas().map(|quota| vec![quota]);
        shared.chain([chosen]).any(|quotas| self.is_too_small(quotas))
    }

    /// Whether all groups need more than these quotas have together, even if each group had the
    /// account to itself and spared them as far as it could.
    fn is_too_small(&mut self, quotas: Vec<usize>) -> bool {
        if let Some(known) =
            self.weighed.get(&quotas).or((self.choices_left == 0).then_some(&false))
        {
            return *known;
        }
        let share = |amounts: &Amounts| -> u128 {
            let counted = amounts.iter().filter(|(quota, _)| quotas.binary_search(quota).is_ok());
            counted.map(|(_, amount)| u128::from(amount)).sum()
        };
        let mut least = 0;
        for (choices, (nodes, credit)) in &self.groups {
            let mut cheapest_first: Vec<(u128, u64)> =
                choices.iter().map(|choice| (share(choice), self.room(choice, credit))).collect();
            cheapest_first.sort_unstable();
            let (mut rest, mut cost) = (*nodes, 0);
            for (each, room) in cheapest_first {
                cost += each * u128::from(rest.min(room));
                rest = rest.saturating_sub(room);
            }
            least += cost.saturating_sub(share(credit));
            self.choices_left = self.choices_left.saturating_sub(choices.len());
        }
        let left: u128 = quotas.iter().map(|&quota| u128::from(self.totals.left(quota))).sum();
        *self.weighed.entry(quotas).or_insert(least > left)
    }

    /// How many nodes of one choice fit, if no other claim takes anything.
    fn room(&self, choice: &Amounts, credit: &Amounts) -> u64 {
        let room =
            |(quota, amount)| self.totals.left(quota).saturating_add(credit.of(quota)) / amount;
        choice.iter().map(room).fold(u64::MAX, u64::min)
    }
}
