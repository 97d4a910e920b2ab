//! How a plan's time grows with its pools.

use zoneplan::api::Cluster;

use crate::harness::Setup;
use crate::requests::{cluster, plan, pool};
use crate::{median, real_offerings, repeats, row, slow_ec2, time};

fn request(pools: usize) -> Cluster {
    cluster("aws/us-east-1", (0..pools).map(|number| pool(&format!("p{number}"), "m6i.large")))
}

pub(crate) async fn measure() {
    let ec2 = slow_ec2(real_offerings()).await;
    let server = Setup::aws(&ec2.url).serve().await;
    let client = server.client();

    let mut samples = [const { Vec::new() }; 2];
    for _ in 0..repeats(101) {
        for (request, samples) in [100, 1_000].map(request).into_iter().zip(&mut samples) {
            samples.push(time(async { plan(&client, request).await.expect("a plan") }).await);
        }
    }
    let [hundred, thousand] = samples.map(median);
    row(
        "Time for 1,000 pools against 100",
        &format!("{:.1} times", thousand / hundred),
        "12 or less",
        &format!("{thousand:.2} and {hundred:.2} ms"),
    );
}
