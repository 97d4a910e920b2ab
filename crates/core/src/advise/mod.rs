//! Remedies that were tried: an edit is made to the request, and kept if the check then passes.

mod counts;
mod moves;
mod needs;
mod proposals;
mod room;
mod run;
mod search;
mod subnets;
mod target;
mod trials;

pub(crate) use moves::Moves;
