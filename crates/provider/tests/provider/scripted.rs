//! A cloud that does as a test tells it, for rules that need a clock to be moved.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::time::Instant;
use zoneplan_core::{
    Accelerators, Draw, MachineType, Needs, Node, Offered, Quota, QuotaRules, QuotaTable, Region,
    SelectedSubnets, Specification, Specifications, Subnet, SubnetId, SubnetSelector, Zone, Zones,
};
use zoneplan_provider::*;

pub(crate) const LATENCY: Duration = Duration::from_millis(100);
pub(crate) const SECOND: Duration = Duration::from_secs(1);
pub(crate) const TTL: Duration = Duration::from_hours(1);

#[derive(Default)]
pub(crate) struct Script {
    /// When, for which key, and which types.
    pub(crate) calls: Vec<(Instant, String, Vec<String>)>,
    /// The operation, key and region of every call.
    log: Vec<[String; 3]>,
    /// By key, region, operation or machine type; "" is for all.
    pub(crate) errors: BTreeMap<String, Error>,
    pub(crate) hangs: Option<String>,
    pub(crate) slow: Option<(&'static str, Duration)>,
    pub(crate) panics: bool,
    pub(crate) lists_everything: bool,
    pub(crate) throttles_whole_account: bool,
    /// How many pages follow the first of each listing of offerings.
    pub(crate) further_pages: usize,
    pub(crate) zone_is_down: bool,
    pub(crate) offers_nothing: bool,
    pub(crate) bytes_per_region: u32,
    /// The key and region of each thing that an account keeps.
    pub(crate) kept: BTreeSet<[String; 2]>,
}

#[derive(Clone, Default)]
pub(crate) struct Scripted {
    pub(crate) script: Arc<Mutex<Script>>,
    key: String,
}

impl Scripted {
    pub(crate) fn accounts(&self, names: &[&str], cache: &Cache) -> Accounts {
        let listed = names.iter().map(|name| {
            let mut spec = AccountSpec::default();
            spec.settings.insert("key".into(), name.to_string());
            (name.parse().unwrap(), spec)
        });
        Accounts::new(Arc::new(self.clone()), listed.collect(), cache.clone())
    }

    pub(crate) fn backend(&self, names: &[&str]) -> Backend {
        Backend::Live(Box::new(self.accounts(names, &cache(|_| ()))))
    }

    pub(crate) fn fail(&self, scope: &str, kind: ErrorKind) {
        self.fail_with(scope, Error::new(kind, "scripted"));
    }

    pub(crate) fn fail_with(&self, scope: &str, error: Error) {
        self.script.lock().errors.insert(scope.into(), error);
    }

    pub(crate) fn hang(&self, scope: &str) {
        self.script.lock().hangs = Some(scope.into());
    }

    pub(crate) fn asked(&self) -> Vec<String> {
        self.script.lock().calls.iter().map(|(_, _, types)| types.join(" ")).collect()
    }

    /// How many calls there were of this operation, with this key, or to this region.
    pub(crate) fn count(&self, scope: &str) -> usize {
        self.script.lock().log.iter().filter(|call| call.iter().any(|part| part == scope)).count()
    }

    async fn answer(&self, operation: &str, region: &str, types: &[String]) -> Result<(), Error> {
        let call = [operation, &self.key, region];
        let scopes: Vec<&str> =
            [""].into_iter().chain(call).chain(types.iter().map(String::as_str)).collect();
        let latency = {
            let mut script = self.script.lock();
            script.kept.insert([self.key.clone(), region.into()]);
            script.log.push(call.map(String::from));
            match (&script.hangs, script.slow) {
                (Some(scope), _) if scopes.contains(&scope.as_str()) => Duration::from_hours(100),
                (_, Some((scope, latency))) if scopes.contains(&scope) => latency,
                _ => LATENCY,
            }
        };
        tokio::time::sleep(latency).await;
        let script = self.script.lock();
        assert!(!script.panics, "scripted panic");
        scopes.iter().find_map(|scope| script.errors.get(*scope)).cloned().map_or(Ok(()), Err)
    }
}

/// All that a cache has told its host.
#[derive(Default)]
pub(crate) struct Observed {
    pub(crate) failures: Mutex<Vec<ErrorKind>>,
    pub(crate) unread: Mutex<Vec<&'static str>>,
}

impl Observer for Observed {
    fn called(&self, _provider: &str, error: Option<ErrorKind>) {
        self.failures.lock().extend(error);
    }

    fn unread(&self, _provider: &str, fact: &'static str) {
        self.unread.lock().push(fact);
    }
}

/// A cloud with the accounts `one` and `two`.
pub(crate) fn observed() -> (Scripted, Backend, Arc<Observed>) {
    let (cloud, observed) = (Scripted::default(), Arc::new(Observed::default()));
    let cache = Cache::new(CacheOptions::default(), observed.clone());
    let backend = Backend::Live(Box::new(cloud.accounts(&["one", "two"], &cache)));
    (cloud, backend, observed)
}

pub(crate) fn types(names: &str) -> Vec<MachineType> {
    names.split_whitespace().map(|name| name.parse().unwrap()).collect()
}

pub(crate) fn needs(region: &str, offerings: &str) -> Needs {
    Needs::new(region.parse().unwrap(), types(offerings))
}

pub(crate) fn cache(change: impl FnOnce(&mut CacheOptions)) -> Cache {
    let mut options = CacheOptions::default();
    change(&mut options);
    Cache::new(options, Arc::new(()))
}

pub(crate) fn named(name: &str) -> AccountSelector {
    AccountSelector::Named(name.parse().unwrap())
}

pub(crate) async fn ask(
    backend: &Backend,
    selector: &AccountSelector,
    region: &str,
    names: &str,
) -> Result<(Gathered, Origin), Error> {
    let mut account = backend.account(selector, None).await?;
    Ok((account.facts(&needs(region, names)).await?, account.origin().clone()))
}

#[async_trait]
impl Plugin for Scripted {
    fn name(&self) -> &str {
        "scripted"
    }

    async fn connect(&self, credentials: &Credentials) -> Result<Arc<dyn Provider>, Error> {
        let key = match &credentials.secret {
            Some(secret) => secret.require("key")?,
            None => &credentials.settings["key"],
        };
        Ok(Arc::new(Self { script: self.script.clone(), key: key.into() }))
    }
}

/// Every region has the types `a` to `e`. Only the south has `f`.
fn offered(region: &Region) -> Offered {
    let names = types(if region.as_str() == "south" { "a b c d e f" } else { "a b c d e" });
    names.into_iter().map(|name| (name, ["z".parse().unwrap()].into())).collect()
}

#[async_trait]
impl Provider for Scripted {
    async fn regions(&self) -> Result<Vec<Region>, Error> {
        self.answer("regions", "", &[]).await?;
        Ok(vec!["north".parse()?, "south".parse()?])
    }

    async fn zones(&self, region: &Region) -> Result<Zones, Error> {
        self.answer("zones", region.as_str(), &[]).await?;
        let mut zone = Zone::new("z".parse()?);
        zone.unavailable = self.script.lock().zone_is_down;
        Ok(Zones::new([zone])?)
    }

    async fn offerings(&self, region: &Region, wanted: TypeFilter<'_>) -> Result<Offered, Error> {
        let mut types = match wanted {
            TypeFilter::Only(names) => names.iter().map(ToString::to_string).collect(),
            TypeFilter::All => vec!["*".to_owned()],
        };
        types.sort();
        self.script.lock().calls.push((Instant::now(), self.key.clone(), types.clone()));
        self.answer("offerings", region.as_str(), &types).await?;
        let (mut pages, further) = (Pages::new("offerings"), self.script.lock().further_pages);
        for page in 0..further {
            pages.next(Some(page.to_string())).await?;
        }
        if self.script.lock().offers_nothing {
            return Ok(Offered::new());
        }
        Ok(wanted.select(&offered(region)))
    }

    fn capabilities(&self) -> Capabilities {
        let script = self.script.lock();
        Capabilities {
            lists_all_types: script.lists_everything,
            lists_specifications: false,
            specification_scope: Some("all".into()),
            throttles_whole_account: script.throttles_whole_account,
            quota_rules: Some(Arc::new(OneQuota)),
            bytes_per_region: script.bytes_per_region,
        }
    }

    async fn specifications(
        &self,
        region: &Region,
        wanted: TypeFilter<'_>,
    ) -> Result<Specifications, Error> {
        self.answer("specifications", region.as_str(), &[]).await?;
        let names = wanted.select(&offered(region)).into_keys();
        let vcpus =
            |name: &MachineType| if name.as_str() == "e" && self.key == "hollow" { 0 } else { 2 };
        Ok(names.map(|name| (name.clone(), Specification::new(vcpus(&name), 4_096))).collect())
    }

    fn reference_region(&self, _: &Region) -> Option<Region> {
        "south".parse().ok()
    }

    async fn accelerators(&self, region: &Region) -> Result<AcceleratorListing, Error> {
        self.answer("accelerators", region.as_str(), &[]).await?;
        let accelerators = Accelerators::from([("t4".into(), [("z".parse()?, 4)].into())]);
        Ok(AcceleratorListing { accelerators: accelerators.into(), unreachable: vec![] })
    }

    async fn quotas(&self, region: &Region) -> Result<QuotaTable, Error> {
        self.answer("usage", region.as_str(), &[]).await?;
        Ok([("cores".into(), Quota::new("Cores", None, 6))].into())
    }

    async fn quota_limits(
        &self,
        region: &Region,
        quotas: &[String],
    ) -> Result<BTreeMap<String, u32>, Error> {
        self.answer("limits", region.as_str(), &[]).await?;
        Ok(quotas.iter().map(|quota| (quota.clone(), 64)).collect())
    }

    /// Has those whose IDs end in `subnet-1`. Errors can be set for an ID.
    async fn subnets(&self, region: &Region, ids: &[SubnetId]) -> Result<Vec<Subnet>, Error> {
        let names = Vec::from_iter(ids.iter().map(SubnetId::to_string));
        self.answer("subnets", region.as_str(), &names).await?;
        let found = ids.iter().filter(|id| id.as_str().ends_with("subnet-1"));
        Ok(found.map(|id| Subnet::new(id.clone(), "z".parse().unwrap(), "vpc", Some(11))).collect())
    }

    /// Any tags find `subnet-1`.
    async fn select_subnets(
        &self,
        region: &Region,
        selectors: &[SubnetSelector],
    ) -> Result<SelectedSubnets, Error> {
        let id = |selector: &SubnetSelector| match selector {
            SubnetSelector::Id(id) => id.clone(),
            _ => "subnet-1".parse().unwrap(),
        };
        let found = self.subnets(region, &Vec::from_iter(selectors.iter().map(id))).await?;
        let select = |selector| found.iter().filter(|it| it.id == id(selector)).cloned().collect();
        Ok(selectors.iter().map(|selector| (selector.clone(), select(selector))).collect())
    }

    async fn global_quotas(&self) -> Result<QuotaTable, Error> {
        self.answer("global", "", &[]).await?;
        Ok([("gpus".into(), Quota::new("GPUs", Some(4), 1))].into())
    }

    fn forget_region(&self, region: &Region) {
        self.script.lock().kept.remove(&[self.key.clone(), region.to_string()]);
    }
}

#[derive(Debug)]
struct OneQuota;

impl QuotaRules for OneQuota {
    fn global_quotas_to_read(&self, needs: &Needs) -> &'static [&'static str] {
        if needs.added_accelerator_quotas { &["gpus", "absent"] } else { &[] }
    }

    fn draws(&self, node: Node<'_>, _: &QuotaTable) -> Vec<Draw> {
        vec![Draw::new("cores", node.vcpus())]
    }

    fn limits_to_read(&self, _: &MachineType, _: bool) -> Vec<String> {
        vec!["cores".into()]
    }
}
