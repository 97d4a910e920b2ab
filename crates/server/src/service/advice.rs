//! The trials of remedies and the search for other machine types, which follow a verdict.

use std::sync::Arc;

use zoneplan_core::{Budget, Cluster, Facts, Needs, Unread, Verdict};
use zoneplan_provider::Error;

use super::validated::ValidatedRequest;

impl<T: Send + Sync + 'static> ValidatedRequest<'_, T> {
    /// Advises with the rest of the budget. If further facts cannot be had, the findings say so.
    pub(super) async fn advise(&self, cluster: &Arc<Cluster>, verdict: Verdict) -> Verdict {
        if !verdict.has_advice_to_try() {
            return verdict;
        }
        Box::pin(self.try_advice(Arc::new((cluster.clone(), verdict)))).await
    }

    async fn try_advice(&self, judged: Judged) -> Verdict {
        let needs = self.run_on(&judged, Cluster::advice_needs).await;
        let (needs, facts) = match self.advice_facts(&judged, &needs).await {
            Ok(facts) => (needs, facts),
            Err(error) => {
                let catalogue = Err(Unread::Failed(error.message));
                (self.needs.clone(), Facts { catalogue, ..self.facts().clone() })
            }
        };
        let advise = move |cluster: &Cluster, verdict: &Verdict, budget: &Budget| {
            cluster.advise(verdict.clone(), &needs, &facts, budget)
        };
        self.run_on(&judged, advise).await
    }

    /// What the trials need, and then any further quotas that other machine types draw on.
    async fn advice_facts(&self, judged: &Judged, needs: &Needs) -> Result<Facts, Error> {
        if *needs == self.needs {
            return Ok(self.facts().clone());
        }
        let facts = self.other_facts(needs).await?;
        let (needs, known) = (needs.clone(), facts.clone());
        let further = move |cluster: &Cluster, verdict: &Verdict, budget: &Budget| {
            cluster.further_advice_needs(verdict, &needs, &known, budget)
        };
        match self.run_on(judged, further).await {
            Some(needs) => self.other_facts(&needs).await,
            None => Ok(facts),
        }
    }

    async fn other_facts(&self, needs: &Needs) -> Result<Facts, Error> {
        let facts = self.account.try_facts(needs).await?.facts;
        match (self.facts().quotas.as_ref(), facts.quotas.as_ref()) {
            // Without the quotas, a remedy that exceeds one would seem to work.
            (Ok(_), Err(cause)) => Err(Error::failed(cause)),
            _ => Ok(facts),
        }
    }

    async fn run_on<R: Send + 'static>(
        &self,
        judged: &Judged,
        job: impl Fn(&Cluster, &Verdict, &Budget) -> R + Send + Sync + 'static,
    ) -> R {
        let judged = judged.clone();
        self.work.run(move |budget| job(&judged.0, &judged.1, budget)).await
    }
}

/// Shared, so that any thread can work on it.
type Judged = Arc<(Arc<Cluster>, Verdict)>;
