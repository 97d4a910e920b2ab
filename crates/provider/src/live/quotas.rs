//! An account's quotas: their usage and their limits.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use zoneplan_core::{Needs, Quota, QuotaRules, QuotaTable, Quotas};

use super::{Client, RegionClient, Regional};
use crate::cache::{Answer, ITEM_BYTES, Item, Kind, Policy, Query};
use crate::error::Error;

type Limits = BTreeMap<String, u32>;

const QUOTA_USAGE: Regional<(), Arc<QuotaTable>> = Kind {
    name: "quotas",
    policy: Policy { optional: true, ..Policy::no_older_than(Duration::from_mins(1)) },
    item: Item::Whole,
    fetch: |at, _| Box::pin(async { Ok(at.provider().quotas(&at.region).await?.into()) }),
};

const QUOTA_LIMITS: Regional<String, Limits> = Kind {
    name: "quota_limits",
    policy: Policy { optional: true, ..Policy::no_older_than(Duration::from_mins(5)) },
    item: Item::Quota,
    fetch: |at, quotas| at.provider().quota_limits(&at.region, quotas),
};

const GLOBAL_QUOTAS: Kind<Arc<Client>, (), Arc<QuotaTable>> = Kind {
    name: "global_quotas",
    policy: QUOTA_USAGE.policy,
    item: Item::Whole,
    fetch: |client, _| Box::pin(async { Ok(client.provider.global_quotas().await?.into()) }),
};

#[derive(Default)]
pub(super) struct QuotaQueries {
    pub(super) usage: Query<Arc<QuotaTable>>,
    /// It has a key for each of `limit_names`.
    pub(super) limits: Query<Limits>,
    pub(super) global: Query<Arc<QuotaTable>>,
    rules: Option<Arc<dyn QuotaRules>>,
    limit_names: Vec<String>,
    global_names: &'static [&'static str],
}

impl QuotaQueries {
    pub(super) fn start(at: &RegionClient, needs: &Needs) -> Self {
        let Client { cache, capabilities, .. } = &*at.client;
        let Some(rules) = needs.quotas.first().and_then(|_| capabilities.quota_rules.clone())
        else {
            return Self::default();
        };
        let limit_names = needs.quotas.iter();
        let limit_names =
            Vec::from_iter(limit_names.flat_map(|(name, spot)| rules.limits_to_read(name, *spot)));
        let global_names = rules.global_quotas_to_read(needs);
        Self {
            usage: cache.query(QUOTA_USAGE, at, [&()]),
            limits: cache.query(QUOTA_LIMITS, at, &limit_names),
            global: cache.query(GLOBAL_QUOTAS, &at.client, global_names.first().map(|_| &())),
            rules: Some(rules),
            limit_names,
            global_names,
        }
    }

    /// The quotas, and why some have no limit. The limits that were read still hold.
    pub(super) fn quotas(&self) -> Result<(Quotas, Option<Error>), Error> {
        let rules = self.rules.clone().ok_or_else(|| Error::unsupported("quotas"))?;
        if self.limits.fetched_at().is_none() {
            self.limits.no_error()?;
        }
        let mut table = self.usage.whole()?.clone();
        for (name, answer) in self.limit_names.iter().zip(self.limits.answers()) {
            if let Some((quota, answer)) = Arc::make_mut(&mut table).get_mut(name).zip(answer) {
                quota.limit = answer.value.get(name).copied().or(quota.limit);
            }
        }
        for name in self.global_names {
            let quota = match self.global.whole() {
                Ok(global) => global.get(*name).cloned(),
                // The account may have it, so what draws on it is unchecked.
                Err(_) => Some(Quota::new(name, None, 0)),
            };
            Arc::make_mut(&mut table).extend(quota.map(|quota| (name.to_string(), quota)));
        }
        let error = self.limits.no_error().and(self.global.no_error()).err();
        Ok((Quotas { table, rules, failure: None }, error))
    }
}

impl Answer<String> for Limits {}

impl Answer<()> for Arc<QuotaTable> {
    fn bytes(&self) -> usize {
        self.len() * ITEM_BYTES
    }
}
