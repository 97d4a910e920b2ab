//! How near two spellings are.

/// The edits that turn one text into the other, in any letter case, if they are at most `most`.
/// An edit adds, drops or changes a letter, or swaps two neighbours.
pub fn edit_distance(one: &str, other: &str, most: usize) -> Option<usize> {
    // Nearly every pair fails one of these tests, which are much cheaper than the distance.
    let may_be_near = one.len().abs_diff(other.len()) <= most
        && lacking_letters(one, other).max(lacking_letters(other, one)) <= most;
    let distance = || strsim::osa_distance(&one.to_ascii_lowercase(), &other.to_ascii_lowercase());
    may_be_near.then(distance).filter(|&edits| edits <= most)
}

/// How many of the letters of `one` are not in `other`. Each of those takes an edit.
fn lacking_letters(one: &str, other: &str) -> usize {
    let set = |text: &str| text.bytes().fold(0_u32, |set, byte| set | 1 << (byte % 32));
    (set(one) & !set(other)).count_ones() as usize
}
