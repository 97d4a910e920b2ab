//! The most that one file may hold. Each is far above what real fleets need.

/// Bytes in a file.
pub const FILE_BYTES: usize = 1 << 30;
/// Values in one cluster's document, with its aliases expanded. Other documents may have more.
pub const CLUSTER_VALUES: usize = 500_000;
/// Values that aliases stand for, over a whole file.
pub const ALIASED_VALUES: usize = 10_000_000;
/// Levels of nesting in block style, and as many again in brackets.
pub const DEPTH: usize = 255;
/// Bytes in a value that is read, such as a name or a zone.
pub const TEXT_BYTES: usize = 512;
/// Entries in a list of zones, subnets or machine types.
pub const LIST_ENTRIES: usize = 256;
/// Errors that are reported for one document, and likewise notices.
pub const ERRORS: usize = 20;
