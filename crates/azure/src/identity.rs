//! An account's subscription and tokens.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use azure_core::cloud::CustomConfiguration;
use azure_core::credentials::{AccessToken, TokenCredential};
use azure_core::http::{ClientOptions, HttpClient, RetryOptions, Transport, new_http_client};
use azure_identity::{
    ClientAssertionCredentialOptions, ClientSecretCredential, ClientSecretCredentialOptions,
    ManagedIdentityCredential, ManagedIdentityCredentialOptions, UserAssignedId,
    WorkloadIdentityCredential, WorkloadIdentityCredentialOptions,
};
use zoneplan_provider::{Credentials, Error};

use crate::cloud::Cloud;
use crate::{CLIENT_ID, FEDERATED_TOKEN_FILE, SUBSCRIPTION_ID, TENANT_ID};

const TOKEN_TIMEOUT: Duration = Duration::from_secs(10);

/// One pool of connections for all accounts.
static HTTP: LazyLock<Arc<dyn HttpClient>> = LazyLock::new(|| new_http_client(None));

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub(crate) fn subscription_id(account: &Credentials) -> Result<String, Error> {
    match (account.setting(SUBSCRIPTION_ID), &account.secret) {
        (Some(id), _) => Ok(id.to_owned()),
        (None, Some(secret)) => secret.require("subscriptionID").map(str::to_owned),
        (None, None) => variable("AZURE_SUBSCRIPTION_ID").ok_or_else(|| {
            Error::rejected(format_args!(
                "the account has no {SUBSCRIPTION_ID}, and AZURE_SUBSCRIPTION_ID is not set"
            ))
        }),
    }
}

/// The Secret's service principal; else the environment's; else workload identity; else managed identity.
pub(crate) fn token_source(
    account: &Credentials,
    cloud: &Cloud,
) -> Result<Arc<dyn TokenCredential>, Error> {
    let client_options = ClientOptions {
        // The cache backs off, and this library would keep a caller waiting for a minute.
        retry: RetryOptions::none(),
        transport: Some(Transport::new(HTTP.clone())),
        cloud: cloud.authority.clone().map(|authority_host| {
            let mut custom = CustomConfiguration::default();
            custom.authority_host = authority_host;
            Arc::new(custom.into())
        }),
        ..ClientOptions::default()
    };
    let setting = |key: &str, fallback: &str| {
        account.setting(key).map(str::to_owned).or_else(|| variable(fallback))
    };
    let (tenant_id, client_id) =
        (setting(TENANT_ID, "AZURE_TENANT_ID"), setting(CLIENT_ID, "AZURE_CLIENT_ID"));
    let is_ambient =
        account.setting(CLIENT_ID).is_none() && account.setting(FEDERATED_TOKEN_FILE).is_none();
    let principal = match &account.secret {
        Some(secret) => Some(
            [
                secret.require("tenantID")?,
                secret.require("clientID")?,
                secret.require("clientSecret")?,
            ]
            .map(str::to_owned),
        ),
        None => variable("AZURE_CLIENT_SECRET").filter(|_| is_ambient).map(|secret| {
            [tenant_id.clone().unwrap_or_default(), client_id.clone().unwrap_or_default(), secret]
        }),
    };

    // The library's errors quote what they were given.
    let misconfigured = |kind: &'static str| {
        move |_| Error::rejected(format_args!("the account's {kind} is incomplete or malformed"))
    };
    if let Some([tenant, client, secret]) = principal {
        let options = ClientSecretCredentialOptions { client_options };
        Ok(ClientSecretCredential::new(&tenant, client, secret.into(), Some(options))
            .map_err(misconfigured("service principal"))?)
    } else if let Some(file) = setting(FEDERATED_TOKEN_FILE, "AZURE_FEDERATED_TOKEN_FILE") {
        let credential_options = ClientAssertionCredentialOptions { client_options };
        let options = WorkloadIdentityCredentialOptions {
            credential_options,
            client_id,
            tenant_id,
            token_file_path: Some(file.into()),
        };
        Ok(WorkloadIdentityCredential::new(Some(options))
            .map_err(misconfigured("workload identity"))?)
    } else {
        let options = ManagedIdentityCredentialOptions {
            user_assigned_id: client_id.map(UserAssignedId::ClientId),
            client_options,
        };
        Ok(ManagedIdentityCredential::new(Some(options))
            .map_err(misconfigured("managed identity"))?)
    }
}

pub(crate) async fn token(
    source: &dyn TokenCredential,
    cloud: &Cloud,
) -> Result<AccessToken, Error> {
    let answer = tokio::time::timeout(TOKEN_TIMEOUT, source.get_token(&[&cloud.scope], None)).await;
    answer.map_err(|_| Error::failed("Microsoft Entra ID timed out"))?.map_err(|error| {
        let causes =
            std::iter::successors(Some(&error), |error| error.downcast_ref::<azure_core::Error>());
        let status = causes.filter_map(azure_core::Error::http_status).map(u16::from).next();
        match status {
            Some(status @ (400 | 401 | 403)) => Error::rejected(format_args!(
                "Microsoft Entra ID refused the credentials with {status}"
            )),
            Some(429) => Error::throttled("Microsoft Entra ID answered 429", None),
            _ => Error::failed("Microsoft Entra ID gave no token"),
        }
    })
}
