//! The zones that offer each instance type.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_ec2::Client;
use aws_sdk_ec2::types::{Filter, LocationType};
use futures::future::try_join_all;
use zoneplan_core::{MachineType, Offered, ZoneName};
use zoneplan_provider::{Error, Pages, TypeFilter};

use crate::errors::{Action, ec2_action};
use crate::listing::type_filters;

const OFFERINGS: Action = ec2_action!("DescribeInstanceTypeOfferings");
const PAGE_SIZE: i32 = 1_000;

pub(crate) async fn list(ec2: &Client, wanted: TypeFilter<'_>) -> Result<Offered, Error> {
    let calls = type_filters(wanted).into_iter().map(|filters| list_filtered(ec2, filters));
    Ok(try_join_all(calls).await?.into_iter().flatten().collect())
}

async fn list_filtered(ec2: &Client, filters: Option<Vec<Filter>>) -> Result<Offered, Error> {
    let mut call = (ec2.describe_instance_type_offerings())
        .location_type(LocationType::AvailabilityZone)
        .set_filters(filters)
        .max_results(PAGE_SIZE);
    let mut found: BTreeMap<MachineType, BTreeSet<ZoneName>> = BTreeMap::new();
    let mut pages = Pages::new(OFFERINGS.name);
    loop {
        let page = call.clone().send().await.map_err(|error| OFFERINGS.failed(&error))?;
        for offering in OFFERINGS.require(page.instance_type_offerings, "list of offerings")? {
            let name = OFFERINGS.require(offering.instance_type, "instance type")?;
            let zone = OFFERINGS.require(offering.location, "zone")?;
            found.entry(name.as_str().parse()?).or_default().insert(zone.parse()?);
        }
        let Some(token) = pages.next(page.next_token).await? else {
            let found = found.into_iter();
            return Ok(found.map(|(name, zones)| (name, zones.into_iter().collect())).collect());
        };
        call = call.next_token(token);
    }
}
