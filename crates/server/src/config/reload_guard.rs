//! Refuses to reload a file that looks half-written.
//!
//! A file that ends at `team-b:` is good YAML, and gives team-b the default credentials. A key
//! with nothing after it is allowed, so it is suspect only where it had content before.

use std::collections::BTreeSet;
use std::path::Path;

use zoneplan_files::yaml::{Field, fold};

use super::files::digest;

/// The entries that have had content, by digests of their files and paths. It outlasts an entry's
/// absence, since a file that is written slowly lacks the entry before it has the key.
#[derive(Default)]
pub(super) struct ReloadGuard {
    filled: BTreeSet<u64>,
    /// What `filled` becomes if the load under way is taken up.
    pending: BTreeSet<u64>,
}

impl ReloadGuard {
    pub(super) fn begin(&mut self) {
        self.pending.clone_from(&self.filled);
    }

    pub(super) fn check(&mut self, file: &Path, root: Field<'_>) {
        // The keys beside this one belong to other programs.
        let own = children(root).into_iter().find(|entry| entry.is_under("providersConfiguration"));
        self.visit(own.unwrap_or(root), digest(file), None);
    }

    pub(super) fn accept(&mut self) {
        self.filled.clone_from(&self.pending);
    }

    fn visit(&mut self, entry: Field<'_>, parent: u64, index: Option<usize>) {
        let path = digest((parent, index.ok_or_else(|| fold(entry.key))));
        let children = children(entry);
        if !entry.is_present() {
            if self.filled.contains(&path) {
                entry.error(
                    "had content and now has none, as in a file that is half-written; to mean it, \
                     write {} for no settings, [] for an empty list, or take the key out",
                );
            }
        } else if children.is_empty() && entry.node.text().is_none_or(str::is_empty) {
            self.pending.remove(&path);
        } else {
            self.pending.insert(path);
            for (index, child) in children.into_iter().enumerate() {
                self.visit(child, path, entry.node.items().map(|_| index));
            }
        }
    }
}

/// The entries of a map, or the items of a list.
fn children(entry: Field<'_>) -> Vec<Field<'_>> {
    match entry.node.text() {
        Some(_) => Vec::new(),
        None if entry.node.is_map() => entry.entries_by(str::to_owned),
        None => entry.as_list().collect(),
    }
}
