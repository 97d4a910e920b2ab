//! The evaluator gives what `tofu console` gives, or unknown.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value as Json;

use super::Plan;
use super::generator::{VARIABLES, expression};
use crate::hcl::{Evaluator, Kind, Text, Value};

/// What the new resources' IDs turn out to be. Their order is not that of their indices.
const IDS: [&str; 3] = ["id-z", "id-x", "id-y"];
const FAILS: &str = "fails";

fn configuration(expressions: &[String]) -> String {
    let variable = |(name, kind, value): &(&str, &str, &str)| {
        format!("variable \"{name}\" {{\ntype = {kind}\ndefault = {value}\n}}\n")
    };
    let locals =
        String::from_iter(expressions.iter().zip(0..).map(|(it, at)| format!("e{at} = {it}\n")));
    String::from_iter(VARIABLES.iter().map(variable)) + &format!("locals {{\n{locals}}}\n")
}

/// Each value in a list of its own, or `FAILS`.
fn by_tofu(expressions: &[String]) -> Vec<Json> {
    let caught = |it: &String| {
        format!(
            "try(jsonencode([{}]), jsonencode({FAILS:?}))",
            it.replace("thing.new", "local.new")
        )
    };
    let (folder, caught) =
        (tempfile::tempdir().unwrap(), Vec::from_iter(expressions.iter().map(caught)));
    let all = format!("[{}]", caught.join(",\n"));
    let new = format!("locals {{ new = [for id in {IDS:?} : {{ id = id }}] }}");
    std::fs::write(folder.path().join("main.tf"), configuration(&[all]) + &new).unwrap();
    let mut command = Command::new("tofu");
    command.args(["console", "-no-color"]).current_dir(folder.path()).env("HOME", folder.path());
    command.env_remove("TF_CLI_CONFIG_FILE");
    let mut tofu = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("tofu");
    tofu.stdin
        .take()
        .unwrap()
        .write_all(b"replace(jsonencode(local.e0), \"$\", \"\\\\u0024\")\n")
        .unwrap();
    let printed: String = serde_json::from_slice(&tofu.wait_with_output().unwrap().stdout).unwrap();
    let all: Vec<String> = serde_json::from_str(&printed).unwrap();
    all.iter().map(|json| serde_json::from_str(json).unwrap()).collect()
}

/// Whether `real` is one of the values that `ours` stands for.
fn allows(evaluator: &Evaluator<'_>, ours: &Value, real: &Json) -> bool {
    let text = |text: &Text| match text {
        Text::Known(text) => text.to_string(),
        Text::Id { of, .. } => {
            IDS[evaluator.address(*of)[10..11].parse::<usize>().unwrap()].to_owned()
        }
    };
    match (&ours.kind, real) {
        (Kind::Unknown, _) | (Kind::Null, Json::Null) => true,
        (Kind::Text(ours), Json::String(real)) => text(ours) == *real,
        _ if ours.is_loose
            && ours.known_text().is_ok_and(|it| *it == *real.to_string().trim_matches('"')) =>
        {
            true
        }
        (Kind::Flag(_) | Kind::Number(_), _) => ours.to_json().as_ref() == Some(real),
        (Kind::List { .. }, Json::Array(real)) => ours.items().map_or(true, |items| {
            let has = |ours, real| allows(evaluator, ours, real);
            items.values.len() == real.len()
                && match items.is_ordered {
                    true => items.values.iter().zip(real).all(|(ours, real)| has(ours, real)),
                    false => {
                        items.values.iter().all(|ours| real.iter().any(|real| has(ours, real)))
                            && real
                                .iter()
                                .all(|real| items.values.iter().any(|ours| has(ours, real)))
                    }
                }
        }),
        (Kind::Map(entries), Json::Object(real)) => {
            let has = |(key, value)| {
                real.get(&text(key))
                    .is_some_and(|real| allows(evaluator, &ours.member(value), real))
            };
            entries.len() == real.len() && entries.iter().all(has)
        }
        _ => false,
    }
}

#[test]
#[ignore = "needs tofu"]
fn each_value_is_that_of_tofu_console_or_unknown() {
    let seed = std::env::var("ZONEPLAN_SEED").map_or(1, |seed| seed.parse().unwrap());
    let random = &mut fastrand::Rng::with_seed(seed);
    // Every other one shows whether it is taken to fail.
    let mut generate = |at: usize| match expression(random, 'A', 1 + at % 3) {
        text if at.is_multiple_of(2) => format!("can({text})"),
        text => text,
    };
    let expressions = Vec::from_iter((0..8_000).map(&mut generate));
    let text = configuration(&expressions) + "resource \"thing\" \"new\" { count = 3 }";
    let variables =
        VARIABLES.iter().map(|(name, _, value)| (*name, value.parse::<Json>().unwrap())).collect();
    let plan = Plan { variables, ..Plan::of(&[("main.tf", &text)]) };
    let evaluator = Evaluator::new(&plan, usize::MAX);

    let (mut valid, mut known, mut wrong) = (0, 0, Vec::new());
    for (at, real) in by_tofu(&expressions).iter().enumerate().filter(|(_, real)| *real != FAILS) {
        let ours = evaluator.named(Evaluator::ROOT, &format!("local.e{at}")).unwrap_or_default();
        (valid, known) = (valid + 1, known + usize::from(!matches!(ours.kind, Kind::Unknown)));
        if !allows(&evaluator, &ours, &real[0]) {
            wrong.push(format!("{} is {}, not {:?}", expressions[at], real[0], ours.to_json()));
        }
    }
    wrong.sort_by_key(String::len);
    assert!(
        wrong.is_empty(),
        "{} are wrong:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(25)].join("\n")
    );
    assert!(valid > 6_000 && known * 3 > valid * 2, "{known} of {valid} are known");
    println!("{known} of {valid} are known");
}
