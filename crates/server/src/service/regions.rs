//! FindRegions.

use futures::{StreamExt, stream};
use tokio::time::Instant;
use zoneplan_core::{Budget, Call, Cluster, ClusterRequest, Region, Verdict, Violations, limits};
use zoneplan_provider::{Account, AccountSelector, Error, ErrorKind};

use super::cost::{CpuCost, Work};
use super::validated::account_to_log;
use super::{Address, Deadline, Failure, Providers, region_names, requests, responses};
use crate::api;

const REGIONS_AT_ONCE: usize = 16;
/// The most problems, and notices, for each region. With all, an answer could exceed what a client accepts.
const MOST_SHOWN: usize = 20;

impl Providers {
    pub(crate) async fn find_regions(
        &self,
        request: api::FindRegionsRequest,
        deadline: Deadline,
    ) -> Result<api::FindRegionsResponse, Failure> {
        let mut violations = Violations::default();
        let mut regions: Vec<Region> = Vec::new();
        for (index, text) in
            violations.at_most("regions", &request.regions, limits::REGIONS).iter().enumerate()
        {
            let text = region_names::real(&request.provider, text.clone());
            let region = violations.parse(format_args!("regions[{index}]"), &text);
            regions.extend(region.filter(|region| !regions.contains(region)));
        }
        let pools = requests::pools(request.pools, &mut violations);
        let platform = requests::platform(request.platform, &mut violations);
        // The pools are validated once, and each region then takes the place of this one.
        let pools = ClusterRequest { region: "any".into(), pools, platform, ..Default::default() };
        let cost = CpuCost::of_cluster(&pools).times(REGIONS_AT_ONCE);
        let (provider, account) = (&*request.provider, &*request.account);
        let address = Address { provider, region: "", account, unnamed: AccountSelector::Any };
        let validate = |settings: &_| Cluster::new(pools, Call::Validate, settings);
        let (provider, selector, pools) =
            cost.run(|| self.admit(address, violations, validate)).await?;

        let search = Search { pools, regions, deadline, cost };
        let mut account = provider.backend.account(&selector, deadline.stale_after).await?;
        let regions = search.run(&mut account).await?;
        let fitting = regions.iter().filter(|region| region.fit() == api::Fit::Yes).count();
        tracing::info!(
            provider = provider.name,
            account = account_to_log(&account),
            asked = regions.len(),
            fitting,
            "Searched regions."
        );
        Ok(api::FindRegionsResponse { regions })
    }
}

type RegionAnswer = (Region, Result<api::RegionFit, Error>);

struct Search {
    pools: Cluster,
    regions: Vec<Region>,
    deadline: Deadline,
    cost: CpuCost,
}

impl Search {
    async fn run(&self, account: &mut Account<'_>) -> Result<Vec<api::RegionFit>, Error> {
        let answers = loop {
            let answers = self.ask_all(account).await?;
            // One region may refuse an account that has not opted in to it. If no other answers, the account is broken.
            let errors: Option<Vec<&Error>> =
                answers.iter().map(|(_, answer)| answer.as_ref().err()).collect();
            let telling = |error: &&Error| {
                (error.kind == ErrorKind::Rejected, error.kind != ErrorKind::UnknownRegion)
            };
            let Some(error) = errors.into_iter().flatten().rev().max_by_key(telling) else {
                account.keep();
                break answers;
            };
            match account.replace(error.clone()).await {
                Ok(()) if self.deadline.give_up_at.is_none_or(|end| Instant::now() < end) => {}
                Err(error) if error.kind == ErrorKind::Rejected => return Err(error),
                _ => break answers,
            }
        };
        let unknown = |error: Error| api::RegionFit {
            fit: api::Fit::Unknown.into(),
            error: error.message,
            ..Default::default()
        };
        Ok(answers
            .into_iter()
            .map(|(region, answer)| api::RegionFit {
                region: region.to_string(),
                ..answer.unwrap_or_else(unknown)
            })
            .collect())
    }

    async fn ask_all(&self, account: &mut Account<'_>) -> Result<Vec<RegionAnswer>, Error> {
        let mut regions = self.regions.clone();
        if regions.is_empty() {
            regions = account.regions().await?;
            regions.sort();
        }
        // Unordered, so that a region that hangs does not keep the later ones from starting.
        let account = &*account;
        let asked =
            stream::iter(regions.into_iter().enumerate()).map(|(index, region)| async move {
                (index, self.fit(account, &region).await, region)
            });
        let mut answers: Vec<_> = asked.buffer_unordered(REGIONS_AT_ONCE).collect().await;
        answers.sort_by_key(|(index, ..)| *index);
        Ok(answers.into_iter().map(|(_, answer, region)| (region, answer)).collect())
    }

    async fn fit(&self, account: &Account<'_>, region: &Region) -> Result<api::RegionFit, Error> {
        let prepare = || {
            let cluster = self.pools.clone().in_region(region.clone());
            (cluster.needs(), cluster)
        };
        let (needs, cluster) = self.cost.run(prepare).await;
        let lookup = account.try_facts(&needs);
        let gathered = match self.deadline.give_up_at {
            Some(give_up_at) => tokio::time::timeout_at(give_up_at, lookup)
                .await
                .map_err(|_| Error::failed("the region did not answer before the deadline"))?,
            None => lookup.await,
        }?;
        // Each region has a budget of its own, so that it gets the answer of ValidatePools.
        let (work, facts) = (Work::new(self.cost), gathered.facts.clone());
        let judge = move |budget: &Budget| {
            cluster
                .validate(&facts, budget)
                .map(|found| cluster.advise(found, &needs, &facts, budget))
        };
        let Verdict { problems, notices, .. } = work.run(judge).await.map_err(Error::failed)?;
        Ok(api::RegionFit {
            fit: if problems.is_empty() { api::Fit::Yes } else { api::Fit::No }.into(),
            problem_count: responses::capped(problems.len()),
            problems: problems.into_iter().take(MOST_SHOWN).map(responses::problem).collect(),
            notices: notices.into_iter().take(MOST_SHOWN).map(responses::notice).collect(),
            source: Some(responses::source(account.origin(), &gathered)),
            ..Default::default()
        })
    }
}
