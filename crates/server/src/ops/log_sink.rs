//! Carries log lines to standard output, so that no request ever waits for its reader.

use std::io::Write;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;

/// Lines are dropped, and counted, while this much waits for a reader that has stalled.
const BACKLOG_BYTES: usize = 8 << 20;
/// Lines gather for this long after a write, so that a busy server makes few system calls.
const GATHER: Duration = Duration::from_millis(5);

#[derive(Clone, Default)]
pub(crate) struct LogSink {
    shared: Arc<(Mutex<Backlog>, Condvar)>,
    pub(super) dropped: Counter,
}

#[derive(Default)]
struct Backlog {
    lines: Vec<u8>,
    is_writing: bool,
}

impl LogSink {
    pub(crate) fn start() -> Self {
        let sink = Self::default();
        let writer = sink.clone();
        std::thread::spawn(move || writer.write_for_ever());
        sink
    }

    pub(super) fn push(&self, line: &[u8]) {
        let mut backlog = self.backlog();
        if backlog.lines.len() > BACKLOG_BYTES {
            self.dropped.inc();
            return;
        }
        if backlog.lines.is_empty() {
            self.shared.1.notify_all();
        }
        backlog.lines.extend_from_slice(line);
    }

    /// Waits until all is written, or for a second if the reader has stalled.
    pub(crate) fn flush(&self) {
        let is_busy = |backlog: &mut Backlog| backlog.is_writing || !backlog.lines.is_empty();
        drop(self.shared.1.wait_timeout_while(self.backlog(), Duration::from_secs(1), is_busy));
    }

    fn write_for_ever(&self) {
        let (mut batch, mut reported) = (Vec::new(), 0);
        loop {
            let waited =
                self.shared.1.wait_while(self.backlog(), |backlog| backlog.lines.is_empty());
            let mut backlog = waited.unwrap_or_else(PoisonError::into_inner);
            std::mem::swap(&mut backlog.lines, &mut batch);
            backlog.is_writing = true;
            drop(backlog);

            // With the reader gone there is nobody to tell.
            let _ = std::io::stdout().write_all(&batch);
            batch.clear();
            batch.shrink_to(BACKLOG_BYTES / 16);
            let dropped = self.dropped.get();
            if dropped > reported {
                tracing::warn!(
                    lines = dropped - reported,
                    "Log lines were dropped, because their reader had stalled."
                );
                reported = dropped;
            }
            self.backlog().is_writing = false;
            self.shared.1.notify_all();
            std::thread::sleep(GATHER);
        }
    }

    fn backlog(&self) -> MutexGuard<'_, Backlog> {
        self.shared.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
