//! Accepts connections, and keeps their number bounded.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{AbortHandle, Abortable};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{self, JoinSet};

use super::connection::Connections;
use super::peer::Peer;
use crate::ops::Phase;

const MOST_CONNECTIONS: usize = 2_048;

/// Returns once the lifecycle is draining and the last connection has closed.
pub(super) async fn accept_all(listener: TcpListener, connections: Connections) {
    let mut draining = std::pin::pin!(connections.lifecycle.reached(Phase::Draining));
    let connections = Arc::new(connections);
    let mut open = Open { connections, tasks: JoinSet::new(), peers: HashMap::new() };
    loop {
        tokio::select! {
            biased;
            () = &mut draining => break,
            Some(ended) = open.tasks.join_next_with_id() => {
                open.peers.remove(&ended.map_or_else(|panic| panic.id(), |(id, ())| id));
            }
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => open.serve(stream),
                Err(error) => {
                    // Most likely out of file descriptors.
                    tracing::warn!(%error, "A connection could not be accepted.");
                    open.close_idlest();
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
            },
        }
    }
    // The port closes first, so that new clients turn to another replica at once.
    drop(listener);
    while open.tasks.join_next().await.is_some() {}
}

struct Open {
    connections: Arc<Connections>,
    tasks: JoinSet<()>,
    peers: HashMap<task::Id, Arc<Peer>>,
}

impl Open {
    fn serve(&mut self, stream: TcpStream) {
        if self.peers.len() >= MOST_CONNECTIONS {
            self.close_idlest();
        }
        let (close, closed) = AbortHandle::new_pair();
        let peer = Arc::new(Peer::new(close));
        let (connections, caller) = (self.connections.clone(), peer.clone());
        let task = self.tasks.spawn(async move {
            if Abortable::new(connections.serve(stream, &caller), closed).await.is_err() {
                let caller = connections.shared.name_of(&caller);
                tracing::warn!(caller, "Closed a connection to make room for others.");
            }
        });
        self.peers.insert(task.id(), peer);
    }

    /// Refusing the newcomer instead would let idle connections lock everyone out.
    fn close_idlest(&mut self) {
        let calls = &self.connections.shared.calls;
        let idlest =
            self.peers.iter().min_by_key(|(_, peer)| (calls.is_held_by(peer), peer.last_heard()));
        if let Some(peer) = idlest.map(|(&task, _)| task).and_then(|task| self.peers.remove(&task))
        {
            peer.close();
        }
    }
}
