//! Where machine types are offered, and what they are made of.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use zoneplan_core::{
    Architecture, Availability, Catalogue, MachineType, Region, Specification, Specifications,
    ZoneName,
};
use zoneplan_provider::rest::Operation;
use zoneplan_provider::{Error, TypeFilter};

use crate::accelerators;
use crate::aggregated::Aggregated;
use crate::compute::{Compute, Deprecation, is_retired};
use crate::custom::Custom;
use crate::series::{self, series};
use crate::zones::ZONES;

pub(crate) const MACHINE_TYPES: Aggregated = Aggregated {
    operation: Operation {
        name: "Compute Engine's machineTypes.aggregatedList",
        permission: "compute.machineTypes.list",
        ..ZONES
    },
    resource: "machineTypes",
};

/// Keeps a filter well within the length of a URL.
const NAMES_IN_A_FILTER: usize = 40;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListedType {
    name: String,
    deprecated: Option<Deprecation>,
    guest_cpus: Option<u32>,
    memory_mb: Option<u32>,
    architecture: Option<String>,
    #[serde(default)]
    is_shared_cpu: bool,
    #[serde(default)]
    accelerators: Vec<BuiltInAccelerators>,
    bundled_local_ssds: Option<LocalSsds>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LocalSsds {
    partition_count: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BuiltInAccelerators {
    guest_accelerator_type: String,
    guest_accelerator_count: u32,
}

/// What the listings have told so far.
#[derive(Default)]
struct Found {
    zones: BTreeMap<MachineType, BTreeSet<ZoneName>>,
    /// Other regions' types too, where they come in the same answer.
    specifications: Specifications,
    unreachable: BTreeSet<ZoneName>,
}

pub(crate) async fn list(
    compute: &Compute,
    region: &Region,
    wanted: TypeFilter<'_>,
) -> Result<Catalogue, Error> {
    let mut found = Found::default();
    let TypeFilter::Only(names) = wanted else {
        // The whole world's types would take dozens of pages.
        found.read(compute, region, format!("zone eq \".*{region}-.*\"")).await?;
        if found.zones.is_empty() {
            let flaw = format_args!("has no machine types for {region}");
            return Err(MACHINE_TYPES.operation.untrustworthy(flaw));
        }
        return Ok(found.into_listing());
    };
    // Compute Engine's names have no other characters, and these mean nothing in a pattern.
    let is_plain = |name: &&MachineType| {
        name.folded().bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let pattern = |name: &MachineType| {
        Custom::new(name).map_or_else(|| name.folded().to_owned(), |custom| custom.pattern())
    };
    let patterns: BTreeSet<String> = names.iter().filter(is_plain).map(pattern).collect();
    for patterns in Vec::from_iter(patterns).chunks(NAMES_IN_A_FILTER) {
        // A pattern can constrain only one field, so other regions' zones come back too.
        found.read(compute, region, format!("name eq \"{}\"", patterns.join("|"))).await?;
    }
    Ok(found.select(names)?.into_listing())
}

impl Found {
    async fn read(
        &mut self,
        compute: &Compute,
        region: &Region,
        filter: String,
    ) -> Result<(), Error> {
        let take = |listed: ListedType, zone: Option<&ZoneName>| {
            let name: MachineType = listed.name.parse()?;
            // A retired type keeps its specification, by which a stand-in is found.
            if !self.specifications.contains_key(&name) {
                self.specifications
                    .extend(listed.specification(&name).map(|it| (name.clone(), it)));
            }
            if let Some(zone) = zone.filter(|_| !is_retired(listed.deprecated.as_ref())) {
                self.zones.entry(name).or_default().insert(zone.clone());
            }
            Ok(())
        };
        let unreachable = MACHINE_TYPES.list(compute, region, Some(filter), take).await?;
        self.unreachable.extend(unreachable);
        Ok(())
    }

    /// Just these types, with each custom one made from the listed types that stand for it.
    fn select(self, names: &[MachineType]) -> Result<Self, Error> {
        let mut selected = Self { unreachable: self.unreachable, ..Self::default() };
        for name in names {
            let name: MachineType = name.folded().parse()?;
            let (zones, specification) = match Custom::new(&name) {
                None => (self.zones.get(&name).cloned(), self.specifications.get(&name).cloned()),
                Some(custom) => {
                    let zones = self.zones.iter().filter(|(listed, _)| custom.goes_by(listed));
                    let like =
                        self.specifications.iter().find(|(listed, _)| custom.goes_by(listed));
                    (
                        Some(zones.flat_map(|(_, zones)| zones).cloned().collect()),
                        like.map(|(_, like)| custom.specification(like)),
                    )
                }
            };
            selected.zones.extend(zones.map(|zones| (name.clone(), zones)));
            selected.specifications.extend(specification.map(|it| (name, it)));
        }
        Ok(selected)
    }

    fn into_listing(self) -> Catalogue {
        let reached =
            self.zones.into_iter().map(|(name, zones)| (name, &zones - &self.unreachable));
        let offered = (reached.filter(|(_, zones)| !zones.is_empty()))
            .map(|(name, zones)| (name, zones.into_iter().collect()))
            .collect();
        let unreachable = self.unreachable.into_iter().collect();
        let availability = Availability { offered, unreachable, ..Availability::default() };
        Catalogue { availability: availability.into(), specifications: self.specifications.into() }
    }
}

impl ListedType {
    fn specification(&self, name: &MachineType) -> Option<Specification> {
        // Older types do not say, and an Arm series has an `a` after its number.
        let is_arm_series = series(name).get(2..) == Some("a") || series(name) == "a4x";
        let local_disk = self.bundled_local_ssds.is_some() || name.folded().contains("lssd");
        let mut specification = Specification {
            architecture: match self.architecture.as_deref() {
                Some("X86_64") => Some(Architecture::Amd64),
                Some("ARM64") => Some(Architecture::Arm64),
                _ if is_arm_series => Some(Architecture::Arm64),
                _ => Some(Architecture::Amd64),
            },
            accelerator: self.accelerators.first().map(|it| {
                accelerators::describe(&it.guest_accelerator_type, it.guest_accelerator_count)
            }),
            burstable: self.is_shared_cpu,
            // Google's first generation costs more than the second for less.
            obsolete: Some(matches!(series(name), "n1" | "f1" | "g1")),
            charged_vcpus: self.is_shared_cpu.then_some(1),
            bare_metal: name.folded().contains("-metal"),
            local_disk,
            local_disk_gb: if local_disk { self.local_ssd_gb(name) } else { Some(0) },
            ..Specification::new(self.guest_cpus?, self.memory_mb?)
        };
        if let Some(gpu) = &mut specification.accelerator {
            // G4 has a GPU for each 48 vCPUs, and its smaller types share one.
            if series(name) == "g4" && specification.vcpus < 48 {
                gpu.slice = true;
                gpu.memory_mib = gpu.memory_mib.map(|whole| whole * specification.vcpus / 48);
            }
        }
        series::describe(name, &mut specification);
        Some(specification)
    }

    /// The API gives the number of disks, and not their size.
    fn local_ssd_gb(&self, name: &MachineType) -> Option<u32> {
        let each = match series(name) {
            _ if name.folded().contains("-metal") => return None,
            "a4x" | "z3" => 3_000,
            _ => 375,
        };
        self.bundled_local_ssds.as_ref()?.partition_count?.checked_mul(each)
    }
}
