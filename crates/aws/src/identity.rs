//! An account's configuration of the SDK, and where its credentials come from.

use std::fmt;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::sts::AssumeRoleProvider;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, SdkConfig};
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{self, ProvideCredentials, future};
use aws_sdk_ec2::config::SharedHttpClient;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::{Connector, tls};
use aws_smithy_runtime_api::client::http::{
    HttpConnectorSettings, SharedHttpConnector, http_client_fn,
};
use zoneplan_core::Region;
use zoneplan_provider::{Credentials, Error};

// An account's keys.
pub(crate) const PROFILE: &str = "profile";
pub(crate) const ROLE_ARN: &str = "roleArn";
pub(crate) const EXTERNAL_ID: &str = "externalId";
pub(crate) const ENDPOINT: &str = "endpoint";

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(5);
const OPERATION_TIMEOUT: Duration = Duration::from_secs(12);

/// One pool of connections and one set of root certificates for all accounts.
static HTTP: LazyLock<SharedHttpClient> = LazyLock::new(|| {
    let connector = Connector::builder()
        .connector_settings(
            HttpConnectorSettings::builder().connect_timeout(CONNECT_TIMEOUT).build(),
        )
        .proxy_config(ProxyConfig::from_env())
        .tls_provider(tls::Provider::Rustls(tls::rustls_provider::CryptoMode::AwsLc))
        .build();
    let connector = SharedHttpConnector::new(connector);
    http_client_fn(move |_, _| connector.clone())
});

/// Gets a region's credentials whenever the last ones expire. The SDK's own sources each hold a
/// client, so they are made only for that moment.
pub(crate) struct CredentialSource {
    pub(crate) identity: Arc<Identity>,
    pub(crate) region: Region,
}

impl fmt::Debug for CredentialSource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("CredentialSource").finish_non_exhaustive()
    }
}

impl ProvideCredentials for CredentialSource {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        future::ProvideCredentials::new(self.identity.credentials(&self.region))
    }
}

/// Who the account is.
pub(crate) struct Identity {
    pub(crate) account: Credentials,
    keys: Option<aws_credential_types::Credentials>,
}

impl Identity {
    pub(crate) fn new(account: &Credentials) -> Result<Self, Error> {
        let keys = account.secret.as_ref().map(|secret| {
            let (id, key) = (secret.require("accessKeyID")?, secret.require("secretAccessKey")?);
            let session = secret.get("sessionToken").map(str::to_owned);
            Ok::<_, Error>(aws_credential_types::Credentials::new(
                id, key, session, None, "zoneplan",
            ))
        });
        Ok(Self { account: account.clone(), keys: keys.transpose()? })
    }

    async fn credentials(&self, region: &Region) -> provider::Result {
        let arn = self.account.setting(ROLE_ARN);
        if let (Some(keys), None) = (&self.keys, arn) {
            return Ok(keys.clone());
        }
        let config = self.load_config(region.as_str()).await;
        let Some(arn) = arn else {
            let source = config.credentials_provider();
            return source
                .ok_or_else(CredentialsError::not_loaded_no_source)?
                .provide_credentials()
                .await;
        };
        // STS is asked in the same region, because opt-in regions refuse the global endpoint's tokens.
        let mut role = AssumeRoleProvider::builder(arn).session_name("zoneplan").configure(&config);
        if let Some(id) = self.account.setting(EXTERNAL_ID) {
            role = role.external_id(id);
        }
        role.build().await.provide_credentials().await
    }

    pub(crate) async fn load_config(&self, region: &str) -> SdkConfig {
        let region = aws_config::Region::new(region.to_owned());
        let timeouts = TimeoutConfig::builder()
            .operation_attempt_timeout(ATTEMPT_TIMEOUT)
            .operation_timeout(OPERATION_TIMEOUT);
        let mut loader = aws_config::defaults(BehaviorVersion::latest())
            .region(region.clone())
            .http_client(HTTP.clone())
            .timeout_config(timeouts.build())
            .retry_config(
                RetryConfig::standard()
                    .with_max_attempts(3)
                    .with_initial_backoff(Duration::from_millis(100)),
            );
        if let Some(endpoint) = self.account.setting(ENDPOINT) {
            loader = loader.endpoint_url(endpoint);
        }
        if let Some(keys) = &self.keys {
            loader = loader.credentials_provider(keys.clone());
        } else if let Some(profile) = self.account.setting(PROFILE) {
            // The default chain would prefer the environment's keys, which are another account's.
            let context = ProviderConfig::without_region()
                .with_region(Some(region))
                .with_http_client(HTTP.clone());
            let provider =
                ProfileFileCredentialsProvider::builder().configure(&context).profile_name(profile);
            loader = loader.profile_name(profile).credentials_provider(provider.build());
        }
        loader.load().await
    }
}
