//! The two traits that a cloud implements.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use zoneplan_core::{
    Accelerators, Catalogue, Conventions, MachineType, Offered, QuotaRules, QuotaTable, Region,
    SelectedSubnets, Specification, Specifications, Subnet, SubnetId, SubnetSelector, ZoneName,
    Zones,
};

use crate::clouds;
use crate::credentials::{Credentials, Settings};
use crate::error::Error;

/// One account's view of a cloud. It need not cache, and must never turn a failure into an answer.
#[async_trait]
pub trait Provider: Send + Sync {
    /// The regions that the account can use.
    async fn regions(&self) -> Result<Vec<Region>, Error>;

    /// A region's zones, special and unavailable ones included.
    async fn zones(&self, region: &Region) -> Result<Zones, Error>;

    /// Where the wanted machine types are offered. Those that the region lacks are left out.
    async fn offerings(&self, region: &Region, wanted: TypeFilter<'_>) -> Result<Offered, Error>;

    /// How it should be asked. The cache reads this once.
    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
    }

    /// [`offerings`](Self::offerings), with whatever else the same answer of the cloud tells.
    async fn listing(&self, region: &Region, wanted: TypeFilter<'_>) -> Result<Catalogue, Error> {
        let availability = Arc::new(self.offerings(region, wanted).await?.into());
        Ok(Catalogue { availability, ..Catalogue::default() })
    }

    /// What the wanted machine types are made of. Those that the region lacks may be left out.
    async fn specifications(
        &self,
        region: &Region,
        wanted: TypeFilter<'_>,
    ) -> Result<Specifications, Error> {
        if !self.capabilities().lists_specifications {
            return Err(Error::unsupported("specifications"));
        }
        Ok(Arc::unwrap_or_clone(self.listing(region, wanted).await?.specifications))
    }

    /// A region with nearly every machine type, in which to look for those that `region` lacks.
    fn reference_region(&self, _region: &Region) -> Option<Region> {
        None
    }

    /// The accelerators that can be added to machines in the region.
    async fn accelerators(&self, _region: &Region) -> Result<AcceleratorListing, Error> {
        Err(Error::unsupported("accelerators"))
    }

    /// All the account's quotas for machines in the region: their usage, and each limit but those
    /// that [`QuotaRules::limits_to_read`] names.
    async fn quotas(&self, _region: &Region) -> Result<QuotaTable, Error> {
        Err(Error::unsupported("quotas"))
    }

    /// The limits of these quotas. One that the cloud does not have is left out.
    async fn quota_limits(
        &self,
        _region: &Region,
        _quotas: &[String],
    ) -> Result<BTreeMap<String, u32>, Error> {
        Err(Error::unsupported("quotas"))
    }

    /// The account's quotas that hold for all its regions together.
    async fn global_quotas(&self) -> Result<QuotaTable, Error> {
        Err(Error::unsupported("quotas"))
    }

    /// Those of these subnets that exist in the region.
    async fn subnets(&self, _region: &Region, _ids: &[SubnetId]) -> Result<Vec<Subnet>, Error> {
        Err(Error::unsupported("subnets"))
    }

    /// The region's subnets that each selector finds, in as few calls as may be.
    async fn select_subnets(
        &self,
        _region: &Region,
        _selectors: &[SubnetSelector],
    ) -> Result<SelectedSubnets, Error> {
        Err(Error::unsupported("subnets by their tags"))
    }

    /// Drops what it keeps for a region, because the cache needs the room.
    fn forget_region(&self, _region: &Region) {}
}

/// What sets one [`Provider`] apart from another, for those who call it.
#[derive(Debug, Clone, Default)]
pub struct Capabilities {
    /// One machine type costs as much as all, so the cache asks for [`TypeFilter::All`], once for
    /// each region.
    pub lists_all_types: bool,
    /// Each [listing](Provider::listing) holds the specifications of its types.
    pub lists_specifications: bool,
    /// Equal for all accounts that get the same specifications in a region, which then share them.
    pub specification_scope: Option<String>,
    /// The cloud throttles an account in all its regions at once.
    pub throttles_whole_account: bool,
    /// How nodes count against quotas. Unset if the provider knows no quotas.
    pub quota_rules: Option<Arc<dyn QuotaRules>>,
    /// Roughly what it keeps for each region that it has been asked about, such as that region's
    /// credentials. The cache counts it against its bound.
    pub bytes_per_region: u32,
}

/// Makes specifications fit to keep. A type with no vCPUs would fit every quota, so it is left out
/// and counts as unknown. A region's types share a few dozen maps of disks, which halves their size.
pub(crate) fn tidied(mut specifications: Specifications) -> Arc<Specifications> {
    specifications.retain(|_, it| it.vcpus > 0 && it.charged_vcpus != Some(0));
    let mut distinct = HashSet::new();
    for Specification { boot_disks, .. } in specifications.values_mut() {
        match distinct.get(boot_disks) {
            Some(same) => *boot_disks = Arc::clone(same),
            None => drop(distinct.insert(boot_disks.clone())),
        }
    }
    specifications.into()
}

/// What one listing of accelerators tells.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AcceleratorListing {
    /// Where they can be added.
    pub accelerators: Arc<Accelerators>,
    /// The zones that did not answer, so that their accelerators are unknown.
    pub unreachable: Vec<ZoneName>,
}

/// Which machine types a provider is asked about.
#[derive(Debug, Clone, Copy)]
pub enum TypeFilter<'a> {
    /// All that the region has.
    All,
    /// These, in any letter case.
    Only(&'a [MachineType]),
}

impl TypeFilter<'_> {
    /// The wanted part of a region's whole listing.
    pub fn select<T: Clone>(self, listing: &BTreeMap<MachineType, T>) -> BTreeMap<MachineType, T> {
        let Self::Only(names) = self else { return listing.clone() };
        let found = names.iter().filter_map(|name| listing.get_key_value(name));
        found.map(|(name, value)| (name.clone(), value.clone())).collect()
    }
}

/// A cloud that zoneplan can ask.
#[async_trait]
pub trait Plugin: Send + Sync {
    /// Its name in requests and files.
    fn name(&self) -> &str;

    /// How it spells things.
    fn conventions(&self) -> Conventions {
        clouds::conventions(self.name()).unwrap_or_default()
    }

    /// The keys that an account may have. Any other is an error in the accounts file.
    fn account_keys(&self) -> &[&str] {
        &[]
    }

    /// Those of [`account_keys`](Self::account_keys) that the providers file may set for all accounts.
    fn shared_keys(&self) -> &[&str] {
        &[]
    }

    /// Says what is wrong with an account's settings, when the files are loaded.
    fn check(&self, _settings: &Settings, _has_secret: bool) -> Result<(), String> {
        Ok(())
    }

    /// The files that an account's client reads its credentials from. When one of them changes,
    /// the account gets a new client and an empty cache.
    fn credential_files(&self, _settings: &Settings) -> Vec<PathBuf> {
        Vec::new()
    }

    /// A digest of what those files say about this account alone, so that a change for another
    /// account leaves its cache in place. Unset if every change counts.
    fn credential_revision(&self, _settings: &Settings) -> Option<u64> {
        None
    }

    /// Makes a client for one account, without calling the cloud.
    async fn connect(&self, credentials: &Credentials) -> Result<Arc<dyn Provider>, Error>;
}
