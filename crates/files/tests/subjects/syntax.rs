//! What holds for every kind: positions, errors, aliases and limits.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use zoneplan_core::FieldPath;
use zoneplan_files::{File, Found, Options, Readers, limits};

use crate::{eksctl, node_pools, read, request, subject};

const SECRET: &str = r#"{"apiVersion": "v1", "kind": "Secret", "data": {"key": "hunter2"}}"#;
const ONE_LINE: &str = r#"{"apiVersion": "eksctl.io/v1alpha5", "kind": "ClusterConfig", "metadata": {"name": "a", "region": "r"}}"#;

/// Each thing that is found, as a cluster's name, an error after its line and column, or `other`.
fn items(text: &str) -> Vec<String> {
    let describe = |found| match found {
        Found::Subject(subject) => subject.name.value,
        Found::Error(error) => error.to_string().replacen("file:", "", 1),
        _ => "other".to_owned(),
    };
    read(text).into_iter().map(describe).collect()
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let clean = eksctl("nodeGroups:\n- {name: '007', availabilityZones: [z], minSize: 3}\n");
    let untidy = format!("\u{feff}{}", clean.replace('\n', "\r\n"))
        .replace("'007'", "007")
        .replace("minSize: 3", "MinSize: ' 3.0'");
    for text in [&clean, &untidy] {
        let subject = subject(text);
        assert_eq!(node_pools(&subject.cluster().unwrap().request), ["007 [m5.large] [z] 3..3"]);
        let span = subject.span(&FieldPath::node_pool(0).key("zones").index(0));
        let zone = span.position().unwrap();
        assert_eq!((zone.line, &span.file().text()[zone.bytes()]), (5, "z"));
    }
    let json = ONE_LINE.replace(", ", ",\n\t").replace(r#""a""#, r#""\ud83d\ude00\/""#);
    assert_eq!(items(&json), ["😀/"]);
}

#[test]
fn a_field_of_the_wrong_type_is_an_error_with_its_position() {
    for (group, error) in [
        ("maxSize: many", "5:12: `maxSize` must be a whole number, zero or more"),
        ("availabilityZones: 1", "5:22: `availabilityZones` must be a list"),
        ("subnets: [[a]]", "5:13: an entry of `subnets` must be a single value"),
        ("spot: maybe", "5:9: `spot` must be true or false"),
        ("...and so on", "5:3: an entry of `nodeGroups` must be a map of keys to values"),
        ("name: a\n  name: b", "6:3: `name` is given twice: it is also on line 5"),
    ] {
        let found = items(&eksctl(&format!("nodeGroups:\n- {group}\n")));
        assert!(matches!(&found[..], [only] if only.starts_with(error)), "{group}: {found:?}");
    }
    assert_eq!(
        items(&eksctl("").replace(", region: us-east-1", "")),
        ["3:1: `region` is missing from `metadata`"]
    );
    let flood = eksctl(&format!("nodeGroups:\n{}", "- maxSize: many\n".repeat(1_000)));
    assert_eq!(items(&flood).len(), limits::ERRORS);
}

#[test]
fn a_broken_document_does_not_hide_the_next() {
    let found = items(&format!("a: [1,\n---\n{SECRET}\n---\n---\n{}", eksctl("")));
    assert!(found[0].contains("cannot be read as YAML or JSON"), "{found:?}");
    assert_eq!(found[1..], ["other", "shop"]);
}

#[test]
fn kinds_are_told_by_their_content() {
    let own = "{id: a, provider: aws, region: r, pools: [{name: b}]}";
    assert_eq!(subject(own).format.name, "zoneplan");
    assert_eq!(subject(&format!("cluster: {own}")).format.name, "zoneplan-request");
    for other in ["{provider: aws, pools: []}", "{apiVersion: k0s.io/v1, kind: ClusterConfig}", "7"]
    {
        assert_eq!(items(other), ["other"]);
    }
}

#[test]
fn merge_keys_yield_to_own_keys_and_to_earlier_merges() {
    let cluster = request(&eksctl(
        "nodeGroups:
- &a {name: a, instanceType: a, minSize: 1}
- &b {<<: *a, name: b, instanceType: b, maxSize: 5}
- {name: c, <<: [*b, *a], minSize: 4}",
    ));
    assert_eq!(node_pools(&cluster), ["a [a] [] 1..1", "b [b] [] 1..5", "c [b] [] 4..5"]);
}

#[test]
fn only_a_cluster_is_held_to_the_limit_on_values() {
    let level = |n: usize| format!("l{}: &l{} [{}]\n", n + 1, n + 1, format!("*l{n}, ").repeat(9));
    let bomb = "l0: &l0 x\n".to_owned() + &(0..30).map(level).collect::<String>();
    assert_eq!(items(&format!("{bomb}kind: ConfigMap\n---\n{}", eksctl(""))), ["other", "shop"]);
    for text in [bomb + &eksctl(""), eksctl("loop: &loop [*loop]")] {
        assert!(items(&text)[0].contains("more than the limit of 500000 values"));
    }
    assert!(items(&"[{a: ".repeat(10_000))[0].contains("deeper than the limit of 255 levels"));
}

#[test]
fn aliases_are_limited_over_a_whole_list() {
    let large = ONE_LINE.replace("}}", &format!("}}, x: [{}]}}", "0,".repeat(20_000)));
    let found = items(&format!("- &a {large}\n{}", "- *a\n".repeat(1_000)));
    assert!(found.len() < 1_000 && found.last().unwrap().ends_with("the rest is not read"));
}

#[test]
fn an_excerpt_shows_nothing_of_another_document() {
    let shown = |text: &str| {
        let region = read(text).into_iter().find_map(|found| match found {
            Found::Subject(subject) => subject.target.region,
            _ => None,
        });
        let region = region.unwrap();
        let excerpt = region.span.excerpt().unwrap();
        format!("{}<{}>{}", excerpt.before, excerpt.value, excerpt.after)
    };
    assert_eq!(shown(&eksctl("")), "metadata: {name: shop, region: <us-east-1>}");
    assert_eq!(shown(&format!("[{SECRET},{ONE_LINE}]")), r#"<"r">"#);
    assert_eq!(shown(&format!("[\n{ONE_LINE},{SECRET}]")), r#"<"r">"#);

    let broken = "kind: Secret\ndata: {key: hunter2, @}";
    let Found::Error(error) = read(broken).remove(0) else { panic!() };
    assert!(error.span.excerpt().is_none() && !error.cause.contains('@'));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damaged_text_is_read_to_its_end(cut in 0..220_usize, skip in 0..20_usize, noise in "[-\\[\\]{}:,&*#|'\"\né a]{0,6}") {
        let text = eksctl("nodeGroups:\n- &a\n  name: a\n  availabilityZones: [x, 'y']\n- {<<: *a}\n---\nitems:\n- a: 1\n- [b]\n");
        let cut = cut.min(text.len());
        let text = format!("{}{noise}{}", &text[..cut], &text[(cut + skip).min(text.len())..]);
        let (mut readers, file) = (Readers::new(Options::default()), Arc::new(File::new("file", &text)));
        let found: Vec<Found> = readers.read(&file).take(100).collect();
        prop_assert!(found.len() < 100);
        for item in found {
            if let Found::Error(error) = item {
                prop_assert!(error.span.position().unwrap().line >= 1);
                let shown = error.span.excerpt();
                prop_assert!(shown.is_none_or(|shown| text.contains(&[shown.before, shown.value, shown.after].concat())));
            }
        }
    }
}
