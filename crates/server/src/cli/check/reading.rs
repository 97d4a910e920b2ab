//! Reads the files on a thread of its own, a little ahead of the one that judges and prints.

use std::collections::VecDeque;
use std::sync::Arc;

use futures::executor::block_on;
use futures::{Stream, StreamExt, stream};
use indicatif::ProgressBar;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use zoneplan_files::{File, Found, Options, Readers};

use super::input::Input;

/// Events cross between the threads in batches, since waking one costs as much as a check.
const BATCH: usize = 32;
const BATCHES_AHEAD: usize = 4;
/// More documents than the channel and the checks under way can hold together.
const HELD: usize = BATCH * (BATCHES_AHEAD + 3);
/// The files that are in memory at once have at most this size, unless there is only one.
const BYTES_AHEAD: u32 = 8 << 20;

pub(super) enum Event {
    Open(Arc<File>),
    Found(Arc<Found>),
    /// A file has ended. Its memory may be used again once this is dropped.
    Close(OwnedSemaphorePermit),
    /// The files since the last `Full` leave no room for the next, so reading may wait for them to
    /// close. Whoever holds events back must let them go now.
    Full,
    Failed(String),
}

/// What the files hold, in their order.
pub(super) fn start(
    inputs: Vec<Result<Input, String>>,
    options: Options,
    bar: &ProgressBar,
) -> impl Stream<Item = Event> + use<> {
    let ((sender, receiver), bar) = (mpsc::channel(BATCHES_AHEAD), bar.clone());
    let thread = tokio::task::spawn_blocking(move || read(inputs, options, &bar, &sender));
    let batches = stream::unfold((receiver, thread), async |(mut receiver, thread)| {
        match receiver.recv().await {
            Some(batch) => Some((stream::iter(batch), (receiver, thread))),
            // A reader that died must not pass for the end of the files.
            None => thread.await.map(|_| None).expect("the files are read to their end"),
        }
    });
    batches.flatten()
}

/// Unset if nobody listens any more.
fn read(
    inputs: Vec<Result<Input, String>>,
    options: Options,
    bar: &ProgressBar,
    sender: &mpsc::Sender<Vec<Event>>,
) -> Option<()> {
    let send = |events: &mut dyn Iterator<Item = Event>| loop {
        let batch = Vec::from_iter(events.take(BATCH));
        if batch.is_empty() {
            return Some(());
        }
        sender.blocking_send(batch).ok()?;
    };
    let (memory, mut readers) =
        (Arc::new(Semaphore::new(BYTES_AHEAD as usize)), Readers::new(options));
    let mut since_full = 0;
    for input in inputs {
        let (size, done) = (input.as_ref().map_or(0, |input| input.size), bar.position());
        let claim = size.min(BYTES_AHEAD.into()) as u32;
        since_full += claim;
        if since_full > BYTES_AHEAD {
            send(&mut [Event::Full].into_iter())?;
            since_full = claim;
        }
        let lease = block_on(memory.clone().acquire_many_owned(claim)).ok()?;
        match input.and_then(|input| input.read_to_check()) {
            Ok(file) => {
                let found = readers.read(&file).inspect(|found| advance(bar, done, found));
                let events = [Event::Open(file.clone())].into_iter().chain(shared(found));
                send(&mut events.chain([Event::Close(lease)]))?;
            }
            Err(error) => send(&mut [Event::Failed(error)].into_iter())?,
        }
        bar.set_position(done + size);
    }
    send(&mut shared(readers.finish()))
}

/// Keeps a reference to each document until it has been checked, so that this thread frees it.
/// Freeing memory on another thread than the one that allocated it slows both down.
fn shared(found: impl Iterator<Item = Found>) -> impl Iterator<Item = Event> {
    let mut held = VecDeque::new();
    found.map(Arc::new).map(move |found| {
        held.truncate(HELD);
        held.push_front(found.clone());
        Event::Found(found)
    })
}

fn advance(bar: &ProgressBar, done: u64, found: &Found) {
    if let Found::Subject(subject) = found
        && let Some(position) = subject.document.position()
    {
        bar.set_position(done + position.bytes().end as u64);
    }
}
