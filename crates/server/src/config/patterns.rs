//! Sets of files, by the rules of .gitignore.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// Patterns, as if they stood in the .gitignore of one folder.
#[derive(Clone)]
pub(crate) struct Patterns(Gitignore);

impl Patterns {
    pub(crate) fn new<'a>(
        folder: &Path,
        patterns: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, ignore::Error> {
        let mut builder = GitignoreBuilder::new(folder);
        for pattern in patterns {
            // People write the folder itself as `./`, which git would match with nothing.
            match pattern.strip_prefix('.').filter(|rest| rest.is_empty() || rest.starts_with('/'))
            {
                Some("" | "/") => builder.add_line(None, "/*")?,
                anchored => builder.add_line(None, anchored.unwrap_or(pattern))?,
            };
        }
        builder.build().map(Self)
    }

    /// Whether they leave out an [absolute] path. As in git, nothing in such a folder comes back.
    pub(crate) fn exclude(&self, path: &Path, is_folder: bool) -> bool {
        let path = path.strip_prefix(self.0.path()).unwrap_or(path);
        let mut parts = path.ancestors().filter(|part| part.file_name().is_some());
        parts.any(|part| self.0.matched(part, is_folder || part != path).is_ignore())
    }

    /// Whether they select an [absolute] path in their folder. The pattern nearest to it decides.
    pub(crate) fn select(&self, path: &Path, is_folder: bool) -> bool {
        let inner = path.strip_prefix(self.0.path()).ok().filter(|inner| *inner != "");
        inner.is_some_and(|inner| self.0.matched_path_or_any_parents(inner, is_folder).is_ignore())
    }
}

/// A path from the root, with its links as they are.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    static HERE: std::sync::LazyLock<PathBuf> =
        std::sync::LazyLock::new(|| std::env::current_dir().unwrap_or_default());
    zoneplan_files::join(HERE.clone(), path)
}
