//! Subnets, with their zones and free addresses.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_ec2::Client;
use aws_sdk_ec2::types::{self, Filter, SubnetState};
use futures::future::try_join_all;
use zoneplan_core::{SelectedSubnets, Subnet, SubnetId, SubnetSelector};
use zoneplan_provider::{Error, Pages};

use crate::errors::{Action, ec2_action};
use crate::listing::filters;

const SUBNETS: Action = ec2_action!("DescribeSubnets");
const PAGE_SIZE: i32 = 1_000;

pub(crate) async fn list(ec2: &Client, ids: &[SubnetId]) -> Result<Vec<Subnet>, Error> {
    let found = list_any(ec2, filters("subnet-id", ids.iter().map(SubnetId::as_str))).await?;
    Ok(found.into_iter().map(|(subnet, _)| subnet).collect())
}

/// One listing serves all IDs, and one all tags: it has each subnet with the first key of any.
pub(crate) async fn select(
    ec2: &Client,
    selectors: &[SubnetSelector],
) -> Result<SelectedSubnets, Error> {
    let (mut ids, mut keys) = (Vec::new(), BTreeSet::new());
    for selector in selectors {
        match selector {
            SubnetSelector::Id(id) => ids.push(id.as_str()),
            SubnetSelector::Tags(tags) => keys.extend(tags.keys().next()),
        }
    }
    let both = [filters("subnet-id", ids.into_iter()), filters("tag-key", keys.into_iter())];
    let listed = list_any(ec2, both.concat()).await?;
    let listed = BTreeMap::from_iter(listed.iter().map(|(subnet, tags)| {
        let tags =
            tags.iter().filter_map(|tag| Some((tag.key()?, tag.value().unwrap_or_default())));
        (&subnet.id, (subnet, Vec::from_iter(tags)))
    }));
    let select = |selector: &SubnetSelector| {
        let found = match selector {
            SubnetSelector::Id(id) => Vec::from_iter(listed.get(id)),
            SubnetSelector::Tags(wanted) => {
                let is_selected = wanted.test();
                listed.values().filter(|(_, tags)| is_selected(tags)).collect()
            }
        };
        (selector.clone(), found.into_iter().map(|&(subnet, _)| subnet.clone()).collect())
    };
    Ok(selectors.iter().map(select).collect())
}

type Tagged = (Subnet, Vec<types::Tag>);

/// The subnets that pass any of the filters. One that passes several comes several times.
async fn list_any(ec2: &Client, filters: Vec<Filter>) -> Result<Vec<Tagged>, Error> {
    Ok(try_join_all(filters.into_iter().map(|filter| list_filtered(ec2, filter))).await?.concat())
}

async fn list_filtered(ec2: &Client, filter: Filter) -> Result<Vec<Tagged>, Error> {
    let mut call = ec2.describe_subnets().filters(filter).max_results(PAGE_SIZE);
    let mut found = Vec::new();
    let mut pages = Pages::new(SUBNETS.name);
    loop {
        let page = call.clone().send().await.map_err(|error| SUBNETS.failed(&error))?;
        for listed in SUBNETS.require(page.subnets, "list of subnets")? {
            let subnet = SUBNETS.require(subnet(&listed), "ID, zone, VPC or size for a subnet")?;
            found.push((subnet, listed.tags.unwrap_or_default()));
        }
        let Some(token) = pages.next(page.next_token).await? else {
            return Ok(found);
        };
        call = call.next_token(token);
    }
}

fn subnet(listed: &types::Subnet) -> Option<Subnet> {
    let free_addresses = match listed.ipv6_native() {
        Some(true) => None,
        _ => Some(listed.available_ip_address_count()?.try_into().unwrap_or(0)),
    };
    let (id, zone) = (listed.subnet_id()?.parse().ok()?, listed.availability_zone()?.parse().ok()?);
    let mut subnet = Subnet::new(id, zone, listed.vpc_id()?, free_addresses);
    subnet.unavailable = !matches!(listed.state(), None | Some(SubnetState::Available));
    subnet.public_addresses = listed.map_public_ip_on_launch();
    Some(subnet)
}
