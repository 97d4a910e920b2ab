//! One account's clients.
//!
//! A client takes about 29 kB, and is made in far less time than a call takes. So each call gets
//! a new one, and only a region's credentials and budget of retries are kept.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use aws_config::SdkConfig;
use aws_config::identity::IdentityCache;
use aws_config::timeout::TimeoutConfig;
use aws_sdk_ec2::config::retry::RetryPartition;
use aws_sdk_ec2::config::{SharedCredentialsProvider, SharedIdentityCache};
use parking_lot::Mutex;
use zoneplan_core::Region;
use zoneplan_provider::{Credentials, Error};

use crate::identity::{CredentialSource, ENDPOINT, Identity};
use crate::whole_xml::WholeXml;

/// The account's key for the region that is asked for the list of regions. It decides the partition.
pub(crate) const HOME_REGION: &str = "homeRegion";

/// An estimate for a [`Regional`] that holds a session token.
pub(crate) const REGIONAL_BYTES: u32 = 4_096;
const DEFAULT_REGION: &str = "us-east-1";
const LONG_PAGE_TIMEOUT: Duration = Duration::from_secs(40);

/// For a call whose page can be megabytes long.
pub(crate) fn long_page_config() -> aws_sdk_ec2::config::Builder {
    let timeouts = TimeoutConfig::builder()
        .operation_attempt_timeout(LONG_PAGE_TIMEOUT)
        .operation_timeout(LONG_PAGE_TIMEOUT);
    aws_sdk_ec2::config::Builder::new().timeout_config(timeouts.build())
}

pub(crate) struct Clients {
    identity: Arc<Identity>,
    /// What is the same in every region.
    config: SdkConfig,
    /// The cache bounds it, through [`forget`](Self::forget).
    by_region: Mutex<HashMap<Region, Regional>>,
}

/// What one region's clients share.
#[derive(Clone)]
struct Regional {
    source: SharedCredentialsProvider,
    credentials: SharedIdentityCache,
    ec2_retries: RetryPartition,
    quota_retries: RetryPartition,
}

impl Clients {
    pub(crate) async fn new(account: &Credentials) -> Result<Self, Error> {
        let identity = Arc::new(Identity::new(account)?);
        let config = identity.load_config(DEFAULT_REGION).await;
        Ok(Self { identity, config, by_region: Mutex::default() })
    }

    pub(crate) fn endpoint(&self) -> Option<&str> {
        self.identity.account.setting(ENDPOINT)
    }

    pub(crate) fn ec2(&self, region: &Region) -> aws_sdk_ec2::Client {
        self.ec2_with(region, self.kept(region))
    }

    /// For a call that is about no region. The cache would not count what it kept, so it keeps nothing.
    pub(crate) fn home_ec2(&self) -> Result<aws_sdk_ec2::Client, Error> {
        let ambient = std::env::var("AWS_REGION").ok();
        let region = self.identity.account.setting(HOME_REGION).or(ambient.as_deref());
        let region = region.unwrap_or(DEFAULT_REGION).parse()?;
        Ok(self.ec2_with(&region, self.regional(&region)))
    }

    pub(crate) fn service_quotas(&self, region: &Region) -> aws_sdk_servicequotas::Client {
        let regional = self.kept(region);
        let config = aws_sdk_servicequotas::config::Builder::from(&self.config(region, &regional))
            .retry_partition(regional.quota_retries);
        aws_sdk_servicequotas::Client::from_conf(config.build())
    }

    pub(crate) fn forget(&self, region: &Region) {
        let mut by_region = self.by_region.lock();
        by_region.remove(region);
        by_region.shrink_to_fit();
    }

    fn ec2_with(&self, region: &Region, regional: Regional) -> aws_sdk_ec2::Client {
        let config = aws_sdk_ec2::config::Builder::from(&self.config(region, &regional))
            .retry_partition(regional.ec2_retries)
            .interceptor(WholeXml);
        aws_sdk_ec2::Client::from_conf(config.build())
    }

    fn config(&self, region: &Region, regional: &Regional) -> SdkConfig {
        (self.config.to_builder())
            .region(aws_config::Region::new(region.to_string()))
            .credentials_provider(regional.source.clone())
            .identity_cache(regional.credentials.clone())
            .build()
    }

    fn kept(&self, region: &Region) -> Regional {
        self.by_region.lock().entry(region.clone()).or_insert_with(|| self.regional(region)).clone()
    }

    fn regional(&self, region: &Region) -> Regional {
        // The default partition is the region's, so one account's failures would spend all others' retries.
        let retries = || RetryPartition::custom("zoneplan").build();
        let source = CredentialSource { identity: self.identity.clone(), region: region.clone() };
        Regional {
            source: SharedCredentialsProvider::new(source),
            credentials: IdentityCache::lazy().build(),
            ec2_retries: retries(),
            quota_retries: retries(),
        }
    }
}
