//! How much of the limits on a whole request its parts take.

use std::iter::Sum;
use std::ops::Add;

use super::{ClusterRequest, NodePoolRequest, PoolRequest, Stage};
use crate::limits;
use crate::node_config::NodeConfig;
use crate::specification::Accelerator;
use crate::violation::Violations;

/// The most that protobuf adds to a text, and takes for a message's numbers and flags.
const TEXT_BYTES: usize = 4;
const MESSAGE_BYTES: usize = 80;

/// Entries of lists, and at most so many bytes as protobuf.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Size {
    pub(crate) entries: usize,
    pub(crate) bytes: usize,
}

impl Size {
    /// An entry that may stand for several zones, as `1,2,3` does, counts as those.
    pub(crate) fn of_list<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let size = |text: &str| Self {
            entries: 1 + text.bytes().filter(|&byte| byte == b',').count(),
            bytes: TEXT_BYTES + text.len(),
        };
        texts.into_iter().map(size).sum()
    }

    /// One entry that is a message, without its own lists.
    fn of_message<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let bytes: usize = texts.into_iter().map(|text| TEXT_BYTES + text.len()).sum();
        Self { entries: 1, bytes: MESSAGE_BYTES + bytes }
    }

    /// A pool or a node pool, without its lists.
    pub(crate) fn of_nodes(
        names: [&str; 2],
        config: &NodeConfig,
        added: Option<&Accelerator>,
    ) -> Self {
        let others =
            [config.disk_type.as_str()].into_iter().chain(added.map(|added| &*added.model));
        Self::of_message(names.into_iter().chain(others))
    }

    fn of_lists<const N: usize>(lists: [&Vec<String>; N]) -> Self {
        Self::of_list(lists.into_iter().flatten().map(String::as_str))
    }

    pub(super) fn of_pools(pools: &[PoolRequest]) -> Self {
        let size = |pool: &PoolRequest| {
            Self::of_nodes(
                [&pool.name, &pool.replaces],
                &pool.node_config,
                pool.accelerator.as_ref(),
            ) + Self::of_lists([&pool.machine_types, &pool.zones, &pool.excluded_zones])
        };
        pools.iter().map(size).sum()
    }

    fn of_node_pools(node_pools: &[NodePoolRequest]) -> Self {
        let size = |one: &NodePoolRequest| {
            Self::of_nodes([&one.name, &one.pool], &one.node_config, one.accelerator.as_ref())
                + Self::of_lists([
                    &one.machine_types,
                    &one.resolved_machine_types,
                    &one.zones,
                    &one.subnets,
                ])
        };
        node_pools.iter().map(size).sum()
    }

    /// Refuses a request of too many entries, most of which are in `field`.
    pub(super) fn validate(self, field: &str) -> Result<(), Violations> {
        match self.entries > limits::ENTRIES {
            true => Err(Violations::of_too_many_entries(field, self.entries)),
            false => Ok(()),
        }
    }
}

impl ClusterRequest {
    /// Holds it to the limit on entries, and gives its size without its node pools.
    pub(super) fn validate_size(&self) -> Result<Size, Violations> {
        let before = match &self.stage {
            Stage::Changed(before) => &before.existing[..],
            _ => &[],
        };
        let subnets = self.planned_subnets.iter();
        let subnets = subnets.map(|one| Size::of_message([&*one.name, &one.zone, &one.range]));
        let shortages = self.shortages.iter();
        let shortages = shortages
            .map(|one| Size::of_message([&*one.zone]) + Size::of_lists([&one.machine_types]));
        let zone_ids = self.zone_ids.iter().map(|(name, id)| Size::of_message([&**name, id]));
        let parts = [
            ("existing", Size::of_node_pools(&self.existing) + Size::of_node_pools(before)),
            ("pools", Size::of_pools(&self.pools)),
            ("allowed_zones", Size::of_lists([&self.allowed_zones])),
            ("excluded_zones", Size::of_lists([&self.excluded_zones])),
            ("remove_pools", Size::of_lists([&self.remove_pools])),
            ("subnets", Size::of_lists([&self.subnets])),
            ("planned_subnets", subnets.sum()),
            ("shortages", shortages.sum()),
            ("zone_ids", zone_ids.sum()),
        ];
        let [(_, node_pools), others @ ..] = parts;
        let rest: Size = others.iter().map(|(_, size)| *size).sum();
        let largest =
            parts.iter().max_by_key(|(_, size)| size.entries).map_or("", |(field, _)| field);
        (node_pools + rest).validate(largest).map(|()| rest)
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { entries: self.entries + other.entries, bytes: self.bytes + other.bytes }
    }
}

impl Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), Add::add)
    }
}
