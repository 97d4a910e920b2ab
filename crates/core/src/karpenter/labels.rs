//! The labels that Karpenter gives a node, as far as its machine type tells them.

use super::request::Karpenter;
use crate::names::MachineType;
use crate::specification::Specification;
pub(super) use crate::spread::{ZONE_ID_LABEL as ZONE_ID, ZONE_LABEL as ZONE};

pub(super) const ARCHITECTURE: &str = "kubernetes.io/arch";
pub(super) const OS: &str = "kubernetes.io/os";
pub(super) const INSTANCE_TYPE: &str = "node.kubernetes.io/instance-type";
pub(super) const CAPACITY_TYPE: &str = "karpenter.sh/capacity-type";
pub(super) const REGION: &str = "topology.kubernetes.io/region";

const OLD_KEYS: [(&str, &str); 5] = [
    ("beta.kubernetes.io/arch", ARCHITECTURE),
    ("beta.kubernetes.io/os", OS),
    ("beta.kubernetes.io/instance-type", INSTANCE_TYPE),
    ("failure-domain.beta.kubernetes.io/zone", ZONE),
    ("failure-domain.beta.kubernetes.io/region", REGION),
];

/// What one machine type has under one label.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Value {
    /// A node gets one of these, as it gets one capacity type. With none, it lacks the label.
    AnyOf(Vec<String>),
    Unknown,
}

/// A machine type, with its specification if that is known.
#[derive(Clone, Copy)]
pub(super) struct Machine<'a> {
    pub(super) name: &'a MachineType,
    pub(super) specification: Option<&'a Specification>,
}

/// Works out a label's value. It is given the label's name, without the domain and prefix.
type Derive = fn(Machine<'_>, &str) -> Value;

const COMMON: &[(&str, Derive)] = &[
    (INSTANCE_TYPE, |machine, _| one(Some(machine.name))),
    (OS, |_, _| any_of(["linux", "windows"])),
    (ARCHITECTURE, |machine, _| match machine.specification.and_then(|known| known.architecture) {
        Some(architecture) => one(Some(architecture)),
        None => any_of(["amd64", "arm64"]),
    }),
    (CAPACITY_TYPE, |machine, _| match machine.specification.and_then(|known| known.spot) {
        Some(false) => any_of(["on-demand", "reserved"]),
        _ => any_of(["on-demand", "reserved", "spot"]),
    }),
];

const ON_AWS: &[(&str, Derive)] = &[
    ("family", |machine, _| one(Some(family(machine)))),
    ("size", |machine, _| one(machine.name.folded().split_once('.').map(|(_, size)| size))),
    ("category", |machine, _| one(category_and_generation(machine).map(|(category, _)| category))),
    ("generation", |machine, _| {
        one(category_and_generation(machine).map(|(_, generation)| generation))
    }),
    ("capability-flex", |machine, _| one(Some(family(machine).contains("-flex")))),
    ("tenancy", |_, _| any_of(["dedicated", "default"])),
    ("cpu", |machine, _| fact(machine, |known| Some(known.vcpus))),
    ("memory", |machine, _| fact(machine, |known| Some(known.memory_mib))),
    // Karpenter's own table has no figure for most of the old types.
    ("network-bandwidth", |machine, _| {
        fact(machine, |known| known.network_mbps.filter(|_| known.obsolete == Some(false)))
    }),
    ("cpu-manufacturer", attribute),
    ("cpu-sustained-clock-speed-mhz", attribute),
    ("hypervisor", attribute),
    ("local-nvme", attribute),
    ("ebs-bandwidth", attribute),
    ("encryption-in-transit-supported", attribute),
    ("gpu-name", attribute),
    ("gpu-manufacturer", attribute),
    ("gpu-count", attribute),
    ("gpu-memory", attribute),
    ("accelerator-name", attribute),
    ("accelerator-manufacturer", attribute),
    ("accelerator-count", attribute),
];

const ON_AZURE: &[(&str, Derive)] = &[
    ("name", |machine, _| one(Some(machine.name))),
    ("family", |machine, _| one(size_parts(machine).next().and_then(|size| size.get(..1)))),
    ("series", series),
    ("version", |machine, _| one(Some(version(machine).unwrap_or("1")))),
    ("cpu", |machine, _| fact(machine, |known| Some(known.vcpus))),
    ("memory", |machine, _| fact(machine, |known| Some(known.memory_mib))),
    ("storage-premium-capable", |machine, _| fact(machine, |known| known.premium_disks)),
    ("networking-accelerated", attribute),
    ("hyperv-generation", attribute),
    ("gpu-count", |machine, _| {
        fact(machine, |known| Some(known.accelerator.as_ref().map_or(0, |gpus| gpus.count)))
    }),
    // Karpenter has a list of its own of the sizes whose GPUs it names.
    ("gpu-name", unknown_with_gpus),
    ("gpu-manufacturer", unknown_with_gpus),
    ("storage-ephemeralos-maxsize", |_, _| Value::Unknown),
];

impl Karpenter {
    pub(super) const ALL: [Self; 3] = [Self::Aws, Self::AutoMode, Self::Aks];

    /// What the labels of a type's own properties start with.
    pub(super) fn prefix(self) -> &'static str {
        match self {
            Self::Aws => "karpenter.k8s.aws/instance-",
            Self::AutoMode => "eks.amazonaws.com/instance-",
            Self::Aks => "karpenter.azure.com/sku-",
        }
    }

    fn own_labels(self) -> &'static [(&'static str, Derive)] {
        if self == Self::Aks { ON_AZURE } else { ON_AWS }
    }

    /// The labels that depend on a node's type.
    pub(super) fn type_keys(self) -> impl Iterator<Item = String> {
        let prefixed =
            self.own_labels().iter().map(move |(name, _)| format!("{}{name}", self.prefix()));
        COMMON.iter().map(|(key, _)| (*key).to_owned()).chain(prefixed)
    }

    /// The labels that depend on a node's place.
    pub(super) fn place_keys(self) -> &'static [&'static str] {
        if self == Self::Aks { &[REGION, ZONE] } else { &[REGION, ZONE, ZONE_ID] }
    }

    /// What a machine has under one of the [`type_keys`](Self::type_keys).
    pub(super) fn label(self, machine: Machine<'_>, key: &str) -> Value {
        let name = key.strip_prefix(self.prefix()).unwrap_or(key);
        let derive = COMMON.iter().chain(self.own_labels()).find(|(known, _)| *known == name);
        derive.map_or(Value::Unknown, |(_, derive)| derive(machine, name))
    }

    /// Whether it would ever launch a type.
    pub(super) fn considers(self, machine: Machine<'_>) -> bool {
        let Some(known) = machine.specification else { return true };
        match self {
            Self::Aws => true,
            Self::AutoMode => {
                known.vcpus > 1
                    && ![".nano", ".micro", ".small"]
                        .iter()
                        .any(|size| machine.name.folded().ends_with(size))
            }
            Self::Aks => {
                known.vcpus >= 2
                    && known.memory_mib >= 3_584
                    && known.charged_vcpus.is_none()
                    && known.confidential != Some(true)
            }
        }
    }
}

/// The key that Karpenter reads an old one as.
pub(super) fn current_key(key: &str) -> &str {
    OLD_KEYS.iter().find(|(old, _)| *old == key).map_or(key, |(_, current)| current)
}

fn one(value: Option<impl ToString>) -> Value {
    Value::AnyOf(value.iter().map(ToString::to_string).collect())
}

fn any_of<'a>(values: impl IntoIterator<Item = &'a str>) -> Value {
    Value::AnyOf(values.into_iter().map(str::to_owned).collect())
}

/// A label that every type has, although a source may not tell it.
fn fact<T: ToString>(machine: Machine<'_>, read: impl Fn(&Specification) -> Option<T>) -> Value {
    machine.specification.and_then(read).map_or(Value::Unknown, |value| one(Some(value)))
}

/// An older snapshot has no attributes at all.
fn attribute(machine: Machine<'_>, name: &str) -> Value {
    let attributes =
        machine.specification.map(|known| &known.attributes).filter(|all| !all.is_empty());
    attributes.map_or(Value::Unknown, |all| {
        any_of(all.get(name).into_iter().flat_map(|values| values.split(',')))
    })
}

fn unknown_with_gpus(machine: Machine<'_>, _: &str) -> Value {
    match machine.specification {
        Some(known) if known.accelerator.is_none() => any_of([]),
        _ => Value::Unknown,
    }
}

fn family(machine: Machine<'_>) -> &str {
    machine.name.folded().split('.').next().unwrap_or_default()
}

/// `inf` and `2` for `inf2`, and `u` and `1` for `u-6tb1`. `mac-m4` has neither.
fn category_and_generation(machine: Machine<'_>) -> Option<(&str, &str)> {
    let family = family(machine);
    let (category, rest) =
        family.split_at(family.find(|letter: char| !letter.is_ascii_lowercase())?);
    let rest = rest
        .strip_prefix('-')
        .and_then(|memory| memory.split_once("tb"))
        .map_or(rest, |(_, rest)| rest);
    let generation = rest.split(|letter: char| !letter.is_ascii_digit()).next()?;
    Some((category, generation)).filter(|_| !generation.is_empty())
}

/// `NC24ads`, `A100` and `v4` for `Standard_NC24ads_A100_v4`.
fn size_parts(machine: Machine<'_>) -> impl Iterator<Item = &str> {
    machine.name.as_str().split('_').skip(1)
}

/// A single digit, since `V620` is a GPU.
fn version(machine: Machine<'_>) -> Option<&str> {
    let digit = |part| str::strip_prefix(part, ['v', 'V']).filter(|digit: &&str| digit.len() == 1);
    size_parts(machine).skip(1).find_map(digit)
}

/// `Dpls_v6` for `Standard_D4pls_v6`. How other shapes of name are shortened is not documented.
fn series(machine: Machine<'_>, _: &str) -> Value {
    match (&size_parts(machine).collect::<Vec<_>>()[..], version(machine)) {
        ([size, _], Some(version)) => one(Some(format!(
            "{}_v{version}",
            size.replace(|letter: char| letter.is_ascii_digit(), "")
        ))),
        _ => Value::Unknown,
    }
}
