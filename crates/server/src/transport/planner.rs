//! tonic's generated server, which hands each call to the providers of the moment.

use std::sync::Arc;

use futures::FutureExt;
use http_body_util::{BodyExt, Full};
use prost::Message;
use prost::bytes::Bytes;
use tokio::task::coop::unconstrained;
use tonic::{Request, Response, Result, Status};
use tower::Service;

use super::call::Admitted;
use super::status::invalid_field;
use crate::api::planner_service_server::{PlannerService, PlannerServiceServer};
use crate::api::*;
use crate::schema::SERVICE;
use crate::service::{CpuCost, Deadline, Failure, Providers};

/// tonic decodes and encodes on whichever thread polls it, so those two polls are made here.
pub(super) async fn serve(Admitted { call, method, body, .. }: Admitted) -> Result<Vec<u8>> {
    let providers = call.shared.providers.load_full().for_caller(call.peer.names());
    let planner =
        Planner { providers, deadline: Deadline::after(call.started, call.head.time_allowed) };
    let decoding = CpuCost::of_bytes(body.len());
    let mut request = hyper::Request::new(Full::<Bytes>::from(body));
    *request.uri_mut() = format!("/{SERVICE}/{}", method.name()).try_into().expect("it is a path");

    // Admission has limited the size already. The first poll decodes, since the body is whole.
    let mut server = PlannerServiceServer::new(planner).max_decoding_message_size(usize::MAX);
    let mut response = server.call(request);
    let Ok(mut response) = match decoding.run(|| (&mut response).now_or_never()).await {
        Some(response) => response,
        None => response.await,
    };
    match response.extensions_mut().remove::<Status>() {
        // tonic's own errors are bare, and call bytes that are no message an internal fault.
        Some(bare) if bare.details().is_empty() => Err(invalid_field("request", bare.message())),
        Some(status) => Err(status),
        // Left to hyper, a result would stay unencoded and unclaimed until its caller reads.
        None => {
            let encoding: CpuCost = response.extensions_mut().remove().unwrap_or_default();
            let body = unconstrained(response.into_body().collect());
            let body = encoding.at_once(|| body.now_or_never());
            Ok(body.expect("only tokio's budget could make it wait")?.to_bytes().into())
        }
    }
}

struct Planner {
    providers: Arc<Providers>,
    deadline: Deadline,
}

#[tonic::async_trait]
impl PlannerService for Planner {
    async fn discover_zones(
        &self,
        request: Request<DiscoverZonesRequest>,
    ) -> Result<Response<DiscoverZonesResponse>> {
        answer(self.providers.discover_zones(request.into_inner(), self.deadline).await)
    }

    async fn validate_pools(
        &self,
        request: Request<ValidatePoolsRequest>,
    ) -> Result<Response<ValidatePoolsResponse>> {
        let cluster = required(request.into_inner().cluster)?;
        answer(self.providers.validate_pools(cluster, self.deadline).await.map_err(in_cluster))
    }

    async fn plan_pools(
        &self,
        request: Request<PlanPoolsRequest>,
    ) -> Result<Response<PlanPoolsResponse>> {
        let cluster = required(request.into_inner().cluster)?;
        answer(self.providers.plan_pools(cluster, self.deadline).await.map_err(in_cluster))
    }

    async fn find_regions(
        &self,
        request: Request<FindRegionsRequest>,
    ) -> Result<Response<FindRegionsResponse>> {
        answer(self.providers.find_regions(request.into_inner(), self.deadline).await)
    }

    async fn plan_spread(
        &self,
        request: Request<PlanSpreadRequest>,
    ) -> Result<Response<PlanSpreadResponse>> {
        answer(self.providers.plan_spread(request.into_inner()))
    }

    async fn find_machine_types(
        &self,
        request: Request<FindMachineTypesRequest>,
    ) -> Result<Response<FindMachineTypesResponse>> {
        answer(self.providers.find_machine_types(request.into_inner(), self.deadline).await)
    }

    async fn check_cluster(
        &self,
        request: Request<CheckClusterRequest>,
    ) -> Result<Response<CheckClusterResponse>> {
        answer(self.providers.check_cluster(request.into_inner(), self.deadline).await)
    }
}

/// A response that tells what encoding it will cost.
fn answer<M: Message>(result: Result<M, Failure>) -> Result<Response<M>> {
    let mut response = Response::new(result?);
    let encoding = CpuCost::of_bytes(response.get_ref().encoded_len());
    response.extensions_mut().insert(encoding);
    Ok(response)
}

fn required(cluster: Option<Cluster>) -> Result<Cluster> {
    cluster.ok_or_else(|| invalid_field("cluster", "must be set"))
}

fn in_cluster(failure: Failure) -> Failure {
    failure.within("cluster")
}
