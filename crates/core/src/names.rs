//! Checked names. Whatever holds one may put it in a log, a host name or a cloud's filter.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use foldhash::{HashSet, HashSetExt};
use smol_str::{SmolStr, StrExt, format_smolstr};

use crate::limits;

mod subnet_id;

pub use subnet_id::{SubnetId, SubnetPath};

/// Why a text is not the value that it should be.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidValue(pub(crate) String);

impl InvalidValue {
    pub(crate) fn because(text: &str, rule: impl fmt::Display) -> Self {
        const SHOWN: usize = 48;
        let shown = &text[..text.floor_char_boundary(SHOWN)];
        let cut = if shown.len() < text.len() { "..." } else { "" };
        Self(format!("{shown:?}{cut} {rule}"))
    }
}

fn trimmed(text: &str, most: usize) -> Result<&str, InvalidValue> {
    match text.trim() {
        "" => Err(InvalidValue("must not be empty".to_owned())),
        text if text.len() > most => Err(InvalidValue::because(
            text,
            format_args!("is longer than the limit of {most} bytes"),
        )),
        text => Ok(text),
    }
}

pub(crate) fn identifier<'a>(
    text: &'a str,
    kind: &str,
    punctuation: &str,
    most: usize,
) -> Result<&'a str, InvalidValue> {
    let text = trimmed(text, most)?;
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || punctuation.as_bytes().contains(&byte);
    if text.as_bytes()[0].is_ascii_alphanumeric() && text.bytes().all(allowed) {
        Ok(text)
    } else {
        Err(InvalidValue::because(
            text,
            format_args!("is not a {kind}: use a letter or digit, then those or {punctuation:?}"),
        ))
    }
}

macro_rules! text_accessors {
    ($($name:ident),*) => {$(
        impl $name {
            /// The name as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(&self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    )*};
}

text_accessors!(Name, Region, ZoneName, MachineType, SubnetId);

/// The name of a cluster, account, pool or node pool. Letter case matters.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(SmolStr);

impl Name {
    /// May pass the length limit: the planner checks the names that it generates.
    pub(crate) fn with_suffix(&self, suffix: impl fmt::Display) -> Self {
        Self(format_smolstr!("{self}{suffix}"))
    }
}

impl FromStr for Name {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        match trimmed(text, limits::NAME_BYTES)? {
            text if text.contains(char::is_control) => {
                Err(InvalidValue::because(text, "holds a control character"))
            }
            text => Ok(Self(text.into())),
        }
    }
}

/// A region, in lower case. It is one DNS label, because it becomes part of a host name.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region(SmolStr);

impl FromStr for Region {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        if text.trim().contains(' ') {
            let rule =
                "is not a region: give the name that the cloud's API uses, not its display name";
            return Err(InvalidValue::because(text.trim(), rule));
        }
        match identifier(text, "region", "-", 63)? {
            text if text.ends_with('-') => Err(InvalidValue::because(text, "ends in a dash")),
            text => Ok(Self(text.to_ascii_lowercase_smolstr())),
        }
    }
}

/// A zone's name or ID, in lower case. Numbered zones sort as numbers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ZoneName(SmolStr);

impl ZoneName {
    /// How Azure labels what is in no zone.
    pub(crate) const NONE: Self = Self(SmolStr::new_inline("0"));

    /// Whether it ends as `use1-az3` and `eastus-az1` do.
    pub fn is_spelt_as_id(&self) -> bool {
        let last = self.0.rsplit('-').next().and_then(|last| last.strip_prefix("az"));
        last.is_some_and(|number| number.parse::<u8>().is_ok())
    }

    /// Whether it is spelt as `us-west-2-lax-1a` is, and not as `us-west-2a`.
    pub(crate) fn is_spelt_as_special(&self, region: &Region) -> bool {
        let rest = self.0.strip_prefix(region.as_str());
        rest.is_some_and(|rest| rest.starts_with('-') && rest.len() > 2)
    }

    /// The `1` of `eastus-1`, with the region before it.
    pub(crate) fn split_label(&self) -> Option<(&str, Self)> {
        let (region, number) = self.0.rsplit_once('-')?;
        let zone = Self(number.into());
        (!number.is_empty() && zone.is_number()).then_some((region, zone))
    }

    pub(crate) fn is_number(&self) -> bool {
        self.0.bytes().all(|byte| byte.is_ascii_digit())
    }
}

impl FromStr for ZoneName {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let text = identifier(text, "zone", "-._", limits::NAME_BYTES)?;
        Ok(Self(text.to_ascii_lowercase_smolstr()))
    }
}

impl Ord for ZoneName {
    fn cmp(&self, other: &Self) -> Ordering {
        let digits = |zone: &Self| if zone.is_number() { zone.0.len() } else { usize::MAX };
        (digits(self), &self.0).cmp(&(digits(other), &other.0))
    }
}

impl PartialOrd for ZoneName {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A machine type. It keeps its spelling, compares without regard to case, and has no wildcards.
#[derive(Clone)]
pub struct MachineType(SmolStr, Folded);

type Folded = SmolStr;

impl MachineType {
    /// The name in lower case.
    pub fn folded(&self) -> &str {
        &self.1
    }

    pub(crate) fn to_lowercase(&self) -> Self {
        Self(self.1.clone(), self.1.clone())
    }
}

impl FromStr for MachineType {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let text = identifier(text, "machine type", "-._:", limits::NAME_BYTES)?;
        Ok(Self(text.into(), text.to_ascii_lowercase_smolstr()))
    }
}

impl PartialEq for MachineType {
    fn eq(&self, other: &Self) -> bool {
        self.folded() == other.folded()
    }
}

impl Eq for MachineType {}

impl Ord for MachineType {
    fn cmp(&self, other: &Self) -> Ordering {
        self.folded().cmp(other.folded())
    }
}

impl PartialOrd for MachineType {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for MachineType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.folded().hash(state);
    }
}

/// The names in their order, each once.
pub(crate) fn distinct<T: Clone + Eq + Hash>(mut names: Vec<T>) -> Vec<T> {
    if names.len() > 1 {
        let mut seen = HashSet::with_capacity(names.len());
        names.retain(|name| seen.insert(name.clone()));
    }
    names
}
