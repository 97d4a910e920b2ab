//! Finds the files that a run is about.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use walkdir::{DirEntry, WalkDir};

use super::input::{Input, unreadable};

const TERRAFORM_SOURCE: &str = "Terraform's source is read only beside a plan: \
    terraform plan -out=plan && terraform show -json plan | zoneplan check --source plan -";

/// The patterns of `--exclude`, as if they stood in a .gitignore of the working directory.
pub(super) struct Excluded(Gitignore);

impl Excluded {
    pub(super) fn new(patterns: &[String]) -> Result<Self, ignore::Error> {
        let mut builder = GitignoreBuilder::new(std::env::current_dir().unwrap_or_default());
        for pattern in patterns {
            let anchored = pattern.strip_prefix('.').filter(|rest| rest.starts_with('/'));
            builder.add_line(None, anchored.unwrap_or(pattern))?;
        }
        builder.build().map(Self)
    }

    pub(super) fn nothing() -> Self {
        Self(Gitignore::empty())
    }

    fn holds(&self, path: &Path, is_folder: bool) -> bool {
        let path = path.strip_prefix(self.0.path()).unwrap_or(path);
        let mut parts = path.ancestors().filter(|part| part.file_name().is_some());
        parts.any(|part| self.0.matched(part, is_folder || part != path).is_ignore())
    }
}

/// Each file once, in the order given and by name within a folder, or why it cannot be had.
pub(super) fn find(paths: &[PathBuf], excluded: &Excluded) -> Vec<Result<Input, String>> {
    let mut found = Vec::new();
    for path in paths {
        if path == "-" {
            found.push(Input::named(path));
        } else if path.is_dir() {
            found.extend(in_folder(path, excluded));
        } else if excluded.holds(path, false) {
            continue;
        } else if has_extension(path, &["tf", "tofu"]) {
            found.push(Err(format!("{}: {TERRAFORM_SOURCE}", path.display())));
        } else {
            found.push(Input::named(path));
        }
    }
    let mut seen = HashSet::new();
    found.retain(|input| {
        input.as_ref().ok().and_then(Input::path).is_none_or(|path| seen.insert(path.to_owned()))
    });
    found
}

/// Whether a file of this name is read where a folder has it.
pub(super) fn is_yaml_or_json(path: &Path) -> bool {
    has_extension(path, &["yaml", "yml", "json"])
}

fn in_folder(root: &Path, excluded: &Excluded) -> impl Iterator<Item = Result<Input, String>> {
    let is_wanted = move |path: &Path, is_folder| {
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes()[0] == b'.');
        (path == root || !is_hidden) && !excluded.holds(path, is_folder)
    };
    // Links can lead to one folder in very many ways.
    let mut folders = HashSet::new();
    let mut is_first_visit =
        move |folder: &Path| folder.canonicalize().map_or(true, |real| folders.insert(real));
    let enters = move |entry: &DirEntry| {
        let is_folder = entry.file_type().is_dir();
        is_wanted(entry.path(), is_folder) && (!is_folder || is_first_visit(entry.path()))
    };
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name();
    entries.into_iter().filter_entry(enters).filter_map(move |entry| match entry {
        Ok(entry) => (entry.file_type().is_file() && is_yaml_or_json(entry.path()))
            .then(|| Input::in_folder(entry.path())),
        Err(error) => {
            let path = error.path().unwrap_or(root).to_owned();
            // A link back to a parent is an error with no I/O cause. No file is missed by it.
            let cause = error.into_io_error().filter(|_| is_wanted(&path, false))?;
            Some(Err(unreadable(&path, &cause)))
        }
    })
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
}
