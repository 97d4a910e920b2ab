//! Listings of Azure Resource Manager, in one cloud and subscription.

use reqwest::Url;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use zoneplan_provider::rest::{self, Operation};
use zoneplan_provider::{Error, Pages};

use crate::cloud::Cloud;
use crate::tokens::Tokens;

pub(crate) struct Manager {
    pub(crate) cloud: Cloud,
    pub(crate) subscription: String,
    pub(crate) tokens: Tokens,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page<T> {
    value: Vec<T>,
    next_link: Option<String>,
    /// Only null fits, so a page with an error in it is malformed.
    #[serde(default, rename = "error")]
    _no_error: (),
}

impl Manager {
    pub(crate) fn url(&self, path: &[&str], api_version: &str) -> Url {
        let path = [&["subscriptions", &self.subscription], path].concat();
        let mut url = rest::url(&self.cloud.endpoint, &path);
        url.query_pairs_mut().append_pair("api-version", api_version);
        url
    }

    /// Holds one page at a time.
    pub(crate) async fn for_each<T: DeserializeOwned>(
        &self,
        operation: &Operation,
        mut url: Url,
        mut take: impl FnMut(T) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let token = self.tokens.get(&self.cloud.scope).await?;
        let mut pages = Pages::new(operation.name);
        loop {
            let page: Page<T> = operation.get(&url, token.token.secret()).await?;
            page.value.into_iter().try_for_each(&mut take)?;
            let Some(link) = pages.next(page.next_link).await? else { return Ok(()) };
            // Only the link's query is followed, so the token goes to no host but the configured one.
            let link = Url::parse(&link)
                .map_err(|_| operation.untrustworthy("gave a malformed nextLink"))?;
            url.set_query(link.query());
        }
    }
}
