//! What is wrong with a cluster, and what its owner should know.

mod edit;
mod finding;
mod kinds;
mod remedy;
mod rule;
mod verdict;

pub use edit::{Edit, Value};
pub use finding::{Finding, QuotaNeed};
pub use kinds::{Excuse, Level, NoticeTopic, ProblemKind};
pub use remedy::{Remedy, RemedyKind};
pub use rule::{Rule, UnknownRule};
pub use verdict::Verdict;
