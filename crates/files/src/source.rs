//! Where the `.tf` files of Terraform plans are. The caller reads them, as they are asked for.

use std::fmt::Debug;
use std::path::{Component, Path, PathBuf};

use crate::file::File;

/// Finds the places that may have a plan's source.
pub trait Sources: Debug + Send + Sync {
    /// Those to try for a plan, in ranks of equally likely ones, the likeliest first.
    fn of(&self, plan: &File) -> Vec<Vec<Box<dyn Source + '_>>>;
    /// Whether the user chose them, and so expects one of them to be read.
    fn are_named(&self) -> bool;
}

/// A folder, or a binary plan.
pub trait Source {
    /// What a sentence calls it.
    fn name(&self) -> String;
    /// Whether it is the copy in the plan that was made at this time. Unset if it is no plan's copy.
    fn is_of_plan(&self, timestamp: &str) -> Option<bool>;
    /// The files of one module that [`is_source_file`] takes, or why there are none. Its `key` is
    /// the names of the calls that lead to it, with dots between them.
    fn files(&self, key: &str, folder: &ModuleFolder) -> Result<Vec<File>, String>;
}

/// Where a module is.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum ModuleFolder {
    /// Among the user's own files, at this path from the root module.
    Own(PathBuf),
    /// Where `init` put the module of this key.
    Downloaded(String),
}

/// Whether a file of this name is part of a module, or gives its variables.
pub fn is_source_file(name: &str) -> bool {
    let ends = [".tf", ".tofu", ".tf.json", ".tofu.json", ".tfvars"];
    !name.starts_with('.') && ends.iter().any(|end| name.ends_with(end))
}

/// A path from a folder. As in Terraform, `..` takes off a name, whether or not that is a link.
pub fn join(mut folder: PathBuf, relative: &Path) -> PathBuf {
    for part in relative.components() {
        match part {
            Component::ParentDir if folder.file_name().is_some() => drop(folder.pop()),
            Component::CurDir => {}
            part => folder.push(part),
        }
    }
    folder
}
