//! A client that can misbehave: it sends any bytes, leaves requests unfinished and answers unread.

use std::time::Duration;

use h2::client::{ResponseFuture, SendRequest};
use prost::bytes::Bytes;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tonic::codegen::http::Request;

use crate::calls::encode;
use crate::requests::framed;

/// A provider that needs no cloud, and has as many zones as a region may.
pub(crate) const WIDE: &str = "wide: {regions: {big: {availabilityZoneCount: 128}}}";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wire {
    Grpc,
    Json,
    /// Each call has a connection of its own.
    JsonOverHttp1,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ending {
    Answered,
    Overloaded,
    Invalid,
    Expired,
    Failed,
    /// The stream or the connection was closed with no answer.
    Broken,
}

#[derive(Clone)]
pub(crate) struct Flooder {
    address: String,
    wire: Wire,
    streams: Option<SendRequest<Bytes>>,
    pub(crate) timeout: Duration,
    /// One of those that take a cluster.
    pub(crate) method: &'static str,
}

/// A call whose answer has not been read.
pub(crate) enum Pending {
    Stream(ResponseFuture, h2::SendStream<Bytes>),
    Socket(TcpStream),
    Broken,
}

impl Wire {
    pub(crate) const ALL: [Self; 3] = [Self::Grpc, Self::Json, Self::JsonOverHttp1];

    pub(crate) fn body(self, cluster: &Value) -> Bytes {
        let request = json!({"cluster": cluster});
        match self {
            Self::Grpc => framed(&encode("PlanPools", request)).into(),
            Self::Json | Self::JsonOverHttp1 => request.to_string().into(),
        }
    }
}

impl Flooder {
    pub(crate) async fn connect(address: &str, wire: Wire) -> Self {
        let mut streams = None;
        if wire != Wire::JsonOverHttp1 {
            let (sender, connection) = h2::client::handshake(socket(address).await).await.unwrap();
            tokio::spawn(connection);
            streams = Some(sender);
        }
        Self {
            address: address.into(),
            wire,
            streams,
            timeout: Duration::from_secs(150),
            method: "PlanPools",
        }
    }

    pub(crate) async fn call(&self, body: &Bytes) -> Ending {
        self.send(body).await.ending().await
    }

    pub(crate) async fn send(&self, body: &Bytes) -> Pending {
        self.start(body, body.len()).await.unwrap_or(Pending::Broken)
    }

    /// Sends all but the last byte.
    pub(crate) async fn send_unfinished(&self, body: &Bytes) -> Pending {
        self.start(body, body.len() - 1).await.unwrap_or(Pending::Broken)
    }

    async fn start(&self, body: &Bytes, sent: usize) -> Option<Pending> {
        let (length, millis) = (body.len(), self.timeout.as_millis());
        let path = format!("/zoneplan.v1.PlannerService/{}", self.method);
        let Some(streams) = self.streams.clone() else {
            let head = format!(
                "POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n\
                 connect-timeout-ms: {millis}\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n"
            );
            let mut socket = socket(&self.address).await;
            socket.write_all(head.as_bytes()).await.ok()?;
            // The server may refuse a request before it has read all of it.
            let _ = socket.write_all(&body[..sent]).await;
            return Some(Pending::Socket(socket));
        };
        let request = Request::post(format!("http://{}{path}", self.address));
        let request = match self.wire {
            Wire::Grpc => request
                .header("content-type", "application/grpc")
                .header("grpc-timeout", format!("{millis}m")),
            _ => request
                .header("content-type", "application/json")
                .header("content-length", length)
                .header("connect-timeout-ms", millis.to_string()),
        };
        let mut streams = streams.ready().await.ok()?;
        let (response, mut stream) = streams.send_request(request.body(()).unwrap(), false).ok()?;
        let _ = stream.send_data(body.slice(..sent), sent == length);
        Some(Pending::Stream(response, stream))
    }
}

impl Pending {
    pub(crate) async fn ending(self) -> Ending {
        self.read().await.unwrap_or(Ending::Broken)
    }

    async fn read(self) -> Option<Ending> {
        let (http, grpc) = match self {
            Self::Broken => return None,
            Self::Socket(mut socket) => {
                let mut start = [0; "HTTP/1.1 200".len()];
                socket.read_exact(&mut start).await.ok()?;
                let http = String::from_utf8_lossy(&start[9..]).parse().ok()?;
                let rest = tokio::io::copy(&mut socket, &mut tokio::io::sink()).await;
                if http == 200 && rest.is_err() {
                    return None;
                }
                (http, None)
            }
            Self::Stream(response, _open) => {
                let (head, mut body) = response.await.ok()?.into_parts();
                while !body.is_end_stream()
                    && let Some(data) = body.data().await
                {
                    body.flow_control().release_capacity(data.ok()?.len()).ok()?;
                }
                (head.status.as_u16(), head.headers.get("grpc-status").cloned())
            }
        };
        Some(match (http, grpc.as_ref().map(|code| code.as_bytes())) {
            (200, None) => Ending::Answered,
            (429, _) | (_, Some(b"8")) => Ending::Overloaded,
            (400, _) | (_, Some(b"3")) => Ending::Invalid,
            (504, _) | (_, Some(b"4")) => Ending::Expired,
            _ => Ending::Failed,
        })
    }
}

async fn socket(address: &str) -> TcpStream {
    let socket = TcpStream::connect(address).await.unwrap();
    socket.set_nodelay(true).unwrap();
    socket
}

/// One pool, at `provider/region`.
pub(crate) fn small(place: &str) -> Value {
    let (provider, region) = place.split_once('/').unwrap();
    let pools = [json!({"name": "main", "main": true, "machineTypes": ["m1.large"]})];
    json!({"id": "shop", "provider": provider, "region": region, "pools": pools})
}

/// Beside its pool, so many running node pools in these zones. Short zones cost most for their size.
pub(crate) fn running(place: &str, count: usize, name_bytes: usize, zones: &[String]) -> Value {
    let node_pool = |number| json!({"name": format!("{number:0name_bytes$}"), "zones": zones});
    let mut cluster = small(place);
    cluster["existing"] = (0..count).map(node_pool).collect();
    cluster
}

/// A request that is thirty to a hundred times smaller than its answer.
pub(crate) fn with_a_long_answer(pools: usize) -> Value {
    let pool = |number| json!({"name": format!("{number:x>40}-"), "perZone": {"poolCount": 100}});
    let mut cluster = small("wide/big");
    cluster["pools"] = (0..pools).map(pool).collect();
    cluster
}

/// Stops or continues a server that the caller has started.
pub(crate) fn signal(server: &crate::harness::Server, name: &str) {
    let command = format!("kill -{name} {}", server.process.0.id());
    assert!(std::process::Command::new("sh").args(["-c", &command]).status().unwrap().success());
}
