//! Tells by the folders above a file whether it is a chart's template or a kustomization's patch.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use zoneplan_files::{Renderer, join, patch_files};

use super::input::Input;
use crate::config::absolute;

const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The patches of the kustomization in each folder that has been looked at.
#[derive(Default)]
pub(super) struct Renderers(HashMap<PathBuf, HashSet<PathBuf>>);

impl Renderers {
    /// kustomize takes patches only from its own folder and below.
    pub(super) fn of(&mut self, file: &Path) -> Option<Renderer> {
        let (file, mut shown) = (absolute(file), file.to_owned());
        for folder in file.ancestors().skip(1) {
            shown = join(shown, Path::new(".."));
            let inner = file.strip_prefix(folder).ok()?;
            if inner.starts_with("templates") && folder.join("Chart.yaml").exists() {
                return Some(Renderer::Helm(shown));
            } else if self.patches(folder).contains(inner) {
                return Some(Renderer::Kustomize(shown));
            }
        }
        None
    }

    fn patches(&mut self, folder: &Path) -> &HashSet<PathBuf> {
        self.0.entry(folder.to_owned()).or_insert_with(|| {
            let path =
                KUSTOMIZATIONS.map(|name| folder.join(name)).into_iter().find(|it| it.is_file());
            let file = path.and_then(|path| Input::named(&path).ok()?.read().ok());
            file.iter().flat_map(|file| patch_files(file.text())).collect()
        })
    }
}
