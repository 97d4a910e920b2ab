//! The API's calls, each handed to the providers of the moment.

use prost::Message;
use prost::bytes::Bytes;
use zoneplan_core::Violations;

use super::method::{Method, Rpc};
use super::status::ErrorReply;
use crate::api;
use crate::service::{CpuCost, Deadline, Failure, Providers};

/// From an encoded request to its encoded answer.
pub(super) async fn answer(
    providers: &Providers,
    method: &Method,
    request: Bytes,
    deadline: Deadline,
) -> Result<Vec<u8>, ErrorReply> {
    let in_cluster = |failure: Failure| failure.within("cluster");
    Ok(match method.rpc {
        Rpc::DiscoverZones => {
            encode(providers.discover_zones(decode(request).await?, deadline).await?)
        }
        Rpc::ValidatePools => {
            let cluster = required(decode::<api::ValidatePoolsRequest>(request).await?.cluster)?;
            encode(providers.validate_pools(cluster, deadline).await.map_err(in_cluster)?)
        }
        Rpc::PlanPools => {
            let cluster = required(decode::<api::PlanPoolsRequest>(request).await?.cluster)?;
            encode(providers.plan_pools(cluster, deadline).await.map_err(in_cluster)?)
        }
        Rpc::FindRegions => encode(providers.find_regions(decode(request).await?, deadline).await?),
        Rpc::PlanSpread => encode(providers.plan_spread(decode(request).await?)?),
        Rpc::FindMachineTypes => {
            encode(providers.find_machine_types(decode(request).await?, deadline).await?)
        }
        Rpc::CheckCluster => {
            encode(providers.check_cluster(decode(request).await?, deadline).await?)
        }
    })
}

/// Bytes that are no message are the caller's fault.
async fn decode<M: Message + Default>(request: Bytes) -> Result<M, Failure> {
    let decoded = CpuCost::of_bytes(request.len()).run(|| M::decode(request)).await;
    Ok(decoded.map_err(|error| Violations::of("request", error))?)
}

fn encode(answer: impl Message) -> Vec<u8> {
    CpuCost::of_bytes(answer.encoded_len()).at_once(move || answer.encode_to_vec())
}

fn required(cluster: Option<api::Cluster>) -> Result<api::Cluster, Failure> {
    Ok(cluster.ok_or_else(|| Violations::of("cluster", "must be set"))?)
}
