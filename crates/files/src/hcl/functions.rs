//! Terraform's functions on collections. One that is missing gives an unknown value.
//!
//! `try` must see what Terraform sees, so a function succeeds or fails only where that is sure.

use std::collections::BTreeMap;

use super::strings;
use super::types::unify;
use super::value::Stop::{Error, Unknown};
use super::value::{Items, Kind, Outcome, Value};

/// Terraform's own limit.
const LONGEST_RANGE: i64 = 1024;

/// About how many steps a call takes.
pub(super) fn cost(name: &str, arguments: &[Value]) -> usize {
    let sizes = arguments.iter().map(|argument| argument.size + 1);
    match name {
        "lookup" => 1,
        "length" if !arguments.iter().any(|argument| argument.is_loose) => 1,
        "contains" | "index" | "setintersection" | "setsubtract" => {
            sizes.fold(1, usize::saturating_mul)
        }
        _ => sizes.sum(),
    }
}

/// Unless it `is_tried`, the call is known not to fail.
pub(super) fn call(name: &str, arguments: &[Value], is_tried: bool) -> Outcome {
    // An empty list still has a type, which may not be the one that a function takes.
    let takes_any_list =
        ["coalescelist", "concat", "element", "flatten", "length", "lookup", "one"].contains(&name);
    let is_empty_list = |it: &Value| matches!(it.kind, Kind::List { .. }) && it.size == 0;
    if is_tried && !takes_any_list && arguments.iter().any(is_empty_list) {
        return Err(Unknown);
    }
    Ok(match (name, arguments) {
        ("alltrue" | "anytrue", [list]) => {
            let flags = list.items()?.values.iter().map(Value::flag).collect::<Outcome<Vec<_>>>();
            let flags = flags.or(Err(Unknown))?;
            if name == "anytrue" { flags.contains(&true) } else { !flags.contains(&false) }.into()
        }
        ("chunklist", [list, size]) => {
            let size =
                usize::try_from(size.number()?).ok().filter(|&size| size > 0).ok_or(Unknown)?;
            let Kind::List { is_set: false, .. } = list.kind else { return Err(Unknown) };
            let items = of_one_type(list)?.in_order()?;
            items.chunks(size).map(|chunk| chunk.iter().cloned().collect::<Value>()).collect()
        }
        ("coalesce", [_, ..]) => {
            let is_given = |it: &Value| !it.is_null() && it.known_text().as_deref() != Ok("");
            // A map that cannot be given the others' type is passed over.
            if arguments.iter().filter(|it| matches!(it.kind, Kind::Map(_)) && it.size > 0).count()
                > 1
            {
                return Err(Unknown);
            }
            unify(arguments.to_vec()).into_iter().find(is_given).ok_or(Error)?
        }
        ("coalescelist", [_, ..]) => {
            let is_list =
                |it: &Value| matches!(it.kind, Kind::List { .. }) && it.sequence().is_ok();
            if !arguments.iter().all(is_list) {
                return Err(Unknown);
            }
            // With lists of several types, the one that is taken keeps its own.
            arguments.iter().find(|list| list.size > 0).ok_or(Error)?.clone()
        }
        ("compact", [list]) => {
            let mut items = list.items()?;
            items.values.retain(|it| !it.is_null() && it.known_text().as_deref() != Ok(""));
            items.map(as_text)?.into()
        }
        ("concat", [_, ..]) => {
            let items = joined(arguments.iter().map(Value::sequence))?;
            // Lists are given one type, and tuples are not.
            items
                .map(|it| Ok(if matches!(it.kind, Kind::Text(_)) { it } else { it.loosened() }))?
                .into()
        }
        ("contains", [list, value]) if !value.is_null() => contains(&list.items()?, value)?.into(),
        ("distinct", [list]) => of_one_type(list)?.distinct()?.into(),
        ("element", [list, index]) => {
            let (items, index) = (list.sequence()?.in_order()?, index.number()?);
            // Only later releases count from the end.
            let index = usize::try_from(index).or(Err(Unknown))?;
            items[index.checked_rem(items.len()).ok_or(Error)?].clone()
        }
        ("flatten", [list]) => flatten(list)?.into(),
        ("index", [list, value]) => {
            for (index, item) in (0..).zip(list.sequence()?.in_order()?) {
                if item.equals(value)? && !value.is_null() {
                    return Ok(Value::from(index));
                }
            }
            return Err(Unknown);
        }
        ("keys" | "values", [map @ Value { kind: Kind::Map(_), .. }]) => {
            let (keys, items) = map.entries()?;
            if name == "keys" { Items { values: keys, ..items } } else { items }.into()
        }
        ("length", [value]) => match &value.kind {
            Kind::Map(entries) => count(entries.len()),
            Kind::List { items, .. } if !value.is_loose => count(items.len()),
            Kind::List { .. } => count(value.items()?.values.len()),
            Kind::Null => return Err(Error),
            Kind::Text(_) => count(strings::ascii(value)?.len()),
            _ => return Err(Unknown),
        },
        ("lookup", [map @ Value { kind: Kind::Map(entries), .. }, key, default @ ..]) => {
            // A map converts the default to its members' type, or fails. An object does neither.
            match (map.entry(entries, &key.text()?)?, default) {
                (found, []) => found.ok_or(Error)?,
                (Some(found), [default]) if default.is_null() || !is_tried => found,
                (None, [default]) if !default.is_convertible() => default.clone().loosened(),
                _ => return Err(Unknown),
            }
        }
        ("max" | "min", [_, ..]) => {
            let numbers = arguments.iter().map(Value::number).collect::<Outcome<Vec<_>>>()?;
            let best = if name == "max" { numbers.iter().max() } else { numbers.iter().min() };
            (*best.ok_or(Error)?).into()
        }
        ("merge", _) => {
            let mut merged = BTreeMap::new();
            for map in arguments.iter().filter(|map| !map.is_null()) {
                let Kind::Map(entries) = &map.kind else { return Err(Unknown) };
                merged.extend(entries.iter().map(|(key, value)| (key.clone(), map.member(value))));
            }
            // Of nulls alone, the result depends on their types.
            if merged.is_empty() && arguments.iter().any(Value::is_null) {
                return Err(Unknown);
            }
            merged.into_iter().collect()
        }
        ("one", [list]) => match &list.items()?.values[..] {
            [] => Value::new(Kind::Null).loosened(),
            [only] => only.clone(),
            _ => return Err(Error),
        },
        ("range", [end]) => range(0, end.number()?)?,
        ("range", [start, end]) => range(start.number()?, end.number()?)?,
        ("reverse", [list]) => {
            let mut items = list.items()?;
            items.values.reverse();
            items.into()
        }
        ("setintersection" | "setsubtract", [one, other]) => {
            let (mut kept, other) = (texts(one)?, texts(other)?);
            let found =
                kept.values.iter().map(|it| contains(&other, it)).collect::<Outcome<Vec<_>>>()?;
            let mut found = found.into_iter();
            kept.values.retain(|_| found.next() == Some(name == "setintersection"));
            kept.into_set()?
        }
        ("setunion", [_, ..]) => joined(arguments.iter().map(texts))?.into_set()?,
        ("slice", [list, start, end]) => {
            let [start, end] = [start, end].map(|at| usize::try_from(at.number()?).or(Err(Error)));
            let items = list.sequence()?.in_order()?;
            items.get(start?..end?).ok_or(Error)?.iter().cloned().collect()
        }
        ("sort", [list]) => {
            let mut values = list.items()?.map(as_text)?.values;
            values.sort_by_cached_key(|value| value.text().ok());
            Items { is_ordered: values.iter().all(|it| it.known_text().is_ok()), values }.into()
        }
        ("tobool" | "tolist" | "tomap" | "tonumber" | "toset" | "tostring", [null])
            if null.is_null() =>
        {
            null.clone().loosened()
        }
        ("tobool", [value]) => value.flag()?.into(),
        ("tolist", [list]) => of_one_type(list)?.into(),
        ("tomap", [map @ Value { kind: Kind::Map(entries), .. }]) => {
            let members = unify(map.entries()?.1.values);
            let is_loose = members.iter().any(Value::is_in_doubt);
            let map: Value = entries.keys().cloned().zip(members).collect();
            if is_loose { map.loosened() } else { map }
        }
        ("tonumber", [value]) => value.number()?.into(),
        ("toset", [list]) => of_one_type(list)?.into_set()?,
        ("tostring", [value]) => as_text(value.clone())?,
        ("zipmap", [keys, values]) => {
            let keys = keys.items()?.map(as_text).or(Err(Unknown))?.in_order()?;
            let values = values.sequence()?.in_order()?;
            if keys.len() != values.len() {
                return Err(Error);
            }
            keys.iter()
                .zip(values)
                .map(|(key, value)| Ok((key.text()?, value)))
                .collect::<Outcome>()?
        }
        _ => strings::call(name, arguments)?,
    })
}

fn count(count: usize) -> Value {
    (count as i64).into()
}

fn as_text(value: Value) -> Outcome {
    Ok(Value::from(value.text()?).or_from(value.origin.as_ref()))
}

fn of_one_type(list: &Value) -> Outcome<Items> {
    list.items().map(|items| Items { values: unify(items.values), ..items })
}

/// The items of a list that has nothing but text, so that no conversion can change them.
fn texts(list: &Value) -> Outcome<Items> {
    list.items()?.map(|it| if matches!(it.kind, Kind::Text(_)) { Ok(it) } else { Err(Unknown) })
}

fn joined(mut lists: impl Iterator<Item = Outcome<Items>>) -> Outcome<Items> {
    lists.try_fold(Items { values: Vec::new(), is_ordered: true }, |mut all, list| {
        let list = list?;
        all.is_ordered &= list.is_ordered;
        all.values.extend(list.values);
        Ok(all)
    })
}

fn flatten(list: &Value) -> Outcome<Items> {
    let Items { values, is_ordered } = list.items()?;
    let flat = joined(values.into_iter().map(|item| match item.kind {
        Kind::List { .. } => flatten(&item),
        // A null list fails, and any other null is kept.
        Kind::Unknown | Kind::Null => Err(Unknown),
        _ => Ok(Items { values: vec![item], is_ordered: true }),
    }))?;
    Ok(Items { is_ordered: is_ordered && flat.is_ordered, ..flat })
}

fn contains(items: &Items, value: &Value) -> Outcome<bool> {
    let answers = Vec::from_iter(items.values.iter().map(|item| item.equals(value)));
    if answers.contains(&Ok(true)) {
        Ok(true)
    } else {
        answers.into_iter().try_fold(false, |_, it| it)
    }
}

fn range(start: i64, end: i64) -> Outcome {
    let is_plain = end.checked_sub(start).is_some_and(|count| (0..=LONGEST_RANGE).contains(&count));
    is_plain.then(|| (start..end).map(Value::from).collect()).ok_or(Unknown)
}
