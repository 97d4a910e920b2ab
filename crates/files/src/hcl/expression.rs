//! Evaluates one expression.

use std::cell::Cell;
use std::collections::BTreeMap;

use hcl_edit::expr::{
    BinaryOp, BinaryOperator, Conditional, Expression, ForExpr, FuncCall, ObjectKey, Traversal,
    TraversalOperator as Step, UnaryOperator,
};
use hcl_edit::template::{Element, Strip};
use hcl_edit::{Decorated, Span as _};

use super::text_file::Origin;
use super::types::unify;
use super::value::Stop::{Error, Unknown};
use super::value::{Handle, Items, Kind, Outcome, Text, Value};
use super::{functions, strings};
use crate::limits::SOURCE_DEPTH;

/// What the names in an expression stand for.
pub(super) trait Scope {
    /// The value of `var.name`, `aws_vpc.main`, `data.aws_vpc.main` and the like.
    fn reference(&self, names: &[&str]) -> Outcome;
    /// An attribute of a resource, or an output of a module.
    fn member(&self, instance: Handle, name: &str) -> Outcome;
    /// Unset unless the expression is in one of the user's own files.
    fn origin(&self, offset: usize) -> Option<Origin>;
    fn budget(&self) -> &Budget;
}

/// How much more may be evaluated. Past it, everything is unknown.
pub(crate) struct Budget {
    steps: Cell<usize>,
    depth: Cell<usize>,
    is_exceeded: Cell<bool>,
}

impl Budget {
    pub(super) fn new(steps: usize) -> Self {
        Self { steps: steps.into(), depth: 0.into(), is_exceeded: false.into() }
    }

    pub(crate) fn is_exceeded(&self) -> bool {
        self.is_exceeded.get()
    }

    pub(super) fn spend(&self, steps: usize) -> Outcome<()> {
        self.steps.update(|left| left.saturating_sub(steps));
        let is_within = self.steps.get() > 0 && self.depth.get() <= SOURCE_DEPTH;
        self.is_exceeded.update(|was| was || !is_within);
        is_within.then_some(()).ok_or(Unknown)
    }

    pub(super) fn deeper(&self, work: impl FnOnce() -> Outcome) -> Outcome {
        self.depth.update(|depth| depth + 1);
        let outcome = self.spend(1).and_then(|()| stacker::maybe_grow(1 << 18, 1 << 21, work));
        self.depth.update(|depth| depth - 1);
        outcome
    }
}

/// A variable of a `for`, inside those around it.
struct Binding<'a> {
    name: Option<&'a str>,
    value: &'a Value,
    outer: Option<&'a Self>,
}

#[derive(Clone, Copy)]
struct Context<'a> {
    scope: &'a dyn Scope,
    bound: Option<&'a Binding<'a>>,
    /// Elsewhere an expression cannot fail, or there would be no plan. Within `try` or `can` it can.
    is_tried: bool,
}

pub(super) fn evaluate(expression: &Expression, scope: &dyn Scope) -> Outcome {
    Context { scope, bound: None, is_tried: false }.value(expression)
}

impl Context<'_> {
    fn value(self, expression: &Expression) -> Outcome {
        let value = self.scope.budget().deeper(|| self.compute(expression))?.known()?;
        Ok(value.or_from(expression.span().and_then(|span| self.scope.origin(span.start)).as_ref()))
    }

    /// An unknown member does not spoil a collection, unless it may be an error that is caught.
    fn part(self, outcome: Outcome) -> Outcome {
        outcome.or_else(|stop| if self.is_tried { Err(stop) } else { Ok(Value::default()) })
    }

    /// A value that is right only if Terraform did not fail on the way to it.
    fn unless_failed(self, value: Value) -> Outcome {
        if self.is_tried && value.is_in_doubt() { Err(Unknown) } else { Ok(value) }
    }

    /// What a downloaded module makes of the user's values is still written where they are.
    fn made_of(self, value: Value, origin: Option<&Origin>) -> Value {
        value.or_from(origin.filter(|_| self.scope.origin(0).is_none()))
    }

    fn compute(self, expression: &Expression) -> Outcome {
        match expression {
            Expression::Null(_) => Ok(Value::new(Kind::Null)),
            Expression::Bool(flag) => Ok((**flag).into()),
            Expression::Number(number) => number.as_i64().map(Value::from).ok_or(Unknown),
            Expression::String(text) => Ok(text.as_str().into()),
            Expression::Array(items) => items.iter().map(|it| self.part(self.value(it))).collect(),
            Expression::Object(entries) => {
                let entry = |(key, value): (&ObjectKey, &hcl_edit::expr::ObjectValue)| {
                    Ok((self.key(key)?, self.part(self.value(value.expr()))?))
                };
                entries.iter().map(entry).collect()
            }
            Expression::StringTemplate(template) => {
                let part = |element: &Element| match element {
                    Element::Literal(text) => Ok(text.as_str().into()),
                    Element::Interpolation(inner) if inner.strip == Strip::None => {
                        self.value(&inner.expr)
                    }
                    _ => Err(Unknown),
                };
                match template.as_single_element() {
                    Some(only) => part(only),
                    None => strings::concatenate(
                        template.iter().map(part).collect::<Outcome<Vec<_>>>()?.into_iter(),
                    ),
                }
            }
            Expression::HeredocTemplate(_) => Err(Unknown),
            Expression::Parenthesis(inner) => self.value(inner.inner()),
            Expression::Variable(name) => self.binding(name).cloned().ok_or(Unknown),
            Expression::Conditional(conditional) => self.choose(conditional),
            Expression::FuncCall(call) => self.call(call),
            Expression::Traversal(traversal) => self.traverse(traversal),
            Expression::UnaryOp(operation) => {
                match (*operation.operator, self.value(&operation.expr)?) {
                    (UnaryOperator::Not, value) => Ok((!value.flag()?).into()),
                    (UnaryOperator::Neg, value) => signed(value.number()?.checked_neg(), true),
                }
            }
            Expression::BinaryOp(operation) => self.operate(operation),
            Expression::ForExpr(each) => self.repeat(each),
        }
    }

    fn binding(&self, name: &str) -> Option<&Value> {
        let mut all = std::iter::successors(self.bound, |binding| binding.outer);
        all.find(|binding| binding.name == Some(name)).map(|binding| binding.value)
    }

    fn key(self, key: &ObjectKey) -> Outcome<Text> {
        match key {
            ObjectKey::Ident(name) => Ok(name.as_str().into()),
            ObjectKey::Expression(Expression::Null(_)) => Ok("null".into()),
            ObjectKey::Expression(expression) => self.value(expression)?.text(),
        }
    }

    /// The branch that is not taken still decides the type.
    fn choose(self, Conditional { cond_expr, true_expr, false_expr, .. }: &Conditional) -> Outcome {
        let (taken, other) = match self.value(cond_expr)?.flag()? {
            true => (self.value(true_expr)?, false_expr),
            false => (self.value(false_expr)?, true_expr),
        };
        if matches!(taken.kind, Kind::Text(_)) && !self.is_tried {
            return Ok(taken);
        }
        self.scope.budget().spend(taken.width())?;
        // It may be an error that went unseen, which would leave a number as it is.
        let other = self
            .value(other)
            .ok()
            .filter(|it| !matches!(it.kind, Kind::Text(_)) || matches!(taken.kind, Kind::Text(_)));
        let both = unify(vec![taken, other.unwrap_or_default()]);
        let mut both =
            both.into_iter().map(|value| self.unless_failed(value)).collect::<Outcome<Vec<_>>>()?;
        Ok(both.swap_remove(0))
    }

    fn operate(self, BinaryOp { lhs_expr, operator, rhs_expr, .. }: &BinaryOp) -> Outcome {
        use BinaryOperator::*;
        let [left, right] = [lhs_expr, rhs_expr].map(|side| self.value(side));
        if let And | Or = **operator {
            let (flags, decisive) = ([left, right].map(|side| side?.flag()), **operator == Or);
            return match flags {
                [Ok(left), Ok(right)] => {
                    Ok(if decisive { left || right } else { left && right }.into())
                }
                // Only later releases forgive an error on the side that does not decide.
                _ if flags.contains(&Ok(decisive)) && !self.is_tried => Ok(decisive.into()),
                _ => Err(Unknown),
            };
        }
        let (left, right) = (left?, right?);
        if let Eq | NotEq = **operator {
            self.scope.budget().spend(left.size + right.size)?;
            return Ok((left.equals(&right)? == (**operator == Eq)).into());
        }
        let (left, right) = (left.number()?, right.number()?);
        let is_negative = left < 0 || right < 0;
        match **operator {
            Less => Ok((left < right).into()),
            LessEq => Ok((left <= right).into()),
            Greater => Ok((left > right).into()),
            GreaterEq => Ok((left >= right).into()),
            Plus => signed(left.checked_add(right), false),
            Minus => signed(left.checked_sub(right), false),
            Mul => signed(left.checked_mul(right), is_negative),
            Div if left.checked_rem(right) == Some(0) => {
                signed(left.checked_div(right), is_negative)
            }
            Mod => signed(left.checked_rem(right), is_negative),
            _ => Err(Unknown),
        }
    }

    fn call(self, FuncCall { name, args, .. }: &FuncCall) -> Outcome {
        let tried = args.iter().map(|argument| Self { is_tried: true, ..self }.value(argument));
        match (name.name.as_str(), args.len()) {
            _ if name.is_namespaced() => Err(Unknown),
            ("try" | "can", _) if args.expand_final() => Err(Unknown),
            (name @ "try", _) | (name @ "can", 1) => {
                match ({ tried }.find(|outcome| !matches!(outcome, Err(Error))), name) {
                    (first, "try") => first.unwrap_or(Err(Error)),
                    (first, _) => Ok(first.transpose()?.is_some().into()),
                }
            }
            (name, _) => {
                let values = args
                    .iter()
                    .map(|argument| self.unless_failed(self.part(self.value(argument))?));
                let mut values = values.collect::<Outcome<Vec<_>>>()?;
                if let Some(last) = values.pop_if(|_| args.expand_final()) {
                    values.extend(last.items()?.in_order()?);
                }
                if let ("lookup", [instance @ Value { kind: Kind::Instance(_), .. }, key, ..]) =
                    (name, &values[..])
                {
                    return self.index(instance.clone(), key);
                }
                self.scope.budget().spend(functions::cost(name, &values))?;
                let value = self.unless_failed(functions::call(name, &values, self.is_tried)?)?;
                self.scope.budget().spend(value.width())?;
                Ok(self.made_of(value, values.iter().find_map(|value| value.origin.as_ref())))
            }
        }
    }

    fn traverse(self, Traversal { expr, operators, .. }: &Traversal) -> Outcome {
        let Some(first) = expr.as_variable().filter(|name| self.binding(name).is_none()) else {
            return self.follow(self.value(expr)?, operators);
        };
        let length = if first.as_str() == "data" { 2 } else { 1 };
        let (start, rest) = operators.split_at_checked(length).ok_or(Unknown)?;
        let names = start.iter().map(|step| match &**step {
            Step::GetAttr(name) => Ok(name.as_str()),
            _ => Err(Unknown),
        });
        let names = [Ok(first.as_str())].into_iter().chain(names).collect::<Outcome<Vec<_>>>()?;
        self.follow(self.scope.reference(&names)?, rest)
    }

    fn follow(self, mut value: Value, mut steps: &[Decorated<Step>]) -> Outcome {
        while let Some((step, rest)) = steps.split_first() {
            let is_name = |step: &&Decorated<Step>| {
                matches!(***step, Step::GetAttr(_) | Step::LegacyIndex(_))
            };
            // `[*]` takes all the steps that follow, and `.*` only names and numbers.
            let taken = match **step {
                Step::FullSplat(_) => rest.len(),
                Step::AttrSplat(_) => rest.iter().take_while(is_name).count(),
                _ => 0,
            };
            value = match &**step {
                Step::GetAttr(_) if matches!(value.kind, Kind::List { .. }) => Err(Error),
                Step::GetAttr(name) => self.index(value, &name.as_str().into()),
                Step::LegacyIndex(index) => {
                    self.index(value, &i64::try_from(**index).or(Err(Unknown))?.into())
                }
                Step::Index(key) => self.index(value, &self.value(key)?),
                Step::FullSplat(_) | Step::AttrSplat(_) => {
                    self.scope.budget().deeper(|| self.splat(value, &rest[..taken]))
                }
            }?;
            steps = &rest[taken..];
        }
        Ok(value)
    }

    fn index(self, value: Value, key: &Value) -> Outcome {
        match value.kind {
            Kind::Instance(instance) => {
                value.member(&self.scope.member(instance, &key.known_text()?)?).known()
            }
            Kind::List { .. } if value.is_loose && self.is_tried => Err(Unknown),
            _ => value.at(key),
        }
    }

    fn splat(self, value: Value, steps: &[Decorated<Step>]) -> Outcome {
        let origin = value.origin.clone();
        let items = match value.clone().known()?.kind {
            Kind::List { .. } => value.items()?,
            // A null list is an error, and any other null has no items.
            Kind::Null => {
                return self.unless_failed(value).map(|_| Value::from_iter::<[Value; 0]>([]));
            }
            _ => Items { values: vec![value], is_ordered: true },
        };
        // With no items, Terraform tries the steps on their type.
        if self.is_tried && items.values.is_empty() {
            return Err(Unknown);
        }
        self.scope.budget().spend(items.values.len())?;
        let items = items.map(|item| self.part(self.follow(item, steps).and_then(Value::known)))?;
        Ok(self.made_of(items.into(), origin.as_ref()))
    }

    fn repeat(self, each: &ForExpr) -> Outcome {
        let collection = self.value(&each.intro.collection_expr)?;
        self.scope.budget().spend(collection.width())?;
        let (keys, Items { values, is_ordered }) = collection.entries()?;
        // Terraform tries the condition once before it looks at the items.
        if self.is_tried && values.is_empty() && each.cond.is_some() {
            return Err(Unknown);
        }
        let (mut listed, mut keyed) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for (key, value) in keys.iter().zip(&values) {
            let name = each.intro.key_var.as_ref().map(|name| name.as_str());
            let key = Binding { name, value: key, outer: self.bound };
            let value = Binding { name: Some(&each.intro.value_var), value, outer: Some(&key) };
            let inner = Context { bound: Some(&value), ..self };
            if each.cond.as_ref().map_or(Ok(true), |cond| inner.value(&cond.expr)?.flag())? {
                let group = match &each.key_expr {
                    Some(key) => keyed.entry(inner.value(key)?.text()?).or_default(),
                    None => &mut listed,
                };
                group.push(inner.part(inner.value(&each.value_expr))?);
            }
        }
        let entry = |(key, mut values): (Text, Vec<Value>)| match (each.grouping, values.len()) {
            (true, _) => Ok((key, Items { values, is_ordered }.into())),
            (false, 1) => Ok((key, values.remove(0))),
            (false, _) => Err(Error),
        };
        let value = match each.key_expr {
            Some(_) => keyed.into_iter().map(entry).collect::<Outcome>()?,
            None => Items { values: listed, is_ordered }.into(),
        };
        Ok(self.made_of(value, collection.origin.as_ref()))
    }
}

/// Terraform has a negative zero, which it writes as `-0`.
fn signed(number: Option<i64>, is_negative: bool) -> Outcome {
    number.filter(|&number| number != 0 || !is_negative).map(Value::from).ok_or(Unknown)
}
