mod console;
mod generator;

use std::rc::Rc;

use serde_json::{Value as Json, json};

use super::{Body, Evaluator, Known, Module, Outcome, Stop, Value};
use crate::file::File;

/// A module that also serves as any that it calls, and a plan that creates three of each resource.
struct Plan {
    module: Rc<Module>,
    variables: Json,
}

impl Plan {
    fn of(files: &[(&str, &str)]) -> Self {
        let files = files.iter().map(|(name, text)| File::new(*name, *text)).collect();
        Self { module: Module::parse(files, true).into(), variables: json!({}) }
    }

    fn local(&self, name: &str) -> Option<Json> {
        let evaluator = Evaluator::new(self, 50_000);
        evaluator.named(Evaluator::ROOT, &format!("local.{name}")).ok()?.to_json()
    }
}

impl Known for Plan {
    fn module(&self, _: &[Rc<str>]) -> Option<Rc<Module>> {
        Some(self.module.clone())
    }

    fn variable(&self, name: &str) -> Value {
        self.variables.get(name).map(|json| Value::from_json(json, true)).unwrap_or_default()
    }

    fn keys(&self, _: &str) -> Option<Vec<Value>> {
        Some((0..3).map(Value::from).collect())
    }

    fn attribute(&self, _: &str, _: &str) -> Option<Value> {
        Some(Value::default())
    }

    fn has_sensitive(&self, address: &str) -> bool {
        address.starts_with("password.")
    }

    fn derive(&self, _: &str, _: &str, _: &Body<'_>) -> Outcome {
        Err(Stop::Unknown)
    }
}

fn local_a(text: &str) -> Option<Json> {
    Plan::of(&[("main.tf", text)]).local("a")
}

#[test]
fn try_catches_only_what_is_sure_to_fail() {
    let cases = [
        (r#"try([][0], "next")"#, Some(json!("next"))),
        (r#"try(element(toset(["a"]), 0), "next")"#, Some(json!("next"))),
        (r#"try(cidrhost("10.0.0.0/8", 1), "next")"#, None),
        (r#"try(tostring(tonumber("-0")), "next")"#, None),
        (r#"try(local.undefined, "next")"#, None),
        (r#"try(local.fails, "next")"#, None),
        (r#"try([uuid(), "own"][1], "next")"#, None),
        (r#"[uuid(), "own"][1]"#, Some(json!("own"))),
    ];
    for (expression, expected) in cases {
        assert_eq!(
            local_a(&format!("locals {{\nfails = [][0]\na = {expression}\n}}")),
            expected,
            "{expression}"
        );
    }
}

#[test]
fn a_definition_that_another_file_may_replace_is_unknown() {
    let main = ("main.tf", "locals {\na = 1\nb = 2\n}");
    let cases = [
        (("override.tf", "locals { a = 3 }"), [None, Some(json!(2))]),
        (("main.tofu", "locals { a = 3 }"), [None, Some(json!(2))]),
        (("x_override.tf.json", "{}"), [None, None]),
        (("override.tf", "locals {"), [None, None]),
        (("other.tf.json", "{}"), [Some(json!(1)), Some(json!(2))]),
        (("other.tf", "locals {"), [Some(json!(1)), Some(json!(2))]),
    ];
    for (other, expected) in cases {
        let plan = Plan::of(&[main, other]);
        assert_eq!(["a", "b"].map(|name| plan.local(name)), expected, "{other:?}");
    }
}

#[test]
fn a_file_is_read_as_people_save_it() {
    let text = "locals {\n  a = { for\n k in [\"x\"] : k => true ? 1 :\n 2\n  }\n}\n";
    for text in [text.to_owned(), text.replace('\n', "\r\n"), format!("\u{feff}{text}")] {
        assert_eq!(local_a(&text), Some(json!({"x": 1})), "{text:?}");
    }
    // Joined, the second line would be part of the comment.
    assert_eq!(
        local_a("locals {\n a = { for k in [\"x\"] : k => 1 + # one\n 2 +\n 3 }\n}\n"),
        None
    );
}

#[test]
fn what_is_too_deep_or_too_large_is_unknown() {
    let chain = |count: usize, step: &str| {
        let local = |at: usize| {
            format!("v{at} = {}\n", step.replace("NEXT", &format!("local.v{}", at + 1)))
        };
        let chain = String::from_iter((0..count).map(local));
        local_a(&format!("locals {{\na = length(local.v0)\n{chain}v{count} = [\"xx\"]\n}}"))
    };
    assert_eq!(chain(500, "NEXT"), Some(json!(1)));
    assert_eq!(chain(1_500, "NEXT"), None);
    assert_eq!(chain(10, "concat(NEXT, NEXT)"), Some(json!(1024)));
    assert_eq!(chain(60, "concat(NEXT, NEXT)"), None);
    assert_eq!(chain(60, "flatten([[NEXT, NEXT], [NEXT, NEXT]])"), None);
    assert_eq!(chain(60, "split(\",\", join(\"\", [NEXT[0], NEXT[0]]))"), None);
    assert_eq!(local_a("locals { a = local.a }"), None);
    assert_eq!(
        local_a(&format!("locals {{ a = {}1{} }}", "[".repeat(9_999), "]".repeat(9_999))),
        None
    );
    let cube = "[for x in range(999) : [for y in range(999) : [for z in range(999) : 0]]]";
    assert_eq!(local_a(&format!("locals {{ a = {cube} }}")), None);
    let calls_itself = "module \"m\" { count = 9 }\noutput \"o\" { value = module.m[*].o }";
    assert_eq!(local_a(&format!("{calls_itself}\nlocals {{ a = module.m[0].o }}")), None);
}

#[test]
fn a_variable_gets_its_type_and_a_secret_one_no_value() {
    let cases = [
        ("type = number", json!("2"), Some(json!(2))),
        ("type = set(string)", json!(["b", 1, "b"]), Some(json!(["1", "b"]))),
        (
            "type = object({a = optional(string, \"x\")})",
            json!({"a": null, "b": 1}),
            Some(json!({"a": "x"})),
        ),
        ("default = 1\nnullable = false", json!(null), Some(json!(1))),
        ("default = 1", json!(null), Some(json!(null))),
        ("sensitive = true", json!("secret"), None),
        ("ephemeral = true", json!("secret"), None),
    ];
    for (declaration, given, expected) in cases {
        let text = format!("variable \"v\" {{\n{declaration}\n}}\nlocals {{ a = var.v }}");
        let plan = Plan { variables: json!({"v": given}), ..Plan::of(&[("main.tf", &text)]) };
        assert_eq!(plan.local("a"), expected, "{declaration}");
    }
}

#[test]
fn what_is_switched_off_is_null() {
    for (enabled, expected) in
        [("false", Some(json!(true))), ("true", Some(json!(false))), ("uuid()", None)]
    {
        for (block, name) in [("resource \"thing\" \"a\"", "thing.a"), ("module \"a\"", "module.a")]
        {
            let text = format!(
                "{block} {{\nlifecycle {{ enabled = {enabled} }}\n}}\nlocals {{ a = {name} == null }}"
            );
            assert_eq!(local_a(&text), expected, "{text}");
        }
    }
}

#[test]
fn a_secret_is_followed_through_whatever_cannot_be_evaluated() {
    let others = "variable \"plain\" {}\nvariable \"secret\" { sensitive = true }\nresource \"thing\" \"a\" {}\n\
        resource \"password\" \"a\" {}\ndata \"template\" \"a\" { vars = [var.secret] }\n\
        module \"many\" {\nfor_each = { plain = 1 }\nsecret = 1\n}\nmodule \"m\" {}\noutput \"plain\" { value = 1 }\noutput \"secret\" { value = var.secret }\n";
    let cases = [
        ("var.plain", false),
        ("thing.a.name", false),
        ("module.m.plain", false),
        ("[for it in var.plain : it.secret]", false),
        ("sha1(var.secret)", true),
        ("sensitive(1)", true),
        ("password.a.name", true),
        ("data.template.a.text", true),
        ("module.many[\"plain\"].plain", false),
        ("module.many[\"plain\"]", true),
        ("module.m.secret", true),
        ("\"%{ for it in var.secret }${it}%{ endfor }\"", true),
    ];
    for (expression, expected) in cases {
        let text = format!("{others}locals {{\nb = {expression}\na = <<END\n${{local.b}}\nEND\n}}");
        let plan = Plan::of(&[("main.tf", &text)]);
        let evaluator = Evaluator::new(&plan, 1_000);
        let local = evaluator.definition(Evaluator::ROOT, "local.a").unwrap();
        assert_eq!(super::may_be_secret(&local, "value"), expected, "{expression}");
    }
}

#[test]
fn a_downloaded_module_is_parsed_block_by_block_with_the_same_result() {
    let fake = "}\nvariable \"a\" { default = \"fake\" }\nvariable \"c\" {";
    let arguments = [
        r#"x = "\"} $${ %%{ # /* <<A ü""#.to_owned(),
        r#"x = "${lookup({ "}" = "{" }, "}")}%{ if true }}%{ endif }""#.to_owned(),
        "x = 1 # }\"\ny = 2 // }".to_owned(),
        format!("/*/ {fake} */"),
        format!("x = <<-END\n{fake}\nNOT THE END\n  END"),
        // It is not read, and spoils no other block.
        "x = { twice = 1, twice = 2 }".to_owned(),
    ];
    for argument in arguments {
        let text = format!(
            "variable b {{\n{argument}\n}}\n# {{\n  variable \"a\" /* c */ {{ default = \"real\" }}\nlocals {{ a = 1 }}"
        );
        let module = Module::parse(vec![File::new("main.tf", text)], false);
        let mut names = Vec::from_iter(module.names());
        names.sort_unstable();
        assert_eq!(names, ["local.a", "var.a", "var.b"], "{argument}");
        assert_eq!(module.get("var.a").unwrap().attributes["default"].as_str(), Some("real"));
        assert_eq!(module.unread(), [""; 0], "nothing else was parsed");
        let is_refused = argument.contains("twice");
        assert_eq!(module.get("var.b").is_none(), is_refused, "{argument}");
        let why = is_refused.then_some("var.b in main.tf, which zoneplan cannot parse");
        assert_eq!(module.unread(), Vec::from_iter(why));
    }
}
