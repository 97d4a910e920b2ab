//! What a region's spelling tells.

/// The clouds whose regions can be told by their spelling.
pub const CLOUDS: [&str; 3] = ["aws", "azure", "gcp"];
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
    let number = &region[stem.len()..];
    let is_digit = matches!(number.as_bytes(), [b'1'..=b'9']);
    let is_direction = |word: &str| DIRECTIONS.contains(&word);
    match Vec::from_iter(stem.split('-'))[..] {
        _ if !stem.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-') => None,
        [_, .., direction, ""] if is_digit && is_direction(direction) => Some("aws"),
        // `eu-west3` and `euwest3` are AWS's with dashes missing.
        [area, direction] if area.len() > 2 || ["us", "me"].contains(&area) => {
            (matches!(number.as_bytes(), [b'1'..=b'9'] | [b'1'..=b'9', _])
                && is_direction(direction))
            .then_some("gcp")
        }
        [word] if number.is_empty() || (is_digit && !word.get(2..).is_some_and(is_direction)) => {
            DIRECTIONS.iter().any(|direction| word.contains(direction)).then_some("azure")
        }
        _ => None,
    }
}

/// The first of `regions` that is not spelt as another cloud's than `cloud`.
pub(crate) fn of_cloud<'a>(regions: &'a [String], cloud: &str) -> Option<&'a String> {
    let own = CLOUDS.into_iter().find(|known| known.eq_ignore_ascii_case(cloud));
    regions
        .iter()
        .find(|region| own.zip(cloud_of_region(region)).is_none_or(|(own, its)| own == its))
}
