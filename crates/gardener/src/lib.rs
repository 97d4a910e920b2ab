//! Gardener's bindings as the accounts of zoneplan.

mod binding;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Once;
use std::time::Duration;

use async_trait::async_trait;
use binding::Kind;
use k8s_openapi::api::core::v1::Secret as KubeSecret;
use kube::api::{Api, DynamicObject, ListParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config, ResourceExt};
use zoneplan_provider::{Directory, DirectoryEntry, Error, Pages, Secret};

const TIMEOUT: Duration = Duration::from_secs(10);
const BINDINGS_IN_A_PAGE: u32 = 500;

/// The bindings of one namespace, each an account of its name.
pub struct Gardener {
    client: Client,
    namespace: String,
    borrow_selector: String,
    denial_logged: Once,
}

impl Gardener {
    /// Prepares a client, without calling the API server. With no kubeconfig, the pod's own
    /// service account is used. `borrow_selector` picks the bindings that may be borrowed.
    pub async fn new(
        kubeconfig: Option<&Path>,
        namespace: &str,
        borrow_selector: &str,
    ) -> Result<Self, Error> {
        if !is_object_name(namespace) {
            return Err(Error::rejected(format_args!(
                "{namespace:?} is not the name of a namespace"
            )));
        }
        // The library's errors can quote the file, and so its token.
        let unusable =
            || Error::rejected("the kubeconfig cannot be read, or has no usable current context");
        let mut config = match kubeconfig {
            Some(path) => {
                let file = Kubeconfig::read_from(path).map_err(|_| unusable())?;
                Config::from_custom_kubeconfig(file, &KubeConfigOptions::default())
                    .await
                    .map_err(|_| unusable())?
            }
            None => Config::incluster().map_err(|_| {
                Error::rejected(
                    "there is no kubeconfig, and this is not a pod with a service account",
                )
            })?,
        };
        // The cache backs off by itself.
        config.default_retry = false;
        let client = Client::try_from(config).map_err(|_| unusable())?;
        Ok(Self {
            client,
            namespace: namespace.to_owned(),
            borrow_selector: borrow_selector.to_owned(),
            denial_logged: Once::new(),
        })
    }

    /// Unset if the API server does not have this kind.
    async fn bindings(
        &self,
        kind: Kind,
        selector: &str,
    ) -> Result<Option<Vec<DynamicObject>>, Error> {
        let api: Api<DynamicObject> =
            Api::namespaced_with(self.client.clone(), &self.namespace, &kind.resource());
        let permission = format!("list {}", kind.resource().plural);
        let mut params = ListParams::default().labels(selector).limit(BINDINGS_IN_A_PAGE);
        let (mut bindings, mut pages) = (Vec::new(), Pages::new("Gardener"));
        loop {
            let Some(page) = call(&permission, api.list(&params)).await? else { return Ok(None) };
            bindings.extend(page.items);
            params.continue_token = pages.next(page.metadata.continue_).await?;
            if params.continue_token.is_none() {
                return Ok(Some(bindings));
            }
        }
    }

    async fn entries(&self, kind: Kind) -> Result<Option<Vec<DirectoryEntry>>, Error> {
        // The API server evaluates the selector, so it means just what it means to kubectl.
        let (all, lent) =
            tokio::try_join!(self.bindings(kind, ""), self.bindings(kind, &self.borrow_selector))?;
        let lent: BTreeSet<String> = lent.iter().flatten().map(ResourceExt::name_any).collect();
        let entries = |binding: &DynamicObject| {
            kind.entries(binding, &self.namespace, lent.contains(&binding.name_any()))
        };
        Ok(all.map(|all| all.iter().flat_map(entries).collect()))
    }
}

#[async_trait]
impl Directory for Gardener {
    async fn list(&self) -> Result<Vec<DirectoryEntry>, Error> {
        // Where a name has both kinds, the first counts: it is the other's successor.
        let (newer, older) =
            tokio::join!(self.entries(Kind::Credentials), self.entries(Kind::Secret));
        let (mut lists, mut denial) = (Vec::new(), None);
        for list in [newer, older] {
            match list {
                Ok(list) => lists.extend(list),
                // A role that was made for the broker lists only one kind.
                Err(error) if error.permission.is_some() => denial = denial.or(Some(error)),
                Err(error) => return Err(error),
            }
        }
        if lists.is_empty() {
            let neither = "the API server has neither kind of Gardener's bindings";
            return Err(denial.unwrap_or_else(|| Error::rejected(neither)));
        }
        if let Some(error) = denial {
            self.denial_logged.call_once(|| {
                tracing::warn!(%error, "Only one kind of Gardener's bindings can be used.");
            });
        }
        Ok(lists.concat())
    }

    async fn secret(&self, reference: &str) -> Result<Secret, Error> {
        let missing =
            || Error::rejected("the Secret that the account's binding refers to does not exist");
        let parts = reference
            .split_once('/')
            .filter(|(namespace, name)| is_object_name(namespace) && is_object_name(name));
        let (namespace, name) = parts.ok_or_else(missing)?;
        let api: Api<KubeSecret> = Api::namespaced(self.client.clone(), namespace);
        let secret = call("get secrets", api.get(name)).await?.ok_or_else(missing)?;
        Ok(Secret::new(secret.data.into_iter().flatten().map(|(key, value)| (key, value.0))))
    }
}

/// Names become parts of a URL's path as they are.
fn is_object_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-.".contains(&byte))
}

/// Unset if the API server says 404. Its own words are left out: they name the tenant's objects.
async fn call<T>(
    permission: &str,
    request: impl Future<Output = kube::Result<T>>,
) -> Result<Option<T>, Error> {
    let status = match tokio::time::timeout(TIMEOUT, request).await {
        Ok(Ok(answer)) => return Ok(Some(answer)),
        Ok(Err(kube::Error::Api(status))) => status,
        Ok(Err(_)) => {
            return Err(Error::failed("Gardener could not be reached, or its answer is malformed"));
        }
        Err(_) => return Err(Error::failed("Gardener timed out")),
    };
    let message = format!("Gardener answered {} to {permission}", status.code);
    match status.code {
        404 => Ok(None),
        400 => Err(Error::rejected(format_args!("{message}: is borrowSelector a label selector?"))),
        401 => Err(Error::rejected(format_args!(
            "{message}: it does not accept zoneplan's kubeconfig"
        ))),
        403 => {
            let mut error = Error::rejected(format_args!(
                "{message}: zoneplan's own user needs that permission"
            ));
            error.permission = Some(permission.to_owned());
            Err(error)
        }
        429 => {
            let seconds = status.details.map(|details| details.retry_after_seconds.into());
            Err(Error::throttled(message, seconds.map(Duration::from_secs)))
        }
        // 410 says that a listing took too long between two pages.
        code @ 300..500 if ![408, 410].contains(&code) => Err(Error::refused(message)),
        _ => Err(Error::failed(message)),
    }
}
