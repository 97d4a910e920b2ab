//! The Azure provider of zoneplan: Resource SKUs, locations and usages, as one subscription sees them.

mod accelerators;
mod az_login;
mod cloud;
mod downloads;
mod identity;
mod locations;
mod manager;
mod quotas;
mod skus;
mod specification;
mod subnets;
mod subscription;
#[cfg(test)]
mod tests;
mod tokens;

use std::sync::Arc;

use async_trait::async_trait;
use cloud::{AUTHORITY_HOST, CLIENT_CONFIGURATION, Cloud, ENDPOINT};
use identity::{CLIENT_ID, FEDERATED_TOKEN_FILE, Identity, SUBSCRIPTION_ID, TENANT_ID};
use manager::Manager;
use subscription::Subscription;
use zoneplan_provider::{Credentials, Error, Plugin, Provider, Settings, require_one_source};

/// The plugin for `azure`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Azure;

#[async_trait]
impl Plugin for Azure {
    fn name(&self) -> &str {
        "azure"
    }

    fn account_keys(&self) -> &[&str] {
        &[
            SUBSCRIPTION_ID,
            TENANT_ID,
            CLIENT_ID,
            FEDERATED_TOKEN_FILE,
            CLIENT_CONFIGURATION,
            ENDPOINT,
            AUTHORITY_HOST,
        ]
    }

    fn shared_keys(&self) -> &[&str] {
        &[CLIENT_CONFIGURATION, ENDPOINT, AUTHORITY_HOST]
    }

    fn check(&self, settings: &Settings, has_secret: bool) -> Result<(), String> {
        require_one_source(settings, has_secret, &[TENANT_ID, CLIENT_ID, FEDERATED_TOKEN_FILE])?;
        Cloud::candidates(settings).map(drop)
    }

    async fn connect(&self, credentials: &Credentials) -> Result<Arc<dyn Provider>, Error> {
        let clouds = Cloud::candidates(&credentials.settings).map_err(Error::rejected)?;
        let identity = Identity::new(credentials).await?;
        let managers = clouds.into_iter().map(|cloud| {
            let tokens = identity.tokens(&cloud)?;
            Ok(Manager { cloud, subscription: identity.subscription.clone(), tokens })
        });
        Ok(Arc::new(Subscription::new(managers.collect::<Result<_, Error>>()?)))
    }
}
