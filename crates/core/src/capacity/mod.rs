//! Node pools that have their places, and the nodes and addresses that they take there.

pub(crate) mod counts;
mod placed;
mod room;
mod workload;

pub(crate) use placed::Placed;
pub(crate) use room::{Demand, Load, Room, Site, turn};
pub(crate) use workload::{Bound, Running, Workload, outgoing};
