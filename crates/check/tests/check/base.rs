//! Which cluster of the base a cluster is compared with.

use zoneplan_check::{Base, Output, Status};

use crate::support::{Account, Ran, Run, eksctl, file};

fn cluster(nodes: u32) -> String {
    eksctl(&format!(
        "availabilityZones: [2a, 2b]\nnodeGroups: [{{name: a, instanceType: m1.abcd, desiredCapacity: {nodes}}}]"
    ))
}

/// Checks `a.yaml` with no quota left. Each file of the base has its name, its old text and its text now.
fn check(text: &str, files: &[(&str, &str, Option<&str>)]) -> Ran {
    let run = Run::new(Output::Text, |_| {}).on(&Account { free_vcpus: 0, ..Account::default() });
    let files =
        files.iter().map(|(name, old, now)| (file(name, old), now.map(|now| file(name, now))));
    let base = Base::read(files, &run.options.reading);
    Run { base: Some(base), ..run }.check(text)
}

#[test]
fn a_cluster_is_the_same_by_its_kind_name_and_region_wherever_it_has_moved() {
    let (text, other) = (cluster(4), cluster(4).replace("shop", "blog"));
    let both = format!("{other}---\n{text}");
    assert_eq!(check(&text, &[("a.yaml", &text, Some(&text))]).status, Status::Passed);
    assert_eq!(check(&text, &[("old.yaml", &text, None)]).status, Status::Passed);
    assert_eq!(check(&text, &[("all.yaml", &both, Some(&other))]).status, Status::Passed);
    for unlike in [other, text.replace("us-east-2", "us-west-2")] {
        assert_eq!(
            check(&text, &[("a.yaml", &unlike, Some(&text))]).headings(),
            ["problem[quota-exceeded]"]
        );
    }
}

#[test]
fn a_copy_of_a_cluster_is_new_and_a_namesake_is_not_its_past() {
    let (small, large) = (cluster(4), cluster(8));
    assert_eq!(check(&small, &[("dev.yaml", &small, Some(&large))]).status, Status::Problems);
    let grown = [("prod.yaml", &*large, None), ("a.yaml", &*small, Some(&*large))];
    assert_eq!(check(&large, &grown).status, Status::Problems);
}

#[test]
fn a_base_that_cannot_be_read_is_named_as_the_reason_for_a_new_cluster() {
    let text = cluster(4);
    for broken in [text.replace(": 4", ": many"), text.replace("m1.abcd", "m1 abcd")] {
        let ran = check(&text, &[("a.yaml", &broken, Some(&text))]);
        ran.assert_says("Some of the base could not be read");
        assert_eq!(ran.status, Status::Problems);
    }
}

#[test]
fn a_further_file_of_node_groups_is_for_the_cluster_that_runs() {
    let running = cluster(4);
    let groups = |nodes: u32| {
        eksctl(&format!(
            "nodeGroups: [{{name: b, instanceType: m1.abcd, desiredCapacity: {nodes}, maxSize: 4, \
             availabilityZones: [2a, 2b, 2c, 2d]}}]"
        ))
    };
    let beside = |nodes| check(&groups(nodes), &[("shop.yaml", &running, Some(&running))]);
    check(&groups(0), &[]).assert_says("problem[eksctl-picks-other-zones]");
    beside(0).assert_says("notice[eksctl-picks-other-zones]");
    assert_eq!(beside(0).status, Status::Passed);
    beside(4).assert_says("problem[quota-exceeded]");
}

#[test]
fn too_few_addresses_fail_only_the_change_that_makes_them_fewer() {
    let crowded = |nodes, range| format!("{}vpc: {{cidr: {range}}}\n", cluster(nodes));
    let old = crowded(200, "10.0.0.0/23");
    for (nodes, range, level) in [
        (200, "10.0.0.0/23", "notice"),
        (190, "10.0.0.0/23", "notice"),
        (210, "10.0.0.0/23", "problem"),
        (190, "10.0.0.0/24", "problem"),
    ] {
        let text = crowded(nodes, range);
        let ran = check(&text, &[("a.yaml", &old, Some(&text))]);
        ran.assert_says(&format!("{level}[too-few-addresses]"));
    }
}
