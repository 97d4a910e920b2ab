//! A valid request beside its facts: which zone and subnet each of its names means.

mod avoided;
mod lists;
mod locate;
mod network;
mod pick;
mod region;
mod resolved;
mod subnet_list;

pub(crate) use avoided::{Avoided, Listed};
pub(crate) use lists::Selection;
pub(crate) use network::{hold, prefix_length_for};
pub(crate) use pick::Pick;
pub(crate) use region::{Offer, RegionIndex};
pub(crate) use resolved::{Resolved, resolve};
pub(crate) use subnet_list::SubnetList;
