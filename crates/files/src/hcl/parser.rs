//! The parser, with the room that it needs and a way round what it wrongly refuses.

use std::borrow::Cow;

use hcl_edit::structure::Body;

/// Enough for the parser at its own limit of nesting.
const STACK: usize = 8 << 20;
/// Each that is joined costs one more parse of its text.
const JOINED_LINES: usize = 16;

/// Runs `work` on one stack that serves all its parsing, since a new stack is slow to set up.
pub(crate) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK, 2 * STACK, work)
}

/// The error is a line's number. The parser's own message quotes the line, so it is dropped.
pub(super) fn parse(original: &str) -> Result<Body, usize> {
    let (mut text, mut tries) = (Cow::Borrowed(original), 0..=JOINED_LINES);
    loop {
        let error = match with_stack(|| hcl_edit::parser::parse_body(&text)) {
            Ok(body) => return Ok(body),
            Err(error) => error.location().offset(),
        };
        let Some(end) = line_break_at(&text, error).filter(|_| tries.next().is_some()) else {
            return Err(original.bytes().take(error).filter(|&byte| byte == b'\n').count() + 1);
        };
        text.to_mut().replace_range(end..=end, " ");
    }
}

/// The parser refuses a line break inside a `for` in braces, as Cloud Posse's modules have. That
/// means the same as a space, unless it ends a comment.
fn line_break_at(text: &str, offset: usize) -> Option<usize> {
    let before = text.get(..offset)?.trim_end();
    let end = text[before.len()..].find(|letter| !matches!(letter, ' ' | '\t'))? + before.len();
    let line = before.rsplit('\n').next()?;
    (text[end..].starts_with('\n') && !line.contains('#') && !line.contains("//")).then_some(end)
}
