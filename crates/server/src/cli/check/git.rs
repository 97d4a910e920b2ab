//! The files of a git revision, from the repository of the working directory.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::input;

pub(super) struct Revision {
    /// The top of the working tree, with its links followed.
    pub(super) root: PathBuf,
    tree: String,
    is_submodule: bool,
}

/// Something that a revision has at a path.
pub(super) struct Entry {
    /// Where the working tree would have it.
    pub(super) path: PathBuf,
    pub(super) kind: Kind,
    /// The working tree has something else there, or nothing.
    pub(super) is_changed: bool,
    id: String,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    File,
    Link,
    Submodule,
}

impl Entry {
    /// The commit that it stands for, if it is a submodule.
    pub(super) fn submodule(&self) -> Revision {
        Revision { root: self.path.clone(), tree: self.id.clone(), is_submodule: true }
    }
}

pub(super) fn is_revision(name: &str) -> bool {
    git(["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]).is_ok()
}

impl Revision {
    pub(super) fn find(name: &str) -> io::Result<Self> {
        let no_repository =
            |error| io::Error::other(format!("{name} is no file, and git says: {error}"));
        let root = git(["rev-parse", "--show-toplevel"]).map_err(no_repository)?;
        let root = Path::new(root.trim_end_matches('\n')).canonicalize()?;
        let tree = format!("{name}^{{tree}}");
        let tree = match git(["rev-parse", "--verify", "--end-of-options", &tree]) {
            Ok(tree) => tree,
            // Before the first commit there were no files, and this is the name of their tree.
            Err(_) if name == "HEAD" => git(["hash-object", "-t", "tree", "--stdin"])?,
            Err(_) => return Err(io::Error::other(missing(name)?)),
        };
        Ok(Self { root, tree: tree.trim().to_owned(), is_submodule: false })
    }

    pub(super) fn entries(&self) -> io::Result<Vec<Entry>> {
        let changed = self.git(&[
            "diff",
            "--name-only",
            "--no-renames",
            "--no-relative",
            "-z",
            &self.tree,
            "--",
        ])?;
        let changed: HashSet<&str> = changed.split('\0').collect();
        let entry = |line: &str| {
            let (head, path) = line.split_once('\t')?;
            let kind = match head.get(..2)? {
                "12" => Kind::Link,
                "16" => Kind::Submodule,
                _ => Kind::File,
            };
            let (is_changed, id) = (changed.contains(path), head.rsplit(' ').next()?.to_owned());
            Some(Entry { path: self.root.join(path), kind, is_changed, id })
        };
        let listing = self.git(&["ls-tree", "-r", "--full-tree", "-z", &self.tree])?;
        Ok(listing.split('\0').filter_map(entry).collect())
    }

    /// The paths of its YAML and JSON files that have any of `words`. git fails if none has.
    pub(super) fn search(&self, words: &[&str]) -> HashSet<PathBuf> {
        let mut arguments =
            vec!["grep", "--files-with-matches", "--fixed-strings", "--no-color", "-z"];
        arguments.extend(words.iter().flat_map(|word| ["-e", word]));
        arguments.extend([&self.tree, "--", ":(icase)*.yaml", ":(icase)*.yml", ":(icase)*.json"]);
        let found = self.git(&arguments).unwrap_or_default();
        found.split('\0').filter_map(|hit| Some(self.root.join(hit.split_once(':')?.1))).collect()
    }

    /// Gives each file's text to `take`, one at a time and all from one process.
    pub(super) fn read(
        &self,
        files: &[Entry],
        mut take: impl FnMut(&Entry, String),
    ) -> io::Result<()> {
        let mut command = self.command();
        command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn()?;
        let (mut questions, answers) =
            process.stdin.take().zip(process.stdout.take()).expect("both are piped");
        let mut answers = BufReader::new(answers);
        let read = files.iter().try_for_each(|file| {
            writeln!(questions, "{}", file.id)?;
            let mut head = String::new();
            answers.read_line(&mut head)?;
            let size = head.split_whitespace().nth(2).and_then(|size| size.parse().ok());
            let unreadable =
                || io::Error::other(format!("git cannot read {}", file.path.display()));
            let size = size.ok_or_else(unreadable)?;
            let text = input::read_text(answers.by_ref().take(size), size)?;
            answers.skip_until(b'\n')?;
            take(file, text);
            Ok(())
        });
        drop((questions, answers));
        process.wait().and(read)
    }

    fn git(&self, arguments: &[&str]) -> io::Result<String> {
        run(self.command().args(arguments))
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.root);
        // A hook is told where the outer repository keeps these.
        if self.is_submodule {
            command.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
        }
        command
    }
}

/// Says that the clone lacks a revision, and how to fetch it.
fn missing(name: &str) -> io::Result<String> {
    let is_shallow = git(["rev-parse", "--is-shallow-repository"])?.trim() == "true";
    let remotes = git(["remote"])?;
    let lacking = format!("{name} is neither a file nor a revision of this");
    let Some(first_remote) = remotes.lines().next() else {
        return Ok(format!("{lacking} repository"));
    };
    let on_remote =
        name.split_once('/').filter(|(remote, _)| remotes.lines().any(|known| known == *remote));
    let is_commit = name.len() >= 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let (clone, depth) = if is_shallow { ("shallow clone", "--depth=1 ") } else { ("clone", "") };
    let arguments = match on_remote {
        _ if name.contains(['~', '^']) && is_shallow => "--unshallow".to_owned(),
        _ if name.contains(['~', '^']) => return Ok(format!("{lacking} {clone}")),
        _ if is_commit => format!("{depth}{first_remote} {name}"),
        Some((remote, branch)) => format!("{depth}{remote} {branch}:refs/remotes/{name}"),
        None => format!("{depth}{first_remote} {name}:{name}"),
    };
    Ok(format!("{lacking} {clone}. To get it, run: git fetch {arguments}"))
}

fn git(arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> io::Result<String> {
    run(Command::new("git").args(arguments))
}

fn run(command: &mut Command) -> io::Result<String> {
    let output = command.stdin(Stdio::null()).output();
    let output = output.map_err(|error| io::Error::other(format!("git cannot be run: {error}")))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned())),
    }
}
