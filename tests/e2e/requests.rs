//! Short ways to ask the server, and to read its answers.

use prost::Message;
use tonic::{Code, Status};
use tonic_types::StatusExt;
use zoneplan::api::*;

use crate::harness::Client;

pub(crate) fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

pub(crate) fn pool(name: &str, machine_types: &str) -> Pool {
    Pool::default()
        .with_name(name)
        .with_main(name == "main")
        .with_machine_types(words(machine_types))
}

pub(crate) fn per_zone(machine_types: &str, pool_count: u32) -> Pool {
    pool("user", machine_types).with_per_zone(PerZone::default().with_pool_count(pool_count))
}

/// `place` is `provider/region` or `provider/region/account`.
pub(crate) fn cluster(place: &str, pools: impl IntoIterator<Item = Pool>) -> Cluster {
    let mut parts = place.split('/').map(String::from);
    let [provider, region, account] = std::array::from_fn(|_| parts.next().unwrap_or_default());
    Cluster::default()
        .with_id("shop")
        .with_provider(provider)
        .with_region(region)
        .with_account(account)
        .with_pools(pools)
}

/// A main pool that the fake EC2 can place.
pub(crate) fn simple(place: &str) -> Cluster {
    cluster(place, [pool("main", "m1.large")])
}

pub(crate) async fn plan(client: &Client, cluster: Cluster) -> Result<PlanPoolsResponse, Status> {
    let request = PlanPoolsRequest::default().with_cluster(cluster);
    Ok(client.clone().plan_pools(request).await?.into_inner())
}

pub(crate) async fn validate(
    client: &Client,
    cluster: Cluster,
) -> Result<ValidatePoolsResponse, Status> {
    let request = ValidatePoolsRequest::default().with_cluster(cluster);
    Ok(client.clone().validate_pools(request).await?.into_inner())
}

/// `name@zone,zone` for each node pool.
pub(crate) fn layout(node_pools: &[NodePool]) -> String {
    let entries = node_pools
        .iter()
        .map(|node_pool| format!("{}@{}", node_pool.name, node_pool.zones.join(",")));
    entries.map(|entry| entry.trim_end_matches('@').to_owned()).collect::<Vec<_>>().join(" ")
}

pub(crate) fn reason(status: &Status) -> (Code, String) {
    (
        status.code(),
        status
            .get_details_error_info()
            .unwrap_or_else(|| panic!("no ErrorInfo in {status:?}"))
            .reason,
    )
}

#[track_caller]
pub(crate) fn bad_fields(status: &Status) -> Vec<String> {
    assert_eq!(reason(status), (Code::InvalidArgument, "INVALID_REQUEST".into()), "{status:?}");
    status
        .get_details_bad_request()
        .unwrap()
        .field_violations
        .into_iter()
        .map(|violation| violation.field)
        .collect()
}

pub(crate) fn problems(status: &Status) -> Vec<Problem> {
    let details = tonic_types::pb::Status::decode(status.details()).unwrap().details;
    let problems =
        details.iter().filter(|detail| detail.type_url.ends_with("/zoneplan.v1.Problem"));
    problems.map(|detail| Problem::decode(&*detail.value).unwrap()).collect()
}

/// Takes any bytes as a request, as only a broken or hostile client would send them.
pub(crate) fn framed(message: &[u8]) -> Vec<u8> {
    [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat()
}

/// Sends a body with headers of its own, and gives the status of a call that fails.
pub(crate) async fn raw(
    address: &str,
    method: &str,
    headers: &[(&str, &str)],
    body: Vec<u8>,
) -> Option<Status> {
    use tonic::codegen::{Service, http};

    let mut request = http::Request::post(format!("/zoneplan.v1.PlannerService/{method}"))
        .header("content-type", "application/grpc");
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    let mut channel = crate::harness::channel(address);
    std::future::poll_fn(|context| channel.poll_ready(context)).await.unwrap();
    let response = channel
        .call(request.body(tonic::body::Body::new(axum::body::Body::from(body))).unwrap())
        .await;
    Status::from_header_map(response.unwrap().headers())
}
