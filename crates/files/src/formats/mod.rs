//! The formats that are read. Each is one module, and one line of [`FORMATS`].

mod aks;
mod defaults;
mod eksctl;
mod gardener;
mod karpenter;
mod nodes;
mod pins;
mod terraform;
pub(crate) mod unread;
mod zoneplan;

use crate::format::Format;

/// Every format. A file or a document goes to the first that claims it.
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

/// Whether text that cannot be parsed may have been meant to describe a cluster.
pub fn mentions_a_cluster(text: &str) -> bool {
    FORMATS.iter().flat_map(|format| format.telling_words).any(|word| text.contains(word))
}
