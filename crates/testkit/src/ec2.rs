//! A fake EC2 and Service Quotas, for what moto lacks: pages, faults, Local Zones, quotas and
//! accounts that differ.
//!
//! Set it up before `Fake::start`, or at any time through `fake.cloud()`:
//!
//! ```
//! use zoneplan_core::Specification;
//! use zoneplan_testkit::ec2::{Ec2, STANDARD};
//!
//! let mut ec2 = Ec2::default();
//! ec2.add_type("m1.xlarge", &["us-east-1a", "us-east-1b"], Specification::new(4, 16_384));
//! ec2.set_quota("us-east-1", STANDARD, 64);
//! ec2.run("us-east-1", "m1.large", 10_000).spot = true;
//! ec2.add_subnet("subnet-a", "us-east-1a", "vpc-1", 11);
//! ```

mod answers;
mod instance_type;

use std::collections::BTreeMap;

use zoneplan_core::{
    Accelerator, Architecture, NetworkInterfaces, Region, Specification, Specifications, Subnet,
    Zone, ZoneName, Zones,
};
use zoneplan_provider::Offerings;

pub const OFFERINGS: &str = "DescribeInstanceTypeOfferings";
pub const ZONES: &str = "DescribeAvailabilityZones";
pub const REGIONS: &str = "DescribeRegions";
pub const INSTANCE_TYPES: &str = "DescribeInstanceTypes";
pub const INSTANCES: &str = "DescribeInstances";
pub const SUBNETS: &str = "DescribeSubnets";
pub const APPLIED_QUOTA: &str = "GetServiceQuota";
pub const DEFAULT_QUOTA: &str = "GetAWSDefaultServiceQuota";

/// The codes of some quotas of vCPUs.
pub const STANDARD: &str = "L-1216C47A";
pub const STANDARD_SPOT: &str = "L-34B43A08";
pub const G_AND_VT: &str = "L-DB2E81BA";
pub const P: &str = "L-417A185B";
pub const INF: &str = "L-1945791B";

pub type Regions = BTreeMap<Region, Offerings>;

pub struct Ec2 {
    pub regions: Regions,
    /// What these access keys see instead.
    pub accounts: BTreeMap<String, Regions>,
    pub page_size: usize,
    /// Each region describes those that it offers. At first, `m1.large` to `m5.large` have 2 vCPUs
    /// and 8 GiB, and `g1.large` has 4 vCPUs, 16 GiB and a T4.
    pub specifications: Specifications,
    pub instances: Vec<Instances>,
    /// Applied values, by region and code. The rest have a new account's: 5 Standard vCPUs, or 0.
    pub quotas: BTreeMap<(String, String), f64>,
    pub subnets: Vec<Subnet>,
    /// The ID of a subnet, and the key and value of one of its tags.
    pub subnet_tags: Vec<[String; 3]>,
    /// STS gives any role, as the access key `assumed`. Otherwise it fails.
    pub grants_roles: bool,
    /// It predates `IncludeManagedResources`, and its errors do not say which types are unknown.
    pub is_older: bool,
}

/// Instances that are all alike.
pub struct Instances {
    pub region: String,
    pub machine_type: String,
    pub count: usize,
    pub spot: bool,
    pub state: &'static str,
    pub tenancy: &'static str,
    /// EC2 runs them for EKS Auto Mode, and hides them unless it is asked.
    pub managed: bool,
    /// Each is listed twice, as when pages overlap.
    pub repeated: bool,
}

/// Fills in what EC2 tells of every type, as it is for an m5.large.
fn with_usual_facts(mut it: Specification) -> Specification {
    it.spot.get_or_insert(true);
    it.efa.get_or_insert(false);
    it.ebs_optimized.get_or_insert(true);
    it.network_interfaces.get_or_insert(NetworkInterfaces { count: 3, addresses_each: 10 });
    it.local_disk_gb.get_or_insert(if it.local_disk { 75 } else { 0 });
    it
}

impl Ec2 {
    pub fn new(regions: Regions) -> Self {
        let sized = |vcpus: u32| {
            let mut specification = Specification::new(vcpus, vcpus * 4_096);
            specification.architecture = Some(Architecture::Amd64);
            with_usual_facts(specification)
        };
        let (mut gpu, mut t4) = (sized(4), Accelerator::new("T4", 1));
        (t4.kind, t4.memory_mib) = ("nvidia-gpu".into(), Some(16_384));
        gpu.accelerator = Some(t4);
        let common = (1..=5).map(|number| (format!("m{number}.large").parse().unwrap(), sized(2)));
        Self {
            regions,
            accounts: BTreeMap::new(),
            page_size: 1_000,
            specifications: common.chain([("g1.large".parse().unwrap(), gpu)]).collect(),
            instances: Vec::new(),
            quotas: BTreeMap::new(),
            subnets: Vec::new(),
            subnet_tags: Vec::new(),
            grants_roles: false,
            is_older: false,
        }
    }

    /// Two regions with zones a to e, which have these IDs. Zone e is impaired, and there is a Local Zone.
    pub fn small(ids: [u8; 5]) -> Regions {
        let region = |name: &str| {
            let zone = |suffix: &str| format!("{name}{suffix}").parse().unwrap();
            let suffixes = ["a", "b", "c", "d", "e", "-bos-1a"];
            let zones = suffixes.into_iter().zip(ids.into_iter().chain([9])).map(|(suffix, id)| {
                let mut zone = Zone::new(zone(suffix));
                zone.id = Some(format!("id-az{id}").parse().unwrap());
                (zone.unavailable, zone.special) = (suffix == "e", suffix == "-bos-1a");
                zone
            });
            let offer = |name: &str, zones: &[&str]| {
                (name.parse().unwrap(), zones.iter().map(|suffix| zone(suffix)).collect())
            };
            let common = (1..=5).map(|number| offer(&format!("m{number}.large"), &suffixes));
            let machine_types = common.chain([offer("g1.large", &["c", "d"])]).collect();
            (name.parse().unwrap(), Offerings { zones: Zones::new(zones).unwrap(), machine_types })
        };
        [region("us-east-1"), region("us-west-2")].into()
    }

    /// Offers a type in just these zones, of any region. With no architecture, it is a Mac.
    pub fn add_type(&mut self, name: &str, zones: &[&str], specification: Specification) {
        for region in self.regions.values_mut() {
            let names = region.zones.iter().map(|zone| zone.name.clone());
            let here: Vec<ZoneName> = names.filter(|name| zones.contains(&name.as_str())).collect();
            region.machine_types.remove(&name.parse().unwrap());
            if !here.is_empty() {
                region.machine_types.insert(name.parse().unwrap(), here.into());
            }
        }
        self.specifications.insert(name.parse().unwrap(), with_usual_facts(specification));
    }

    pub fn set_quota(&mut self, region: &str, code: &str, vcpus: u32) {
        self.quotas.insert((region.into(), code.into()), vcpus.into());
    }

    /// Adds running on-demand instances.
    pub fn run(&mut self, region: &str, machine_type: &str, count: usize) -> &mut Instances {
        self.instances.push_mut(Instances {
            region: region.into(),
            machine_type: machine_type.into(),
            count,
            spot: false,
            state: "running",
            tenancy: "default",
            managed: false,
            repeated: false,
        })
    }

    pub fn tag_subnet(&mut self, id: &str, key: &str, value: &str) {
        self.subnet_tags.push([id, key, value].map(String::from));
    }

    pub fn add_subnet(&mut self, id: &str, zone: &str, vpc: &str, free: u32) -> &mut Subnet {
        let mut subnet = Subnet::new(id.parse().unwrap(), zone.parse().unwrap(), vpc, Some(free));
        subnet.public_addresses = Some(false);
        self.subnets.push_mut(subnet)
    }
}

impl Default for Ec2 {
    fn default() -> Self {
        Self::new(Self::small([1, 2, 3, 4, 5]))
    }
}
