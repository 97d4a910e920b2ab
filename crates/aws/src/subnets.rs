//! Subnets, with their zones and free addresses.

use aws_sdk_ec2::Client;
use aws_sdk_ec2::types::{self, Filter, SubnetState};
use futures::future::try_join_all;
use zoneplan_core::{Subnet, SubnetId, SubnetSelector};
use zoneplan_provider::{Error, Pages};

use crate::errors::{Action, ec2_action};
use crate::listing::filters;

const SUBNETS: Action = ec2_action!("DescribeSubnets");
const PAGE_SIZE: i32 = 1_000;

pub(crate) async fn list(ec2: &Client, ids: &[SubnetId]) -> Result<Vec<Subnet>, Error> {
    let filters = filters("subnet-id", ids.iter().map(SubnetId::as_str));
    let calls = filters.into_iter().map(|filter| list_filtered(ec2, vec![filter]));
    Ok(try_join_all(calls).await?.concat())
}

pub(crate) async fn select(ec2: &Client, selector: &SubnetSelector) -> Result<Vec<Subnet>, Error> {
    let filter = |(key, value): (&str, Option<&str>)| match value {
        Some(value) => Filter::builder().name(format!("tag:{key}")).values(value).build(),
        None => Filter::builder().name("tag-key").values(key).build(),
    };
    match selector {
        SubnetSelector::Id(id) => list(ec2, std::slice::from_ref(id)).await,
        SubnetSelector::Tags(tags) => list_filtered(ec2, tags.iter().map(filter).collect()).await,
    }
}

/// A subnet must pass every filter.
async fn list_filtered(ec2: &Client, filters: Vec<Filter>) -> Result<Vec<Subnet>, Error> {
    let mut call = ec2.describe_subnets().set_filters(Some(filters)).max_results(PAGE_SIZE);
    let mut found = Vec::new();
    let mut pages = Pages::new(SUBNETS.name);
    loop {
        let page = call.clone().send().await.map_err(|error| SUBNETS.failed(&error))?;
        for listed in SUBNETS.require(page.subnets, "list of subnets")? {
            found.push(SUBNETS.require(subnet(&listed), "ID, zone, VPC or size for a subnet")?);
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
