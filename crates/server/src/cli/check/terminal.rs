//! Standard output and standard error, with a progress bar that keeps out of their way.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use tokio::task::JoinHandle;
use zoneplan_check::{Outcome, Printed, Printer, Status};

use crate::invisible::escaped;

/// A run that is over by then shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(500);

pub(super) struct Terminal {
    pub(super) bar: ProgressBar,
    reveal: JoinHandle<()>,
    printer: Printer,
    /// The first failure to write the answer.
    failure: Option<io::Error>,
}

impl Terminal {
    /// For a run over so many bytes. The bar is drawn only if standard error is a terminal.
    pub(super) fn new(printer: Printer, bytes: u64) -> Self {
        let style = ProgressStyle::with_template("{spinner} {msg} {wide_bar} {percent}% {elapsed}");
        let bar = ProgressBar::with_draw_target(Some(bytes), ProgressDrawTarget::hidden())
            .with_style(style.expect("the template is valid"))
            .with_message("Checking");
        let shown = bar.clone();
        let reveal = tokio::spawn(async move {
            tokio::time::sleep(BAR_DELAY).await;
            shown.set_draw_target(ProgressDrawTarget::stderr());
            loop {
                shown.tick();
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        });
        Self { bar, reveal, printer, failure: None }
    }

    pub(super) fn print(&mut self, outcome: Outcome) {
        let printed = self.printer.print(outcome);
        self.write(&printed);
    }

    /// A diff must keep every byte to be applied, and none may steer a terminal.
    pub(super) fn diff(&mut self, diff: &str) {
        let mut out = io::stdout();
        let diff = if out.is_terminal() { escaped(diff) } else { diff.into() };
        let written = self.bar.suspend(|| out.write_all(diff.as_bytes()));
        self.record(written);
    }

    pub(super) fn finish(mut self) -> io::Result<Status> {
        self.reveal.abort();
        self.bar.finish_and_clear();
        let (printed, status) = self.printer.finish();
        self.write(&printed);
        self.failure.map_or(Ok(status), Err)
    }

    fn write(&mut self, Printed { out, err, .. }: &Printed) {
        if out.is_empty() && err.is_empty() {
            return;
        }
        let written = self.bar.suspend(|| {
            // There is nowhere to report a failure of standard error.
            let _ = anstream::stderr().write_all(err.as_bytes());
            anstream::stdout().write_all(out.as_bytes())
        });
        self.record(written);
    }

    /// A closed pipe is no failure: the run goes on, so that its exit status is right.
    fn record(&mut self, written: io::Result<()>) {
        let failure = written.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
        self.failure = self.failure.take().or(failure);
    }
}
