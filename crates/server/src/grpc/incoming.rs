//! Accepts connections.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use futures::channel::mpsc::{self, UnboundedSender};
use futures::{Stream, StreamExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;

use super::connection::Connection;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// The port closes at `stop`, so that new clients turn to another replica at once.
pub(super) fn incoming(
    listener: TcpListener,
    tls: Option<Arc<ArcSwap<ServerConfig>>>,
    stop: impl Future<Output = ()> + Send + 'static,
) -> impl Stream<Item = Result<Connection, Infallible>> {
    let (sender, receiver) = mpsc::unbounded();
    let accept_all = async move {
        loop {
            let stream = accept(&listener).await;
            match &tls {
                // In a task of its own, so that a silent client holds up no other.
                Some(config) => drop(tokio::spawn(shake_hands(
                    config.load_full().into(),
                    stream,
                    sender.clone(),
                ))),
                None => drop(sender.unbounded_send(Connection::new(stream))),
            }
        }
    };
    tokio::spawn(async {
        tokio::select! { () = accept_all => {}, () = stop => {} }
    });
    receiver.map(Ok)
}

async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                let _ = stream.set_nodelay(true);
                return stream;
            }
            Err(error) => {
                // Most likely out of file descriptors, which takes a moment to pass.
                tracing::warn!(%error, "A connection could not be accepted.");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

async fn shake_hands(
    acceptor: TlsAcceptor,
    stream: TcpStream,
    opened: UnboundedSender<Connection>,
) {
    let handshake = tokio::time::timeout(HANDSHAKE_TIMEOUT, acceptor.accept(stream)).await;
    match handshake.unwrap_or_else(|elapsed| Err(elapsed.into())) {
        Ok(stream) => drop(opened.unbounded_send(Connection::new(stream))),
        Err(error) => tracing::debug!(%error, "A TLS handshake failed."),
    }
}
