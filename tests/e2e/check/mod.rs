//! `zoneplan check`, on files as their owners keep them.

mod addresses;
mod agreement;
mod eksctl;
mod files;
mod fix;
mod folders;
mod gate;
mod karpenter;
mod live;
mod others_files;
mod readers;
mod samples;
mod terraform;
mod terraform_source;

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::harness::{Outcome, Setup};

/// Checks `text`, saved as `file.yaml`, on the built-in snapshot.
fn check(flags: &str, text: &str) -> Outcome {
    check_in(&Setup::new(), flags, text)
}

fn check_in(setup: &Setup, flags: &str, text: &str) -> Outcome {
    setup.write("file.yaml", text);
    setup.run(&format!("check file.yaml {flags}"), "")
}

/// A file's text, unpacked if gzip packed it.
fn unpacked(path: &Path) -> String {
    Outcome::of(Command::new("gzip").arg("-dcf").arg(path), "").success()
}

fn answers(outcome: &Outcome) -> Vec<Value> {
    outcome.out.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
}

/// Each finding of `-o json` as `line KIND node-pool@zones`.
fn findings(outcome: &Outcome) -> Vec<String> {
    let mut found = Vec::new();
    for answer in answers(outcome) {
        for (list, key, prefix) in
            [("problems", "reason", "PROBLEM_REASON_"), ("notices", "kind", "NOTICE_KIND_")]
        {
            for finding in answer[list].as_array().into_iter().flatten() {
                let zones = finding["zones"].as_array().into_iter().flatten();
                let zones: Vec<&str> = zones.filter_map(Value::as_str).collect();
                let kind = finding[key].as_str().unwrap().trim_start_matches(prefix);
                let node_pool = finding["nodePool"].as_str().unwrap_or_default();
                let text = format!("{} {kind} {node_pool}@{}", finding["line"], zones.join(","));
                found.push(text.trim_end_matches(['@', ' ']).to_owned());
            }
        }
    }
    found
}

#[track_caller]
fn assert_says(output: &str, expected: &str) {
    assert!(output.contains(expected), "{expected:?} is not in:\n{output}");
}
