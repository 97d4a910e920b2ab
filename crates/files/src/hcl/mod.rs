//! Terraform's language, evaluated beside a plan. It knows no cloud, and does no I/O.
//!
//! Only what is asked for is evaluated. Each value is known, the ID of a resource that is yet to
//! be created, or unknown, and in doubt it is unknown.

mod body;
mod comments;
mod evaluator;
mod expression;
mod functions;
mod module;
mod outline;
mod parser;
mod references;
mod secrets;
mod strings;
#[cfg(test)]
mod tests;
mod text_file;
mod types;
mod value;

pub(crate) use body::Body;
pub(crate) use evaluator::{Evaluator, Known};
pub(crate) use module::Module;
pub(crate) use parser::with_stack;
pub(crate) use references::{constant, references};
pub(crate) use secrets::may_be_secret;
pub(crate) use text_file::Origin;
pub(crate) use value::{Handle, Items, Kind, Outcome, Stop, Text, Value};
