//! What a plugin is given to reach one account.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs, io};

use sha2::{Digest, Sha256};

use crate::error::Error;
use crate::text::without_bom;

/// The most that a Kubernetes Secret can hold.
const SECRET_BYTES: u64 = 1 << 20;

/// An account's keys from the accounts file, spelt as its plugin spells them.
pub type Settings = BTreeMap<String, String>;

/// Refuses a Secret beside any of `keys`, which give the account other credentials.
pub fn require_one_source(
    settings: &Settings,
    has_secret: bool,
    keys: &[&str],
) -> Result<(), String> {
    match keys.iter().find(|key| has_secret && settings.contains_key(**key)) {
        Some(key) => Err(format!("{key} and secretDir are two sources of credentials: keep one")),
        None => Ok(()),
    }
}

/// One account's settings and secret.
#[derive(Clone, Default)]
pub struct Credentials {
    /// The account's own keys, over those that the providers file sets for all.
    pub settings: Settings,
    /// Unset where the cloud's default credentials are to be used.
    pub secret: Option<Secret>,
}

impl Credentials {
    /// One of the settings.
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(String::as_str)
    }
}

/// The keys and values of a Kubernetes Secret. It prints as its keys alone.
#[derive(Clone)]
pub struct Secret {
    values: Arc<BTreeMap<String, String>>,
    pub(crate) digest: u128,
}

impl Secret {
    /// The case of keys makes no difference, nor does what editors put around a value.
    pub fn new(entries: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>) -> Self {
        let entries = entries.into_iter().map(|(key, value)| {
            let text = String::from_utf8_lossy(value.as_ref());
            (key.as_ref().to_ascii_lowercase(), without_bom(&text).trim().to_owned())
        });
        let values = entries.filter(|(_, value)| !value.is_empty()).collect();
        Self { digest: digest(&values), values: Arc::new(values) }
    }

    /// The value of a key, if the Secret has it.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(&key.to_ascii_lowercase()).map(String::as_str)
    }

    /// The value of a key that the Secret must have.
    pub fn require(&self, key: &str) -> Result<&str, Error> {
        self.get(key)
            .ok_or_else(|| Error::rejected(format_args!("the account's Secret has no key {key}")))
    }

    /// Reads a mounted Secret: a file for each key.
    pub(crate) fn read(directory: &Path) -> io::Result<Self> {
        // The kubelet swaps this link to rotate a Secret. Following it once gives keys that belong together.
        let current = directory.join("..data").canonicalize();
        let mut entries = Vec::new();
        for entry in fs::read_dir(current.as_deref().unwrap_or(directory))? {
            let entry = entry?;
            let (key, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            if fs::metadata(&path).is_ok_and(|file| file.is_file() && file.len() <= SECRET_BYTES) {
                entries.push((key, fs::read(&path)?));
            }
        }
        Ok(Self::new(entries))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.values.keys()).finish()
    }
}

/// Tells two sets of credentials apart without holding either.
pub(crate) fn digest(values: &BTreeMap<String, String>) -> u128 {
    let mut hasher = Sha256::new();
    for text in values.iter().flat_map(|(key, value)| [key, value]) {
        hasher.update(text.len().to_le_bytes());
        hasher.update(text);
    }
    let digest = hasher.finalize();
    u128::from_le_bytes(std::array::from_fn(|index| digest[index]))
}
