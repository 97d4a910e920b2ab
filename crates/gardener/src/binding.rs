//! Gardener's two kinds of binding.

use kube::ResourceExt;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use zoneplan_provider::DirectoryEntry;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Kind {
    Credentials,
    Secret,
}

impl Kind {
    pub(crate) fn resource(self) -> ApiResource {
        ApiResource::from_gvk(&match self {
            Self::Credentials => {
                GroupVersionKind::gvk("security.gardener.cloud", "v1alpha1", "CredentialsBinding")
            }
            Self::Secret => {
                GroupVersionKind::gvk("core.gardener.cloud", "v1beta1", "SecretBinding")
            }
        })
    }

    /// One account for each provider that the binding is for.
    pub(crate) fn entries(
        self,
        binding: &DynamicObject,
        own_namespace: &str,
        is_selected: bool,
    ) -> Vec<DirectoryEntry> {
        let Ok(name) = binding.name_any().parse::<zoneplan_core::Name>() else { return Vec::new() };
        let reference = &binding.data[match self {
            Self::Credentials => "credentialsRef",
            Self::Secret => "secretRef",
        }];
        let text = |field: &str| reference[field].as_str().filter(|text| !text.is_empty());
        let other_kind = text("kind").filter(|kind| *kind != "Secret");
        let secret = text("name").filter(|_| other_kind.is_none());
        let secret =
            secret.map(|secret| format!("{}/{secret}", text("namespace").unwrap_or(own_namespace)));

        // The label is a provider with an optional qualifier: `gcp_cf-sa30`.
        let label = binding.labels().get("hyperscalerType");
        let labelled = || label?.split('_').next();
        let providers = binding.data["provider"]["type"]
            .as_str()
            .filter(|types| !types.is_empty())
            .or_else(labelled);
        let entry = |provider: &str| DirectoryEntry {
            provider: provider.to_owned(),
            name: name.clone(),
            secret: secret.clone(),
            unusable_credentials: other_kind.map(|kind| in_words(kind).to_owned()),
            borrowable: is_selected && binding.metadata.deletion_timestamp.is_none(),
            // The broker gives these to ordinary new clusters. The rest may be held to a few regions.
            preferred: label.is_some_and(|label| label == provider)
                && !binding.labels().contains_key("euAccess"),
        };
        providers.into_iter().flat_map(|types| types.split(',')).map(entry).collect()
    }
}

fn in_words(kind: &str) -> &'static str {
    match kind {
        "WorkloadIdentity" => "a workload identity",
        "InternalSecret" => "an InternalSecret, which only Gardener itself may read",
        _ => "the kind of credentials that its binding refers to",
    }
}
