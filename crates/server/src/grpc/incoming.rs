//! Accepts connections.

use std::convert::Infallible;
use std::time::Duration;

use futures::channel::mpsc;
use futures::{Stream, StreamExt};
use tokio::net::{TcpListener, TcpStream};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// The connections that `open` completes, each in a task of its own so that a silent client holds
/// up no other. The port closes at `stop`, so that new clients turn to another replica at once.
pub(super) fn incoming<T, F>(
    listener: TcpListener,
    stop: impl Future<Output = ()> + Send + 'static,
    open: impl Fn(TcpStream) -> F + Send + 'static,
) -> impl Stream<Item = Result<T, Infallible>>
where
    T: Send + 'static,
    F: Future<Output = std::io::Result<T>> + Send + 'static,
{
    let (sender, receiver) = mpsc::unbounded();
    let accept = async move {
        loop {
            let stream = match listener.accept().await {
                Ok((stream, _)) => stream,
                Err(error) => {
                    // Most likely out of file descriptors, which takes a moment to pass.
                    tracing::warn!(%error, "A connection could not be accepted.");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                }
            };
            let _ = stream.set_nodelay(true);
            let (opening, sender) =
                (tokio::time::timeout(HANDSHAKE_TIMEOUT, open(stream)), sender.clone());
            tokio::spawn(async move {
                match opening.await.unwrap_or_else(|elapsed| Err(elapsed.into())) {
                    Ok(connection) => drop(sender.unbounded_send(connection)),
                    Err(error) => tracing::debug!(%error, "A TLS handshake failed."),
                }
            });
        }
    };
    tokio::spawn(async {
        tokio::select! { () = accept => {}, () = stop => {} }
    });
    receiver.map(Ok)
}
