//! Names may hold characters that reorder or hide the text around them, so output spells those out.

use std::borrow::Cow;
use std::fmt::{Display, Write};

use icu_properties::CodePointSetData;
use icu_properties::props::DefaultIgnorableCodePoint;

/// Paths are for finding a place, and an input must not be able to make them long.
const KEY_SHOWN: usize = 80;

/// A key of the user's own, as a step in a field's path.
pub(crate) fn shown_key(key: &str) -> impl Display {
    key[..key.floor_char_boundary(KEY_SHOWN)].escape_debug()
}

/// The text with each bidirectional, zero-width or control character as `\u202e`. Tabs and line
/// feeds stay. The escapes are JSON's, so a JSON document keeps its meaning.
pub(crate) fn escaped(text: &str) -> Cow<'_, str> {
    if !text.contains(is_invisible) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if !is_invisible(letter) {
            shown.push(letter);
            continue;
        }
        for unit in letter.encode_utf16(&mut [0; 2]) {
            // Writing to a String cannot fail.
            let _ = write!(shown, "\\u{unit:04x}");
        }
    }
    Cow::Owned(shown)
}

fn is_invisible(letter: char) -> bool {
    match letter {
        ' '..='~' | '\n' | '\t' => false,
        // The separators of lines and of paragraphs.
        '\u{2028}' | '\u{2029}' => true,
        _ => {
            letter.is_control()
                || CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(letter)
        }
    }
}
