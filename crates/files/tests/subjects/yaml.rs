//! The tree that configuration is read through.

use zoneplan_files::yaml::parse;

#[test]
fn a_document_has_its_merges_expanded_and_its_scalars_as_they_are_spelt() {
    let root =
        parse("---\n<<: {id: 1, zone: y}\nid: 007\ntagged: !dirty\nblank: ~\n---\n").unwrap();
    let entries = root.entries().map(|(key, value)| (key.text().unwrap(), value.text()));
    assert_eq!(
        Vec::from_iter(entries),
        [("id", Some("007")), ("tagged", Some("")), ("blank", None), ("zone", Some("y"))]
    );
    assert!(parse("# Nothing.").unwrap().is_null());
}

#[test]
fn what_would_be_lost_or_cost_too_much_is_refused() {
    let aliases = format!("a: &a [{}]\nb: [{}]", "0,".repeat(1_000), "*a,".repeat(51));
    let long = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 16), "*a,".repeat(300));
    for (text, cause) in [
        ("a: 1\n---\nb: 2", "3:1: a second document starts here"),
        ("a:\n  b: 1\n  b: 2", "3:3: this key is given twice: it is also on line 2"),
        ("[a]: 1", "1:1: a key must be a single value"),
        ("<<: a", "1:5: `<<` must be a map"),
        (&("[".repeat(40) + &"]".repeat(40)), "limit of 32 levels"),
        (&aliases, "limit of 50000 values repeated through aliases"),
        (&long, "limit of 16 MiB of text"),
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
