//! Calls to Compute Engine, in one project.

use reqwest::Url;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use zoneplan_provider::rest::{self, Operation};
use zoneplan_provider::{Error, Pages};

use crate::identity::Identity;

pub(crate) struct Compute {
    pub(crate) root: Url,
    pub(crate) identity: Identity,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Page<T> {
    pub(crate) items: Option<T>,
    #[serde(default)]
    pub(crate) unreachables: Vec<String>,
    next_page_token: Option<String>,
    /// Required, so that some other JSON is not taken for an empty list.
    #[serde(rename = "kind")]
    _kind: String,
    /// Only null fits, so a page with an error in it is malformed.
    #[serde(default, rename = "error")]
    _no_error: (),
}

#[derive(Deserialize)]
pub(crate) struct Deprecation {
    state: Option<String>,
}

/// What is merely `DEPRECATED` still works.
pub(crate) fn is_retired(deprecation: Option<&Deprecation>) -> bool {
    matches!(deprecation.and_then(|it| it.state.as_deref()), Some("OBSOLETE" | "DELETED"))
}

impl Compute {
    pub(crate) fn url(&self, path: &[&str]) -> Url {
        rest::url(&self.root, path)
    }

    pub(crate) async fn get<T: DeserializeOwned>(
        &self,
        operation: &Operation,
        url: &Url,
    ) -> Result<T, Error> {
        let answer = operation.get(url, &self.identity.token().await?).await;
        answer.map_err(|error| match error.code.as_deref() {
            // It comes with a 403, and no permission would fix it.
            Some(code @ "accessNotConfigured") => Error::refused(format_args!(
                "{} answered {code}: enable the Compute Engine API, and billing, in the account's project",
                operation.name
            )),
            _ => error,
        })
    }

    pub(crate) async fn each_page<T: DeserializeOwned>(
        &self,
        operation: &Operation,
        first: Url,
        mut take: impl FnMut(Page<T>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut pages = Pages::new(operation.name);
        let mut url = first.clone();
        loop {
            let mut page: Page<T> = self.get(operation, &url).await?;
            let next = page.next_page_token.take();
            take(page)?;
            let Some(next) = pages.next(next).await? else { return Ok(()) };
            url = first.clone();
            url.query_pairs_mut().append_pair("pageToken", &next);
        }
    }
}
