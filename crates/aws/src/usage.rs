//! What an account's running instances take of each quota.

use std::collections::{BTreeMap, HashSet};

use aws_sdk_ec2::Client;
use aws_sdk_ec2::error::ProvideErrorMetadata;
use aws_sdk_ec2::types::{Filter, Instance, InstanceLifecycleType, Tenancy};
use zoneplan_core::{MachineType, QuotaTable};
use zoneplan_provider::{Error, Pages, TypeFilter};

use crate::clients::long_page_config;
use crate::errors::{Action, ec2_action};
use crate::{quotas, specifications};

const INSTANCES: Action = ec2_action!("DescribeInstances");
const PAGE_SIZE: i32 = 1_000;

/// The running instances of one type.
#[derive(Default)]
struct Tally {
    on_demand: u32,
    spot: u32,
    /// As an instance reports them, for a type so old that EC2 no longer describes it.
    reported_vcpus: Option<u32>,
}

/// Every quota, with its usage and no limit.
pub(crate) async fn sum(ec2: &Client) -> Result<QuotaTable, Error> {
    let tallies = count(ec2).await?;
    let names: Vec<MachineType> = tallies.keys().cloned().collect();
    // A type's vCPUs count in full, even where an instance has switched some off.
    let specifications = specifications::list(ec2, TypeFilter::Only(&names)).await?;

    let mut table = quotas::unused();
    for (name, tally) in &tallies {
        let described = specifications.get(name).map(|known| known.vcpus);
        let vcpus = described.filter(|vcpus| *vcpus > 0).or(tally.reported_vcpus);
        for (spot, instances) in [(false, tally.on_demand), (true, tally.spot)] {
            if let Some(quota) = quotas::code(name, spot).and_then(|code| table.get_mut(code)) {
                let vcpus = vcpus.ok_or_else(|| {
                    Error::failed("EC2 did not tell the vCPUs of a type that the account runs")
                })?;
                quota.used = quota.used.saturating_add(vcpus.saturating_mul(instances));
            }
        }
    }
    Ok(table)
}

/// Holds one page of instances at a time, and the IDs of the rest.
async fn count(ec2: &Client) -> Result<BTreeMap<MachineType, Tally>, Error> {
    let running = Filter::builder().name("instance-state-name").values("running").build();
    // EC2 hides the instances that it manages for EKS Auto Mode and ECS unless it is asked for them.
    let mut call = ec2
        .describe_instances()
        .filters(running)
        .include_managed_resources(true)
        .max_results(PAGE_SIZE);
    // Pages can overlap while instances come and go.
    let mut seen = HashSet::new();
    let mut tallies: BTreeMap<MachineType, Tally> = BTreeMap::new();
    let mut pages = Pages::new(INSTANCES.name);
    loop {
        let page = call.clone().customize().config_override(long_page_config()).send().await;
        // A partition that does not know the parameter hides nothing.
        if page.as_ref().is_err_and(|error| error.code() == Some("UnknownParameter"))
            && call.get_include_managed_resources().is_some()
        {
            call = call.set_include_managed_resources(None);
            continue;
        }
        let page = page.map_err(|error| INSTANCES.failed(&error))?;
        for reservation in INSTANCES.require(page.reservations, "list of reservations")? {
            let instances = INSTANCES.require(reservation.instances, "list of instances")?;
            for instance in instances.iter().filter(|instance| draws_on_quota(instance)) {
                if instance.instance_id().is_some_and(|id| !seen.insert(id.to_owned())) {
                    continue;
                }
                let name = INSTANCES.require(instance.instance_type(), "type for an instance")?;
                let tally = tallies.entry(name.as_str().parse()?).or_default();
                match instance.instance_lifecycle() {
                    Some(InstanceLifecycleType::Spot) => tally.spot += 1,
                    _ => tally.on_demand += 1,
                }
                tally.reported_vcpus = tally.reported_vcpus.max(reported_vcpus(instance));
            }
        }
        let Some(token) = pages.next(page.next_token).await? else {
            return Ok(tallies);
        };
        call = call.next_token(token);
    }
}

/// Dedicated Hosts and Capacity Blocks have limits of their own.
fn draws_on_quota(instance: &Instance) -> bool {
    instance.placement().and_then(|placement| placement.tenancy()) != Some(&Tenancy::Host)
        && instance.instance_lifecycle() != Some(&InstanceLifecycleType::CapacityBlock)
}

fn reported_vcpus(instance: &Instance) -> Option<u32> {
    let options = instance.cpu_options()?;
    let vcpus = options.core_count()?.checked_mul(options.threads_per_core()?)?;
    vcpus.try_into().ok().filter(|vcpus| *vcpus > 0)
}
