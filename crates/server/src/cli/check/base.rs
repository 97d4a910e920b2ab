//! `--base`: finds the files as they were, in a file, a folder or a git revision.

use std::collections::{HashMap, HashSet};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zoneplan_check::Base;
use zoneplan_files::{KARPENTER_GROUPS, Options};

use super::git::{self, Entry, Kind, Revision};
use super::input::Input;
use super::renderers::Renderers;
use super::scope::Scope;
use super::walk::{self, Walk};
use crate::config::settings::{Cluster, Settings};
use crate::config::{Report, absolute};

type Failure = Box<dyn Error>;

/// The files as they were.
#[derive(Default)]
pub(super) struct Past {
    /// Each with the file that has its place today, if any does.
    files: Vec<(Input, Option<Input>)>,
    /// The names of today's files of which it is not known how they were.
    uncompared: HashSet<String>,
    settings: Option<Settings>,
}

/// What a base is read for.
pub(super) struct Present<'a> {
    /// As the user gave them.
    pub(super) paths: &'a [PathBuf],
    pub(super) inputs: Vec<&'a Input>,
    pub(super) walk: &'a Walk<'a>,
    pub(super) settings: Option<&'a Path>,
}

impl Past {
    pub(super) fn read(root: &Path, present: &Present<'_>) -> Result<Self, Failure> {
        let (name, is_path) = (root.to_string_lossy(), root.symlink_metadata().is_ok());
        if is_path && git::is_revision(&name) {
            Err(format!("{name} is both a path and a revision: write ./{name} or {name}^0"))?;
        }
        let mut past = Self::default();
        if is_path || root == "-" {
            past.read_path(root, present)?;
        } else {
            past.read_revision(&Revision::find(&name)?, present)?;
        }
        let mut renderers = Renderers::default();
        for (old, now) in &mut past.files {
            let Some(now) = now else { continue };
            now.renderer = renderers.of(now.name.as_ref());
            old.renderer.clone_from(&now.renderer);
        }
        Ok(past)
    }

    fn read_path(&mut self, root: &Path, present: &Present<'_>) -> Result<(), Failure> {
        // The base may stand for the working directory, or for any folder that was named.
        let folders = Vec::from_iter(
            present
                .paths
                .iter()
                .map(PathBuf::as_path)
                .filter(|it| it.is_dir())
                .chain([Path::new("")]),
        );
        let mut seen = HashSet::new();
        for old in Walk::default().find(&[root.to_owned()]) {
            let old = old?;
            let within = Path::new(&old.name).strip_prefix(root).ok().filter(|_| root.is_dir());
            let now = folders.iter().find_map(|folder| today(&folder.join(within?)));
            if old.path().is_none_or(|real| seen.insert(real.to_owned())) {
                old.read()?;
                self.add(old, now, present);
            }
        }
        let inner =
            present.settings.and_then(|path| path.strip_prefix(absolute(Path::new(""))).ok());
        if let Some(old) = inner.and_then(|inner| Input::named(&root.join(inner)).ok()) {
            self.read_settings(&old, present);
        }
        Ok(())
    }

    fn read_revision(&mut self, revision: &Revision, present: &Present<'_>) -> Result<(), Failure> {
        let is_inside = |path: &Path| path.starts_with(&revision.root);
        let is_named_inside =
            |input: &Input| input.path().is_some() && is_inside(&absolute(input.name.as_ref()));
        if let Some(Input { name, .. }) = present
            .inputs
            .iter()
            .find(|it| !is_named_inside(it) && !it.path().is_some_and(is_inside))
        {
            Err(format!(
                "{name} is not in this git repository, so give a file or a folder as its base"
            ))?;
        }
        let links = self.read_tree(revision, present)?;
        for input in &present.inputs {
            let name = absolute(input.name.as_ref());
            let mut way = name.ancestors().take_while(|path| is_inside(path));
            if way.any(|path| !links.contains(path) && path.is_symlink())
                || !input.path().is_some_and(is_inside)
            {
                self.uncompared.insert(input.name.clone());
            }
        }
        Ok(())
    }

    /// Reads one repository's files and its submodules', and gives the links that are unchanged.
    fn read_tree(
        &mut self,
        revision: &Revision,
        present: &Present<'_>,
    ) -> Result<HashSet<PathBuf>, Failure> {
        let checked = HashSet::<&Path>::from_iter(present.inputs.iter().filter_map(|it| it.path()));
        let has_karpenter = present.inputs.iter().any(|input| is_karpenters(input));
        let karpenters =
            if has_karpenter { revision.search(&KARPENTER_GROUPS) } else { HashSet::new() };
        let (mut files, mut links) = (Vec::new(), HashSet::new());
        for entry @ Entry { is_changed, kind, .. } in revision.entries()? {
            let path = &entry.path;
            // A cluster may have moved out of any changed file, and a class may be in any other.
            let may_matter =
                walk::is_yaml_or_json(path) && (is_changed || karpenters.contains(path));
            match kind {
                Kind::File
                    if checked.contains(&**path)
                        || may_matter
                        || present.settings == Some(path) =>
                {
                    files.push(entry)
                }
                Kind::Link if !is_changed => drop(links.insert(entry.path)),
                Kind::Submodule => {
                    let inside = present
                        .inputs
                        .iter()
                        .filter(|it| it.path().is_some_and(|it| it.starts_with(path)));
                    let inside = Vec::from_iter(inside.map(|input| input.name.clone()));
                    match (!inside.is_empty()).then(|| self.read_tree(&entry.submodule(), present))
                    {
                        Some(Ok(inner)) => links.extend(inner),
                        _ => self.uncompared.extend(inside),
                    }
                }
                _ => {}
            }
        }
        revision.read(&files, |Entry { path, .. }, text| {
            let mut old = Input::of_text(path.display().to_string(), text);
            old.is_in_folder = true;
            let shown = path.strip_prefix(absolute(Path::new(""))).unwrap_or(path);
            match present.settings == Some(path) {
                true => self.read_settings(&old, present),
                false if present.walk.excludes(path, false) => {}
                false => self.add(old, today(shown), present),
            }
        })?;
        Ok(links)
    }

    fn add(&mut self, old: Input, now: Option<Input>, present: &Present<'_>) {
        if now.as_ref().is_none_or(|now| !present.walk.excludes(now.name.as_ref(), false)) {
            self.files.push((old, now));
        }
    }

    /// Settings that were broken say nothing, and must not fail the change that repairs them.
    fn read_settings(&mut self, old: &Input, present: &Present<'_>) {
        let text =
            old.read().map(|file| file.text().as_bytes().to_vec()).map_err(std::io::Error::other);
        self.settings =
            present.settings.and_then(|path| Settings::parse(path, text, &Report::default()));
    }

    /// The base of some files. They get the other files that may have their classes or NodePools.
    pub(super) fn base_of(
        &self,
        scope: &mut Scope<'_>,
        clusters: &[Cluster],
        options: &Options,
    ) -> Base {
        let namesake = |cluster: &Cluster| {
            self.settings.as_ref()?.clusters.iter().find(|old| old.name == cluster.name)
        };
        let was = scope.cluster.and_then(namesake).or(scope.cluster);
        let variables = |cluster: Option<&Cluster>| {
            Arc::new(cluster.map(|it| it.variables.clone()).unwrap_or_default())
        };
        let (old_variables, variables) = (variables(was), variables(scope.cluster));
        let has_moved = was
            .and_then(|it| it.region.as_ref())
            .zip(scope.cluster.and_then(|it| it.region.as_ref()))
            .is_some_and(|(old, new)| old != new);

        let checked =
            HashMap::<_, _>::from_iter(scope.inputs().filter_map(|it| Some((it.path()?, it))));
        let (mut files, mut context) = (Vec::new(), Vec::new());
        for (old, now) in self.files.iter().filter(|_| !has_moved) {
            let Some((now, real)) = now.as_ref().and_then(|now| Some((now, now.path()?))) else {
                files.push((old.with_variables(&old_variables), None));
                continue;
            };
            let input = checked.get(real).copied();
            let name = absolute(input.unwrap_or(now).name.as_ref());
            let is_in = |cluster: Option<&Cluster>| match cluster {
                Some(cluster) => cluster.holds(&name, real),
                None => input.is_some() || !clusters.iter().any(|other| other.holds(&name, real)),
            };
            let now = input.cloned().unwrap_or_else(|| now.with_variables(&variables));
            if input.is_none() && is_in(scope.cluster) && is_karpenters(old) {
                let mut beside = now.clone();
                beside.is_context = true;
                context.push(Ok(beside));
            }
            files.extend(is_in(was).then(|| (old.with_variables(&old_variables), Some(now))));
        }
        let read = |(old, now): (Input, Option<Input>)| {
            Some((old.read().ok()?, now.and_then(|now| now.read().ok())))
        };
        let mut base = Base::read(files.into_iter().filter_map(read), options);
        base.uncompared.clone_from(&self.uncompared);
        scope.files.extend(context);
        base
    }
}

fn today(path: &Path) -> Option<Input> {
    path.is_file().then(|| Input::in_folder(path).ok()).flatten()
}

fn is_karpenters(input: &Input) -> bool {
    input.read().is_ok_and(|file| KARPENTER_GROUPS.iter().any(|group| file.text().contains(group)))
}
