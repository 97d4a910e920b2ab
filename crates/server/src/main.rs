//! The `zoneplan` command.

use std::process::ExitCode;

// A request is a few hundred small allocations, at which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    zoneplan::run(zoneplan::Plugins::builtin())
}
