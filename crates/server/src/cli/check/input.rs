//! One file of a run, and its text.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zoneplan_files::{File, limits};

use crate::cli::messages;

#[derive(Clone)]
pub(super) struct Input {
    pub(super) name: String,
    /// In bytes.
    pub(super) size: u64,
    source: Source,
}

#[derive(Clone)]
enum Source {
    /// With its links followed.
    Named(PathBuf),
    InFolder(PathBuf),
    /// What a pipe gave, which it gives only once.
    Piped(Arc<File>),
}

/// Why a file cannot be had.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{name}: {cause}")]
pub(super) struct FileError {
    name: String,
    cause: String,
}

impl FileError {
    pub(super) fn new(path: &Path, error: &io::Error) -> Self {
        let cause = match path.read_link() {
            Ok(target) if error.kind() == io::ErrorKind::NotFound => {
                format!("it is a link to {}, which does not exist", target.display())
            }
            _ => error.to_string(),
        };
        Self { name: messages::name(path), cause }
    }
}

impl Input {
    pub(super) fn named(path: &Path) -> Result<Self, FileError> {
        Self::open(path, Source::Named).map_err(|error| FileError::new(path, &error))
    }

    pub(super) fn in_folder(path: &Path) -> Result<Self, FileError> {
        Self::open(path, Source::InFolder).map_err(|error| FileError::new(path, &error))
    }

    fn open(path: &Path, source: fn(PathBuf) -> Source) -> io::Result<Self> {
        let name = messages::name(path);
        let bytes = if path == "-" {
            read_bounded(io::stdin(), 0)?
        } else {
            let metadata = path.metadata()?;
            if metadata.is_file() {
                return Ok(Self {
                    name,
                    size: metadata.len(),
                    source: source(path.canonicalize()?),
                });
            }
            read_bounded(fs::File::open(path)?, 0)?
        };
        let size = bytes.len() as u64;
        let source = Source::Piped(Arc::new(File::new(name.clone(), decode(bytes))));
        Ok(Self { name, size, source })
    }

    /// Where it really is. A pipe is nowhere.
    pub(super) fn path(&self) -> Option<&Path> {
        match &self.source {
            Source::Named(path) | Source::InFolder(path) => Some(path),
            Source::Piped(_) => None,
        }
    }

    pub(super) fn read(&self) -> Result<Arc<File>, FileError> {
        let read = |path: &Path| {
            let bytes = fs::File::open(path).and_then(|file| read_bounded(file, self.size));
            let bytes = bytes.map_err(|error| FileError::new(self.name.as_ref(), &error))?;
            Ok(File::new(self.name.clone(), decode(bytes)))
        };
        match &self.source {
            Source::Named(path) => read(path).map(Arc::new),
            Source::InFolder(path) => read(path).map(|file| Arc::new(file.found_in_folder())),
            Source::Piped(file) => Ok(file.clone()),
        }
    }
}

pub(super) fn read_bounded(source: impl Read, expected: u64) -> io::Result<Vec<u8>> {
    let limit = limits::FILE_BYTES as u64;
    if expected <= limit {
        let mut bytes = Vec::with_capacity(expected as usize);
        if source.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit {
            return Ok(bytes);
        }
    }
    Err(io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20)))
}

/// UTF-8 is not copied; PowerShell's `>` writes UTF-16.
pub(super) fn decode(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|other| encoding_rs::UTF_8.decode(other.as_bytes()).0.into_owned())
}
