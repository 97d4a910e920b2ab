//! Adds up what a cluster's node pools need of each quota.
//!
//! They fit if each new node has a type that every quota has room for. They fail only with a
//! [`Proof`] that there is no such choice. Any other claim is undecided.

use std::collections::BTreeSet;

use super::claims::Claim;
use super::draws::Amounts;
use super::proof::Proof;
use crate::capacity::Bound;

/// The needs of all claims, at one of their two counts.
pub(super) struct Ledger<'a> {
    pub(super) totals: Totals<'a>,
    pub(super) bookings: Vec<Booking<'a>>,
    /// Claims that fit alone, and may or may not fit beside others that have other choices.
    pub(super) undecided: BTreeSet<usize>,
}

/// One claim's part of a ledger.
pub(super) struct Booking<'a> {
    pub(super) claim: &'a Claim<'a>,
    /// The one of its two credits that is counted.
    pub(super) credit: &'a Amounts,
    /// What its nodes take, before its credit.
    taken: Amounts,
}

/// What a request adds to each quota, beside what each has free.
#[derive(Clone)]
pub(super) struct Totals<'a> {
    free: &'a [u64],
    pub(super) needed: Vec<u64>,
}

impl<'a> Ledger<'a> {
    pub(super) fn at_min(free: &'a [u64], bookings: impl Iterator<Item = Booking<'a>>) -> Self {
        let mut ledger = Self::without_choices(free, bookings.collect(), Bound::Min);
        let mut proof = Proof::new(&ledger);
        ledger.choose(Bound::Min, |_, claim| proof.rules_out(claim));
        ledger
    }

    /// The same claims at their maximum. A shortfall there is a notice, and needs no proof.
    pub(super) fn at_max(&self) -> Self {
        let bookings = self.bookings.iter().map(|one| Booking::new(one.claim, one.credit));
        let mut ledger = Self::without_choices(self.totals.free, bookings.collect(), Bound::Max);
        ledger.choose(Bound::Max, |position, _| !self.undecided.contains(&position));
        ledger
    }

    pub(super) fn fits(&self) -> bool {
        self.undecided.is_empty() && !(0..self.totals.free.len()).any(|at| self.totals.exceeds(at))
    }

    fn without_choices(free: &'a [u64], mut bookings: Vec<Booking<'a>>, bound: Bound) -> Self {
        let mut totals = Totals { free, needed: vec![0; free.len()] };
        for booking in &mut bookings {
            if let [only] = &booking.claim.draws.choices[..] {
                totals.book(booking, only, booking.claim.nodes(bound));
            }
        }
        Self { totals, bookings, undecided: BTreeSet::new() }
    }

    /// Gives the claims that have a choice what the others leave, those with the least choice first.
    fn choose(&mut self, bound: Bound, mut is_refused: impl FnMut(usize, &Claim<'_>) -> bool) {
        let Self { totals, bookings, .. } = self;
        let choices = |position: &usize| bookings[*position].claim.draws.choices.len();
        let mut in_turn = Vec::from_iter((0..bookings.len()).filter(|at| choices(at) > 1));
        in_turn.sort_by_key(choices);
        let mut undecided = Vec::new();
        for position in in_turn {
            let booking = &mut bookings[position];
            let rest = totals.fill(booking, booking.claim.nodes(bound), |_| true);
            if rest > 0 && is_refused(position, booking.claim) {
                totals.force(booking, rest);
            } else if rest > 0 {
                undecided.push((position, rest));
            }
        }

        // The limit to ask for must also hold those that might have fitted.
        loop {
            let is_affected = |(position, _): &mut (usize, u64)| {
                bookings[*position].claim.draws.most.quotas().any(|quota| totals.exceeds(quota))
            };
            let affected: Vec<_> = undecided.extract_if(.., is_affected).collect();
            if affected.is_empty() {
                break;
            }
            for (position, rest) in affected {
                totals.force(&mut bookings[position], rest);
            }
        }
        self.undecided = undecided.into_iter().map(|(position, _)| position).collect();
    }
}

impl<'a> Booking<'a> {
    pub(super) fn new(claim: &'a Claim<'a>, credit: &'a Amounts) -> Self {
        Self { claim, credit, taken: Amounts::default() }
    }

    /// What it adds to a quota.
    pub(super) fn need(&self, quota: usize) -> u64 {
        self.taken.of(quota).saturating_sub(self.credit.of(quota))
    }

    fn unused_credit(&self, quota: usize) -> u64 {
        self.credit.of(quota).saturating_sub(self.taken.of(quota))
    }
}

impl Totals<'_> {
    /// A request that needs nothing more fits even an account that is over its limit.
    pub(super) fn exceeds(&self, quota: usize) -> bool {
        self.needed[quota] > self.free[quota]
    }

    pub(super) fn left(&self, quota: usize) -> u64 {
        self.free[quota].saturating_sub(self.needed[quota])
    }

    /// The totals while an upgrade adds a claim's surge. The nodes that it replaces still run.
    pub(super) fn with_surge(&self, claim: &Claim<'_>) -> Self {
        let (mut totals, no_credit) = (self.clone(), Amounts::default());
        let mut booking = Booking::new(claim, &no_credit);
        let rest = totals.fill(&mut booking, claim.surge.into(), |_| true);
        totals.force(&mut booking, rest);
        totals
    }

    /// Books nodes as the smallest types that fit the quotas that it `heeds`, and gives the rest.
    fn fill(&mut self, to: &mut Booking<'_>, mut nodes: u64, heeds: impl Fn(usize) -> bool) -> u64 {
        for choice in &to.claim.draws.choices {
            let room = |quota| self.left(quota).saturating_add(to.unused_credit(quota));
            let heeded = choice.iter().filter(|(quota, _)| heeds(*quota));
            let fitting = heeded.map(|(quota, amount)| room(quota) / amount).fold(nodes, u64::min);
            self.book(to, choice, fitting);
            nodes -= fitting;
        }
        nodes
    }

    /// Books nodes that do not fit. A family is blamed only if no other has room for them.
    fn force(&mut self, to: &mut Booking<'_>, nodes: u64) {
        let draws = &to.claim.draws;
        let rest = self.fill(to, nodes, |quota| draws.least.of(quota) == 0);
        self.book(to, &draws.choices[0], rest);
    }

    /// Adds nodes to a booking. They use up its credit first.
    fn book(&mut self, to: &mut Booking<'_>, each: &Amounts, nodes: u64) {
        for (quota, amount) in each.iter().filter(|_| nodes > 0) {
            let wanted = nodes.saturating_mul(amount);
            let added = wanted.saturating_sub(to.unused_credit(quota));
            self.needed[quota] = self.needed[quota].saturating_add(added);
            to.taken.add(quota, wanted);
        }
    }
}
