//! A region's machine types: which can stand in for another, and which meet some needs.

mod candidates;
mod distance;
mod drawbacks;
mod search;
mod spelling;
mod stand_in;

pub use search::{FoundTypes, TypeSearch, TypeSearchRequest};
pub(crate) use stand_in::Originals;
