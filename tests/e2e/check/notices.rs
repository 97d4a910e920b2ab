//! Notices are for acting on, and `--strict` and `--deny` say which of them fail.

use super::samples::eksctl;
use super::{assert_says, check, rules, with_class};

#[tokio::test(flavor = "multi_thread")]
async fn what_was_not_checked_is_one_line_for_each_cause() {
    let group =
        |name| format!("- {{name: {name}, efaEnabled: $X, instanceSelector: {{vCPUs: 2}}}}\n");
    let text = eksctl(&format!("nodeGroups:\n{}", String::from_iter(["a", "b", "c"].map(group))));
    for output in ["text", "github"] {
        let out = check(&format!("-o {output}"), &text).success();
        assert!(out.starts_with("Checked 1 cluster: no problems.\n"), "{out}");
        assert_says(&out, "Not checked (value-unchecked) 3 times, first at file.yaml:5:");
        assert_says(&out, "Not checked (offerings-unchecked) 3 times");
        assert_says(&check(&format!("-o {output} --verbose"), &text).success(), "6 notices");
    }
    assert_eq!(rules(&check("-o json", &text)).len(), 6);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_subnet_gets_one_notice_which_names_its_node_pools() {
    let group =
        |(name, zone)| format!("- {{name: {name}, availabilityZones: [{zone}], maxSize: 2000}}\n");
    let groups = String::from_iter([("a", "1a"), ("b", "1b"), ("c", "1a"), ("d", "1a")].map(group));
    let text = eksctl(&format!("availabilityZones: [1a, 1b]\nnodeGroups:\n{groups}"));
    assert_eq!(rules(&check("-o json", &text)), ["notice addresses-below-max"; 2]);
    assert_says(&check("", &text).success(), "The same goes for c, d\n");

    let ignored = text.replacen("2000}", "2000} # zoneplan: ignore[addresses-below-max]", 1);
    assert_says(&check("", &ignored).success(), "The same goes for d\n");
    assert_says(&check("--deny addresses-below-max", &text).out, "1 cluster: 2 problems");
}

#[tokio::test(flavor = "multi_thread")]
async fn strict_fails_on_doubts_and_never_on_a_check_that_is_off() {
    let subnets = "vpc: {subnets: {public: {1a: {id: subnet-1}, 1b: {id: subnet-2}}}}";
    for (text, code) in [
        (eksctl(&format!("{subnets}\nnodeGroups: [{{name: a, maxSize: 5}}]")), 0),
        (eksctl("availabilityZones: [1a, 1b]\nnodeGroups: [{name: a, maxSize: 2000}]"), 0),
        (with_class("family=m6i"), 0),
        (with_class("family=m6i,m6ii"), 1),
        (eksctl("nodeGroups: [{name: a, availabilityZones: [1a]}]"), 1),
        (eksctl("nodeGroups: [{name: a, subnets: [subnet-1]}]"), 1),
    ] {
        check("--new", &text).success();
        let strict = check("--new --strict", &text);
        assert_eq!(strict.code, code, "{text}{}", strict.out);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn zone_loss_is_only_for_nodes_whose_zones_are_known_and_free() {
    let groups = "nodeGroups: [{name: a, minSize: 2}, {name: b, minSize: 9, availabilityZones: [1a], instanceType: c5n.18xlarge}]";
    let has_notice = |text: &str| check("", &eksctl(text)).success().contains("zone-loss");
    let known = format!("availabilityZones: [1a, 1b]\n{groups}");
    assert!(has_notice(&known));
    assert!(!has_notice(groups));
    assert!(!has_notice(&known.replace("minSize: 9", "minSize: 9, efaEnabled: true")));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_label_is_respelt_only_if_that_would_narrow_the_node_pool_and_not_empty_it() {
    let found = |requirements: &str| rules(&check("-o json", &with_class(requirements)));
    assert_eq!(found("node.kubernetes.io/instance-category=c"), ["notice misspelt-label"]);
    assert_eq!(found("node.kubernetes.io/instance-category=crunching"), [""; 0]);
    assert_eq!(found("node.kubernetes.io/arch=arm64 family=m6i"), [""; 0]);
    assert_eq!(found("node.kubernetes.io/arch=arm64 arch=arm64"), [""; 0]);

    assert_says(&check("", &with_class("type=g3s.xlarge")).out, "g3s.xlarge has been retired");
    assert_says(&check("", &with_class("family=r7g,r7gn")).out, "The nearest spelling is r7g");
}

const GPU: &str = "{name: a, instanceType: g5.xlarge, availabilityZones: [ap-northeast-2b]}";
const IGNORE: &str = "# zoneplan: ignore[type-not-in-zone]";

/// The node pools that have a problem.
fn failing(groups: &str) -> String {
    let head = "availabilityZones: [ap-northeast-2a, ap-northeast-2b]\nnodeGroups:";
    let cluster =
        |groups| eksctl(&format!("{head}\n{groups}")).replace("us-east-1", "ap-northeast-2");
    let out = check("", &Vec::from_iter(groups.split("---\n").map(cluster)).join("---\n")).out;
    out.split("(node pool ").skip(1).map(|rest| &rest[..1]).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_comment_ends_with_its_document() {
    assert_eq!(failing(&format!("- {{name: b}}\n{IGNORE}\n- {GPU}")), "");
    assert_eq!(failing(&format!("- {{name: b}}\n  {IGNORE}\n---\n- {GPU}")), "a");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_comment_holds_at_an_alias_and_not_at_the_anchors_other_uses() {
    let shared = GPU.replace("Zones: ", "Zones: &zones ");
    let of_alias =
        |name| format!("{{name: {name}, instanceType: g5.xlarge, availabilityZones: *zones}}");
    for [a, b, c] in [
        [shared, of_alias("b"), of_alias("c")],
        [format!("&gpu {GPU}"), "{<<: *gpu, name: b}".into(), "{<<: *gpu, name: c}".into()],
    ] {
        assert_eq!(failing(&format!("- {a}\n- {b}\n- {c}")), "abc");
        assert_eq!(failing(&format!("- {a} {IGNORE}\n- {b}\n- {c}")), "bc");
        assert_eq!(failing(&format!("- {a}\n- {b} {IGNORE}\n- {c}")), "ac");
    }
}
