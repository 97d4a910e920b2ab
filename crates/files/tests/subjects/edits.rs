use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::test_runner::{Config, RngSeed};
use zoneplan_core::FieldPath;
use zoneplan_files::{Editor, NotFixable};

use crate::{eksctl, request, subject};

const GROUP: &str = "nodeGroups:\n- name: a\n  availabilityZones:";

/// Gives the first node group `zones`.
fn edit(text: &str, zones: &str) -> Result<String, NotFixable> {
    let subject = subject(text);
    let zones: Vec<String> = zones.split_whitespace().map(str::to_owned).collect();
    let editor = Editor::for_file(subject.document.file());
    let edit = subject.edit_zones(&editor, &FieldPath::node_pool(0).key("zones"), &zones)?;
    Ok(editor.apply([edit]))
}

#[test]
fn an_edit_keeps_quotes_comments_and_line_ends() {
    for (before, zones, after) in [
        (" [a, 'b', \"c\"] # why", "x y a", " [a, 'x', \"y\"] # why"),
        (" &unused [a, b, c]", "b", " &unused [b]"),
        (" [ a,b, ]", "a", " [ a, ]"),
        (" [\n    a,\n    b\n  ]", "a", " [\n    a\n  ]"),
        (" [a, # one, two\n    b]", "b", " [ # one, two\n    b]"),
        ("\r\n  - a\r\n  - b\r\n  - c\r\n", "x b", "\r\n  - x\r\n  - b\r\n"),
        ("\n  - a # old\n  - b\n  - c", "b", "\n  # old\n  - b"),
    ] {
        let file = |list| format!("# é\n{}", eksctl(&format!("{GROUP}{list}")));
        assert_eq!(edit(&format!("\u{feff}{}", file(before)), zones), Ok(file(after)));
    }
}

#[test]
fn an_edit_that_would_reach_further_is_refused() {
    let refusal = |rest: &str, zones| edit(&eksctl(rest), zones).err();
    let first = "nodeGroups:\n- &a {name: a, availabilityZones: &zones [a]}\n";
    for (rest, expected) in [
        ("- {name: b, availabilityZones: *zones}", Some(NotFixable::Shared)),
        ("- {<<: *a, name: b}", Some(NotFixable::Shared)),
        ("availabilityZones: *zones", Some(NotFixable::Shared)),
        ("- {<<: *a, name: b, availabilityZones: [a]}", None),
    ] {
        assert_eq!(refusal(&format!("{first}{rest}"), "x"), expected, "{rest}");
    }
    assert_eq!(refusal(&format!("{GROUP} [&a a]"), "x"), Some(NotFixable::Layout));
    assert_eq!(refusal(first, "x y"), Some(NotFixable::Count));
    assert_eq!(refusal(first, ""), Some(NotFixable::Count));
    assert_eq!(refusal(first, "x]"), Some(NotFixable::Name));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_edited_list_reads_as_was_asked(
        wanted in subsequence(vec!["a", "b", "c", "d", "x", "y"], 1..=4),
        quote in "['\"]?",
        comment in "( # z, z)?",
        line_end in "\r?\n",
        has_brackets: bool,
    ) {
        let entry = |zone| match has_brackets {
            true => format!(" {quote}{zone}{quote},{comment}\n   "),
            false => format!("\n  - {quote}{zone}{quote}{comment}"),
        };
        let entries = ["a", "b", "c", "d"].map(entry).concat();
        let list = if has_brackets { format!(" [{entries}]") } else { entries };
        let text = eksctl(&format!("{GROUP}{list}\n  minSize: 7\n")).replace('\n', &line_end);

        let edited = edit(&text, &wanted.join(" ")).unwrap();
        let mut group = request(&edited).existing.remove(0);
        group.zones.sort();
        prop_assert_eq!((group.zones.join(" "), group.nodes.min_nodes), (wanted.join(" "), 7));
        prop_assert_eq!(edited.matches("# z, z").count(), text.matches("# z, z").count());
        prop_assert_eq!(edited.matches(&line_end).count(), edited.matches('\n').count());
    }
}
