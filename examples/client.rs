//! Plans a cluster through a running server. It builds with `default-features = false`.
//!
//! ```sh
//! cargo run --example client -- http://127.0.0.1:50051
//! ```

use std::error::Error;
use std::time::Duration;

use tonic::transport::Endpoint;
use zoneplan::v1::planner_service_client::PlannerServiceClient;
use zoneplan::v1::{Cluster, PlanPoolsRequest, Pool};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let url = std::env::args().nth(1).ok_or("give the server's URL")?;
    let mut client = PlannerServiceClient::new(Endpoint::from_shared(url)?.connect().await?);

    let pool = |name: &str, machine_type: &str| Pool {
        name: name.into(),
        machine_types: vec![machine_type.into()],
        ..Pool::default()
    };
    let cluster = Cluster {
        id: "shop".into(),
        provider: "aws".into(),
        region: "us-east-1".into(),
        pools: vec![
            Pool { main: true, ..pool("main", "m6i.large") },
            pool("training", "trn1.2xlarge"),
        ],
        ..Cluster::default()
    };
    let mut request = tonic::Request::new(PlanPoolsRequest { cluster: Some(cluster) });
    request.set_timeout(Duration::from_secs(30));

    for node_pool in client.plan_pools(request).await?.into_inner().node_pools {
        println!("{}: {}", node_pool.name, node_pool.zones.join(" "));
    }
    Ok(())
}
