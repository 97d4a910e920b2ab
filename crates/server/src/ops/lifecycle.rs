//! How far the server is on its way out.

use tokio::sync::watch;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(crate) enum Phase {
    #[default]
    Serving,
    /// It says that it is not ready, and still takes requests while load balancers catch up.
    Leaving,
    /// It takes no more requests, and finishes those that it has.
    Draining,
}

#[derive(Clone, Default)]
pub(crate) struct Lifecycle(watch::Sender<Phase>);

impl Lifecycle {
    pub(crate) fn enter(&self, phase: Phase) {
        self.0.send_replace(phase);
    }

    pub(super) fn phase(&self) -> Phase {
        *self.0.borrow()
    }

    pub(crate) fn reached(&self, phase: Phase) -> impl Future<Output = ()> + Send + use<> {
        let mut phases = self.0.subscribe();
        async move { drop(phases.wait_for(|now| *now >= phase).await) }
    }
}
