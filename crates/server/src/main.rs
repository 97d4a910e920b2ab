//! zoneplan
fn main(){}
