//! Lists and counts, for sentences.

use std::fmt::{Display, Write};

use crate::names::ZoneName;

/// `a, b, c`
pub(crate) fn list(names: impl IntoIterator<Item = impl Display>) -> String {
    let mut list = String::new();
    for (position, name) in names.into_iter().enumerate() {
        let separator = if position == 0 { "" } else { ", " };
        let _ = write!(list, "{separator}{name}");
    }
    list
}

/// A [`list`] that stays short however many names there are: `a, b, c, d, e, f and 2 more`.
pub(crate) fn short_list(names: impl IntoIterator<Item = impl Display>) -> String {
    const MOST_SHOWN: usize = 6;
    list_at_most(MOST_SHOWN, names)
}

/// The first `most` names with commas between them, and a count of the rest.
pub fn list_at_most(most: usize, names: impl IntoIterator<Item = impl Display>) -> String {
    let mut names = names.into_iter();
    let shown = list(names.by_ref().take(most));
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// `a, b or c`
pub(crate) fn either(names: impl IntoIterator<Item = impl Display>) -> String {
    match &Vec::from_iter(names)[..] {
        [first @ .., last] if !first.is_empty() => format!("{} or {last}", list(first)),
        few => list(few),
    }
}

/// A bare number would read as a count, so it gets a noun before it: `zones 1, 2`.
pub(crate) fn zone_list(zones: &[ZoneName]) -> String {
    with_noun("zone", zones)
}

/// A [`zone_list`] that opens a sentence. A zone's own name keeps its spelling there.
pub(crate) fn opening_zone_list(zones: &[ZoneName]) -> String {
    with_noun("Zone", zones)
}

/// `zone 1 or 2`
pub(crate) fn zone_choice(zones: &[ZoneName]) -> String {
    let noun = if are_numbers(zones) { "zone " } else { "" };
    format!("{noun}{}", either(zones))
}

fn with_noun(noun: &str, zones: &[ZoneName]) -> String {
    match zones {
        _ if !are_numbers(zones) => list(zones),
        [only] => format!("{noun} {only}"),
        _ => format!("{noun}s {}", list(zones)),
    }
}

pub(crate) fn are_numbers(zones: &[ZoneName]) -> bool {
    zones.first().is_some_and(ZoneName::is_number)
}

/// `1 zone`, `2 zones`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}
