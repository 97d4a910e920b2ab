//! The Azure provider of zoneplan: Resource SKUs and locations, as one subscription sees them.

mod cloud;
mod identity;
mod skus;
mod subscription;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use async_trait::async_trait;
use cloud::Cloud;
use zoneplan_core::Conventions;
use zoneplan_provider::{Credentials, Error, Plugin, Provider, Settings, clouds};

const SUBSCRIPTION_ID: &str = "subscriptionId";
const TENANT_ID: &str = "tenantId";
const CLIENT_ID: &str = "clientId";
const FEDERATED_TOKEN_FILE: &str = "federatedTokenFile";
const CLIENT_CONFIGURATION: &str = "clientConfiguration";
const ENDPOINT: &str = "endpoint";
const AUTHORITY_HOST: &str = "authorityHost";

/// The plugin for `azure`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Azure;

#[async_trait]
impl Plugin for Azure {
    fn name(&self) -> &str {
        "azure"
    }

    fn conventions(&self) -> Conventions {
        clouds::conventions(self.name()).unwrap_or_default()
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
        let other_identity = [TENANT_ID, CLIENT_ID, FEDERATED_TOKEN_FILE]
            .into_iter()
            .find(|key| settings.contains_key(*key));
        if let Some(key) = other_identity.filter(|_| has_secret) {
            return Err(format!("{key} and secretDir are two sources of credentials: keep one"));
        }
        Cloud::new(settings).map(drop)
    }

    async fn connect(&self, credentials: &Credentials) -> Result<Arc<dyn Provider>, Error> {
        let cloud = Cloud::new(&credentials.settings).map_err(Error::rejected)?;
        let id = identity::subscription_id(credentials)?;
        let tokens = identity::token_source(credentials, &cloud)?;
        Ok(Arc::new(subscription::Subscription { cloud, id, tokens }))
    }
}
