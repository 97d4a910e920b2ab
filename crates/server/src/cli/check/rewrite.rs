//! Replaces a file's text in one step, and changes nothing else about the file.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::Path;

use tempfile::Builder;
use zoneplan_files::without_bom;

use crate::config::digest;

/// What stands before `text` in the file: a byte-order mark, or nothing.
pub(super) fn prefix(path: &Path, text: &str) -> io::Result<String> {
    let saved =
        String::from_utf8(fs::read(path)?).map_err(|_| io::Error::other("it is not UTF-8 text"))?;
    let mark = saved.strip_suffix(text).filter(|mark| without_bom(mark.as_bytes()).is_empty());
    mark.map(str::to_owned).ok_or_else(|| io::Error::other("it changed while it was being checked"))
}

/// A file's name may have no room for more, and a dot keeps the draft out of a check.
fn draft_name(path: &Path) -> String {
    format!(".zoneplan-{:x}.tmp", digest(path.file_name()))
}

/// Removes the draft that a run left when it was killed.
pub(super) fn remove_draft(path: &Path) {
    let draft = path.with_file_name(draft_name(path));
    if draft.is_file()
        && let Ok(original) = File::open(path)
        && original.try_lock().is_ok()
    {
        // If it stays, writing the next draft says why.
        let _ = fs::remove_file(draft);
    }
}

/// Puts `new` in the place of `old`, which stays whole until `new` is.
pub(super) fn rewrite(path: &Path, old: &str, new: &str) -> io::Result<()> {
    if path.metadata()?.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    // Renaming needs only the folder's permission, so the file's own is tried here.
    let original = File::options().read(true).write(true).open(path)?;
    // Every run has the same name for the draft, so only one at a time may write it.
    if let Err(TryLockError::WouldBlock) = original.try_lock() {
        return Err(io::Error::other("another program has locked it"));
    }
    let (mark, folder) = (prefix(path, old)?, path.parent().unwrap_or(path));
    let mut draft = Builder::new().prefix(&draft_name(path)).rand_bytes(0).tempfile_in(folder)?;
    write!(draft, "{mark}{new}")?;
    #[cfg(unix)]
    unix::copy_identity(&original, draft.as_file())?;
    draft.as_file().set_permissions(original.metadata()?.permissions())?;
    draft.as_file().sync_all()?;
    // The file may have been saved while the draft went to the disk.
    prefix(path, old)?;
    draft.persist(path)?;
    Ok(())
}

#[cfg(unix)]
mod unix {
    use std::collections::BTreeMap;
    use std::ffi::OsString;
    use std::fs::File;
    use std::io;
    use std::os::unix::fs::{MetadataExt, fchown};

    use xattr::FileExt;

    /// Gives `draft` the owner, group and extended attributes of `original`. Its ACL is one of those.
    pub(super) fn copy_identity(original: &File, draft: &File) -> io::Result<()> {
        let metadata = original.metadata()?;
        if metadata.nlink() > 1 {
            return Err(io::Error::other("it has other hard links, which would keep the old text"));
        }
        let lost = |what, error| io::Error::other(format!("its {what} cannot be kept: {error}"));
        fchown(draft, Some(metadata.uid()), Some(metadata.gid()))
            .map_err(|error| lost("owner and group", error))?;
        copy_attributes(original, draft).map_err(|error| lost("ACL and attributes", error))
    }

    fn copy_attributes(original: &File, draft: &File) -> io::Result<()> {
        // A new file inherits its folder's default ACL, which the original may not have.
        let (wanted, inherited) = (attributes(original)?, attributes(draft)?);
        for name in inherited.keys().filter(|name| !wanted.contains_key(*name)) {
            draft.remove_xattr(name)?;
        }
        let mut missing = wanted.iter().filter(|(name, value)| inherited.get(*name) != Some(value));
        missing.try_for_each(|(name, value)| draft.set_xattr(name, value))
    }

    fn attributes(file: &File) -> io::Result<BTreeMap<OsString, Vec<u8>>> {
        let with_value =
            |name| file.get_xattr(&name).map(|value| (name, value.unwrap_or_default()));
        match file.list_xattr() {
            Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(BTreeMap::new()),
            names => names?.map(with_value).collect(),
        }
    }
}
