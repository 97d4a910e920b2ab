//! From the operator's files to the providers that are served.

mod accounts;
mod callers;
mod document;
mod files;
mod gardener;
mod live;
mod patterns;
mod providers;
mod reload_guard;
mod report;
pub(crate) mod settings;
pub(crate) mod snapshot;
pub(crate) mod zone_ids;
mod zone_lists;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use accounts::AccountsFile;
use clap::Args;
use clap::builder::BoolishValueParser;
pub(crate) use document::Document;
pub(crate) use files::{Files, digest, read_bounded};
use gardener::KeptGardener;
pub(crate) use patterns::{Patterns, absolute, shown};
use providers::{ProviderSpec, ZoneSource};
use reload_guard::ReloadGuard;
pub(crate) use report::Report;
use zoneplan_core::Name;
use zoneplan_provider::{
    AccountSpec, Accounts, Backend, Cache, CachedDirectory, Plugin, Settings, clouds,
};

use crate::plugins::Plugins;
use crate::service::{Configured, Providers};

/// The flags that say where offerings come from.
#[derive(Clone, Args)]
#[command(next_help_heading = "Offerings")]
pub(crate) struct Sources {
    /// The providers file
    #[arg(long, env = "ZONEPLAN_PROVIDERS", value_name = "FILE")]
    pub(crate) providers: Option<PathBuf>,
    /// The accounts file. Without it, each provider has one account, `default`
    #[arg(long, env = "ZONEPLAN_ACCOUNTS", value_name = "FILE")]
    pub(crate) accounts: Option<PathBuf>,
    /// Recorded offerings, or `builtin`. Repeat it for each provider
    #[arg(long, env = "ZONEPLAN_SNAPSHOT", value_name = "FILE")]
    pub(crate) snapshot: Vec<PathBuf>,
    /// The output of `aws ec2 describe-availability-zones` or `az account list-locations`, so that a snapshot answers in your zone names
    #[arg(long, env = "ZONEPLAN_ZONE_IDS", value_name = "FILE")]
    pub(crate) zone_ids: Vec<PathBuf>,
    /// Ask the clouds with the default credentials. It needs no providers file
    #[arg(long, env = "ZONEPLAN_LIVE", value_parser = BoolishValueParser::new())]
    pub(crate) live: bool,
    /// A default account may use the login of whoever runs the command, such as `az login`.
    #[arg(skip)]
    pub(crate) uses_own_login: bool,
}

impl Sources {
    /// With no other source of offerings, the built-in snapshot answers.
    pub(crate) fn name_no_source(&self) -> bool {
        self.providers.is_none() && self.snapshot.is_empty() && !self.live
    }
}

/// Loads the files, at start and whenever they change. What is cached outlives each load.
pub(crate) struct Loader {
    sources: Sources,
    plugins: Plugins,
    cache: Cache,
    gardener: KeptGardener,
    guard: ReloadGuard,
    /// What the last load read.
    pub(crate) files: Files,
}

impl Loader {
    pub(crate) fn new(sources: Sources, plugins: Plugins, cache: Cache) -> Self {
        let (gardener, guard, files) = Default::default();
        Self { sources, plugins, cache, gardener, guard, files }
    }

    /// Unset if `report` has errors.
    pub(crate) async fn load(&mut self, report: &Report) -> Option<Providers> {
        self.load_checked(report, |_| {}).await
    }

    /// The same, with a last `check` that may add errors. A load that it refuses leaves no trace.
    pub(crate) async fn load_checked(
        &mut self,
        report: &Report,
        check: impl FnOnce(&Providers),
    ) -> Option<Providers> {
        if self.sources.live && !self.sources.snapshot.is_empty() {
            report.error("--live and --snapshot are two sources of offerings: keep one");
        }
        let mut providers = self.load_unrecorded(report).await;
        snapshot::add(&self.sources, &mut providers, &mut self.files, report);
        if report.is_clean() {
            check(&providers);
        }
        report.is_clean().then(|| {
            self.guard.accept();
            providers
        })
    }

    /// The providers that are no snapshots.
    pub(crate) async fn load_unrecorded(&mut self, report: &Report) -> Providers {
        let mut specs = self.read_providers(report);
        if self.sources.live {
            live::add_clouds(&mut specs, &self.plugins, report);
        }
        self.assemble(specs, report).await
    }

    /// One provider, which asks its cloud whatever the providers file says.
    pub(crate) async fn load_live(&mut self, provider: &str, report: &Report) -> Option<Providers> {
        let plugin = self.plugins.get(provider).cloned().ok_or("has no plugin that could ask it");
        let plugin = report.check("--provider", plugin)?;
        let is_live = |spec: &ProviderSpec| {
            clouds::key(&spec.name) == clouds::key(provider)
                && matches!(spec.zones, ZoneSource::Discovery(..))
        };
        let listed = self.read_providers(report).into_iter().find(is_live);
        let spec = listed.unwrap_or_else(|| live::discovery(plugin));
        Some(self.assemble(vec![spec], report).await).filter(|_| report.is_clean())
    }

    fn read_providers(&mut self, report: &Report) -> Vec<ProviderSpec> {
        self.files = Files::default();
        self.guard.begin();
        let document = self.sources.providers.clone().and_then(|path| self.parse(&path, report));
        document.map_or_else(Vec::new, |document| {
            providers::read(document.root(), &self.plugins, report)
        })
    }

    fn read_accounts(&mut self, report: &Report) -> Option<AccountsFile> {
        let path = &self.sources.accounts.clone()?;
        let document = self.parse(path, report)?;
        Some(accounts::read(document.root(), path.parent().unwrap_or(path), &self.plugins))
    }

    fn parse<'r>(&mut self, path: &Path, report: &'r Report) -> Option<Document<'r>> {
        let document = Document::parse(path.display(), self.files.read(path), report)?;
        self.guard.check(path, document.root());
        Some(document)
    }

    async fn assemble(&mut self, specs: Vec<ProviderSpec>, report: &Report) -> Providers {
        let mut file = self.read_accounts(report);
        let gardener = file.as_mut().and_then(|file| file.gardener.take());
        let directory = match gardener.zip(self.sources.accounts.as_deref()) {
            Some((spec, path)) => {
                self.gardener.open(spec, path, self.cache.options(), &mut self.files, report).await
            }
            None => None,
        };

        let mut providers = Providers::new(self.plugins.clone());
        providers.callers = file.as_mut().and_then(|file| file.callers.take()).map(Arc::new);
        for ProviderSpec { name, settings, zones } in specs {
            let backend = match zones {
                ZoneSource::Static(zones) => Backend::Static(Arc::new(zones)),
                ZoneSource::Discovery(plugin, shared) => {
                    let key = clouds::key(&name);
                    let listed = match file.as_mut().map(|file| file.providers.remove(&key)) {
                        Some(Some(listed)) => listed,
                        Some(None) if directory.is_some() || !self.sources.live => BTreeMap::new(),
                        _ => live::default_account(self.sources.uses_own_login),
                    };
                    Backend::Live(Box::new(
                        self.accounts(plugin, listed, shared, directory.clone(), report).await,
                    ))
                }
            };
            providers.add(Configured { name, settings: Arc::new(settings), backend });
        }
        for name in file.iter().flat_map(|file| file.providers.keys()) {
            report.warn(format_args!(
                "The accounts of {name} are not used, because it does not have zonesDiscovery."
            ));
        }
        providers
    }

    async fn accounts(
        &mut self,
        plugin: Arc<dyn Plugin>,
        mut listed: BTreeMap<Name, AccountSpec>,
        shared: Settings,
        directory: Option<Arc<CachedDirectory>>,
        report: &Report,
    ) -> Accounts {
        let provider = plugin.name().to_owned();
        let file = self.sources.accounts.as_deref().unwrap_or(Path::new("")).display();
        if listed.is_empty() && directory.is_none() && report.is_clean() {
            report.error(format_args!("{file}: {provider} has zonesDiscovery but no account: `{provider}: {{default: {{}}}}` gives it the default credentials"));
        }
        for spec in listed.values_mut() {
            spec.settings =
                shared.clone().into_iter().chain(std::mem::take(&mut spec.settings)).collect();
            if spec.secret_dir.is_none() {
                let files = self.files.watch(&plugin.credential_files(&spec.settings));
                spec.revision = plugin.credential_revision(&spec.settings).unwrap_or(files);
            }
        }
        let mut accounts = Accounts::new(plugin, listed, self.cache.clone());
        if let Some(known) = snapshot::known_specifications(&provider) {
            accounts = accounts.with_known_specifications(known);
        }
        let Some(directory) = directory else { return accounts };

        let accounts = accounts.with_directory(directory, shared);
        match accounts.clashes().await {
            Ok(names) => names.iter().for_each(|name| {
                report
                    .error(format_args!("{file}: {provider}.{name}: is also a binding in Gardener"))
            }),
            Err(error) if error.is_transient() => {
                report.warn(format_args!("{file}: gardener: {error}; requests will try again"))
            }
            Err(error) => report.error(format_args!("{file}: gardener: {error}")),
        }
        accounts
    }
}
