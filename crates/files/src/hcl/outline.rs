//! Finds a file's outermost blocks without parsing them. Of a large module, few are ever needed.

use std::ops::Range;

/// Each block's type and labels, and its place. Unset for text that only the parser can judge.
pub(super) fn blocks(text: &str) -> Option<Vec<(Vec<&str>, Range<usize>)>> {
    let (mut blocks, mut header, mut start) = (Vec::new(), Vec::new(), 0);
    // The braces and quotes that are open.
    let (mut open, mut at) = (Vec::new(), 0);
    while let Some(&byte) = text.as_bytes().get(at) {
        at += match (open.last(), &text.as_bytes()[at..]) {
            (Some(b'"'), [b'\\', ..]) => 2,
            (Some(b'"'), [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..]) => 3,
            (Some(b'"'), [b'$' | b'%', b'{', ..]) => {
                open.push(b'{');
                2
            }
            (Some(b'"'), [b'"', ..]) | (Some(b'{'), [b'}', ..]) => {
                open.pop();
                if open.is_empty() {
                    blocks.push((std::mem::take(&mut header), start..at + 1));
                    start = at + 1;
                }
                1
            }
            (Some(b'"'), _) => 1,
            (_, [b'#', ..] | [b'/', b'/', ..]) => text[at..].find('\n').unwrap_or(text.len()),
            (_, [b'/', b'*', ..]) => text[at + 2..].find("*/")? + 4,
            (_, [b'{', ..]) | (Some(_), [b'"', ..]) => {
                open.push(byte);
                1
            }
            (Some(_), [b'<', b'<', ..]) => heredoc_length(&text[at..])?,
            (Some(_), _) | (None, [b' ' | b'\t' | b'\n' | b'"', ..]) => 1,
            (None, _) => {
                let length =
                    text[at..].find(|it: char| !it.is_alphanumeric() && !"_-".contains(it));
                let word = &text[at..at + length.filter(|&length| length > 0)?];
                header.push(word);
                word.len()
            }
        };
    }
    (open.is_empty() && header.is_empty()).then_some(blocks)
}

/// Unset if it has another inside, whose end may look like its own.
fn heredoc_length(text: &str) -> Option<usize> {
    let mut lines = text.split_inclusive('\n');
    let first = lines.next()?;
    let (marker, mut length) = (first.trim_start_matches(['<', '-']).trim_end(), first.len());
    for line in lines.take_while(|line| !line.contains("<<")) {
        length += line.len();
        if line.trim() == marker {
            return Some(length);
        }
    }
    None
}
