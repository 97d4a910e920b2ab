//! The ways to print a run, one module for each.

mod github;
mod json;
mod printed;
mod printer;
mod sarif;
mod text;
mod unchecked;

pub use printed::Printed;
pub(crate) use printed::plain_path;
pub use printer::{Output, Printer, Status};
