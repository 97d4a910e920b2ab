//! An account's project and tokens.

use std::path::PathBuf;
use std::time::Duration;

use google_cloud_auth::credentials::{
    AccessTokenCredentials, Builder, external_account, impersonated, service_account,
};
use serde_json::Value;
use tokio::sync::Mutex;
use zoneplan_provider::rest::DEVELOPER_LOGIN;
use zoneplan_provider::{Credentials, Error, read_text};

// An account's keys.
pub(crate) const PROJECT: &str = "project";
pub(crate) const CREDENTIALS_FILE: &str = "credentialsFile";
pub(crate) const IMPERSONATE: &str = "impersonateServiceAccount";
pub(crate) const UNIVERSE_DOMAIN: &str = "universeDomain";

const TOKEN_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Identity {
    pub(crate) project: String,
    account: Credentials,
    /// Dropped on failure, because the library remembers a refusal for ever.
    tokens: Mutex<Option<AccessTokenCredentials>>,
}

impl Identity {
    pub(crate) async fn new(account: &Credentials) -> Result<Self, Error> {
        let project = match (account.setting(PROJECT), key(account).await?) {
            (Some(project), _) => Some(project.to_owned()),
            (None, Some(key)) => key["project_id"].as_str().map(str::to_owned),
            (None, None) => match std::env::var("GOOGLE_CLOUD_PROJECT").ok() {
                None if account.setting(DEVELOPER_LOGIN).is_some() => developers_project().await,
                project => project,
            },
        };
        let project = project.ok_or_else(|| {
            Error::rejected(format_args!("the account has no {PROJECT}, and neither its key nor GOOGLE_CLOUD_PROJECT gives one"))
        })?;
        Ok(Self { project, account: account.clone(), tokens: Mutex::new(None) })
    }

    pub(crate) async fn token(&self) -> Result<String, Error> {
        let tokens = {
            let mut current = self.tokens.lock().await;
            match &*current {
                Some(tokens) => tokens.clone(),
                None => current.insert(self.build().await?).clone(),
            }
        };
        let error = match tokio::time::timeout(TOKEN_TIMEOUT, tokens.access_token()).await {
            Ok(Ok(token)) => return Ok(token.token),
            Ok(Err(error)) if !error.is_transient() => {
                Error::rejected("Google refused the credentials, or their key is malformed")
            }
            Ok(Err(_)) => Error::failed("Google gave no token"),
            Err(_) => Error::failed("Google gave no token in time"),
        };
        *self.tokens.lock().await = None;
        Err(error)
    }

    async fn build(&self) -> Result<AccessTokenCredentials, Error> {
        macro_rules! build {
            ($builder:expr) => {
                match self.account.setting(UNIVERSE_DOMAIN) {
                    Some(domain) => {
                        $builder.with_universe_domain(domain).build_access_token_credentials()
                    }
                    None => $builder.build_access_token_credentials(),
                }
                // The library's errors quote what they were given.
                .map_err(|_| {
                    Error::rejected("the account's Google credentials are missing or malformed")
                })
            };
        }
        let source = match key(&self.account).await? {
            None => build!(Builder::default()),
            Some(key) => match key["type"].as_str().unwrap_or_default() {
                "service_account" => build!(service_account::Builder::new(key)),
                // The other kinds can name programs to run and URLs to call, and a Secret may be a tenant's.
                _ if self.account.secret.is_some() => {
                    Err(Error::rejected("the account's Secret holds no service account key"))
                }
                "external_account" => build!(external_account::Builder::new(key)),
                "impersonated_service_account" => build!(impersonated::Builder::new(key)),
                _ => Err(Error::rejected(format_args!(
                    "the account's {CREDENTIALS_FILE} is not for a service account"
                ))),
            },
        }?;
        match self.account.setting(IMPERSONATE) {
            Some(target) => build!(
                impersonated::Builder::from_source_credentials(source.into())
                    .with_target_principal(target)
            ),
            None => Ok(source),
        }
    }
}

/// The project that `gcloud` is told to use, or else that of the Application Default Credentials.
async fn developers_project() -> Option<String> {
    if let Ok(project) = std::env::var("CLOUDSDK_CORE_PROJECT") {
        return Some(project);
    }
    let well_known = ".config/gcloud/application_default_credentials.json";
    let path = std::env::var_os("GOOGLE_APPLICATION_CREDENTIALS").map(PathBuf::from);
    let path = path.or_else(|| Some(std::env::home_dir()?.join(well_known)))?;
    let key: Value = serde_json::from_str(&read_text(path).await.ok()?).ok()?;
    key["project_id"].as_str().or(key["quota_project_id"].as_str()).map(str::to_owned)
}

/// The account's own credentials as JSON. Unset, it has the Application Default Credentials.
async fn key(account: &Credentials) -> Result<Option<Value>, Error> {
    let text = match (&account.secret, account.setting(CREDENTIALS_FILE)) {
        (Some(secret), _) => secret.require("serviceaccount.json")?.to_owned(),
        (None, Some(path)) => read_text(path).await.map_err(|error| {
            Error::rejected(format_args!(
                "the account's {CREDENTIALS_FILE} cannot be read: {error}"
            ))
        })?,
        (None, None) => return Ok(None),
    };
    let key = serde_json::from_str(&text);
    key.map(Some).map_err(|_| Error::rejected("the account's Google credentials are not JSON"))
}
