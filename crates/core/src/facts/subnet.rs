//! A subnet as the cloud has it.

use std::collections::BTreeMap;

use crate::names::{InvalidValue, SubnetId, ZoneName};

/// What the cloud says about a subnet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Subnet {
    /// Its identifier.
    pub id: SubnetId,
    /// The name of its zone, or `0` if it spans the region.
    pub zone: ZoneName,
    /// The VPC or virtual network that it belongs to.
    pub network: String,
    /// Its free IPv4 addresses. Unset if it has only IPv6 ones, which do not run out.
    pub free_addresses: Option<u32>,
    /// It cannot take machines now.
    pub unavailable: bool,
    /// Whether it gives each new machine a public address, as `MapPublicIpOnLaunch` says.
    pub public_addresses: Option<bool>,
}

impl Subnet {
    /// A subnet that is ready for use.
    pub fn new(id: SubnetId, zone: ZoneName, network: &str, free_addresses: Option<u32>) -> Self {
        Self {
            id,
            zone,
            network: network.to_owned(),
            free_addresses,
            unavailable: false,
            public_addresses: None,
        }
    }

    /// A subnet that is ready for use, and spans its region.
    pub fn regional(id: SubnetId, network: &str, free_addresses: Option<u32>) -> Self {
        Self::new(id, ZoneName::NONE, network, free_addresses)
    }

    /// Whether machines of every zone can be in it.
    pub fn spans_region(&self) -> bool {
        self.zone == ZoneName::NONE
    }
}

/// One way to find subnets, as a term of Karpenter's `subnetSelectorTerms` gives it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SubnetSelector {
    /// The subnet with this ID.
    Id(SubnetId),
    /// The subnets that have all these tags.
    Tags(SubnetTags),
}

/// The subnets that each selector finds.
pub type SelectedSubnets = BTreeMap<SubnetSelector, Vec<Subnet>>;

/// Tags that a subnet must have. The value `*` means any, and others may hold the cloud's wildcards.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SubnetTags(BTreeMap<String, String>);

impl SubnetTags {
    /// Refuses what AWS allows in no subnet's tags, since that would fail the cloud's call.
    pub fn new(tags: BTreeMap<String, String>) -> Result<Self, InvalidValue> {
        if !(1..=50).contains(&tags.len()) {
            return Err(InvalidValue("must have 1 to 50 tags".to_owned()));
        }
        for (key, value) in &tags {
            for (text, part, lengths) in [(key, "key", 1..=128), (value, "value", 0..=255)] {
                if !lengths.contains(&text.chars().count()) || text.contains(char::is_control) {
                    let (least, most) = lengths.into_inner();
                    let rule = format_args!(
                        "is not a tag's {part}: use {least} to {most} printable characters"
                    );
                    return Err(InvalidValue::because(text, rule));
                }
            }
        }
        Ok(Self(tags))
    }

    /// The test of whether a subnet with the given tags is selected.
    pub fn test(&self) -> impl Fn(&[(&str, &str)]) -> bool {
        let wanted = Vec::from_iter(self.0.iter().map(|(key, value)| (key, matcher(value))));
        move |tags| {
            wanted
                .iter()
                .all(|(key, matches)| tags.iter().any(|(own, given)| own == key && matches(given)))
        }
    }

    /// Its keys, of which there is at least one.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

/// As in EC2's filters, `*` stands for any characters and `?` for at most one.
fn matcher(pattern: &str) -> impl Fn(&str) -> bool {
    let wild = pattern.contains(['*', '?']).then(|| {
        let pattern = regex_lite::escape(pattern).replace(r"\*", ".*").replace(r"\?", ".?");
        regex_lite::Regex::new(&format!("^{pattern}$"))
    });
    move |value| match &wild {
        Some(wild) => wild.as_ref().is_ok_and(|wild| wild.is_match(value)),
        None => pattern == value,
    }
}
