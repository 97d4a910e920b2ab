//! What an expression refers to, and its value if it refers to nothing.

use hcl_edit::expr::{Expression, FuncCall, Traversal, TraversalOperator as Step};
use hcl_edit::template::ForTemplateExpr;
use hcl_edit::visit::{self, Visit};

use super::expression::{Budget, Scope, evaluate};
use super::text_file::Origin;
use super::value::{Handle, Outcome, Stop};
use crate::limits::SOURCE_VALUES;

/// The function that makes a secret of its argument. A call is listed as a reference to it.
pub(super) const SENSITIVE: &str = "sensitive";

/// Each reference as its names and keys, as far as those are constant: `[aws_subnet, a, 0, id]`.
pub(crate) fn references(expression: &Expression) -> Vec<Vec<String>> {
    let mut found = References(Vec::new());
    found.visit_expr(expression);
    found.0
}

pub(crate) fn constant(expression: &Expression) -> Outcome {
    evaluate(expression, &Nothing(Budget::new(SOURCE_VALUES)))
}

struct References(Vec<Vec<String>>);

impl Visit for References {
    fn visit_func_call(&mut self, call: &FuncCall) {
        self.0.extend((call.name.name.as_str() == SENSITIVE).then(|| vec![SENSITIVE.to_owned()]));
        visit::visit_func_call(self, call);
    }

    /// The parser's own walk leaves the collection out.
    fn visit_for_template_expr(&mut self, each: &ForTemplateExpr) {
        self.visit_expr(&each.collection_expr);
        self.visit_template(&each.template);
    }

    fn visit_traversal(&mut self, traversal: &Traversal) {
        let steps = traversal.operators.iter().map_while(|step| match &**step {
            Step::GetAttr(name) => Some(name.as_str().to_owned()),
            Step::LegacyIndex(index) => Some(index.value().to_string()),
            Step::Index(Expression::Number(index)) => Some(index.value().to_string()),
            // A plan escapes a brace.
            Step::Index(Expression::String(key)) if !key.contains('{') => Some(key.value().clone()),
            _ => None,
        });
        let first = traversal.expr.as_variable().map(|name| name.as_str().to_owned());
        // `resource.aws_vpc.a` is the long way to write `aws_vpc.a`.
        let all = first.map(|first| [first].into_iter().filter(|it| it != "resource").chain(steps));
        self.0.extend(all.map(Vec::from_iter).filter(|steps| !steps.is_empty()));
        visit::visit_traversal(self, traversal);
    }
}

struct Nothing(Budget);

impl Scope for Nothing {
    fn reference(&self, _: &[&str]) -> Outcome {
        Err(Stop::Unknown)
    }

    fn member(&self, _: Handle, _: &str) -> Outcome {
        Err(Stop::Unknown)
    }

    fn origin(&self, _: usize) -> Option<Origin> {
        None
    }

    fn budget(&self) -> &Budget {
        &self.0
    }
}
