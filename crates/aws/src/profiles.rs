//! The part of the shared config and credentials files that one account reads.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;

/// The settings whose value is the name of another section.
const LINKS: [&str; 3] = ["source_profile", "sso_session", "services"];

pub(crate) fn files() -> Vec<PathBuf> {
    let file = |variable: &str, name: &str| {
        std::env::var_os(variable)
            .map(PathBuf::from)
            .or_else(|| Some(std::env::home_dir()?.join(".aws").join(name)))
    };
    [file("AWS_SHARED_CREDENTIALS_FILE", "credentials"), file("AWS_CONFIG_FILE", "config")]
        .into_iter()
        .flatten()
        .collect()
}

/// A digest that an edit to another profile leaves as it is.
pub(crate) fn revision(profile: Option<&str>) -> u64 {
    let ambient = std::env::var("AWS_PROFILE").ok();
    // Reading a pipe would leave nothing for the SDK.
    let read = |path: PathBuf| path.is_file().then(|| std::fs::read_to_string(path).ok())?;
    let texts = Vec::from_iter(files().into_iter().map(|path| read(path).unwrap_or_default()));
    let used = lines_used(&texts, profile.or(ambient.as_deref()).unwrap_or("default"));
    BuildHasherDefault::<DefaultHasher>::new().hash_one(used)
}

/// The SDK's own parser cannot list a profile's settings.
fn lines_used<'a>(texts: &'a [String], profile: &'a str) -> Vec<&'a str> {
    let lines = Vec::from_iter(texts.iter().flat_map(|text| lines(text)));
    let (mut used, mut pending) = (BTreeSet::new(), vec![profile]);
    while let Some(name) = pending.pop() {
        if used.insert(name) {
            let section = lines.iter().filter(|(section, _)| *section == Some(name));
            pending.extend(section.filter_map(|(_, line)| link(line)));
        }
    }
    let is_used = |section: Option<&str>| section.is_none_or(|name| used.contains(name));
    lines.iter().filter(|(section, _)| is_used(*section)).map(|(_, line)| *line).collect()
}

/// Each line with the name of its section. One that may be malformed has none, since it can make
/// the SDK refuse the whole file, and fixing it must give every account a new client.
fn lines(text: &str) -> impl Iterator<Item = (Option<&str>, &str)> {
    let mut section = None;
    let lines =
        text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with(['#', ';']));
    lines.map(move |line| match line.strip_prefix('[') {
        Some(header) => {
            let name = header.trim_end().strip_suffix(']');
            section = name.and_then(|name| name.split_whitespace().last());
            (section, line)
        }
        None => {
            let is_setting = line.starts_with(char::is_alphabetic) && line.contains('=');
            (section.filter(|_| is_setting), line)
        }
    })
}

fn link(line: &str) -> Option<&str> {
    let (key, value) = line.split_once('=')?;
    let is_link = LINKS.iter().any(|link| key.trim().eq_ignore_ascii_case(link));
    value.split_whitespace().next().filter(|_| is_link)
}

#[cfg(test)]
mod tests;
