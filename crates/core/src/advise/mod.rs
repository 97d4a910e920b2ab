//! Remedies that were tried: an edit is made to the request, and kept if the check then passes.

mod alternatives;
mod moves;
mod room;
mod search;
mod target;
mod trials;

pub use alternatives::Alternatives;
pub(crate) use moves::Moves;
