//! An account's subscription, and how it signs in.

use std::sync::Arc;

use azure_core::cloud::CustomConfiguration;
use azure_core::credentials::TokenCredential;
use azure_core::http::{ClientOptions, RetryOptions, Transport};
use azure_identity::{
    AzureCliCredential, AzureCliCredentialOptions, ClientAssertionCredentialOptions,
    ClientSecretCredential, ClientSecretCredentialOptions, ManagedIdentityCredential,
    ManagedIdentityCredentialOptions, UserAssignedId, WorkloadIdentityCredential,
    WorkloadIdentityCredentialOptions,
};
use zoneplan_provider::rest::DEVELOPER_LOGIN;
use zoneplan_provider::{Credentials, Error};

use crate::az_login;
use crate::cloud::Cloud;
use crate::tokens::{HTTP, Issuer, Tokens};

// An account's keys.
pub(crate) const SUBSCRIPTION_ID: &str = "subscriptionId";
pub(crate) const TENANT_ID: &str = "tenantId";
pub(crate) const CLIENT_ID: &str = "clientId";
pub(crate) const FEDERATED_TOKEN_FILE: &str = "federatedTokenFile";

pub(crate) struct Identity<'a> {
    pub(crate) subscription: String,
    account: &'a Credentials,
    has_az_login: bool,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl<'a> Identity<'a> {
    pub(crate) async fn new(account: &'a Credentials) -> Result<Self, Error> {
        let is_developer = account.setting(DEVELOPER_LOGIN).is_some();
        let signed_in = if is_developer { az_login::default_subscription().await } else { None };
        let has_az_login = signed_in.is_some();
        let subscription = match (account.setting(SUBSCRIPTION_ID), &account.secret) {
            (Some(id), _) => id.to_owned(),
            (None, Some(secret)) => secret.require("subscriptionID")?.to_owned(),
            (None, None) => variable("AZURE_SUBSCRIPTION_ID").or(signed_in).ok_or_else(|| {
                let advice = if is_developer { ": run `az login`" } else { "" };
                Error::rejected(format_args!(
                    "the account has no {SUBSCRIPTION_ID}, and AZURE_SUBSCRIPTION_ID is not set{advice}"
                ))
            })?,
        };
        Ok(Self { subscription, account, has_az_login })
    }

    /// A service principal; else workload identity; else a person's `az login`; else managed identity.
    pub(crate) fn tokens(&self, cloud: &Cloud) -> Result<Tokens, Error> {
        let client_options = client_options(cloud);
        let client_id = self.setting(CLIENT_ID, "AZURE_CLIENT_ID");
        if let Some([tenant, client, secret]) = self.service_principal()? {
            let options = ClientSecretCredentialOptions { client_options };
            let source = ClientSecretCredential::new(&tenant, client, secret.into(), Some(options));
            tokens(Issuer::EntraId, "service principal", source)
        } else if let Some(file) = self.setting(FEDERATED_TOKEN_FILE, "AZURE_FEDERATED_TOKEN_FILE")
        {
            let options = WorkloadIdentityCredentialOptions {
                credential_options: ClientAssertionCredentialOptions { client_options },
                client_id,
                tenant_id: self.setting(TENANT_ID, "AZURE_TENANT_ID"),
                token_file_path: Some(file.into()),
            };
            let source = WorkloadIdentityCredential::new(Some(options));
            tokens(Issuer::EntraId, "workload identity", source)
        } else if self.has_az_login {
            let subscription = Some(self.subscription.clone());
            let options = AzureCliCredentialOptions { subscription, ..Default::default() };
            tokens(Issuer::AzureCli, "subscription", AzureCliCredential::new(Some(options)))
        } else {
            let user_assigned_id = client_id.map(UserAssignedId::ClientId);
            let options = ManagedIdentityCredentialOptions { user_assigned_id, client_options };
            let source = ManagedIdentityCredential::new(Some(options));
            tokens(Issuer::ManagedIdentity, "managed identity", source)
        }
    }

    /// The tenant, client and secret of the account's Secret, or else of the environment.
    fn service_principal(&self) -> Result<Option<[String; 3]>, Error> {
        if let Some(secret) = &self.account.secret {
            let [tenant, client, key] =
                ["tenantID", "clientID", "clientSecret"].map(|key| secret.require(key));
            return Ok(Some([tenant?, client?, key?].map(str::to_owned)));
        }
        let is_ambient =
            [CLIENT_ID, FEDERATED_TOKEN_FILE].iter().all(|key| self.account.setting(key).is_none());
        Ok(variable("AZURE_CLIENT_SECRET").filter(|_| is_ambient).map(|secret| {
            let tenant = self.setting(TENANT_ID, "AZURE_TENANT_ID").unwrap_or_default();
            [tenant, variable("AZURE_CLIENT_ID").unwrap_or_default(), secret]
        }))
    }

    fn setting(&self, key: &str, fallback: &str) -> Option<String> {
        self.account.setting(key).map(str::to_owned).or_else(|| variable(fallback))
    }
}

fn client_options(cloud: &Cloud) -> ClientOptions {
    ClientOptions {
        // The cache backs off, and this library would keep a caller waiting for a minute.
        retry: RetryOptions::none(),
        transport: Some(Transport::new(HTTP.clone())),
        cloud: cloud.authority.clone().map(|authority_host| {
            let mut custom = CustomConfiguration::default();
            custom.authority_host = authority_host;
            Arc::new(custom.into())
        }),
        ..ClientOptions::default()
    }
}

fn tokens(
    issuer: Issuer,
    kind: &str,
    source: azure_core::Result<Arc<impl TokenCredential + 'static>>,
) -> Result<Tokens, Error> {
    // The library's errors quote what they were given.
    let source = source.map_err(|_| {
        Error::rejected(format_args!("the account's {kind} is incomplete or malformed"))
    })?;
    Ok(Tokens::new(issuer, source))
}
