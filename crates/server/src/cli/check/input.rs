//! One file of a run, and its text.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zoneplan_files::{File, limits};

use crate::cli::messages;
use crate::config::read_bounded;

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
    File { path: PathBuf, is_in_folder: bool },
    /// What a pipe gave, which it gives only once.
    Piped(Arc<File>),
}

/// Says why a file cannot be had.
pub(super) fn unreadable(path: &Path, error: &io::Error) -> String {
    let name = messages::name(path);
    match path.read_link() {
        Ok(target) if error.kind() == io::ErrorKind::NotFound => {
            format!("{name}: it is a link to {}, which does not exist", target.display())
        }
        _ => format!("{name}: {error}"),
    }
}

impl Input {
    pub(super) fn named(path: &Path) -> Result<Self, String> {
        Self::open(path, false).map_err(|error| unreadable(path, &error))
    }

    pub(super) fn in_folder(path: &Path) -> Result<Self, String> {
        Self::open(path, true).map_err(|error| unreadable(path, &error))
    }

    fn open(path: &Path, is_in_folder: bool) -> io::Result<Self> {
        let name = messages::name(path);
        let text = if path == "-" {
            read_text(io::stdin(), 0)?
        } else {
            let metadata = path.metadata()?;
            if metadata.is_file() {
                let source = Source::File { path: path.canonicalize()?, is_in_folder };
                return Ok(Self { name, size: metadata.len(), source });
            }
            read_text(fs::File::open(path)?, 0)?
        };
        let size = text.len() as u64;
        let source = Source::Piped(Arc::new(File::new(name.clone(), text)));
        Ok(Self { name, size, source })
    }

    /// Where it really is. A pipe is nowhere.
    pub(super) fn path(&self) -> Option<&Path> {
        match &self.source {
            Source::File { path, .. } => Some(path),
            Source::Piped(_) => None,
        }
    }

    /// A command that fails prints nothing, and that must not pass for a plan with no clusters.
    pub(super) fn read_to_check(&self) -> Result<Arc<File>, String> {
        let is_printed = match self.source {
            Source::File { is_in_folder, .. } => {
                !is_in_folder && self.name.to_lowercase().ends_with(".json")
            }
            Source::Piped(_) => true,
        };
        let file = Some(self.read()?).filter(|file| !is_printed || !file.text().trim().is_empty());
        file.ok_or_else(|| {
            format!("{}: it is empty, so the command that prints it may have failed", self.name)
        })
    }

    pub(super) fn read(&self) -> Result<Arc<File>, String> {
        match &self.source {
            Source::File { path, is_in_folder } => {
                let text = fs::File::open(path).and_then(|file| read_text(file, self.size));
                let text = text.map_err(|error| unreadable(self.name.as_ref(), &error))?;
                let file = File::new(self.name.clone(), text);
                Ok(Arc::new(if *is_in_folder { file.found_in_folder() } else { file }))
            }
            Source::Piped(file) => Ok(file.clone()),
        }
    }
}

/// UTF-8 is not copied; PowerShell's `>` writes UTF-16.
pub(super) fn read_text(source: impl Read, expected: u64) -> io::Result<String> {
    let text = String::from_utf8(read_bounded(source, expected, limits::FILE_BYTES as u64)?);
    Ok(text.unwrap_or_else(|other| encoding_rs::UTF_8.decode(other.as_bytes()).0.into_owned()))
}
