//! What zoneplan asks of the cloud, and how good its plans are, beside the baseline.

use futures::{StreamExt, stream};
use zoneplan::api::{Cluster, Pool};
use zoneplan_provider::Offerings;

use crate::baseline::{Baseline, zones_needed};
use crate::harness::Setup;
use crate::requests::{cluster, plan, pool, words};
use crate::{LATENCY, median, real_offerings, row, slow_ec2, time};

const REGIONS: [&str; 5] =
    ["us-east-1", "us-west-2", "eu-central-1", "ap-northeast-2", "ap-south-1"];
pub(crate) const TYPES: &str = "m6i.large m5.large m7i.large m4.large m6g.large c7i.large c6i.large c5.large c5n.large r6i.large \
                                r5.large t3.micro t2.micro i3.large i4i.large g6.xlarge g5.xlarge g4dn.xlarge inf1.xlarge p4d.24xlarge";
const PLANS: usize = 10_000;

pub(crate) async fn measure_cold() {
    const ACCOUNTS: usize = 11;
    let ec2 = slow_ec2(real_offerings()).await;
    let accounts: String = (0..ACCOUNTS).map(|number| format!("\n  a{number}: {{}}")).collect();
    let server = Setup::aws(&ec2.url).file("accounts", format!("aws:{accounts}")).serve().await;
    let (client, baseline) = (server.client(), Baseline::new(&ec2.url, "us-east-1"));

    let (mut own, mut usual) = (Vec::new(), Vec::new());
    for number in 0..ACCOUNTS {
        let request = cluster(
            &format!("aws/us-east-1/a{number}"),
            words(TYPES).iter().take(10).map(|name| pool(name, name)),
        );
        usual.push(time(baseline.plan(&request, 0)).await);
        own.push(time(async { plan(&client, request).await.expect("a plan") }).await);
    }
    let (first, own, usual, trip) =
        (own[0], median(own), median(usual), LATENCY.as_secs_f64() * 1e3);
    row(
        "A cold request with 10 types, in cloud round trips",
        &format!("{:.2}", own / trip),
        "1.2 or less",
        &format!(
            "{own:.0} ms, and {first:.0} ms for a process's first; the baseline takes {:.1} round trips",
            usual / trip
        ),
    );
}

/// The fewest zones that can serve the cluster, by trying every set. Unset if none can.
fn fewest_zones(request: &Cluster, offerings: &Offerings) -> Option<u32> {
    let mask = |pool: &Pool| -> u32 {
        let offered = offerings.machine_types.get(&pool.machine_types[0].parse().expect("a type"));
        let is_offered = |(_, zone): &(usize, &zoneplan_core::Zone)| {
            offered.is_some_and(|offered| offered.contains(&zone.name))
        };
        offerings.zones.iter().enumerate().filter(is_offered).map(|(bit, _)| 1 << bit).sum()
    };
    let needs: Vec<(u32, usize)> =
        request.pools.iter().map(|pool| (mask(pool), zones_needed(pool))).collect();
    let serves =
        |set: &u32| needs.iter().all(|(mask, count)| (mask & set).count_ones() as usize >= *count);
    (0..1 << offerings.zones.len()).filter(serves).map(u32::count_ones).min()
}

pub(crate) async fn measure_fleet() {
    let (regions, types, mut random) =
        (real_offerings(), words(TYPES), fastrand::Rng::with_seed(1));
    let draw = |number: usize| {
        let region = random.usize(..REGIONS.len());
        let pools = (0..random.usize(2..=6)).map(|index| {
            let high_availability = random.usize(..4) == 0;
            pool(&format!("p{index}"), &types[random.usize(..types.len())])
                .with_main(index == 0)
                .with_high_availability(high_availability)
        });
        let request = cluster(&format!("aws/{}", REGIONS[region]), pools)
            .with_id(format!("cluster-{number}"));
        fewest_zones(&request, &regions[&request.region.parse().expect("a region")])
            .map(|fewest| (region, request, fewest as usize))
    };
    let fleet: Vec<(usize, Cluster, usize)> = (0..).filter_map(draw).take(PLANS).collect();

    let ec2 = slow_ec2(regions.clone()).await;
    let server = Setup::aws(&ec2.url).serve().await;
    let client = &server.client();
    let planned = stream::iter(&fleet).map(|(_, request, _)| async {
        plan(client, request.clone()).await.expect("a plan").zones.len()
    });
    let own: Vec<usize> = planned.buffered(8).collect().await;
    let own_calls = ec2.call_count();

    let baselines = REGIONS.map(|region| Baseline::new(&ec2.url, region));
    let planned = stream::iter((0..).zip(&fleet))
        .map(|(seed, (region, request, _))| baselines[*region].plan(request, seed));
    let usual: Vec<usize> = planned.buffer_unordered(150).map(|zones| zones.len()).collect().await;
    let usual_calls = ec2.call_count() - own_calls;

    row(
        "Cloud calls for 10,000 plans, against the baseline's",
        &format!("1/{}", usual_calls / own_calls),
        "1/200 or less",
        &format!("{own_calls} and {usual_calls} calls"),
    );
    let minimal = own.iter().zip(&fleet).filter(|(zones, (.., fewest))| *zones == fewest).count();
    let mean = |zones: &[usize]| zones.iter().sum::<usize>() as f64 / PLANS as f64;
    row(
        "Of those plans, the ones in the fewest possible zones",
        &format!("{minimal} of {PLANS}"),
        "all",
        &format!("a mean of {:.2} zones; the baseline's is {:.2}", mean(&own), mean(&usual)),
    );
}
