//! One connection: its TLS handshake, and HTTP/1.1 or HTTP/2 until it ends.
//!
//! The limits of docs/running.md rule out tonic's `transport::Server`: it can neither close one
//! connection to make room for others, nor bound what hyper buffers for each.

use std::convert::Infallible;
use std::future::poll_fn;
use std::io;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use arc_swap::ArcSwap;
use futures::FutureExt;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tonic::service::Routes;

use super::call::Shared;
use super::peer::Peer;
use super::{head, layers, standard, tls};
use crate::ops::{Lifecycle, Phase};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// Clients then connect anew, and so find new replicas and prove their certificates again.
const CONNECTION_AGE: Duration = Duration::from_mins(30);
const KEEPALIVE: Duration = Duration::from_secs(60);
const STREAMS: u32 = 1_024;
const HEADER_BYTES: u32 = 16 << 10;

/// What every connection is served with.
pub(super) struct Connections {
    pub(super) shared: Arc<Shared>,
    pub(super) standard: Routes,
    pub(super) tls: Option<Arc<ArcSwap<ServerConfig>>>,
    pub(super) lifecycle: Lifecycle,
}

impl Connections {
    pub(super) async fn serve(&self, stream: TcpStream, peer: &Arc<Peer>) {
        let draining = self.lifecycle.reached(Phase::Draining);
        let mut ending = pin!(tokio::time::timeout(CONNECTION_AGE, draining));
        let stream = tokio::select! {
            opened = Box::pin(self.open(stream, peer)) => match opened {
                Ok(stream) => stream,
                Err(error) => return tracing::debug!(%error, "A TLS handshake failed."),
            },
            _ = &mut ending => return,
        };

        let service = service_fn(|request: hyper::Request<Incoming>| {
            peer.heard();
            let (shared, peer) = (self.shared.clone(), peer.clone());
            let response = if head::is_standard(&request) && head::is_grpc(&request) {
                standard::respond(self.standard.clone(), shared, peer, request).boxed()
            } else {
                layers::respond(shared, peer, request).boxed()
            };
            response.map(Ok::<_, Infallible>)
        });
        let http = http();
        let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service));
        // The tasks that are ready run first. Otherwise the runtime turns to the connection as soon
        // as one of its calls is answered, and each answer costs a system call of its own. That
        // loses a quarter of the warm plans a second, and so does leaving out `Unvectored`.
        let mut has_given_way = false;
        let in_batches = poll_fn(|context| {
            if !std::mem::take(&mut has_given_way) {
                has_given_way = true;
                context.waker().wake_by_ref();
                return Poll::Pending;
            }
            connection.as_mut().poll(context)
        });
        let served = tokio::select! {
            served = in_batches => served,
            _ = ending => {
                connection.as_mut().graceful_shutdown();
                connection.await
            }
        };
        if let Err(error) = served {
            tracing::debug!(%error, "A connection failed.");
        }
    }

    async fn open(&self, stream: TcpStream, peer: &Peer) -> io::Result<Unvectored> {
        let _ = stream.set_nodelay(true);
        let Some(config) = &self.tls else { return Ok(Unvectored(Box::pin(stream))) };
        let handshake = TlsAcceptor::from(config.load_full()).accept(stream);
        let stream = tokio::time::timeout(HANDSHAKE_TIMEOUT, handshake).await??;
        peer.names.get_or_init(|| tls::client_names(stream.get_ref().1));
        Ok(Unvectored(Box::pin(stream)))
    }
}

fn http() -> Builder<TokioExecutor> {
    let mut http = Builder::new(TokioExecutor::new());
    // An answer is queued as it is, and not copied: its memory is claimed until it is written.
    http.http1()
        .timer(TokioTimer::new())
        .header_read_timeout(CONNECTION_AGE)
        .max_buf_size(HEADER_BYTES as usize)
        .writev(true);
    http.http2()
        .timer(TokioTimer::new())
        .keep_alive_interval(KEEPALIVE)
        .max_concurrent_streams(STREAMS)
        .max_header_list_size(HEADER_BYTES)
        .max_send_buf_size(32 << 10)
        // Every call of a connection may time out while the server is paused, and its retry too.
        // h2 takes more than 20 for an attack, and closes the connection.
        .max_pending_accept_reset_streams(2 * STREAMS as usize);
    http
}

trait Stream: AsyncRead + AsyncWrite + Send {}

impl<T: AsyncRead + AsyncWrite + Send> Stream for T {}

/// It says that it has no vectored writes. Given those, h2 makes a system call for each response of
/// more than 256 bytes; without them, it gathers responses of up to 1 KiB, which most plans are.
struct Unvectored(Pin<Box<dyn Stream>>);

impl AsyncRead for Unvectored {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.0.as_mut().poll_read(context, buffer)
    }
}

impl AsyncWrite for Unvectored {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.0.as_mut().poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[io::IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.0.as_mut().poll_write_vectored(context, slices)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.0.as_mut().poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.0.as_mut().poll_shutdown(context)
    }
}
