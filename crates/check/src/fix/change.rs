//! One list of zones, and what it is to hold.

use zoneplan_core::{FieldPath, Remedy};
use zoneplan_files::{Edit, Editor, NotFixable, Span, Subject};

use crate::finding::{Finding, Level};

#[derive(Clone)]
pub(super) struct Change {
    /// The node pool's name. Unset for the cluster's own zones.
    pub(super) owner: Option<String>,
    pub(super) edit: Edit,
    pub(super) removed: Vec<String>,
    added: Vec<String>,
    /// As in `node group web`.
    what: String,
    cluster: String,
    /// The first zone that goes.
    span: Span,
}

impl Change {
    pub(super) fn new(
        subject: &Subject,
        editor: &Editor<'_>,
        owner: Option<&str>,
        zones: &[String],
    ) -> Result<Self, NotFixable> {
        let list = match owner {
            Some(name) => {
                let mut existing =
                    subject.cluster().into_iter().flat_map(|cluster| &cluster.request.existing);
                let index = existing.position(|node_pool| node_pool.name == name);
                FieldPath::node_pool(index.ok_or(NotFixable::NoList)?).key("zones")
            }
            None => FieldPath::new("planned_subnets"),
        };
        let edit = subject.edit_zones(editor, &list, zones)?;
        let written = &subject.zone_list(&list).ok_or(NotFixable::NoList)?.entries;
        let is_kept = |index: &usize| zones.iter().any(|zone| written[*index].is(zone));
        let gone = Vec::from_iter((0..written.len()).filter(|index| !is_kept(index)));
        let first = list.index(gone.first().copied().unwrap_or_default());
        let added = zones.iter().filter(|zone| !written.iter().any(|entry| entry.is(zone)));
        Ok(Self {
            owner: owner.map(str::to_owned),
            edit,
            removed: gone.iter().map(|&index| written[index].value.clone()).collect(),
            added: added.cloned().collect(),
            what: owner.map_or("the cluster".to_owned(), |name| {
                format!("{} {name}", subject.format.node_pool_noun)
            }),
            cluster: subject.name.value.clone(),
            span: subject.span(&if owner.is_some() { first } else { first.key("zone") }).clone(),
        })
    }

    pub(super) fn finding(&self, level: Level) -> Finding {
        let Self { what, added, removed, .. } = self;
        let cause = match &added[..] {
            [] => format!("{what} leaves {}", removed.join(" and ")),
            _ => {
                format!("{what} gets {} instead of {}", added.join(" and "), removed.join(" and "))
            }
        };
        let fewer = (added.len() < removed.len()).then(|| {
            Remedy::remark("That leaves it fewer zones, because no other works".to_owned())
        });
        let mut finding = Finding::plain(level, Some(self.span.clone()), cause, fewer);
        finding.cluster = Some(self.cluster.clone());
        finding
    }
}
