//! Reads files, and notices when they change.

use std::collections::BTreeMap;
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::task::block_in_place;

const MOST_BYTES: u64 = 8 << 20;
const POLL: Duration = Duration::from_millis(500);
/// A changed file is taken up once it has stayed the same for so many polls.
const SETTLED_AFTER: u32 = 2;

/// The files that one load has read. Their content is compared, because a mounted ConfigMap or
/// Secret changes through a link, and not in any way that its own path would announce.
#[derive(Default)]
pub(crate) struct Files(BTreeMap<PathBuf, Option<u64>>);

impl Files {
    pub(crate) fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        let content = read(path);
        if !is_pipe(path) {
            self.0.entry(path.to_owned()).or_insert(content.as_ref().ok().map(digest));
        }
        content
    }

    /// The same, where `-` stands for standard input.
    pub(crate) fn read_or_stdin(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        if path == "-" { read_bounded(io::stdin(), 0, MOST_BYTES) } else { self.read(path) }
    }

    /// Watches files that something else reads, and gives a digest of them all.
    pub(crate) fn watch(&mut self, paths: &[PathBuf]) -> u64 {
        let files = paths.iter().filter(|path| !is_pipe(path));
        let digests = files.map(|path| *self.0.entry(path.clone()).or_insert_with(|| poll(path)));
        digest(Vec::from_iter(digests))
    }

    /// Returns once a file has changed and is no longer being written.
    pub(crate) async fn changed(&self) {
        let loaded = Vec::from_iter(self.0.values().copied());
        let (mut last, mut quiet_polls) = (loaded.clone(), 0);
        loop {
            tokio::time::sleep(POLL).await;
            let now = block_in_place(|| Vec::from_iter(self.0.keys().map(|path| poll(path))));
            quiet_polls = if now == last { SETTLED_AFTER.min(quiet_polls + 1) } else { 0 };
            if now != loaded && quiet_polls == SETTLED_AFTER {
                return;
            }
            last = now;
        }
    }
}

/// A pipe cannot be read twice, and so cannot be watched.
fn is_pipe(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| !file.is_file())
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_bounded(File::open(path)?, 0, MOST_BYTES)
}

fn poll(path: &Path) -> Option<u64> {
    read(path).ok().map(digest)
}

/// Reads at most `limit` bytes, from a source that should have `expected`.
pub(crate) fn read_bounded(source: impl Read, expected: u64, limit: u64) -> io::Result<Vec<u8>> {
    if expected <= limit {
        let mut bytes = Vec::with_capacity(expected as usize);
        if source.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit {
            return Ok(bytes);
        }
    }
    Err(io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20)))
}

pub(crate) fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
