//! gRPC's standard services: health and reflection.

use std::sync::Arc;

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::{Request, Response};
use tonic::body::Body;
use tonic::service::Routes;
use tonic_health::ServingStatus;
use tonic_health::server::{HealthReporter, health_reporter};
use tonic_reflection::server::{Builder, Error};
use tower::ServiceExt;

use super::admission::claim_refusal;
use super::call::Shared;
use super::grpc;
use super::peer::Peer;
use crate::ops::{Lifecycle, Phase};
use crate::schema::{DESCRIPTOR_SETS, SERVICE};

/// Their requests hold one name.
const LARGEST_REQUEST: usize = 4 << 10;
/// What a stream can come to hold if its answers are not read. Reflection's are whole files.
const HEALTH_COST: usize = 16 << 10;
const REFLECTION_COST: usize = 256 << 10;

pub(super) async fn routes(lifecycle: Lifecycle) -> Result<Routes, Error> {
    let (reporter, health) = health_reporter();
    reporter.set_service_status(SERVICE, ServingStatus::Serving).await;
    tokio::spawn(report_health(reporter, lifecycle));

    // grpcurl needs the descriptors of error details too, or it cannot print them.
    let reflection = || {
        let register = Builder::register_encoded_file_descriptor_set;
        DESCRIPTOR_SETS.into_iter().fold(Builder::configure(), register)
    };
    let routes = Routes::new(health.max_decoding_message_size(LARGEST_REQUEST))
        .add_service(reflection().build_v1()?.max_decoding_message_size(LARGEST_REQUEST))
        .add_service(reflection().build_v1alpha()?.max_decoding_message_size(LARGEST_REQUEST));
    Ok(routes.prepare())
}

/// These are not calls in flight, so that a full server is still healthy. But they hold memory.
pub(super) async fn respond(
    routes: Routes,
    shared: Arc<Shared>,
    peer: Arc<Peer>,
    request: Request<Incoming>,
) -> Response<Body> {
    let is_health = request.uri().path().starts_with("/grpc.health.");
    let cost = if is_health { HEALTH_COST } else { REFLECTION_COST };
    let claim = match shared.memory.claim(&peer, cost, peer.release()) {
        Ok(claim) => claim,
        Err(full) => {
            return grpc::refusal(full.into(), |it| claim_refusal(&shared.memory, &peer, it));
        }
    };
    let claimed = move |frame| {
        let _held_by_the_body = &claim;
        frame
    };
    let Ok(response) = routes.oneshot(request).await;
    response.map(|body| Body::new(body.map_frame(claimed)))
}

async fn report_health(mut reporter: HealthReporter, lifecycle: Lifecycle) {
    let entries = ["", SERVICE];
    lifecycle.reached(Phase::Leaving).await;
    for entry in entries {
        reporter.set_service_status(entry, ServingStatus::NotServing).await;
    }
    // This ends each open Watch, which draining would otherwise wait for.
    lifecycle.reached(Phase::Draining).await;
    for entry in entries {
        reporter.clear_service_status(entry).await;
    }
}
