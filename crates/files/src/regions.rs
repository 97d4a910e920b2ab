//! What a region's spelling tells.

const DIRECTIONS: [&str; 9] = [
    "north",
    "south",
    "east",
    "west",
    "central",
    "northeast",
    "northwest",
    "southeast",
    "southwest",
];

/// The cloud that spells its regions so: `us-gov-west-1`, `europe-west3` or `uksouth`.
pub fn cloud_of_region(region: &str) -> Option<&'static str> {
    let region = region.trim().to_ascii_lowercase();
    let stem = region.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let is_numbered = (1..=2).contains(&(region.len() - stem.len()));
    match Vec::from_iter(stem.split('-'))[..] {
        _ if !stem.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-') => None,
        [_, .., direction, ""] if is_numbered && DIRECTIONS.contains(&direction) => Some("aws"),
        [_, direction] if is_numbered && DIRECTIONS.contains(&direction) => Some("gcp"),
        [word] if DIRECTIONS.iter().any(|direction| word.contains(direction)) => Some("azure"),
        _ => None,
    }
}

/// The first of `regions` that is not spelt as another cloud's than `cloud`.
pub(crate) fn of_cloud<'a>(regions: &'a [String], cloud: &str) -> Option<&'a String> {
    let own = ["aws", "azure", "gcp"].into_iter().find(|known| known.eq_ignore_ascii_case(cloud));
    regions
        .iter()
        .find(|region| own.zip(cloud_of_region(region)).is_none_or(|(own, its)| own == its))
}
