//! Chooses zones for the pools of a resolved request. It raises no finding: `verify` does.

mod arrange;
mod choice;
pub(crate) mod cost;
mod cover;
mod draft;
mod lay_out;
mod membership;
mod options;
mod per_zone;
mod rank;
mod size;
mod spanning;

pub(crate) use arrange::wants_public_addresses;
pub(crate) use draft::{Draft, PoolDraft, Refusal};
pub(crate) use lay_out::place;
pub(crate) use options::Options;
