//! Asking a cloud with no file to say how, as `--live` does.

use std::collections::BTreeMap;
use std::sync::Arc;

use zoneplan_core::{Name, ProviderSettings};
use zoneplan_provider::{AccountSpec, Plugin, Settings, clouds};

use super::providers::{ProviderSpec, ZoneSource};
use super::report::Report;
use crate::plugins::Plugins;

/// The setting by which a plugin knows that it may use a person's own login.
const DEVELOPER_LOGIN: &str = "developerLogin";

/// Adds each cloud that has a plugin, and that the providers file does not configure.
pub(super) fn add_clouds(specs: &mut Vec<ProviderSpec>, plugins: &Plugins, report: &Report) {
    for plugin in plugins.all() {
        let name = plugin.name();
        match specs.iter().find(|spec| clouds::key(&spec.name) == clouds::key(name)) {
            None => specs.push(discovery(plugin.clone())),
            Some(ProviderSpec { zones: ZoneSource::Discovery(..), .. }) => {}
            Some(_) => report.warn(format_args!(
                "--live does not ask {name}, because the providers file gives it static zones."
            )),
        }
    }
}

/// A provider that asks its cloud, and has no settings but the cloud's conventions.
pub(super) fn discovery(plugin: Arc<dyn Plugin>) -> ProviderSpec {
    ProviderSpec {
        name: plugin.name().to_owned(),
        settings: ProviderSettings::new(plugin.conventions(), Vec::new(), Vec::new()),
        zones: ZoneSource::Discovery(plugin, Settings::new()),
    }
}

/// The one account of a provider for which none is listed.
pub(super) fn default_account(uses_own_login: bool) -> BTreeMap<Name, AccountSpec> {
    let mut account = AccountSpec::default();
    if uses_own_login {
        account.settings.insert(DEVELOPER_LOGIN.to_owned(), "true".to_owned());
    }
    [("default".parse().expect("it is a name"), account)].into()
}
