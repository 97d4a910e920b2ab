//! The rules that only a file can break, and the list of all rules.

use zoneplan_check::{Output, Status, list_rules};
use zoneplan_core::Rule;

use crate::support::{Run, eksctl};

const GROUP: &str = "availabilityZones: [2a, 2b]\nnodeGroups: [{name: a, instanceType: m1.abcd}]";

const NODE_POOL: &str = "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: a}, \
                         spec: {template: {spec: {nodeClassRef: {kind: EC2NodeClass, name: b}}}}}";

/// An input for each rule that is raised outside the core.
fn inputs() -> Vec<(Rule, String)> {
    let node = |provider_id: &str| {
        format!(
            "- {{apiVersion: v1, kind: Node, spec: {{{provider_id}}}, metadata: {{name: n, labels: {{\
             node.kubernetes.io/instance-type: m1.abcd, topology.kubernetes.io/region: us-east-2, \
             topology.kubernetes.io/zone: us-east-2a}}}}}}\n"
        )
    };
    vec![
        (Rule::FormatNotRead, "apiVersion: kops.k8s.io/v1alpha2\nkind: InstanceGroup".to_owned()),
        (Rule::MisspeltKey, eksctl(&format!("{GROUP}\nmanagedNodeGroup: [{{name: b}}]"))),
        (Rule::NoNodePools, eksctl("")),
        (Rule::NodesUnchecked, node("providerID: 'aws:///i-1'") + &node("")),
        (Rule::ValueUnchecked, eksctl(&format!("{GROUP}\nvpc: {{cidr: '${{RANGE}}'}}"))),
        (
            Rule::HiddenInPlan,
            r#"{"format_version": "1.2", "terraform_version": "1.9.0", "complete": false}"#
                .to_owned(),
        ),
        (Rule::ClassNotFound, NODE_POOL.to_owned()),
    ]
}

#[test]
fn each_rule_of_the_readers_is_a_notice_that_strict_makes_a_problem() {
    for (rule, text) in inputs() {
        let run = |strict| {
            Run::new(Output::Text, |options| {
                (options.strict, options.allow_empty, options.verbose) = (strict, true, true);
                options.ignore = vec![Rule::OfferingsUnchecked];
            })
        };
        let (lenient, strict) = (run(false).check(&text), run(true).check(&text));
        assert_eq!(
            (lenient.headings(), lenient.status),
            (vec![&*format!("notice[{rule}]")], Status::Passed)
        );
        assert_eq!(
            (strict.headings(), strict.status),
            (vec![&*format!("problem[{rule}]")], Status::Problems)
        );
    }
}

#[test]
fn the_readers_rules_all_have_an_input() {
    // They are the table's last section.
    let of_readers = Rule::ALL.iter().skip_while(|rule| **rule != Rule::FormatNotRead);
    assert_eq!(
        Vec::from_iter(of_readers.copied()),
        Vec::from_iter(inputs().iter().map(|(rule, _)| *rule))
    );
}

#[test]
fn the_manual_lists_every_rule_at_its_level() {
    let page = include_str!("../../../../docs/check-reference.md");
    let listed = |level: &str| {
        let row = page.lines().find_map(|line| line.strip_prefix(&format!("| {level} |")));
        let mut names = Vec::from_iter(row.expect(level).split('`').skip(1).step_by(2));
        names.sort_unstable();
        names.join("`, `")
    };
    let table = list_rules();
    let in_table = |level: &str| {
        let rows = table.lines().map(|line| Vec::from_iter(line.split_whitespace()));
        let mut names = Vec::from_iter(rows.filter(|row| row[1] == level).map(|row| row[0]));
        names.sort_unstable();
        names.join("`, `")
    };
    assert_eq!(table.lines().count(), Rule::ALL.len());
    assert_eq!([listed("Problems"), listed("Notices")], [in_table("problem"), in_table("notice")]);
}
