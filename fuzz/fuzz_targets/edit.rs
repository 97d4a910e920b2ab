//! An edit of one list of zones changes that list, and nothing else that is read.
#![no_main]

use std::collections::BTreeSet;
use std::sync::Arc;

use zoneplan_core::{FieldPath, NodePoolRequest};
use zoneplan_files::{Editor, File, Found, Options, Readers, Subject};

/// Unset unless the text is one cluster that can be read.
fn read(text: &str) -> Option<(Box<Subject>, Vec<NodePoolRequest>)> {
    let file = Arc::new(File::new("file", text));
    let found = Vec::from_iter(Readers::new(Options::default()).read(&file));
    let Ok([Found::Subject(subject)]) = <[Found; 1]>::try_from(found) else { return None };
    let node_pools = subject.cluster()?.request.existing.clone();
    Some((subject, node_pools))
}

/// A zone that stays keeps its place and its spelling.
fn set(zones: &[String]) -> BTreeSet<String> {
    zones.iter().map(|zone| zone.to_ascii_lowercase()).collect()
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((subject, before)) = read(text) else { return };
    let editor = Editor::for_file(subject.document.file());
    for index in 0..before.len().min(3) {
        for zones in [&["us-east-1f"][..], &["us-east-1a", "3", "us-east-1c"]] {
            let zones = Vec::from_iter(zones.iter().map(|&zone| zone.to_owned()));
            let field = FieldPath::node_pool(index).key("zones");
            let Ok(edit) = subject.edit_zones(&editor, &field, &zones) else { continue };
            let (_, after) = read(&editor.apply([edit])).expect("the edited text can be read");
            assert_eq!(after.len(), before.len());
            for (position, (old, new)) in before.iter().zip(&after).enumerate() {
                assert_eq!(
                    (&new.name, &new.nodes.machine_types),
                    (&old.name, &old.nodes.machine_types)
                );
                assert_eq!(
                    set(&new.zones),
                    set(if position == index { &zones } else { &old.zones })
                );
            }
        }
    }
});
