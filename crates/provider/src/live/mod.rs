//! One account of a live cloud, behind the cache.

mod facts;
mod gather;
mod machine_types;
mod quotas;
mod regions;
mod subnets;

use std::sync::Arc;

pub use facts::COUNTED_FACTS;
use regions::NewRegions;
use zoneplan_core::{Name, Region, Specifications};

use crate::cache::{Cache, Kind, Pause, Policy, Scope, Source};
use crate::error::{Error, ErrorKind};
use crate::provider::{Capabilities, Provider};

/// Gives the specifications that are known without asking the cloud.
pub(crate) type KnownSpecifications = fn() -> Arc<Specifications>;

/// An account with its credentials of the moment.
pub(crate) struct Client {
    pub(crate) provider: Arc<dyn Provider>,
    capabilities: Capabilities,
    provider_name: String,
    account: Name,
    /// Its name in the cache. An account that comes to have other credentials starts afresh.
    pub(crate) identity: Arc<str>,
    /// The name in the cache of what it shares with other accounts.
    shared_identity: Option<Arc<str>>,
    /// Set if the cloud throttles the account as a whole.
    pause: Option<Pause>,
    new_regions: NewRegions,
    known_specifications: Option<KnownSpecifications>,
    cache: Cache,
}

impl Client {
    /// `credentials` is a digest of the account's settings and secret.
    pub(crate) fn new(
        provider: Arc<dyn Provider>,
        provider_name: &str,
        account: Name,
        credentials: u128,
        known_specifications: Option<KnownSpecifications>,
        cache: Cache,
    ) -> Self {
        let capabilities = provider.capabilities();
        let shared = capabilities.specification_scope.as_ref();
        Self {
            identity: format!("{provider_name} account {credentials:x} {account}").into(),
            shared_identity: shared.map(|scope| format!("{provider_name} shared {scope}").into()),
            pause: capabilities.throttles_whole_account.then(Pause::default),
            provider,
            capabilities,
            provider_name: provider_name.to_owned(),
            account,
            new_regions: NewRegions::default(),
            known_specifications,
            cache,
        }
    }

    fn report(&self, call: &str, region: Option<&Region>, policy: Policy, error: Option<&Error>) {
        let (provider, account, region) =
            (&*self.provider_name, self.account.as_str(), region.map(Region::as_str));
        let kind = match error {
            // No call was made.
            Some(error) if error.kind == ErrorKind::Unsupported => return,
            // An account that lacks an optional permission has good credentials.
            Some(error) if policy.optional && error.is_about_the_call() => {
                Some(ErrorKind::Unsupported)
            }
            error => error.map(|error| error.kind),
        };
        self.cache.observer.called(provider, kind);
        match error {
            None => tracing::debug!(provider, account, region, call, "The cloud answered."),
            Some(error) => {
                tracing::warn!(provider, account, region, call, %error, "A call to the cloud failed.")
            }
        }
    }
}

impl Source for Arc<Client> {
    fn scope(&self) -> Scope {
        Scope::of(self.identity.clone())
    }

    fn common_pause(&self) -> Option<&Pause> {
        self.pause.as_ref()
    }

    fn called(&self, name: &'static str, policy: Policy, error: Option<&Error>) {
        self.report(name, None, policy, error);
    }
}

/// A kind of fact that is asked of a region.
type Regional<K, A> = Kind<RegionClient, K, A>;

/// An account in one region.
#[derive(Clone)]
struct RegionClient {
    client: Arc<Client>,
    region: Region,
}

impl RegionClient {
    fn provider(&self) -> &dyn Provider {
        &*self.client.provider
    }
}

impl Source for RegionClient {
    fn scope(&self) -> Scope {
        Scope { owner: self.client.identity.clone(), region: Some(self.region.clone()) }
    }

    fn shared_scope(&self) -> Option<Scope> {
        let owner = self.client.shared_identity.clone()?;
        Some(Scope { owner, region: Some(self.region.clone()) })
    }

    fn common_pause(&self) -> Option<&Pause> {
        self.client.pause.as_ref()
    }

    fn called(&self, name: &'static str, policy: Policy, error: Option<&Error>) {
        let Client { cache, provider, capabilities, .. } = &*self.client;
        cache.renew_lease(self.scope(), provider, capabilities.bytes_per_region);
        self.client.report(name, Some(&self.region), policy, error);
    }

    fn lost(&self, machine_types: &[String]) {
        const MOST_NAMED: usize = 20;
        tracing::warn!(
            provider = self.client.provider_name,
            account = self.client.account.as_str(),
            region = self.region.as_str(),
            machine_types = machine_types[..machine_types.len().min(MOST_NAMED)].join(" "),
            count = machine_types.len(),
            "Machine types that were offered are now in no zone."
        );
    }
}
