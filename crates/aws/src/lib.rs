//! The AWS provider of zoneplan: EC2's zones, instance types, quotas and subnets, through the AWS SDK.

mod accelerators;
mod account;
mod clients;
mod errors;
mod identity;
mod instance_type;
mod listing;
mod offerings;
mod profiles;
mod quotas;
mod specifications;
mod subnets;
mod usage;
mod whole_xml;
mod zones;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use clients::HOME_REGION;
use identity::{ENDPOINT, EXTERNAL_ID, PROFILE, ROLE_ARN};
use zoneplan_core::Region;
use zoneplan_provider::{Credentials, Error, Plugin, Provider, Settings, require_one_source, rest};

/// The plugin for `aws`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Aws;

#[async_trait]
impl Plugin for Aws {
    fn name(&self) -> &str {
        "aws"
    }

    fn account_keys(&self) -> &[&str] {
        &[PROFILE, ROLE_ARN, EXTERNAL_ID, ENDPOINT, HOME_REGION]
    }

    fn shared_keys(&self) -> &[&str] {
        &[ENDPOINT, HOME_REGION]
    }

    fn check(&self, settings: &Settings, has_secret: bool) -> Result<(), String> {
        require_one_source(settings, has_secret, &[PROFILE])?;
        match settings.get(ROLE_ARN) {
            Some(arn) if !arn.starts_with("arn:") => {
                return Err(format!("{ROLE_ARN} does not start with \"arn:\""));
            }
            None if settings.contains_key(EXTERNAL_ID) => {
                return Err(format!("{EXTERNAL_ID} needs a {ROLE_ARN}"));
            }
            _ => {}
        }
        if let Some(region) = settings.get(HOME_REGION) {
            region.parse::<Region>().map_err(|error| format!("{HOME_REGION}: {error}"))?;
        }
        settings.get(ENDPOINT).map_or(Ok(()), |url| rest::endpoint(ENDPOINT, url).map(drop))
    }

    fn credential_files(&self, _: &Settings) -> Vec<PathBuf> {
        profiles::files()
    }

    fn credential_revision(&self, settings: &Settings) -> Option<u64> {
        Some(profiles::revision(settings.get(PROFILE).map(String::as_str)))
    }

    async fn connect(&self, credentials: &Credentials) -> Result<Arc<dyn Provider>, Error> {
        Ok(Arc::new(clients::Clients::new(credentials).await?))
    }
}
