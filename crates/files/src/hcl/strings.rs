//! Terraform's functions on text.

use std::rc::Rc;

use super::value::Stop::Unknown;
use super::value::{Kind, Outcome, Value};
use crate::limits::SOURCE_TEXT_BYTES;

pub(super) fn call(name: &str, arguments: &[Value]) -> Outcome {
    match (name, arguments) {
        ("format", [pattern, values @ ..]) => return format(&pattern.known_text()?, values),
        ("join", [separator, list]) => {
            let (separator, items) = (Value::from(separator.text()?), list.items()?.in_order()?);
            return concatenate(items.into_iter().flat_map(|it| [separator.clone(), it]).skip(1));
        }
        ("substr", [text, start, length]) => {
            let (text, start, length) = (ascii(text)?, start.number()?, length.number()?);
            let start = if start < 0 { start + text.len() as i64 } else { start };
            let rest = text.get(start.try_into().or(Err(Unknown))?..).ok_or(Unknown)?;
            return match length {
                -1 => Ok(rest.into()),
                1.. => Ok(rest.get(..length as usize).unwrap_or(rest).into()),
                _ => Err(Unknown),
            };
        }
        _ => {}
    }
    let texts = arguments.iter().map(ascii).collect::<Outcome<Vec<_>>>().or(Err(Unknown))?;
    Ok(match (name, &Vec::from_iter(texts.iter().map(|text| &**text))[..]) {
        ("endswith", [text, end]) => text.ends_with(end).into(),
        ("lower", [text]) => text.to_lowercase().as_str().into(),
        // Between slashes, it is a regular expression.
        ("replace", [text, old, new]) if !old.starts_with('/') => {
            text.replace(old, new).as_str().into()
        }
        ("split", [separator, text]) if !separator.is_empty() => {
            text.split(separator).map(Value::from).collect()
        }
        ("startswith", [text, start]) => text.starts_with(start).into(),
        ("strcontains", [text, part]) => text.contains(part).into(),
        ("trimprefix", [text, start]) => text.strip_prefix(start).unwrap_or(text).into(),
        ("trimspace", [text]) => text.trim().into(),
        ("trimsuffix", [text, end]) => text.strip_suffix(end).unwrap_or(text).into(),
        ("upper", [text]) => text.to_uppercase().as_str().into(),
        _ => return Err(Unknown),
    })
}

/// Terraform counts other text in grapheme clusters, and normalises it.
pub(super) fn ascii(value: &Value) -> Outcome<Rc<str>> {
    Some(value.known_text()?).filter(|text| text.is_ascii()).ok_or(Unknown)
}

/// An ID stays one if nothing is added to it, as in `join("", aws_vpc.main[*].id)`.
pub(super) fn concatenate(parts: impl Iterator<Item = Value>) -> Outcome {
    let parts = Vec::from_iter(parts.filter(|part| part.known_text().as_deref() != Ok("")));
    if let [only] = &parts[..] {
        return Ok(Value::from(only.text()?).or_from(only.origin.as_ref()));
    }
    let mut text = String::new();
    for part in parts {
        text += &part.known_text()?;
        if text.len() > SOURCE_TEXT_BYTES {
            return Err(Unknown);
        }
    }
    Ok(text.as_str().into())
}

fn format(pattern: &str, values: &[Value]) -> Outcome {
    let mut pieces = pattern.split('%');
    let mut parts = Vec::from_iter(pieces.next().map(Value::from));
    if pieces.clone().count() != values.len() {
        return Err(Unknown);
    }
    for (piece, value) in pieces.zip(values) {
        match (piece.split_at_checked(1), &value.kind) {
            (Some(("s" | "v", rest)), Kind::Text(_))
            | (Some(("s" | "d", rest)), Kind::Number(_)) => {
                parts.extend([value.clone(), rest.into()]);
            }
            _ => return Err(Unknown),
        }
    }
    concatenate(parts.into_iter())
}
