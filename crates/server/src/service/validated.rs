//! What the calls about one region share: validation, an account's facts, and a budget of work.

use std::sync::Arc;

use zoneplan_core::{Budget, Facts, Needs, ProviderSettings, Violations};
use zoneplan_provider::{Account, Error, Gathered, Origin};

use super::cost::{CpuCost, Work};
use super::{Address, Configured, Deadline, Failure, Providers, responses};
use crate::api;

/// A request whose fields are valid and whose account may be used, with the facts that it gave.
pub(super) struct ValidatedRequest<'a, T> {
    pub(super) valid: Arc<T>,
    pub(super) needs: Needs,
    pub(super) work: Work,
    pub(super) provider: &'a Configured,
    pub(super) account: Account<'a>,
    /// Shared with work on other threads.
    pub(super) gathered: Arc<Gathered>,
}

impl Providers {
    /// Admits a request, and gathers what `validate` says that it needs. `violations` are those
    /// that its call has found already.
    pub(super) async fn look_up<T>(
        &self,
        address: Address<'_>,
        cost: CpuCost,
        violations: Violations,
        validate: impl FnOnce(&Arc<ProviderSettings>) -> Result<(Needs, T), Violations>,
        deadline: Deadline,
    ) -> Result<ValidatedRequest<'_, T>, Failure> {
        // A cluster is large, and each layer would copy it on its way out.
        let shared =
            |settings: &_| validate(settings).map(|(needs, valid)| (needs, Arc::new(valid)));
        let (provider, selector, (needs, valid)) =
            cost.run(|| self.admit(address, violations, shared)).await?;
        let work = Work::new(cost);
        let mut account = provider.backend.account(&selector, deadline.stale_after).await?;
        let gathered = Arc::new(account.facts(&needs).await?);
        Ok(ValidatedRequest { valid, needs, work, provider, account, gathered })
    }
}

impl<T: Send + Sync + 'static> ValidatedRequest<'_, T> {
    /// Replaces the facts with those of greater needs, from the same account.
    pub(super) async fn widen(&mut self, needs: &Needs) -> Result<(), Error> {
        self.gathered = Arc::new(self.account.facts(needs).await?);
        Ok(())
    }

    pub(super) fn facts(&self) -> &Facts {
        &self.gathered.facts
    }

    pub(super) fn source(&self) -> api::Source {
        responses::source(self.account.origin(), &self.gathered)
    }

    /// Plans or checks it within its budget.
    pub(super) async fn run<R: Send + 'static>(&self, job: fn(&T, &Facts, &Budget) -> R) -> R {
        let (valid, gathered) = (self.valid.clone(), self.gathered.clone());
        self.work.run(move |budget| job(&valid, &gathered.facts, budget)).await
    }
}

/// Never put it in an answer: a borrowed account may be another tenant's.
pub(super) fn account_to_log<'a>(account: &'a Account<'_>) -> Option<&'a str> {
    match account.origin() {
        Origin::Account(name) | Origin::Borrowed(name) => Some(name.as_str()),
        Origin::Static | Origin::Snapshot => None,
    }
}

/// Logs at INFO, with the cluster and whose facts were used.
macro_rules! log_cluster {
    ($id:expr, $request:expr, $($rest:tt)*) => {
        tracing::info!(
            cluster = $id,
            provider = $request.provider.name,
            region = $request.needs.region.as_str(),
            account = super::validated::account_to_log(&$request.account),
            stale = $request.gathered.stale,
            $($rest)*
        )
    };
}
pub(super) use log_cluster;
