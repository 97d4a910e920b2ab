//! A subscription's quotas of vCPUs, and which of them a machine draws on.

use serde::Deserialize;
use zoneplan_core::{Draw, Node, Quota, QuotaRules, QuotaTable, QuotaUnit, Region};
use zoneplan_provider::Error;
use zoneplan_provider::rest::{self, Operation};

use crate::locations::LOCATIONS;
use crate::manager::Manager;

const USAGES: Operation = Operation {
    name: "Azure's list of usages",
    permission: "Microsoft.Compute/locations/usages/read",
    ..LOCATIONS
};
const ALL_CORES: &str = "cores";
const SPOT_CORES: &str = "lowPriorityCores";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage {
    name: UsageName,
    current_value: f64,
    limit: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct UsageName {
    value: String,
    localized_value: Option<String>,
}

pub(crate) async fn list(manager: &Manager, region: &Region) -> Result<QuotaTable, Error> {
    let path = ["providers", "Microsoft.Compute", "locations", region.as_str(), "usages"];
    let mut table = QuotaTable::new();
    let take = |Usage { name, current_value, limit }| {
        let title = name.localized_value.filter(|title| !title.is_empty());
        let limit = rest::quota_limit(limit);
        let quota =
            Quota::new(title.as_ref().unwrap_or(&name.value), Some(limit), current_value as u32);
        table.insert(name.value, quota);
        Ok(())
    };
    manager.for_each(&USAGES, manager.url(&path, "2021-07-01"), take).await?;
    if !table.contains_key(ALL_CORES) {
        return Err(USAGES.untrustworthy(format_args!("has no quota of vCPUs for {region}")));
    }
    Ok(table)
}

#[derive(Debug)]
pub(crate) struct AzureQuotas;

impl QuotaRules for AzureQuotas {
    fn draws(&self, node: Node<'_>, table: &QuotaTable) -> Vec<Draw> {
        if node.spot {
            return vec![Draw::new(SPOT_CORES, node.vcpus())];
        }
        let Some(family) = &node.specification.quota_family else { return Vec::new() };
        // The SKUs and the usages do not always agree on letter case.
        let family = table.keys().find(|name| name.eq_ignore_ascii_case(family)).unwrap_or(family);
        vec![Draw::new(family, node.vcpus()), Draw::new(ALL_CORES, node.vcpus())]
    }

    fn unit(&self, _: &str) -> Option<QuotaUnit> {
        Some(QuotaUnit::Vcpus)
    }
}
