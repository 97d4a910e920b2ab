//! Which of Azure's clouds an account is in.

use reqwest::Url;
use zoneplan_provider::{Settings, rest};

use crate::{AUTHORITY_HOST, CLIENT_CONFIGURATION, ENDPOINT};

pub(crate) struct Cloud {
    /// The root of Azure Resource Manager.
    pub(crate) endpoint: Url,
    /// Unset, azure_identity goes by `AZURE_AUTHORITY_HOST`, or else the public cloud's.
    pub(crate) authority: Option<String>,
    /// What tokens are asked for. A proxy at `endpoint` does not change it.
    pub(crate) scope: String,
}

impl Cloud {
    pub(crate) fn new(settings: &Settings) -> Result<Self, String> {
        let setting = |key: &str| settings.get(key).map(String::as_str);
        let (manager, authority) = match setting(CLIENT_CONFIGURATION)
            .map(str::to_ascii_lowercase)
            .as_deref()
        {
            None => ("https://management.azure.com", None),
            Some("public") => {
                ("https://management.azure.com", Some("https://login.microsoftonline.com"))
            }
            Some("china") => {
                ("https://management.chinacloudapi.cn", Some("https://login.chinacloudapi.cn"))
            }
            Some("usgov") => {
                ("https://management.usgovcloudapi.net", Some("https://login.microsoftonline.us"))
            }
            Some(_) => return Err(format!("{CLIENT_CONFIGURATION} is not public, china or usgov")),
        };
        let authority = setting(AUTHORITY_HOST).or(authority);
        if authority.is_some_and(|host| {
            !rest::endpoint(AUTHORITY_HOST, host).is_ok_and(|url| url.scheme() == "https")
        }) {
            return Err(format!("{AUTHORITY_HOST} is not an https URL"));
        }
        Ok(Self {
            endpoint: rest::endpoint(ENDPOINT, setting(ENDPOINT).unwrap_or(manager))?,
            authority: authority.map(str::to_owned),
            scope: format!("{manager}/.default"),
        })
    }
}
