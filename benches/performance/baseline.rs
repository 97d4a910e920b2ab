//! The usual way to do this job: one call for each type in turn, and random zones for each pool.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_ec2::config::{BehaviorVersion, Credentials, Region};
use aws_sdk_ec2::types::{Filter, LocationType};
use aws_sdk_ec2::{Client, Config};
use zoneplan::api::{Cluster, Pool};

pub(crate) struct Baseline(Client);

pub(crate) fn zones_needed(pool: &Pool) -> usize {
    if pool.main || pool.high_availability { 3 } else { 1 }
}

impl Baseline {
    pub(crate) fn new(url: &str, region: &str) -> Self {
        let keys = Credentials::new("baseline", "test", None, None, "benchmark");
        let config = Config::builder()
            .behavior_version(BehaviorVersion::latest())
            .endpoint_url(url)
            .credentials_provider(keys);
        Self(Client::from_conf(config.region(Region::new(region.to_owned())).build()))
    }

    /// The zones that the cluster ends up in. Each pool has one machine type.
    pub(crate) async fn plan(&self, cluster: &Cluster, seed: u64) -> BTreeSet<String> {
        let mut offered: BTreeMap<&String, Vec<String>> = BTreeMap::new();
        for name in cluster.pools.iter().map(|pool| &pool.machine_types[0]).collect::<BTreeSet<_>>()
        {
            let call = self
                .0
                .describe_instance_type_offerings()
                .location_type(LocationType::AvailabilityZone);
            let answer = call
                .filters(Filter::builder().name("instance-type").values(name).build())
                .send()
                .await
                .expect("offerings");
            offered.insert(
                name,
                answer
                    .instance_type_offerings()
                    .iter()
                    .filter_map(|offering| offering.location.clone())
                    .collect(),
            );
        }
        let mut random = fastrand::Rng::with_seed(seed);
        let chosen = cluster.pools.iter().flat_map(|pool| {
            random.choose_multiple(&offered[&pool.machine_types[0]], zones_needed(pool))
        });
        chosen.cloned().collect()
    }
}
