//! Sets of files, by the rules of .gitignore.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// Patterns, as if they stood in the .gitignore of one folder.
#[derive(Clone)]
pub(crate) struct Patterns {
    rules: Gitignore,
    /// Each pattern's longest run without wildcards. Most paths have none, which is quick to see.
    literals: Vec<String>,
}

impl Patterns {
    pub(crate) fn new<'a>(
        folder: &Path,
        patterns: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, ignore::Error> {
        let (mut builder, mut literals) = (GitignoreBuilder::new(folder), Vec::new());
        for pattern in patterns {
            let plain = pattern.split(['[', '{', '\\']).next().unwrap_or_default().trim();
            let runs = plain.split(['*', '?', '!']).map(|run| run.trim_matches(['/', '.']));
            literals.extend(runs.max_by_key(|run| run.len()).map(str::to_owned));
            // People write the folder itself as `./`, which git would match with nothing.
            match pattern.strip_prefix('.').filter(|rest| rest.is_empty() || rest.starts_with('/'))
            {
                Some("" | "/") => builder.add_line(None, "/*")?,
                anchored => builder.add_line(None, anchored.unwrap_or(pattern))?,
            };
        }
        Ok(Self { rules: builder.build()?, literals })
    }

    /// Whether they leave out an [absolute] path. As in git, nothing in such a folder comes back.
    pub(crate) fn exclude(&self, path: &Path, is_folder: bool) -> bool {
        let path = path.strip_prefix(self.rules.path()).unwrap_or(path);
        let mut parts = path.ancestors().filter(|part| part.file_name().is_some());
        parts.any(|part| self.rules.matched(part, is_folder || part != path).is_ignore())
    }

    /// Whether they select an [absolute] path in their folder. The pattern nearest to it decides.
    pub(crate) fn select(&self, path: &Path, is_folder: bool) -> bool {
        let text = path.to_string_lossy();
        self.literals.iter().any(|literal| text.contains(literal))
            && path.strip_prefix(self.rules.path()).is_ok_and(|inner| {
                inner != "" && self.rules.matched_path_or_any_parents(inner, is_folder).is_ignore()
            })
    }
}

static HERE: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());

/// A path from the root, with its links as they are.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    zoneplan_files::join(HERE.clone(), path)
}

/// The same path from the working directory, if it is in there.
pub(crate) fn shown(path: &Path) -> &Path {
    path.strip_prefix(&*HERE).unwrap_or(path)
}
