//! Values of which a part, the order or the exact type may be unknown.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value as Json;

use super::text_file::Origin;
use crate::limits::{SOURCE_TEXT_BYTES, SOURCE_VALUE_DEPTH, SOURCE_VALUES};

/// Lists that need each item compared with each other are this long at most.
const COMPARED_ITEMS: usize = 256;

pub(crate) type Outcome<T = Value> = Result<T, Stop>;

/// Why there is no value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stop {
    /// It may be any value, or an error.
    Unknown,
    /// Terraform is sure to fail here, so `try` goes on to its next argument.
    Error,
}

/// An instance of a module or a resource, whose members are worked out when they are asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Handle(pub(super) usize);

#[derive(Debug, Clone, Default)]
pub(crate) struct Value {
    pub(crate) kind: Kind,
    /// Terraform may have converted it and its members: a list to a set, a number or a flag to
    /// text or back, a null to one of some type.
    pub(super) is_loose: bool,
    has_loose_items: bool,
    /// Where the user's own files gave it.
    pub(crate) origin: Option<Origin>,
    /// Members are shared, so a few lines can describe a value too large to walk.
    pub(super) size: usize,
    depth: usize,
}

#[derive(Debug, Clone, Default)]
pub(crate) enum Kind {
    #[default]
    Unknown,
    Null,
    Flag(bool),
    /// Terraform's fractions are far more precise than a float, so they are unknown.
    Number(i64),
    Text(Text),
    /// A list, a tuple or a set.
    List {
        items: Rc<[Value]>,
        is_set: bool,
        is_ordered: bool,
    },
    /// A map or an object.
    Map(Rc<BTreeMap<Text, Value>>),
    Instance(Handle),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Text {
    Known(Rc<str>),
    /// What a new resource will be called. It is not empty, and no other of its `kind` has it.
    Id {
        of: Handle,
        kind: Rc<str>,
        attribute: &'static str,
    },
}

/// The members of a list, in their order if that is known.
pub(crate) struct Items {
    pub(crate) values: Vec<Value>,
    pub(crate) is_ordered: bool,
}

impl Value {
    /// The text that stands for an unknown value in JSON.
    pub(crate) const UNKNOWN: &str = "\0";

    pub(super) fn new(kind: Kind) -> Self {
        let around = |(size, depth): (usize, usize), inner: &Self| {
            (size + inner.size + 1, depth.max(inner.depth + 1))
        };
        let (size, depth) = match &kind {
            Kind::Text(Text::Known(text)) if text.len() > SOURCE_TEXT_BYTES => (usize::MAX, 0),
            Kind::List { items, .. } => items.iter().fold((0, 0), around),
            Kind::Map(entries) => entries.values().fold((0, 0), around),
            _ => (0, 0),
        };
        let has_loose_items =
            matches!(&kind, Kind::List { items, .. } if items.iter().any(Self::is_in_doubt));
        match size > SOURCE_VALUES || depth > SOURCE_VALUE_DEPTH {
            true => Self::default(),
            false => Self { kind, has_loose_items, size, depth, ..Self::default() },
        }
    }

    /// JSON has lists for sets, and does not tell the type of a null. So unless it `is_as_written`,
    /// those are loose.
    pub(crate) fn from_json(json: &Json, is_as_written: bool) -> Self {
        let inner = |json| Self::from_json(json, is_as_written);
        let value: Self = match json {
            Json::Null => Self::new(Kind::Null),
            Json::Bool(flag) => (*flag).into(),
            Json::Number(number) => number.as_i64().map(Self::from).unwrap_or_default(),
            Json::String(text) if text == Self::UNKNOWN => Self::default(),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => items.iter().map(inner).collect(),
            Json::Object(map) => {
                map.iter().map(|(key, it)| (key.as_str().into(), inner(it))).collect()
            }
        };
        Self { is_loose: !is_as_written && (json.is_null() || json.is_array()), ..value }
    }

    /// Unset unless all of it is known.
    pub(crate) fn to_json(&self) -> Option<Json> {
        Some(match &self.kind {
            Kind::Null => Json::Null,
            Kind::Flag(flag) => (*flag).into(),
            Kind::Number(number) => (*number).into(),
            Kind::Text(text) => text.known().ok()?.into(),
            Kind::List { items, .. } => items.iter().map(Self::to_json).collect::<Option<_>>()?,
            Kind::Map(entries) => (entries.iter())
                .map(|(key, value)| Some((key.known().ok()?, value.to_json()?)))
                .collect::<Option<_>>()?,
            Kind::Unknown | Kind::Instance(_) => return None,
        })
    }

    pub(crate) fn known(self) -> Outcome {
        if matches!(self.kind, Kind::Unknown) { Err(Stop::Unknown) } else { Ok(self) }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    pub(super) fn is_primitive(&self) -> bool {
        matches!(self.kind, Kind::Flag(_) | Kind::Number(_) | Kind::Text(_))
    }

    /// Whether it is text that could become a number or a flag.
    pub(super) fn is_convertible(&self) -> bool {
        matches!(self.kind, Kind::Text(_)) && (self.number().is_ok() || self.flag().is_ok())
    }

    /// How many members it has itself.
    pub(super) fn width(&self) -> usize {
        match &self.kind {
            Kind::List { items, .. } => items.len(),
            Kind::Map(entries) => entries.len(),
            _ => 0,
        }
    }

    pub(super) fn loosened(self) -> Self {
        Self { is_loose: true, ..self }
    }

    /// Whether a conversion that Terraform may have refused led to it, or to one of its items.
    pub(super) fn is_in_doubt(&self) -> bool {
        self.is_loose || self.has_loose_items
    }

    /// Gives it this origin, unless it has one.
    pub(super) fn or_from(self, origin: Option<&Origin>) -> Self {
        Self { origin: self.origin.or_else(|| origin.cloned()), ..self }
    }

    /// One of its members, as it is once it is taken out.
    pub(super) fn member(&self, inner: &Self) -> Self {
        let is_loose = inner.is_loose || self.is_loose;
        Self { is_loose, ..inner.clone() }.or_from(self.origin.as_ref())
    }

    /// What Terraform says to a value of another type than is needed.
    pub(super) fn mistyped<T>(&self) -> Outcome<T> {
        Err(if matches!(self.kind, Kind::Unknown) { Stop::Unknown } else { Stop::Error })
    }

    pub(crate) fn text(&self) -> Outcome<Text> {
        match &self.kind {
            Kind::Text(text) => Ok(text.clone()),
            Kind::Flag(flag) => Ok(flag.to_string().as_str().into()),
            Kind::Number(number) => Ok(number.to_string().as_str().into()),
            _ => self.mistyped(),
        }
    }

    pub(crate) fn known_text(&self) -> Outcome<Rc<str>> {
        if let Text::Known(text) = self.text()? { Ok(text) } else { Err(Stop::Unknown) }
    }

    pub(super) fn number(&self) -> Outcome<i64> {
        match &self.kind {
            Kind::Number(number) => Ok(*number),
            // Terraform keeps the sign of a zero.
            Kind::Text(Text::Known(text)) if text.starts_with("-0") => Err(Stop::Unknown),
            Kind::Text(text) => text.known()?.parse().or(Err(Stop::Unknown)),
            _ => self.mistyped(),
        }
    }

    pub(crate) fn flag(&self) -> Outcome<bool> {
        match &self.kind {
            Kind::Flag(flag) => Ok(*flag),
            Kind::Text(text) => text.known()?.parse().or(Err(Stop::Unknown)),
            Kind::Number(_) if self.is_loose => Err(Stop::Unknown),
            _ => self.mistyped(),
        }
    }

    /// The members of a list or a set.
    pub(crate) fn items(&self) -> Outcome<Items> {
        let mut items = self.members()?;
        // As a set it would be sorted, and have each item once.
        let is_sorted = |one: &Self, other: &Self| is_before(one, other) && !one.is_convertible();
        if self.is_loose && !items.values.is_sorted_by(is_sorted) {
            let count = items.values.len();
            items = items.distinct()?;
            items.is_ordered = false;
            return (items.values.len() == count).then_some(items).ok_or(Stop::Unknown);
        }
        Ok(items)
    }

    /// The same, for what fails on a set. A loose list is then none, or the plan would have failed.
    pub(super) fn sequence(&self) -> Outcome<Items> {
        match self.kind {
            Kind::List { is_set: true, .. } if !self.is_loose => Err(Stop::Error),
            _ => self.members(),
        }
    }

    /// The same, where it does not matter whether they are in order, or each there once.
    pub(crate) fn members(&self) -> Outcome<Items> {
        let Kind::List { items, is_ordered, .. } = &self.kind else { return self.mistyped() };
        let values = items.iter().map(|item| self.member(item)).collect();
        Ok(Items { values, is_ordered: *is_ordered })
    }

    /// The keys and the members of a collection, as `for` takes them.
    pub(super) fn entries(&self) -> Outcome<(Vec<Self>, Items)> {
        if let Kind::Map(entries) = &self.kind {
            let values = entries.values().map(|value| self.member(value)).collect();
            let keys = entries.keys().map(|key| self.member(&key.clone().into())).collect();
            let is_ordered = entries.len() < 2 || entries.keys().all(|key| key.known().is_ok());
            return Ok((keys, Items { values, is_ordered }));
        }
        if let Kind::Instance(_) = self.kind {
            return Err(Stop::Unknown);
        }
        let items = self.items()?;
        let key = |(index, item): (i64, &Self)| match self.kind {
            _ if self.is_loose => Self::default(),
            Kind::List { is_set: true, .. } => item.clone(),
            _ if items.is_ordered => index.into(),
            _ => Self::default(),
        };
        Ok(((0..).zip(&items.values).map(key).collect(), items))
    }

    /// `self[key]`, for a list or a map.
    pub(super) fn at(&self, key: &Self) -> Outcome {
        let member = match &self.kind {
            Kind::List { is_set: true, .. } if !self.is_loose => None,
            Kind::List { is_ordered: false, .. } | Kind::Instance(_) => return Err(Stop::Unknown),
            Kind::List { items, .. } => {
                items.get(key.number()?.try_into().or(Err(Stop::Error))?..).and_then(<[_]>::first)
            }
            Kind::Map(entries) => {
                return self.entry(entries, &key.text()?)?.ok_or(Stop::Error)?.known();
            }
            _ => return self.mistyped(),
        };
        self.member(member.ok_or(Stop::Error)?).known()
    }

    /// Unset if the map surely lacks the key.
    pub(super) fn entry(
        &self,
        entries: &BTreeMap<Text, Self>,
        key: &Text,
    ) -> Outcome<Option<Self>> {
        // IDs sort last.
        let is_known =
            || entries.keys().next_back().into_iter().chain([key]).all(|it| it.known().is_ok());
        match entries.get(key) {
            None if !is_known() => Err(Stop::Unknown),
            found => Ok(found.map(|found| self.member(found))),
        }
    }

    /// Whether two values would be equal if they had one type. Unset if that is unknown.
    pub(crate) fn looks_like(&self, other: &Self) -> Option<bool> {
        let all = |pairs: &mut dyn Iterator<Item = (&Self, &Self)>| {
            let answers = Vec::from_iter(pairs.map(|(one, other)| one.looks_like(other)));
            if answers.contains(&Some(false)) {
                Some(false)
            } else {
                answers.into_iter().try_fold(true, |_, it| it)
            }
        };
        match (&self.kind, &other.kind) {
            (Kind::Unknown, _) | (_, Kind::Unknown) => None,
            (Kind::Null, _) | (_, Kind::Null) => Some(self.is_null() && other.is_null()),
            (Kind::Instance(one), Kind::Instance(other)) => Some(one == other),
            (Kind::Instance(_), _) | (_, Kind::Instance(_)) => None,
            (Kind::List { .. }, Kind::List { .. }) => {
                let (one, other) = (self.items().ok()?, other.items().ok()?);
                match one.values.len() == other.values.len() {
                    true if one.is_ordered && other.is_ordered => {
                        all(&mut one.values.iter().zip(&other.values))
                    }
                    is_as_long => (!is_as_long).then_some(false),
                }
            }
            (Kind::Map(one), Kind::Map(others)) if one.keys().eq(others.keys()) => {
                let (one, other) = (self.entries().ok()?.1.values, other.entries().ok()?.1.values);
                all(&mut one.iter().zip(&other))
            }
            (Kind::Map(one), Kind::Map(other)) => {
                one.keys().chain(other.keys()).all(|key| key.known().is_ok()).then_some(false)
            }
            _ => self.text().ok().zip(other.text().ok()).map_or(Some(false), |(a, b)| a.equals(&b)),
        }
    }

    /// `==`. A tuple never equals a list, and they are not told apart here.
    pub(super) fn equals(&self, other: &Self) -> Outcome<bool> {
        let is_typed = |it: &Self| {
            (matches!(it.kind, Kind::Null | Kind::Text(_)) && !it.is_convertible())
                || (it.is_primitive() && !it.is_loose)
        };
        match self.looks_like(other) {
            Some(false) => Ok(false),
            Some(true) if is_typed(self) && is_typed(other) => {
                Ok(std::mem::discriminant(&self.kind) == std::mem::discriminant(&other.kind))
            }
            _ => Err(Stop::Unknown),
        }
    }
}

/// Whether a set is sure to have these two in this order.
fn is_before(one: &Value, other: &Value) -> bool {
    match (&one.kind, &other.kind) {
        (Kind::Text(Text::Known(one)), Kind::Text(Text::Known(other))) => one < other,
        _ => false,
    }
}

impl Text {
    pub(crate) fn known(&self) -> Outcome<&str> {
        if let Self::Known(text) = self { Ok(text) } else { Err(Stop::Unknown) }
    }

    fn equals(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            _ if self == other => Some(true),
            (Self::Known(_), Self::Known(_)) => Some(false),
            (Self::Known(text), _) | (_, Self::Known(text)) => text.is_empty().then_some(false),
            (Self::Id { kind, attribute, .. }, Self::Id { kind: its, attribute: other, .. }) => {
                (kind == its && [*attribute, *other] == ["id"; 2]).then_some(false)
            }
        }
    }
}

impl Items {
    pub(super) fn map(self, change: impl FnMut(Value) -> Outcome) -> Outcome<Self> {
        Ok(Self { values: self.values.into_iter().map(change).collect::<Outcome<_>>()?, ..self })
    }

    /// For what depends on their order.
    pub(super) fn in_order(self) -> Outcome<Vec<Value>> {
        (self.is_ordered || self.values.len() < 2).then_some(self.values).ok_or(Stop::Unknown)
    }

    /// The first of each that are alike. A new ID is taken to differ from all text that is known.
    pub(super) fn distinct(mut self) -> Outcome<Self> {
        if let Ok(texts) = self.values.iter().map(Value::text).collect::<Outcome<Vec<_>>>() {
            let (mut seen, mut texts) = (std::collections::BTreeSet::new(), texts.into_iter());
            self.values.retain(|_| seen.insert(texts.next()));
            return Ok(self);
        }
        let differs = |at: usize| {
            self.values[..at].iter().all(|it| it.looks_like(&self.values[at]) == Some(false))
        };
        let count = self.values.len();
        (count <= COMPARED_ITEMS && (0..count).all(differs)).then_some(self).ok_or(Stop::Unknown)
    }

    /// Items of one type, as a set.
    pub(super) fn into_set(self) -> Outcome {
        let mut values = self.distinct()?.values;
        let number = |it: &Value| match it.kind {
            Kind::Number(number) if !it.is_loose => Some(number),
            _ => None,
        };
        values.sort_by_cached_key(|value| (number(value), value.text().ok()));
        let is_ordered =
            values.is_sorted_by(is_before) || values.iter().all(|it| number(it).is_some());
        Ok(Value::new(Kind::List { items: values.into(), is_set: true, is_ordered }))
    }
}

impl From<Items> for Value {
    fn from(Items { values, is_ordered }: Items) -> Self {
        let is_ordered = is_ordered || values.len() < 2;
        Self::new(Kind::List { items: values.into(), is_set: false, is_ordered })
    }
}

impl FromIterator<Self> for Value {
    fn from_iter<I: IntoIterator<Item = Self>>(values: I) -> Self {
        Items { values: Vec::from_iter(values), is_ordered: true }.into()
    }
}

impl FromIterator<(Text, Self)> for Value {
    fn from_iter<I: IntoIterator<Item = (Text, Self)>>(entries: I) -> Self {
        Self::new(Kind::Map(Rc::new(BTreeMap::from_iter(entries))))
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::new(Kind::Flag(flag))
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::new(Kind::Number(number))
    }
}

impl From<Text> for Value {
    fn from(text: Text) -> Self {
        Self::new(Kind::Text(text))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Text::from(text).into()
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::Known(text.into())
    }
}
