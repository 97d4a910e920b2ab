//! What reports call a plan or a state.

use crate::format::Format;
use crate::yaml::Spelling;

pub(crate) static FORMAT: Format = Format {
    name: "terraform",
    description: "what `terraform show -json` prints",
    node_pool_noun: "node pool",
    telling_words: &[
        "\"aws_eks_",
        "\"aws_autoscaling_group",
        "\"azurerm_kubernetes_cluster",
        "\"google_container_",
    ],
    kind: None,
    spelling: Spelling::AnyCase,
    // A plan is read as a whole file.
    claims: |_| false,
};
