//! Whether the subnets have room for a node pool in other zones, proved by checking it there.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::trials::edited;
use crate::findings::{Edit, Finding, ProblemKind, Rule};
use crate::judge::judge;
use crate::names::{Name, ZoneName};
use crate::resolve::{Resolved, resolve};
use crate::state::State;

/// Each rule about subnets that is broken, with where and for which node pool.
type Shortfalls = BTreeSet<(Option<ZoneName>, Option<Name>, Rule)>;

pub(super) struct RoomTrials<'a> {
    resolved: &'a Resolved<'a>,
    /// The moves that have been accepted so far, and what they leave.
    accepted: Vec<Edit>,
    shortfalls: Option<Shortfalls>,
}

pub(super) enum Outcome {
    Fits,
    /// Some node pool would be left without addresses, in these zones as far as that can be told.
    Full(Vec<ZoneName>),
    /// The request's budget is spent.
    NotTried,
}

impl<'a> RoomTrials<'a> {
    pub(super) fn new(resolved: &'a Resolved<'a>) -> Self {
        Self { resolved, accepted: Vec::new(), shortfalls: None }
    }

    /// Accepts a move if it adds no shortfall, to its node pool or to any other.
    pub(super) fn try_move(&mut self, edits: &[Edit]) -> Outcome {
        if self.resolved.network.known.is_empty() {
            return Outcome::Fits;
        }
        if self.shortfalls.is_none() {
            self.shortfalls = self.shortfalls_after(&[]);
        }
        let Some((old, new)) = self.shortfalls.as_ref().zip(self.shortfalls_after(edits)) else {
            return Outcome::NotTried;
        };
        if !new.is_subset(old) {
            return Outcome::Full(
                new.difference(old).flat_map(|(zone, ..)| zone.clone()).collect(),
            );
        }
        self.accepted.extend_from_slice(edits);
        self.shortfalls = Some(new);
        Outcome::Fits
    }

    fn shortfalls_after(&self, edits: &[Edit]) -> Option<Shortfalls> {
        let Resolved { requested, facts, budget, .. } = *self.resolved;
        let edits = [&self.accepted, edits].concat();
        let mut trial = edited(Some(requested).filter(|_| budget.has_room())?, budget, &edits)?;
        Arc::make_mut(&mut trial.request).ignore_quotas = true;
        // Even where the cluster may be running, a node pool that moves needs room for all its nodes.
        trial.revise(|_, node_pool, _| node_pool.state = State::New).ok()?;
        // Which zones have subnets is known without a trial, and may be about to change.
        let is_about_room = |problem: &Finding| {
            problem.problem() == Some(ProblemKind::BadSubnet)
                && problem.rule != Rule::ZoneWithoutSubnet
        };
        let places = |Finding { zones, node_pool, rule, .. }| {
            let nowhere = Vec::is_empty(&zones).then_some(None);
            let zones = zones.into_iter().map(Some).chain(nowhere);
            zones.map(move |zone| (zone, Option::clone(&node_pool), rule))
        };
        let problems =
            resolve(&trial, facts, budget, |trial| Ok(judge(trial)?.1.verdict.problems)).ok()?;
        Some(problems.into_iter().filter(is_about_room).flat_map(places).collect())
    }
}
