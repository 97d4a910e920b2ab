//! Conversions: to the type that a variable declares, and to one that several values share.

use std::mem::discriminant;

use hcl_edit::expr::{Expression, ObjectKey};

use super::value::{Items, Kind, Outcome, Stop, Text, Value};

/// The values, once Terraform has given them one type. Where that type is in doubt they are loose.
pub(super) fn unify(values: Vec<Value>) -> Vec<Value> {
    let typed = Vec::from_iter(values.iter().filter(|value| value.is_loose || !value.is_null()));
    let is_text = |value: &&Value| matches!(value.kind, Kind::Text(_));
    let is_alike =
        typed.windows(2).all(|two| discriminant(&two[0].kind) == discriminant(&two[1].kind));
    let are_all = |test: fn(&Value) -> bool| typed.iter().all(|it| !it.is_loose && test(it));
    let convert: fn(Value) -> Value =
        if typed.iter().all(|it| it.is_primitive()) && typed.iter().any(is_text) {
            |value| as_type(value.text().map(Value::from), &value)
        } else if is_alike && are_all(Value::is_primitive) {
            |value| value
        } else if are_all(|value| matches!(value.kind, Kind::List { is_set: false, .. })) {
            |list| {
                as_type(
                    list.items().and_then(|all| all.map(|it| Ok(it.loosened()))).map(Value::from),
                    &list,
                )
            }
        } else {
            Value::loosened
        };
    let convert = |value: Value| if value.is_null() { value.loosened() } else { convert(value) };
    values.into_iter().map(convert).collect()
}

/// What `original` was converted to. It is still written where it was.
fn as_type(converted: Outcome, original: &Value) -> Value {
    converted.unwrap_or_default().or_from(original.origin.as_ref())
}

/// Converts values to the types of variables.
pub(super) struct Converter<'a> {
    /// Evaluates the default of an `optional()`.
    constant: &'a dyn Fn(&Expression) -> Outcome,
    /// How often `any` was met. A collection's members must then be given one type.
    met_any: usize,
}

impl<'a> Converter<'a> {
    pub(super) fn new(constant: &'a dyn Fn(&Expression) -> Outcome) -> Self {
        Self { constant, met_any: 0 }
    }

    pub(super) fn convert(&mut self, value: &Value, declared: &Expression) -> Value {
        as_type(self.try_convert(value, declared), value)
    }

    fn try_convert(&mut self, value: &Value, declared: &Expression) -> Outcome {
        let (name, inner) = match declared {
            Expression::Variable(name) => (name.as_str(), None),
            Expression::FuncCall(call) => (call.name.name.as_str(), call.args.get(0)),
            Expression::Parenthesis(inner) => return self.try_convert(value, inner.inner()),
            _ => return Err(Stop::Unknown),
        };
        match (name, inner) {
            ("any", _) => {
                self.met_any += 1;
                Ok(value.clone())
            }
            _ if value.is_null() => Ok(value.clone().loosened()),
            ("string", _) => Ok(value.text()?.into()),
            ("number", _) => Ok(value.number()?.into()),
            ("bool", _) => Ok(value.flag()?.into()),
            ("list", _) => Ok(self.members(value.items()?, inner).into()),
            ("set", _) => self.members(value.items()?, inner).into_set(),
            ("map", _) => {
                let (keys, members) = value.entries()?;
                let entries = keys.iter().zip(self.members(members, inner).values);
                entries.map(|(key, member)| Ok((key.text()?, member))).collect()
            }
            ("object", Some(Expression::Object(fields))) => {
                fields.iter().map(|(key, field)| self.field(value, key, field.expr())).collect()
            }
            _ => Err(Stop::Unknown),
        }
    }

    /// `list` and `map` alone have members of any type.
    fn members(&mut self, mut items: Items, declared: Option<&Expression>) -> Items {
        let before = self.met_any;
        match declared {
            Some(declared) => {
                items.values.iter_mut().for_each(|it| *it = self.convert(it, declared))
            }
            None => self.met_any += 1,
        }
        if self.met_any > before {
            items.values = unify(items.values);
        }
        items
    }

    fn field(
        &mut self,
        object: &Value,
        key: &ObjectKey,
        declared: &Expression,
    ) -> Outcome<(Text, Value)> {
        let (Kind::Map(entries), Some(name)) = (&object.kind, key.as_ident()) else {
            return Err(Stop::Unknown);
        };
        let optional = declared.as_func_call().filter(|call| call.name.name.as_str() == "optional");
        let [inner, default] = [0, 1].map(|at| optional.and_then(|call| call.args.get(at)));
        let name = name.as_str().into();
        let value = match (object.entry(entries, &name)?, default) {
            (Some(given), _) if !given.is_null() => given,
            (_, Some(default)) => (self.constant)(default).unwrap_or_default(),
            (given, None) => given.unwrap_or_else(|| Value::new(Kind::Null)),
        };
        Ok((name, self.convert(&value, inner.unwrap_or(declared))))
    }
}
