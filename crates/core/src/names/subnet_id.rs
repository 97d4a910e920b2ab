//! What a subnet is called: by AWS, by Azure, or by a request that plans it.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use smol_str::{SmolStr, StrExt};

use super::{InvalidValue, Name, identifier, trimmed};

/// The longest names that Azure allows in each place come to under 400 bytes.
const RESOURCE_ID_BYTES: usize = 512;

/// A subnet's identifier, with no wildcards. Letter case does not matter.
///
/// AWS's are in lower case. A resource ID keeps its spelling, since some tools insist on theirs.
#[derive(Clone)]
pub struct SubnetId(pub(super) SmolStr);

/// The names in an Azure subnet's resource ID. Each is safe as one segment of a URL's path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SubnetPath<'a> {
    /// The subscription's ID.
    pub subscription: &'a str,
    /// The virtual network's resource group.
    pub resource_group: &'a str,
    /// The virtual network.
    pub network: &'a str,
    /// The subnet itself.
    pub subnet: &'a str,
}

impl SubnetId {
    /// The name that a request gives to a subnet that it describes itself.
    pub(crate) fn planned(text: &str) -> Result<Self, InvalidValue> {
        text.parse().map(|Name(name)| Self(name))
    }

    /// Its parts, if it is an Azure resource ID.
    pub fn path(&self) -> Option<SubnetPath<'_>> {
        let mut segments = self.0.strip_prefix('/')?.split('/');
        let mut value_of = |key: &str| {
            segments.next().filter(|given| given.eq_ignore_ascii_case(key))?;
            segments.next().filter(|value| is_resource_name(value))
        };
        let (subscription, resource_group) =
            (value_of("subscriptions")?, value_of("resourceGroups")?);
        value_of("providers").filter(|name| name.eq_ignore_ascii_case("Microsoft.Network"))?;
        let (network, subnet) = (value_of("virtualNetworks")?, value_of("subnets")?);
        let path = SubnetPath { subscription, resource_group, network, subnet };
        segments.next().is_none().then_some(path)
    }

    fn folded(&self) -> impl Iterator<Item = u8> {
        self.0.bytes().map(|byte| byte.to_ascii_lowercase())
    }
}

fn is_resource_name(name: &str) -> bool {
    let is_allowed = |letter: char| letter.is_alphanumeric() || "-_.()".contains(letter);
    !name.is_empty() && !name.ends_with('.') && name.chars().all(is_allowed)
}

impl FromStr for SubnetId {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        if !text.trim().starts_with('/') {
            return Ok(Self(identifier(text, "subnet ID", "-", 63)?.to_ascii_lowercase_smolstr()));
        }
        let id = Self(trimmed(text, RESOURCE_ID_BYTES)?.into());
        let rule = "is not a subnet's resource ID: use /subscriptions/ID/resourceGroups/GROUP/providers/Microsoft.Network/virtualNetworks/NETWORK/subnets/NAME";
        if id.path().is_some() { Ok(id) } else { Err(InvalidValue::because(id.as_str(), rule)) }
    }
}

impl PartialEq for SubnetId {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.0.eq_ignore_ascii_case(&other.0)
    }
}

impl Eq for SubnetId {}

impl Ord for SubnetId {
    fn cmp(&self, other: &Self) -> Ordering {
        self.folded().cmp(other.folded())
    }
}

impl PartialOrd for SubnetId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for SubnetId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // The bit that tells a letter's case is set in eight bytes at a time.
        let (words, rest) = self.0.as_bytes().as_chunks();
        for word in words {
            state.write_u64(u64::from_ne_bytes(*word) | u64::from_ne_bytes([0x20; 8]));
        }
        rest.iter().for_each(|byte| state.write_u8(byte | 0x20));
    }
}
