//! Aliases of machine types, such as `mi.{size}` for `m7i.{size}`.

use std::cmp::Reverse;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use crate::limits;
use crate::names::{InvalidValue, MachineType};

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\w+\}").expect("it is valid"));

/// A pattern of machine types, and the name that the cloud is asked about in their place.
#[derive(Debug, Clone)]
pub struct Alias {
    /// In lower case.
    pattern: String,
    /// The pattern up to its first placeholder.
    start: String,
    matcher: Regex,
    /// The target, with `${n}` for the pattern's nth placeholder.
    replacement: String,
}

impl Alias {
    /// Reads a pattern and its target, in which `{name}` stands for letters and digits.
    pub fn new(pattern: &str, target: &str) -> Result<Self, InvalidValue> {
        let names = placeholders(pattern)?;
        if let Some(at) = (0..names.len()).find(|&at| names[..at].contains(&names[at])) {
            return Err(InvalidValue::because(pattern, format_args!("has {} twice", names[at])));
        }
        if let Some(name) = placeholders(target)?.iter().find(|name| !names.contains(name)) {
            return Err(InvalidValue::because(
                target,
                format!("has {name}, which the alias lacks"),
            ));
        }
        let replacement = PLACEHOLDER.replace_all(target.trim(), |found: &Captures<'_>| {
            let earlier = names.iter().take_while(|name| !name.eq_ignore_ascii_case(&found[0]));
            format!("${{{}}}", earlier.count() + 1)
        });

        let folded = pattern.trim().to_ascii_lowercase();
        let texts = Vec::from_iter(PLACEHOLDER.split(&folded).map(regex_lite::escape));
        let matcher = Regex::new(&format!("(?i)^{}$", texts.join("([a-z0-9]+)")))
            .map_err(|error| InvalidValue::because(pattern, error))?;
        let start = folded.split('{').next().unwrap_or_default().to_owned();
        Ok(Self { pattern: folded, start, matcher, replacement: replacement.into_owned() })
    }

    /// The target's name for `requested`, if this alias matches it.
    pub(crate) fn expand(&self, requested: &MachineType) -> Option<String> {
        // Most aliases are ruled out here, far more cheaply than by the matcher.
        requested.folded().strip_prefix(&self.start)?;
        let mut expanded = String::new();
        self.matcher.captures(requested.as_str())?.expand(&self.replacement, &mut expanded);
        Some(expanded)
    }

    /// Lower wins: fewest placeholders, then the most literal text, then the alphabet.
    pub(crate) fn precedence(&self) -> (usize, Reverse<usize>, String) {
        let literal = PLACEHOLDER.split(&self.pattern).map(str::len).sum();
        (self.matcher.captures_len(), Reverse(literal), self.pattern.clone())
    }
}

/// Those of a well-formed template, in lower case and with their braces.
fn placeholders(template: &str) -> Result<Vec<String>, InvalidValue> {
    let text = template.trim();
    if text.len() > limits::NAME_BYTES
        || PLACEHOLDER.replace_all(text, "x").parse::<MachineType>().is_err()
    {
        return Err(InvalidValue::because(template, "is not a machine type with {placeholders}"));
    }
    Ok(PLACEHOLDER.find_iter(text).map(|found| found.as_str().to_ascii_lowercase()).collect())
}
