//! Plans a cluster through a running server. It builds with `default-features = false`.
//!
//! ```sh
//! cargo run --example client -- http://127.0.0.1:50051
//! ```

use std::error::Error;
use std::time::Duration;

use tonic::transport::Endpoint;
use zoneplan::api::planner_service_client::PlannerServiceClient;
use zoneplan::api::{Cluster, PlanPoolsRequest, Pool};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let url = std::env::args().nth(1).ok_or("give the server's URL")?;
    let mut client = PlannerServiceClient::new(Endpoint::from_shared(url)?.connect().await?);

    let pool = |name: &str, machine_type: &str| {
        Pool::default().with_name(name).with_machine_types([machine_type])
    };
    let cluster = Cluster::default()
        .with_id("shop")
        .with_provider("aws")
        .with_region("ap-northeast-2")
        .with_pools([pool("main", "m6i.large").with_main(true), pool("training", "g6e.xlarge")]);
    let mut request = tonic::Request::new(PlanPoolsRequest::default().with_cluster(cluster));
    request.set_timeout(Duration::from_secs(30));

    for node_pool in client.plan_pools(request).await?.into_inner().node_pools {
        println!("{}: {}", node_pool.name, node_pool.zones.join(" "));
    }
    Ok(())
}
