//! The formats that are read. Each is one module, and one line of [`FORMATS`].

mod aks;
mod defaults;
mod eksctl;
mod gardener;
mod karpenter;
mod nodes;
mod pins;
pub(crate) mod terraform;
pub(crate) mod unread;
mod zoneplan;

use crate::format::Format;

/// Every format. A document goes to the first that claims it.
pub static FORMATS: &[&Format] = &[
    &eksctl::FORMAT,
    &gardener::SHOOT,
    &gardener::RUNTIME,
    &aks::FORMAT,
    &nodes::FORMAT,
    &terraform::FORMAT,
    &karpenter::FORMAT,
    &zoneplan::CLUSTER,
    &zoneplan::REQUEST,
];

/// What has been read, and waits for other documents.
#[derive(Default)]
pub(crate) struct Pending {
    /// Until their list ends.
    pub(crate) nodes: nodes::NodeList,
    /// Until every file has been seen.
    pub(crate) karpenter: karpenter::Objects,
}

/// Whether text that cannot be parsed may have been meant to describe a cluster.
pub fn mentions_a_cluster(text: &str) -> bool {
    FORMATS.iter().flat_map(|format| format.telling_words).any(|word| text.contains(word))
}
