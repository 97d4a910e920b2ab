//! The byte-order mark that editors on Windows put before UTF-8.

/// What follows the mark. A file that was saved twice may have two.
pub fn without_bom(mut text: &[u8]) -> &[u8] {
    while let Some(rest) = text.strip_prefix("\u{feff}".as_bytes()) {
        text = rest;
    }
    text
}
