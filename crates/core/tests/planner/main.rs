//! The planner, through its public interface.

mod checker;
mod malformed;
mod per_zone;
mod properties;
mod rules;
mod spanning;
mod spread;
mod support;
mod updates;
