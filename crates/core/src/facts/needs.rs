//! What must be looked up before a request can be answered.

use super::SubnetSelector;
use crate::limits;
use crate::names::{MachineType, Region, SubnetId};

/// The facts that a request needs besides its region's zones. What is empty is not asked for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Needs {
    /// The region to ask.
    pub region: Region,
    /// Where these types are offered. There is no answer without it.
    pub offerings: Vec<MachineType>,
    /// The same, for a check that is left out if they cannot be read.
    pub optional_offerings: Vec<MachineType>,
    /// What these types are made of. Optional.
    pub specifications: Vec<MachineType>,
    /// The same for types that the region lacks, from another region. Optional.
    pub foreign_specifications: Vec<MachineType>,
    /// Where accelerators can be added. A live cloud must answer.
    pub accelerators: bool,
    /// The quotas of these types, each on demand (false) or as spot machines (true). Optional.
    pub quotas: Vec<(MachineType, bool)>,
    /// Some of those nodes have accelerators added, which may have quotas of their own.
    pub added_accelerator_quotas: bool,
    /// These subnets. A live cloud must answer, unless the account is borrowed or they span the
    /// region.
    pub subnets: Vec<SubnetId>,
    /// The request gives the zone of each of `subnets`, so there is an answer without them.
    pub subnets_are_optional: bool,
    /// The subnets that each of these finds. Optional.
    pub subnet_selectors: Vec<SubnetSelector>,
    /// All the region's types, with their specifications. Optional.
    pub catalogue: bool,
}

impl Needs {
    /// A region's zones, and where these types are offered.
    pub fn new(region: Region, offerings: Vec<MachineType>) -> Self {
        Self {
            region,
            offerings,
            optional_offerings: Vec::new(),
            specifications: Vec::new(),
            foreign_specifications: Vec::new(),
            accelerators: false,
            quotas: Vec::new(),
            added_accelerator_quotas: false,
            subnets: Vec::new(),
            subnets_are_optional: false,
            subnet_selectors: Vec::new(),
            catalogue: false,
        }
    }

    /// These needs and the lookups of machines in `other`, which an edit to the request can add.
    pub(crate) fn and(mut self, other: Self) -> Self {
        self.offerings.extend(other.offerings);
        self.optional_offerings.extend(other.optional_offerings);
        self.specifications.extend(other.specifications);
        self.quotas.extend(other.quotas);
        self.accelerators |= other.accelerators;
        self.added_accelerator_quotas |= other.added_accelerator_quotas;
        self.tidied()
    }

    /// The same needs with each name once, and with no more types than a cloud is asked about.
    pub(crate) fn tidied(mut self) -> Self {
        let Self { offerings, optional_offerings, specifications, foreign_specifications, .. } =
            &mut self;
        for names in [offerings, optional_offerings, specifications, foreign_specifications] {
            names.sort_unstable();
            names.dedup();
            names.truncate(2 * limits::MACHINE_TYPES);
        }
        self.optional_offerings.retain(|name| self.offerings.binary_search(name).is_err());
        self.quotas.sort_unstable();
        self.quotas.dedup();
        self
    }
}
