//! What the calls about one cluster or document share: validation, facts, and a budget of work.

use std::sync::Arc;

use zoneplan_core::{
    Alternatives, Budget, Call, Cluster, Facts, Needs, ProviderSettings, Unread, Verdict,
    Violations,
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

impl Providers {
    /// Validates the API's cluster. `violations` are those that its call has found already.
    pub(super) async fn admit_cluster(
        &self,
        mut cluster: api::Cluster,
        call: Call,
        mut violations: Violations,
    ) -> Result<ValidatedRequest<'_, Cluster>, Failure> {
        let request = requests::cluster(&mut cluster, &mut violations);
        let api::Cluster { provider, region, account, .. } = &cluster;
        let unnamed = if call == Call::Plan { AccountSelector::Only } else { AccountSelector::Any };
        let (address, cost) =
            (Address { provider, region, account, unnamed }, CpuCost::of_cluster(&request));
        let validate = move |settings: &_| Cluster::new(request, call, settings);
        self.admit_request(address, cost, violations, validate).await
    }

    pub(super) async fn admit_request<T>(
        &self,
        address: Address<'_>,
        cost: CpuCost,
        violations: Violations,
        validate: impl FnOnce(&Arc<ProviderSettings>) -> Result<T, Violations>,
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
        cluster: &Arc<Cluster>,
        mut verdict: Verdict,
        lookup: &Lookup<'_>,
    ) -> Verdict {
        if verdict.findings().next().is_none() {
            return verdict;
        }
        let needs = || {
            let (search, budget) = (Alternatives::new(cluster, &verdict)?, self.work.rest());
            if budget.has_room() {
                return Some(search.needs);
            }
            // The budget is spent, so no cloud is asked. This only notes that nothing was tried.
            search.add(&mut verdict, lookup.facts(), &budget);
            None
        };
        let Some(needs) = self.cost.finish(needs).await else { return verdict };
        let search = AlternativeSearch { cluster: cluster.clone(), verdict };
        Box::pin(Arc::new(search).run(&self.work, needs, lookup)).await
    }
}

/// It owns all that the search needs, so that any thread can run it.
struct AlternativeSearch {
    cluster: Arc<Cluster>,
    verdict: Verdict,
}

impl AlternativeSearch {
    async fn run(self: Arc<Self>, work: &Work, needs: Needs, lookup: &Lookup<'_>) -> Verdict {
        let facts = self.clone().facts(work, &needs, lookup).await.unwrap_or_else(|error| Facts {
            catalogue: Err(Unread::Failed(error.message)),
            ..lookup.facts().clone()
        });
        let add = move |budget: &Budget| {
            let mut verdict = self.verdict.clone();
            if let Some(search) = self.start() {
                search.add(&mut verdict, &facts, budget);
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
        if facts.quotas.as_ref().is_err() {
            return Ok(facts);
        }
        let known = facts.clone();
        let further =
            work.run(move |budget| self.start()?.quota_needs(&self.verdict, &known, budget));
        match further.await {
            Some(needs) => lookup.other_facts(&needs).await,
            None => Ok(facts),
        }
    }

    fn start(&self) -> Option<Alternatives<'_>> {
        Alternatives::new(&self.cluster, &self.verdict)
    }
}
