//! What the calls about one cluster or document share: validation, facts, and a budget of work.

use std::sync::Arc;

use zoneplan_core::{
    Alternatives, Budget, Cluster, Facts, Needs, Rules, Unread, Verdict, Violations,
};
use zoneplan_provider::{AccountSelector, Error};

use super::cost::{CpuCost, Work};
use super::lookup::Lookup;
use super::{Address, Configured, Deadline, Failure, Providers, requests};
use crate::api;

/// A request whose fields are valid and whose account may be used, with whom to ask about it.
pub(super) struct ValidatedRequest<'a, T> {
    pub(super) valid: Arc<T>,
    pub(super) cost: CpuCost,
    work: Work,
    provider: &'a Configured,
    selector: AccountSelector,
}

/// How a kind of request starts its search for alternatives.
type StartSearch<T> = for<'a> fn(&'a T, &'a Rules, &Verdict) -> Option<Alternatives<'a>>;

impl Providers {
    /// Validates the API's cluster. `violations` are those that its call has found already.
    pub(super) async fn admit_cluster(
        &self,
        mut cluster: api::Cluster,
        unnamed: AccountSelector,
        mut violations: Violations,
    ) -> Result<ValidatedRequest<'_, Cluster>, Failure> {
        let request = requests::cluster(&mut cluster, &mut violations);
        let api::Cluster { provider, region, account, .. } = &cluster;
        let (address, cost) =
            (Address { provider, region, account, unnamed }, CpuCost::of_cluster(&request));
        let validate = move |rules: &_| Cluster::from_request(&request, rules);
        self.admit_request(address, cost, violations, validate).await
    }

    pub(super) async fn admit_request<T>(
        &self,
        address: Address<'_>,
        cost: CpuCost,
        violations: Violations,
        validate: impl FnOnce(&Rules) -> Result<T, Violations>,
    ) -> Result<ValidatedRequest<'_, T>, Failure> {
        let (provider, selector, valid) =
            cost.run(|| self.admit(address, violations, validate)).await?;
        Ok(ValidatedRequest {
            valid: valid.into(),
            cost,
            work: Work::new(cost),
            provider,
            selector,
        })
    }
}

impl<'a, T: Send + Sync + 'static> ValidatedRequest<'a, T> {
    pub(super) async fn look_up(
        &self,
        needs: impl FnOnce(&T) -> Needs,
        deadline: Deadline,
    ) -> Result<(Lookup<'a>, Needs), Failure> {
        let needs = self.cost.run(|| needs(&self.valid)).await;
        Ok((Lookup::new(self.provider, &self.selector, &needs, deadline).await?, needs))
    }

    /// Plans or checks it within its budget.
    pub(super) async fn run<R: Send + 'static>(
        &self,
        job: fn(&T, &Facts, &Budget) -> R,
        lookup: &Lookup<'_>,
    ) -> R {
        let (valid, gathered) = (self.valid.clone(), lookup.gathered.clone());
        self.work.run(move |budget| job(&valid, &gathered.facts, budget)).await
    }

    /// Searches for other machine types with the rest of the budget. If their facts cannot be had,
    /// the findings stay, and say so.
    pub(super) async fn add_alternatives(
        &self,
        start: StartSearch<T>,
        mut verdict: Verdict,
        lookup: &Lookup<'_>,
    ) -> Verdict {
        if verdict.problems.is_empty() && verdict.notices.is_empty() {
            return verdict;
        }
        let rules = &self.provider.rules;
        let needs = || {
            let (search, budget) = (start(&self.valid, rules, &verdict)?, self.work.rest());
            if budget.has_room() {
                return Some(search.needs().clone());
            }
            // The budget is spent, so no cloud is asked. This only notes that nothing was tried.
            search.add_within(&mut verdict, lookup.facts(), &budget);
            None
        };
        let Some(needs) = self.cost.finish(needs).await else { return verdict };
        let search =
            AlternativeSearch { valid: self.valid.clone(), rules: rules.clone(), verdict, start };
        Box::pin(Arc::new(search).run(&self.work, needs, lookup)).await
    }
}

/// It owns all that the search needs, so that any thread can run it.
struct AlternativeSearch<T> {
    valid: Arc<T>,
    rules: Arc<Rules>,
    verdict: Verdict,
    start: StartSearch<T>,
}

impl<T: Send + Sync + 'static> AlternativeSearch<T> {
    async fn run(self: Arc<Self>, work: &Work, needs: Needs, lookup: &Lookup<'_>) -> Verdict {
        let facts = self.clone().facts(work, &needs, lookup).await.unwrap_or_else(|error| {
            lookup.facts().clone().with_catalogue(Err(Unread::Failed(error.message)))
        });
        let add = move |budget: &Budget| {
            let mut verdict = self.verdict.clone();
            if let Some(search) = self.start() {
                search.add_within(&mut verdict, &facts, budget);
            }
            verdict
        };
        work.run(add).await
    }

    /// The region's types, and then any further quotas that the candidates among them draw on.
    async fn facts(
        self: Arc<Self>,
        work: &Work,
        needs: &Needs,
        lookup: &Lookup<'_>,
    ) -> Result<Facts, Error> {
        let facts = lookup.other_facts(needs).await?;
        if facts.quotas().is_err() {
            return Ok(facts);
        }
        let known = facts.clone();
        let further =
            work.run(move |budget| self.start()?.quota_needs_within(&known, &self.verdict, budget));
        match further.await {
            Some(needs) => lookup.other_facts(&needs).await,
            None => Ok(facts),
        }
    }

    fn start(&self) -> Option<Alternatives<'_>> {
        (self.start)(&self.valid, &self.rules, &self.verdict)
    }
}
