//! The search for other machine types, which follows a refusal or a shortage.

use std::sync::Arc;

use zoneplan_core::{Alternatives, Budget, Cluster, Facts, Needs, Unread, Verdict};
use zoneplan_provider::Error;

use super::validated::ValidatedRequest;

impl<T: Send + Sync + 'static> ValidatedRequest<'_, T> {
    /// Searches with the rest of the budget. If the types' facts cannot be had, the findings stay,
    /// and say so.
    pub(super) async fn add_alternatives(
        &self,
        cluster: &Arc<Cluster>,
        mut verdict: Verdict,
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
            search.add(&mut verdict, self.facts(), &budget);
            None
        };
        let Some(needs) = self.work.cost.finish(needs).await else { return verdict };
        Box::pin(self.search(cluster.clone(), Arc::new(verdict), needs)).await
    }

    /// It owns all that the search needs, so that any thread can run it.
    async fn search(&self, cluster: Arc<Cluster>, verdict: Arc<Verdict>, needs: Needs) -> Verdict {
        let facts = self.search_facts(cluster.clone(), verdict.clone(), &needs).await;
        let facts = facts.unwrap_or_else(|error| Facts {
            catalogue: Err(Unread::Failed(error.message)),
            ..self.facts().clone()
        });
        let add = move |budget: &Budget| {
            let mut advised = Verdict::clone(&verdict);
            if let Some(search) = Alternatives::new(&cluster, &verdict) {
                search.add(&mut advised, &facts, budget);
            }
            advised
        };
        self.work.run(add).await
    }

    /// The region's types, and then any further quotas that the candidates among them draw on.
    async fn search_facts(
        &self,
        cluster: Arc<Cluster>,
        verdict: Arc<Verdict>,
        needs: &Needs,
    ) -> Result<Facts, Error> {
        let facts = self.other_facts(needs).await?;
        if facts.quotas.as_ref().is_err() {
            return Ok(facts);
        }
        let known = facts.clone();
        let further = move |budget: &Budget| {
            Alternatives::new(&cluster, &verdict)?.quota_needs(&verdict, &known, budget)
        };
        match self.work.run(further).await {
            Some(needs) => self.other_facts(&needs).await,
            None => Ok(facts),
        }
    }

    async fn other_facts(&self, needs: &Needs) -> Result<Facts, Error> {
        let facts = self.account.try_facts(needs).await?.facts;
        match (self.facts().quotas.as_ref(), facts.quotas.as_ref()) {
            // Without the quotas, an alternative that exceeds one would seem to work.
            (Ok(_), Err(cause)) => Err(Error::failed(cause)),
            _ => Ok(facts),
        }
    }
}
