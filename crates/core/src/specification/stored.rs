//! The parts of a specification that a snapshot spells in a way of its own.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Architecture, Attributes, DiskSupport};

/// It is copied only if it has an escape.
#[derive(Deserialize)]
#[serde(transparent)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// One that a later release adds is unknown here, and no reason to refuse the file.
pub(super) fn architecture<'a, D: Deserializer<'a>>(
    from: D,
) -> Result<Option<Architecture>, D::Error> {
    Ok(match String::deserialize(from)?.to_ascii_lowercase().as_str() {
        "amd64" => Some(Architecture::Amd64),
        "arm64" => Some(Architecture::Arm64),
        _ => None,
    })
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "true, false or a whole number of GiB")]
enum Disk {
    Takes(bool),
    UpToGib(u32),
}

pub(super) fn boot_disks<'a, D: Deserializer<'a>>(
    from: D,
) -> Result<Arc<BTreeMap<String, DiskSupport>>, D::Error> {
    let disks =
        BTreeMap::<String, Disk>::deserialize(from)?.into_iter().map(|(name, disk)| match disk {
            Disk::Takes(takes) => (name.to_ascii_lowercase(), takes.into()),
            Disk::UpToGib(room) => (name.to_ascii_lowercase(), DiskSupport::UpToGib(room)),
        });
    Ok(Arc::new(disks.collect()))
}

impl Serialize for DiskSupport {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::UpToGib(room) => to.serialize_u32(room),
            support => to.serialize_bool(support == Self::Yes),
        }
    }
}

impl Serialize for Attributes {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.iter())
    }
}

impl<'a> Deserialize<'a> for Attributes {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(AttributesVisitor)
    }
}

/// A snapshot has ten thousand attributes, so they are read in place.
struct AttributesVisitor;

impl<'a> Visitor<'a> for AttributesVisitor {
    type Value = Attributes;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object whose values are strings")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Attributes, M::Error> {
        let mut pairs = Vec::new();
        while let Some((Text(name), Text(value))) = map.next_entry()? {
            pairs.push((name, value));
        }
        Ok(pairs.into_iter().collect())
    }
}
