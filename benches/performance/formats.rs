//! `zoneplan check` on Terraform plans and Karpenter's NodePools.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use zoneplan_testkit::shared_file;

use crate::check::typical;
use crate::harness::{Setup, repository};
use crate::row;

/// One resource in so many is a node group with its template, and the others are of other kinds.
const RESOURCES_FOR_A_GROUP: usize = 50;

fn unpacked(path: &Path) -> Vec<u8> {
    let output = Command::new("gzip").arg("-dcf").arg(path).output().expect("gzip");
    assert!(output.status.success(), "{} cannot be read", path.display());
    output.stdout
}

/// A real plan, grown to `count` resources.
fn plan(count: usize) -> String {
    let mut plan: Value = serde_json::from_slice(&unpacked(&repository(
        "tests/fixtures/terraform/aws6-sound.json.gz",
    )))
    .unwrap();
    let changes = plan["resource_changes"].as_array_mut().unwrap();
    let model =
        |address: &str| changes.iter().find(|entry| entry["address"] == address).unwrap().clone();
    let models = ["aws_eks_node_group.arm", "aws_launch_template.batch", "aws_vpc.main"].map(model);
    for index in changes.len()..count {
        let mut entry = models[(index % RESOURCES_FOR_A_GROUP).min(2)].clone();
        entry["address"] = json!(format!("{}[{index}]", entry["address"].as_str().unwrap()));
        changes.push(entry);
    }
    plan.to_string()
}

/// `ZONEPLAN_BENCH_TERRAFORM` names a folder with a binary `plan` and its `plan.json`.
fn with_source(setup: &Setup) {
    let named = std::env::var_os("ZONEPLAN_BENCH_TERRAFORM").map(PathBuf::from);
    let fixture = |name| repository("tests/fixtures/terraform").join(name);
    let (json, binary) = named.map_or_else(
        || (fixture("shop.json.gz"), fixture("shop.plan")),
        |folder| (folder.join("plan.json"), folder.join("plan")),
    );
    setup.write("first.json", unpacked(&json));
    setup.write("first.plan", std::fs::read(binary).expect("a binary plan"));
    assert!(setup.run("check --source first.plan first.json", "").out.contains("Read the source"));
    let [alone, both] = ["first.json", "--source first.plan first.json"]
        .map(|words| typical(setup, words, "1 cluster", 41).milliseconds);
    row(
        "A first plan with its source, against the plan alone",
        &format!("{:.1} times as long", both / alone),
        "under 2",
        &format!("{both:.0} ms against {alone:.0} ms"),
    );
}

pub(crate) fn measure() {
    let setup = Setup::new();
    let modules = shared_file("terraform/eks-modules-create.json.gz");
    let time = if modules.exists() {
        setup.write("modules.json", unpacked(&modules));
        format!("{:.0} ms", typical(&setup, "modules.json", "1 cluster", 21).milliseconds)
    } else {
        "needs ../shared/data".to_owned()
    };
    row("`check` of a plan of the EKS module", &time, "150 or less", "median of 21 runs");

    with_source(&setup);

    let large = plan(50_000);
    setup.write("small.json", plan(5_000));
    setup.write("large.json", &large);
    let [few, many] =
        ["small.json", "large.json"].map(|file| typical(&setup, file, "1 cluster", 5));
    row(
        "A plan of 50,000 resources, against 5,000",
        &format!("{:.1} times as long", many.milliseconds / few.milliseconds),
        "12 or less",
        &format!("{:.0} ms against {:.0} ms", many.milliseconds, few.milliseconds),
    );
    let file_mib = large.len() as f64 / f64::from(1 << 20);
    row(
        "Its peak memory, against the file's size",
        &format!("{:.1} times", many.peak_mib / file_mib),
        "3 or less",
        &format!("{:.0} MiB for a file of {file_mib:.0} MiB", many.peak_mib),
    );

    let example = std::fs::read_to_string(repository("examples/karpenter.yaml")).unwrap();
    let (pool, class) = example.split_once("---").unwrap();
    let pools = |count: usize| {
        // One in twenty can launch nothing.
        let pool = |index: usize| {
            pool.replace("gpu", &format!("pool-{index}"))
                .replace("p5", if index % 20 == 19 { "p5" } else { "m7g, c7g, r7g" })
        };
        (0..count).map(pool).chain([class.to_owned()]).collect::<Vec<_>>().join("---\n")
    };
    setup.write("one.yaml", pools(1));
    setup.write("many.yaml", pools(1_000));
    let (one, many) = (
        typical(&setup, "one.yaml", "1 NodePool", 11),
        typical(&setup, "many.yaml", "1000 NodePools", 5),
    );
    row(
        "1,000 NodePools, against one",
        &format!("{:.1} times as long", many.milliseconds / one.milliseconds),
        "20 or less",
        &format!("{:.0} ms against {:.0} ms", many.milliseconds, one.milliseconds),
    );
}
