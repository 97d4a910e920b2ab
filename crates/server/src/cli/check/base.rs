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

/// `paths` are as the user gave them, and `inputs` the files that they came to.
pub(super) fn read(
    root: &Path,
    paths: &[PathBuf],
    inputs: &[&Input],
    options: &Options,
) -> Result<Base, Box<dyn Error>> {
    let checked: HashMap<&Path, &Input> =
        inputs.iter().filter_map(|&input| Some((input.path()?, input))).collect();
    // What is at a path now, under the name that it has in this run.
    let today = |path: &Path| {
        let path = path.canonicalize().ok().filter(|path| path.is_file())?;
        match checked.get(&*path) {
            Some(input) => input.read().ok(),
            None => Input::in_folder(&path).ok()?.read().ok(),
        }
    };
    let mut base = Base::default();
    if root == "-" || root.symlink_metadata().is_ok() {
        for old in walk::find(&[root.to_owned()], &Excluded::nothing()) {
            let old = old?;
            // The base may stand for the working directory, or for any folder that was named.
            let within = Path::new(&old.name).strip_prefix(root).ok().filter(|_| root.is_dir());
            let folders = paths.iter().map(PathBuf::as_path).chain([Path::new("")]);
            let mut places = folders.filter_map(|folder| Some(folder.join(within?)));
            base.add(&old.read()?, places.find_map(|place| today(&place)).as_ref(), options);
        }
        return Ok(base);
    }

    let revision = Revision::find(&root.to_string_lossy())?;
    let is_outside =
        |input: &&&Input| input.path().is_none_or(|path| !path.starts_with(&revision.root));
    if let Some(Input { name, .. }) = inputs.iter().find(is_outside) {
        Err(format!(
            "{name} is not in this git repository, so give a file or a folder as its base"
        ))?;
    }
    let mut blobs = revision.blobs()?;
    // Every changed or deleted file is read too, since a cluster may have moved out of it.
    blobs.retain(|blob| {
        checked.contains_key(&*blob.path) || (blob.is_changed && walk::is_yaml_or_json(&blob.path))
    });
    git::read(&blobs, |blob, text| {
        let old = File::new(blob.path.display().to_string(), text).found_in_folder();
        base.add(&Arc::new(old), today(&blob.path).as_ref(), options);
    })?;
    Ok(base)
}
