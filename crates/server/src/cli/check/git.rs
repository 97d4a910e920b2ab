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
}

/// A file of a revision.
pub(super) struct Blob {
    /// Where the working tree would have it.
    pub(super) path: PathBuf,
    /// The working tree has another text there, or none.
    pub(super) is_changed: bool,
    id: String,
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
        Ok(Self { root, tree: tree.trim().to_owned() })
    }

    /// Its ordinary files, without links and submodules.
    pub(super) fn blobs(&self) -> io::Result<Vec<Blob>> {
        let changed =
            git(["diff", "--name-only", "--no-renames", "--no-relative", "-z", &self.tree, "--"])?;
        let changed: HashSet<&str> = changed.split('\0').collect();
        let blob = |entry: &str| {
            let (head, path) = entry.split_once('\t')?;
            let id = head.strip_prefix("100")?.rsplit(' ').next()?.to_owned();
            Some(Blob { path: self.root.join(path), is_changed: changed.contains(path), id })
        };
        let listing = git(["ls-tree", "-r", "--full-tree", "-z", &self.tree])?;
        Ok(listing.split('\0').filter_map(blob).collect())
    }
}

/// Gives each blob's text to `take`, one at a time and all from one process.
pub(super) fn read(blobs: &[Blob], mut take: impl FnMut(&Blob, String)) -> io::Result<()> {
    let mut command = Command::new("git");
    command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut process = command.spawn()?;
    let (mut questions, answers) =
        process.stdin.take().zip(process.stdout.take()).expect("both are piped");
    let mut answers = BufReader::new(answers);
    let read = blobs.iter().try_for_each(|blob| {
        writeln!(questions, "{}", blob.id)?;
        let mut head = String::new();
        answers.read_line(&mut head)?;
        let size = head.split_whitespace().nth(2).and_then(|size| size.parse().ok());
        let unreadable = || io::Error::other(format!("git cannot read {}", blob.path.display()));
        let size = size.ok_or_else(unreadable)?;
        let text = input::read_text(answers.by_ref().take(size), size)?;
        answers.skip_until(b'\n')?;
        take(blob, text);
        Ok(())
    });
    drop((questions, answers));
    process.wait().and(read)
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
    let output = Command::new("git").args(arguments).stdin(Stdio::null()).output();
    let output = output.map_err(|error| io::Error::other(format!("git cannot be run: {error}")))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned())),
    }
}
