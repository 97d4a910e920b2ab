//! `--ignore`, and its comment.

use zoneplan_check::{Output, Status};
use zoneplan_core::Rule;

use crate::support::{Ran, Run, eksctl};

/// Two node groups in a zone that lacks their type, with these comments before and on the first one's zones.
fn commented(before: &str, beside: &str) -> Ran {
    Run::new(Output::Text, |_| {}).check(&eksctl(&format!(
        "availabilityZones: [2a, 2b, 2c]\nnodeGroups:\n{before}\n- name: one\n  instanceType: m1.ac\n  \
         availabilityZones: [2a, 2b, 2c] {beside}\n- {{name: two, instanceType: m1.ac, availabilityZones: [2b]}}"
    )))
}

#[test]
fn a_comment_leaves_a_rule_out_for_one_value_only() {
    const COMMENT: &str = "# zoneplan: ignore[unknown-zone, type-not-in-zone]";
    commented("", "").assert_says("2 problems");
    commented("", "# zoneplan: ignore[unknown-zone]").assert_says("2 problems");
    for ran in [commented(COMMENT, ""), commented("", COMMENT)] {
        ran.assert_says("1 problem. Ignored 1 finding.");
        ran.assert_says("node pool two");
    }
}

#[test]
fn a_comment_that_names_no_rule_is_an_error_at_its_place() {
    let ran = commented("", "# zoneplan: ignore[type-not-in-zome]");
    assert_eq!(ran.status, Status::Errors);
    assert!(
        ran.err.contains("the nearest is type-not-in-zone") && ran.err.contains("a.yaml:9:"),
        "{}",
        ran.err
    );
    for malformed in ["", "[]", " type-not-in-zone", "[type-not-in-zone"] {
        let ran = commented("", &format!("# zoneplan: ignore{malformed}"));
        assert_eq!(ran.status, Status::Errors);
        ran.assert_says("Write it as `# zoneplan: ignore[RULE, ...]`");
    }
}

#[test]
fn an_ignored_rule_fails_nothing_and_is_not_fixed() {
    let text = eksctl(
        "availabilityZones: [2a, 2b]\nnodeGroups: [{name: a, instanceType: m1.ac, availabilityZones: [2b]}]",
    );
    let ran = Run::new(Output::Json, |options| {
        (options.ignore, options.fix, options.strict) = (vec![Rule::TypeNotInZone], true, true);
    });
    let ran = ran.check(&text);
    assert_eq!((ran.status, &ran.text), (Status::Passed, &text));
    ran.assert_says("\"valid\":true");
    ran.assert_says("Ignored 1 finding.");
}
