//! What an operator has configured for one provider.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::alias::Alias;
use crate::conventions::Conventions;
use crate::names::{InvalidValue, MachineType, Region, ZoneName};
use crate::price::{Price, Prices};
use crate::zone_entry::ZoneEntry;

/// One provider's conventions, aliases and limits on where machine types may go.
#[derive(Debug, Clone, Default)]
pub struct ProviderSettings {
    /// The cloud's conventions.
    pub conventions: Conventions,
    /// The zones that new placements never use.
    pub excluded: Vec<ZoneEntry>,
    /// The zones that they avoid where others will do.
    pub shortages: Vec<ZoneEntry>,
    /// They put the cheapest alternative first.
    pub prices: Prices,
    aliases: Vec<Alias>,
    region_rules: Vec<Arc<RegionRule>>,
    /// The types that the operator offers its users, by what they resolve to. Empty: any.
    pub(crate) machines: BTreeMap<MachineType, MachineType>,
}

/// Confines the machine types that start with a prefix to some regions.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RegionRule {
    /// The start of the machine types as requested. The longest prefix wins.
    pub prefix: MachineType,
    /// The regions that allow them. Zones listed here replace what the provider says.
    pub regions: BTreeMap<Region, Vec<ZoneName>>,
}

/// A requested machine type, with all that the rules say about it.
#[derive(Debug, Clone)]
pub(crate) struct Machine {
    pub(crate) requested: MachineType,
    pub(crate) resolved: MachineType,
    pub(crate) rule: Option<Arc<RegionRule>>,
    /// A plan needs its offerings: false while only running node pools or an unchanged main pool have it.
    pub(crate) wanted: bool,
}

impl ProviderSettings {
    /// Gathers the rules. The order of `aliases` and `region_rules` makes no difference.
    pub fn new(
        conventions: Conventions,
        mut aliases: Vec<Alias>,
        mut region_rules: Vec<RegionRule>,
    ) -> Self {
        aliases.sort_by_cached_key(Alias::precedence);
        region_rules.sort_by_key(|rule| Reverse(rule.prefix.folded().len()));
        let region_rules = region_rules.into_iter().map(Arc::new).collect();
        Self { conventions, aliases, region_rules, ..Self::default() }
    }

    /// Limits alternatives to these types, which may be aliases. Of several names for one type, its
    /// own is offered, or else the first.
    pub fn offer_only(&mut self, names: impl IntoIterator<Item = MachineType>) {
        for name in names {
            let Ok(real) = self.resolve(&name) else { continue };
            if name == real || !self.machines.contains_key(&real) {
                self.machines.insert(real, name);
            }
        }
    }

    /// `name` as a request would have it, unless the rules make it another type than `real` or keep
    /// it out of the region.
    pub(crate) fn permitted(
        &self,
        name: &MachineType,
        real: &MachineType,
        region: &Region,
    ) -> Option<Machine> {
        let machine = self.machine(name.clone()).ok()?;
        (machine.resolved == *real && machine.is_allowed_in(region)).then_some(machine)
    }

    pub(crate) fn price(&self, resolved: &MachineType) -> Option<Price> {
        self.prices.get(resolved).copied()
    }

    /// The name that the cloud is asked about. It fails if an alias makes the name too long.
    pub fn resolve(&self, requested: &MachineType) -> Result<MachineType, InvalidValue> {
        Ok(match self.aliases.iter().find_map(|alias| alias.expand(requested)) {
            Some(expanded) => self.conventions.spell(&expanded.parse()?),
            None => self.conventions.spell(requested),
        })
    }

    pub(crate) fn machine(&self, requested: MachineType) -> Result<Machine, InvalidValue> {
        let applies =
            |rule: &&Arc<RegionRule>| requested.folded().starts_with(rule.prefix.folded());
        Ok(Machine {
            resolved: self.resolve(&requested)?,
            rule: self.region_rules.iter().find(applies).cloned(),
            requested,
            wanted: false,
        })
    }
}

impl Machine {
    /// The same name as a type of the cloud's, to which no alias applies.
    pub(crate) fn unaliased(&self, conventions: &Conventions) -> Self {
        Self { resolved: conventions.spell(&self.requested), ..self.clone() }
    }

    pub(crate) fn is_allowed_in(&self, region: &Region) -> bool {
        self.rule.as_ref().is_none_or(|rule| rule.regions.contains_key(region))
    }

    /// For a sentence: as requested, and what that resolves to.
    pub(crate) fn describe(&self) -> String {
        if self.requested == self.resolved {
            self.requested.to_string()
        } else {
            format!("{} ({})", self.requested, self.resolved)
        }
    }

    /// The zones that a rule lists for this type in `region`, if it lists any.
    pub(crate) fn listed_zones(&self, region: &Region) -> &[ZoneName] {
        let zones = self.rule.as_ref().and_then(|rule| rule.regions.get(region));
        zones.map_or(&[], Vec::as_slice)
    }
}

/// The distinct names that the cloud must be asked about for these machines.
pub(crate) fn to_look_up<'a>(
    machines: impl IntoIterator<Item = &'a Machine>,
    region: &Region,
) -> Vec<MachineType> {
    let allowed = machines.into_iter().filter(|machine| machine.is_allowed_in(region));
    let mut names: Vec<MachineType> = allowed.map(|machine| machine.resolved.clone()).collect();
    names.sort_unstable();
    names.dedup();
    names
}
