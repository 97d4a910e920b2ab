//! Adds up what a cluster's node pools need of each quota.
//!
//! They fit if each new node has a type that every quota has room for. They fail only with a
//! [`Proof`] that there is no such choice. Any other claim is undecided.

use std::collections::BTreeSet;

use super::claims::Claim;
use super::draws::{Amounts, Draws};
use super::proof::Proof;
use crate::capacity::Bound;

/// Which of a claim's two credits is counted.
pub(super) type Credit = for<'c, 'a> fn(&'c Claim<'a>) -> &'c Amounts;

/// The needs of all claims, at one of their two counts.
pub(super) struct Ledger<'a> {
    pub(super) totals: Totals<'a>,
    /// What each claim's nodes take, before its credit.
    taken: Vec<Amounts>,
    claims: &'a [Claim<'a>],
    credit: Credit,
    /// Claims that fit alone, and may or may not fit beside others that have other choices.
    pub(super) undecided: BTreeSet<usize>,
}

/// What a request adds to each quota, beside what each has free.
#[derive(Clone)]
pub(super) struct Totals<'a> {
    free: &'a [u64],
    needed: Vec<u64>,
}

impl<'a> Ledger<'a> {
    pub(super) fn at_min(free: &'a [u64], claims: &'a [Claim<'a>], credit: Credit) -> Self {
        let mut ledger = Self::without_choices(free, claims, credit, Bound::Min);
        let mut proof = Proof::new(ledger.totals.clone(), claims, credit);
        ledger.choose(Bound::Min, |position| proof.rules_out(&claims[position]));
        ledger
    }

    /// The same claims at their maximum. A shortfall there is a notice, and needs no proof.
    pub(super) fn at_max(&self) -> Self {
        let mut ledger =
            Self::without_choices(self.totals.free, self.claims, self.credit, Bound::Max);
        ledger.choose(Bound::Max, |position| !self.undecided.contains(&position));
        ledger
    }

    pub(super) fn fits(&self) -> bool {
        self.undecided.is_empty() && !(0..self.totals.free.len()).any(|at| self.totals.exceeds(at))
    }

    /// Each claim that adds to a quota, with what it adds.
    pub(super) fn needs_of(&self, quota: usize) -> impl Iterator<Item = (&'a Claim<'a>, u64)> {
        let needs = self.claims.iter().zip(&self.taken).map(move |(claim, taken)| {
            (claim, taken.of(quota).saturating_sub((self.credit)(claim).of(quota)))
        });
        needs.filter(|(_, need)| *need > 0)
    }

    fn without_choices(
        free: &'a [u64],
        claims: &'a [Claim<'a>],
        credit: Credit,
        bound: Bound,
    ) -> Self {
        let mut totals = Totals { free, needed: vec![0; free.len()] };
        let mut taken = vec![Amounts::default(); claims.len()];
        for (claim, taken) in claims.iter().zip(&mut taken) {
            if let [only] = &claim.draws.choices[..] {
                totals.book(only, claim.nodes(bound), credit(claim), taken);
            }
        }
        Self { totals, taken, claims, credit, undecided: BTreeSet::new() }
    }

    /// Gives the claims that have a choice what the others leave, those with the least choice first.
    fn choose(&mut self, bound: Bound, mut is_refused: impl FnMut(usize) -> bool) {
        let choices = |position: &usize| self.claims[*position].draws.choices.len();
        let mut in_turn: Vec<usize> = (0..self.claims.len()).filter(|at| choices(at) > 1).collect();
        in_turn.sort_by_key(choices);
        let mut undecided = Vec::new();
        for position in in_turn {
            let (claim, taken) = (&self.claims[position], &mut self.taken[position]);
            let credit = (self.credit)(claim);
            let rest = self.totals.fill(&claim.draws, claim.nodes(bound), credit, taken, |_| true);
            if rest > 0 && is_refused(position) {
                self.totals.force(&claim.draws, rest, credit, taken);
            } else if rest > 0 {
                undecided.push((position, rest));
            }
        }

        // The limit to ask for must also hold those that might have fitted.
        loop {
            let is_affected = |(position, _): &mut (usize, u64)| {
                self.claims[*position].draws.most.quotas().any(|quota| self.totals.exceeds(quota))
            };
            let affected: Vec<_> = undecided.extract_if(.., is_affected).collect();
            if affected.is_empty() {
                break;
            }
            for (position, rest) in affected {
                let (claim, taken) = (&self.claims[position], &mut self.taken[position]);
                self.totals.force(&claim.draws, rest, (self.credit)(claim), taken);
            }
        }
        self.undecided = undecided.into_iter().map(|(position, _)| position).collect();
    }
}

impl Totals<'_> {
    pub(super) fn needed(&self, quota: usize) -> u64 {
        self.needed[quota]
    }

    /// A request that needs nothing more fits even an account that is over its limit.
    pub(super) fn exceeds(&self, quota: usize) -> bool {
        self.needed[quota] > self.free[quota]
    }

    pub(super) fn left(&self, quota: usize) -> u64 {
        self.free[quota].saturating_sub(self.needed[quota])
    }

    /// The totals while an upgrade adds a claim's surge. The nodes that it replaces still run.
    pub(super) fn with_surge(&self, claim: &Claim<'_>) -> Self {
        let (mut totals, no_credit, mut taken) =
            (self.clone(), Amounts::default(), Amounts::default());
        let rest = totals.fill(&claim.draws, claim.surge.into(), &no_credit, &mut taken, |_| true);
        totals.force(&claim.draws, rest, &no_credit, &mut taken);
        totals
    }

    /// Books nodes as the smallest types that fit the quotas that are `heeded`, and gives the rest.
    fn fill(
        &mut self,
        draws: &Draws,
        mut nodes: u64,
        credit: &Amounts,
        taken: &mut Amounts,
        is_heeded: impl Fn(usize) -> bool,
    ) -> u64 {
        for choice in &draws.choices {
            let room =
                choice.iter().filter(|(quota, _)| is_heeded(*quota)).map(|(quota, amount)| {
                    let unused = credit.of(quota).saturating_sub(taken.of(quota));
                    self.left(quota).saturating_add(unused) / amount
                });
            let fitting = room.fold(nodes, u64::min);
            self.book(choice, fitting, credit, taken);
            nodes -= fitting;
        }
        nodes
    }

    /// Books nodes that do not fit. A family is blamed only if no other has room for them.
    fn force(&mut self, draws: &Draws, nodes: u64, credit: &Amounts, taken: &mut Amounts) {
        let rest = self.fill(draws, nodes, credit, taken, |quota| draws.least.of(quota) == 0);
        self.book(&draws.choices[0], rest, credit, taken);
    }

    /// Adds nodes to what their claim has `taken`. They use up its credit first.
    fn book(&mut self, each: &Amounts, nodes: u64, credit: &Amounts, taken: &mut Amounts) {
        for (quota, amount) in each.iter().filter(|_| nodes > 0) {
            let unused = credit.of(quota).saturating_sub(taken.of(quota));
            let wanted = nodes.saturating_mul(amount);
            self.needed[quota] = self.needed[quota].saturating_add(wanted.saturating_sub(unused));
            taken.add(quota, wanted);
        }
    }
}
