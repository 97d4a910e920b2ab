//! The machine types of a request, each resolved once however many pools have it.

use std::fmt::Display;

use foldhash::{HashMap, HashMapExt};

use crate::names::{InvalidValue, MachineType};
use crate::nodes::Machines;
use crate::series::Series;
use crate::settings::{Machine, ProviderSettings};
use crate::violation::Violations;

/// What a list of machine types stands for, which decides whether aliases apply to it.
#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    /// What a caller wants.
    Asked,
    /// What runs. A cloud's own name is taken as it is, and any other as an alias.
    Running,
    /// What runs, with its aliases resolved already.
    Resolved,
}

impl Meaning {
    fn takes_alias(self, name: &MachineType) -> bool {
        match self {
            Self::Asked => true,
            // Each cloud's names have a generation, and an alias such as `mi.large` leaves it out.
            Self::Running => Series::of(name).generation == 0,
            Self::Resolved => false,
        }
    }
}

pub(crate) struct MachineTable<'a> {
    settings: &'a ProviderSettings,
    pub(crate) machines: Vec<Machine>,
    /// By spelling, because answers give each type back as it was requested.
    positions: HashMap<&'a str, usize>,
    /// For the position of a name that is an alias, that of the real type of the same name.
    unaliased: HashMap<usize, usize>,
    /// A number for each type, whatever its spelling, and that of each of `machines`.
    numbers: HashMap<MachineType, usize>,
    number_of: Vec<usize>,
}

impl<'a> MachineTable<'a> {
    pub(crate) fn new(settings: &'a ProviderSettings) -> Self {
        // Room for a usual cluster's types, so that nothing grows.
        const USUAL: usize = 14;
        Self {
            settings,
            machines: Vec::with_capacity(USUAL),
            positions: HashMap::with_capacity(USUAL),
            unaliased: HashMap::new(),
            numbers: HashMap::with_capacity(USUAL),
            number_of: Vec::with_capacity(USUAL),
        }
    }

    /// Adds a list of types, and gives their positions in the table, each type once.
    pub(crate) fn add_all(
        &mut self,
        field: impl Display,
        names: &'a [String],
        meaning: Meaning,
        most: usize,
        violations: &mut Violations,
    ) -> Machines {
        let names = violations.at_most(&field, names, most);
        let mut added = Machines::with_capacity(names.len());
        for (index, name) in names.iter().enumerate() {
            let position = self
                .add(name.trim())
                .map(|position| self.as_meant(position, meaning))
                .map_err(|error| violations.add(format_args!("{field}[{index}]"), error));
            let same = |left: usize, right: usize| self.number_of[left] == self.number_of[right];
            added.extend(position.ok().filter(|&new| !added.iter().any(|&old| same(old, new))));
        }
        added
    }

    fn add(&mut self, name: &'a str) -> Result<usize, InvalidValue> {
        if let Some(&position) = self.positions.get(name) {
            return Ok(position);
        }
        let (machine, next) = (self.settings.machine(name.parse()?)?, self.numbers.len());
        self.number_of.push(*self.numbers.entry(machine.requested.clone()).or_insert(next));
        self.machines.push(machine);
        self.positions.insert(name, self.machines.len() - 1);
        Ok(self.machines.len() - 1)
    }

    fn as_meant(&mut self, position: usize, meaning: Meaning) -> usize {
        let Machine { requested, resolved, .. } = &self.machines[position];
        if requested == resolved || meaning.takes_alias(requested) {
            return position;
        }
        *self.unaliased.entry(position).or_insert_with(|| {
            self.machines.push(self.machines[position].unaliased(&self.settings.conventions));
            self.number_of.push(self.number_of[position]);
            self.machines.len() - 1
        })
    }

    /// How many types it holds, whatever their spelling.
    pub(super) fn distinct(&self) -> usize {
        self.numbers.len()
    }
}
