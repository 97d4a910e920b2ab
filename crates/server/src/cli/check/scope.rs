//! The files of a run, by the cluster of the settings that they are checked as.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::input::Input;
use super::renderers::Renderers;
use crate::config::absolute;
use crate::config::settings::Cluster;

/// Files that are read as one set.
pub(super) struct Scope<'a> {
    /// Unset for the files that are in no cluster.
    pub(super) cluster: Option<&'a Cluster>,
    pub(super) files: Vec<Result<Input, String>>,
}

impl<'a> Scope<'a> {
    /// Those that have any file. A file is in each cluster whose paths have it, and in each once.
    pub(super) fn all_of(
        mut found: Vec<Result<Input, String>>,
        clusters: &'a [Cluster],
    ) -> Vec<Self> {
        let mut renderers = Renderers::default();
        for input in found.iter_mut().flatten().filter(|input| input.path().is_some()) {
            input.renderer = renderers.of(input.name.as_ref());
        }
        let places =
            Vec::from_iter(found.iter().flatten().map(|it| (it, absolute(it.name.as_ref()))));
        let (mut scopes, mut taken) = (Vec::new(), HashSet::new());
        for cluster in clusters {
            let (variables, mut seen) = (Arc::new(cluster.variables.clone()), HashSet::new());
            let own = places.iter().filter(|(input, place)| {
                input
                    .path()
                    .is_some_and(|real| cluster.holds(place, real) && seen.insert(real.to_owned()))
            });
            let files = own.map(|(input, _)| Ok(input.with_variables(&variables))).collect();
            scopes.push(Self { cluster: Some(cluster), files });
            taken.extend(seen);
        }
        let mut is_new = |real: &Path| taken.insert(real.to_owned());
        found.retain(|input| input.as_ref().ok().and_then(Input::path).is_none_or(&mut is_new));
        scopes.push(Self { cluster: None, files: found });
        scopes.retain(|scope| !scope.files.is_empty());
        scopes
    }

    pub(super) fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.files.iter().flatten()
    }
}

impl Cluster {
    /// Whether its paths have a file, by its absolute name or by where that really is.
    pub(super) fn holds(&self, name: &Path, real: &Path) -> bool {
        self.paths.select(name, false) || (name != real && self.paths.select(real, false))
    }
}
