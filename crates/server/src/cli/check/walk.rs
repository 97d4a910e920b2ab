//! Finds the files that a run is about.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::input::{Input, unreadable};
use crate::config::settings::Cluster;
use crate::config::{Patterns, absolute};

const TERRAFORM_SOURCE: &str = "Terraform's source is read only beside a plan: \
    terraform plan -out=plan && terraform show -json plan | zoneplan check --source plan -";

/// Which files a run takes.
#[derive(Default)]
pub(super) struct Walk<'a> {
    pub(super) excluded: Vec<Patterns>,
    pub(super) clusters: &'a [Cluster],
}

impl Walk<'_> {
    /// The files in the order given and by name within a folder, or why one cannot be had.
    pub(super) fn find(&self, paths: &[PathBuf]) -> Vec<Result<Input, String>> {
        let mut found = Vec::new();
        for path in paths {
            if path == "-" {
                found.push(Input::named(path));
            } else if path.is_dir() {
                found.extend(self.in_folder(path));
            } else if self.excludes(path, false) {
                continue;
            } else if has_extension(path, &["tf", "tofu"]) {
                found.push(Err(format!("{}: {TERRAFORM_SOURCE}", path.display())));
            } else {
                found.push(Input::named(path));
            }
        }
        found
    }

    pub(super) fn excludes(&self, path: &Path, is_folder: bool) -> bool {
        self.excluded.iter().any(|patterns| patterns.exclude(&absolute(path), is_folder))
    }

    fn in_folder(&self, root: &Path) -> impl Iterator<Item = Result<Input, String>> {
        let is_wanted = move |path: &Path, is_folder| {
            (path == root || !is_hidden(path)) && !self.excludes(path, is_folder)
        };
        // Links can lead to one folder in very many ways, and only other clusters make one new.
        let mut folders = HashSet::new();
        let mut is_first_visit = move |folder: &Path| {
            let place = absolute(folder);
            let holds = |cluster: &Cluster| cluster.paths.select(&place, true);
            let clusters = Vec::from_iter(self.clusters.iter().map(holds));
            folder.canonicalize().map_or(true, |real| folders.insert((real, clusters)))
        };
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
                let is_dangling = path.is_symlink() && !path.try_exists().is_ok_and(|it| it);
                let is_missed = is_wanted(&path, false) && (!is_dangling || is_yaml_or_json(&path));
                // A link back to a parent is an error with no I/O cause. No file is missed by it.
                let cause = error.into_io_error().filter(|_| is_missed)?;
                Some(Err(unreadable(&path, &cause)))
            }
        })
    }
}

/// Whether a walk of `folder` would get to `path`, for all that their names tell.
pub(super) fn leads_to(folder: &Path, path: &Path) -> bool {
    path.strip_prefix(folder).is_ok_and(|inner| !inner.ancestors().any(is_hidden))
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes()[0] == b'.')
}

/// Whether a file of this name is read where a folder has it.
pub(super) fn is_yaml_or_json(path: &Path) -> bool {
    has_extension(path, &["yaml", "yml", "json"])
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
}
