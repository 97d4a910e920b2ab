//! The providers that are served, as one load of the files gave them.

use std::collections::BTreeMap;
use std::sync::Arc;

use zoneplan_core::{Conventions, Name, ProviderSettings, Violations};
use zoneplan_provider::{AccountSelector, Backend, clouds};

use super::access::{Callers, Grant};
use super::failure::Failure;
use crate::plugins::Plugins;

pub(crate) struct Configured {
    pub(crate) name: String,
    pub(crate) settings: Arc<ProviderSettings>,
    pub(crate) backend: Backend,
}

#[derive(Clone)]
pub(crate) struct Providers {
    providers: BTreeMap<String, Arc<Configured>>,
    pub(crate) plugins: Plugins,
    pub(crate) callers: Option<Arc<Callers>>,
    /// Unset where every account may be used: with no `callers`, and on the command line.
    grant: Option<Grant>,
}

/// The fields by which a request says whom to ask.
pub(crate) struct Address<'a> {
    pub(crate) provider: &'a str,
    pub(crate) region: &'a str,
    pub(crate) account: &'a str,
    /// What a blank account means.
    pub(crate) unnamed: AccountSelector,
}

impl Providers {
    pub(crate) fn new(plugins: Plugins) -> Self {
        Self { providers: BTreeMap::new(), plugins, callers: None, grant: None }
    }

    /// The same, for a caller whose certificate has these names.
    pub(crate) fn for_caller(self: Arc<Self>, names: &[String]) -> Arc<Self> {
        match &self.callers {
            Some(callers) => {
                Arc::new(Self { grant: Some(callers.grant(names)), ..(*self).clone() })
            }
            None => self,
        }
    }

    pub(crate) fn add(&mut self, provider: Configured) {
        self.providers.insert(clouds::key(&provider.name), Arc::new(provider));
    }

    pub(crate) fn get(&self, provider: &str) -> Option<&Configured> {
        let exact = self.providers.get(provider);
        exact.or_else(|| self.providers.get(&clouds::key(provider))).map(Arc::as_ref)
    }

    /// A provider's settings. One that is not configured has only its cloud's conventions.
    pub(crate) fn settings(&self, provider: &str) -> Arc<ProviderSettings> {
        self.get(provider).map(|known| known.settings.clone()).unwrap_or_else(|| {
            let conventions = self.plugins.conventions(provider).unwrap_or_default();
            ProviderSettings::new(conventions, Vec::new(), Vec::new()).into()
        })
    }

    pub(crate) fn backends(&self) -> impl Iterator<Item = &Backend> {
        self.providers.values().map(|provider| &provider.backend)
    }

    pub(crate) fn only_name(&self) -> Option<&str> {
        let only = self.providers.values().next().filter(|_| self.providers.len() == 1)?;
        Some(&only.name)
    }

    pub(crate) fn names(&self) -> String {
        Vec::from_iter(self.providers.values().map(|provider| &*provider.name)).join(", ")
    }

    /// Validates a whole request, with `check` for what depends on the provider's settings. Every call
    /// gets its account here, so none can use an account that its caller may not.
    pub(super) fn admit<T>(
        &self,
        address: Address<'_>,
        mut violations: Violations,
        check: impl FnOnce(&Arc<ProviderSettings>) -> Result<T, Violations>,
    ) -> Result<(&Configured, AccountSelector, T), Failure> {
        let account: Option<Name> = violations.optional("account", address.account);
        let is_misspelt = account.is_none() && !address.account.trim().is_empty();
        let selector = account.map_or(
            if is_misspelt { AccountSelector::Any } else { address.unnamed },
            AccountSelector::Named,
        );
        let Some(provider) = self.get(address.provider) else {
            self.refuse_provider(address.provider, &mut violations);
            // The rest is validated under the most lenient settings, so that no false fault is listed.
            let lenient = Conventions {
                non_zonal_pools: true,
                efa: true,
                ebs_optimization: true,
                system_pools: true,
                ..Conventions::default()
            };
            let settings = ProviderSettings::new(lenient, Vec::new(), Vec::new());
            violations.absorb(check(&settings.into()));
            return Err(violations.into());
        };
        // Access is checked first, so that no error tells a caller whether an account exists.
        let selector = match &self.grant {
            Some(grant) => grant.narrow(&provider.backend, selector)?,
            None => selector,
        };

        let checked = violations.absorb(check(&provider.settings));
        match violations.finish(checked) {
            Ok(checked) => Ok((provider, selector, checked)),
            Err(mut violations) => {
                let error =
                    provider.backend.known_error(address.region.parse().ok().as_ref(), &selector);
                if let Some(Failure::Invalid(more)) = error.map(Failure::from) {
                    violations.absorb::<()>(Err(more));
                }
                Err(violations.into())
            }
        }
    }

    pub(super) fn refuse_provider(&self, provider: &str, violations: &mut Violations) {
        if let Some(name) = violations.parse::<Name>("provider", provider) {
            let others = if self.providers.is_empty() {
                String::new()
            } else {
                format!("; there is {}", self.names())
            };
            let next_step = match self.plugins.get(provider) {
                Some(_) => {
                    "To ask it, give it `zonesDiscovery: true` in the providers file, or pass --live"
                }
                None => "List its regions and zones in the providers file",
            };
            violations
                .add("provider", format_args!("{name:?} is not configured{others}. {next_step}"));
        }
    }
}
