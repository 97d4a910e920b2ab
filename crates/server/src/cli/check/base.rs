//! `--base`: finds the files as they were, in a file, a folder or a git revision.

use std::collections::HashMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zoneplan_check::Base;
use zoneplan_files::{File, Options};

use super::git::{self, Revision};
use super::input::Input;
use super::walk::{self, Excluded};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// `paths` are as the user gave them, and `inputs` the files that they came to.
pub(super) fn read(
    base: &Path,
    paths: &[PathBuf],
    inputs: &[&Input],
    options: &Options,
) -> Result<Base> {
    let today = Today(inputs.iter().filter_map(|&input| Some((input.path()?, input))).collect());
    if base == "-" || base.symlink_metadata().is_ok() {
        return from_files(base, paths, &today, options);
    }
    let revision = Revision::find(&base.to_string_lossy())?;
    let is_outside =
        |input: &&&Input| input.path().is_none_or(|path| !path.starts_with(&revision.root));
    if let Some(Input { name, .. }) = inputs.iter().find(is_outside) {
        Err(format!(
            "{name} is not in this git repository, so give a file or a folder as its base"
        ))?;
    }
    from_git(&revision, &today, options)
}

/// The files that are checked, by where they really are.
struct Today<'a>(HashMap<&'a Path, &'a Input>);

impl Today<'_> {
    /// What is at `path` now, under the name that it has in this run.
    fn file(&self, path: &Path) -> Option<Arc<File>> {
        let path = path.canonicalize().ok().filter(|path| path.is_file())?;
        match self.0.get(&*path) {
            Some(input) => input.read().ok(),
            None => Input::in_folder(&path).ok()?.read().ok(),
        }
    }
}

fn from_git(revision: &Revision, today: &Today<'_>, options: &Options) -> Result<Base> {
    let mut blobs = revision.blobs()?;
    // Every changed or deleted file is read too, since a cluster may have moved out of it.
    blobs.retain(|blob| {
        today.0.contains_key(&*blob.path) || (blob.is_changed && walk::is_yaml_or_json(&blob.path))
    });
    let mut base = Base::default();
    git::read(&blobs, |blob, text| {
        let old = File::new(blob.path.display().to_string(), text).found_in_folder();
        base.add(&Arc::new(old), today.file(&blob.path).as_ref(), options);
    })?;
    Ok(base)
}

fn from_files(
    root: &Path,
    paths: &[PathBuf],
    today: &Today<'_>,
    options: &Options,
) -> Result<Base> {
    let mut base = Base::default();
    for old in walk::find(&[root.to_owned()], &Excluded::nothing()) {
        let old = old?;
        // The base may stand for the working directory, or for any folder that was named.
        let within = Path::new(&old.name).strip_prefix(root).ok().filter(|_| root.is_dir());
        let folders = paths.iter().map(PathBuf::as_path).chain([Path::new("")]);
        let mut places = folders.filter_map(|folder| Some(folder.join(within?)));
        base.add(&old.read()?, places.find_map(|place| today.file(&place)).as_ref(), options);
    }
    Ok(base)
}
