//! Specifications and accelerators, as a snapshot's file spells them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use zoneplan_core::{
    Accelerator, Accelerators, Architecture, Attributes, DiskSupport, InvalidValue,
    NetworkInterfaces, Specification,
};

const ARCHITECTURES: [(Architecture, &str); 2] =
    [(Architecture::Amd64, "amd64"), (Architecture::Arm64, "arm64")];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SpecificationRecord {
    vcpus: u32,
    memory_mib: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    architecture: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    accelerator: Option<AcceleratorRecord>,
    #[serde(default, skip_serializing_if = "is_default")]
    burstable: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    bare_metal: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    local_disk: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    quota_family: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    charged_vcpus: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cores: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    spot: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    efa: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ebs_optimized: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    premium_disks: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    confidential: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    obsolete: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    local_disk_gb: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    network_mbps: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    network_interfaces: Option<InterfacesRecord>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    boot_disks: BTreeMap<String, DiskRecord>,
    #[serde(default, skip_serializing_if = "Attributes::is_empty", with = "super::attributes")]
    attributes: Attributes,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct AcceleratorRecord {
    #[serde(default)]
    model: String,
    count: u32,
    #[serde(default)]
    kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    memory_mib: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    slice: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct InterfacesRecord {
    count: u32,
    addresses_each: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "true, false or a whole number of GiB")]
enum DiskRecord {
    Takes(bool),
    UpToGib(u32),
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl From<Specification> for SpecificationRecord {
    fn from(it: Specification) -> Self {
        let architecture = ARCHITECTURES.iter().find(|(known, _)| Some(*known) == it.architecture);
        let boot_disks = it.boot_disks.iter().map(|(disk, support)| match *support {
            DiskSupport::UpToGib(room) => (disk.clone(), DiskRecord::UpToGib(room)),
            support => (disk.clone(), DiskRecord::Takes(support != DiskSupport::No)),
        });
        Self {
            vcpus: it.vcpus,
            memory_mib: it.memory_mib,
            architecture: architecture.map_or("", |(_, name)| name).to_owned(),
            accelerator: it.accelerator.map(
                |Accelerator { model, count, kind, memory_mib, slice, .. }| AcceleratorRecord {
                    model,
                    count,
                    kind,
                    memory_mib,
                    slice,
                },
            ),
            burstable: it.burstable,
            bare_metal: it.bare_metal,
            local_disk: it.local_disk,
            quota_family: it.quota_family,
            charged_vcpus: it.charged_vcpus,
            cores: it.cores,
            spot: it.spot,
            efa: it.efa,
            ebs_optimized: it.ebs_optimized,
            premium_disks: it.premium_disks,
            confidential: it.confidential,
            obsolete: it.obsolete,
            local_disk_gb: it.local_disk_gb,
            network_mbps: it.network_mbps,
            network_interfaces: it.network_interfaces.map(
                |NetworkInterfaces { count, addresses_each, .. }| InterfacesRecord {
                    count,
                    addresses_each,
                },
            ),
            boot_disks: boot_disks.collect(),
            attributes: it.attributes,
        }
    }
}

impl From<SpecificationRecord> for Specification {
    fn from(record: SpecificationRecord) -> Self {
        let mut it = Self::new(record.vcpus, record.memory_mib);
        // One that a later release adds is unknown here, and no reason to refuse the file.
        let architecture =
            ARCHITECTURES.iter().find(|(_, name)| name.eq_ignore_ascii_case(&record.architecture));
        it.architecture = architecture.map(|(known, _)| *known);
        it.accelerator = record.accelerator.map(|record| {
            let mut it = Accelerator::new(&record.model, record.count);
            (it.kind, it.memory_mib, it.slice) = (record.kind, record.memory_mib, record.slice);
            it
        });
        (it.burstable, it.bare_metal) = (record.burstable, record.bare_metal);
        (it.local_disk, it.local_disk_gb) = (record.local_disk, record.local_disk_gb);
        (it.quota_family, it.charged_vcpus) = (record.quota_family, record.charged_vcpus);
        (it.spot, it.efa, it.ebs_optimized) = (record.spot, record.efa, record.ebs_optimized);
        (it.premium_disks, it.confidential) = (record.premium_disks, record.confidential);
        (it.obsolete, it.cores) = (record.obsolete, record.cores);
        it.network_mbps = record.network_mbps;
        it.network_interfaces = (record.network_interfaces)
            .map(|record| NetworkInterfaces::new(record.count, record.addresses_each));
        let boot_disks = record.boot_disks.into_iter().map(|(disk, record)| match record {
            DiskRecord::Takes(takes) => (disk.to_ascii_lowercase(), takes.into()),
            DiskRecord::UpToGib(room) => (disk.to_ascii_lowercase(), DiskSupport::UpToGib(room)),
        });
        it.boot_disks = Arc::new(boot_disks.collect());
        it.attributes = record.attributes;
        it
    }
}

/// For each model, the most accelerators that a machine can take in each zone.
#[derive(Serialize, Deserialize)]
pub(super) struct AcceleratorsRecord(BTreeMap<String, BTreeMap<String, u32>>);

impl AcceleratorsRecord {
    pub(super) fn of(accelerators: &Accelerators) -> Self {
        let models = accelerators.iter().map(|(model, zones)| {
            (model.clone(), zones.iter().map(|(zone, most)| (zone.to_string(), *most)).collect())
        });
        Self(models.collect())
    }

    pub(super) fn parse(self) -> Result<Accelerators, InvalidValue> {
        let mut accelerators = Accelerators::new();
        for (model, zones) in self.0 {
            let places = accelerators.entry(model.to_ascii_lowercase()).or_default();
            for (zone, most) in zones {
                places.insert(zone.parse()?, most);
            }
        }
        Ok(accelerators)
    }
}
