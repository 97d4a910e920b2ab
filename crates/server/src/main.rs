//! zoneplan
fn main() {}
