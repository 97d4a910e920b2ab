//! The names of per-zone node pools: making them, and recognising them.

use crate::limits;
use crate::names::{Name, Region, ZoneName};

/// What stands between a pool's name and the number of a non-zonal node pool.
const NON_ZONAL: &str = "nz";

/// How per-zone node pools are named. The examples are three node pools with zone 2 alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Naming {
    /// `usernz1`, `user2`, `usernz3`.
    #[default]
    Slot,
    /// `user1`, `usernz1`, `usernz2`.
    Position,
    /// `user2`, `usernz1`, `usernz2`.
    Zone,
}

/// One node pool of a [`zone_strategy`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Placement {
    /// The node pool's name.
    pub name: String,
    /// Unset if it is non-zonal.
    pub zone: Option<String>,
}

/// Lays out `required_pools` node pools under [`Naming::Position`]: one in each of the first
/// zones, then non-zonal ones. Blank and repeated zones are skipped.
///
/// ```
/// use zoneplan_core::zone_strategy;
///
/// fn layout(zones: &[&str]) -> Vec<String> {
///     let pools = zone_strategy("user", zones, 3).into_iter();
///     pools.map(|pool| pool.zone.map_or(pool.name.clone(), |zone| pool.name + "@" + &zone)).collect()
/// }
///
/// assert_eq!(layout(&["1", "2", "3"]), ["user1@1", "user2@2", "user3@3"]);
/// assert_eq!(layout(&["1", "2", "3", "4"]), ["user1@1", "user2@2", "user3@3"]);
/// assert_eq!(layout(&["2", "3", "4"]), ["user1@2", "user2@3", "user3@4"]);
/// assert_eq!(layout(&["1", "2"]), ["user1@1", "user2@2", "usernz1"]);
/// assert_eq!(layout(&["2"]), ["user1@2", "usernz1", "usernz2"]);
/// assert_eq!(layout(&[]), ["usernz1", "usernz2", "usernz3"]);
/// assert_eq!(layout(&["", " 2", "2"]), layout(&["2"]));
/// ```
pub fn zone_strategy(
    pool_type: &str,
    available_zones: &[impl AsRef<str>],
    required_pools: usize,
) -> Vec<Placement> {
    let mut seen = std::collections::HashSet::new();
    let zones = available_zones.iter().map(|zone| zone.as_ref().trim());
    let zones = zones.filter(|zone| !zone.is_empty() && seen.insert(zone.to_ascii_lowercase()));
    let zonal = (1_usize..).zip(zones).map(|(number, zone)| Placement {
        name: format!("{pool_type}{number}"),
        zone: Some(zone.to_owned()),
    });
    let non_zonal = (1_usize..)
        .map(|number| Placement { name: format!("{pool_type}{NON_ZONAL}{number}"), zone: None });
    zonal.chain(non_zonal).take(required_pools).collect()
}

pub(crate) fn non_zonal(pool: &Name, number: usize) -> Name {
    pool.with_suffix(format_args!("{NON_ZONAL}{number}"))
}

/// What a node pool that is named after its zone adds to its pool's name: `a` for `us-east-1a`.
/// An ID that stands in for a name gives its number, which the pool claims under any name of the zone.
pub(crate) fn zone_suffix(region: &Region, zone: &ZoneName) -> String {
    if let Some(number) = region.number_in_id(zone) {
        return number.to_owned();
    }
    let suffix = zone.as_str().strip_prefix(region.as_str()).filter(|rest| !rest.is_empty());
    suffix.unwrap_or(zone.as_str()).chars().filter(char::is_ascii_alphanumeric).collect()
}

/// The 2 of `user2` or `usernz2`.
pub(crate) fn number(pool: &Name, node_pool: &Name) -> Option<usize> {
    let suffix = node_pool.as_str().strip_prefix(pool.as_str())?;
    suffix.strip_prefix(NON_ZONAL).unwrap_or(suffix).parse().ok()
}

/// The names of all per-zone pools that could have made this node pool, under any naming.
pub(crate) fn possible_pools<'a>(
    node_pool: &'a Name,
    zones: &[ZoneName],
    region: &Region,
) -> Vec<&'a str> {
    let name = node_pool.as_str();
    // A pool that is being replaced has two sets of node pools, and none can need a higher number.
    let is_number = |digits: &str| {
        !digits.starts_with('0')
            && digits.parse().is_ok_and(|number: u32| number <= 2 * limits::POOL_COUNT)
    };
    let first_digit = name.trim_end_matches(|last: char| last.is_ascii_digit()).len();
    let stems = (first_digit..name.len())
        .filter(|&split| is_number(&name[split..]))
        .map(|split| &name[..split]);
    match zones {
        [] => stems.filter_map(|stem| stem.strip_suffix(NON_ZONAL)).collect(),
        [zone] => {
            let mut pools: Vec<&str> = stems.collect();
            pools.extend(
                name.strip_suffix(&zone_suffix(region, zone)).filter(|pool| !pools.contains(pool)),
            );
            pools
        }
        _ => Vec::new(),
    }
}
