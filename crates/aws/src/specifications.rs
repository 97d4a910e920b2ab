//! Asks EC2 about instance types.
//!
//! EC2 applies a filter to one page at a time, so a filter costs as many calls as the whole list.
//! A list of names takes one call, but fails whole if the region lacks any of them.

use std::collections::BTreeSet;

use aws_sdk_ec2::Client;
use aws_sdk_ec2::error::ProvideErrorMetadata;
use aws_sdk_ec2::operation::describe_instance_types::builders::DescribeInstanceTypesFluentBuilder;
use futures::future::try_join_all;
use zoneplan_core::{MachineType, Specifications};
use zoneplan_provider::{Error, Pages, TypeFilter};

use crate::clients::long_page_config;
use crate::errors::{Action, ec2_action};
use crate::instance_type;
use crate::listing::filters;

const INSTANCE_TYPES: Action = ec2_action!("DescribeInstanceTypes");
/// The most types in a page, and the most names in a call.
const PAGE_SIZE: usize = 100;
/// One call to learn which names the region lacks, and one for the rest.
const CALLS_BY_NAME: usize = 2;

pub(crate) async fn list(ec2: &Client, wanted: TypeFilter<'_>) -> Result<Specifications, Error> {
    let TypeFilter::Only(names) = wanted else {
        let found = read(every_page(ec2)).await?;
        if found.is_empty() {
            return Err(INSTANCE_TYPES.outage("listed no types, and every region has some"));
        }
        return Ok(found);
    };
    let calls = Vec::from_iter(names.chunks(PAGE_SIZE).map(|names| list_named(ec2, names)));
    Ok(try_join_all(calls).await?.into_iter().flatten().collect())
}

async fn list_named(ec2: &Client, names: &[MachineType]) -> Result<Specifications, Error> {
    // EC2's names are in lower case.
    let mut names = BTreeSet::from_iter(names.iter().map(MachineType::folded));
    for _ in 0..CALLS_BY_NAME {
        let types = names.iter().map(|name| (*name).into()).collect();
        match read(ec2.describe_instance_types().set_instance_types(Some(types))).await {
            Err(Failure { unknown_names: Some(message), .. }) => {
                for word in message.split(['[', ']', ',', ' ']) {
                    names.remove(word);
                }
            }
            found => return Ok(found?),
        }
        // A call with no names would be for every type.
        if names.is_empty() {
            return Ok(Specifications::new());
        }
    }
    // The message did not name them all. A filter is slow, but no name can fail it.
    let filters = filters("instance-type", names.into_iter());
    Ok(read(every_page(ec2).set_filters(Some(filters))).await?)
}

fn every_page(ec2: &Client) -> DescribeInstanceTypesFluentBuilder {
    ec2.describe_instance_types().max_results(PAGE_SIZE as i32)
}

struct Failure {
    error: Error,
    /// EC2's message, if the cause is that some of the names do not exist.
    unknown_names: Option<String>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, unknown_names: None }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

async fn read(mut call: DescribeInstanceTypesFluentBuilder) -> Result<Specifications, Failure> {
    let is_whole_list = call.get_filters().is_none() && call.get_instance_types().is_none();
    let mut found = Specifications::new();
    let mut pages = Pages::new(INSTANCE_TYPES.name);
    loop {
        let mut page = call.clone().customize();
        if is_whole_list {
            page = page.config_override(long_page_config());
        }
        let page = page.send().await.map_err(|error| Failure {
            error: INSTANCE_TYPES.failed(&error),
            unknown_names: (error.code() == Some("InvalidInstanceType"))
                .then(|| error.message().unwrap_or_default().to_owned()),
        })?;
        for listed in INSTANCE_TYPES.require(page.instance_types, "list of types")? {
            let (name, specification) =
                INSTANCE_TYPES.require(instance_type::read(&listed), "name or size for a type")?;
            found.insert(name, specification);
        }
        let Some(token) = pages.next(page.next_token).await? else {
            return Ok(found);
        };
        call = call.next_token(token);
    }
}
