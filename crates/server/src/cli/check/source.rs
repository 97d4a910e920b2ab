//! The source of Terraform plans: a folder as `init` leaves it, or the copy in a binary plan.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use zip::ZipArchive;
use zoneplan_files::{File, ModuleFolder, Source, Sources, is_source_file, limits};

use super::input::{read_text, unreadable};
use crate::cli::messages;
use crate::config::read_bounded;

const MODULE_LIST: &str = ".terraform/modules/modules.json";
const PLAN: &str = "tfplan";
const IN_ARCHIVE: &str = "tfconfig/m-";

/// What `--source` names.
#[derive(Debug)]
pub(super) struct Places(Vec<PathBuf>);

impl Places {
    pub(super) fn new(named: &[PathBuf]) -> Result<Self, String> {
        for path in named.iter().filter(|path| !path.is_dir()) {
            Archive::open(path, Path::new(""))?;
        }
        Ok(Self(named.to_vec()))
    }
}

impl Sources for Places {
    fn of(&self, plan: &File) -> Vec<Vec<Box<dyn Source + '_>>> {
        let beside = Path::new(plan.name()).parent().unwrap_or(Path::new(""));
        let mut usual = vec![beside.to_owned(), PathBuf::new()];
        usual.dedup_by_key(|folder| or_here(folder).canonicalize().ok());
        let open = |path: &PathBuf| -> Option<Box<dyn Source>> {
            if or_here(path).is_dir() {
                return Some(Box::new(Folder { root: path.clone(), downloads: OnceCell::new() }));
            }
            Some(Box::new(Archive::open(path, beside).ok()?))
        };
        if !self.are_named() {
            return usual.iter().map(|path| Vec::from_iter(open(path))).collect();
        }
        // Stacks may differ in nothing that a plan shows, so the nearest by its name is tried first.
        let mut ranks: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for path in &self.0 {
            let letters = path.as_os_str().as_encoded_bytes().iter().zip(plan.name().as_bytes());
            let nearness = letters.take_while(|(one, other)| one == other).count();
            ranks.entry(nearness).or_default().extend(open(path));
        }
        ranks.into_values().rev().collect()
    }

    fn are_named(&self) -> bool {
        !self.0.is_empty()
    }
}

struct Folder {
    root: PathBuf,
    downloads: OnceCell<Vec<Download>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Downloads {
    modules: Vec<Download>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Download {
    key: String,
    dir: PathBuf,
}

impl Source for Folder {
    fn name(&self) -> String {
        match or_here(&self.root) {
            root if root == "." => "the working directory".to_owned(),
            root => root.display().to_string(),
        }
    }

    fn is_of_plan(&self, _: &str) -> Option<bool> {
        None
    }

    fn files(&self, key: &str, folder: &ModuleFolder) -> Result<Vec<File>, String> {
        let folder = match folder {
            ModuleFolder::Own(folder) => folder,
            ModuleFolder::Downloaded(_) => self.download(key).ok_or_else(|| {
                format!("module {key}, which `init` has not put in .terraform/modules")
            })?,
        };
        let folder = joined(&self.root, folder);
        let files =
            files_in(&folder, is_source_file).map_err(|it| unreadable(or_here(&folder), &it))?;
        match files.is_empty() {
            true if key.is_empty() => Err("there are no .tf files".to_owned()),
            true => Err(format!("module {key}, which has no .tf files")),
            false => Ok(files),
        }
    }
}

impl Folder {
    fn download(&self, key: &str) -> Option<&PathBuf> {
        let read = || {
            let text = read_file(&self.root.join(MODULE_LIST)).ok()?;
            serde_json::from_str::<Downloads>(text.text()).ok().map(|list| list.modules)
        };
        let downloads = self.downloads.get_or_init(|| read().unwrap_or_default());
        // The list may have come with a repository, and must not lead out of it.
        let is_within = |dir: &&PathBuf| {
            dir.starts_with(".terraform") && dir.components().all(|it| it != Component::ParentDir)
        };
        downloads.iter().find(|it| it.key == key).map(|it| &it.dir).filter(is_within)
    }
}

/// A binary plan is a zip file. Only its source and its time are used, and never its state.
struct Archive {
    name: String,
    /// The folder that its files are taken to be in, for reports and for its `.tfvars`.
    root: PathBuf,
    zip: RefCell<ZipArchive<BufReader<fs::File>>>,
}

impl Archive {
    fn open(path: &Path, beside_json: &Path) -> Result<Self, String> {
        let name = messages::name(path);
        let file = fs::File::open(path).map_err(|error| unreadable(path, &error))?;
        let zip = ZipArchive::new(BufReader::new(file)).ok();
        let mut zip = zip.filter(|zip| zip.index_for_name(PLAN).is_some()).ok_or_else(|| {
            format!("{name} is neither a folder nor what `plan -out` wrote. An encrypted plan cannot be read: name its folder")
        })?;
        let own = Vec::from_iter(entries(&zip, ""));
        let sizes =
            Vec::from_iter(own.iter().map(|(at, _)| zip.by_index(*at).ok().map(|it| it.size())));
        // Many folders have a main.tf, so one of the same size counts for more.
        let likeness = |folder: &&Path| {
            let found = own
                .iter()
                .zip(&sizes)
                .filter_map(|((_, name), size)| Some((folder.join(name).metadata().ok()?, size)));
            found.map(|(file, size)| 1 + usize::from(Some(file.len()) == *size)).sum::<usize>()
        };
        let folders = [beside_json, path.parent().unwrap_or(Path::new("")), Path::new("")];
        let root = folders.into_iter().max_by_key(likeness).unwrap_or(beside_json).to_owned();
        Ok(Self { name, root, zip: zip.into() })
    }
}

impl Source for Archive {
    fn name(&self) -> String {
        self.name.clone()
    }

    /// The plan itself is a protobuf message, which has its time as text.
    fn is_of_plan(&self, timestamp: &str) -> Option<bool> {
        let mut zip = self.zip.borrow_mut();
        let plan = read_bounded(zip.by_name(PLAN).ok()?, 0, limits::FILE_BYTES as u64).ok()?;
        Some(plan.windows(timestamp.len().max(1)).rev().any(|bytes| bytes == timestamp.as_bytes()))
    }

    fn files(&self, key: &str, folder: &ModuleFolder) -> Result<Vec<File>, String> {
        let (mut zip, mut files, mut room) =
            (self.zip.borrow_mut(), Vec::new(), limits::SOURCE_MODULE_BYTES);
        let folder = match folder {
            ModuleFolder::Own(folder) => joined(&self.root, folder),
            ModuleFolder::Downloaded(key) => format!("module.{key}").into(),
        };
        for (index, name) in Vec::from_iter(entries(&zip, key)) {
            let file = zip
                .by_index(index)
                .map_err(io::Error::from)
                .and_then(|it| read(it, &folder.join(&name), &mut room));
            files.push(file.map_err(|error| format!("{name} in {}: {error}", self.name))?);
        }
        if key.is_empty() {
            let variables = files_in(&self.root, |name| name.ends_with(".tfvars"));
            files.extend(variables.unwrap_or_default());
        }
        Ok(files)
    }
}

/// The place and the name of each file of one module.
fn entries<R: Read + io::Seek>(
    zip: &ZipArchive<R>,
    key: &str,
) -> impl Iterator<Item = (usize, String)> {
    let start = format!("{IN_ARCHIVE}{key}/");
    let name = move |entry: &str| {
        entry
            .strip_prefix(&start)
            .filter(|it| is_source_file(it) && !it.contains('/'))
            .map(str::to_owned)
    };
    zip.file_names()
        .enumerate()
        .filter_map(move |(index, entry)| Some((index, name(&entry.ok()?)?)))
}

fn files_in(folder: &Path, is_wanted: fn(&str) -> bool) -> io::Result<Vec<File>> {
    let names = fs::read_dir(or_here(folder))?.map(|entry| Ok(entry?.file_name()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.retain(|name| is_wanted(&name.to_string_lossy()) && folder.join(name).is_file());
    names.sort();
    let mut room = limits::SOURCE_MODULE_BYTES;
    let paths = names.iter().map(|name| folder.join(name));
    paths.map(|path| read(fs::File::open(&path)?, &path, &mut room)).collect()
}

fn read_file(path: &Path) -> io::Result<File> {
    read(fs::File::open(path)?, path, &mut { limits::SOURCE_MODULE_BYTES })
}

/// `room` is how many more bytes the files of a module may have.
fn read(source: impl Read, path: &Path, room: &mut usize) -> io::Result<File> {
    let text = read_text(source.take(*room as u64 + 1), 0)?;
    let limit = limits::SOURCE_MODULE_BYTES;
    let too_large =
        || io::Error::other(format!("its module is larger than the limit of {limit} bytes"));
    *room = room.checked_sub(text.len()).ok_or_else(too_large)?;
    Ok(File::new(path.display().to_string(), text))
}

/// A path as a pull request's diff has it, without a step up where none is needed.
fn joined(root: &Path, relative: &Path) -> PathBuf {
    let (plain, whole) = (zoneplan_files::join(root.to_owned(), relative), root.join(relative));
    // The root may be a link.
    if or_here(&plain).canonicalize().ok() == or_here(&whole).canonicalize().ok() {
        plain
    } else {
        whole
    }
}

fn or_here(folder: &Path) -> &Path {
    if folder == "" { Path::new(".") } else { folder }
}
