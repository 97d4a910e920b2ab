//! What `--fix` writes, and what it leaves.

use zoneplan_check::{Output, Status, diff};

use crate::support::{Account, Ran, Run, eksctl};

fn fix(account: &Account, text: &str) -> Ran {
    Run::new(Output::Text, |options| options.fix = true).on(account).check(text)
}

fn group(fields: &str) -> String {
    eksctl(&format!("availabilityZones: [2a, 2b, 2c, 2d]\nnodeGroups:\n- {{name: web, {fields}}}"))
}

#[test]
fn a_zone_is_taken_out_only_if_no_other_works_and_that_is_said() {
    let file = |zones| group(&format!("instanceType: m1.ac, availabilityZones: [{zones}]"));
    let moved = fix(&Account::default(), &file("2a, 2b"));
    assert_eq!((moved.status, &moved.text), (Status::Passed, &file("2a, 2c")));
    assert!(
        moved.out.contains("web gets us-east-2c instead of us-east-2b")
            && !moved.out.contains("fewer")
    );

    let shortened = fix(&Account::default(), &file("2a, 2b, 2c"));
    assert_eq!(shortened.text, file("2a, 2c"));
    shortened.assert_says("fewer zones, because no other works");
}

#[test]
fn a_full_subnet_is_no_way_out() {
    let file = |zones| {
        eksctl(&format!(
            "vpc: {{subnets: {{public: {{2a: {{id: subnet-a}}, 2b: {{id: subnet-b}}}}}}}}\n\
             nodeGroups: [{{name: g, instanceType: m1.abcd, availabilityZones: [{zones}]}}]"
        ))
    };
    let ran =
        fix(&Account { free_addresses: [0, 200, 200, 200], ..Account::default() }, &file("2c, 2b"));
    assert_eq!((ran.status, ran.text), (Status::Passed, file("2b")));
}

#[test]
fn a_zone_that_no_sibling_has_comes_first() {
    let file = |zone| {
        let groups = ["2a", "2b", zone]
            .map(|zone| format!("instanceType: m1.abc, availabilityZones: [{zone}]"));
        let [one, two, three] = groups;
        group(&format!("{one}}}\n- {{name: two, {two}}}\n- {{name: three, {three}"))
    };
    assert_eq!(fix(&Account::default(), &file("2d")).text, file("2c"));
}

#[test]
fn a_zone_that_something_depends_on_is_left_with_the_reason() {
    let bad = "instanceType: m1.ac, availabilityZones: [2b]";
    let picked = ["2a", "2b", "2c", "2d"]
        .map(|zone| format!("\n- {{instanceType: m1.abcd, availabilityZones: [{zone}]}}"));
    let account = Account { impaired: Some('d'), ..Account::default() };
    for (text, reason) in [
        (
            group(&format!(
                "{bad}, capacityReservation: {{capacityReservationTarget: {{capacityReservationID: cr-1}}}}"
            )),
            "reservation",
        ),
        (group(&format!("{bad}, placement: {{groupName: close}}")), "placement group"),
        (group(&format!("{bad}, labels: {{zone: 2b}}")), "label"),
        (
            group(&format!(
                "{}}}\n- {{name: other, availabilityZones: *z",
                bad.replace('[', "&z [")
            )),
            "anchor",
        ),
        (group(bad) + "---\n[cut", "the file has errors"),
    ] {
        let ran = fix(&Account::default(), &text);
        let why = ran.out.lines().find(|line| line.contains("= not fixed: ")).expect(&ran.out);
        assert!(why.contains(reason) && ran.text == text, "{}", ran.out);
    }

    let text = group("instanceType: m1.abcd, availabilityZones: [2a, 2d]");
    let ran = fix(&account, &text);
    assert_eq!(ran.text, text);
    ran.assert_says("for now");
    // It may be meant for `create nodegroup`, in a cluster that has all four zones.
    let text = eksctl(&format!("nodeGroups:{}", picked.concat()));
    assert_eq!(fix(&Account::default(), &text).text, text);
}

#[test]
fn a_dry_run_reports_the_file_as_it_is() {
    let text = group("instanceType: m1.ac, availabilityZones: [2b]");
    let ran = Run::new(Output::Text, |options| (options.fix, options.dry_run) = (true, true))
        .check(&text);
    assert_eq!((ran.status, &*ran.out), (Status::Problems, ""));
    ran.assert_says("1 problem. Would make 1 change.");
    assert_eq!(
        diff("./x\ny", "1\n2\n", "1\n3\n"),
        "--- \"a/x\\ny\"\n+++ \"b/x\\ny\"\n@@ -1,2 +1,2 @@\n 1\n-2\n+3\n"
    );
}

#[test]
fn a_zone_is_not_dropped_for_want_of_room_that_another_move_frees() {
    let subnets =
        "vpc: {subnets: {public: {2b: {id: subnet-b}, 2c: {id: subnet-c}, 2d: {id: subnet-d}}}}";
    let groups = |[one, two, three]: [&str; 3]| {
        eksctl(&format!(
            "{subnets}\nnodeGroups:\n\
             - {{name: p0, instanceType: m1.d, desiredCapacity: 3, availabilityZones: [{one}]}}\n\
             - {{name: p1, instanceType: m1.abc, desiredCapacity: 4, availabilityZones: [{two}]}}\n\
             - {{name: p2, instanceType: m1.abcd, desiredCapacity: 1, availabilityZones: [{three}]}}"
        ))
    };
    let account = Account { free_addresses: [0, 8, 14, 8], ..Account::default() };
    let run = Run::new(Output::Text, |options| (options.fix, options.new) = (true, true));
    let ran = run.on(&account).check(&groups(["2b", "2d, 2b", "2z"]));
    assert_eq!(ran.text, groups(["2d", "2c, 2b", "2c"]), "{}", ran.out);
}
